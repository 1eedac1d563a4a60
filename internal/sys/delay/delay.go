// Package delay puts work off in a way that its owner can call off for certain.
package delay

import (
	"sync"
	"time"
)

// A Timer is guarded by its owner's lock. Unlike with a time.Timer, work that has fallen due but still waits for
// that lock is called off too. The zero Timer is stopped.
type Timer struct{ pending *time.Timer }

// Start calls off any earlier work, and has work done after a while, with the lock held.
func (t *Timer) Start(after time.Duration, lock sync.Locker, work func()) {
	t.Stop()
	var started *time.Timer
	started = time.AfterFunc(after, func() {
		lock.Lock()
		defer lock.Unlock()
		if t.pending == started {
			t.pending = nil
			work()
		}
	})
	t.pending = started
}

// Stop calls the work off, if there is any.
func (t *Timer) Stop() {
	if t.pending != nil {
		t.pending.Stop()
		t.pending = nil
	}
}

// Running reports whether work is still to be done.
func (t *Timer) Running() bool { return t.pending != nil }
