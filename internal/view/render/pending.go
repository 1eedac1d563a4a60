package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A backlog is what is pending in one plan or several, folded to a line for each block and verdict.
type backlog struct {
	// title is empty if nothing is pending.
	title string
	// destroying has the groups that destroy an object, which are never folded away. Neither list has rows.
	destroying, others []*group
	outputs            []string
}

// splitUnits returns counted units with only their own changes, and what is pending in them. Under
// Options.Unfold, units that have no change of their own stay whole.
func splitUnits(counted []*plan.Unit, opts Options) (own []*plan.Unit, b backlog) {
	if opts.Unfold && !slices.ContainsFunc(counted, func(u *plan.Unit) bool { return u.Plan != nil && hasOwnChanges(u.Plan) }) {
		return counted, backlog{}
	}
	own = slices.Clone(counted)
	var changes []unitChange
	var counts plan.Counts
	outputs := 0
	for i, u := range counted {
		if u.Plan == nil || !u.Plan.HasPending() {
			continue
		}
		var pending *plan.Plan
		own[i] = new(*u)
		own[i].Plan, pending = u.Plan.Split()
		changes = appendUnitChanges(changes, u, pending.Changes())
		counts.Add(pending.Counts)
		outputs += len(pending.Outputs)
		for _, o := range pending.Outputs {
			b.outputs = append(b.outputs, Printable(strings.TrimSuffix("output."+o.Name+" in "+u.Name, " in ")))
		}
	}
	if len(changes)+outputs > 0 {
		tally, _, _ := strings.Cut(summarize(counts, Health{}, outputs, 0), " · ")
		b.title = "Pending, as the base would do the same: " + tally
		b.fold(bySeverity(changes))
	}
	return own, b
}

// splitPlan is splitUnits for a plan alone.
func splitPlan(p *plan.Plan, opts Options) (*plan.Plan, backlog) {
	own, b := splitUnits([]*plan.Unit{{Plan: p}}, opts)
	return own[0].Plan, b
}

// fold compares no values, so a long backlog costs little.
func (b *backlog) fold(changes []unitChange) {
	type kind struct {
		block   addr.Block
		verdict string
	}
	seen := map[kind]*group{}
	for _, c := range changes {
		key := kind{c.Addr.Block(), Verdict(c.Change)}
		if seen[key] == nil {
			seen[key] = &group{verdict: key.verdict}
			if c.Action.Destroys() {
				b.destroying = append(b.destroying, seen[key])
			} else {
				b.others = append(b.others, seen[key])
			}
		}
		g := seen[key]
		g.changes, g.names = append(g.changes, c.Change), append(g.names, Name(c.Change, c.secrets))
		if losesData(c.Change) {
			g.warning = "holds data"
		}
		if c.unit != "" {
			g.units = append(g.units, c.unit)
		}
	}
}

// folded returns a line for each of the first few groups that destroy nothing, and one for the outputs.
func (b *backlog) folded(limit int) (lines []string) {
	left := 0
	for i, g := range b.others {
		switch {
		case i >= limit:
			left += len(g.changes)
		case len(g.units) > 0:
			lines = append(lines, g.verdict+" "+g.title()+" in "+some(g.unitNames(), maxNames))
		default:
			lines = append(lines, g.verdict+" "+g.title())
		}
	}
	if left > 0 {
		lines = append(lines, "… and "+count(left, "more change"))
	}
	if len(b.outputs) > 0 {
		lines = append(lines, some(b.outputs, maxNames))
	}
	return lines
}

func (w *clearWriter) backlog(b backlog) {
	if b.title == "" {
		return
	}
	w.WriteString(w.paint(w.bold, b.title) + "\n")
	for _, g := range b.destroying {
		w.heading(g, "  ")
	}
	for _, line := range b.folded(maxNames) {
		w.WriteString("  " + w.paint(w.grey, line) + "\n")
	}
	w.WriteString("\n")
}

// markdown leaves what destroys in the open, and the rest in a fold.
func (b *backlog) markdown() []part {
	const listed = 50
	if b.title == "" {
		return nil
	}
	parts := []part{{head: "#### " + EscapeMarkdown(b.title) + "\n\n", vital: true}}
	for _, g := range b.destroying {
		parts = append(parts, part{head: "⚠ " + g.markdownHeading(commentBounds), changes: len(g.changes), vital: true})
	}
	var list strings.Builder
	for _, line := range b.folded(listed) {
		list.WriteString("- " + code(shorten(line, 2*commentBounds.width)) + "\n")
	}
	if list.Len() == 0 {
		return parts
	}
	fold := part{changes: len(b.outputs)}
	for _, g := range b.others {
		fold.changes += len(g.changes)
	}
	fold.head = fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n</details>\n\n", count(fold.changes, "pending change"), &list)
	return append(parts, fold)
}

// alterationNote qualifies a change of which only plan.Change.Alteration is shown.
func alterationNote(c *plan.Change) string {
	kind := map[plan.Action]string{plan.Create: "creation", plan.Update: "update", plan.Read: "read"}[c.AtBase.Action]
	if c.AtBase.Action.IsReplace() {
		kind = "replacement"
	}
	return "shown as it differs from a pending " + cmp.Or(kind, "change")
}
