// Package live plans, on every edit, the kinds of unit whose files planls evaluates. A kind says how its
// target is found and how its files are evaluated. The state, the providers, causes, fixes, verifying
// and the outputs of other units are dealt with here, once for them all.
package live

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/explain/cause"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider/pool"
	"planls/internal/unit"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
)

// A Kind is what one kind of unit adds to the planner.
type Kind struct {
	// Resolve works out the target from the saved files, which it reads through Spec.Setup.
	Resolve func(spec unit.Spec, scope []string, choices target.Choices) *target.Target
	// NewEvaluator is called for the unit's own plans, and again for each other series of plans.
	NewEvaluator func() Evaluator
	// States, if set, returns the names by which other units know the target's state.
	States func(*target.Target) []unit.StateID
	// ReadState, if set, reads a state that has no backend.
	ReadState states.Reader
	// Defers says that providers may put changes off, and may be in the plugin cache.
	Defers bool
	// Copies is as in pool.Options.
	Copies pool.Copies
	// Unverifiable, if set, says why no CLI can check a plan.
	Unverifiable string
}

// An Evaluator turns files into plans again and again, keeping what it can. Calls never overlap.
type Evaluator interface {
	// Prepare returns the files that the root module is loaded from, and the options to load it with. It is
	// given those that the target implies.
	Prepare(Sources, config.Options) (source.FS, config.Options)
	// Plan follows Prepare. Its only error is ctx's.
	Plan(context.Context, Inputs) (Evaluation, error)
	// Asked returns the questions that the last plan put to engine.Inputs.Outside.
	Asked() map[engine.Question]addr.Block
}

// A Driver is an Evaluator that puts the module together from files of its own. Its methods follow Prepare.
type Driver interface {
	// Obstacles says why there is no module to load, or returns nil.
	Obstacles() []source.Problem
	// Place returns problems as an editor is to show them, each with a range if it can be given one.
	Place([]source.Problem, *config.Config) []source.Problem
}

// Sources are what a configuration is made from.
type Sources struct {
	Files  source.FS
	Target *target.Target
	// Outputs holds, for some states, all the outputs that they are to have, as an object. It may have
	// unknown and sensitive parts. Every other state is to be taken as it is.
	Outputs map[unit.StateID]cty.Value
}

// Inputs are all that a plan depends on.
type Inputs struct {
	Engine engine.Inputs
	Sources
	Stored   states.Stored
	Priority engine.Priority
	// Report is as in unit.Viewer, and may be nil.
	Report func(activity string)
}

// An Evaluation is a plan, which has no causes yet, with what they are traced through.
type Evaluation struct {
	Plan   *plan.Plan
	Values cause.Values
	// State is the one that the plan's addresses are in.
	State *state.State
	// Reads and Links are as in unit.Result.
	Reads []unit.StateID
	Links func() []unit.Link
	// Explained, if set, is given the plan's causes, and returns those to show.
	Explained func(plan.Causes) plan.Causes
	// Sketch is as in unit.Result.
	Sketch string
}
