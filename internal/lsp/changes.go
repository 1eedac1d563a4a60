package lsp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"planls/internal/model/plan"
	"planls/internal/view/hint"
	"planls/internal/view/render"
	"planls/internal/workspace"
)

// Requests of planls's own, for the views that the protocol has no place for. Each takes the URI of a
// root or of one of its open files.
const (
	methodChanges  = "planls/changes"
	methodChange   = "planls/change" // also takes the id of a leaf of that tree
	methodDocument = "planls/document"
	methodMarkdown = "planls/markdown"
	methodDoctor   = "planls/doctor"
)

// A rootQuery is such a request, with the snapshot from which it is answered.
type rootQuery struct {
	*workspace.Snapshot
	id string
	// behind says that a newer snapshot was not ready in time.
	behind bool
}

// aboutRoot makes the handler of a request of planls's own.
func aboutRoot(respond func(*server, context.Context, rootQuery) (any, error)) func(*server, []byte) (answer, error) {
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
			snapshot, behind := latestOf(ctx, root, lensWait)
			if snapshot == nil {
				return nil, jsonrpc2.NewError(codeRequestFailed, "the first plan is not ready yet")
			}
			result, err := respond(s, ctx, rootQuery{snapshot, params.ID, behind})
			if err != nil {
				return nil, jsonrpc2.NewError(codeRequestFailed, err.Error())
			}
			return jsonValue(result), nil
		}, nil
	}
}

// rootNamed returns the root that a URI leads to, which is that of its folder or of an open file.
func (s *server) rootNamed(spelled string) (root *workspace.Root, path string, err error) {
	path, ok := pathOf(spelled)
	if !ok {
		return nil, "", invalidParams("%q is not the URI of a file", spelled)
	}
	if root = s.workspace.Root(path); root == nil {
		root = s.workspace.RootOf(path)
	}
	if root == nil {
		return nil, "", jsonrpc2.Errorf(codeRequestFailed, "%s is not open, or belongs to no root module", path)
	}
	return root, path, nil
}

// A treeItem is a hint.Entry as a client gets it.
type treeItem struct {
	ID        string             `json:"id"`
	Label     string             `json:"label"`
	Detail    string             `json:"detail"`
	Action    hint.Action        `json:"action"`
	Certainty string             `json:"certainty"`
	Location  *protocol.Location `json:"location,omitempty"`
	// Comparable says that methodChange takes this item.
	Comparable bool       `json:"comparable"`
	Children   []treeItem `json:"children"`
}

func (s *server) tree(q rootQuery) []*hint.Entry {
	if q.Plan == nil {
		return nil
	}
	return s.views.of(q.Snapshot).Tree()
}

func (s *server) changes(_ context.Context, q rootQuery) (any, error) {
	return treeItems(s.tree(q), s.locator(q.Snapshot)), nil
}

func treeItems(entries []*hint.Entry, places *locator) []treeItem {
	items := make([]treeItem, len(entries))
	for i, e := range entries {
		items[i] = treeItem{
			ID: e.ID, Label: e.Label, Detail: e.Detail, Action: e.Action, Certainty: e.Certainty.String(), Location: places.of(e.At),
			Comparable: e.Change != nil || e.Output != nil, Children: treeItems(e.Children, places),
		}
	}
	return items
}

// A comparison is one object before and after its change.
type comparison struct {
	Before string `json:"before"`
	After  string `json:"after"`
	// Hover is Markdown.
	Hover string `json:"hover"`
}

// change answers null for what no longer changes.
func (s *server) change(_ context.Context, q rootQuery) (any, error) {
	for _, e := range hint.Leaves(s.tree(q)) {
		var c comparison
		switch {
		case e.ID != q.id:
			continue
		case e.Change != nil:
			c.Before, c.After = render.Sides(e.Change, q.Plan.Secrets)
			c.Hover = render.Hover(q.Plan, []*plan.Change{e.Change})
		case e.Output != nil:
			c.Before, c.After = render.OutputSides(e.Output, q.Plan.Secrets)
			c.Hover = render.OutputHover(q.Plan, e.Output)
		default:
			continue
		}
		if e.Certainty != plan.Planned || q.behind || q.State.Failed {
			c.After = "# Not certain: " + doubtOf(e, q) + "\n" + c.After
		}
		return c, nil
	}
	return nil, nil
}

func doubtOf(e *hint.Entry, q rootQuery) string {
	switch {
	case q.behind:
		return "a newer plan is under way"
	case q.State.Failed:
		return "the state could not be read again"
	}
	return e.Detail
}

// markdown refuses where there is no plan, rather than give text to paste that looks like one.
func (s *server) markdown(_ context.Context, q rootQuery) (any, error) {
	if q.Plan == nil {
		_, why := verdictOf(q.Snapshot, q.behind)
		return nil, fmt.Errorf("there is no plan: %s", render.Printable(why))
	}
	var text strings.Builder
	err := render.Markdown(&text, shownPlan(q.Snapshot, q.behind))
	return text.String(), err
}

// doctor examines the saved files, with the trust and the environment that the editor's root has.
func (s *server) doctor(ctx context.Context, q rootQuery) (any, error) {
	if s.opts.Doctor == nil {
		return nil, errors.New("this server has no doctor")
	}
	folder := workspace.FolderOptions{Dir: q.Dir, Env: s.opts.Env, Trusted: q.Untrusted == ""}
	folder.Choices.Environment = q.Target.Environment
	return s.opts.Doctor(ctx, folder)
}
