package render

import (
	"cmp"
	"maps"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// Counted returns the units that a total covers, each with only what the total may count. One that
// is not planned has no plan, and the plan of one that is Behind is stale. A Downstream one has only
// the changes and errors that await another unit, and is left out if nothing can reach it.
func Counted(units []*plan.Unit) []*plan.Unit {
	byID := make(map[string]*plan.Unit, len(units))
	all := make([]*plan.Unit, len(units))
	for i, u := range units {
		all[i] = countedUnit(u)
		byID[u.ID] = all[i]
	}
	var counted []*plan.Unit
	for i, u := range all {
		switch original := units[i]; {
		case !u.Downstream:
		case u.Plan != nil && (HasChanges(u.Plan) || u.Plan.Failed()):
		case !readsChangedOutput(u, byID):
			continue
		case u.Plan != nil && !u.Behind && !original.Plan.Failed() && original.Plan.Counts.Deferred == 0:
			continue // it was planned whole with the new value, to no effect
		case u.Plan != nil:
			u.Plan.Problems = original.Plan.Problems // they may hide an effect
			u.Problems = original.Problems
		}
		counted = append(counted, u)
	}
	return counted
}

func countedUnit(u *plan.Unit) *plan.Unit {
	if u.Plan == nil || u.NotPlanned == "" && !u.Downstream && !u.Behind {
		return u
	}
	counted := *u
	if u.NotPlanned != "" {
		counted.Plan = nil
		return &counted
	}
	p := *u.Plan
	p.Stale = p.Stale || u.Behind
	if u.Downstream {
		keepAwaited(&p, u.Effects)
		counted.Problems = p.Problems
	}
	counted.Plan = &p
	return &counted
}

// keepAwaited takes from a copy of a plan all that would happen without the other units' changes.
func keepAwaited(p *plan.Plan, effects []plan.Effect) {
	whole := *p
	*p = plan.Plan{Dialect: p.Dialect, Dir: p.Dir, Stale: p.Stale, Secrets: p.Secrets, Source: p.Source, Variables: p.Variables}
	p.Caveats = whole.Caveats
	p.Counts.Deferred = whole.Counts.Deferred // what is not planned yet may be reached too
	for _, r := range whole.Resources {
		kept := plan.Resource{Block: r.Block, Stale: r.Stale}
		for _, c := range r.Changes {
			if len(c.Awaits) > 0 {
				kept.Changes = append(kept.Changes, c)
				kept.Counts.Count(c)
				if c.Pending {
					p.Pending.Count(c)
				}
				p.Gaps = plan.WithGaps(p.Gaps, c.Gaps)
			}
		}
		if len(kept.Changes) > 0 {
			p.Resources = append(p.Resources, new(kept))
			p.Counts.Add(kept.Counts)
		}
	}
	for _, o := range whole.Outputs {
		if len(o.Awaits) > 0 {
			p.Outputs = append(p.Outputs, o)
		}
	}
	for _, effect := range effects {
		p.Problems = append(p.Problems, effect.Errors...)
	}
	p.Problems = source.Tidy(p.Problems)
}

func readsChangedOutput(u *plan.Unit, units map[string]*plan.Unit) bool {
	return slices.ContainsFunc(u.Reads, func(id string) bool {
		upstream := units[id]
		return upstream != nil && upstream.Plan != nil && slices.ContainsFunc(upstream.Plan.Outputs, func(o *plan.Output) bool {
			return o.Action != plan.NoOp && MayRead(u, id, o.Name)
		})
	})
}

// MayRead reports whether a unit reads an output of another. Where it is known to read that unit but
// not where, it may read any.
func MayRead(u *plan.Unit, upstream, output string) bool {
	known := false
	for _, use := range u.Uses {
		if use.Upstream != upstream {
			continue
		}
		if use.Output == "" || use.Output == output {
			return true
		}
		known = true
	}
	return !known && slices.Contains(u.Reads, upstream)
}

// AwaitedBy lists the units that any change of a plan awaits, in order.
func AwaitedBy(p *plan.Plan) []string {
	ids := map[string]bool{}
	for _, r := range p.Resources {
		for _, c := range r.Changes {
			for _, id := range c.Awaits {
				ids[id] = true
			}
		}
	}
	for _, o := range p.Outputs {
		for _, id := range o.Awaits {
			ids[id] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// OnceApplied returns "once live/net is applied" for the IDs that a change awaits.
func OnceApplied(awaits []string) string {
	if len(awaits) == 1 {
		return "once " + Printable(awaits[0]) + " is applied"
	}
	return "once " + Printable(some(awaits, 3)) + " are applied"
}

// SurelyDoesNothing reports whether a plan is certain to do nothing.
func SurelyDoesNothing(p *plan.Plan) bool { return !HasChanges(p) && !inDoubt(p) && !p.Failed() }

// WorstFirst returns counted units in order of the harm that overlooking one can do.
func WorstFirst(counted []*plan.Unit) []*plan.Unit {
	return slices.SortedStableFunc(slices.Values(counted), func(a, b *plan.Unit) int { return cmp.Compare(unitRank(a), unitRank(b)) })
}

func unitRank(u *plan.Unit) int {
	p := cmp.Or(u.Plan, &plan.Plan{})
	c := p.Counts
	return slices.Index([]bool{
		c.Delete > 0, c.Replace > 0, c.Forget > 0, c.Update > 0, HasChanges(p), p.Failed(), u.Plan == nil, inDoubt(p), true,
	}, true)
}
