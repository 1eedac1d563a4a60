package hint

import (
	"cmp"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// hoverTexts is how many different texts of its units a hover shows.
const hoverTexts = 4

// A memberHover is one member's hover, without the sections on the changes of blocks.
type memberHover struct {
	hover
	member *member
	action Action
}

// Hover is View.Hover over all the units that read the file. On an output it also says who reads that.
func (g *Group) Hover(offset int) (markdown string, at source.Range) {
	if m := g.alone(); m != nil {
		return m.View.Hover(m.Path, offset)
	}
	if g.holder == nil {
		return "", at
	}
	for _, d := range g.holder.View.deployments(g.holder.Path, offset, offset) {
		if d, m := g.deployment(d); d.Plan != nil {
			return render.DeploymentHover(d.Plan), d.Header
		} else if m != nil && m.Unit.NotPlanned != "" {
			return lackingHover([]*member{m}), d.Header
		}
	}
	hovers := g.hovers(offset)
	if i := slices.IndexFunc(hovers, func(h memberHover) bool { return h.at.File != nil }); i >= 0 {
		at, _ = hovers[i].member.remap.follow(hovers[i].at)
	}
	if !g.shared() {
		markdown, at = g.holder.View.Hover(g.holder.Path, offset)
	} else {
		markdown = paragraphs(g.changesHover(hovers), g.textsHover(hovers))
	}
	var readers buckets
	for _, h := range hovers {
		readers.add(g.readersHover(h.member, h.outputs), h.member)
	}
	for _, b := range readers[:min(len(readers), hoverTexts)] {
		markdown = paragraphs(markdown, b.text)
	}
	hasResources := func(h memberHover) bool { return len(h.resources) > 0 }
	if g.shared() && (markdown != "" || offset == 0 || slices.ContainsFunc(hovers, hasResources)) {
		markdown = paragraphs(markdown, lackingHover(g.readers))
		at = cmp.Or(at, source.Range{File: g.File()})
	}
	return markdown, at
}

// hovers returns the hover of each member that has one, the worst first.
func (g *Group) hovers(offset int) []memberHover {
	all := make([]memberHover, 0, len(g.readers))
	for _, m := range g.readers {
		if m.file == nil || !m.planned() && m != g.members[0] {
			continue
		}
		own, kept := m.remap.back(offset)
		if !kept {
			continue
		}
		found := m.View.rememberedHover(m.Path, own)
		all = append(all, memberHover{found.hover, m, found.action})
	}
	var deleted []*plan.Resource
	for _, block := range g.holder.View.deletedBlocks(g.holder.Path) {
		if holds(block.at, offset) {
			deleted = append(deleted, block.resources...)
		}
	}
	for i, h := range all {
		if len(deleted) > 0 {
			for _, r := range h.member.View.deletedLike(h.member.Path, deleted) {
				all[i].resources = appendNew(all[i].resources, r)
			}
			all[i].action = h.member.View.worstAction(all[i].resources)
		}
	}
	all = slices.DeleteFunc(all, func(h memberHover) bool { return h.at.File == nil && len(h.resources) == 0 })
	slices.SortStableFunc(all, func(a, b memberHover) int { return cmp.Compare(weight(a.action), weight(b.action)) })
	return all
}

func (v *View) worstAction(resources []*plan.Resource) Action {
	if t := v.tally(resources); len(t.groups) > 0 {
		return t.groups[0].action
	}
	return Keep
}

// foundHover is an answer of hoverAt with its arguments, and the worst action among its resources. It is immutable.
type foundHover struct {
	path   string
	offset int
	hover
	action Action
}

// rememberedHover is for a unit that may be behind, and is then asked the same after each keystroke.
func (v *View) rememberedHover(path string, offset int) *foundHover {
	last := v.hovered.Load()
	if last == nil || last.path != path || last.offset != offset {
		h := v.hoverAt(path, offset, func([]*plan.Resource) []string { return nil })
		h.resources = slices.Clip(h.resources)
		last = &foundHover{path, offset, h, v.worstAction(h.resources)}
		v.hovered.Store(last)
	}
	return last
}

// changesHover shows the changes of the blocks in all the units, and why they happen in the worst.
func (g *Group) changesHover(hovers []memberHover) string {
	units := make([]render.UnitChanges, 0, len(hovers))
	var unchanged []*member
	var others buckets
	for _, h := range hovers {
		switch {
		case h.action != Keep && h.member.planned():
			units = append(units, render.UnitChanges{Unit: h.member.Unit, Changes: changesOf(h.resources, -1)})
		case h.member.View.resourceHover(h.resources) != "":
			others.add(h.member.View.resourceHover(h.resources), h.member) // it is a sketch, deferred or in doubt
		case len(h.resources) > 0 && h.member.planned() && !h.member.Unit.Behind && !h.member.View.plan.Failed():
			unchanged = append(unchanged, h.member)
		}
	}
	sections := []string{pendingUnitsHover(units), g.holder.View.cache.groupHover.UnitsHover(units), titled(others)}
	if len(units) == 0 {
		return paragraphs(sections...)
	}
	if len(unchanged) > 0 {
		sections = append(sections, render.EscapeMarkdown("Unchanged in "+nameList(unchanged)+"."))
	}
	worst := hovers[0]
	if why := worst.member.View.whyHover(worst.resources); why != "" {
		title, rest, _ := strings.Cut(why, "\n")
		sections = append(sections, title+" in "+render.EscapeMarkdown(worst.member.name)+"\n"+rest)
	}
	return paragraphs(sections...)
}

// textsHover shows the rest of each member's hover, such as the value of an expression.
func (g *Group) textsHover(hovers []memberHover) string {
	var texts buckets
	for _, h := range hovers {
		texts.add(h.markdown, h.member)
	}
	return cmp.Or(valueList(texts), titled(texts))
}

// valueList puts the units' values in one block, if each is a single line and all that its hover says.
func valueList(texts buckets) string {
	var lines strings.Builder
	for i, b := range texts {
		parts := strings.Split(b.text, "\n")
		if len(parts) != 3 || !strings.HasSuffix(parts[0], "`hcl") {
			return ""
		}
		if i < valueRows {
			lines.WriteString(parts[1] + " # in " + nameList(b.members) + "\n")
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return render.CodeBlock("hcl", lines.String()+more(max(len(texts)-valueRows, 0), "# … and %d more\n"))
}

// titled puts the names of its units above each text.
func titled(texts buckets) string {
	var sections []string
	var rest []*member
	for i, b := range texts {
		if i < hoverTexts {
			sections = append(sections, "*In "+render.EscapeMarkdown(nameList(b.members))+":*", b.text)
		} else {
			rest = append(rest, b.members...)
		}
	}
	if len(rest) > 0 {
		sections = append(sections, render.EscapeMarkdown("… and it differs in "+nameList(rest)+"."))
	}
	return paragraphs(sections...)
}

// lackingHover says which of some members have no plan, or an old one, and why.
func lackingHover(members []*member) string {
	var reasons buckets
	var pending, behind []*member
	for _, m := range members {
		switch {
		case m.Unit.NotPlanned != "":
			reasons.add(strings.TrimSpace(strings.TrimSuffix(m.Unit.NotPlanned, ".")+". "+m.Unit.Remedy), m)
		case m.View == nil:
			pending = append(pending, m)
		case m.Unit.Behind:
			behind = append(behind, m)
		}
	}
	var notes []string
	for _, b := range reasons[:min(len(reasons), hoverTexts)] {
		notes = append(notes, "Not planned in "+nameList(b.members)+": "+b.text)
	}
	if len(reasons) > hoverTexts {
		notes = append(notes, "More units are not planned, for other reasons.")
	}
	if len(pending) > 0 {
		notes = append(notes, "No result yet in "+nameList(pending)+".")
	}
	if len(behind) > 0 {
		notes = append(notes, "Stale in "+nameList(behind)+": a newer plan is on its way.")
	}
	for i, note := range notes {
		notes[i] = render.EscapeMarkdown(note)
	}
	return paragraphs(notes...)
}
