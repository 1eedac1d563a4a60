package project

import (
	"slices"

	"planls/internal/project/index"
	"planls/internal/unit"
)

// All in this file need Project.mu held.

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
			m.idle.Stop()
		} else if !m.idle.Running() {
			m.idle.Start(p.opts.IdleTime, &p.mu, func() { p.release(m) })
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
		// Once all the rest is reached, so are the units that may read any state, if there is an output to read.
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
