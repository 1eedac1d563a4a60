package lsp

import (
	"context"
	"strings"

	"go.lsp.dev/protocol"

	"planls/internal/model/source"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// A planDocument is the whole plan in the clear format, with what a client needs to colour and link it.
type planDocument struct {
	Text  string     `json:"text"`
	Spans []planSpan `json:"spans"`
}

// A planSpan lies within one line.
type planSpan struct {
	Range protocol.Range `json:"range"`
	// Style is one of render.Span's, or "replaced".
	Style string `json:"style"`
	// Location is set where the span names a block.
	Location *protocol.Location `json:"location,omitempty"`
}

func (s *server) planDocument(_ context.Context, q rootQuery) (any, error) {
	var painted strings.Builder
	colors := render.Options{Color: true}
	status := statusOf(q.Dir, q.Snapshot, q.behind)
	painted.WriteString(render.Caption(status.Name+" · "+status.Target, colors) + "\n\n")
	if q.Plan != nil {
		if err := render.Clear(&painted, shownPlan(q.Snapshot, q.behind), colors); err != nil {
			return nil, err
		}
		painted.WriteString("\n")
	} else if len(q.Problems) == 0 {
		painted.WriteString(status.Summary + "\n")
	}
	if err := render.Problems(&painted, q.Dir, q.Problems, colors); err != nil {
		return nil, err
	}

	text, spans := render.Unpaint(strings.TrimRight(painted.String(), "\n") + "\n")
	doc, positions, named := planDocument{Text: text, Spans: []planSpan{}}, newMapper(text, s.client.encoding), s.placesByName(q)
	places := s.locator(q.Snapshot)
	for _, span := range spans {
		title, _, _ := strings.Cut(text[span.Start:span.End], " ×")
		if title == "-/+ replace" || title == "+/- replace" {
			span.Style = "replaced" // a terminal has one red for both, but hints do not
		}
		doc.Spans = append(doc.Spans, planSpan{positions.span(span.Start, span.End), span.Style, places.of(named[title])})
	}
	return doc, nil
}

// placesByName returns the place of each thing that the document can name: an instance, a block
// whose instances change alike, or a problem.
func (s *server) placesByName(q rootQuery) map[string]source.Range {
	named := map[string]source.Range{}
	for _, e := range hint.Leaves(s.tree(q)) {
		if e.Change != nil {
			named[render.Name(e.Change, q.Plan.Secrets)], named[e.Change.Addr.Block().String()] = e.At, e.At
		}
	}
	for _, problem := range q.Problems {
		if problem.Range.File != nil {
			named[render.Place(q.Dir, problem.Range)+":"] = problem.Range
		}
	}
	return named
}
