package stacks

import (
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A part is the plan of one instance as the stack's plan has it: with the component in each address,
// and with what the stack adds to its certainty.
type part struct {
	// from, stale and gaps are what it was made from.
	from  *plan.Plan
	stale bool
	gaps  []plan.Gap

	resources []*plan.Resource
	counts    plan.Counts
	// made holds each block's entry by its address within the component, with the original.
	made map[addr.Block]pair
}

type pair struct{ original, placed *plan.Resource }

// update brings the part up to a plan of the instance, and keeps what that shares with the last.
func (p *part) update(at addr.Module, from *plan.Plan, stale bool, gaps []plan.Gap) {
	last := p.made
	if p.stale != stale || !slices.Equal(p.gaps, gaps) {
		last = nil
	} else if p.from == from {
		return
	}
	*p = part{from: from, stale: stale, gaps: gaps, made: make(map[addr.Block]pair, len(from.Resources))}
	for _, r := range from.Resources {
		made := last[r.Block]
		if made.original != r {
			made = pair{r, p.place(at, r, made)}
		}
		p.made[r.Block], p.resources = made, append(p.resources, made.placed)
		p.counts.Add(made.placed.Counts)
	}
}

func (p *part) place(at addr.Module, r *plan.Resource, last pair) *plan.Resource {
	known := map[*plan.Change]*plan.Change{}
	if last.original != nil {
		for i, c := range last.original.Changes {
			known[c] = last.placed.Changes[i]
		}
	}
	placed := &plan.Resource{
		Block: blockIn(at, r.Block), Changes: make([]*plan.Change, len(r.Changes)), Deferred: r.Deferred,
		Gaps: r.Gaps, Incomplete: r.Incomplete, Stale: r.Stale || p.stale, Counts: r.Counts,
	}
	for i, c := range r.Changes {
		placed.Changes[i] = known[c]
		if known[c] == nil {
			placed.Changes[i] = p.placeChange(at, c)
		}
		if len(c.Gaps) == 0 && len(p.gaps) > 0 {
			placed.Counts.Assumed++
		}
	}
	for _, d := range r.DeferredChanges {
		c := p.placeChange(at, d.Change)
		placed.DeferredChanges = append(placed.DeferredChanges, plan.DeferredChange{Address: c.Addr.String(), Reason: d.Reason, Change: c})
	}
	if len(r.Changes)+len(r.DeferredChanges) > 0 {
		placed.Gaps = plan.JoinGaps(r.Gaps, p.gaps...)
	}
	return placed
}

func (p *part) placeChange(at addr.Module, original *plan.Change) *plan.Change {
	c := *original
	c.Addr = instanceIn(at, c.Addr)
	if c.MovedFrom != nil {
		c.MovedFrom = new(instanceIn(at, *c.MovedFrom))
	}
	c.Gaps = plan.JoinGaps(c.Gaps, p.gaps...)
	switch {
	case p.stale && c.Certainty != plan.Deferred:
		c.Certainty = plan.Stale
	case len(c.Gaps) > 0 && c.Certainty == plan.Planned:
		c.Certainty = plan.Assumed
	}
	return &c
}
