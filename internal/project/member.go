package project

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"planls/internal/project/index"
	"planls/internal/unit"
	"planls/internal/unit/backend"
	"planls/internal/vfs"
	"planls/internal/vfs/watch"
)

// maxUnasked is how many units may fetch their states though the user has neither opened nor asked for them.
const maxUnasked = 25

// ErrReleased is the error of waiting on a unit that is no longer planned.
var ErrReleased = errors.New("the root is no longer open")

// A Member is a unit that is planned on every change. It is safe for concurrent use.
type Member struct {
	project *Project
	// id is as it was asked for, so no environment stands for the automatic one.
	id unit.ID
	// kind is nil if the folder decides. A member that has one stands alone, outside the index and its edges.
	kind unit.Kind
	// life ends when the member is released.
	life context.Context
	end  context.CancelFunc
	// worker is for the step under way alone.
	worker *worker
	// evaluated and activity say how far the plan under way has come.
	evaluated atomic.Int64
	activity  atomic.Value

	// The rest is guarded by project.mu.

	// views counts the calls of View that have not been undone, and reached says that an open file reaches it.
	views   int
	reached bool
	// consulted counts the requests for a fix that need its plan.
	consulted int
	// asked says that the user has asked for it. admitted says that it may fetch, counted that it is then among
	// the unasked, and refused that it wanted to and was not let.
	asked, admitted, counted, refused bool
	// idle releases the member. It is set while nothing needs it.
	idle *time.Timer

	// wanted counts the changes signalled, and planned is its value when the inputs of latest were taken.
	wanted, planned uint64
	latest          *Snapshot
	// early is a part of the plan for the value earlyFor of wanted. It is nil once that is finished.
	early    *Snapshot
	earlyFor uint64
	inView   stretch
	// news and changes are what the next step has to take in.
	news    unit.News
	changes watch.Changes
	// stepping says that a step is under way. cancel is set if that is a plan.
	stepping bool
	cancel   context.CancelFunc
	// disk is what its plans read, or nil. kept is the size of the plan whose engine it has kept.
	disk *vfs.Disk
	kept int

	// closed says that it has been released, and that its work has ended since.
	closed bool

	edges
	comparing comparing
}

// A stretch is the part of an open file that is in view, in bytes. It need not be exact.
type stretch struct {
	path     string
	from, to int
}

// View has a unit planned before all others, until Leave is called. Kind is nil but for a saved plan.
func (p *Project) View(id unit.ID, kind unit.Kind) *Member {
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.member(id, kind)
	m.views++
	m.ask()
	m.signal(0)
	p.demand()
	return m
}

// Leave undoes one View. With forGood, the member is not kept warm for a while, unless something else needs it.
func (m *Member) Leave(forGood bool) {
	p := m.project
	p.mu.Lock()
	defer p.mu.Unlock()
	m.views--
	p.demand()
	if forGood && !m.isActive() {
		p.release(m)
	}
}

// member returns the one for an ID, which it starts if need be. The caller holds p.mu.
func (p *Project) member(id unit.ID, kind unit.Kind) *Member {
	if at := slices.IndexFunc(p.members, func(m *Member) bool { return m.id == id && m.kind == nil }); at >= 0 && kind == nil {
		return p.members[at]
	}
	m := &Member{project: p, id: id, kind: kind, wanted: 1}
	m.life, m.end = context.WithCancel(p.life)
	m.worker = newWorker(m)
	if p.life.Err() == nil {
		p.members = append(p.members, m)
	}
	return m
}

// release ends a member. The caller holds p.mu.
func (p *Project) release(m *Member) {
	if !slices.Contains(p.members, m) {
		return
	}
	m.stopIdling()
	m.end()
	if m.counted {
		p.unasked--
	}
	p.members = slices.DeleteFunc(p.members, func(other *Member) bool { return other == m })
	m.closeOnceIdle()
}

// closeOnceIdle closes a member that has been released, unless work is left that will. The caller holds project.mu.
func (m *Member) closeOnceIdle() {
	if m.life.Err() != nil && !m.stepping && !m.comparing.running && !m.closed {
		m.closed = true
		m.project.running.Go(m.close)
	}
}

func (m *Member) close() {
	m.worker.close()
	if released := m.project.opts.Released; released != nil {
		released(m)
	}
}

func (m *Member) stopIdling() {
	if m.idle != nil {
		m.idle.Stop()
		m.idle = nil
	}
}

// ID returns the unit as it was asked for.
func (m *Member) ID() unit.ID { return m.id }

// IsReleased reports whether the unit is no longer planned. That holds before Options.Released is called.
func (m *Member) IsReleased() bool { return m.life.Err() != nil }

// Label returns what the unit is called.
func (m *Member) Label() index.Label {
	m.project.mu.Lock()
	defer m.project.mu.Unlock()
	return m.label()
}

// signal asks for a new plan in place of the one under way. The caller holds project.mu, and dispatches.
func (m *Member) signal(news unit.News) {
	m.wanted++
	m.news |= news
	if m.cancel != nil {
		m.cancel()
	}
	m.interruptBase()
}

// Tell passes news on, and has the disk looked at again.
func (m *Member) Tell(news unit.News) {
	p := m.project
	p.mu.Lock()
	defer p.mu.Unlock()
	m.changes.Unknown = true
	m.signal(news)
	p.dispatch()
}

// Reload has the member fetch all anew. Unless the user has asked for it by name, the limit on fetches still holds.
func (m *Member) Reload(byName bool) {
	if byName {
		m.project.mu.Lock()
		m.ask()
		m.project.mu.Unlock()
	}
	m.Tell(unit.Reload)
}

// ask lets the member fetch, whatever the limit. The caller holds project.mu.
func (m *Member) ask() {
	if m.refused {
		m.refused = false
		m.signal(unit.SetupChanged)
	}
	m.asked = true
}

func (m *Member) wake() {
	p := m.project
	p.mu.Lock()
	defer p.mu.Unlock()
	m.comparing.outdated = true // what has arrived is most often a state
	m.signal(0)
	p.dispatch()
}

// gate implements backend.Gate.
type gate struct{ member *Member }

func (g gate) Admits() bool {
	m, p := g.member, g.member.project
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.opts.Offline:
	case m.asked || !p.opts.Editor || p.listed != nil && m.reached:
		m.admitted = true
	case !m.admitted && m.reached && p.unasked < maxUnasked && m.life.Err() == nil:
		m.admitted, m.counted = true, true
		p.unasked++
	}
	m.refused = !m.admitted
	return m.admitted
}

func (g gate) Pulls() *backend.Pulls { return &g.member.project.pulls }

func (g gate) Enter(ctx context.Context) (leave func(), err error) {
	m, p := g.member, g.member.project
	p.mu.Lock()
	awaited := m.views > 0 || !p.opts.Editor
	p.mu.Unlock()
	return p.turns.Enter(ctx, awaited)
}

// Latest returns the newest snapshot, or nil before the first, and whether it covers every change that is known.
func (m *Member) Latest() (snapshot *Snapshot, current bool) {
	m.project.mu.Lock()
	defer m.project.mu.Unlock()
	return m.latest, m.planned == m.wanted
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

// Look says which part of an open file the user last looked at. It is planned before the rest.
func (m *Member) Look(path string, from, to int) {
	m.project.mu.Lock()
	defer m.project.mu.Unlock()
	m.inView = stretch{path, from, to}
}

// Progress returns how many instances and values the plan under way has dealt with, and what it is at, if it says.
func (m *Member) Progress() (evaluated int, activity string) {
	activity, _ = m.activity.Load().(string)
	return int(m.evaluated.Load()), activity
}

// Run runs a task, and cancels it if the member is released. The project's Close waits for it.
func (m *Member) Run(ctx context.Context, task unit.Task, dialog unit.Dialog) (*unit.Outcome, error) {
	p := m.project
	p.mu.Lock()
	if m.life.Err() != nil {
		p.mu.Unlock()
		return nil, ErrReleased
	}
	p.running.Add(1)
	p.mu.Unlock()
	defer p.running.Done()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(m.life, func() { cancel(ErrReleased) })()
	return task(ctx, dialog)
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
