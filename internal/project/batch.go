package project

import (
	"context"
	"maps"
	"slices"

	"planls/internal/project/index"
	"planls/internal/unit"
)

// These calls are for a command or an agent, which names the units to plan and waits for them all.

// Plan plans one unit, and keeps it in view. Its only error is ctx's.
func (p *Project) Plan(ctx context.Context, id unit.ID) (*Snapshot, error) {
	return p.View(id, nil).Settle(ctx)
}

// PlanUnits plans those that pick chooses from the index, which may grow as backends tell of their workspaces.
// Progress, if set, hears how many are done, one call at a time. The only error is ctx's.
func (p *Project) PlanUnits(ctx context.Context, pick func(*index.Index) []*index.Unit, progress func(done, total int)) (Group, error) {
	p.mu.Lock()
	p.listed = pick
	p.demand()
	p.mu.Unlock()

	var group Group
	for settled, done := false, -1; !settled; {
		total, last := 0, done
		err := p.await(ctx, p.life, func() bool {
			done, total = p.countDone()
			if settled = p.isSettled(); settled {
				group = p.listedGroup()
			}
			return settled || done != last
		})
		if err != nil {
			return Group{}, err
		}
		if progress != nil {
			progress(done, total)
		}
	}
	return group, nil
}

// PlanWithUpstream is PlanUnits for the wanted units, and all whose outputs they read, directly or not.
func (p *Project) PlanWithUpstream(ctx context.Context, wanted func(*index.Unit) bool, progress func(done, total int)) (Group, error) {
	// Only its plan may tell which states a unit reads, so planning goes on until no more turn up.
	read := map[unit.StateID]bool{}
	for {
		known := maps.Clone(read)
		isNeeded := func(u *index.Unit) bool {
			return wanted(u) || slices.ContainsFunc(u.States, func(state unit.StateID) bool { return known[state] })
		}
		group, err := p.PlanUnits(ctx, func(x *index.Index) []*index.Unit { return Upstream(x, Where(x, isNeeded)) }, progress)
		if err != nil {
			return Group{}, err
		}
		for _, part := range group.Parts {
			for _, state := range part.Snapshot.Reads {
				read[state] = true
			}
		}
		if len(read) == len(known) {
			return group, nil
		}
	}
}

// Listed returns the group that the last PlanUnits planned, as it is now.
func (p *Project) Listed() Group {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.listedGroup()
}

// countDone needs p.mu held, as does listedGroup.
func (p *Project) countDone() (done, total int) {
	for _, m := range p.members {
		if m.reached {
			total++
			if m.isSettled() {
				done++
			}
		}
	}
	return done, total
}

// listedGroup has the listed units upstream first, and otherwise in order.
func (p *Project) listedGroup() Group {
	g, placed := p.newGroupBuilder(), map[*Member]bool{}
	var place func(*Member)
	place = func(m *Member) {
		if placed[m] {
			return
		}
		placed[m] = true
		for _, up := range m.upstreams {
			place(up)
		}
		g.add(m)
	}
	for _, m := range slices.SortedFunc(slices.Values(p.members), compareIDs) {
		if m.reached {
			place(m)
		}
	}
	return g.finish(nil)
}
