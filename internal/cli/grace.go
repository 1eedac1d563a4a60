package cli

import (
	"errors"
	"time"
)

// gracePeriod is how long a command may take to end, which is longer than an interrupted CLI gets.
const gracePeriod = 15 * time.Second

var errAbandoned = errors.New("ended without waiting any longer for work that cannot be interrupted")

// withGracePeriod returns the result of work, unless that is still at it well after ending is closed. One
// call of a function can run for hours and cannot be stopped, and must not outlive the editor.
func withGracePeriod(ending <-chan struct{}, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ending:
	}
	select {
	case err := <-done:
		return err
	case <-time.After(gracePeriod):
		return errAbandoned
	}
}
