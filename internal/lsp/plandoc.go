package lsp

import (
	"context"

	"go.lsp.dev/protocol"

	"planls/internal/query"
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

func (s *server) planDocument(_ context.Context, q *query.Query, _ string) (any, error) {
	found, err := q.Document()
	if err != nil {
		return nil, err
	}
	doc := planDocument{Text: found.Text, Spans: []planSpan{}}
	positions, places := newMapper(found.Text, s.client.encoding), s.locator(q)
	for _, span := range found.Spans {
		doc.Spans = append(doc.Spans, planSpan{positions.span(span.Start, span.End), span.Style, places.of(span.At)})
	}
	return doc, nil
}
