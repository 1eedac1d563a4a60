package project

import (
	"context"
	"maps"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/project/index"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// A comparison is a unit's plan of the base, which is nil if the unit is not planned.
type comparison struct {
	base *plan.Plan
	// escapes says that the base was planned with some of the work in it, such as edited settings. A change that both
	// plans have may then be the work's own, so nothing counts as pending.
	escapes bool
}

// compare returns a comparison for each part of a group, which is upstream first, and marks what is pending in its plans.
func (p *Project) compare(ctx context.Context, d *Delta, group Group) ([]comparison, error) {
	if p.opts.Editor { // which has done so already
		return group.comparisons(), nil
	}
	bases, err := planBases(ctx, group, d.Base)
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

// planBases returns the plan that each unit of a group has with the files of a revision, against the same state,
// and with the outputs that the others have there. It is nil for one that is not planned. The group is upstream first.
func planBases(ctx context.Context, group Group, revision *git.Revision) ([]*plan.Plan, error) {
	bases := make([]*plan.Plan, len(group.Parts))
	offered := map[string]map[unit.StateID]*unit.Upstream{}
	for i, part := range group.Parts {
		s := part.Snapshot
		if s.Try == nil || part.Unit.NotPlanned != "" {
			continue
		}
		upstreams := map[unit.StateID]*unit.Upstream{}
		for _, id := range part.upstreams {
			maps.Copy(upstreams, offered[id])
		}
		base, err := s.Try(ctx, trialOf(revision, upstreams))
		if err != nil {
			return nil, err
		}
		bases[i], offered[part.Unit.ID] = base, map[unit.StateID]*unit.Upstream{}
		if upstream := upstreamOf(part.Unit.ID, s, base); upstream != nil {
			for _, state := range s.States {
				offered[part.Unit.ID][state] = upstream
			}
		}
	}
	return bases, nil
}

func trialOf(revision *git.Revision, upstreams map[unit.StateID]*unit.Upstream) unit.Trial {
	return unit.Trial{Files: revision.Over(vfs.NewDisk(vfs.Options{})), Committed: true, Upstreams: upstreams}
}
