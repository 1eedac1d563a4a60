package delay

import (
	"testing"
	"testing/synctest"
	"time"
)

// A turnstile is a lock that synctest can see a goroutine wait for.
type turnstile chan struct{}

func (t turnstile) Lock()   { t <- struct{}{} }
func (t turnstile) Unlock() { <-t }

func TestWorkThatWaitsForTheLockIsCalledOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var timer Timer
		lock, done := make(turnstile, 1), ""
		lock.Lock()
		timer.Start(time.Second, lock, func() { done += "first" })
		time.Sleep(time.Minute)
		timer.Start(time.Second, lock, func() { done += "second" })
		lock.Unlock()
		time.Sleep(time.Minute)
		lock.Lock()
		if done != "second" || timer.Running() {
			t.Errorf("done: %q, running: %v", done, timer.Running())
		}
	})
}
