package workspace

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"planls/internal/view/render"
)

// ErrReleased is the error of waiting on a root that is no longer planned.
var ErrReleased = errors.New("the root is no longer open")

// A Root is one root module that is planned on every change. It is safe for concurrent use.
type Root struct {
	w   *Workspace
	dir string
	// wake tells the loop to look at wanted. stop ends the loop, and done is closed when it has ended.
	wake chan struct{}
	stop context.CancelFunc
	done chan struct{}
	// evaluated counts the work of the plan under way.
	evaluated  atomic.Int64
	components componentProgress

	// The rest is guarded by w.mu.

	// wanted counts the changes signalled, and planned is its value when the inputs of latest were taken.
	wanted, planned uint64
	latest          *Snapshot
	// early is a part of the plan for the value earlyFor of wanted. It is nil once that is finished.
	early    *Snapshot
	earlyFor uint64
	inView   stretch
	// published is closed and replaced when latest or early is.
	published chan struct{}
	// cancel ends the plan under way, if any.
	cancel context.CancelFunc
	chores chore
	// saved is shown in place of the live plan, if it is set.
	saved *savedPlan
	// previews are those of a Pulumi project.
	previews previews
	// verifying says that a verify is under way. delivered is what the last one left for the loop.
	verifying bool
	delivered *delivery
	// idle releases the root. It is set while no open file belongs to it.
	idle *time.Timer
}

// A chore is something for the loop to do before it next plans.
type chore int

const (
	recheckDisk chore = 1 << iota
	refetchState
	refetchOldState
)

// Dir returns the root's folder.
func (r *Root) Dir() string { return r.dir }

// Latest returns the newest snapshot, or nil before the first, and whether it covers every change
// that is known.
func (r *Root) Latest() (snapshot *Snapshot, current bool) {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return r.latest, r.planned == r.wanted
}

// Wait returns a snapshot that covers every edit received before the call.
func (r *Root) Wait(ctx context.Context) (*Snapshot, error) {
	return r.await(ctx, func(*Snapshot) bool { return true })
}

// Settle is like Wait, but it also covers every change on disk, and a fetch of state that is under way.
func (r *Root) Settle(ctx context.Context) (*Snapshot, error) {
	r.request(recheckDisk)
	return r.await(ctx, func(s *Snapshot) bool { return !s.State.Fetching })
}

func (r *Root) await(ctx context.Context, acceptable func(*Snapshot) bool) (*Snapshot, error) {
	r.w.mu.Lock()
	wanted := r.wanted
	r.w.mu.Unlock()
	return r.awaitPick(ctx, func() *Snapshot {
		if r.planned < wanted || !acceptable(r.latest) {
			return nil
		}
		return r.latest
	})
}

// awaitPick waits until pick, which is called with w.mu held, returns a snapshot.
func (r *Root) awaitPick(ctx context.Context, pick func() *Snapshot) (*Snapshot, error) {
	r.w.mu.Lock()
	for pick() == nil {
		published := r.published
		r.w.mu.Unlock()
		select {
		case <-published:
		case <-r.done:
			return nil, ErrReleased
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		r.w.mu.Lock()
	}
	defer r.w.mu.Unlock()
	return pick(), nil
}

// announce wakes those who wait. The caller holds w.mu.
func (r *Root) announce() {
	close(r.published)
	r.published = make(chan struct{})
}

// PlanText settles, and returns what `planls plan -no-color` would print, then the problems.
func (r *Root) PlanText(ctx context.Context) (string, error) {
	snapshot, err := r.Settle(ctx)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	write := render.Terraform
	if snapshot.Pulumi != nil {
		write = render.Clear
	}
	if snapshot.Plan != nil {
		if err := write(&text, snapshot.Plan, render.Options{}); err != nil {
			return "", err
		}
	}
	err = render.Problems(&text, snapshot.Dir, snapshot.unplaced, render.Options{})
	return text.String(), err
}

// RefreshState reads or fetches the states again, and connects providers anew.
func (r *Root) RefreshState() { r.request(recheckDisk | refetchState) }

// SelectEnvironment switches to one of Target.Environments, or with "" back to the automatic choice.
func (r *Root) SelectEnvironment(name string) {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	r.w.environments[r.dir] = name
	r.signal(0)
}

func (r *Root) request(chores chore) {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	r.signal(chores)
}

// signal asks for a new plan in place of the one under way. The caller holds w.mu.
func (r *Root) signal(chores chore) {
	r.wanted++
	r.chores |= chores
	if r.cancel != nil {
		r.cancel()
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// reads reports whether the latest snapshot read an open file. The caller holds w.mu.
func (r *Root) reads(path string) bool {
	if r.latest == nil {
		return false
	}
	_, ok := r.latest.buffers[path]
	return ok
}
