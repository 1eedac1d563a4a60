package live

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
	"planls/internal/unit/verify"
)

// A verifier holds what the last verify found, for the plans that follow it. It is safe for concurrent use.
type verifier struct {
	mu      sync.Mutex
	running bool
	// place and environment are those of the target that was verified. The facts say nothing about any other.
	place       states.Place
	environment string
	last        verdict
	// fresh says that no plan has taken the facts yet.
	fresh bool
}

// A verdict is what one verify found. It is immutable. The zero verdict changes nothing.
type verdict struct {
	facts *verify.Facts
	// overlay is nil until the plans have been compared.
	overlay *verify.Overlay
	// refused holds the errors for which the CLI refused to plan.
	refused []source.Problem
}

func (v *verifier) isRunning() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.running
}

// setRunning reports whether that is a change.
func (v *verifier) setRunning(running bool) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	was := v.running
	v.running = running
	return was != running
}

func (v *verifier) takeFresh() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	fresh := v.fresh
	v.fresh = false
	return fresh
}

// keep takes the verdict on a planner's target. If that is not the verifier's own planner, the facts are fresh:
// they may be of a newer state than its own has read.
func (v *verifier) keep(found verdict, of *Planner) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.place, v.environment, v.last, v.fresh = of.state.Place(), of.target.Environment, found, of.verifier != v
}

func (v *verifier) keepRefusal(problems []source.Problem) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.last.refused = problems
}

// current returns the last verdict, without its facts if the target or its state has changed since.
func (v *verifier) current(t *target.Target, kept *states.Keeper) verdict {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.last.facts != nil && v.environment == t.Environment && v.last.facts.Covers(kept.Good().State) && v.place.Equal(kept.Place()) {
		return v.last
	}
	return verdict{refused: v.last.refused}
}

// apply holds a plan to the verdict, and returns it with the problems that come of that.
func (v verdict) apply(made *plan.Plan, t *target.Target, info *unit.StateInfo) (*plan.Plan, []source.Problem) {
	var problems []source.Problem
	if v.overlay != nil {
		made, info.Verified = v.overlay.Apply(made), v.overlay.At
		problems = v.overlay.Problems(made, t.DataDir)
	}
	// An error for which the CLI refused to plan stands until its file is edited.
	for _, p := range v.refused {
		file := made.Source.File(p.Range.File.Path)
		overlaps := func(own source.Problem) bool {
			return own.Severity == source.Error && own.Range.File == file &&
				own.Range.Start <= p.Range.End && p.Range.Start <= own.Range.End
		}
		if file != nil && file.Text == p.Range.File.Text && !slices.ContainsFunc(made.Problems, overlaps) {
			p.Range.File = file
			p.Detail = strings.TrimSpace(fmt.Sprintf("%s\n%s said so at the last verify.", p.Detail, t.Dialect))
			problems = append(problems, p)
		}
	}
	return made, problems
}
