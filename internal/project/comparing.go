package project

import (
	"context"
	"errors"
	"time"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/sys/bug"
	"planls/internal/unit"
	"planls/internal/vfs/git"
)

// An editor's project keeps the plan of each member's base. That is made beside the member's steps, and
// gives way to every edit. No edit outdates it.

// typingPause is how long the plan of a base waits once an edit has interrupted it, since another is likely to follow.
const typingPause = 250 * time.Millisecond

// A basePlan is what a member knows of its base. It is immutable.
type basePlan struct {
	comparison
	info BaseInfo
	// files is the unit.World.Base that it is of.
	files source.FS
	// marker is nil if nothing can be pending.
	marker *plan.Marker
	// offered is what the bases of its readers get.
	offered *unit.Upstream
}

// comparing is the part of a member that is about its base. It is guarded by Project.mu.
type comparing struct {
	// base is nil before the first. It stays in use while it is outdated, so that hints do not flicker.
	base     *basePlan
	outdated bool
	// running says that the next is being made, and stop cancels that.
	running bool
	stop    context.CancelFunc
	// interrupted says that the last attempt was cancelled.
	interrupted bool
}

// A baseJob is the inputs of one plan of a base.
type baseJob struct {
	snapshot *Snapshot
	id       string
	trial    unit.Trial
	// offers says that the outputs are passed on, and escaped that those of an upstream unit cannot be relied on.
	offers, escaped bool
	// pauses says that it waits for typingPause first.
	pauses bool
}

// The methods down to startBase need Project.mu held.

// lacksBase reports whether a plan of the base is due or under way.
func (m *Member) lacksBase() bool {
	c, s := &m.comparing, m.latest
	return c.running || s.isComparable() && (c.outdated || c.base == nil || c.base.files != s.baseFiles)
}

// mayStartBase reports whether a plan of the base is due, and waits for nothing.
func (m *Member) mayStartBase() bool {
	if m.comparing.running || m.planned < m.wanted || !m.isNeeded() || !m.lacksBase() {
		return false
	}
	for _, up := range m.upstreams {
		if up.planned < up.wanted || up.lacksBase() {
			return false
		}
	}
	return true
}

func (m *Member) interruptBase() {
	if m.comparing.running {
		m.comparing.stop()
	}
}

// setBase takes a base, which may be nil, and outdates those that rest on the last.
func (m *Member) setBase(next *basePlan) {
	last := m.comparing.base
	m.comparing.base = next
	if last == next || last != nil && next != nil && last.escapes == next.escapes && sameOutputs(last.offered, next.offered) {
		return
	}
	for _, reader := range m.readers {
		reader.comparing.outdated = true
	}
}

func (m *Member) startBase() {
	c := &m.comparing
	j := baseJob{snapshot: m.latest, id: m.label().ID, offers: !m.isSketch(), pauses: c.interrupted}
	j.trial = unit.Trial{Files: m.latest.baseFiles, Committed: true, Upstreams: map[unit.StateID]*unit.Upstream{}}
	j.trial.Last = m.views == 0 && m.kept == 0
	for _, up := range m.upstreams {
		if theirs := up.comparing.base; theirs != nil && theirs.offered != nil {
			j.escaped = j.escaped || theirs.escapes
			for _, state := range up.states() {
				j.trial.Upstreams[state] = theirs.offered
			}
		}
	}
	ctx, stop := context.WithCancel(m.life)
	c.running, c.stop, c.outdated = true, stop, false
	m.project.running.Go(func() {
		defer stop()
		m.replaceBase(ctx, j)
	})
}

// replaceBase plans the base, and publishes the latest snapshot anew unless an edit has come first.
func (m *Member) replaceBase(ctx context.Context, j baseJob) {
	p, c := m.project, &m.comparing
	next, err := bug.Try(func() (*basePlan, error) { return m.planBase(ctx, j) })
	if err != nil && ctx.Err() == nil {
		p.opts.Log.Error("planning the base failed", "root", m.id.Dir, "error", err)
	}
	if err != nil { // then nothing is pending, which errs on the safe side
		next = &basePlan{files: j.trial.Files}
	}
	marked := j.snapshot.comparedWith(next)

	p.mu.Lock()
	c.interrupted = ctx.Err() != nil
	shows := !c.interrupted && (marked.marked != j.snapshot.marked || marked.Base != j.snapshot.Base)
	if c.interrupted {
		c.outdated = true
	} else {
		m.setBase(next)
	}
	if shows {
		m.latest = marked
	}
	p.mu.Unlock()

	if shows && p.opts.Published != nil {
		p.opts.Published(m, marked)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	c.running = false
	m.closeOnceIdle()
	p.dispatch()
	p.announce()
}

func (m *Member) planBase(ctx context.Context, j baseJob) (*basePlan, error) {
	if j.pauses {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(typingPause):
		}
	}
	p, s := m.project, j.snapshot
	made := &basePlan{files: j.trial.Files}
	if _, err := s.checkout.base(); err != nil {
		if !errors.Is(err, git.ErrNoCommit) {
			made.info.Problem = err.Error()
		}
		return made, nil
	}
	base, err := s.Try(ctx, j.trial)
	if err != nil {
		return nil, err
	}
	made.base, made.info = base, s.checkout.info()
	if j.offers {
		made.offered = upstreamOf(j.id, s, base)
	}
	// Most bases have been applied, and then git need not look at the work tree.
	if !base.DoesAnything() {
		return made, nil
	}
	x, err := p.AwaitIndex(ctx)
	if err != nil {
		return nil, err
	}
	delta, err := p.DeltaOf(m.id.Dir)
	made.escapes = j.escaped || x == nil || err != nil || delta.escapes(x, delta.past(x), m.id)
	if !made.escapes {
		made.marker = plan.NewMarker(base)
	}
	return made, nil
}
