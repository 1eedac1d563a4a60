package states

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"planls/internal/sys/bug"
	"planls/internal/unit/backend"
)

// A Fetcher runs the fetches of one planner.
type Fetcher struct {
	Gate backend.Gate
	// Wake is called when one has ended.
	Wake func()
	// Now tells the time.
	Now func() time.Time

	running sync.WaitGroup
}

func (f *Fetcher) since(t time.Time) time.Duration { return f.Now().Sub(t) }

// Wait returns once no fetch has a process or a private folder left. Cancel them first.
func (f *Fetcher) Wait() { f.running.Wait() }

// A Fetch is one run of the user's CLI.
type Fetch[T any] struct {
	// Cancel abandons it.
	Cancel context.CancelFunc

	// done is set after value and err are.
	done  atomic.Bool
	value T
	err   error
}

// Start runs a fetch when its turn comes.
func Start[T any](f *Fetcher, run func(context.Context) (T, error)) *Fetch[T] {
	ctx, cancel := context.WithCancel(context.Background())
	fetch := &Fetch[T]{Cancel: cancel}
	f.running.Go(func() {
		defer cancel()
		leave, err := f.Gate.Enter(ctx)
		if err != nil {
			return
		}
		fetch.value, fetch.err = bug.Try(func() (T, error) { return run(ctx) })
		leave()
		if ctx.Err() == nil {
			fetch.done.Store(true)
			f.Wake()
		}
	})
	return fetch
}

// Done reports whether the fetch has a result.
func (f *Fetch[T]) Done() bool { return f.done.Load() }

// Result may be called once the fetch is done.
func (f *Fetch[T]) Result() (T, error) { return f.value, f.err }
