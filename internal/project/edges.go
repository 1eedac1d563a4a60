package project

import (
	"slices"

	"planls/internal/model/plan"
	"planls/internal/project/index"
	"planls/internal/sys/digraph"
	"planls/internal/unit"
)

// All in this file need Project.mu held.

// edges say how a member is joined to the others that are needed.
type edges struct {
	// upstreams are those whose outputs it reads, and readers those that read its own. Neither has an edge of a cycle.
	upstreams, readers []*Member
	// cycle lists those that it reads and that read it, directly or not, itself included. It is nil if there are none.
	cycle []*Member
	// offered is what its readers get. It is nil while none of its outputs is planned to change.
	offered *unit.Upstream
}

// entry returns the member's unit in the index, or nil.
func (m *Member) entry() *index.Unit {
	if x := m.project.indexer.index; x != m.entryIndex && m.kind == nil {
		m.entryIndex, m.foundEntry = x, nil
		if x != nil {
			m.foundEntry = x.Unit(m.id)
		}
	}
	return m.foundEntry
}

// resolvedID has the environment that is in force, as far as that is known.
func (m *Member) resolvedID() unit.ID {
	if m.latest != nil && m.id.Environment == "" {
		return m.latest.ID
	}
	if entry := m.entry(); entry != nil {
		return entry.ID
	}
	return m.id
}

func (m *Member) label() index.Label { return m.project.indexer.index.Label(m.resolvedID()) }

// states returns the names of the member's state. A plan knows them better than the index does.
func (m *Member) states() []unit.StateID {
	if m.latest != nil && m.latest.Plan != nil {
		return m.latest.States
	}
	if entry := m.entry(); entry != nil {
		return entry.States
	}
	return nil
}

// reads returns the names of the states that it reads.
func (m *Member) reads() (states []unit.StateID) {
	if m.latest != nil && m.latest.Plan != nil {
		return m.latest.Reads
	}
	if entry := m.entry(); entry != nil {
		for _, link := range entry.Links {
			states = append(states, link.State)
		}
	}
	return states
}

// connect works out the edges anew, and signals each member that then gets other outputs.
func (p *Project) connect() {
	keepers := map[unit.StateID]*Member{}
	for _, m := range p.members {
		if !m.isNeeded() {
			continue
		}
		for _, state := range m.states() {
			if keepers[state] == nil || m.authority() > keepers[state].authority() {
				keepers[state] = m
			}
		}
	}
	reads := map[*Member][]*Member{}
	for _, m := range p.members {
		for _, state := range m.reads() {
			if up := keepers[state]; up != nil && m.isNeeded() && !slices.Contains(m.states(), state) && !slices.Contains(reads[m], up) {
				reads[m] = append(reads[m], up)
			}
		}
	}
	cycles := digraph.Cycles(p.members, func(m *Member) []*Member { return reads[m] })
	for _, m := range p.members {
		m.readers = nil
	}
	for _, m := range p.members {
		upstreams := slices.DeleteFunc(reads[m], func(up *Member) bool { return slices.Contains(cycles[m], up) })
		if !slices.Equal(offering(m.upstreams), offering(upstreams)) {
			m.signal(0)
		}
		if m.isNeeded() && !slices.Equal(m.upstreams, upstreams) {
			m.comparing.outdated = true
		}
		m.upstreams, m.cycle = upstreams, cycles[m]
		for _, up := range upstreams {
			up.readers = append(up.readers, m)
		}
	}
	for _, m := range p.members {
		if m.offered != nil && m.offered.ID != m.label().ID {
			m.offerOutputs()
		}
	}
}

// authority ranks the members that plan against one state. The outputs of the highest are passed on.
func (m *Member) authority() int {
	switch {
	case m.isSketch():
		return 0
	case m.views > 0:
		return 2
	}
	return 1
}

// isSketch reports whether the member's plan is not against its own state, and the user has not chosen it all the same.
func (m *Member) isSketch() bool { return m.views == 0 && m.latest != nil && m.latest.Sketch != "" }

func offering(members []*Member) []*Member {
	return slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return m.offered == nil })
}

// offerOutputs passes the outputs of the latest plan on, and signals the readers if they are others than before.
func (m *Member) offerOutputs() {
	shown, _ := m.latest.Shown()
	var next *unit.Upstream
	if !m.isSketch() && m.kind == nil {
		next = upstreamOf(m.label().ID, m.latest, shown)
	}
	if sameOutputs(m.offered, next) {
		return
	}
	m.offered = next
	for _, reader := range m.readers {
		reader.signal(0)
	}
}

// upstreamOf returns nil unless a plan, which may be nil, changes an output or has outputs that no real state has.
func upstreamOf(id string, s *Snapshot, made *plan.Plan) *unit.Upstream {
	isNews := func(o *plan.Output) bool { return o.Action != plan.NoOp || plan.IfApplied(made.Gaps) != "" }
	if made == nil || !slices.ContainsFunc(made.Outputs, isNews) {
		return nil
	}
	return &unit.Upstream{ID: id, Applied: s.Applied, Plan: made}
}

func sameOutputs(a, b *unit.Upstream) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ID == b.ID && a.Plan.Stale == b.Plan.Stale && a.Plan.Secrets == b.Plan.Secrets && slices.Equal(a.Plan.Outputs, b.Plan.Outputs)
}

// changingUpstreams returns unit.World.Upstreams.
func (m *Member) changingUpstreams() (all map[unit.StateID]*unit.Upstream) {
	for _, up := range offering(m.upstreams) {
		if all == nil {
			all = map[unit.StateID]*unit.Upstream{}
		}
		for _, state := range up.states() {
			all[state] = up.offered
		}
	}
	return all
}
