package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"planls/internal/provider/offline"
	"planls/internal/provider/plugin"
)

// A worker is one process with its sandbox.
type worker struct {
	host *Host
	// life ends when the worker is retired, which kills the process.
	life   context.Context
	retire context.CancelFunc

	// Set once under Fleet.mu when the process is ready, and only then is the worker leased.
	process *plugin.Process
	sandbox *offline.Sandbox

	// Guarded by Fleet.mu.
	setup  *offline.Setup // nil while blank
	leases int            // a leased worker is never evicted
	// tenants counts the leases that rely on setup, and callers holds those who have and are not at rest.
	tenants   int
	callers   map[*Caller]bool
	forgotten bool
	lastUsed  time.Time // when the last lease ended, or else when the process became ready

	// gate admits calls: each takes one unit, or all of them to be alone with the process.
	gate *semaphore.Weighted
	// described says that the process has been asked for its schema.
	described atomic.Bool
	// configured is the answer to Configure, stored while alone with the process.
	configured atomic.Pointer[Reply]
	// begun and ended count calls, so that one can tell whether another overlapped it.
	begun, ended atomic.Uint64
}

func (w *worker) serves(setup *offline.Setup) bool { return w.setup != nil && w.setup.Key == setup.Key }

// awaited reports whether a lease is about to claim the worker. Evicting it would let two hosts take
// turns at starting processes that neither gets to use.
func (w *worker) awaited() bool { return w.setup == nil && w.host.waiting > 0 }

func (w *worker) evictable() bool { return w.process != nil && w.leases == 0 && !w.awaited() }

// lease returns a ready worker that has or will take setup, or any worker if setup is nil. The
// caller must release it.
func (h *Host) lease(ctx context.Context, caller *Caller, setup *offline.Setup) (*worker, error) {
	f := h.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	for ctx.Err() == nil {
		if w, err := h.tryLease(setup); w != nil || err != nil {
			if w != nil && setup != nil && caller != nil {
				w.callers[caller] = true
			}
			return w, err
		}
		h.waiting++
		changed := f.changed
		f.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		f.mu.Lock()
		h.waiting--
	}
	f.signal() // A worker may be awaited no longer.
	return nil, ctx.Err()
}

// tryLease returns neither a worker nor an error if the caller should wait.
//
// A process takes its setup only once it is ready, and a host starts one at a time. So when someone
// types in a provider block, the process that one keystroke started serves a later keystroke.
func (h *Host) tryLease(setup *offline.Setup) (*worker, error) {
	f := h.fleet
	if f.closed || h.closed {
		return nil, ErrClosed
	}
	if slices.ContainsFunc(f.workers, func(w *worker) bool { return w.process != nil && w.process.Exited() }) {
		f.sweep()
	}
	var match, blank, spare, idle *worker
	starting := false
	for _, w := range f.workers {
		switch {
		case w.host != h:
		case w.process == nil:
			starting = true
		case setup == nil || w.serves(setup):
			match = w
		case w.setup == nil:
			blank = w
		case !h.program.Reconfigurable || w.tenants > 0:
		case len(w.callers) == 0 || w.forgotten:
			spare = cmp.Or(spare, w)
		case !f.fits(h.program.memory()):
			idle = cmp.Or(idle, w)
		}
	}
	if starting { // The fleet only looks full.
		idle = nil
	}
	if free := cmp.Or(blank, spare, idle); match == nil && free != nil {
		free.take(setup)
		match = free
	}
	if match != nil {
		match.leases++
		if setup != nil {
			match.tenants++
		}
		match.forgotten = match.forgotten && setup == nil
		f.workers = append(slices.DeleteFunc(f.workers, func(w *worker) bool { return w == match }), match)
		return match, nil
	}
	if err := h.starts.holding(); err != nil || starting {
		return nil, err
	}
	if f.makeRoom(h.program.memory()) {
		h.start()
	}
	return nil, nil
}

// take has the next call configure the worker with setup. No lease may rely on the one that it has.
func (w *worker) take(setup *offline.Setup) {
	w.setup, w.callers = setup, map[*Caller]bool{}
	w.configured.Store(nil)
}

// makeRoom reports whether another process may start, having evicted idle ones if need be.
func (f *Fleet) makeRoom(memory int64) bool {
	for !f.fits(memory) {
		i := slices.IndexFunc(f.workers, (*worker).evictable)
		if i < 0 {
			return false
		}
		oldest := f.workers[i]
		f.retireAll(func(w *worker) bool { return w == oldest })
	}
	return true
}

func (f *Fleet) fits(memory int64) bool {
	for _, w := range f.workers {
		memory += w.host.program.memory()
	}
	return len(f.workers) == 0 || len(f.workers) < f.opts.MaxProcesses && memory <= f.opts.MaxMemory
}

func (f *Fleet) release(w *worker, setup *offline.Setup) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w.leases--
	if setup != nil {
		w.tenants--
	}
	w.lastUsed = time.Now()
	if w.leases == 0 {
		f.sweep()
	}
}

func (f *Fleet) discard(bad *worker) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.retireAll(func(w *worker) bool { return w == bad })
}

// start adds a worker, whose goroutine owns the process and the sandbox to the end.
func (h *Host) start() {
	f := h.fleet
	w := &worker{host: h, gate: semaphore.NewWeighted(maxCalls)}
	w.life, w.retire = context.WithCancel(context.Background())
	f.workers = append(f.workers, w)
	f.counts["Start"]++
	f.background.Go(func() {
		if err := w.run(); err != nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			h.starts.fail(err, afterFailedStart)
			f.retireAll(func(other *worker) bool { return other == w })
		}
	})
}

// run returns when the worker is retired, or with the reason why it did not start.
func (w *worker) run() error {
	h, f := w.host, w.host.fleet
	executable, err := h.program.Locate()
	if err != nil {
		return err
	}
	sandbox, err := h.program.Profile.NewSandbox()
	if err != nil {
		return err
	}
	defer sandbox.Close()
	process, err := plugin.Start(w.life, executable, cmp.Or(h.program.Dir, sandbox.Home()), sandbox.Env(h.program.Env))
	if err != nil {
		return err
	}
	defer process.Stop()

	f.mu.Lock()
	w.process, w.sandbox = process, sandbox
	w.lastUsed = time.Now()
	h.starts = backoff{}
	f.signal()
	f.mu.Unlock()
	for wait := f.opts.Idle; ; wait = w.retireIfIdle() {
		select {
		case <-w.life.Done():
			return nil
		case <-time.After(wait):
		}
	}
}

// retireIfIdle returns how long it will be before the worker could next have been idle for too long.
func (w *worker) retireIfIdle() time.Duration {
	f := w.host.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	if !w.evictable() {
		return f.opts.Idle
	}
	if left := f.opts.Idle - time.Since(w.lastUsed); left > 0 {
		return left
	}
	f.retireAll(func(other *worker) bool { return other == w })
	return f.opts.Idle
}
