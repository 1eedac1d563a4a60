package hint

import (
	"bufio"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// maxColumn is the furthest that a hint is pushed to line up with those of its block.
const maxColumn = 60

var colors = map[Action]string{
	Destroy: "31", Replace: "1;31", Forget: "31", Update: "33", Create: "32", Import: "36", Move: "36", Read: "36", Defer: "35", Keep: "2",
}

// Annotate writes each file that has a hint, with the hints after its lines, then the summary.
// Secrets that are spelled out in the source are masked.
func Annotate(w io.Writer, p *plan.Plan, color bool) error {
	out := bufio.NewWriter(w)
	v := new(Cache).View(p)
	for _, file := range v.files() {
		hints := v.Hints(file.Path, 0, len(file.Text))
		_, _ = out.WriteString(annotated(source.Relative(p.Dir, file.Path), file, hints, []*plan.Plan{p}, color))
	}
	_, _ = out.WriteString(paint(color, "1", render.PlanSummary(p)) + "\n")
	for _, gap := range p.Gaps {
		_, _ = out.WriteString(render.Printable("? "+v.explain(gap)) + "\n")
	}
	return out.Flush() // it reports the first write that failed
}

// annotated returns a file under a title, masked with the secrets of all the plans that read it. It
// is empty if there are no hints.
func annotated(title string, file *source.File, hints []Hint, plans []*plan.Plan, color bool) string {
	if len(hints) == 0 {
		return ""
	}
	labels := map[int][]string{}
	for _, h := range hints {
		code := colors[h.Action]
		if h.Certainty == plan.Assumed || h.Certainty == plan.Stale || h.Pending {
			code = "2;3"
		}
		line, _ := file.Line(h.At.Start)
		labels[line] = append(labels[line], paint(color, code, h.Label()))
	}
	return paint(color, "1", "# "+render.Printable(title)) + "\n\n" + appendLabels(maskedLines(file, plans), labels) + "\n"
}

func paint(color bool, code, text string) string {
	if !color {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// files returns the files that may have a hint: the root's first, then the modules', each by path.
func (v *View) files() []*source.File {
	if v.plan.Source == nil {
		return nil
	}
	found := map[*source.File]bool{}
	for _, r := range v.plan.Resources {
		if !shows(r) && v.plan.Preview == nil { // a Pulumi component's call counts what is in it
			continue
		}
		found[v.plan.Source.Anchor(r.Block.Module, r.Block.Resource.String()).File] = true
		for m := r.Block.Module; !m.IsRoot(); m = m.Parent() {
			call, _ := v.call(m)
			found[call.Header.File] = true
		}
	}
	for _, o := range v.plan.Outputs {
		found[v.plan.Source.Anchor(addr.Root, "output."+o.Name).File] = true
	}
	if v.plan.Stack != nil {
		for _, c := range v.plan.Stack.Components {
			found[c.At.File] = true
		}
	}
	for _, m := range v.impacts() {
		found[m.at.File] = true
	}
	delete(found, nil)
	// A file of deployments may spell out the secrets of others than this plan's, which it does not know.
	maps.DeleteFunc(found, func(f *source.File, _ bool) bool { return len(v.deployments(f.Path, 0, len(f.Text))) > 0 })
	order := func(f *source.File) string {
		if filepath.Dir(f.Path) == v.plan.Dir {
			return "0" + f.Path
		}
		return "1" + f.Path
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b *source.File) int { return strings.Compare(order(a), order(b)) })
}

// maskedLines returns a file's lines as they may be printed.
func maskedLines(file *source.File, plans []*plan.Plan) []string {
	var sets []*secret.Set
	for _, p := range plans {
		sets = append(sets, p.Secrets.InSource())
	}
	secrets, isHCL := secret.Join(sets...), plans[0].Preview == nil
	text := strings.TrimPrefix(file.Text, "\uFEFF")
	if isHCL {
		text = maskSource(maskVariables(file.Path, text, plans), secrets)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !isHCL { // the secrets include each as its program spells it
			line = secrets.Mask(line)
		}
		lines[i] = render.Printable(strings.ReplaceAll(strings.TrimRight(line, " \t\r"), "\t", "  "))
	}
	return lines
}

// appendLabels puts labels after their lines, lined up within each run of lines that has no blank one.
func appendLabels(lines []string, labels map[int][]string) string {
	if last := len(lines) - 1; lines[last] == "" && labels[last] == nil {
		lines = lines[:last]
	}
	var out strings.Builder
	for start := 0; start < len(lines); {
		end, column := start, 0
		for ; end < len(lines) && (end == start || lines[end] != ""); end++ {
			if width := length(lines[end]); labels[end] != nil && width <= maxColumn {
				column = max(column, width)
			}
		}
		for i := start; i < end; i++ {
			out.WriteString(lines[i])
			if labels[i] != nil {
				out.WriteString(strings.Repeat(" ", max(column-length(lines[i]), 0)+2) + strings.Join(labels[i], "  "))
			}
			out.WriteByte('\n')
		}
		start = end
	}
	return out.String()
}
