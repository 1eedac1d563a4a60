package lsp

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/view/hint"
)

// commandWhy takes, after the URI, a position as "LINE:CHARACTER", an address, or "" for the whole plan.
const commandWhy = "planls.why"

type explanation struct {
	Text    string                 `json:"text"`
	Dir     string                 `json:"dir"`
	Chain   query.Graph[graphNode] `json:"chain"`
	Cascade query.Graph[graphNode] `json:"cascade"`
	// Subject is what to ask for, in place of a position, to get the same again after edits.
	Subject string `json:"subject,omitempty"`
}

// A graphNode has an empty URI if it has no place.
type graphNode struct {
	query.GraphNode
	URI   string         `json:"uri"`
	Range protocol.Range `json:"range"`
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
	return jsonValue(explanation{found.Text, dir, l.graph(found.Chain), l.graph(found.Cascade), found.Subject}), nil
}

func parsePosition(text string) (protocol.Position, bool) {
	first, second, _ := strings.Cut(text, ":")
	line, lineErr := strconv.ParseUint(first, 10, 32)
	character, err := strconv.ParseUint(second, 10, 32)
	return protocol.Position{Line: uint32(line), Character: uint32(character)}, lineErr == nil && err == nil
}

func (l *locator) graph(g hint.Graph) query.Graph[graphNode] {
	return query.EncodeGraph(g, func(node query.GraphNode, at source.Range) graphNode {
		placed := graphNode{GraphNode: node}
		if location := l.of(at); location != nil {
			placed.URI, placed.Range = string(location.URI), location.Range
		}
		return placed
	})
}
