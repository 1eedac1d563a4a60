package lsp

import (
	"context"
	"strings"

	"go.lsp.dev/protocol"

	"planls/internal/view/render"
)

// hintData lets a client colour a hint without reading its label.
type hintData struct {
	Action    string `json:"action"`
	Certainty string `json:"certainty"`
	Saved     bool   `json:"saved,omitempty"`
	Impact    bool   `json:"impact,omitempty"`
	Pending   bool   `json:"pending,omitempty"`
	// Short is for a client that knows the width of its window.
	Short string `json:"short,omitempty"`
}

// methodView is a notification of planls's own, which says what part of a document is on the screen.
const methodView = "planls/view"

func (s *server) didView(raw []byte) error {
	doc, from, to, err := s.rangeIn(raw)
	if doc != nil {
		s.saysView = true
		s.setViewport(doc, from, to)
	}
	return err
}

func (s *server) setViewport(doc *document, from, to int) {
	if root := s.rootOf(doc); root != nil {
		root.Shown().SetViewport(doc.path, from, to)
	}
}

func (s *server) inlayHints(raw []byte) (answer, error) {
	doc, from, to, err := s.rangeIn(raw)
	if err != nil {
		return nil, err
	}
	if doc == nil {
		return nothing, nil
	}
	if !s.saysView {
		s.setViewport(doc, from, to)
	}
	return func(ctx context.Context) (any, error) {
		hints := []protocol.InlayHint{}
		o, ok := s.overlay(ctx, doc, hintWait)
		if !ok {
			return hints, nil
		}
		for _, h := range o.hints(doc, strings.LastIndexAny(doc.text[:from], "\r\n")+1, to) {
			if from <= h.offset && h.offset <= to {
				hints = append(hints, protocol.InlayHint{
					Position:    doc.position(h.offset),
					Label:       protocol.String(h.Label()),
					PaddingLeft: new(true),
					Data:        jsonValue(hintData{string(h.Action), h.Certainty.String(), h.Saved, h.Impact, h.Pending, h.Short()}),
				})
			}
		}
		return hints, nil
	}, nil
}

func nothing(context.Context) (any, error) { return nil, nil }

func (s *server) hover(raw []byte) (answer, error) {
	doc, cursor, err := s.positionIn(raw)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (any, error) {
		o, ok := s.overlay(ctx, doc, hoverWait)
		if !ok {
			return nil, nil
		}
		offset, lost := o.back().Move(cursor)
		markdown, at := o.Hover(offset)
		if markdown == "" || lost {
			return nil, nil
		}
		if o.stale {
			markdown = "*Stale: a newer plan is under way.*\n\n" + markdown
		}
		if s.client.hoverKind == protocol.MarkupKindPlainText {
			markdown = render.PlainText(markdown)
		}
		start, end, _ := o.follow(at)
		return &protocol.Hover{
			Contents: &protocol.MarkupContent{Kind: s.client.hoverKind, Value: markdown},
			Range:    new(doc.span(start, end)),
		}, nil
	}, nil
}
