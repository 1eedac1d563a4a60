// Package memo remembers the results of slow calls, and shares the calls that are under way. It
// keeps them in memory only, since they may be sensitive, and it never keeps an error.
package memo

import (
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"planls/internal/sys/bug"
)

// A Key is a hash of everything that a result depends on.
type Key = [sha256.Size]byte

// overhead is roughly what an entry costs beside its value.
const overhead = 200

// A Cache holds results in memory, dropping the least recently used beyond its capacity. Errors are
// never kept. Results are shared, so nobody may change one.
type Cache[V any] struct {
	capacity int
	size     func(V) int

	// mu guards the rest.
	mu      sync.Mutex
	results *simplelru.LRU[Key, V]
	// used is the cost of the results in bytes, and most is how many there may be.
	used, most int
	flights    map[Key]*flight[V]
}

// A flight is a computation under way.
type flight[V any] struct {
	waiters int // guarded by Cache.mu
	abandon context.CancelFunc

	done  chan struct{} // closed once value and err are set
	value V
	err   error
}

// New returns a cache of at most capacity bytes, as size counts them.
func New[V any](capacity int, size func(V) int) *Cache[V] {
	results, _ := simplelru.NewLRU[Key, V](math.MaxInt, nil) // It fails only for a size below one.
	return &Cache[V]{capacity: capacity, size: size, most: math.MaxInt, results: results, flights: map[Key]*flight[V]{}}
}

// KeepAtMost also bounds the number of results, from the next one on.
func (c *Cache[V]) KeepAtMost(results int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.most = results
}

// Do returns the result for key, computing it on another goroutine if it must. It returns as soon as
// ctx ends. The context of compute ends when every caller has left; a result that compute goes on to
// produce is kept all the same.
func (c *Cache[V]) Do(ctx context.Context, key Key, compute func(context.Context) (V, error)) (V, error) {
	for ctx.Err() == nil {
		c.mu.Lock()
		if value, ok := c.results.Get(key); ok {
			c.mu.Unlock()
			return value, nil
		}
		f := c.flights[key]
		if f == nil {
			f = c.launch(key, compute)
		}
		f.waiters++
		c.mu.Unlock()

		select {
		case <-f.done:
			// A flight that its earlier callers abandoned is no answer for this one.
			if !errors.Is(f.err, context.Canceled) {
				return f.value, f.err
			}
		case <-ctx.Done():
			c.mu.Lock()
			f.waiters--
			if f.waiters == 0 {
				f.abandon()
			}
			c.mu.Unlock()
		}
	}
	var none V
	return none, ctx.Err()
}

// Recall returns the result for key if it is there already.
func (c *Cache[V]) Recall(key Key) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.results.Get(key)
}

func (c *Cache[V]) launch(key Key, compute func(context.Context) (V, error)) *flight[V] {
	ctx, abandon := context.WithCancel(context.Background())
	f := &flight[V]{abandon: abandon, done: make(chan struct{})}
	c.flights[key] = f
	go func() {
		defer abandon()
		defer c.land(key, f)
		f.value, f.err = bug.Try(func() (V, error) { return compute(ctx) }) // no caller is on this goroutine to recover
	}()
	return f
}

func (c *Cache[V]) land(key Key, f *flight[V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(f.done)
	delete(c.flights, key)
	if f.err != nil || c.cost(f.value) > c.capacity {
		return
	}
	c.results.Add(key, f.value)
	c.used += c.cost(f.value)
	for c.used > c.capacity || c.results.Len() > c.most {
		_, oldest, _ := c.results.RemoveOldest()
		c.used -= c.cost(oldest)
	}
}

func (c *Cache[V]) cost(value V) int { return overhead + c.size(value) }
