package project

import (
	"context"
	"errors"
	"maps"
	"slices"

	"planls/internal/project/index"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// These calls are for a command, which plans the saved files once.

// Plan plans one unit, and keeps it in view. Its only error is ctx's.
func (p *Project) Plan(ctx context.Context, id unit.ID) (*Snapshot, error) {
	return p.View(id, nil).Settle(ctx)
}

// ErrNoRepository is the error of asking for the base of a folder that can have none.
var ErrNoRepository = errors.New("this folder is in no git repository, so there is no base to compare it with")

func trialOf(revision *git.Revision, upstreams map[unit.StateID]*unit.Upstream) unit.Trial {
	return unit.Trial{Files: revision.Over(vfs.NewDisk(vfs.Options{})), Committed: true, Upstreams: upstreams}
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
	g, placed := p.newGathering(), map[*Member]bool{}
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
	byID := func(a, b *Member) int { return a.resolvedID().Compare(b.resolvedID()) }
	for _, m := range slices.SortedFunc(slices.Values(p.members), byID) {
		if m.reached {
			place(m)
		}
	}
	return g.finish(nil)
}
