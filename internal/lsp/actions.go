package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/unit"
	"planls/internal/view/render"
	"planls/internal/workspace"
)

// codeActions offers the fixes, and the commands too, since most editors have no other way to run one.
func (s *server) codeActions(raw []byte) (answer, error) {
	var params struct {
		TextDocument documentID
		Range        givenRange
		Context      struct{ Only []protocol.CodeActionKind }
	}
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	doc := s.documents.named(params.TextDocument.URI)
	isWanted := func(kind protocol.CodeActionKind) bool {
		return len(params.Context.Only) == 0 || slices.Contains(params.Context.Only, kind)
	}
	return func(ctx context.Context) (any, error) {
		actions := []protocol.CodeAction{}
		root := s.rootOf(doc)
		if root == nil {
			return s.client.offered(actions), nil
		}
		q := s.ask(ctx, root, doc.path, hintWait, (*project.Member).WaitForAll)
		if q.Snapshot() == nil {
			return s.client.offered(actions), nil
		}
		if q.MayHaveFixes() && isWanted(protocol.CodeActionKindQuickFix) {
			actions = append(actions, s.fixes(ctx, root, doc, params.Range)...)
		}
		for _, action := range s.commandActions(q, root, doc) {
			if isWanted(*action.Kind) {
				actions = append(actions, action)
			}
		}
		return s.client.offered(actions), nil
	}, nil
}

// commandActions lists the commands that apply to a document. Those that fix nothing are source actions, which light no bulb.
func (s *server) commandActions(q *query.Query, root *workspace.Root, doc *document) (actions []protocol.CodeAction) {
	offer := func(kind protocol.CodeActionKind, title, name string, choice ...string) {
		title = "planls: " + render.Printable(title)
		actions = append(actions, protocol.CodeAction{Title: title, Kind: &kind, Command: doc.command(title, name, choice...)})
	}
	offerAll := func(offers []unit.Offer) {
		for _, o := range offers {
			kind := protocol.CodeActionKindSource
			if o.Fixes {
				kind = protocol.CodeActionKindQuickFix
			}
			offer(kind, o.Title, commandName(o.Command), o.Arguments...)
		}
	}
	// What runs the user's CLI comes last.
	offers := q.Offers()
	verifying := slices.IndexFunc(offers, func(o unit.Offer) bool { return o.Command == unit.CommandVerify })
	if verifying < 0 {
		verifying = len(offers)
	}
	offerAll(offers[:verifying])
	if n := q.Unplanned(); n > 0 {
		offer(protocol.CodeActionKindSource, fmt.Sprintf("try the units that are not planned (%d)", n), commandPlanUnit, "")
	}
	for _, dir := range s.workspace.RootsOf(doc.path) {
		if dir != root.Dir() && !q.ShowsSaved() {
			offer(protocol.CodeActionKindSource, "plan this file in "+rootLabel(doc.path, dir), commandChooseRoot, dir)
		}
	}
	if title, revision, offered := q.OtherBase(); offered {
		offer(protocol.CodeActionKindSource, title, commandChooseBase, revision)
	}
	offerAll(offers[verifying:])
	return actions
}

// rootLabel names a folder from the nearest one that also holds a file.
func rootLabel(file, dir string) string {
	rel, err := filepath.Rel(filepath.Dir(file), dir)
	if err != nil {
		return dir
	}
	rel = filepath.ToSlash(rel)
	for strings.HasPrefix(rel, "../") {
		rel = rel[len("../"):]
	}
	if rel == ".." || rel == "." {
		return filepath.Base(dir)
	}
	return rel
}
