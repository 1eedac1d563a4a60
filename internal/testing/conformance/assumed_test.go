package conformance_test

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"planls/internal/testing/conformance"
	"planls/internal/testing/lab"
)

var recorded = flag.String("recorded", "", "plan all the cases in this folder with no state, in place of a sample of the written ones")

// sampleStep picks the written cases that every run plans with no state.
const sampleStep = 8

// TestWithNoState holds -assume-applied to what the CLI plans with the state.
func TestWithNoState(t *testing.T) {
	root := filepath.FromSlash(casesDir)
	if *recorded != "" {
		root = *recorded
	}
	paths, err := conformance.Find(root)
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no case: %v", err)
	}
	var mu sync.Mutex
	var all []conformance.Assumed
	cache := t.TempDir()
	t.Run("cases", func(t *testing.T) {
		for i, path := range paths {
			c, err := conformance.Load(path)
			lab.Check(t, err)
			if *recorded == "" && (i%sampleStep != 0 || c.UsesAWS()) {
				continue
			}
			name, _ := filepath.Rel(root, path)
			t.Run(strings.TrimSuffix(filepath.ToSlash(name), ".txtar"), func(t *testing.T) {
				t.Parallel()
				found := compareAssuming(t, c, cache)
				mu.Lock()
				defer mu.Unlock()
				all = append(all, found)
			})
		}
	})

	leftOut, recurring := map[string]int{}, 0
	for _, found := range all {
		recurring += min(1, len(found.Recurring))
		if found.LeftOut != "" {
			leftOut[found.LeftOut]++
		}
	}
	compared := slices.DeleteFunc(slices.Clone(all), func(found conformance.Assumed) bool { return found.LeftOut != "" })
	exact := slices.DeleteFunc(slices.Clone(compared), func(found conformance.Assumed) bool { return len(found.Different) > 0 })
	t.Logf("%d cases; %d compared, of which %d have exactly the CLI's actions; left out: %v", len(all), len(compared), len(exact), leftOut)
	t.Logf("%d have a replacement that planls misses, and that the CLI would plan after every apply", recurring)
	if 10*len(exact) < 9*len(compared) {
		t.Errorf("only %d of %d cases have exactly the CLI's actions", len(exact), len(compared))
	}
}

func compareAssuming(t *testing.T, c *conformance.Case, cache string) conformance.Assumed {
	t.Helper()
	found, err := c.CompareAssuming(t.Context(), inProcess, cache, func(dir string) { lab.Commit(t, dir) })
	lab.Check(t, err)
	if len(found.Flagged) > 0 {
		t.Errorf("with no edit:\n%s", strings.Join(found.Flagged, "\n"))
	}
	if len(found.Missed) > 0 {
		t.Errorf("the CLI destroys these, and planls does not: %s", strings.Join(found.Missed, ", "))
	}
	if len(found.Different) > 0 {
		t.Logf("differs (- real CLI, + planls):\n%s", strings.Join(found.Different, "\n"))
	}
	return found
}
