package backend

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// maxFetches is how many CLIs fetch states at once, in the whole process.
const maxFetches = 4

// A Gate is one unit's way to the network.
type Gate interface {
	// Admits reports whether the unit may fetch anything. Once it has said so, it always does.
	Admits() bool
	// Enter waits for a turn to run the CLI. Its only error is ctx's.
	Enter(ctx context.Context) (leave func(), err error)
	// Pulls returns the fetches that the unit shares with others, or nil.
	Pulls() *Pulls
}

// Turns limits the fetches that are under way at once. It is safe for concurrent use.
type Turns struct {
	// background has one place fewer than all, so that what the user is waiting for finds one free.
	all, background *semaphore.Weighted
}

// NewTurns returns turns of which none is taken.
func NewTurns() *Turns {
	return &Turns{all: semaphore.NewWeighted(maxFetches), background: semaphore.NewWeighted(maxFetches - 1)}
}

// Enter is Gate.Enter. Awaited says that the user is waiting for this fetch.
func (t *Turns) Enter(ctx context.Context, awaited bool) (leave func(), err error) {
	var background int64
	if !awaited {
		background = 1
		if err := t.background.Acquire(ctx, background); err != nil {
			return nil, err
		}
	}
	if err := t.all.Acquire(ctx, 1); err != nil {
		t.background.Release(background)
		return nil, err
	}
	return func() {
		t.all.Release(1)
		t.background.Release(background)
	}, nil
}
