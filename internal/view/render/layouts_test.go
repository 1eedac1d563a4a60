package render_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"planls/internal/model/secret"
	"planls/internal/view/render"
)

func TestACachedHoverEqualsAFreshOne(t *testing.T) {
	var all []render.UnitChanges
	updated := tagged("a.t", `"new-text"`, "1")
	for i, changes := range []string{replaced, replaced, removed, removed, updated, updated, tagged("a.t", `"other"`, "2")} {
		u := unit(t, fmt.Sprint("unit-", i), changes)
		all = append(all, render.UnitChanges{Unit: u, Changes: u.Plan.Changes()})
	}
	secrets := []*secret.Set{all[0].Unit.Plan.Secrets, secret.NewSet([]string{"new-text"})}
	random := rand.New(rand.NewPCG(1, 0))
	var cache render.HoverCache
	for step := range 200 {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		all[0].Unit.Plan.Secrets = secrets[random.IntN(2)]
		some := all[:1+random.IntN(len(all))]
		if got, want := cache.UnitsHover(some), render.UnitsHover(some); got != want {
			t.Fatalf("step %d:\n%s\nbut a fresh hover is:\n%s", step, got, want)
		}
	}
}

func TestAHoverLaysOutOnlyWhatIsNew(t *testing.T) {
	var all []render.UnitChanges
	for i := range 20 {
		u := unit(t, fmt.Sprint("unit-", i), tagged("a.t", `"new"`, "2"))
		all = append(all, render.UnitChanges{Unit: u, Changes: u.Plan.Changes()})
	}
	var cache render.HoverCache
	cached := testing.AllocsPerRun(3, func() { cache.UnitsHover(all) })
	if fresh := testing.AllocsPerRun(3, func() { render.UnitsHover(all) }); cached > fresh/3 {
		t.Errorf("a hover of the same changes allocates %v times, and a fresh one %v times", cached, fresh)
	}
}
