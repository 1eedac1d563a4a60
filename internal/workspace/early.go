package workspace

import (
	"context"
	"sync/atomic"
	"time"

	"planls/internal/eval/engine"
	"planls/internal/eval/stacks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/vfs"
)

// earlyAfter is how long the rest of a plan may take before the part in view is shown without it.
const earlyAfter = 100 * time.Millisecond

// A stretch is the part of an open file that is in view, in bytes. It need not be exact.
type stretch struct {
	path     string
	from, to int
}

// Look says which part of an open file the user last looked at. It is planned before the rest.
func (r *Root) Look(path string, from, to int) {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	r.inView = stretch{path, from, to}
}

// Glance is like Wait, but it may return a snapshot in which only what is in view is up to date.
// That has a plan, in which the rest is stale, and buffers, but neither problems nor causes.
func (r *Root) Glance(ctx context.Context) (*Snapshot, error) {
	r.w.mu.Lock()
	wanted := r.wanted
	r.w.mu.Unlock()
	return r.awaitPick(ctx, func() *Snapshot {
		switch {
		case r.planned >= wanted:
			return r.latest
		case r.earlyFor >= wanted:
			return r.early
		default:
			return nil
		}
	})
}

// Evaluated returns how many instances and values the plan under way has dealt with.
func (r *Root) Evaluated() int { return int(r.evaluated.Load()) }

// An onlooker is the editor's interest in a plan that is under way.
type onlooker struct {
	inView    stretch
	evaluated *atomic.Int64
	// show gets an early snapshot, on another goroutine.
	show  func(*Snapshot)
	timer *time.Timer
	// progress is told of each component of a stack, on any goroutine.
	progress func(stacks.Progress)
}

func (l *loop) newOnlooker(wanted uint64, inView stretch) *onlooker {
	l.evaluated.Store(0)
	l.components.reset()
	progress := func(event stacks.Progress) {
		if l.components.note(event); l.w.opts.Progressed != nil {
			l.w.opts.Progressed()
		}
	}
	return &onlooker{inView: inView, evaluated: &l.evaluated, progress: progress, show: func(early *Snapshot) {
		l.w.mu.Lock()
		overtaken := l.planned >= wanted || l.earlyFor > wanted
		if !overtaken {
			l.early, l.earlyFor = early, wanted
			l.announce()
		}
		l.w.mu.Unlock()
		if !overtaken && l.w.opts.Published != nil {
			l.w.opts.Published(early)
		}
	}}
}

// priority may be called on a nil onlooker, which wants nothing.
func (o *onlooker) priority(base *Snapshot, declared source.Map, open *bufferSet, overlay *vfs.Overlay) engine.Priority {
	if o == nil {
		return engine.Priority{}
	}
	priority := engine.Priority{Done: o.evaluated}
	if name, read := overlay.Used()[open.open[o.inView.path].resolved]; read {
		priority.First = declared.DeclarationsIn(name, o.inView.from, o.inView.to)
	}
	priority.Early = func(partial func() *plan.Plan) {
		early := *base
		early.buffers, early.editorPaths = open.versions(overlay.Used())
		o.timer = time.AfterFunc(earlyAfter, func() {
			early.Plan = partial()
			o.show(&early)
		})
	}
	return priority
}

func (o *onlooker) leave() {
	if o.timer != nil {
		o.timer.Stop()
	}
}
