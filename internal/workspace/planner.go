package workspace

import (
	"context"

	"planls/internal/eval/engine"
	"planls/internal/eval/stacks"
	"planls/internal/explain/cause"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/state"
)

// A planner plans a root module or a stack, again and again. The zero planner is ready.
type planner struct {
	// One of these is set, after the first plan.
	module *engine.Engine
	stack  *stacks.Planner
}

func (p *planner) plan(ctx context.Context, in stacks.Inputs) (*plan.Plan, error) {
	if in.Config.Options.Stack {
		if p.stack == nil {
			*p = planner{stack: stacks.New()}
		}
		return p.stack.Plan(ctx, in)
	}
	if p.module == nil {
		*p = planner{module: engine.New()}
	}
	return p.module.PlanWithPriority(ctx, in.Inputs, in.Priority)
}

// record returns the values of the last plan, and the state that it made of the given one.
func (p *planner) record(given *state.State) (cause.Values, *state.State) {
	if p.stack != nil {
		return p.stack.Record(), p.stack.Record().State
	}
	return p.module.Record(), given
}

// asked returns the questions that the last plan put to the outside.
func (p *planner) asked() map[engine.Question]addr.Block {
	if p.stack != nil {
		return p.stack.Asked()
	}
	return p.module.Asked()
}
