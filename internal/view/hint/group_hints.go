package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// A spot is the hints of one kind that the members have for one place in the group's file.
type spot struct {
	at    source.Range
	kind  hintKind
	parts []part
}

// A part is one member's hint.
type part struct {
	Hint
	member *member
}

func (s *spot) members() []*member {
	var members []*member
	for _, p := range s.parts {
		members = appendMember(members, p.member)
	}
	return members
}

// Hints is View.Hints over all the units that read the file. The worst action leads.
func (g *Group) Hints(from, to int) []Hint {
	if m := g.alone(); m != nil {
		return m.View.Hints(m.Path, from, to)
	}
	if g.holder == nil {
		return nil
	}
	hints := g.deploymentHints(from, to)
	// The text of a deployment says whose it is.
	named := g.shared() && len(g.holder.View.deployments(g.holder.Path, 0, len(g.File().Text))) == 0
	changing := 0 // how many members change the block that the spot is in
	for _, s := range g.spots(from, to) {
		if s.kind == blockHint {
			changing = len(s.members())
		}
		hints = append(hints, g.merge(s, named, changing))
	}
	if named && from == 0 && !slices.ContainsFunc(hints, func(h Hint) bool { return h.At.Start <= g.File().LineEnd(0) }) {
		hints = append(hints, g.notPlannedHints()...)
	}
	slices.SortStableFunc(hints, func(a, b Hint) int { return cmp.Compare(a.At.Start, b.At.Start) })
	return hints
}

// spots returns the members' hints by place, in order. A sketch is shown only for the unit in view,
// and only where no plan has anything to say.
func (g *Group) spots(from, to int) []*spot {
	type key struct {
		start int
		kind  hintKind
	}
	var all []*spot
	found := map[key]*spot{}
	for _, m := range g.readers {
		if m.file == nil || !m.planned() && m != g.members[0] {
			continue
		}
		first, last := m.remap.cover(from, to)
		for _, h := range append(m.View.rememberedHints(m.Path, first, last), g.feedingHints(m, first, last)...) {
			at, kept := m.remap.follow(h.At)
			if !kept && h.kind() != deletedHint || h.kind() == deploymentHint {
				continue
			}
			if m.Unit.Behind {
				h.Certainty = plan.Stale
			}
			s := found[key{at.Start, h.kind()}]
			if s == nil {
				s = &spot{at: at, kind: h.kind()}
				found[key{at.Start, h.kind()}] = s
				all = append(all, s)
			}
			if m.planned() && len(s.parts) > 0 && !s.parts[0].member.planned() {
				s.parts = nil
			}
			s.parts = append(s.parts, part{h, m})
		}
	}
	for _, s := range all {
		if s.kind == deletedHint {
			g.addDeletedElsewhere(s)
		}
	}
	slices.SortStableFunc(all, func(a, b *spot) int { return cmp.Compare(a.at.Start, b.at.Start) })
	return all
}

// foundHints is an answer of View.Hints with its arguments. It is immutable.
type foundHints struct {
	path     string
	from, to int
	hints    []Hint
}

// rememberedHints is Hints for a unit that may be behind, and is then asked the same on each keystroke.
// The caller may append to the result, but not change it.
func (v *View) rememberedHints(path string, from, to int) []Hint {
	last := v.hinted.Load()
	if last == nil || last.path != path || last.from != from || last.to != to {
		last = &foundHints{path, from, to, slices.Clip(v.Hints(path, from, to))}
		v.hinted.Store(last)
	}
	return last.hints
}

// addDeletedElsewhere adds to the spot of some deleted blocks the units that lose them too, but were
// first planned afterwards, and so do not know where they stood.
func (g *Group) addDeletedElsewhere(s *spot) {
	known := s.parts[0].basis
	for _, m := range g.readers {
		if m.file == nil || !m.planned() || slices.ContainsFunc(s.parts, func(p part) bool { return p.member == m }) {
			continue
		}
		if resources := m.View.deletedLike(m.Path, known.deleted); len(resources) > 0 {
			t := m.View.tally(resources)
			h := t.hint(s.at, "")
			h.basis = &basis{kind: deletedHint, tally: t, detail: known.detail}
			s.parts = append(s.parts, part{h, m})
		}
	}
}

// merge returns the one hint of a spot.
func (g *Group) merge(s *spot, named bool, changing int) Hint {
	// Of equals, one that is current leads, and then one that is certain.
	worst := slices.MinFunc(s.parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(weight(a.Action), weight(b.Action)), cmp.Compare(a.Certainty, b.Certainty))
	})
	h := worst.Hint
	h.At, h.Pending = s.at, s.isPending()
	var tail string
	if named && s.kind != argumentHint {
		tail = lacking(g.readers)
		if anyBehind(g.readers) { // which units change, and which do not, rests on them all
			h.Certainty = plan.Stale
		}
	}
	switch {
	case !named:
	case s.kind == argumentHint:
		h.label = argumentLabel(s, worst, changing, len(g.readers))
	case s.kind == blockHint, s.kind == deletedHint && worst.Action != Update:
		h.label = blockLabel(s, len(g.readers), maxLength-length(" · "+tail))
	case s.kind == impactHint:
		h.label = impactLabel(s, len(g.readers))
	default:
		h.label = listedLabel(s, len(g.readers))
	}
	if r := g.reachOf(s); len(r.readers) > 0 {
		h = r.onHint(h)
		if h.kind() != deletedHint { // which names all its readers
			tail = join(tail, r.lacking())
		}
	}
	h.label, h.lacking = fitWith(h.label, tail), tail
	return h
}

// fitWith is fit for a label whose tail must not be cut off.
func fitWith(head, tail string) string {
	if tail != "" {
		head = shorten(head, max(maxLength-length(" · "+tail), minValue+1))
	}
	return fit(join(head, tail))
}

// argumentLabel names units only if the line is not the same for all that change its block.
func argumentLabel(s *spot, worst part, changing, total int) string {
	text := func(p part) string {
		if p.basis == nil {
			return p.label
		}
		return p.basis.detail
	}
	var members []*member
	differs, doubt := false, strings.HasPrefix(worst.label, "?")
	for _, p := range s.parts {
		if p.Action == worst.Action && strings.HasPrefix(p.label, "?") == doubt {
			members = appendMember(members, p.member)
			// An old plan differs from a new one by the edit, and not by its unit.
			differs = differs || text(p) != text(worst) && p.member.Unit.Behind == worst.member.Unit.Behind
		}
	}
	switch {
	case len(members) == 1 && changing == 1:
		return worst.label
	case !differs && len(members) >= changing:
		return text(worst)
	case !differs:
		return fitWith(text(worst), where(members, total))
	case worst.Action == Replace:
		return forcing(doubt) + " " + where(members, total)
	default:
		return withDoubt("changes "+where(members, total), doubt)
	}
}

// blockLabel sums the members' tallies up: "-/+ replace 19 in 4 of 12 units". A detail follows if all
// have the same, and it fits the room.
func blockLabel(s *spot, total, room int) string {
	type sum struct {
		verdictCount
		members []*member
	}
	var sums []*sum
	var deferred []*member
	var details []string
	counted := false
	for _, p := range s.parts {
		t := p.basis.tally
		details = appendNew(details, p.basis.detail)
		counted = counted || t.instances > 1 || strings.HasPrefix(p.basis.declaration, "module.")
		if t.deferred != "" {
			deferred = appendMember(deferred, p.member)
		}
		for _, g := range t.groups {
			i := slices.IndexFunc(sums, func(s *sum) bool { return s.isLike(g) })
			if i < 0 {
				sums = append(sums, &sum{g, []*member{p.member}})
				continue
			}
			sums[i].count += g.count
			sums[i].members = appendMember(sums[i].members, p.member)
		}
	}
	slices.SortStableFunc(sums, func(a, b *sum) int { return cmp.Compare(weight(a.action), weight(b.action)) })
	var parts []string
	for _, one := range sums {
		text := withDoubt(one.verdict, one.assumed)
		if counted && one.count > 0 || one.count > 1 {
			text += fmt.Sprint(" ", one.count)
		}
		parts = append(parts, text+one.qualifier(s.isPending())+" "+where(one.members, total))
	}
	if len(deferred) > 0 {
		parts = append(parts, "deferred "+where(deferred, total))
	}
	label := join(parts...)
	if s.kind == deletedHint {
		return join(label, deletedNames(s))
	}
	if len(details) == 1 && len(sums) <= 1 && length(join(label, details[0])) <= room {
		return join(label, details[0])
	}
	return label
}

// deletedNames names the deleted blocks of a spot as their file did, since each unit may call its module by another name.
func deletedNames(s *spot) string {
	var names []string
	for _, p := range s.parts {
		for _, r := range p.basis.deleted {
			if !p.member.View.isCalled(r.Block.Module) {
				return p.basis.detail // a whole module is gone
			}
			names = appendNew(names, r.Block.Resource.String())
		}
	}
	return strings.Join(names, ", ")
}

// impactLabel sums the members' cascades up: "replaces 7 in dev, prod".
func impactLabel(s *spot, total int) string {
	var sum impact
	var members []*member
	for _, p := range s.parts {
		if m := p.basis.impact; m != nil {
			sum.certain.Add(m.certain)
			sum.assumed.Add(m.assumed)
			sum.share = pendingShare{sum.share.pending + m.share.pending, sum.share.all + m.share.all}
			members = appendMember(members, p.member)
		}
	}
	if len(members) == 0 {
		return ""
	}
	verbs, _ := sum.verbs()
	if len(verbs) == 1 {
		return join(verbs[0]+" "+where(members, total), sum.share.partial())
	}
	return join(append(verbs, where(members, total), sum.share.partial())...)
}

// listedLabel is for labels that cannot be summed. It lists each with its units, the worst first.
func listedLabel(s *spot, total int) string {
	parts := slices.SortedStableFunc(slices.Values(s.parts), func(a, b part) int { return cmp.Compare(weight(a.Action), weight(b.Action)) })
	var labels, verdicts buckets
	for _, p := range parts {
		if p.Action == Keep && parts[0].Action != Keep && p.Certainty != plan.Assumed {
			continue // "no changes" is not said beside a change
		}
		labels.add(p.label, p.member)
		verdict, _, _ := strings.Cut(p.label, " · ")
		verdicts.add(verdict, p.member)
	}
	if len(labels) == 1 {
		verdict, detail, _ := strings.Cut(labels[0].text, " · ")
		return join(verdict+" "+where(labels[0].members, total), detail)
	}
	var texts []string
	for _, b := range verdicts {
		texts = append(texts, b.text+" "+where(b.members, total))
	}
	return join(texts...)
}

// notPlannedHints says at the top of the file that the lack of hints below means nothing for some units.
func (g *Group) notPlannedHints() []Hint {
	failed := slices.DeleteFunc(slices.Clone(g.readers), func(m *member) bool { return m.Unit.NotPlanned == "" })
	if len(failed) == 0 {
		return nil
	}
	label := "? not planned " + where(failed, len(g.readers))
	if !slices.ContainsFunc(failed, func(m *member) bool { return m.Unit.NotPlanned != failed[0].Unit.NotPlanned }) {
		label = join(label, failed[0].Unit.NotPlanned)
	}
	return []Hint{{At: source.Range{File: g.File()}, Action: Keep, Certainty: plan.Assumed, label: fit(label)}}
}

// deploymentHints gives each deployment block of a stack the hint of its own unit.
func (g *Group) deploymentHints(from, to int) []Hint {
	var hints []Hint
	for _, d := range g.holder.View.deployments(g.holder.Path, from, to) {
		d, m := g.deployment(d)
		selected := m == g.members[0] && len(g.holder.View.plan.Stack.Deployments) > 1
		for _, h := range hintsOfDeployment(d, selected) {
			if d.Plan != nil && m != nil && m.Unit.Behind {
				h.Certainty = plan.Stale
			}
			hints = append(hints, h)
		}
	}
	return hints
}

// deployment completes a deployment block of the group's file from its unit, which it also returns if there is one.
func (g *Group) deployment(d plan.Deployment) (plan.Deployment, *member) {
	i := slices.IndexFunc(g.members, func(m *member) bool { return m.Unit.Dir == g.holder.Unit.Dir && m.Unit.Environment == d.Name })
	if i < 0 {
		return d, nil
	}
	m := g.members[i]
	if m.View != nil && m.View.plan.Stack != nil {
		for _, own := range m.View.plan.Stack.Deployments {
			if own.Name == d.Name && own.Plan != nil {
				own.Header = d.Header
				return own, m
			}
		}
	}
	d.Unplanned = cmp.Or(m.Unit.NotPlanned, d.Unplanned)
	return d, m
}
