package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"planls/internal/explain/fix"
	"planls/internal/model/source"
	"planls/internal/query"
	"planls/internal/workspace"
)

var errOutdated = errors.New("the files changed while the edit was being planned")

// neighboursWait is how long a fix waits for the plans of other units. Its title names those that are not ready.
const neighboursWait = 3 * time.Second

// forEditing returns the query that can propose edits to a document, and check them in every unit.
func (s *server) forEditing(ctx context.Context, root *workspace.Root, doc *document, wait time.Duration) *query.Query {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return s.queries.Of(root.Shown().Neighbours(ctx), doc.path)
}

// fixes returns the code actions that edit, for a range of a document.
func (s *server) fixes(ctx context.Context, root *workspace.Root, doc *document, within givenRange) []protocol.CodeAction {
	from, to, err := within.offsets(doc.mapper)
	if err != nil || !s.client.takesActions {
		return nil
	}
	q := s.forEditing(ctx, root, doc, neighboursWait)
	var actions []protocol.CodeAction
	for _, f := range q.Fixes(ctx, doc.text, from, to) {
		edit, err := s.workspaceEdit(q, f.Edits)
		if err != nil || f.Creates != nil && !s.client.createsFiles {
			continue
		}
		if f.Creates != nil {
			create := &protocol.CreateFile{
				Kind: "create", URI: s.locator(q).of(source.Range{File: f.Creates}).URI,
				Options: &protocol.CreateFileOptions{IgnoreIfExists: new(true)},
			}
			edit.DocumentChanges = slices.Insert(edit.DocumentChanges, 0, protocol.DocumentChange(create))
		}
		action := protocol.CodeAction{Title: f.Title, Kind: new(protocol.CodeActionKindQuickFix), Edit: edit}
		if s.client.takesPreferred {
			action.IsPreferred = &f.Preferred
		}
		actions = append(actions, action)
	}
	return actions
}

// workspaceEdit refuses edits to a file that the user has changed since, which they would garble. A
// client that checks versions can do the same for a change that is still on its way here.
func (s *server) workspaceEdit(q *query.Query, edits []fix.Edit) (*protocol.WorkspaceEdit, error) {
	l := s.locator(q)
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
