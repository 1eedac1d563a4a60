package render

import (
	"fmt"
	"strings"

	"planls/internal/model/plan"
)

// Brief is PlanSummary for a status bar: "+2 ~1 -1". A replacement is counted once, as "±".
func Brief(p *plan.Plan) string {
	c := p.Counts
	parts := countMarks(c)
	switch outputs := ChangedOutputs(p); {
	case len(parts) > 0:
	case outputs != "":
		parts = append(parts, outputs)
	case len(invocations(p)) > 0:
		parts = append(parts, count(len(invocations(p)), "action"))
	case c.Read > 0:
		parts = append(parts, count(c.Read, "read"))
	case inDoubt(p) || p.Failed():
		parts = append(parts, "no known changes")
	default:
		parts = append(parts, "no changes")
	}
	if len(p.Gaps)+len(p.Caveats) > 0 || c.Assumed > 0 || c.Deferred > 0 {
		parts = append(parts, "?")
	}
	if p.Failed() {
		parts = append(parts, "· errors")
	}
	if p.Stale {
		parts = append(parts, "· stale")
	}
	return strings.Join(parts, " ")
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
