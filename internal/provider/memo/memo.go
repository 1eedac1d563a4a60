// Package memo remembers the results of slow calls, and shares the calls that are under way. It
// keeps them in memory only, since they may be sensitive, and it never keeps an error.
package memo

import (
	"container/list"
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"sync"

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

	mu      sync.Mutex
	entries map[Key]*list.Element
	recent  list.List // of entry[V], the latest first
	used    int
	most    int // entries
	flights map[Key]*flight[V]
}

type entry[V any] struct {
	key   Key
	value V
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
	return &Cache[V]{capacity: capacity, size: size, most: math.MaxInt, entries: map[Key]*list.Element{}, flights: map[Key]*flight[V]{}}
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
		if element, ok := c.entries[key]; ok {
			c.recent.MoveToFront(element)
			c.mu.Unlock()
			return element.Value.(entry[V]).value, nil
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
	element, found := c.entries[key]
	if found {
		c.recent.MoveToFront(element)
		value = element.Value.(entry[V]).value
	}
	return value, found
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
	c.entries[key] = c.recent.PushFront(entry[V]{key, f.value})
	for c.used += c.cost(f.value); c.used > c.capacity || len(c.entries) > c.most; {
		oldest := c.recent.Remove(c.recent.Back()).(entry[V])
		delete(c.entries, oldest.key)
		c.used -= c.cost(oldest.value)
	}
}

func (c *Cache[V]) cost(value V) int { return overhead + c.size(value) }
