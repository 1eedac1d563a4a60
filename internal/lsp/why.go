package lsp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"

	"planls/internal/project"
	"planls/internal/view/hint"
)

// commandWhy takes, after the URI, a position as "LINE:CHARACTER", an address, or "" for the whole plan.
const commandWhy = "planls.why"

type explanation struct {
	Text    string `json:"text"`
	Dir     string `json:"dir"`
	Chain   graph  `json:"chain"`
	Cascade graph  `json:"cascade"`
	// Subject is what to ask for, in place of a position, to get the same again after edits.
	Subject string `json:"subject,omitempty"`
}

type graph struct {
	Title string      `json:"title"`
	Nodes []graphNode `json:"nodes"`
	Edges []graphEdge `json:"edges"`
}

type graphNode struct {
	ID        int            `json:"id"`
	Label     string         `json:"label"`
	Detail    string         `json:"detail"`
	Kind      string         `json:"kind"`
	Action    string         `json:"action"`
	Certainty string         `json:"certainty"`
	Count     int            `json:"count"`
	Unit      string         `json:"unit,omitempty"`
	Source    bool           `json:"source"`
	URI       string         `json:"uri"`
	Range     protocol.Range `json:"range"`
}

type graphEdge struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Label string `json:"label"`
}

func (s *server) why(ctx context.Context, call invocation) (any, error) {
	if _, err := call.root.Wait(ctx); err != nil {
		return nil, err
	}
	var found *hint.Explanation
	position, isPosition := parsePosition(call.choice)
	path := call.path
	if s.documents.at(path) == nil {
		path = ""
	}
	q := s.ask(ctx, call.root, path, lensWait, (*project.Member).WaitForAll)
	if !isPosition {
		found = q.Why(call.choice)
	} else if file := q.File(); file != nil {
		found = q.WhyAt(newMapper(file.Text, s.client.encoding).offset(position))
	}
	if found == nil {
		return nil, nil
	}
	l := s.locator(q)
	dir := s.documents.spell(cmp.Or(found.Dir, call.root.Dir()))
	return &explanation{found.Text, dir, l.graph(found.Chain), l.graph(found.Cascade), found.Subject}, nil
}

func parsePosition(text string) (protocol.Position, bool) {
	first, second, _ := strings.Cut(text, ":")
	line, lineErr := strconv.ParseUint(first, 10, 32)
	character, err := strconv.ParseUint(second, 10, 32)
	return protocol.Position{Line: uint32(line), Character: uint32(character)}, lineErr == nil && err == nil
}

func (l *locator) graph(g hint.Graph) graph {
	encoded := graph{g.Title, []graphNode{}, []graphEdge{}}
	for i, n := range g.Nodes {
		node := graphNode{
			ID: i, Label: n.Label, Detail: n.Detail, Kind: "resource", Action: string(n.Action),
			Certainty: n.Certainty.String(), Count: n.Count, Source: n.Source, Unit: n.Unit,
		}
		if n.Action == "" {
			node.Kind = "value"
		}
		if at := l.of(n.At); at != nil {
			node.URI, node.Range = string(at.URI), at.Range
		}
		encoded.Nodes = append(encoded.Nodes, node)
	}
	for _, e := range g.Edges {
		encoded.Edges = append(encoded.Edges, graphEdge(e))
	}
	return encoded
}
