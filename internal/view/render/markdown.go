package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/plan"
)

// bounds are how much of a plan fits a medium.
type bounds struct {
	width, rows, names int
}

var (
	hoverBounds   = bounds{width: 80, rows: 40, names: 6}
	commentBounds = bounds{width: 200, rows: 200, names: maxNames}
)

const (
	// maxDoubts is how many notes on certainty a Markdown view lists.
	maxDoubts = 10
	// hoverInstances and hoverGroups bound the work for a hover, and its length.
	hoverInstances = 200
	hoverGroups    = 5
)

// Markdown writes the plan as a comment for a pull request. If it must be cut to fit one, the least
// harmful changes are left out, and counted.
func Markdown(w io.Writer, p *plan.Plan) error { return markdown(w, "", p) }

// MarkdownOf is Markdown with a heading that names the plan's unit.
func MarkdownOf(w io.Writer, unitID string, p *plan.Plan) error {
	return markdown(w, " · "+code(Printable(unitID)), p)
}

func markdown(w io.Writer, suffix string, whole *plan.Plan) error {
	p, pending := splitPlan(whole, Options{})
	var parts []part
	for _, s := range sectionsOf(p, commentBounds.width) {
		for i, g := range s.groups {
			next := g.part()
			next.vital = next.vital && s.title == "" // the other sections destroy nothing now
			if i == 0 && s.title != "" {
				next.head = "#### " + s.title + "\n\n" + next.head
			}
			parts = append(parts, next)
		}
	}
	if rows := changedOutputRows(p, commentBounds.width); len(rows) > 0 {
		parts = append(parts, part{head: "#### Outputs\n\n" + diffBlock(rows, commentBounds), changes: changedOutputs(p)})
	}
	if components := componentSection(p); components != "" {
		parts = append(parts, part{head: components})
	}
	opening := fmt.Sprintf("### %s%s\n\n%s", EscapeMarkdown(PlanSummary(whole)), suffix, bullets(Doubts(p)))
	_, err := io.WriteString(w, comment(opening, append(parts, pending.markdown()...)))
	return err
}

func gapNotes(p *plan.Plan, gaps []plan.Gap) []string {
	notes := make([]string, len(gaps))
	for i, gap := range gaps {
		notes[i] = p.Secrets.Mask(strings.TrimSpace("Assumed: " + sentence(gap.String()) + " " + gap.Remedy))
	}
	return notes
}

func bullets(notes []string) string {
	const width = 500
	if len(notes) == 0 {
		return ""
	}
	var out strings.Builder
	for _, note := range notes[:min(len(notes), maxDoubts)] {
		out.WriteString("- " + EscapeMarkdown(shorten(note, width)) + "\n")
	}
	if len(notes) > maxDoubts {
		out.WriteString("- … and more\n")
	}
	return out.String() + "\n"
}

func (g *group) markdown(b bounds) string { return g.markdownHeading(b) + diffBlock(g.rows, b) }

func (g *group) markdownHeading(b bounds) string {
	text := "**" + EscapeMarkdown(g.verdict) + "** " + code(shorten(g.title(), 2*b.width))
	if len(g.units) > 0 {
		text += " in " + codeList(g.unitNames(), b.names)
	}
	if g.warning != "" {
		text += " · **" + g.warning + "**"
	}
	for _, note := range g.notes {
		text += " · " + EscapeMarkdown(shorten(note, 2*b.width))
	}
	if names := g.instances(b.names); names != "" {
		text += " · " + code(shorten(names, b.names*b.width))
	}
	return text + "\n\n"
}

// diffBlock returns rows as a diff block. Highlighters look at the first column only, and know "!" but
// not "~".
func diffBlock(rows []row, b bounds) string {
	if len(rows) == 0 {
		return ""
	}
	var body strings.Builder
	for _, r := range firstRows(rows, b.rows) {
		mark := marker(r.op)
		if r.op == diff.Update {
			mark = "!"
		}
		r.text = shorten(r.text, 3*b.width)
		body.WriteString(strings.TrimRight(mark+" "+r.String(), " ") + "\n")
	}
	return CodeBlock("diff", body.String()) + "\n\n"
}

// CodeBlock returns some whole lines as a block of Markdown code, which nothing in them can end.
func CodeBlock(language, lines string) string {
	fence := backticks(lines, 3)
	return fence + language + "\n" + lines + fence
}

// code returns one line as a code span.
func code(text string) string {
	ticks := backticks(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// codeList is some with each name as a code span.
func codeList(names []string, limit int) string {
	spans := slices.Clone(names)
	for i := range min(len(spans), limit) {
		spans[i] = code(shorten(spans[i], commentBounds.width))
	}
	return some(spans, limit)
}

// backticks returns a run of at least the given length that is longer than any in text.
func backticks(text string, least int) string {
	run := 0
	for _, r := range text {
		if r != '`' {
			run = -1
		}
		run++
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
