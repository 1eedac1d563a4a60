// Package fleet supervises provider processes: it starts them on demand, shares them between calls,
// keeps them within a budget, ends idle ones, and replaces those that crash or hang.
//
// A process is blank when it starts. Most take at most one configuration in their life, and the rest
// one at a time. Calls that need no configuration go to any process, so a provider usually has just one.
package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"planls/internal/provider/offline"
)

// maxCalls is how many calls may be under way at once, as in the CLIs.
const maxCalls = 10

// ErrClosed is the failure of a call to a host or fleet that has been closed.
var ErrClosed = errors.New("was shut down")

// Options are the limits of a fleet.
type Options struct {
	MaxProcesses int
	// MaxMemory bounds the sum of the processes' expected sizes, in bytes. One process may exceed it.
	MaxMemory int64
	// Idle is how long a process lasts after its last call.
	Idle time.Duration
	// Deadline is the time allowed for one call, once it is sent.
	Deadline time.Duration
}

// A Program is a provider, with how its processes are run.
type Program struct {
	// Locate returns the executable. It is called for each start, and may take its time.
	Locate func() (string, error)
	// SchemaOptional reports whether a new process can do without being asked for its schema first.
	SchemaOptional func() bool
	// Size is that of the executable, in bytes.
	Size    int64
	Profile *offline.Profile
	// Dir is the working folder, or "" for the process's own empty home.
	Dir string
	// Env is the user's environment, of which an offline process gets next to nothing.
	Env        []string
	CLIVersion string
	// Deferral says whether the provider may put changes off.
	Deferral bool
	// Reconfigurable says that a process which nobody is using may be given another configuration.
	Reconfigurable bool
}

// memory is what a process is expected to take for itself, apart from the code that it shares with
// others. It has to be known before the process starts, and grows with the number of resource types.
func (p Program) memory() int64 { return 16<<20 + p.Size/8 }

// A Fleet is safe for concurrent use.
type Fleet struct {
	opts       Options
	slots      *semaphore.Weighted
	background sync.WaitGroup // one count for each worker, until its process and sandbox are gone

	// mu also guards the fields of hosts and workers that say so.
	mu      sync.Mutex
	workers []*worker     // the least recently used first
	changed chan struct{} // closed and replaced whenever a waiting lease might now succeed
	counts  map[string]int
	closed  bool
}

// New returns a fleet with no process.
func New(opts Options) *Fleet {
	return &Fleet{opts: opts, slots: semaphore.NewWeighted(maxCalls), changed: make(chan struct{}), counts: map[string]int{}}
}

// Counts returns how many calls of each method have been sent, and under "Start" how many processes
// have been started.
func (f *Fleet) Counts() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.counts)
}

// Processes returns how many processes are running or starting.
func (f *Fleet) Processes() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.workers)
}

// Close ends every process and waits for that. Calls under way fail.
func (f *Fleet) Close() {
	f.mu.Lock()
	f.closed = true
	f.retireAll(func(*worker) bool { return true })
	f.mu.Unlock()
	f.background.Wait()
}

// A Caller is one source of calls. The processes that it has used keep their configurations for it until it
// rests, as long as there is room for others.
type Caller struct{ fleet *Fleet }

// Caller returns one that is at rest.
func (f *Fleet) Caller() *Caller { return &Caller{f} }

// Rest lasts until the next call.
func (c *Caller) Rest() {
	c.fleet.mu.Lock()
	defer c.fleet.mu.Unlock()
	for _, w := range c.fleet.workers {
		delete(w.callers, c)
	}
	c.fleet.signal()
}

// A Host is the processes of one program.
type Host struct {
	fleet   *Fleet
	program Program

	// Guarded by Fleet.mu.
	closed  bool
	waiting int // leases
	starts  backoff
	faults  map[subject]*backoff // an entry lasts until a call about its subject succeeds
}

// Host starts nothing.
func (f *Fleet) Host(program Program) *Host {
	return &Host{fleet: f, program: program, faults: map[subject]*backoff{}}
}

// Warm returns once the host has a process, or cannot get one.
func (h *Host) Warm(ctx context.Context) {
	if w, err := h.lease(ctx, nil, nil); err == nil {
		h.fleet.release(w, nil)
	}
}

// Forget says that no more calls are expected with a setup, so that its process can go.
func (h *Host) Forget(setup *offline.Setup) {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	for _, w := range h.fleet.workers {
		if w.host == h && w.serves(setup) {
			w.forgotten = true
		}
	}
	h.fleet.sweep()
}

// Close ends the host's processes without waiting. Calls under way fail.
func (h *Host) Close() {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	h.closed = true
	h.fleet.retireAll(func(w *worker) bool { return w.host == h })
}

// The methods below need Fleet.mu held.

func (f *Fleet) signal() {
	close(f.changed)
	f.changed = make(chan struct{})
}

// retireAll takes the chosen workers out of service, and has their processes killed.
func (f *Fleet) retireAll(chosen func(*worker) bool) {
	f.workers = slices.DeleteFunc(f.workers, func(w *worker) bool {
		if chosen(w) {
			w.retire()
		}
		return w.life.Err() != nil
	})
	f.signal()
}

// sweep retires the workers that have died, and idle ones whose setup was forgotten. A host's last
// worker stays, for validation and functions.
func (f *Fleet) sweep() {
	remaining := map[*Host]int{}
	for _, w := range f.workers {
		remaining[w.host]++
	}
	f.retireAll(func(w *worker) bool {
		if w.process != nil && w.process.Exited() || w.forgotten && w.leases == 0 && remaining[w.host] > 1 {
			remaining[w.host]--
			return true
		}
		return false
	})
}
