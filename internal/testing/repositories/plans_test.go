package repositories_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/testing/lab"
	"planls/internal/testing/repositories"
)

var (
	seeds     = flag.Uint64("seeds", 3, "how many repositories are generated")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first")
)

// forEachSeed has the real CLI apply each generated repository, and commits it.
func forEachSeed(t *testing.T, test func(*testing.T, *repositories.Repository, *repositories.Checkout)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := repositories.Generate(seed)
			c := repositories.NewCheckout(t, r.Dialect, r.Units, r.Files)
			c.Apply(r.Units...)
			c.Commit()
			t.Logf("edits: %q", r.Edits)
			test(t, r, c)
		})
	}
}

func TestASeedAlwaysGivesTheSameRepository(t *testing.T) {
	for seed := range uint64(200) {
		r := repositories.Generate(seed)
		if !reflect.DeepEqual(r, repositories.Generate(seed)) {
			t.Errorf("seed %d gives two repositories", seed)
		}
		if maps.Equal(r.Files, r.Edited()) {
			t.Errorf("the edits of seed %d change nothing", seed)
		}
	}
}

// planls runs the built program at the top of a checkout. It may fail only with exit code 1.
func planls(t *testing.T, c *repositories.Checkout, args ...string) (stdout []byte, failure string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), lab.Planls(t), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.Dir, lab.Env(t, "XDG_CACHE_HOME="+t.TempDir()), &stderr
	stdout, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("planls %v: %v\n%s", args, err, &stderr)
	}
	if err != nil {
		failure = fmt.Sprintf("%v: %s", err, &stderr)
	}
	return stdout, failure
}

// A shownUnit is one in the output of `plan -all -json`.
type shownUnit struct {
	ID         string
	Reads      []string
	NotPlanned string `json:"not_planned"`
	Plan       *struct {
		repositories.Plan
		Errored bool
		Planls  struct {
			Certain bool
			Changes []struct {
				Address string
				After   []string
			}
		}
	}
}

// TestEachUnitIsPlannedAsTheCLIDoes holds the plan of each unit by itself to the real CLI's. Then it
// applies the units in order, and holds the plan of them all to what the CLI gives on the way.
func TestEachUnitIsPlannedAsTheCLIDoes(t *testing.T) {
	forEachSeed(t, func(t *testing.T, r *repositories.Repository, c *repositories.Checkout) {
		c.Write(r.Edited())
		alone := map[string]*repositories.Plan{}
		for _, u := range r.Units {
			alone[u.ID()] = compareAlone(t, c, u)
		}
		stdout, failure := planls(t, c, "plan", "-all", "-json")
		var all struct{ Units []shownUnit }
		if err := json.Unmarshal(stdout, &all); err != nil || len(all.Units) != len(r.Units) {
			t.Fatalf("want %d units, got %d: %v %s", len(r.Units), len(all.Units), err, failure)
		}
		failed := map[string]bool{}
		for _, u := range r.Units {
			i := slices.IndexFunc(all.Units, func(shown shownUnit) bool { return shown.ID == u.ID() })
			if i < 0 || !slices.Equal(all.Units[i].Reads, u.Reads) {
				t.Fatalf("want %+v among:\n%s", u, stdout)
			}
			shown := all.Units[i]
			if len(u.Reads) > 0 && failed[u.Reads[0]] { // what it would get is anyone's guess
				failed[u.ID()] = true
				continue
			}
			want, err := c.Plan(u)
			failed[u.ID()] = err != nil
			if shown.Plan == nil || shown.Plan.Errored != (err != nil) {
				t.Fatalf("%s: the CLI gives %v, but planls %q %s", u.ID(), err, shown.NotPlanned, failure)
			}
			if err == nil {
				compareAfterUpstream(t, shown, alone[u.ID()], want)
				c.Apply(u)
			}
		}
		if wantFailure := slices.Contains(slices.Collect(maps.Values(failed)), true); wantFailure != (failure != "") {
			t.Errorf("the CLI fails in %v, but planls gives %q", failed, failure)
		}
	})
}

// compareAlone returns the real CLI's plan.
func compareAlone(t *testing.T, c *repositories.Checkout, u repositories.Unit) *repositories.Plan {
	want, err := c.Plan(u)
	lab.Check(t, err)
	args := []string{"plan", u.Dir, "-json"}
	if u.Environment != "" {
		args = append(args, "-env="+u.Environment)
	}
	stdout, failure := planls(t, c, args...)
	if failure != "" {
		t.Fatalf("%s: %s", u.ID(), failure)
	}
	got, err := repositories.ParsePlan(stdout)
	lab.Check(t, err)
	if d := cmp.Diff(want.Changes(), got.Changes()); d != "" {
		t.Errorf("%s by itself (-CLI +planls):\n%s", u.ID(), d)
	}
	return want
}

// compareAfterUpstream takes the CLI's plans from before and after the units upstream were applied.
func compareAfterUpstream(t *testing.T, shown shownUnit, before, after *repositories.Plan) {
	if !shown.Plan.Planls.Certain {
		t.Errorf("%s is not certain, though nothing is missing", shown.ID)
	}
	awaits := map[string][]string{}
	for _, c := range shown.Plan.Planls.Changes {
		awaits[c.Address] = c.After
	}
	got, want, alone := shown.Plan.Changes(), after.Changes(), before.Changes()
	if d := cmp.Diff(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))); d != "" {
		t.Fatalf("%s has other addresses (-CLI +planls):\n%s", shown.ID, d)
	}
	for address, actual := range want {
		c, at := got[address], shown.ID+" "+address
		// A value that is not known yet may turn out to be the one that it was.
		mayBeLess := hasTrue(c.AfterUnknown) && !reflect.DeepEqual(c.AfterUnknown, actual.AfterUnknown) && weight(c) > weight(actual)
		if !slices.Equal(c.Actions, actual.Actions) && !mayBeLess {
			t.Errorf("%s: the CLI plans %v, but planls showed %v", at, actual.Actions, c.Actions)
		}
		if !agrees(c.After, c.AfterUnknown, actual.After, actual.AfterUnknown) {
			t.Errorf("%s: the CLI plans %+v, but planls showed %+v", at, actual, c)
		}
		if strings.HasPrefix(address, "output.") || slices.Equal(c.Actions, []string{"no-op"}) {
			continue
		}
		isOwn := slices.Equal(c.Actions, alone[address].Actions) && reflect.DeepEqual(c.After, alone[address].After)
		if labelled := len(awaits[address]) > 0; labelled == isOwn {
			t.Errorf("%s: %+v comes after %v, and by itself the unit has %+v", at, c, awaits[address], alone[address])
		}
	}
}

// weight orders no change, an update and a replacement.
func weight(c repositories.Change) int {
	return map[string]int{"update": 1, "delete create": 2, "create delete": 2}[strings.Join(c.Actions, " ")]
}

func hasTrue(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), hasTrue)
	case []any:
		return slices.ContainsFunc(v, hasTrue)
	default:
		return v == true
	}
}

// agrees reports whether every part of a value that was shown as known is that of the real one.
func agrees(shown, unknown, actual, actualUnknown any) bool {
	if unknown == true || actualUnknown == true {
		return unknown == true
	}
	parts, actuals := partsOf(shown), partsOf(actual)
	if parts == nil || actuals == nil {
		return reflect.DeepEqual(shown, actual)
	}
	for _, side := range []map[string]any{parts, actuals} {
		for key := range side {
			if !agrees(parts[key], partsOf(unknown)[key], actuals[key], partsOf(actualUnknown)[key]) {
				return false
			}
		}
	}
	return true
}

// partsOf returns the attributes or the elements of a value, or nil if it can have none.
func partsOf(v any) map[string]any {
	list, isList := v.([]any)
	if !isList {
		attributes, _ := v.(map[string]any)
		return attributes
	}
	elements := map[string]any{}
	for i, element := range list {
		elements[fmt.Sprint(i)] = element
	}
	return elements
}
