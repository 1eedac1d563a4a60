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
	own, pending := splitUnits(counted, Options{})
	var parts []part
	for _, g := range groupUnits(own, commentBounds.width) {
		parts = append(parts, g.part())
	}
	for _, shared := range gatherPlans(own, markdownRest) {
		parts = append(parts, part{head: "#### In " + codeList(shared.units, maxNames) + "\n\n" + shared.text})
	}
	opening := fmt.Sprintf("### %s\n\n%s%s", EscapeMarkdown(totalOf(counted).summary()), markdownTable(counted), markdownNotes(own))
	return comment(opening, append(parts, pending.markdown()...))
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
		out.WriteString("##### Outputs\n\n" + diffBlock(rows, commentBounds))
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
	}), gatherPlans(counted, errorNotes), gatherPlans(counted, Doubts))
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
