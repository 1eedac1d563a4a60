package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
)

// Terraform writes the plan as its dialect's CLI prints it, and then what is not certain about it.
func Terraform(w io.Writer, p *plan.Plan, opts Options) error {
	out := &cliWriter{palette: opts.palette(), dialect: p.Dialect}
	out.plan(p)
	if table := componentTable(p, out.palette); table != "" {
		out.put("\n", table)
	}
	if notes := Doubts(p); len(notes) > 0 {
		out.put("\n")
		for _, note := range notes {
			out.put(Printable(note), "\n")
		}
	}
	_, err := io.WriteString(w, out.inert(out.String()))
	return err
}

// prose prints a paragraph as a CLI does when it is not on a terminal.
func (w *cliWriter) prose(format string, args ...any) {
	const width = 77
	w.put(wordwrap.WrapString(fmt.Sprintf(format, args...), width), "\n")
}

// listed reports whether a plan lists the change at all.
func listed(c *plan.Change) bool {
	if c.Action == plan.Delete && c.Addr.Resource.Mode == addr.Data {
		return false
	}
	return c.Action != plan.NoOp || c.MovedFrom != nil || c.Importing != nil
}

func listedChanges(p *plan.Plan) []*plan.Change {
	return slices.DeleteFunc(p.Changes(), func(c *plan.Change) bool { return !listed(c) })
}

func (w *cliWriter) plan(p *plan.Plan) {
	changes, outputs := listedChanges(p), w.outputs(p)
	actions := byTrigger(invocations(p))
	drifted := w.drift(p, len(changes) > 0 || outputs != "")
	if len(changes)+len(actions) == 0 && outputs == "" && !hasDeferredChanges(p) {
		w.nothing(p, drifted)
		return
	}
	if drifted && !p.Saved.RefreshOnly {
		w.rule()
	}
	w.deferredChanges(p, len(changes) > 0 || outputs != "")
	if len(changes)+len(actions) > 0 {
		w.legend(changes)
		if p.Failed() {
			w.put("\n", w.dialect.String(), " planned the following actions, but then encountered a problem:\n")
		} else {
			w.put("\n", w.dialect.String(), " will perform the following actions:\n")
		}
		for _, c := range changes {
			w.resource(c, w.heading(c), diff.Exact(withOpenSets(c), w.dialect))
			if c.Deposed == "" {
				w.triggered(actions[c.Addr])
			}
		}
		w.totals(changes, len(invocations(p)))
		w.requested(actions[addr.Instance{}])
	}
	if outputs != "" {
		w.put("\nChanges to Outputs:\n", outputs)
		if len(changes) == 0 && !p.Failed() && p.Counts.Deferred == 0 {
			w.put("\n")
			w.prose("You can apply this plan to save these new output values to the %s state, without changing any real infrastructure.",
				w.dialect)
		}
	}
}

// nothing reports a plan with no change to list. The CLI's all-clear is kept for when it is true.
func (w *cliWriter) nothing(p *plan.Plan, drifted bool) {
	verdict := func(sentence string) {
		w.put("\n", w.reset, w.bold, w.green, "No changes.", w.reset, w.bold, " ", sentence, w.reset, "\n\n", w.reset)
	}
	refreshOnly := p.Saved != nil && p.Saved.RefreshOnly
	switch {
	case p.Failed():
		w.put("\n", w.reset, w.bold, w.red, "Planning failed.", w.reset, w.bold, " ", w.dialect.String(),
			" encountered an error while generating this plan.", w.reset, "\n")
	case inDoubt(p):
		w.put("\n", w.paint(w.bold, "No known changes."), "\n")
	case refreshOnly && drifted:
	case refreshOnly:
		verdict("Your infrastructure still matches the configuration.")
		w.prose("%s has checked that the real remote objects still match the result of your most recent changes, and found no differences.",
			w.dialect)
	case p.Destroy:
		verdict("No objects need to be destroyed.")
		w.prose("Either you have not created any objects yet or the existing objects were already deleted outside of %s.", w.dialect)
	default:
		verdict("Your infrastructure matches the configuration.")
		w.prose("%s has compared your real infrastructure against your configuration and found no differences, so no changes are needed.",
			w.dialect)
	}
}

// symbol returns an action's marker, three columns wide.
func (w *cliWriter) symbol(action plan.Action) string {
	plus, minus, dot := w.paint(w.green, "+"), w.paint(w.red, "-"), w.paint(w.red, ".")
	if action == plan.Forget && w.dialect.IsTerraform() {
		return " " + dot
	}
	return [...]string{
		plan.NoOp: "   ", plan.Create: "  " + plus, plan.Read: " " + w.paint(w.cyan, "<="), plan.Update: "  " + w.paint(w.yellow, "~"),
		plan.DeleteThenCreate: minus + "/" + plus, plan.CreateThenDelete: plus + "/" + minus, plan.Delete: "  " + minus,
		plan.Forget: "  " + dot, plan.ForgetThenCreate: dot + "/" + plus, plan.CreateThenForget: plus + "/" + dot,
	}[action]
}

func (w *cliWriter) legend(changes []*plan.Change) {
	used := map[plan.Action]bool{}
	for _, c := range changes {
		used[c.Action] = true
	}
	delete(used, plan.NoOp)
	if len(used) == 0 {
		return
	}
	w.put("\n")
	w.prose("%s used the selected providers to generate the following execution plan. "+
		"Resource actions are indicated with the following symbols:", w.dialect)
	entry := func(action plan.Action, meaning string) {
		if used[action] {
			w.put(w.symbol(action), " ", meaning, w.reset, "\n")
		}
	}
	entry(plan.Create, "create")
	if w.dialect.Has(dialect.UpdateLegend) {
		entry(plan.Update, "update in-place (current -> planned)")
	} else {
		entry(plan.Update, "update in-place")
	}
	entry(plan.Delete, "destroy")
	entry(plan.DeleteThenCreate, "destroy and then create replacement")
	entry(plan.CreateThenDelete, "create replacement and then destroy")
	entry(plan.Read, "read (data resources)")
	if w.dialect.IsTofu() {
		entry(plan.Forget, "forget")
		entry(plan.ForgetThenCreate, "forget the old instance and create replacement")
	}
}

// either picks the dialect's wording.
func (w *cliWriter) either(terraform, tofu string) string {
	if w.dialect.IsTofu() {
		return tofu
	}
	return terraform
}

func (w *cliWriter) resource(c *plan.Change, heading string, tree *diff.Node) {
	keyword := "resource"
	if mode := c.Addr.Resource.Mode; mode != addr.Managed {
		keyword = mode.String()
	}
	w.put("\n", heading, w.reset, w.symbol(c.Action))
	if c.Action != plan.NoOp {
		w.put(w.reset)
	}
	fmt.Fprintf(w, " %s %q %q ", keyword, c.Addr.Resource.Type, c.Addr.Resource.Name)
	forgotten := c.Action == plan.Forget && w.dialect.IsTofu()
	w.value(tree, view{whole: c.Importing != nil, bare: forgotten, flush: forgotten})
	w.put("\n")
}

func (w *cliWriter) totals(changes []*plan.Change, actions int) {
	var c plan.Counts
	for _, change := range changes {
		c.Count(change)
	}
	totals := fmt.Sprintf("%d to add, %d to change, %d to destroy", c.Create+c.Replace, c.Update, c.Delete+c.Replace)
	if c.Import > 0 {
		totals = fmt.Sprintf("%d to import, %s", c.Import, totals)
	}
	if actions > 0 {
		totals += fmt.Sprintf(". Actions: %d to invoke", actions)
	}
	w.put("\n", w.paint(w.bold, "Plan:"), " ")
	if w.dialect.IsTerraform() {
		w.put(w.reset, totals, ".\n")
		return
	}
	if c.Forget > 0 && w.dialect.Has(dialect.ForgetCount) {
		totals += fmt.Sprintf(", %d to forget", c.Forget)
	}
	w.put(totals, ".\n", w.reset)
}

// outputs returns the lines for the outputs that change.
func (w *cliWriter) outputs(p *plan.Plan) string {
	out := cliWriter{palette: w.palette, dialect: w.dialect}
	width := 0
	for _, o := range p.Outputs {
		width = max(width, len(attributeName(o.Name)))
	}
	for _, o := range p.Outputs {
		if tree := diff.ExactOutput(o, w.dialect); tree.Op != diff.Keep {
			fmt.Fprintf(&out, "%s%-*s = ", out.lead(tree.Op, view{}), width, attributeName(o.Name))
			out.value(tree, view{})
			out.put("\n")
		}
	}
	return out.String()
}

func (w *cliWriter) rule() {
	const width = 77
	w.put(w.grey, "\n", strings.Repeat("─", width), w.reset, "\n")
}
