package memo

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestLeastRecentlyUsedIsDropped(t *testing.T) {
	cache := New(2*(overhead+10), func(size int) int { return size })
	for i, step := range []struct {
		key      byte
		size     int
		computed bool
	}{{'a', 10, true}, {'b', 10, true}, {'a', 10, false}, {'c', 10, true}, {'z', 1000, true}, {'a', 10, false}, {'b', 10, true}} {
		computed := false
		_, err := cache.Do(t.Context(), Key{step.key}, func(context.Context) (int, error) {
			computed = true
			return step.size, nil
		})
		if err != nil || computed != step.computed {
			t.Errorf("step %d: computed = %t, error %v", i, computed, err)
		}
	}
}

func TestTheNumberOfResultsCanBeBounded(t *testing.T) {
	cache := New(1<<20, func(int) int { return 0 })
	cache.KeepAtMost(2)
	for key := range byte(3) {
		if _, err := cache.Do(t.Context(), Key{key}, func(context.Context) (int, error) { return 0, nil }); err != nil {
			t.Fatal(err)
		}
	}
	for key, want := range []bool{false, true, true} {
		if _, kept := cache.Recall(Key{byte(key)}); kept != want {
			t.Errorf("result %d is kept: %t", key, kept)
		}
	}
}

func TestFailuresAreNotKept(t *testing.T) {
	cache := New(1000, func(int) int { return 0 })
	for _, failing := range []func(context.Context) (int, error){
		func(context.Context) (int, error) { return 0, errors.New("failed") },
		func(context.Context) (int, error) { panic("failed") },
	} {
		if _, err := cache.Do(t.Context(), Key{}, failing); err == nil {
			t.Error("no error")
		}
	}
	if got, err := cache.Do(t.Context(), Key{}, func(context.Context) (int, error) { return 7, nil }); got != 7 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestLateCallerDoesNotInheritACancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, release := New(1000, func(int) int { return 0 }), make(chan struct{})
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := cache.Do(ctx, Key{}, func(abandoned context.Context) (int, error) {
			cancel()
			<-release
			return 0, abandoned.Err()
		}); !errors.Is(err, context.Canceled) {
			t.Errorf("error = %v", err)
		}
		go func() {
			synctest.Wait() // until the late caller has joined the abandoned flight
			close(release)
		}()
		if got, err := cache.Do(t.Context(), Key{}, func(context.Context) (int, error) { return 7, nil }); got != 7 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	})
}
