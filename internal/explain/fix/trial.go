package fix

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"planls/internal/eval/standin"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// An offer is the fixes for one request.
type offer struct {
	*Shared
	ctx   context.Context
	fixes []Fix
	// offered holds the fingerprint of each fix.
	offered []string
	err     error
}

// A finding is the changes of one unit that a request is about.
type finding struct {
	unit *Unit
	// own are those of the blocks in the stretch, and all has those that it causes too.
	own, all []*plan.Change
}

// A trial is what some edits do to every unit that they reach.
type trial struct {
	edits []Edit
	// plans lacks the units that are not reached, or have no plan.
	plans map[*Unit]*plan.Plan
}

// of returns a unit's plan once the edits are made.
func (t *trial) of(u *Unit) *plan.Plan { return cmp.Or(t.plans[u], u.Fixer.Plan) }

// try plans a draft in the unit that it is for and, if that plan is good, in each other that it
// reaches. It returns nil if the draft cannot be written, brings any unit a new error, or costs another
// unit an object.
func (o *offer) try(u *Unit, d *draft, good func(*plan.Plan) bool) *trial {
	return o.tryEach(u, d, func(other *Unit, p *plan.Plan) bool {
		if other == u {
			return good(p)
		}
		return other.Fixer.isHarmless(p)
	})
}

// tryEach is try with a judge of every unit's plan. It stops at the first that is not good.
func (o *offer) tryEach(first *Unit, d *draft, good func(*Unit, *plan.Plan) bool) *trial {
	t := &trial{d.finish(), map[*Unit]*plan.Plan{}}
	for _, u := range append([]*Unit{first}, o.sharers(first, t.edits)...) {
		if !u.isPlanned() {
			continue
		}
		p := o.planWith(u, t.edits)
		if p == nil || !good(u, p) {
			return nil
		}
		t.plans[u] = p
	}
	return t
}

// planWith plans one unit with some edits. It returns nil if there are none, or they bring a new error.
func (o *offer) planWith(u *Unit, edits []Edit) *plan.Plan {
	if len(edits) == 0 || o.err != nil {
		return nil
	}
	// What only stands in for a value of an assumed state would match in the trial, and nowhere else.
	if slices.ContainsFunc(edits, func(e Edit) bool { return standin.In(e.Text) }) {
		return nil
	}
	f, key := u.Fixer, o.fingerprint(edits)
	f.mu.Lock()
	p := f.trials[key]
	f.mu.Unlock()
	if p == nil {
		p, o.err = f.Try(o.ctx, Apply(edits))
		if o.err != nil {
			return nil
		}
		f.mu.Lock()
		f.trials[key] = p
		f.mu.Unlock()
	}
	if newError(f.Plan, p) != nil {
		return nil
	}
	return p
}

// fingerprint is the same for the same edits, whichever unit's plan they were made from.
func (s *Shared) fingerprint(edits []Edit) string {
	var text strings.Builder
	for _, e := range edits {
		fmt.Fprintf(&text, "%q %d %d %q ", s.realPath(e.File.Path), e.Start, e.End, e.Text)
	}
	return text.String()
}

// add offers the edits of a trial under a title, which its outcome completes.
func (o *offer) add(title string, t *trial, preferred bool) {
	key := o.fingerprint(t.edits)
	if slices.Contains(o.offered, key) {
		return
	}
	var plans []*plan.Plan
	var counted, unchecked []string
	for _, u := range o.units {
		if u.Path == "" && !u.isReachedBy(t.edits) {
			continue
		}
		if u.isPlanned() {
			plans, counted = append(plans, t.of(u)), append(counted, u.Name)
		}
		if u.mayLose() && (u != o.units[0] || !u.isPlanned()) {
			unchecked = append(unchecked, u.Name)
		}
	}
	title += ": " + totals(plans)
	if len(counted)+len(unchecked) > 1 {
		title += " in " + listed(counted)
	}
	title += caveat(plans)
	if len(unchecked) > 0 {
		title += " · " + listed(unchecked) + " not checked"
	}
	o.offered = append(o.offered, key)
	o.fixes = append(o.fixes, Fix{Title: o.secrets().Mask(title), Edits: t.edits, Preferred: preferred && len(unchecked) == 0})
}

// listed names a few units, and counts more.
func listed(names []string) string {
	switch last := len(names) - 1; last {
	case 0:
		return names[0]
	case 1, 2:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	default:
		return fmt.Sprintf("%d units", len(names))
	}
}

// totals sums whole plans up with the CLI's numbers.
func totals(plans []*plan.Plan) string {
	c := counts(plans...)
	text := fmt.Sprintf("%d to destroy", c.Delete+c.Replace)
	for _, part := range []struct {
		n    int
		verb string
	}{{c.Create + c.Replace, "add"}, {c.Update, "change"}, {c.Forget, "forget"}} {
		if part.n > 0 {
			text += fmt.Sprintf(", %d to %s", part.n, part.verb)
		}
	}
	if c.Import > 0 && len(plans) > 1 {
		text += fmt.Sprintf(", %d to import", c.Import)
	}
	return text
}

// caveat says why the totals may not be the CLI's, if there is a reason.
func caveat(plans []*plan.Plan) string {
	switch c := counts(plans...); {
	case slices.ContainsFunc(plans, (*plan.Plan).Failed):
		return " (errors remain)"
	case len(plans) > 0 && plan.IfApplied(plans[0].Gaps) != "":
		return " (" + plan.IfApplied(plans[0].Gaps) + ")"
	case c.Assumed+c.Deferred > 0:
		return " (assumed)"
	default:
		return ""
	}
}

// newError returns an error of a kind that the trial has more of than the plan, or nil.
func newError(before, trial *plan.Plan) *source.Problem {
	known := map[string]int{}
	for _, p := range before.Problems {
		known[p.Summary]++
	}
	for _, p := range trial.Problems {
		known[p.Summary]--
		if p.Severity == source.Error && known[p.Summary] < 0 {
			return &p
		}
	}
	return nil
}

// counts leaves out last good results, which a trial does not share with the plan.
func counts(plans ...*plan.Plan) plan.Counts {
	var c plan.Counts
	for _, p := range plans {
		for _, r := range p.Resources {
			if !r.Stale {
				c.Add(r.Counts)
			}
		}
	}
	return c
}

// destroyed counts as the CLI does: a replacement destroys an object too.
func destroyed(p *plan.Plan) int {
	c := counts(p)
	return c.Delete + c.Replace
}

// spares reports whether a trial destroys less than the plan, and nothing else.
func (f *Fixer) spares(trial *plan.Plan) bool {
	return destroyed(trial) < destroyed(f.Plan) && f.isHarmless(trial)
}

// isHarmless reports whether a trial keeps every object that the plan keeps.
func (f *Fixer) isHarmless(trial *plan.Plan) bool { return f.victim(trial) == nil }

// An object is known by its place in state, which no edit changes.
type object struct {
	stored  addr.Instance
	deposed string
}

func objectOf(c *plan.Change) object { return object{*cmp.Or(c.MovedFrom, &c.Addr), c.Deposed} }

// victim returns the change by which a trial destroys an object that the plan keeps, or nil. Counts
// do not show that, since the trial may spare another object.
func (f *Fixer) victim(trial *plan.Plan) *plan.Change {
	doomed := map[object]bool{}
	for _, c := range f.Plan.Changes() {
		if c.Action.Destroys() {
			doomed[objectOf(c)] = true
		}
	}
	for _, c := range trial.Changes() {
		if c.Action.Destroys() && c.Certainty != plan.Stale && !doomed[objectOf(c)] {
			return c
		}
	}
	return nil
}
