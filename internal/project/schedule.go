package project

import (
	"context"
	"runtime"
	"slices"
	"time"

	"planls/internal/vfs/watch"
)

// All in this file need Project.mu held.

// maxKept is how many instances the members that are out of view may keep engines for, together.
const maxKept = 20_000

// Over manyUnits cannot be planned between two keystrokes, and trying would only slow the unit in view. So
// the others wait until there has been no edit for editPause.
const (
	manyUnits = 8
	editPause = 200 * time.Millisecond
)

// isNeeded reports whether the member's plan is shown, and isActive whether it is kept up to date.
func (m *Member) isNeeded() bool { return m.views > 0 || m.reached }
func (m *Member) isActive() bool { return m.isNeeded() || m.consulted > 0 }

// dispatch starts each step that may start now. A unit in view waits for no other. The rest wait for those,
// and for the units whose outputs they read.
func (p *Project) dispatch() {
	if p.life.Err() != nil {
		return
	}
	free, viewPending := max(2, runtime.GOMAXPROCS(0)), p.typing.Running()
	for _, m := range p.members {
		switch {
		case m.views > 0:
			viewPending = viewPending || m.planned < m.wanted
		case m.cancel != nil:
			free--
		}
	}
	behind := map[*Member]bool{}
	for _, m := range p.members {
		pending := m.planned < m.wanted
		switch {
		case m.stepping || !m.isActive():
		case pending && m.views > 0:
			m.start(true)
		case pending && !viewPending && free > 0 && !m.awaitsUpstream(behind):
			free--
			m.start(true)
		case !pending && m.changes.Any():
			m.start(false)
		}
	}
	p.dispatchBases(free, viewPending)
}

// dispatchBases gives the plans of bases what is left of the processors, and nothing while a unit in view is behind.
func (p *Project) dispatchBases(free int, viewPending bool) {
	for _, m := range p.members {
		if viewPending {
			m.interruptBase()
		} else if m.comparing.running {
			free--
		}
	}
	for _, inView := range []bool{true, false} {
		for _, m := range p.members {
			if !viewPending && free > 0 && m.views > 0 == inView && m.mayStartBase() {
				free--
				m.startBase()
			}
		}
	}
}

// awaitsUpstream reports whether a unit that it reads, directly or not, has a plan due. Known holds earlier answers.
func (m *Member) awaitsUpstream(known map[*Member]bool) bool {
	awaits, asked := known[m]
	if !asked && len(m.upstreams) > 0 {
		awaits = slices.ContainsFunc(m.upstreams, func(up *Member) bool { return up.planned < up.wanted || up.awaitsUpstream(known) })
		known[m] = awaits
	}
	return awaits
}

// start begins a step, which plans or only looks at the disk.
func (m *Member) start(plans bool) {
	p := m.project
	j := job{changes: m.changes}
	ctx, cancel := context.WithCancel(m.life)
	m.stepping, m.changes = true, watch.Changes{}
	if plans {
		j = job{
			wanted: m.wanted, buffers: p.buffers, news: m.news, changes: j.changes, upstreams: m.changingUpstreams(),
			workspaces: p.indexer.workspaces[m.id.Dir], viewed: m.views > 0, viewport: m.viewport, base: m.comparing.base,
		}
		m.news, m.cancel = 0, cancel
	}
	p.runStep(func() {
		defer cancel()
		m.step(ctx, j)
	})
}

// runStep prefers a goroutine that has just done a step, since a new one spends much of a keystroke on growing its stack.
func (p *Project) runStep(step func()) {
	const linger = 5 * time.Second
	select {
	case p.steps <- step:
		return
	default:
	}
	p.running.Go(func() {
		for {
			step()
			select {
			case step = <-p.steps:
			case <-time.After(linger):
				return
			case <-p.life.Done():
				return
			}
		}
	})
}

// publish takes a finished snapshot, and reports whether the member must give up its engine.
func (m *Member) publish(s *Snapshot, wanted uint64) (shrinks bool) {
	p, last := m.project, m.latest
	m.latest, m.planned, m.early = s, wanted, nil
	if s.Workspaces != nil {
		p.learnWorkspaces(m.id.Dir, s.Workspaces)
	}
	if last == nil || last.ID != s.ID || len(last.Applied) != len(s.Applied) ||
		!slices.Equal(last.States, s.States) || !slices.Equal(last.Reads, s.Reads) {
		p.demand()
	}
	if !s.isComparable() {
		m.setBase(nil)
	}
	m.offerOutputs()
	p.announce()

	m.kept = 0
	if m.views > 0 || s.Plan == nil {
		return false
	}
	size := s.State.Objects + s.Plan.Counts.Create
	total := size
	for _, other := range p.members {
		total += other.kept
	}
	// Dropping the least recent would drop each just before its turn, since an edit visits them all in order.
	if total <= maxKept {
		m.kept = size
	}
	return total > maxKept
}
