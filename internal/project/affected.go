package project

import (
	"context"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/project/index"
	"planls/internal/unit"
)

// PlanAffected plans the wanted units whose plans differ from the base's. One that the files touch and that
// cannot be planned is among them. Progress is as for PlanUnits.
func (p *Project) PlanAffected(
	ctx context.Context, d *Delta, wanted func(*index.Unit) bool, progress func(done, total int),
) (Group, error) {
	// The readers of these states are planned too, since their outputs are to be others than at the base.
	var moved []unit.StateID
	for {
		known := slices.Clone(moved)
		group, err := p.PlanUnits(ctx, func(x *index.Index) []*index.Unit { return d.mayAffect(x, wanted, known) }, progress)
		if err != nil {
			return Group{}, err
		}
		compared, err := p.compare(ctx, d, group)
		if err != nil {
			return Group{}, err
		}
		x := p.Index()
		affected := Group{Incomplete: group.Incomplete}
		for i, part := range group.Parts {
			c := compared[i]
			if c.movesOutputs(part) {
				moved = append(moved, part.Snapshot.States...)
			}
			// Without an upstream's outputs, nothing can be said of the units that read them.
			withholdsOutputs := c.base == nil || part.Unit.Plan.Failed()
			entry := x.Unit(part.Member.id)
			if (entry == nil || wanted(entry) || withholdsOutputs) && c.mayDiffer(part) {
				affected.Parts = append(affected.Parts, part)
			}
		}
		slices.Sort(moved)
		moved = slices.Compact(moved)
		if len(moved) == len(known) {
			return affected, nil
		}
	}
}

// mayAffect lists the units that the files touch or that read a moved state, among the wanted ones and those upstream.
func (d *Delta) mayAffect(x *index.Index, wanted func(*index.Unit) bool, moved []unit.StateID) []*index.Unit {
	candidates := Upstream(x, Where(x, wanted))
	if slices.ContainsFunc(candidates, (*index.Unit).ReadsAnyState) {
		candidates = slices.Clone(x.Units)
	}
	readsMoved := func(l unit.Link) bool {
		return slices.Contains(moved, l.State) || l.State == unit.AnyState && len(moved) > 0
	}
	return slices.DeleteFunc(candidates, func(u *index.Unit) bool { return !d.Touches(x, u) && !slices.ContainsFunc(u.Links, readsMoved) })
}

// movesOutputs reports whether a unit's outputs may be others than at the base.
func (c comparison) movesOutputs(part Part) bool {
	if c.base == nil {
		return false
	}
	now := part.Unit.Plan
	return len(now.OutputsBeyond(c.base))+len(c.base.OutputsBeyond(now)) > 0 || c.escapes && upstreamOf("", part.Snapshot, now) != nil
}

// mayDiffer reports whether the work may change what a unit's plan does.
func (c comparison) mayDiffer(part Part) bool {
	now := part.Unit.Plan
	if c.base == nil || now.Differs(c.base) || c.escapes && now.DoesAnything() {
		return true
	}
	// The work may do what neither plan shows: with no state a caveat says so, and no plan sees into what is not installed.
	return part.Snapshot.IsAssumed() && len(now.Caveats) > 0 || slices.ContainsFunc(now.Gaps, func(gap plan.Gap) bool { return gap.Setup })
}
