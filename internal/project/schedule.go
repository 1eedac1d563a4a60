package project

import (
	"context"
	"runtime"
	"slices"
	"time"

	"planls/internal/project/index"
	"planls/internal/unit"
	"planls/internal/vfs/watch"
)

// All in this file need Project.mu held.

// maxKept is how many instances the members that are out of view may keep engines for, together.
const maxKept = 20_000

// A crowd of units cannot be planned between two keystrokes, and trying would only slow the unit in view. So
// the others wait for a pause in the typing.
const (
	crowd = 8
	pause = 200 * time.Millisecond
)

// awaitPause holds back the units out of view until it has not been called for a while.
func (p *Project) awaitPause() {
	if p.typing != nil {
		p.typing.Stop()
	}
	var typing *time.Timer
	typing = time.AfterFunc(pause, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.typing == typing {
			p.typing = nil
			p.dispatch()
		}
	})
	p.typing = typing
}

// isNeeded reports whether the member's plan is shown, and isActive whether it is kept up to date.
func (m *Member) isNeeded() bool { return m.views > 0 || m.reached }
func (m *Member) isActive() bool { return m.isNeeded() || m.consulted > 0 }

// dispatch starts each step that may start now. A unit in view waits for no other. The rest wait for those,
// and for the units whose outputs they read.
func (p *Project) dispatch() {
	if p.life.Err() != nil {
		return
	}
	free, viewPending := max(2, runtime.GOMAXPROCS(0)), p.typing != nil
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
		j.wanted, j.buffers, j.news, j.viewed, j.inView = m.wanted, p.buffers, m.news, m.views > 0, m.inView
		j.upstreams, j.workspaces = m.changingUpstreams(), p.indexer.workspaces[m.id.Dir]
		j.base = m.comparing.base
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

// demand works out which members are needed, starts those that are new, and lets the others go idle.
func (p *Project) demand() {
	if p.life.Err() != nil {
		return
	}
	for _, m := range p.members {
		m.reached = false
	}
	p.reach = map[string][]*Member{}
	if x := p.indexer.index; x != nil {
		p.reachFrom(x)
	}
	for _, m := range p.members {
		if m.refused && m.reached && p.unasked < maxUnasked && !p.opts.Offline {
			m.refused = false
			m.signal(unit.SetupChanged)
		}
		if m.isActive() {
			m.stopIdling()
		} else if m.idle == nil {
			m.startIdling()
		}
	}
	p.connect()
	p.dispatch()
}

// reachFrom marks the members that the open files reach, and those that are listed.
func (p *Project) reachFrom(x *index.Index) {
	var queue []*Member
	reach := func(u *index.Unit) *Member {
		m := p.memberFor(u)
		if !m.reached {
			m.reached, queue = true, append(queue, m)
		}
		return m
	}
	if p.listed != nil {
		for _, u := range p.listed(x) {
			reach(u)
		}
		return
	}
	for path, buffer := range p.buffers.All() {
		for _, u := range x.Reaching(x.File(buffer.Real)) {
			p.reach[path] = append(p.reach[path], reach(u))
		}
	}
	for _, m := range p.members {
		if m.views > 0 && m.kind == nil && !m.reached {
			queue = append(queue, m)
		}
	}
	// Their states are fetched now, since typing may change an output and must fetch nothing.
	for ; len(queue) > 0; queue = queue[1:] {
		for _, state := range queue[0].states() {
			for _, u := range x.Readers(state) {
				reach(u)
			}
		}
		if len(queue) == 1 && slices.ContainsFunc(p.members, hasOutputsToOffer) {
			for _, u := range x.Readers(unit.AnyState) {
				reach(u)
			}
		}
	}
}

func hasOutputsToOffer(m *Member) bool {
	return m.isNeeded() && m.latest != nil && len(m.latest.Applied) > 0
}

// memberFor returns the member that plans a unit of the index. A unit is planned once, however it was asked for.
func (p *Project) memberFor(u *index.Unit) *Member {
	isNamedInView := func(m *Member) bool { return m.id == u.ID && m.kind == nil && m.views > 0 }
	if u.Automatic && !slices.ContainsFunc(p.members, isNamedInView) {
		return p.member(unit.ID{Dir: u.ID.Dir}, nil)
	}
	return p.member(u.ID, nil)
}

func (m *Member) startIdling() {
	p := m.project
	var idle *time.Timer
	idle = time.AfterFunc(p.opts.IdleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if m.idle == idle {
			p.release(m)
		}
	})
	m.idle = idle
}
