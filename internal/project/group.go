package project

import (
	"cmp"
	"context"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/project/index"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// A Group is the units that a question is about, as they were at one moment. It is immutable.
type Group struct {
	// Parts begins with the unit in view, if there is one.
	Parts []Part
	// Incomplete, if set, says why there may be units, or changes that await one, that it lacks.
	Incomplete string
}

// A Part is one unit of a group.
type Part struct {
	Member *Member
	// Snapshot is nil before its first.
	Snapshot *Snapshot
	Unit     *plan.Unit
	// Viewed says that the user has it in view.
	Viewed bool
	// Listed says that the index has it as a unit, which a folder that is only in view is not.
	Listed bool
	// MayRead reports whether it may read a file, by any of its names. It looks at the disk.
	MayRead func(path string) bool
	// upstreams are the IDs of those whose planned outputs it gets.
	upstreams []string
	// base is as in comparing.
	base *basePlan
}

// Units returns each part's Unit.
func (g Group) Units() []*plan.Unit {
	units := make([]*plan.Unit, len(g.Parts))
	for i, part := range g.Parts {
		units[i] = part.Unit
	}
	return units
}

// A groupBuilder collects a group. It needs Project.mu held.
type groupBuilder struct {
	project *Project
	members []*Member
	// viewed lists the project's members that are in view, which are few however many the rest are.
	viewed []*Member
	// downstream holds those that are reached only through outputs.
	downstream map[*Member]bool
	seen       map[unit.ID]bool
}

func (p *Project) newGroupBuilder() *groupBuilder {
	viewed := slices.DeleteFunc(slices.Clone(p.members), func(m *Member) bool { return m.views == 0 })
	return &groupBuilder{project: p, viewed: viewed, downstream: map[*Member]bool{}, seen: make(map[unit.ID]bool, len(p.members))}
}

// begin puts the unit in view first, whether or not add would take it.
func (g *groupBuilder) begin(m *Member) {
	g.seen[m.resolvedID()] = true
	g.members = []*Member{m}
}

// add reports whether the member is a unit that the group lacked.
func (g *groupBuilder) add(m *Member) bool {
	id := m.resolvedID()
	if g.seen[id] {
		return false
	}
	// Where environments share a state, the one that the user has selected speaks for it.
	isSelectedFor := func(other *Member) bool {
		sharesState := other.id.Dir == id.Dir && len(m.states()) > 0 && slices.Equal(other.states(), m.states())
		return sharesState && slices.Contains(g.members, other)
	}
	unused := m.latest != nil && m.latest.Unused || m.hasItsState() && slices.ContainsFunc(g.viewed, isSelectedFor)
	if m.views == 0 && unused {
		return false
	}
	g.seen[id], g.members = true, append(g.members, m)
	return true
}

// hasItsState reports whether the state that a member names is known to be its own. That of an unbound environment may be elsewhere.
func (m *Member) hasItsState() bool {
	if entry := m.entry(); m.resolvedID().Environment == "" || entry != nil && entry.Automatic {
		return true
	}
	return m.latest != nil && m.latest.Plan != nil && m.latest.Sketch == ""
}

// addReaders adds those that read an open file.
func (g *groupBuilder) addReaders(path string) {
	p := g.project
	buffer, _ := p.buffers.Get(path)
	for _, m := range p.reach[path] {
		// Whether it reads a template, only its plan can tell.
		if m.latest == nil || m.latest.Plan == nil || m.planned < m.wanted || m.surelyReads(buffer.Real) {
			g.add(m)
		}
	}
	for _, m := range p.members {
		if m.reached && m.latest != nil && !g.seen[m.resolvedID()] && m.latest.readsReal(buffer.Real) {
			g.add(m)
		}
	}
}

func (m *Member) surelyReads(resolved string) bool {
	entry := m.entry()
	return m.latest.readsReal(resolved) || entry != nil && entry.Reads(m.project.indexer.index.File(resolved))
}

func (g *groupBuilder) addDownstream() {
	for i := 0; i < len(g.members); i++ {
		for _, reader := range g.members[i].readers {
			if g.add(reader) {
				g.downstream[reader] = true
			}
		}
	}
}

// Around returns the unit in view, as a snapshot has it, with all that some open files reach. The snapshot may
// be nil, and behind says that a newer one is due. A saved plan stands alone.
func (m *Member) Around(shown *Snapshot, behind bool, paths ...string) Group {
	p := m.project
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.newGroupBuilder()
	g.begin(m)
	if m.kind == nil {
		for _, path := range paths {
			g.addReaders(path)
		}
		g.addDownstream()
	}
	group := g.finish(&shownSnapshot{shown, behind})
	group.Incomplete = cmp.Or(group.Incomplete, g.brokenUpstream())
	return group
}

// brokenUpstream names a unit outside the group whose outputs it reads, at any depth, and that cannot say what they will be.
func (g *groupBuilder) brokenUpstream() string {
	for queue := slices.Clone(g.members); len(queue) > 0; queue = queue[1:] {
		for _, up := range queue[0].upstreams {
			if g.seen[up.resolvedID()] || up.latest == nil || up.latest.State.Fetching {
				continue
			}
			g.seen[up.resolvedID()], queue = true, append(queue, up)
			switch shown, _ := up.latest.Shown(); {
			case shown == nil:
				return "reads from " + up.label().Name + ", which is not planned"
			case shown.Failed():
				return "reads from " + up.label().Name + ", which has errors"
			}
		}
	}
	return ""
}

// Neighbours is Around for an edit that planls proposes. It has all that is being planned, and every unit that
// shares a file with one in view. Those are planned for the occasion, but fetch nothing. It waits until all
// have been planned or ctx ends.
func (m *Member) Neighbours(ctx context.Context) Group {
	p := m.project
	_ = p.await(ctx, m.life, func() bool { return p.indexer.index != nil || !p.indexer.busy }) // the group says so
	defer p.consult()()
	_ = p.await(ctx, m.life, func() bool {
		return !slices.ContainsFunc(p.members, func(other *Member) bool { return other.isActive() && other.planned < other.wanted })
	})

	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.newGroupBuilder()
	g.begin(m)
	for _, other := range p.members {
		if other.isActive() && other.kind == nil {
			g.add(other)
		}
	}
	return g.finish(&shownSnapshot{m.latest, m.planned < m.wanted})
}

// consult has the units that share a file with one in view planned, until done is called.
func (p *Project) consult() (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var consulted []*Member
	for _, m := range slices.Clone(p.members) {
		entry := m.entry()
		if m.views == 0 || entry == nil {
			continue
		}
		for _, u := range p.indexer.index.Units {
			if entry.SharesFiles(u) {
				neighbour := p.memberFor(u)
				neighbour.consulted++
				consulted = append(consulted, neighbour)
			}
		}
	}
	p.demand()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, m := range consulted {
			m.consulted--
		}
		p.demand()
	}
}

// Everything returns every unit that is needed, those in view first.
func (p *Project) Everything() Group {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.newGroupBuilder()
	// A saved plan takes the place of the live one.
	for _, isSaved := range []bool{true, false} {
		for _, m := range p.members {
			if m.views > 0 && (m.kind != nil) == isSaved {
				g.add(m)
			}
		}
	}
	for path := range p.buffers.All() {
		g.addReaders(path)
	}
	g.addDownstream()
	if rest := slices.IndexFunc(g.members, func(m *Member) bool { return m.views == 0 }); rest >= 0 {
		slices.SortFunc(g.members[rest:], compareIDs)
	}
	return g.finish(nil)
}

// A shownSnapshot is the one to show for a member. Behind says that a newer one is due.
type shownSnapshot struct {
	snapshot *Snapshot
	behind   bool
}

// finish takes what to show for the first member, or nil if the group is about no one unit.
func (g *groupBuilder) finish(first *shownSnapshot) Group {
	p := g.project
	x := p.indexer.index
	group := Group{Parts: slices.Grow([]Part(nil), len(g.members))}
	switch {
	case x == nil && p.indexer.busy:
		group.Incomplete = "still looking for other units"
	case x != nil && x.Cut != "":
		group.Incomplete = CutNotice(x)
	case x != nil && len(x.Unreadable) > 0:
		group.Incomplete = x.Label(unit.ID{Dir: x.Unreadable[0]}).ID + " cannot be searched for units"
	}
	awaiting := map[*Member]bool{}
	for i, m := range g.members {
		shown, chosen := shownSnapshot{snapshot: m.latest}, false
		switch {
		case first == nil:
			// Findings are published again after each plan, so to call them stale meanwhile would only make them flicker.
			chosen = m.views > 0
		case i == 0:
			shown, chosen = *first, true
		default:
			shown.behind = m.planned < m.wanted || m.awaitsUpstream(awaiting)
		}
		part := Part{Member: m, Snapshot: shown.snapshot, Viewed: m.views > 0, Listed: m.entry() != nil, MayRead: mayRead(x, m.entry())}
		part.Unit = m.describe(shown, chosen)
		part.Unit.Downstream, part.base = g.downstream[m], m.comparing.base
		for _, up := range m.upstreams {
			part.upstreams = append(part.upstreams, up.label().ID)
		}
		group.Parts = append(group.Parts, part)
	}
	return group
}

func compareIDs(a, b *Member) int { return a.resolvedID().Compare(b.resolvedID()) }

func mayRead(x *index.Index, u *index.Unit) func(string) bool {
	return func(path string) bool { return u == nil || u.MayRead(x.File(vfs.Real(path))) }
}
