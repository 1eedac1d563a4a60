package render

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
)

// UnitsSummary is PlanSummary over several units: "19 to replace in 4 of 12 units · 2 not planned".
func UnitsSummary(units []*plan.Unit) string { return totalOf(Counted(units)).summary() }

// UnitsBrief is Brief over several units: "±19 in 4 of 12 units · 2 not planned".
func UnitsBrief(units []*plan.Unit) string { return totalOf(Counted(units)).brief() }

// A total is the sum over some counted units.
type total struct {
	units []*plan.Unit
	// sum has the counts, outputs, gaps, caveats, failures and actions of all the plans.
	sum *plan.Plan
	// changing names the units that have a change. If any has one that is not pending, it names only those.
	changing []string
	// notPlanned counts the units that can have no plan, and underWay those whose first is being made.
	notPlanned, underWay int
}

func totalOf(counted []*plan.Unit) total {
	t := total{units: counted, sum: &plan.Plan{Saved: &plan.Saved{}, Verified: true}}
	for _, u := range counted {
		switch {
		case u.NotPlanned != "":
			t.notPlanned++
		case u.Plan == nil:
			t.underWay++
		default:
			t.add(u)
		}
	}
	counts := HasChanges
	if hasOwnChanges(t.sum) {
		counts = hasOwnChanges
	}
	for _, u := range counted {
		if u.NotPlanned == "" && u.Plan != nil && counts(u.Plan) {
			t.changing = append(t.changing, Printable(u.Name))
		}
	}
	return t
}

func (t *total) add(u *plan.Unit) {
	p, sum := u.Plan, t.sum
	sum.Counts.Add(p.Counts)
	sum.Pending.Add(p.Pending)
	sum.Outputs = append(sum.Outputs, p.Outputs...)
	sum.Gaps = append(sum.Gaps, p.Gaps...)
	for _, caveat := range p.Caveats {
		if !slices.Contains(sum.Caveats, caveat) {
			sum.Caveats = append(sum.Caveats, caveat)
		}
	}
	sum.Stale = sum.Stale || p.Stale
	sum.Verified = sum.Verified && (p.Verified || p.Counts.StoredData == 0)
	sum.Saved.Errored = sum.Saved.Errored || p.Failed()
	sum.Saved.Invocations = append(sum.Saved.Invocations, invocations(p)...)
	if p.Preview != nil && p.Saved.Incomplete {
		sum.Preview = p.Preview
		sum.Saved.Incomplete = true
	}
}

func (t total) planned() int { return len(t.units) - t.notPlanned - t.underWay }

func (t total) summary() string {
	switch {
	case len(t.units) == 0:
		return "No units"
	case len(t.units) == 1 && t.notPlanned == 1:
		return "Not planned: " + Printable(t.units[0].NotPlanned)
	case len(t.units) == 1 && t.underWay == 1:
		return "No result yet"
	case len(t.units) == 1:
		return PlanSummary(t.units[0].Plan)
	case t.planned() == 0:
		return strings.Join(append([]string{"No plan of " + count(len(t.units), "unit")}, t.missing()...), " · ")
	}
	parts := strings.Split(PlanSummary(t.sum), " · ")
	if t.planned() < len(t.units) {
		parts[0] = Hedged(parts[0])
	}
	parts[0] += t.where()
	if n := len(t.changing); 0 < n && n <= 2 && n < len(t.units) {
		parts[0] += " (" + strings.Join(t.changing, ", ") + ")"
	}
	return strings.Join(slices.Insert(parts, 1, t.missing()...), " · ")
}

func (t total) brief() string {
	switch {
	case len(t.units) == 0:
		return "no units"
	case len(t.units) == 1 && t.notPlanned == 1:
		return "not planned"
	case len(t.units) == 1 && t.underWay == 1:
		return "planning"
	case len(t.units) == 1:
		return Brief(t.units[0].Plan)
	case t.planned() == 0:
		return strings.Join(t.missing(), " · ")
	}
	parts := strings.Split(Brief(t.sum), " · ")
	if t.planned() < len(t.units) {
		parts[0] = strings.Replace(parts[0], "no changes", "no known changes", 1)
	}
	parts[0] += t.where()
	return strings.Join(slices.Insert(parts, 1, t.missing()...), " · ")
}

// where says of how many units the head of a summary is true.
func (t total) where() string {
	n := len(t.changing)
	if n == 0 {
		n = t.planned()
	}
	if n == len(t.units) {
		return fmt.Sprintf(" in %d units", n)
	}
	return fmt.Sprintf(" in %d of %d units", n, len(t.units))
}

func (t total) missing() []string {
	var parts []string
	if t.notPlanned > 0 {
		parts = append(parts, fmt.Sprint(t.notPlanned, " not planned"))
	}
	if t.underWay > 0 {
		parts = append(parts, fmt.Sprint(t.underWay, " being planned"))
	}
	return parts
}
