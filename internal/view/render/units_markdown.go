package render

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// The table and the notes take only a part of a comment, so that there is room for the changes.
const (
	tableBytes = commentBytes / 5
	noteBytes  = commentBytes / 10
)

func markdownUnits(counted []*plan.Unit) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### %s\n\n%s%s", EscapeMarkdown(totalOf(counted).summary()), markdownTable(counted), markdownNotes(counted))

	// Room is kept for the heading of everything that is destroyed, whatever comes before it.
	groups := groupUnits(counted, commentBounds.width)
	headings, reserved := make([]string, len(groups)), 0
	for i, g := range groups {
		headings[i] = g.markdownHeading(commentBounds)
		if g.changes[0].Action.Destroys() {
			reserved += len(headings[i])
		}
	}
	fits := func(text string) bool { return out.Len()+len(text) <= commentBytes }
	var omitted, destroyed, shortened int
	for i, g := range groups {
		destroys := g.changes[0].Action.Destroys()
		if destroys {
			reserved -= len(headings[i])
		}
		switch whole := headings[i] + fenced(g.rows, commentBounds); {
		case omitted == 0 && out.Len()+len(whole)+reserved <= commentBytes:
			out.WriteString(whole)
		case destroys && fits(headings[i]):
			out.WriteString(headings[i])
			shortened += len(g.changes)
		case destroys:
			destroyed += len(g.changes)
			omitted += len(g.changes)
		default:
			omitted += len(g.changes)
		}
	}
	cut := false
	for _, shared := range gatherPlans(counted, markdownRest) {
		text := "#### In " + codeList(shared.units, maxNames) + "\n\n" + shared.text
		cut = cut || !fits(text)
		if !cut {
			out.WriteString(text)
		}
	}
	out.WriteString(cutNote(omitted, destroyed, shortened, cut))
	return strings.TrimSpace(out.String()) + "\n"
}

func cutNote(omitted, destroyed, shortened int, restCut bool) string {
	var parts []string
	if destroyed > 0 {
		parts = append(parts, fmt.Sprintf("%s, **%d of which destroy an object**", count(omitted, "more change"), destroyed))
	} else if omitted > 0 {
		parts = append(parts, count(omitted, "more change"))
	}
	if shortened > 0 {
		parts = append(parts, "the details of "+count(shortened, "change"))
	}
	if restCut {
		parts = append(parts, "some units' outputs, components or deferred changes")
	}
	if len(parts) == 0 {
		return ""
	}
	return "Too long for one comment. Not shown: " + strings.Join(parts, "; ") + ".\n"
}

// markdownRest returns all of a plan but its changes and doubts.
func markdownRest(p *plan.Plan) []string {
	var out strings.Builder
	for _, s := range laterSections(p, commentBounds.width) {
		if len(s.groups) > 0 {
			out.WriteString("##### " + s.title + "\n\n")
		}
		for _, g := range s.groups {
			out.WriteString(g.markdown(commentBounds))
		}
	}
	if rows := changedOutputRows(p, commentBounds.width); len(rows) > 0 {
		out.WriteString("##### Outputs\n\n" + fenced(rows, commentBounds))
	}
	if components := componentSection(p); components != "" {
		out.WriteString("#" + components)
	}
	return []string{out.String()}
}

// markdownTable has one row for all the units that have the same summary.
func markdownTable(counted []*plan.Unit) string {
	if len(counted) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("| Units | Plan |\n|---|---|\n")
	left := len(counted)
	for _, shared := range gather(WorstFirst(counted), func(u *plan.Unit) []string { return []string{unitSummary(u)} }) {
		// In a table a bar ends the cell, even within a code span.
		names := strings.ReplaceAll(codeList(shared.units, maxNames), "|", `\|`)
		row := "| " + names + " | " + EscapeMarkdown(shorten(shared.text, commentBounds.width)) + " |\n"
		if out.Len()+len(row) > tableBytes {
			fmt.Fprintf(&out, "| … and %d more | |\n", left)
			break
		}
		out.WriteString(row)
		left -= len(shared.units)
	}
	return out.String() + "\n"
}

// markdownNotes lists why units are not planned, their errors, and their doubts.
func markdownNotes(counted []*plan.Unit) string {
	const width = 500
	notes := slices.Concat(gather(counted, func(u *plan.Unit) []string {
		if u.NotPlanned == "" {
			return nil
		}
		return []string{"Not planned: " + whyNotPlanned(u)[0]}
	}), gatherPlans(counted, errorNotes), gatherPlans(counted, doubts))
	var out strings.Builder
	for i, note := range notes {
		item := "- " + codeList(note.units, maxNames) + ": " + EscapeMarkdown(shorten(note.text, width)) + "\n"
		if i == 2*maxDoubts || out.Len()+len(item) > noteBytes {
			fmt.Fprintf(&out, "- … and %d more\n", len(notes)-i)
			break
		}
		out.WriteString(item)
	}
	if len(notes) > 0 {
		out.WriteString("\n")
	}
	return out.String()
}

func errorNotes(p *plan.Plan) []string {
	var notes []string
	for _, problem := range p.Problems {
		if problem.Severity == source.Error && !problem.Echo {
			notes = append(notes, "Error: "+problem.Summary)
		}
	}
	return notes
}

// A UnitChanges is some of the changes of a unit that has a plan.
type UnitChanges struct {
	Unit    *plan.Unit
	Changes []*plan.Change
}

// UnitsHover is Hover for the instances of one block in several units, the worst of which come first.
func UnitsHover(units []UnitChanges) string {
	var all []unitChange
	var counted []*plan.Unit
	gaps := map[*plan.Unit][]plan.Gap{}
	for _, u := range units {
		all = appendUnitChanges(all, u.Unit, u.Changes)
		counted = append(counted, u.Unit)
		for _, c := range u.Changes {
			gaps[u.Unit] = withGaps(gaps[u.Unit], c.Gaps)
		}
	}
	var out strings.Builder
	omitted := len(all)
	groups := groupUnitChanges(bySeverity(all)[:min(len(all), hoverInstances)], planStyle(hoverBounds.width))
	for _, g := range groups[:min(len(groups), hoverGroups)] {
		out.WriteString(g.markdown(hoverBounds))
		omitted -= len(g.changes)
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "… and %s\n\n", count(omitted, "more instance"))
	}
	var notes []string
	for _, note := range gather(counted, func(u *plan.Unit) []string { return gapNotes(u.Plan, gaps[u]) }) {
		notes = append(notes, some(note.units, hoverBounds.names)+": "+note.text)
	}
	return strings.TrimSpace(out.String() + bullets(notes))
}
