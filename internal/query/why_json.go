package query

import (
	"encoding/json"
	"io"

	"planls/internal/model/planjson"
	"planls/internal/model/source"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// A Graph is a hint.Graph as JSON. Each front end has its own type of node, which adds a place to a GraphNode.
type Graph[Node any] struct {
	Title string      `json:"title"`
	Nodes []Node      `json:"nodes"`
	Edges []GraphEdge `json:"edges"`
}

// A GraphNode is a hint.Node without its place.
type GraphNode struct {
	ID     int    `json:"id"`
	Label  string `json:"label"`
	Detail string `json:"detail"`
	// Kind is "value" for an input, and otherwise "resource".
	Kind      string      `json:"kind"`
	Action    hint.Action `json:"action"`
	Certainty string      `json:"certainty"`
	Pending   bool        `json:"pending,omitempty"`
	Count     int         `json:"count"`
	Source    bool        `json:"source"`
	Unit      string      `json:"unit,omitempty"`
}

// A GraphEdge is a hint.Edge.
type GraphEdge struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Label string `json:"label"`
}

// EncodeGraph is given what adds its place to a node.
func EncodeGraph[Node any](g hint.Graph, place func(GraphNode, source.Range) Node) Graph[Node] {
	encoded := Graph[Node]{g.Title, []Node{}, []GraphEdge{}}
	for i, n := range g.Nodes {
		node := GraphNode{
			ID: i, Label: n.Label, Detail: n.Detail, Kind: "resource", Action: n.Action, Certainty: n.Certainty.String(),
			Pending: n.Pending, Count: n.Count, Source: n.Source, Unit: n.Unit,
		}
		if n.Action == "" {
			node.Kind = "value"
		}
		encoded.Nodes = append(encoded.Nodes, place(node, n.At))
	}
	for _, e := range g.Edges {
		encoded.Edges = append(encoded.Edges, GraphEdge(e))
	}
	return encoded
}

type whyJSON struct {
	Text        string                `json:"text"`
	Chain       Graph[nodeJSON]       `json:"chain"`
	Cascade     Graph[nodeJSON]       `json:"cascade"`
	Diagnostics []planjson.Diagnostic `json:"diagnostics"`
}

type nodeJSON struct {
	GraphNode
	Range *planjson.Range `json:"range,omitempty"`
}

// ExplainAsJSON writes what Explain says, with its graphs and the plan's problems. Paths are from the unit's folder.
func (q *Query) ExplainAsJSON(w io.Writer, address string) error {
	text, err := q.Explain(address)
	if err != nil {
		return err
	}
	found := q.Why(address)
	if found == nil {
		found = &hint.Explanation{}
	}
	place := func(node GraphNode, at source.Range) nodeJSON { return nodeJSON{node, render.RangeOf(q.dir(), at)} }
	return json.NewEncoder(w).Encode(whyJSON{
		text, EncodeGraph(found.Chain, place), EncodeGraph(found.Cascade, place), render.Diagnostics(q.dir(), q.first().Problems),
	})
}
