package project

import (
	"context"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/project/index"
	"planls/internal/unit"
)

// A comparison is a unit's plan of the base, which is nil if the unit is not planned.
type comparison struct {
	base *plan.Plan
	// escapes says that the work may change the unit in a way that this plan of the base has too.
	escapes bool
}

// compare returns a comparison for each part of a group, which is upstream first, and marks what is pending in its plans.
func (p *Project) compare(ctx context.Context, d *Delta, group Group) ([]comparison, error) {
	if p.opts.Editor { // which has done so already
		return group.comparisons(), nil
	}
	bases, err := PlanBase(ctx, group, d.Base)
	if err != nil {
		return nil, err
	}
	x := p.Index()
	all, past, escaped := make([]comparison, len(bases)), d.past(x), map[string]bool{}
	for i, part := range group.Parts {
		escapes := d.escapes(x, past, part.Member.id) || slices.ContainsFunc(part.upstreams, func(id string) bool { return escaped[id] })
		all[i], escaped[part.Unit.ID] = comparison{bases[i], escapes}, escapes
		if bases[i] != nil && !escapes {
			part.Unit.Plan = part.Unit.Plan.WithPending(bases[i])
		}
	}
	return all, nil
}

func (g Group) comparisons() []comparison {
	all := make([]comparison, len(g.Parts))
	for i, part := range g.Parts {
		if part.base != nil && part.Unit.NotPlanned == "" {
			all[i] = part.base.comparison
		}
	}
	return all
}

// escapes is comparison.escapes, but for what a unit takes over from those upstream.
func (d *Delta) escapes(x *index.Index, past *index.Past, id unit.ID) bool {
	entry := x.Unit(id)
	return entry == nil || d.escapesComparison(x, entry) || !past.HadSameState(entry)
}

// MarkPending marks, in the plans of a group that has just been made, what the base would do too.
func (p *Project) MarkPending(ctx context.Context, d *Delta, group Group) error {
	_, err := p.compare(ctx, d, group)
	return err
}
