package lsp

import (
	"context"
	"sync"
	"time"

	"planls/internal/model/plan"
	"planls/internal/model/source"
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

// views holds a hint cache for each root, from its first use until the root is released.
type views struct {
	mu     sync.Mutex
	caches map[string]*hint.Cache
}

// of returns the view of a snapshot that has a plan.
func (v *views) of(snapshot *workspace.Snapshot) *hint.View {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.caches == nil {
		v.caches = map[string]*hint.Cache{}
	}
	if v.caches[snapshot.Dir] == nil {
		v.caches[snapshot.Dir] = &hint.Cache{}
	}
	return v.caches[snapshot.Dir].View(snapshot.Plan)
}

func (v *views) release(dir string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.caches, dir)
}

// latest returns the snapshot of a document's root, or nil if it has none yet. It is stale if a
// newer one was not ready in time.
func (s *server) latest(ctx context.Context, doc *document, wait time.Duration) (snapshot *workspace.Snapshot, stale bool) {
	root := s.rootOf(doc)
	if root == nil {
		return nil, false
	}
	return latestOf(ctx, root, wait)
}

// rootOf returns nil if the document is nil, or has no root.
func (s *server) rootOf(doc *document) *workspace.Root {
	if doc == nil {
		return nil
	}
	return s.workspace.RootOf(doc.path)
}

func latestOf(ctx context.Context, root *workspace.Root, wait time.Duration) (snapshot *workspace.Snapshot, stale bool) {
	return within(ctx, wait, root, root.Wait)
}

// within falls back on a root's latest snapshot if get does not answer in time.
func within(ctx context.Context, wait time.Duration, root *workspace.Root, get func(context.Context) (*workspace.Snapshot, error)) (snapshot *workspace.Snapshot, stale bool) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if snapshot, err := get(ctx); err == nil {
		return snapshot, false
	}
	snapshot, current := root.Latest()
	return snapshot, !current
}

// An overlay is a plan laid over a document, whose text may have changed since it was planned.
type overlay struct {
	*hint.View
	path  string // the document's name in the plan
	stale bool
	drift
}

// overlay returns false if no plan covers the document.
func (s *server) overlay(ctx context.Context, doc *document, wait time.Duration) (overlay, bool) {
	root := s.rootOf(doc)
	if root == nil {
		return overlay{}, false
	}
	snapshot, stale := within(ctx, wait, root, root.Glance)
	if snapshot == nil || snapshot.Plan == nil || snapshot.Plan.Source == nil {
		return overlay{}, false
	}
	path := doc.path
	if buffer, ok := snapshot.Buffer(doc.path); ok {
		path = buffer.Path
	}
	file := snapshot.Plan.Source.File(path)
	if file == nil {
		return overlay{}, false
	}
	return overlay{s.views.of(snapshot), path, stale || file.Text != doc.text, driftBetween(file.Text, doc.text)}, true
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
	for _, h := range o.Hints(o.path, from, to) {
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
