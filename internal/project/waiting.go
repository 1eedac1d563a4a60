package project

import (
	"context"
	"slices"
)

// announce wakes those who wait. The caller holds p.mu.
func (p *Project) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}

// await waits until done, which is called with p.mu held, reports true. It ends early with life.
func (p *Project) await(ctx, life context.Context, done func() bool) error {
	p.mu.Lock()
	for !done() {
		changed := p.changed
		p.mu.Unlock()
		select {
		case <-changed:
		case <-life.Done():
			return ErrReleased
		case <-ctx.Done():
			return ctx.Err()
		}
		p.mu.Lock()
	}
	p.mu.Unlock()
	return nil
}

// AwaitBackground waits until each unit that is out of view has been planned or ctx ends, and says how many have.
func (p *Project) AwaitBackground(ctx context.Context) (done, total int) {
	_ = p.await(ctx, p.life, func() bool { // the numbers say how it ended
		done, total = 0, 0
		for _, m := range p.members {
			if m.reached && m.views == 0 {
				total++
				if m.planned == m.wanted && !m.latest.State.Fetching {
					done++
				}
			}
		}
		return done == total
	})
	return done, total
}

// Wait returns a snapshot that covers every edit received before the call.
func (m *Member) Wait(ctx context.Context) (*Snapshot, error) { return m.wait(ctx, false) }

// WaitForView is like Wait, but it may return a snapshot in which only what is in view is up to date. That has a
// plan, in which the rest is stale, and buffers, but neither problems nor causes.
func (m *Member) WaitForView(ctx context.Context) (*Snapshot, error) { return m.wait(ctx, true) }

func (m *Member) wait(ctx context.Context, takesEarly bool) (snapshot *Snapshot, err error) {
	var wanted uint64
	err = m.project.await(ctx, m.life, func() bool {
		if wanted == 0 {
			wanted = m.wanted
		}
		switch {
		case m.planned >= wanted:
			snapshot = m.latest
		case takesEarly && m.earlyFor >= wanted:
			snapshot = m.early
		}
		return snapshot != nil
	})
	return snapshot, err
}

// Settle returns a snapshot that covers every edit, every change on disk and every fetch that is under way.
// By then the index and all other units that are needed are up to date as well.
func (m *Member) Settle(ctx context.Context) (snapshot *Snapshot, err error) {
	p := m.project
	if p.opts.Editor {
		p.Recheck(0)
	}
	err = p.await(ctx, m.life, func() bool {
		snapshot = m.latest
		return m.life.Err() == nil && m.isSettled() && p.isSettled()
	})
	return snapshot, err
}

// isSettled needs project.mu held, as does the project's.
func (m *Member) isSettled() bool {
	return m.planned == m.wanted && !m.stepping && !m.changes.Any() && !m.latest.State.Fetching && !m.lacksBase()
}

func (p *Project) isSettled() bool {
	return !p.indexer.busy && !slices.ContainsFunc(p.members, func(m *Member) bool { return m.isNeeded() && !m.isSettled() })
}

// WaitForAll is like Wait, but it also waits for the first index and for the other units that are needed.
func (m *Member) WaitForAll(ctx context.Context) (*Snapshot, error) {
	p := m.project
	snapshot, err := m.Wait(ctx)
	if err != nil {
		return nil, err
	}
	// If they are not ready in time, a group says so.
	_ = p.await(ctx, m.life, func() bool {
		isDue := func(other *Member) bool { return other != m && other.isNeeded() && other.planned < other.wanted }
		return (p.indexer.index != nil || !p.indexer.busy) && !slices.ContainsFunc(p.members, isDue)
	})
	return snapshot, nil
}
