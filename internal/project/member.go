package project

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"planls/internal/project/index"
	"planls/internal/sys/delay"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/watch"
)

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
	// asked says that the user has opened it or asked for it, so that maxUnasked does not apply.
	asked bool
	// admitted says that it may fetch its state, and counted that it then counts towards maxUnasked.
	admitted, counted bool
	// refused says that it wanted to fetch and was not let, so it must be told when it may.
	refused bool
	// idle releases the member. It runs while nothing needs it.
	idle delay.Timer

	// wanted counts the changes signalled, and planned is its value when the inputs of latest were taken.
	wanted, planned uint64
	latest          *Snapshot
	// early is a part of the plan for the value earlyFor of wanted. It is nil once that is finished.
	early    *Snapshot
	earlyFor uint64
	// viewport is planned before the rest.
	viewport viewport
	// news and changes are what the next step has to take in.
	news    unit.News
	changes watch.Changes
	// stepping says that a step is under way. cancel is set if that is a plan.
	stepping bool
	cancel   context.CancelFunc
	// disk is what its plans read, or nil. kept is the size of the plan whose engine it has kept.
	disk *vfs.Disk
	kept int

	// foundEntry is what entry found in entryIndex. Each keystroke asks for it several times, of every member.
	foundEntry *index.Unit
	entryIndex *index.Index

	// closed says that it has been released, and that its work has ended since.
	closed bool

	edges
	comparing comparing
}

// A viewport is the part of an open file that is in view, in bytes. It need not be exact.
type viewport struct {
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
	m.idle.Stop()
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

// wake implements unit.Spec.Wake.
func (m *Member) wake() {
	p := m.project
	p.mu.Lock()
	defer p.mu.Unlock()
	m.comparing.outdated = true // what has arrived is most often a state
	m.signal(0)
	p.dispatch()
}

// Latest returns the newest snapshot, or nil before the first, and whether it covers every change that is known.
func (m *Member) Latest() (snapshot *Snapshot, current bool) {
	m.project.mu.Lock()
	defer m.project.mu.Unlock()
	return m.latest, m.planned == m.wanted
}

// SetViewport says which part of an open file the user last looked at. It is planned before the rest.
func (m *Member) SetViewport(path string, from, to int) {
	m.project.mu.Lock()
	defer m.project.mu.Unlock()
	m.viewport = viewport{path, from, to}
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
