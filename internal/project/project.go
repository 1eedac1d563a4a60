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
	"planls/internal/sys/delay"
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
	// diskVersion goes up whenever the disk may have changed.
	diskVersion atomic.Int64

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
	// typing runs from an edit that reaches over manyUnits until the next pause.
	typing delay.Timer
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
