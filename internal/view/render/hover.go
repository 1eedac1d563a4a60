package render

import (
	"fmt"
	"strings"

	"planls/internal/model/plan"
)

// Hover returns Markdown for some instances of the plan, usually those of one block. What matters
// most comes first, and the length is bounded.
func Hover(p *plan.Plan, changes []*plan.Change) string { return new(HoverCache).Hover(p, changes) }

// Hover is the function of that name.
func (h *HoverCache) Hover(p *plan.Plan, changes []*plan.Change) string {
	var out strings.Builder
	var counts plan.Counts
	var gaps []plan.Gap
	var notes []string
	var last *plan.Resource
	health := Health{}
	for _, c := range changes {
		counts.Count(c)
		gaps = plan.WithGaps(gaps, c.Gaps)
		health.Stale = health.Stale || c.Certainty == plan.Stale
		if r := p.Resource(c.Addr.Block()); r != nil && r != last {
			last, gaps = r, plan.WithGaps(gaps, r.Gaps)
			counts.Incomplete += r.Counts.Incomplete
			if r.Deferred != "" {
				counts.Deferred++
				notes = append(notes, "Deferred: "+sentence(p.Secrets.Mask(r.Deferred)))
			}
		}
	}

	shown := worthShowing(changes)
	groups := h.groups(withSecrets(shown, p.Secrets))
	if len(groups) != 1 || len(groups[0].changes) < len(shown) {
		out.WriteString(EscapeMarkdown(summarize(counts, health, 0, len(gaps))) + "\n\n")
	}
	out.WriteString(firstGroups(groups, len(shown)))
	out.WriteString(bullets(append(notes, gapNotes(p, gaps)...)))
	return strings.TrimSpace(out.String())
}

// OutputHover is Hover for an output.
func OutputHover(p *plan.Plan, o *plan.Output) string {
	return strings.TrimSpace(diffBlock(outputRows(o, p.Secrets, hoverBounds.width), hoverBounds) + bullets(gapNotes(p, o.Gaps)))
}

// A UnitChanges is some of the changes of a unit that has a plan.
type UnitChanges struct {
	Unit    *plan.Unit
	Changes []*plan.Change
}

// UnitsHover is Hover for the instances of one block in several units, the worst of which come first.
func UnitsHover(units []UnitChanges) string { return new(HoverCache).UnitsHover(units) }

// UnitsHover is the function of that name.
func (h *HoverCache) UnitsHover(units []UnitChanges) string {
	all := make([]unitChange, 0, len(units))
	counted := make([]*plan.Unit, 0, len(units))
	gaps := map[*plan.Unit][]plan.Gap{}
	for _, u := range units {
		all = appendUnitChanges(all, u.Unit, u.Changes)
		counted = append(counted, u.Unit)
		for _, c := range u.Changes {
			if len(c.Gaps) > 0 {
				gaps[u.Unit] = plan.WithGaps(gaps[u.Unit], c.Gaps)
			}
		}
	}
	groups := h.groups(bySeverity(all))
	var notes []string
	for _, note := range gather(counted, func(u *plan.Unit) []string { return gapNotes(u.Plan, gaps[u]) }) {
		notes = append(notes, some(note.units, hoverBounds.names)+": "+note.text)
	}
	return strings.TrimSpace(firstGroups(groups, len(all)) + bullets(notes))
}

// firstGroups returns Markdown for as many groups as fit a hover, and counts the rest of so many instances.
func firstGroups(groups []*group, instances int) string {
	var out strings.Builder
	for _, g := range groups[:min(len(groups), hoverGroups)] {
		out.WriteString(g.markdown(hoverBounds))
		instances -= len(g.changes)
	}
	if instances > 0 {
		fmt.Fprintf(&out, "… and %s\n\n", count(instances, "more instance"))
	}
	return out.String()
}
