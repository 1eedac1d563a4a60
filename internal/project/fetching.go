package project

import (
	"context"

	"planls/internal/unit"
	"planls/internal/unit/backend"
)

// maxUnasked is how many units may fetch their states though the user has neither opened nor asked for them.
const maxUnasked = 25

// Ask lets the units that have an ID, as plan.Unit has it, fetch their states whatever the limit, and has
// them try again. Given none, it asks for each that has no plan. It reports whether there was any.
func (p *Project) Ask(id string) (found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.members {
		unplanned := m.latest != nil && m.latest.Plan == nil
		if m.isNeeded() && (id == m.label().ID || id == "" && unplanned) {
			found = true
			m.ask()
			m.changes.Unknown = true
			m.signal(unit.Reload)
		}
	}
	p.dispatch()
	return found
}

// Reload has the member fetch all anew. Unless the user has asked for it by name, the limit on fetches still holds.
func (m *Member) Reload(byName bool) {
	if byName {
		m.project.mu.Lock()
		m.ask()
		m.project.mu.Unlock()
	}
	m.Tell(unit.Reload)
}

// ask lets the member fetch, whatever the limit. The caller holds project.mu.
func (m *Member) ask() {
	if m.refused {
		m.refused = false
		m.signal(unit.SetupChanged)
	}
	m.asked = true
}

// gate implements backend.Gate.
type gate struct{ member *Member }

func (g gate) Admits() bool {
	m, p := g.member, g.member.project
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.opts.Offline:
	case m.asked || !p.opts.Editor || p.listed != nil && m.reached:
		m.admitted = true
	case !m.admitted && m.reached && p.unasked < maxUnasked && m.life.Err() == nil:
		m.admitted, m.counted = true, true
		p.unasked++
	}
	m.refused = !m.admitted
	return m.admitted
}

func (g gate) Pulls() *backend.Pulls { return &g.member.project.pulls }

func (g gate) Enter(ctx context.Context) (leave func(), err error) {
	m, p := g.member, g.member.project
	p.mu.Lock()
	awaited := m.views > 0 || !p.opts.Editor
	p.mu.Unlock()
	return p.turns.Enter(ctx, awaited)
}
