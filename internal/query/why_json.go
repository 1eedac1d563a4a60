package query

import (
	"encoding/json"
	"io"

	"planls/internal/model/planjson"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

type whyJSON struct {
	Text        string                `json:"text"`
	Chain       graphJSON             `json:"chain"`
	Cascade     graphJSON             `json:"cascade"`
	Diagnostics []planjson.Diagnostic `json:"diagnostics"`
}

type graphJSON struct {
	Title string     `json:"title"`
	Nodes []nodeJSON `json:"nodes"`
	Edges []edgeJSON `json:"edges"`
}

type nodeJSON struct {
	ID        int             `json:"id"`
	Label     string          `json:"label"`
	Detail    string          `json:"detail"`
	Action    hint.Action     `json:"action,omitempty"`
	Certainty string          `json:"certainty"`
	Count     int             `json:"count,omitempty"`
	Source    bool            `json:"source"`
	Unit      string          `json:"unit,omitempty"`
	Range     *planjson.Range `json:"range,omitempty"`
}

type edgeJSON struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Label string `json:"label"`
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
	dir := q.dir()
	return json.NewEncoder(w).Encode(whyJSON{
		text, encodeGraph(dir, found.Chain), encodeGraph(dir, found.Cascade), render.Diagnostics(dir, q.first().Problems),
	})
}

func encodeGraph(dir string, g hint.Graph) graphJSON {
	encoded := graphJSON{g.Title, []nodeJSON{}, []edgeJSON{}}
	for i, n := range g.Nodes {
		encoded.Nodes = append(encoded.Nodes, nodeJSON{
			ID: i, Label: n.Label, Detail: n.Detail, Action: n.Action, Certainty: n.Certainty.String(), Count: n.Count,
			Source: n.Source, Unit: n.Unit, Range: render.RangeOf(dir, n.At),
		})
	}
	for _, e := range g.Edges {
		encoded.Edges = append(encoded.Edges, edgeJSON(e))
	}
	return encoded
}
