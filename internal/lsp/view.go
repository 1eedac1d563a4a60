package lsp

import (
	"context"
	"time"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/view/hint"
	"planls/internal/workspace"
)

// How long a request waits for the plan of the edits before it. Meanwhile an editor goes on showing
// what it had. A hover cannot be refreshed afterwards, and Neovim ignores the refresh of a lens, so
// those two wait longer.
const (
	hintWait  = 500 * time.Millisecond
	hoverWait = time.Second
	lensWait  = 5 * time.Second
)

// rootOf returns nil if the document is nil, or has no root.
func (s *server) rootOf(doc *document) *workspace.Root {
	if doc == nil {
		return nil
	}
	return s.workspace.RootOf(doc.path)
}

// A waiter waits for as much of a unit's plan as a request needs.
type waiter func(*project.Member, context.Context) (*project.Snapshot, error)

// ask returns the query about all that an open file reaches, or with no path all that a root's files do. If
// the wait is not over in time, it answers from the latest snapshot.
func (s *server) ask(ctx context.Context, root *workspace.Root, path string, limit time.Duration, wait waiter) *query.Query {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	shown := root.Shown()
	snapshot, err := wait(shown, ctx)
	current := true
	if err != nil {
		snapshot, current = shown.Latest()
	}
	paths := []string{path}
	if path == "" {
		paths = root.Files()
	}
	return s.queries.Of(shown.Around(snapshot, !current, paths...), path)
}

// settle waits for every edit, fetch and unit, and returns the root that then shows what a path names.
func (s *server) settle(ctx context.Context, root *workspace.Root, path string) (*workspace.Root, *project.Snapshot, error) {
	for {
		snapshot, err := root.Settle(ctx)
		// The index may have moved an open file to a better root meanwhile.
		next := s.rootOf(s.documents.at(path))
		if next == nil || next == root {
			return root, snapshot, err
		}
		root = next
	}
}

// An overlay is the plans laid over a document, whose text may have changed since it was planned.
type overlay struct {
	*query.Query
	stale bool
	drift
}

// overlay returns false if no plan covers the document.
func (s *server) overlay(ctx context.Context, doc *document, wait time.Duration) (overlay, bool) {
	root := s.rootOf(doc)
	if root == nil {
		return overlay{}, false
	}
	q := s.ask(ctx, root, doc.path, wait, (*project.Member).WaitForView)
	file := q.File()
	if file == nil {
		return overlay{}, false
	}
	return overlay{q, q.Behind() || file.Text != doc.text, driftBetween(file.Text, doc.text)}, true
}

// hints returns the hints around a stretch of the document, placed in the document's own text.
func (o overlay) hints(doc *document, from, to int) []placedHint {
	from, _ = o.back().Move(from)
	if moved, lost := o.back().Move(to); lost {
		to = o.OldEnd
	} else {
		to = moved
	}
	var placed []placedHint
	for _, h := range o.Hints(from, to) {
		if start, _, kept := o.follow(h.At); kept {
			if o.stale {
				h.Certainty = plan.Stale
			}
			placed = append(placed, placedHint{h, doc.lineEnd(start)})
		}
	}
	return placed
}

type placedHint struct {
	hint.Hint
	offset int
}

// A drift is how a buffer differs from the text that was planned.
type drift struct{ source.Edit }

func driftBetween(planned, now string) drift {
	if planned == now {
		return drift{}
	}
	return drift{source.Between(planned, now)}
}

func (d drift) back() source.Edit {
	return source.Edit{Start: d.Start, OldEnd: d.NewEnd, NewEnd: d.OldEnd}
}

// follow returns where a range of the planned text stands now, and whether its text was kept.
func (d drift) follow(r source.Range) (start, end int, kept bool) {
	if r.End <= d.Start {
		return r.Start, r.End, true
	}
	start, _ = d.Move(r.Start)
	end, _ = d.Move(r.End)
	return start, max(start, end), r.Start >= d.OldEnd
}
