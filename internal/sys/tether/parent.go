package tether

import (
	"context"
	"time"
)

// pollInterval is how often AfterExit looks. No portable call waits for a process that is not a child.
const pollInterval = time.Second

// AfterExit calls do once another process has ended, unless ctx ends first. It ignores an id that
// names no process to begin with, as that of an editor outside this one's container does.
func AfterExit(ctx context.Context, pid int, do func()) {
	if pid <= 0 || !alive(pid) {
		return
	}
	go func() {
		for tick := time.Tick(pollInterval); alive(pid); {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
		do()
	}()
}
