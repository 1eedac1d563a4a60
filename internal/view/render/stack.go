package render

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/planjson"
)

// Tally sums some components of a stack up in a few characters: "+2 ~1 · 1 deferred".
func Tally(components ...*plan.Component) string {
	var (
		counts                   plan.Counts
		assumed, waiting, failed bool
	)
	for _, c := range components {
		counts.Add(c.Counts)
		assumed, waiting, failed = assumed || c.Assumed(), waiting || c.Deferred != "", failed || c.Failed
	}
	marks := countMarks(counts)
	if len(marks) == 0 && counts.Read > 0 {
		marks = []string{count(counts.Read, "read")}
	}
	parts := []string{strings.Join(marks, " ")}
	switch {
	case len(marks) > 0:
	case waiting || counts.Deferred > 0 || failed:
		parts = nil
	case assumed:
		parts[0] = "no known changes"
	default:
		parts[0] = "no changes"
	}
	if counts.Deferred > 0 {
		parts = append(parts, fmt.Sprint(counts.Deferred, " deferred"))
	} else if waiting {
		parts = append(parts, "deferred")
	}
	if failed {
		parts = append(parts, "errors")
	}
	if assumed {
		parts[0] = "? " + parts[0]
	}
	return strings.Join(parts, " · ")
}

// componentRows has the name of each component, and what happens to it.
func componentRows(p *plan.Plan, components []*plan.Component) (rows [][2]string) {
	for _, c := range components {
		text := Tally(c)
		if fate := map[plan.Action]string{plan.Delete: "removed", plan.Forget: "forgotten"}[c.Action]; fate != "" {
			text = fate + ": " + text
		}
		if c.Deferred != "" {
			text += " (" + strings.TrimSuffix(p.Secrets.Mask(c.Deferred), ".") + ")"
		}
		name := maskedAddress(addr.Instance{Module: c.Addr}, p.Secrets).Module.String()
		rows = append(rows, [2]string{Printable(name), Printable(text)})
	}
	return rows
}

// componentTable has a line for each component, and is empty unless the plan is a stack's.
func componentTable(p *plan.Plan, colors palette) string {
	if p.Stack == nil || len(p.Stack.Components) == 0 {
		return ""
	}
	const widest = 48
	rows, width := componentRows(p, p.Stack.Components), 0
	for _, row := range rows {
		width = max(width, min(len([]rune(row[0])), widest))
	}
	var out strings.Builder
	out.WriteString(colors.paint(colors.bold, "Components:") + "\n")
	for _, row := range rows {
		fmt.Fprintf(&out, "  %-*s  %s\n", width, row[0], row[1])
	}
	return out.String()
}

// maxComponents is how many components a Markdown view lists.
const maxComponents = 40

// ComponentList returns Markdown with an item for each of some components of the plan.
func ComponentList(p *plan.Plan, components []*plan.Component) string {
	var out strings.Builder
	for _, row := range componentRows(p, components[:min(len(components), maxComponents)]) {
		name, text := shorten(row[0], commentBounds.width), shorten(row[1], commentBounds.width)
		out.WriteString("- " + code(name) + " " + EscapeMarkdown(text) + "\n")
	}
	if len(components) > maxComponents {
		fmt.Fprintf(&out, "- … and %d more\n", len(components)-maxComponents)
	}
	return out.String()
}

func componentSection(p *plan.Plan) string {
	if p.Stack == nil || len(p.Stack.Components) == 0 {
		return ""
	}
	return "#### Components\n\n" + ComponentList(p, p.Stack.Components) + "\n"
}

// DeploymentHover returns Markdown that sums a deployment's plan up.
func DeploymentHover(p *plan.Plan) string {
	notes := slices.Concat(slices.Compact(errorNotes(p)), migrationNotes(p), gapNotes(p, p.Gaps))
	text := "**" + EscapeMarkdown(PlanSummary(p)) + "**\n\n" + ComponentList(p, p.Stack.Components)
	for _, note := range notes[:min(len(notes), maxDoubts)] {
		text += "\n" + EscapeMarkdown(note) + "\n"
	}
	if len(notes) > maxDoubts {
		text += fmt.Sprintf("\n… and %d more", len(notes)-maxDoubts)
	}
	return strings.TrimSpace(text)
}

// DeferredHover returns Markdown with the sketches of some deferred changes.
func DeferredHover(p *plan.Plan, deferred []plan.DeferredChange) string {
	var out strings.Builder
	deferred = sketches(deferred)
	for _, g := range deferredGroups(p, deferred[:min(len(deferred), hoverGroups)], hoverBounds.width) {
		out.WriteString(g.markdown(hoverBounds))
	}
	if len(deferred) > hoverGroups {
		fmt.Fprintf(&out, "… and %s", count(len(deferred)-hoverGroups, "more deferred change"))
	}
	return strings.TrimSpace(out.String())
}

// migrationNotes says that the plan is of a state that has yet to be made, and what that would lack.
func migrationNotes(p *plan.Plan) []string {
	if p.Stack == nil || !p.Stack.Migration {
		return nil
	}
	notes := []string{
		"Migration preview: the state is an ordinary one, and this is the plan that would follow its migration. Nothing is written.",
	}
	for _, u := range p.Stack.Unclaimed {
		notes = append(notes, p.Secrets.Mask(fmt.Sprintf("Unclaimed: %s: %s", maskedAddress(u.Addr, p.Secrets), sentence(u.Why))))
	}
	return notes
}

// allDeferred lists the changes that a stack, or a saved plan, puts off.
func allDeferred(p *plan.Plan) (all []plan.DeferredChange) {
	if p.Saved != nil {
		return p.Saved.Deferred
	}
	for _, r := range p.Resources {
		all = append(all, r.DeferredChanges...)
	}
	return all
}

// printedDeferred is allDeferred for a person. A stack defers all that is in a component that waits,
// most of which does not change.
func printedDeferred(p *plan.Plan) []plan.DeferredChange {
	if p.Stack == nil {
		return allDeferred(p)
	}
	return sketches(allDeferred(p))
}

func sketches(deferred []plan.DeferredChange) []plan.DeferredChange {
	return slices.DeleteFunc(slices.Clone(deferred), func(d plan.DeferredChange) bool { return !listed(d.Change) })
}

func deferredGroups(p *plan.Plan, deferred []plan.DeferredChange, width int) (groups []*group) {
	for _, d := range deferred {
		g := groupChanges([]*plan.Change{d.Change}, p.Secrets, planStyle(width))[0]
		g.names, g.notes = []string{Printable(p.Secrets.Mask(d.Address))}, []string{"deferred because " + d.Why()}
		groups = append(groups, g)
	}
	return groups
}

func addStackToJSON(doc *planjson.Plan, stack *plan.Stack) {
	out := &planjson.Stack{Components: []planjson.Component{}, Migration: stack.Migration}
	for _, d := range stack.Deployments {
		if d.Shown {
			out.Deployment = d.Name
		}
	}
	for _, c := range stack.Components {
		complete := c.Deferred == "" && !c.Failed
		component := planjson.Component{Address: c.Addr.String(), Actions: c.Action.Steps(), Complete: complete, Deferred: c.Deferred}
		out.Components = append(out.Components, component)
		*doc.Complete = *doc.Complete && complete
	}
	for _, u := range stack.Unclaimed {
		out.Unclaimed = append(out.Unclaimed, planjson.Deferral{Address: u.Addr.String(), Reason: u.Why})
	}
	doc.Planls.Stack = out
}
