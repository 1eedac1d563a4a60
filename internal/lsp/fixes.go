package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"planls/internal/explain/fix"
	"planls/internal/view/render"
	"planls/internal/workspace"
)

var errOutdated = errors.New("the files changed while the edit was being planned")

// planned returns the name in the plan of a document, if the snapshot has its present text.
func planned(snapshot *workspace.Snapshot, doc *document) (path string, ok bool) {
	buffer, read := snapshot.Buffer(doc.path)
	return buffer.Path, read && buffer.Text == doc.text && snapshot.Fixer != nil
}

// fixes returns the code actions that edit, for a range of a document.
func (s *server) fixes(ctx context.Context, snapshot *workspace.Snapshot, doc *document, within givenRange) []protocol.CodeAction {
	path, ok := planned(snapshot, doc)
	from, to, err := within.offsets(doc.mapper)
	if !ok || err != nil || !s.client.takesActions {
		return nil
	}
	fixes, _ := snapshot.Fixer.At(ctx, path, from, to) // the error is that of ctx
	var actions []protocol.CodeAction
	for _, f := range fixes {
		if edit, err := s.workspaceEdit(snapshot, f.Edits); err == nil {
			action := protocol.CodeAction{Title: render.Printable(snapshot.Plan.Secrets.Mask(f.Title)), Kind: new(protocol.CodeActionKindQuickFix), Edit: edit}
			if s.client.takesPreferred {
				action.IsPreferred = &f.Preferred
			}
			actions = append(actions, action)
		}
	}
	return actions
}

// workspaceEdit refuses edits to a file that the user has changed since, which they would garble. A
// client that checks versions can do the same for a change that is still on its way here.
func (s *server) workspaceEdit(snapshot *workspace.Snapshot, edits []fix.Edit) (*protocol.WorkspaceEdit, error) {
	l := s.locator(snapshot)
	changes, versions := map[uri.URI][]protocol.TextEdit{}, map[uri.URI]*int32{}
	for _, e := range edits {
		at := l.of(e.Range)
		if l.files[e.File].drift != (drift{}) {
			return nil, errOutdated
		}
		changes[at.URI] = append(changes[at.URI], protocol.TextEdit{Range: at.Range, NewText: e.Text})
		versions[at.URI] = l.files[e.File].version
	}
	if !s.client.checksVersions {
		return &protocol.WorkspaceEdit{Changes: changes}, nil
	}
	versioned := &protocol.WorkspaceEdit{}
	for _, file := range slices.Sorted(maps.Keys(changes)) {
		change := &protocol.TextDocumentEdit{}
		change.TextDocument.URI, change.TextDocument.Version = file, versions[file]
		for _, edit := range changes[file] {
			change.Edits = append(change.Edits, &edit)
		}
		versioned.DocumentChanges = append(versioned.DocumentChanges, change)
	}
	return versioned, nil
}

// renaming answers a request about the name at a position, once the document has been planned.
// Unplanned is the error for one that no plan covers, and may be nil.
func (s *server) renaming(raw []byte, unplanned error, respond func(ctx context.Context, r renameRequest) (any, error)) (answer, error) {
	var params struct {
		TextDocument documentID
		Position     givenPosition
		NewName      string
	}
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	position, err := params.Position.check()
	if err != nil {
		return nil, err
	}
	doc := s.documents.named(params.TextDocument.URI)
	root := s.rootOf(doc)
	if root == nil {
		return func(context.Context) (any, error) { return nil, unplanned }, nil
	}
	return func(ctx context.Context) (any, error) {
		snapshot, err := root.Settle(ctx)
		if err != nil {
			return nil, jsonrpc2.NewError(codeRequestFailed, err.Error())
		}
		var result any
		if path, ok := planned(snapshot, doc); ok {
			result, err = respond(ctx, renameRequest{snapshot, path, doc.offset(position), params.NewName})
		} else if showsSaved(snapshot) && snapshot.Pulumi == nil { // a program has its own server to rename
			err = errors.New("a saved plan is shown; go back to the live plan to rename")
		} else {
			return nil, unplanned
		}
		if err == nil {
			return result, nil
		}
		message := err.Error()
		if snapshot.Plan != nil {
			message = snapshot.Plan.Secrets.Mask(message)
		}
		return nil, jsonrpc2.NewError(codeRequestFailed, render.Printable(message))
	}, nil
}

type renameRequest struct {
	snapshot *workspace.Snapshot
	path     string
	offset   int
	name     string
}

func (s *server) prepareRename(raw []byte) (answer, error) {
	return s.renaming(raw, nil, func(_ context.Context, r renameRequest) (any, error) {
		if at, ok := r.snapshot.Fixer.Renamable(r.path, r.offset); ok {
			return &s.locator(r.snapshot).of(at).Range, nil
		}
		return nil, nil
	})
}

func (s *server) rename(raw []byte) (answer, error) {
	// To the client, a null result would say that the name needs no change.
	unplanned := jsonrpc2.NewError(codeRequestFailed, "planls renames only in the present text of a file that it plans")
	return s.renaming(raw, unplanned, func(ctx context.Context, r renameRequest) (any, error) {
		edits, err := r.snapshot.Fixer.Rename(ctx, r.path, r.offset, r.name)
		if err != nil {
			return nil, err
		}
		return s.workspaceEdit(r.snapshot, edits)
	})
}
