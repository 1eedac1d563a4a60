package lsp

import (
	"context"
	"errors"
	"time"

	"go.lsp.dev/jsonrpc2"

	"planls/internal/query"
	"planls/internal/view/render"
)

// renaming answers a request about the name at a position, once the document has been planned.
// Unplanned is the error for one that no plan covers, and may be nil.
func (s *server) renaming(raw []byte, unplanned error, respond func(ctx context.Context, r renameRequest) (any, error)) (answer, error) {
	doc, offset, err := s.positionIn(raw)
	if err != nil {
		return nil, err
	}
	root := s.rootOf(doc)
	if root == nil {
		return func(context.Context) (any, error) { return nil, unplanned }, nil
	}
	return func(ctx context.Context) (any, error) {
		root, _, err := s.settle(ctx, root, doc.path)
		if err != nil {
			return nil, jsonrpc2.NewError(codeRequestFailed, err.Error())
		}
		q := s.forEditing(ctx, root, doc, time.Minute)
		result, err := respond(ctx, renameRequest{q, doc.text, offset})
		switch {
		case errors.Is(err, query.ErrNotPlanned):
			return nil, unplanned
		case err != nil:
			return nil, jsonrpc2.NewError(codeRequestFailed, render.Printable(err.Error()))
		}
		return result, nil
	}, nil
}

type renameRequest struct {
	query  *query.Query
	text   string
	offset int
}

func (s *server) prepareRename(raw []byte) (answer, error) {
	return s.renaming(raw, nil, func(_ context.Context, r renameRequest) (any, error) {
		at, err := r.query.Renamable(r.text, r.offset)
		if at.File == nil {
			return nil, err
		}
		return &s.locator(r.query).of(at).Range, nil
	})
}

func (s *server) rename(raw []byte) (answer, error) {
	var params struct{ NewName string }
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	// To the client, a null result would say that the name needs no change.
	unplanned := jsonrpc2.NewError(codeRequestFailed, query.ErrNotPlanned.Error())
	return s.renaming(raw, unplanned, func(ctx context.Context, r renameRequest) (any, error) {
		edits, warning, err := r.query.Rename(ctx, r.text, r.offset, params.NewName)
		if err != nil {
			return nil, err
		}
		if warning != "" {
			s.warn(warning)
		}
		return s.workspaceEdit(r.query, edits)
	})
}
