package render

import (
	"fmt"
	"strings"

	"planls/internal/plan"
)

// Brief is PlanSummary for a status bar: "+2 ~1 -1". A replacement is counted once, as "±".
func Brief(p *plan.Plan) string {
	var parts []string
	c := p.Counts
	for _, tally := range []struct {
		mark string
		n    int
	}{{"+", c.Create}, {"~", c.Update}, {"±", c.Replace}, {"-", c.Delete}, {"←", c.Import}, {"→", c.Move}} {
		if tally.n > 0 {
			parts = append(parts, fmt.Sprint(tally.mark, tally.n))
		}
	}
	if c.Forget > 0 {
		parts = append(parts, fmt.Sprint("forget ", c.Forget))
	}
	switch outputs := changedOutputs(p); {
	case len(parts) > 0:
	case outputs > 0:
		parts = append(parts, count(outputs, "output"))
	case len(invocations(p)) > 0:
		parts = append(parts, count(len(invocations(p)), "action"))
	case c.Read > 0:
		parts = append(parts, count(c.Read, "read"))
	case inDoubt(p) || p.Failed():
		parts = append(parts, "no known changes")
	default:
		parts = append(parts, "no changes")
	}
	if len(p.Gaps) > 0 || c.Assumed > 0 || c.Deferred > 0 {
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
