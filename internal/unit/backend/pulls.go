package backend

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"planls/internal/model/dialect"
)

// Pulls lets the units that want one state share a fetch of it. It is safe for concurrent use. A nil Pulls shares nothing.
type Pulls struct {
	// Recent is how long before a state is wanted its fetch may have begun, at most.
	Recent time.Duration

	mu sync.Mutex
	// latest has the newest fetch of each request, for as long as one who waits for a turn could still take it.
	latest []*pull
}

type pull struct {
	// request has no release, which changes nothing in what is fetched.
	request Request
	began   time.Time
	// done is closed once the rest is set. Abandoned says that the unit which began it no longer wanted it.
	done      chan struct{}
	text      string
	err       error
	abandoned bool
}

// Pull is the function of that name. It takes the result of an equal request that began after the state was
// wanted, or before that by no more than both age and Recent.
func (s *Pulls) Pull(ctx context.Context, r Request, wanted time.Time, age time.Duration) (string, error) {
	if s == nil {
		return Pull(ctx, r)
	}
	for {
		p, isNew := s.find(r, wanted.Add(-min(age, s.Recent)))
		if isNew {
			return s.run(ctx, r, p)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-p.done:
		}
		if !p.abandoned {
			return p.text, p.err
		}
	}
}

// find returns a fetch that began no earlier than some time, or else a new one for the caller to run.
func (s *Pulls) find(r Request, earliest time.Time) (p *pull, isNew bool) {
	if r.Dialect.IsTofu() {
		r.Dialect = dialect.OpenTofu
	} else {
		r.Dialect = dialect.Terraform
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.latest, func(p *pull) bool { return reflect.DeepEqual(p.request, r) }); i >= 0 {
		if !s.latest[i].began.Before(earliest) {
			return s.latest[i], false
		}
		s.latest = slices.Delete(s.latest, i, i+1)
	}
	p = &pull{request: r, began: time.Now(), done: make(chan struct{}), abandoned: true}
	s.latest = append(s.latest, p)
	return p, true
}

func (s *Pulls) run(ctx context.Context, r Request, p *pull) (string, error) {
	defer func() { // which releases the others after a panic too
		if p.abandoned {
			s.forget(p)
		} else {
			time.AfterFunc(max(s.Recent, pullDeadline), func() { s.forget(p) })
		}
		close(p.done)
	}()
	p.text, p.err = Pull(ctx, r)
	p.abandoned = ctx.Err() != nil
	return p.text, p.err
}

func (s *Pulls) forget(p *pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = slices.DeleteFunc(s.latest, func(other *pull) bool { return other == p })
}
