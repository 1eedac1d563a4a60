package render

import (
	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// A section is a titled part of a whole plan.
type section struct {
	title  string
	groups []*group
}

// sectionsOf returns the plan's changes, then those that it defers, and a saved plan's drift.
func sectionsOf(p *plan.Plan, width int) []section {
	changes := section{"", groupChanges(worthShowing(p.Changes()), p.Secrets, reviewStyle(width))}
	return append([]section{changes}, laterSections(p, width)...)
}

// laterSections is sectionsOf without the first.
func laterSections(p *plan.Plan, width int) []section {
	deferred := section{"Deferred to a later plan", deferredGroups(p, printedDeferred(p), width)}
	if p.Saved == nil {
		return []section{deferred}
	}
	drift := groupChanges(worthShowing(p.Saved.Drift), p.Secrets, stateStyle(width))
	return []section{{"Actions", invocationGroups(p, width)}, deferred, {"Changed outside of " + p.Dialect.String(), drift}}
}

func pastVerdict(c *plan.Change) string {
	switch c.Action {
	case plan.Create:
		return "+ added"
	case plan.Delete:
		return "- deleted"
	case plan.Update:
		return "~ changed"
	default:
		return Verdict(c)
	}
}

func changedOutputRows(p *plan.Plan, width int) []row {
	var rows []row
	for _, o := range p.Outputs {
		if o.Action != plan.NoOp {
			rows = append(rows, outputRows(o, p.Secrets, width)...)
		}
	}
	return rows
}

func outputRows(o *plan.Output, secrets *secret.Set, width int) []row {
	l := layout{width: width}
	tree := diff.ClearOutput(o, secrets)
	at := slot{path: attributeName(o.Name), remarks: certaintyNotes(o.Certainty, o.Gaps, secrets)}
	if tree.Op == diff.Keep && o.Action != plan.NoOp {
		at.remarks = append(at.remarks, "only its type or sensitivity changes")
	}
	if len(o.Awaits) > 0 {
		at.remarks = append(at.remarks, OnceApplied(o.Awaits))
	}
	l.value(tree, at)
	return l.rows
}
