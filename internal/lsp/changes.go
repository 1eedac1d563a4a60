package lsp

import (
	"context"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// Requests of planls's own, for the views that the protocol has no place for. Each takes the URI of a
// root or of one of its open files.
const (
	methodChanges  = "planls/changes"
	methodChange   = "planls/change" // also takes the id of a leaf of that tree
	methodDocument = "planls/document"
	methodMarkdown = "planls/markdown"
	methodDoctor   = "planls/doctor"
	methodBases    = "planls/bases"
)

// aboutRoot makes the handler of a request of planls's own.
func aboutRoot(respond func(s *server, ctx context.Context, q *query.Query, id string) (any, error)) func(*server, []byte) (answer, error) {
	return func(s *server, raw []byte) (answer, error) {
		var params struct{ URI, ID string }
		if err := decode(raw, &params); err != nil {
			return nil, err
		}
		root, _, err := s.rootNamed(params.URI)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) (any, error) {
			q := s.ask(ctx, root, "", lensWait, (*project.Member).WaitForAll)
			if q.Snapshot() == nil {
				return nil, jsonrpc2.NewError(codeRequestFailed, "the first plan is not ready yet")
			}
			result, err := respond(s, ctx, q, params.ID)
			if err != nil {
				return nil, jsonrpc2.NewError(codeRequestFailed, err.Error())
			}
			return jsonValue(result), nil
		}, nil
	}
}

// A treeItem is a hint.Entry as a client gets it.
type treeItem struct {
	ID        string             `json:"id"`
	Label     string             `json:"label"`
	Detail    string             `json:"detail"`
	Action    hint.Action        `json:"action"`
	Certainty string             `json:"certainty"`
	Pending   bool               `json:"pending,omitempty"`
	Location  *protocol.Location `json:"location,omitempty"`
	// Comparable says that methodChange takes this item.
	Comparable bool `json:"comparable"`
	// Unit is set where the tree has a level for units. NotPlanned says that the item is a unit which has no plan.
	Unit       string     `json:"unit,omitempty"`
	NotPlanned bool       `json:"notPlanned,omitempty"`
	Children   []treeItem `json:"children"`
}

func (s *server) changes(_ context.Context, q *query.Query, _ string) (any, error) {
	return treeItems(q.Tree(), s.locator(q)), nil
}

func treeItems(entries []*hint.Entry, places *locator) []treeItem {
	items := make([]treeItem, len(entries))
	for i, e := range entries {
		items[i] = treeItem{
			ID: e.ID, Label: e.Label, Detail: e.Detail, Action: e.Action, Certainty: e.Certainty.String(), Location: places.of(e.At),
			Pending: e.Pending, Comparable: e.Change != nil || e.Output != nil, Children: treeItems(e.Children, places),
		}
		if e.Unit != nil {
			items[i].Unit, items[i].NotPlanned = e.Unit.ID, e.Unit.NotPlanned != ""
		}
	}
	return items
}

// A comparison is a query.Comparison as a client gets it.
type comparison struct {
	Before string `json:"before"`
	After  string `json:"after"`
	Hover  string `json:"hover"`
}

// change answers null for what no longer changes.
func (s *server) change(_ context.Context, q *query.Query, id string) (any, error) {
	return (*comparison)(q.Change(id)), nil
}

func (s *server) markdown(_ context.Context, q *query.Query, _ string) (any, error) {
	return q.Markdown()
}

func (s *server) bases(_ context.Context, q *query.Query, _ string) (any, error) {
	if q.Snapshot().Untrusted != "" {
		return nil, errUntrustedBase
	}
	names, err := s.workspace.Project().Revisions(q.Snapshot().ID.Dir)
	return append([]string{}, names...), err
}

// doctor examines the saved files, with the trust and the environment that the editor's root has.
func (s *server) doctor(ctx context.Context, q *query.Query, _ string) (any, error) {
	examine := s.opts.Doctor
	if examine == nil {
		examine = query.Doctor
	}
	opts := query.DoctorOptions{ID: q.Snapshot().ID, Env: s.opts.Env, Folders: s.workspace.Folders(), Trusted: s.trusted}
	report, err := examine(ctx, opts)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	err = report.Write(&text, &text, render.Options{})
	return text.String(), err
}
