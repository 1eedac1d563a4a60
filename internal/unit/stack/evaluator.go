package stack

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/eval/stacks"
	"planls/internal/eval/stacks/deploy"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/sys/sum"
	"planls/internal/unit/live"
	"planls/internal/unit/target"
)

// An evaluator plans one deployment.
type evaluator struct {
	planner *stacks.Planner
	// deployments are the latest, whose last good text stands in for a file that does not parse.
	deployments *deploy.Set
}

func newEvaluator() live.Evaluator { return &evaluator{planner: stacks.New()} }

func (e *evaluator) Asked() map[engine.Question]addr.Block { return e.planner.Asked() }

// Prepare has the stack take its inputs from the deployment.
func (e *evaluator) Prepare(sources live.Sources, options config.Options) (source.FS, config.Options) {
	t := sources.Target
	options.Stack = true
	if t.Stack == nil { // the folder has stopped being a stack, and is about to get another planner
		return sources.Files, options
	}
	set, name := deploy.Read(sources.Files, t.Dir, cmp.Or(e.deployments, t.Stack.Deployments)), t.Stack.Deployment
	e.deployments = set
	if name != "" {
		options.Inputs = func(files source.FS, variables []string) map[string]config.Input {
			return set.Evaluate(files, name, variables).Inputs
		}
	}
	return sources.Files, options
}

func (e *evaluator) Plan(ctx context.Context, in live.Inputs) (live.Evaluation, error) {
	t, c := in.Target.Stack, in.Engine.Config
	var values deploy.Values
	if t.Deployment != "" {
		values = e.deployments.Evaluate(in.Engine.Files, t.Deployment, c.Root.Module.VariableNames())
		maps.DeleteFunc(values.Places, func(name string, _ source.Range) bool { // a flag or a var file wins
			return c.Given[name] == nil || c.Given[name].Sum != sum.Sum{}
		})
	}
	inputs := stacks.Inputs{Inputs: in.Engine, Priority: in.Priority, NoState: in.Stored.Text == "" && in.Engine.Assume == nil}
	inputs.Destroy = inputs.Destroy || values.Destroy
	if in.Stored.Foreign {
		inputs.Migration = &stacks.Mapping{Modules: t.Modules, Resources: t.Resources}
	}
	if in.Report != nil {
		inputs.Progress = (&progress{report: in.Report}).note
	}
	planned, err := e.planner.Plan(ctx, inputs)
	if err != nil {
		return live.Evaluation{}, err
	}

	own := *planned
	own.Source, own.Problems = e.deployments.Over(own.Source), slices.Clone(own.Problems)
	for _, problem := range slices.Concat(e.deployments.Problems, values.Problems) {
		if problem.Severity == source.Error || !c.Root.Module.Broken { // the variable may be in what does not parse
			problem.Detail = own.Secrets.Mask(problem.Detail)
			own.Problems = append(own.Problems, problem)
		}
	}
	own.Problems, own.Gaps = source.Tidy(own.Problems), withoutIdleCredentials(planned, values, c)

	record := e.planner.Record()
	evaluation := live.Evaluation{Plan: e.withDeployments(&own, t, values, inputs.NoState), Values: record, State: record.State}
	if inputs.NoState {
		evaluation.Sketch = "its state is not given"
	}
	return evaluation, nil
}

// withDeployments lists the stack's deployments in the plan of one. Each of the others is a unit of its own,
// once it has been saved.
func (e *evaluator) withDeployments(own *plan.Plan, t *target.Stack, values deploy.Values, noState bool) *plan.Plan {
	result, stack := *own, *own.Stack
	result.Stack, stack.Deployments = &stack, nil
	for _, d := range e.deployments.Deployments {
		listed := plan.Deployment{Name: d.Name, Header: d.Header}
		switch {
		case d.Name == t.Deployment:
			listed.Shown, listed.Inputs, listed.Plan, listed.NoState = true, values.Places, own, noState
		case t.Deployments.Deployment(d.Name) == nil:
			listed.Unplanned = "save the file first"
		}
		stack.Deployments = append(stack.Deployments, listed)
	}
	return &result
}

// withoutIdleCredentials returns a plan's gaps, but for those that reach only ephemeral variables, if
// nothing in the plan is assumed other than for want of a state. Nearly every stack has such a token,
// which offline providers do without. What one does leave in doubt may name only the provider.
func withoutIdleCredentials(planned *plan.Plan, values deploy.Values, c *config.Config) []plan.Gap {
	doubts := func(gap plan.Gap) bool { return gap.Subject != stacks.StateSubject }
	if slices.ContainsFunc(planned.Stack.Components, func(c *plan.Component) bool { return slices.ContainsFunc(c.Gaps, doubts) }) ||
		slices.ContainsFunc(planned.Outputs, func(o *plan.Output) bool { return slices.ContainsFunc(o.Gaps, doubts) }) {
		return planned.Gaps
	}
	return slices.DeleteFunc(slices.Clone(planned.Gaps), func(gap plan.Gap) bool {
		given := false
		for name, input := range values.Inputs {
			if !input.Failed && input.Value.HasMarkDeep(gap) {
				if v, ok := c.Root.Module.Decl("var." + name).(*config.Variable); !ok || !v.Ephemeral {
					return false
				}
				given = true
			}
		}
		return given
	})
}
