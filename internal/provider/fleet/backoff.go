package fleet

import "time"

const longestDelay = 5 * time.Minute

// A policy says how many failures in a row delay nothing, and how long the next one does. Each
// failure after that doubles the delay.
type policy struct {
	forgiven   int
	firstDelay time.Duration
}

var (
	afterFailedStart = policy{0, time.Second}
	// Often one value is to blame, and other instances, or the next keystroke, are fine.
	afterCrash = policy{2, time.Second}
	// Another try may hold up the whole provider until the deadline.
	afterHang = policy{0, time.Minute}
)

// A backoff spaces out the attempts at something that keeps failing. The zero value allows one now.
type backoff struct {
	failures int
	until    time.Time
	cause    error
}

func (b *backoff) fail(cause error, p policy) {
	b.failures++
	b.cause = cause
	if doublings := b.failures - p.forgiven - 1; doublings >= 0 {
		b.until = time.Now().Add(min(p.firstDelay<<min(doublings, 16), longestDelay))
	}
}

// holding returns the last failure if it is too soon to try again.
func (b *backoff) holding() error {
	if time.Now().Before(b.until) {
		return b.cause
	}
	return nil
}
