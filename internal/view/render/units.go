package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// Units writes the plans of several units in the format "terraform", "clear" or "markdown". A table
// of the units comes first, and what is the same in many of them is written once.
func Units(w io.Writer, units []*plan.Unit, format string, opts Options) error {
	counted := Counted(units)
	var text string
	switch format {
	case "terraform":
		text = UnitTable(units, opts) + terraformUnits(counted, opts) + summaryLine(counted, opts)
	case "clear":
		text = UnitTable(units, opts) + clearUnits(counted, opts) + summaryLine(counted, opts)
	case "markdown":
		text = markdownUnits(counted)
	default:
		return fmt.Errorf("there is no format %q for several units", format)
	}
	_, err := io.WriteString(w, text)
	return err
}

func summaryLine(counted []*plan.Unit, opts Options) string {
	colors := opts.palette()
	return colors.paint(colors.bold, totalOf(counted).summary()) + "\n"
}

// UnitTable returns a line for each unit that counts, the worst first, and then why some are not planned.
func UnitTable(units []*plan.Unit, opts Options) string {
	const widest = 48
	counted, colors := WorstFirst(Counted(units)), opts.palette()
	if len(counted) == 0 {
		return ""
	}
	width := 0
	for _, u := range counted {
		width = max(width, min(len([]rune(Printable(u.Name))), widest))
	}
	var out strings.Builder
	out.WriteString(colors.paint(colors.bold, "Units:") + "\n")
	for _, u := range counted {
		fmt.Fprintf(&out, "  %-*s  %s\n", width, Printable(u.Name), unitSummary(u))
	}
	out.WriteString("\n")
	for _, failure := range gather(counted, whyNotPlanned) {
		out.WriteString(colors.paint(colors.yellow, "Not planned:") + " " + strings.Join(failure.units, ", ") + "\n")
		out.WriteString("  " + failure.text + "\n\n")
	}
	return out.String()
}

// unitSummary is the cell of a counted unit in a table.
func unitSummary(u *plan.Unit) string {
	switch {
	case u.NotPlanned != "":
		return "not planned"
	case u.Plan == nil:
		return "no result yet"
	case u.Downstream && len(AwaitedBy(u.Plan)) > 0:
		return PlanSummary(u.Plan) + " · " + OnceApplied(AwaitedBy(u.Plan))
	}
	return PlanSummary(u.Plan)
}

func whyNotPlanned(u *plan.Unit) []string {
	if u.NotPlanned == "" {
		return nil
	}
	return []string{Printable(strings.TrimSpace(sentence(u.NotPlanned) + " " + u.Remedy))}
}

// A sharedText is something to say, with the printable names of the units of which it is true.
type sharedText struct {
	text  string
	units []string
}

// gather returns each text that some unit has, once and in order of first occurrence.
func gather(units []*plan.Unit, textsOf func(*plan.Unit) []string) []*sharedText {
	var all []*sharedText
	seen := map[string]*sharedText{}
	for _, u := range units {
		for _, text := range textsOf(u) {
			if text == "" {
				continue
			}
			if seen[text] == nil {
				seen[text] = &sharedText{text: text}
				all = append(all, seen[text])
			}
			seen[text].units = slices.Compact(append(seen[text].units, Printable(u.Name)))
		}
	}
	return all
}

// gatherPlans is gather for what only a plan can say.
func gatherPlans(units []*plan.Unit, textsOf func(*plan.Plan) []string) []*sharedText {
	return gather(units, func(u *plan.Unit) []string {
		if u.Plan == nil {
			return nil
		}
		return textsOf(u.Plan)
	})
}

func terraformUnits(counted []*plan.Unit, opts Options) string {
	colors := opts.palette()
	var out strings.Builder
	for _, shared := range gatherPlans(WorstFirst(counted), func(p *plan.Plan) []string {
		if SurelyDoesNothing(p) {
			return nil // the table has said so
		}
		var text strings.Builder
		_ = Terraform(&text, p, opts) // a builder takes every write
		return []string{text.String() + awaitNotes(p)}
	}) {
		out.WriteString(colors.paint(colors.bold, "── "+strings.Join(shared.units, ", ")+" ──") + "\n" + shared.text + "\n")
	}
	return out.String()
}

// awaitNotes says which changes wait for other units, since the CLI's format has no place for that.
func awaitNotes(p *plan.Plan) string {
	var order []string
	names := map[string][]string{}
	add := func(name string, awaits []string) {
		if len(awaits) == 0 {
			return
		}
		once := OnceApplied(awaits)
		if names[once] == nil {
			order = append(order, once)
		}
		names[once] = append(names[once], name)
	}
	for _, c := range listedChanges(p) {
		add(Name(c, p.Secrets), c.Awaits)
	}
	for _, o := range p.Outputs {
		add(Printable("output."+o.Name), o.Awaits)
	}
	var out strings.Builder
	for _, once := range order {
		out.WriteString("\nAs shown only " + once + ": " + some(names[once], maxNames) + ".\n")
	}
	return out.String()
}

// groupUnits gathers the changes of all units, the most harmful first.
func groupUnits(counted []*plan.Unit, width int) []*group {
	var all []unitChange
	for _, u := range counted {
		if u.Plan != nil {
			all = appendUnitChanges(all, u, u.Plan.Changes())
		}
	}
	return groupUnitChanges(bySeverity(all), reviewStyle(width))
}

func appendUnitChanges(all []unitChange, u *plan.Unit, changes []*plan.Change) []unitChange {
	name := Printable(u.Name)
	for _, c := range worthShowing(changes) {
		all = append(all, unitChange{c, u.Plan.Secrets, name})
	}
	return all
}

func bySeverity(all []unitChange) []unitChange {
	slices.SortStableFunc(all, func(a, b unitChange) int { return cmp.Compare(severity(a.Change), severity(b.Change)) })
	return all
}

func clearUnits(whole []*plan.Unit, opts Options) string {
	counted, pending := splitUnits(whole, opts)
	out := clearWriter{palette: opts.palette()}
	out.section(section{groups: groupUnits(counted, unbounded)})
	for _, shared := range gatherPlans(counted, func(p *plan.Plan) []string {
		rest := clearWriter{palette: out.palette}
		for _, s := range laterSections(p, unbounded) {
			rest.section(s)
		}
		rest.outputs(changedOutputRows(p, unbounded))
		if table := componentTable(p, out.palette); table != "" {
			rest.WriteString(table + "\n")
		}
		return []string{rest.String()}
	}) {
		out.WriteString(out.paint(out.bold, "── "+strings.Join(shared.units, ", ")+" ──") + "\n" + shared.text)
	}
	out.backlog(pending)
	for _, note := range UnitDoubts(counted) {
		out.WriteString(note + "\n")
	}
	return out.String()
}

// UnitDoubts returns a line on each thing that makes the plans of counted units less than certain, with their names.
func UnitDoubts(counted []*plan.Unit) (lines []string) {
	for _, note := range gatherPlans(counted, Doubts) {
		lines = append(lines, some(note.units, maxNames)+": "+Printable(note.text))
	}
	return lines
}

// UnitProblems is Problems for several units. One that many have is written once, and names them.
func UnitProblems(w io.Writer, dir string, units []*plan.Unit, opts Options) error {
	var out strings.Builder
	type failure struct{ reason, summary string }
	first := map[failure]source.Problem{}
	for _, shared := range gather(Counted(units), func(u *plan.Unit) []string {
		var texts []string
		for _, problem := range u.Problems {
			// Units that fail alike do so each in its own files, and the first stands for them all.
			if key := (failure{u.NotPlanned, problem.Summary}); u.NotPlanned != "" && !problem.Pinned {
				problem = cmp.Or(first[key], problem)
				first[key] = problem
			}
			var text strings.Builder
			_ = Problems(&text, dir, []source.Problem{problem}, opts) // a builder takes every write
			texts = append(texts, text.String())
		}
		return texts
	}) {
		headline, rest, _ := strings.Cut(shared.text, "\n")
		out.WriteString(headline + " (in " + some(shared.units, maxNames) + ")\n" + rest)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
