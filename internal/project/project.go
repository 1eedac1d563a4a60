// Package project plans the units of a repository: those in view first, then all that the open files
// reach, upstream first, with planned outputs flowing from each to those that read them.
//
// Each unit that is being planned is a Member. At most one step of a member runs at a time, on a goroutine of
// its own. It takes the newest inputs, drops those in between, and publishes an immutable Snapshot. An edit
// only replaces the buffers and signals. The project knows no editor, and no kind of unit.
package project

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"planls/internal/project/index"
	"planls/internal/provider/pool"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/vfs/watch"
)

// Options configure a Project. The callbacks are called on any goroutine, several at once, and with no lock held.
type Options struct {
	Env   environ.Env
	Flags unit.Flags
	// IsAsked, if set, says which units the command is about. Others are planned only for their outputs, and so
	// get neither the variables among Flags nor Destroy.
	IsAsked func(unit.ID) bool
	Log     *slog.Logger
	// Editor says that the disk is watched, and that states are fetched unasked only up to a limit.
	Editor bool
	// Offline says that no state is fetched.
	Offline bool
	// Base is the revision whose merge base with HEAD is the base. The default is the default branch.
	Base string
	// Access says what may be done in a folder. What it reads through disk is watched. If it is nil, anything may.
	Access func(disk *vfs.Disk, dir string) Access
	// IdleTime is how long a member stays warm once nothing needs it. Zero means two minutes.
	IdleTime time.Duration
	// TimeStep is how often an editor's units hear that time has passed. Zero means five minutes.
	TimeStep time.Duration
	// Now stands in for time.Now, if it is set.
	Now func() time.Time

	// Published is called with each snapshot. An early one may arrive after the whole one that follows it.
	Published func(*Member, *Snapshot)
	// Indexed is called when there is a new index, before any who wait for it go on.
	Indexed func()
	// Progressed is called when a member's Activity may have changed. It must not block.
	Progressed func()
	// Released is called after a member's last Published.
	Released func(*Member)
}

// Access is what a unit may do.
type Access struct {
	// Untrusted is as in unit.Spec. If it is set, nothing is read outside Confinement.
	Untrusted   string
	Confinement []string
	// Scope is as in unit.Site.
	Scope []string
}

// A Project is safe for concurrent use.
type Project struct {
	opts      Options
	providers *pool.Shared
	turns     *backend.Turns
	pulls     backend.Pulls
	// watcher is nil outside an editor.
	watcher *watch.Watcher
	// life ends with the project, and running counts the goroutines that it has started.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// steps hands work to a goroutine that is waiting for some.
	steps chan func()
	// looks counts the times that the disk may have changed.
	looks atomic.Int64

	// mu guards the fields below, and those of each Member that say so. It is never held across I/O.
	mu      sync.Mutex
	buffers *vfs.Buffers
	// members is in the order in which they were started.
	members []*Member
	// changed is closed and replaced whenever something that may be waited for has happened.
	changed chan struct{}
	indexer indexer
	// reach holds, for each open file, the members that the index says may read it.
	reach map[string][]*Member
	// listed, if set, picks further units to plan.
	listed    func(*index.Index) []*index.Unit
	checkouts map[string]*checkout
	// unasked counts the members that have been let fetch though nobody asked for them.
	unasked int
	// typing is set from an edit that reaches a crowd of units until the next pause.
	typing *time.Timer
}

// New returns a project that has read nothing yet. The caller must close it.
func New(opts Options) *Project {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.IdleTime = cmp.Or(opts.IdleTime, 2*time.Minute)
	opts.TimeStep = cmp.Or(opts.TimeStep, 5*time.Minute)
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Access == nil {
		opts.Access = func(_ *vfs.Disk, dir string) Access { return Access{Scope: target.Scope(dir, nil)} }
	}
	p := &Project{
		steps: make(chan func()), opts: opts, providers: pool.NewShared(pool.Limits{}), turns: backend.NewTurns(),
		buffers: &vfs.Buffers{}, changed: make(chan struct{}), checkouts: map[string]*checkout{},
	}
	p.life, p.end = context.WithCancel(context.Background())
	if opts.Editor {
		p.watcher = watch.New()
		p.running.Go(p.watch)
		p.running.Go(p.watchTime)
	} else {
		p.pulls.Recent = time.Hour // a command's units all go by one reading of each state
	}
	return p
}

// Close releases every member, and returns when all processes have ended.
func (p *Project) Close() {
	p.mu.Lock()
	p.end()
	for _, m := range slices.Clone(p.members) {
		p.release(m)
	}
	p.mu.Unlock()
	p.running.Wait()
	p.providers.Close()
	for _, c := range p.allCheckouts() {
		c.repository.Close()
	}
	if p.watcher != nil {
		p.watcher.Close()
	}
}

// Processes returns how many provider processes there are.
func (p *Project) Processes() int { return p.providers.Processes() }

// Edit replaces the buffers after the text of one open file has changed.
func (p *Project) Edit(buffers *vfs.Buffers, path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, _ := p.buffers.Get(path)
	p.buffers = buffers
	edited, _ := buffers.Get(path)
	reached := 0
	for _, m := range p.members {
		// The last plan may have read the disk in place of an unmodified buffer.
		reads := m.latest.readsReal(edited.Real) || before.Unmodified && m.disk != nil && m.disk.DependsOn(edited.Real)
		// A plan under way may be reading the file for the first time.
		if reads || m.cancel != nil || m.views > 0 && m.latest != nil && m.latest.Plan == nil {
			m.signal(0)
			reached++
		}
	}
	if reached > crowd {
		p.awaitPause()
	}
	p.dispatch()
}

// Reopen replaces the buffers after a file, given by its real path, has been opened or closed.
func (p *Project) Reopen(buffers *vfs.Buffers, resolved string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers = buffers
	p.looks.Add(1)
	for _, m := range p.members {
		if m.views > 0 || m.cancel != nil || m.disk != nil && m.disk.DependsOn(resolved) {
			// The editor may have saved the file just now, and the watcher not have told yet.
			m.changes.Merge(watch.Changes{Paths: map[string]bool{resolved: true}})
			m.signal(0)
		}
	}
	p.reindex(watch.Changes{Unknown: true})
	p.demand()
}

// Save replaces the buffers after some have been found on disk, and looks at the disk again.
func (p *Project) Save(buffers *vfs.Buffers) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers = buffers
	p.recheck(0)
}

// Recheck looks at the disk again, for where the file system reports no changes, and passes some news on.
func (p *Project) Recheck(news unit.News) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recheck(news)
}

// Resume is for a client that tells of no edit. It replaces the buffers, and has every plan from now on see the
// disk and the base as they are.
func (p *Project) Resume(buffers *vfs.Buffers, news unit.News) {
	p.awaitGit()
	for _, c := range p.allCheckouts() {
		c.refresh(watch.Changes{Unknown: true}) // every member is signalled below
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers = buffers
	for _, m := range p.members {
		m.signal(news)
	}
	p.recheck(0)
}

// recheck is Recheck with p.mu held. With no news, a member that is out of view is planned again only if the disk differs.
func (p *Project) recheck(news unit.News) {
	p.looks.Add(1)
	for _, m := range p.members {
		m.changes.Unknown = true
		if m.views > 0 || news != 0 {
			m.signal(news)
		}
	}
	p.reindex(watch.Changes{Unknown: true})
	p.dispatch()
}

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
