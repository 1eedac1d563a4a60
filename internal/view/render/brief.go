package render

import (
	"fmt"
	"strings"

	"planls/internal/model/plan"
)

// Brief is PlanSummary for a status bar: "+2 ~1 -1 · pending ~9". A replacement is counted once, as "±".
func Brief(p *plan.Plan) string {
	c, pending := p.OwnCounts(), pendingOutputs(p)
	parts := briefCounts(c, changedOutputs(p)-pending, len(invocations(p)))
	switch {
	case len(parts) > 0:
	case p.HasPending():
		parts = append(parts, PendingBrief(p))
	case inDoubt(p) || p.Failed():
		parts = append(parts, "no known changes")
	default:
		parts = append(parts, "no changes")
	}
	if len(p.Gaps)+len(p.Caveats) > 0 || c.Assumed > 0 || c.Deferred > 0 {
		parts = append(parts, "?")
	}
	if p.HasPending() && hasOwnChanges(p) {
		parts = append(parts, "· "+PendingBrief(p))
	}
	if premise := plan.IfApplied(p.Gaps); premise != "" {
		parts = append(parts, "· "+Printable(premise))
	}
	if p.Failed() {
		parts = append(parts, "· errors")
	}
	if p.Stale {
		parts = append(parts, "· stale")
	}
	return strings.Join(parts, " ")
}

// PendingBrief is Brief for what is pending alone: "pending ~9".
func PendingBrief(p *plan.Plan) string {
	return "pending " + strings.Join(briefCounts(p.Pending, pendingOutputs(p), 0), " ")
}

// briefCounts gives the changes of objects or, if there are none, the first of the rest.
func briefCounts(c plan.Counts, outputs, actions int) []string {
	switch marks := countMarks(c); {
	case len(marks) > 0:
		return marks
	case outputs > 0:
		return []string{count(outputs, "output")}
	case actions > 0:
		return []string{count(actions, "action")}
	case c.Read > 0:
		return []string{count(c.Read, "read")}
	}
	return nil
}

func countMarks(c plan.Counts) (marks []string) {
	for _, tally := range []struct {
		mark string
		n    int
	}{{"+", c.Create}, {"~", c.Update}, {"±", c.Replace}, {"-", c.Delete}, {"←", c.Import}, {"→", c.Move}, {"forget ", c.Forget}} {
		if tally.n > 0 {
			marks = append(marks, fmt.Sprint(tally.mark, tally.n))
		}
	}
	return marks
}

// ChangedOutputs returns "2 outputs", or nothing if none changes.
func ChangedOutputs(p *plan.Plan) string {
	if n := changedOutputs(p); n > 0 {
		return count(n, "output")
	}
	return ""
}
