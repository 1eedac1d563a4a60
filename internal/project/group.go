package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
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

// A gathering collects a group. It needs Project.mu held.
type gathering struct {
	project *Project
	members []*Member
	// viewed lists the project's members that are in view, which are few however many the rest are.
	viewed []*Member
	// downstream holds those that are reached only through outputs.
	downstream map[*Member]bool
	seen       map[unit.ID]bool
}

func (p *Project) newGathering() *gathering {
	viewed := slices.DeleteFunc(slices.Clone(p.members), func(m *Member) bool { return m.views == 0 })
	return &gathering{project: p, viewed: viewed, downstream: map[*Member]bool{}, seen: make(map[unit.ID]bool, len(p.members))}
}

// add reports whether the member is a unit that the group lacked.
func (g *gathering) add(m *Member) bool {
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
func (g *gathering) addReaders(path string) {
	p := g.project
	buffer, _ := p.buffers.Get(path)
	for _, m := range p.reach[path] {
		// Whether it reads a template, only its plan can tell.
		if m.latest == nil || m.latest.Plan == nil || m.planned < m.wanted || m.surelyReads(buffer.Real) {
			g.add(m)
		}
	}
	for _, m := range p.members {
		if m.reached && m.latest.readsReal(buffer.Real) {
			g.add(m)
		}
	}
}

func (m *Member) surelyReads(resolved string) bool {
	entry := m.entry()
	return m.latest.readsReal(resolved) || entry != nil && entry.Reads(m.project.indexer.index.File(resolved))
}

func (g *gathering) addDownstream() {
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
	g := p.newGathering()
	g.seen[m.resolvedID()], g.members = true, []*Member{m}
	if m.kind == nil {
		for _, path := range paths {
			g.addReaders(path)
		}
		g.addDownstream()
	}
	group := g.finish(&inView{shown, behind})
	group.Incomplete = cmp.Or(group.Incomplete, g.brokenUpstream())
	return group
}

// brokenUpstream names a unit outside the group whose outputs it reads, at any depth, and that cannot say what they will be.
func (g *gathering) brokenUpstream() string {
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
	g := p.newGathering()
	g.add(m)
	for _, other := range p.members {
		if other.isActive() && other.kind == nil {
			g.add(other)
		}
	}
	return g.finish(&inView{m.latest, m.planned < m.wanted})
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
	g := p.newGathering()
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
	viewed := slices.IndexFunc(g.members, func(m *Member) bool { return m.views == 0 })
	if viewed >= 0 {
		slices.SortFunc(g.members[viewed:], func(a, b *Member) int { return a.resolvedID().Compare(b.resolvedID()) })
	}
	return g.finish(nil)
}

// inView is the snapshot to show for a group's first member.
type inView struct {
	snapshot *Snapshot
	behind   bool
}

func (g *gathering) finish(first *inView) Group {
	p := g.project
	x := p.indexer.index
	var group Group
	switch {
	case x == nil && p.indexer.busy:
		group.Incomplete = "still looking for other units"
	case x != nil && x.Cut != "":
		group.Incomplete = CutNotice(x)
	}
	awaiting := map[*Member]bool{}
	for i, m := range g.members {
		// Findings are published again after each plan, so to call them stale meanwhile would only make them flicker.
		shown := inView{snapshot: m.latest}
		if first != nil {
			shown.behind = m.planned < m.wanted || m.awaitsUpstream(awaiting)
		}
		if first != nil && i == 0 {
			shown = *first
		}
		part := Part{Member: m, Snapshot: shown.snapshot, Viewed: m.views > 0, Listed: m.entry() != nil, MayRead: mayRead(x, m.entry())}
		part.Unit = m.describe(shown, first == nil && m.views > 0 || first != nil && i == 0)
		part.Unit.Downstream, part.base = g.downstream[m], m.comparing.base
		for _, up := range m.upstreams {
			part.upstreams = append(part.upstreams, up.label().ID)
		}
		group.Parts = append(group.Parts, part)
	}
	return group
}

func mayRead(x *index.Index, u *index.Unit) func(string) bool {
	return func(path string) bool { return u == nil || u.MayRead(x.File(vfs.Real(path))) }
}

// Describe returns a unit of an index, with no plan.
func Describe(x *index.Index, u *index.Unit) *plan.Unit {
	label := x.Label(u.ID)
	described := &plan.Unit{ID: label.ID, Name: label.Name, Dir: label.Dir, Environment: u.ID.Environment, Kind: u.Kind, DataDir: u.DataDir}
	for _, up := range x.Upstreams(u) {
		described.Reads = append(described.Reads, x.Label(up.ID).ID)
	}
	slices.Sort(described.Reads)
	return described
}

// describe needs Project.mu held. The plan of a unit that the user has chosen counts, whatever state it is against.
func (m *Member) describe(shown inView, chosen bool) *plan.Unit {
	s, label := shown.snapshot, m.label()
	u := &plan.Unit{}
	var links []unit.Link
	if entry := m.entry(); entry != nil {
		u, links = Describe(m.project.indexer.index, entry), entry.Links
	}
	u.ID, u.Name, u.Dir, u.Environment = label.ID, label.Name, label.Dir, m.resolvedID().Environment
	u.Behind = shown.behind || s == nil
	if s != nil {
		u.Kind, u.DataDir = cmp.Or(s.Kind, u.Kind), s.DataDir
		u.Plan, u.Problems = s.Shown()
		u.Plan = cmp.Or(s.marked, u.Plan)
		if s.Onward != nil {
			u.Effects = s.Onward.Effects
		}
		if s.Links != nil && len(m.upstreams) > 0 {
			links = s.Links()
		}
		explainAbsence(u, s, chosen)
	}
	for _, up := range m.upstreams {
		id := up.label().ID
		if at, listed := slices.BinarySearch(u.Reads, id); !listed {
			u.Reads = slices.Insert(u.Reads, at, id)
		}
		for _, link := range links {
			if slices.Contains(up.states(), link.State) {
				for _, use := range link.Uses {
					u.Uses = append(u.Uses, plan.Use{Upstream: id, Output: use.Output, At: use.At})
				}
			}
		}
	}
	if m.cycle != nil && s != nil {
		u.Problems = append(slices.Clip(u.Problems), m.cycleProblem(s))
	}
	return u
}

// explainAbsence says why a unit has no plan that counts, if it has none.
func explainAbsence(u *plan.Unit, s *Snapshot, chosen bool) {
	switch {
	case s.Plan != nil && s.Sketch != "" && !chosen:
		u.NotPlanned, u.Remedy = s.Sketch, "Name its state in .planls.hcl."
	case s.Plan != nil:
	case s.State.Fetching:
		u.Behind = true
	case len(s.Problems) > 0:
		// A warning never keeps a plan from being made, so an error or a note is the reason.
		reason := s.Problems[0]
		for _, problem := range s.Problems {
			if problem.Severity == source.Error && reason.Severity != source.Error ||
				problem.Severity == source.Note && reason.Severity == source.Warning {
				reason = problem
			}
		}
		u.NotPlanned, u.Remedy = reason.Summary, strings.Join(strings.Fields(reason.Detail), " ")
	default:
		u.NotPlanned = "No plan"
	}
}

func (m *Member) cycleProblem(s *Snapshot) source.Problem {
	var names []string
	for _, other := range m.cycle {
		names = append(names, other.label().ID)
	}
	slices.Sort(names)
	problem := CycleProblem(names)
	if s.Links == nil {
		return problem
	}
	for _, link := range s.Links() {
		leadsOn := func(other *Member) bool { return other != m && slices.Contains(other.states(), link.State) }
		if len(link.Uses) > 0 && slices.ContainsFunc(m.cycle, leadsOn) {
			problem.Range = link.Uses[0].At
			break
		}
	}
	return problem
}

// CycleProblem reports units that read each other's outputs, given their IDs.
func CycleProblem(ids []string) source.Problem {
	return source.Problem{
		Severity: source.Warning, Summary: "These units read each other's outputs: " + strings.Join(ids, ", "),
		Detail: "None of them can be applied first, so each is planned with the outputs that the others have now.",
	}
}

// CutNotice says that an index is not whole.
func CutNotice(x *index.Index) string {
	return fmt.Sprintf("units were looked for in only %d folders, which leaves out %s and more", index.MaxFolders, x.Cut)
}
