package pool

import (
	"cmp"
	"math"
	"sync"
	"time"

	"planls/internal/provider/fleet"
	"planls/internal/provider/memo"
	"planls/internal/provider/unchanged"
)

const (
	defaultProcesses = 16
	defaultMemory    = 2 << 30
	defaultIdle      = 15 * time.Minute
	defaultDeadline  = 30 * time.Second
	maxConnected     = 4

	replyCapacity = 128 << 20
	// Enough answers are kept for a few versions of every object in state, and for some thousands of
	// new ones. Beyond that, a day of typing would only make memory grow.
	repliesPerObject, spareReplies = 8, 4000
)

// Limits bound the provider processes of all units together. A field that is zero has a default.
type Limits struct {
	// Processes is how many may run at once.
	Processes int
	// Memory is how many bytes they may be expected to take. One process may always run.
	Memory int64
	// Idle is how long a process lasts without a call. It starts again when it is next needed.
	Idle time.Duration
	// Deadline is the time allowed for one call.
	Deadline time.Duration
}

// Shared holds what the pools of a program have in common: provider processes, schemas and
// remembered answers. It is safe for concurrent use.
type Shared struct {
	// online runs the connected providers apart, so that a slow network never holds up a keystroke.
	offline, online *fleet.Fleet
	// replies is keyed by build, surroundings, setup and request.
	replies *memo.Cache[fleet.Reply]
	builds  *builds

	// mu guards the rest.
	mu sync.Mutex
	// objects is the number of objects in the states of all open pools.
	objects int
	// stores holds each store of unchanged answers that has been needed, or nil if it could not be opened.
	stores map[storePlace]*unchanged.Store
}

type storePlace struct{ cacheDir, keyDir string }

// NewShared starts nothing. The caller must close the result.
func NewShared(limits Limits) *Shared {
	budget := fleet.Options{
		MaxProcesses: cmp.Or(limits.Processes, defaultProcesses),
		MaxMemory:    cmp.Or(limits.Memory, defaultMemory),
		Idle:         cmp.Or(limits.Idle, defaultIdle),
		Deadline:     cmp.Or(limits.Deadline, defaultDeadline),
	}
	connected := budget
	connected.MaxProcesses, connected.MaxMemory = min(budget.MaxProcesses, maxConnected), math.MaxInt64
	return &Shared{
		offline: fleet.New(budget), online: fleet.New(connected), replies: newReplies(), builds: newBuilds(),
		stores: map[storePlace]*unchanged.Store{},
	}
}

// storeIn returns nil if there is no store to be had, which only makes the next run slower.
func (s *Shared) storeIn(cacheDir, keyDir string) *unchanged.Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	place := storePlace{cacheDir, keyDir}
	if _, tried := s.stores[place]; !tried {
		s.stores[place], _ = unchanged.Open(cacheDir, keyDir)
	}
	return s.stores[place]
}

func newReplies() *memo.Cache[fleet.Reply] {
	return memo.New(replyCapacity, func(r fleet.Reply) int { return cap(r.Body) })
}

// addObjects makes room for answers about more objects, or fewer.
func (s *Shared) addObjects(more int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects += more
	s.replies.KeepAtMost(spareReplies + repliesPerObject*s.objects)
}

// Calls returns how many calls have really been sent to offline plugins, by their names in protocol 6,
// such as "PlanResourceChange". "Start" counts the processes started.
func (s *Shared) Calls() map[string]int { return s.offline.Counts() }

// Processes returns how many plugin processes there are.
func (s *Shared) Processes() int { return s.offline.Processes() + s.online.Processes() }

// Close ends every process, and removes their temporary folders, before it returns. Calls through
// pools that are still open fail.
func (s *Shared) Close() {
	s.offline.Close()
	s.online.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, store := range s.stores {
		if store != nil {
			store.Close()
		}
	}
}
