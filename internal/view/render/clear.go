package render

import (
	"io"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/plan"
)

// Clear writes the plan for a person at a terminal: the most harmful changes first, instances that
// change alike once, and only the lines that differ. What is pending is folded.
func Clear(w io.Writer, whole *plan.Plan, opts Options) error {
	p, pending := splitPlan(whole, opts)
	out := clearWriter{palette: opts.palette()}
	for _, s := range sectionsOf(p, unbounded) {
		out.section(s)
	}
	out.outputs(changedOutputRows(p, unbounded))
	if table := componentTable(p, out.palette); table != "" {
		out.WriteString(table + "\n")
	}
	out.backlog(pending)
	for _, note := range Doubts(p) {
		out.WriteString(Printable(note) + "\n")
	}
	out.WriteString(out.paint(out.bold, PlanSummary(whole)) + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}

type clearWriter struct {
	strings.Builder
	palette
}

// maxNames is how many members of a group are named in a whole plan.
const maxNames = 20

func (w *clearWriter) section(s section) {
	if s.title != "" && len(s.groups) > 0 {
		w.WriteString(w.paint(w.bold, s.title+":") + "\n\n")
	}
	for _, g := range s.groups {
		w.heading(g, "")
		w.rows(g.rows)
	}
}

func (w *clearWriter) heading(g *group, indent string) {
	color := w.yellow
	if action := g.changes[0].Action; action.Destroys() {
		color = w.red
	} else if action == plan.Create {
		color = w.green
	}
	w.WriteString(indent + w.paint(color, g.verdict) + " " + w.paint(w.bold, g.title()))
	limit := maxNames
	if g.changes[0].Action.Destroys() {
		limit = unbounded // nothing is destroyed unnamed
	}
	if len(g.units) > 0 {
		w.WriteString(" in " + some(g.unitNames(), limit))
	}
	if g.warning != "" {
		w.WriteString(" · " + w.paint(w.red, strings.ToUpper(g.warning)))
	}
	for _, note := range g.notes {
		w.WriteString(" · " + Printable(note))
	}
	w.WriteString("\n")
	if names := g.instances(limit); names != "" {
		w.WriteString(indent + "  " + names + "\n")
	}
}

func (w *clearWriter) outputs(rows []row) {
	if len(rows) > 0 {
		w.WriteString(w.paint(w.bold, "Outputs:") + "\n")
		w.rows(rows)
	}
}

func (w *clearWriter) rows(rows []row) {
	for _, r := range rows {
		color := [...]string{diff.Keep: w.grey, diff.Add: w.green, diff.Remove: w.red, diff.Update: w.yellow}[r.op]
		w.WriteString(w.paint(color, strings.TrimRight("  "+marker(r.op)+" "+r.String(), " ")) + "\n")
	}
	w.WriteString("\n")
}

// Caption returns a line that says what the text below it is about.
func Caption(text string, opts Options) string {
	p := opts.palette()
	return p.paint(p.grey, "# "+Printable(text))
}
