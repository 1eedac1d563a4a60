package fleet

import "time"

const (
	firstDelay   = time.Second
	longestDelay = 5 * time.Minute
)

// A backoff spaces out the attempts at something that keeps failing. The zero value allows one now.
type backoff struct {
	failures int
	until    time.Time
	cause    error
}

// fail records a failure. The first few, as many as are forgiven, delay nothing.
func (b *backoff) fail(cause error, forgiven int) {
	b.failures++
	b.cause = cause
	if doublings := b.failures - forgiven - 1; doublings >= 0 {
		b.until = time.Now().Add(min(firstDelay<<min(doublings, 16), longestDelay))
	}
}

// holding returns the last failure if it is too soon to try again.
func (b *backoff) holding() error {
	if time.Now().Before(b.until) {
		return b.cause
	}
	return nil
}
