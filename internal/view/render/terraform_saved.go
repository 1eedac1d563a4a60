package render

import (
	"planls/internal/diff"
	"planls/internal/model/plan"
)

// drift prints what a saved plan found changed outside, and reports whether there was any to print.
// Like the CLI it keeps to what the plan's own changes rest on, unless the plan is only a refresh.
func (w *cliWriter) drift(p *plan.Plan, planChanges bool) bool {
	if p.Saved == nil || !planChanges && !p.Saved.RefreshOnly {
		return false
	}
	out := cliWriter{palette: w.palette, dialect: w.dialect}
	for _, c := range p.Saved.Drift {
		var tree *diff.Node
		if p.Saved.RefreshOnly {
			tree = diff.Exact(c, w.dialect)
		} else if tree = diff.ExactDrift(c, w.dialect, p.Saved.Relevant[c.Addr]); tree.Op == diff.Keep {
			continue
		}
		out.resource(c, out.driftHeading(c), tree)
	}
	if out.Len() == 0 {
		return false
	}
	w.put(w.reset, "\n", w.bold, w.cyan, "Note:", w.reset, w.bold,
		" Objects have changed outside of ", w.dialect.String(), "\n", w.reset, "\n")
	w.prose(`%s detected the following changes made outside of %[1]s since the last "%s apply" which may have affected this plan:`,
		w.dialect, w.dialect.Command())
	w.put(out.String(), "\n\n")
	if p.Saved.RefreshOnly {
		w.prose("This is a refresh-only plan, so %s will not take any actions to undo these. "+
			"If you were expecting these changes then you can apply this plan to record the updated values "+
			"in the %[1]s state without changing any remote objects.", w.dialect)
	} else {
		w.prose("Unless you have made equivalent changes to your configuration, or ignored the relevant attributes using ignore_changes, " +
			"the following plan may include actions to undo or respond to these changes.")
	}
	return true
}

func (w *cliWriter) driftHeading(c *plan.Change) string {
	if c.Action == plan.NoOp {
		return w.heading(c)
	}
	text := w.paint(w.bold, "  # "+objectName(c)) + " " + driftFate(c) + "\n"
	if c.MovedFrom != nil {
		text += "  # " + w.reset + "(moved from " + c.MovedFrom.String() + ")\n"
	}
	return text
}

func driftFate(c *plan.Change) string {
	if c.Action == plan.Delete {
		return "has been deleted"
	}
	return "has changed"
}

func hasDeferredChanges(p *plan.Plan) bool { return len(printedDeferred(p)) > 0 }

func (w *cliWriter) deferredChanges(p *plan.Plan, more bool) {
	if !hasDeferredChanges(p) {
		return
	}
	w.put("\n", w.bold, w.cyan, "Note:", w.reset, w.bold,
		" This is a partial plan, parts can only be known in the next plan / apply cycle.", w.reset, "\n")
	for _, d := range printedDeferred(p) {
		heading := w.paint(w.bold, "  # "+d.Address) + " was deferred\n  # (because " + d.Why() + ")\n"
		w.resource(d.Change, heading, diff.Exact(d.Change, w.dialect))
	}
	if more {
		w.rule()
	}
}
