package hint

import (
	"bufio"
	"io"
	"path"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// AnnotateUnits is Annotate for several units. A table of them comes first, and a file that many
// read is written once, with the hints of them all.
func AnnotateUnits(w io.Writer, units []*plan.Unit, color bool) error {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(render.UnitTable(units, render.Options{Color: color}))
	var members []Member
	for _, u := range render.Counted(units) {
		m := Member{Unit: u}
		if u.Plan != nil {
			m.View = new(Cache).View(u.Plan)
		}
		members = append(members, m)
	}
	written := map[string]bool{}
	var gaps buckets
	for _, m := range NewGroup(members).members {
		if m.View == nil {
			continue
		}
		for _, file := range m.View.files() {
			if !written[file.Path] {
				written[file.Path] = true
				_, _ = out.WriteString(annotatedShared(m.Member, file, members, units, color))
			}
		}
		for _, gap := range m.Unit.Plan.Gaps {
			gaps.add(m.View.explain(gap), m)
		}
	}
	_, _ = out.WriteString(paint(color, "1", render.UnitsSummary(units)) + "\n")
	for _, gap := range gaps {
		_, _ = out.WriteString(render.Printable("? In "+nameList(gap.members)+": "+gap.text) + "\n")
	}
	return out.Flush() // it reports the first write that failed
}

// annotatedShared returns a file of the first member, with the hints of all that read it.
func annotatedShared(first Member, file *source.File, members []Member, units []*plan.Unit, color bool) string {
	first.Path = file.Path
	ordered := []Member{first}
	for _, m := range members {
		if m.Unit == first.Unit {
			continue
		}
		// Of a unit without a plan, only its own folder is known to be read.
		if reads(m.Unit.Plan, file) || m.View == nil && m.Unit.Dir == first.Unit.Dir {
			m.Path = file.Path
		}
		ordered = append(ordered, m)
	}
	var plans []*plan.Plan
	for _, u := range units { // one that no total counts has secrets too
		if reads(u.Plan, file) {
			plans = append(plans, u.Plan)
		}
	}
	g := NewGroup(ordered)
	if len(plans) == 0 || g.File() == nil {
		return ""
	}
	title := path.Join(first.Unit.Dir, source.Relative(first.Unit.Plan.Dir, file.Path))
	if !g.shared() {
		title += " · " + first.Unit.Name
	}
	return annotated(title, g.File(), g.Hints(0, len(g.File().Text)), plans, color)
}

func reads(p *plan.Plan, file *source.File) bool {
	return p != nil && p.Source != nil && p.Source.File(file.Path) != nil
}
