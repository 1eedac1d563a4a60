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
	p, pending := splitPlan(whole)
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
		parts = append(parts, part{head: "#### Outputs\n\n" + fenced(rows, commentBounds), changes: changedOutputs(p)})
	}
	if components := componentSection(p); components != "" {
		parts = append(parts, part{head: components})
	}
	opening := fmt.Sprintf("### %s%s\n\n%s", EscapeMarkdown(PlanSummary(whole)), suffix, bullets(Doubts(p)))
	_, err := io.WriteString(w, comment(opening, append(parts, pending.markdown()...)))
	return err
}

// Hover returns Markdown for some instances of the plan, usually those of one block. What matters
// most comes first, and the length is bounded.
func Hover(p *plan.Plan, changes []*plan.Change) string {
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
	groups := groupChanges(shown[:min(len(shown), hoverInstances)], p.Secrets, planStyle(hoverBounds.width))
	omitted := len(shown)
	if len(groups) != 1 || len(groups[0].changes) < len(shown) {
		out.WriteString(EscapeMarkdown(summarize(counts, health, 0, len(gaps))) + "\n\n")
	}
	for _, g := range groups[:min(len(groups), hoverGroups)] {
		out.WriteString(g.markdown(hoverBounds))
		omitted -= len(g.changes)
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "… and %s\n\n", count(omitted, "more instance"))
	}
	out.WriteString(bullets(append(notes, gapNotes(p, gaps)...)))
	return strings.TrimSpace(out.String())
}

// OutputHover is Hover for an output.
func OutputHover(p *plan.Plan, o *plan.Output) string {
	return strings.TrimSpace(fenced(outputRows(o, p.Secrets, hoverBounds.width), hoverBounds) + bullets(gapNotes(p, o.Gaps)))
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

func (g *group) markdown(b bounds) string { return g.markdownHeading(b) + fenced(g.rows, b) }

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

// fenced returns rows as a diff block. Highlighters look at the first column only, and know "!" but
// not "~".
func fenced(rows []row, b bounds) string {
	if len(rows) == 0 {
		return ""
	}
	if len(rows) > b.rows {
		rows = append(slices.Clone(rows[:b.rows-1]), row{remark: "… " + count(len(rows)-b.rows+1, "more line")})
	}
	var body strings.Builder
	for _, r := range rows {
		mark := marker(r.op)
		if r.op == diff.Update {
			mark = "!"
		}
		r.text = shorten(r.text, 3*b.width)
		body.WriteString(strings.TrimRight(mark+" "+r.String(), " ") + "\n")
	}
	fence := backticks(body.String(), 3)
	return fence + "diff\n" + body.String() + fence + "\n\n"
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
