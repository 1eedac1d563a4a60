package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/eval/stacks"
	"planls/internal/eval/stacks/deploy"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/sys/sum"
	"planls/internal/unit/target"
)

// readDeployments has the next load take the stack's inputs from the deployment in force.
func (p *pipeline) readDeployments(view source.FS, t *target.Target) {
	set, name := deploy.Read(view, t.Dir, cmp.Or(p.deployments, t.Stack.Deployments)), t.Stack.Deployment
	p.deployments, p.options.Stack = set, true
	if name == "" {
		return
	}
	// Causes and fixes call this with other files, on other goroutines.
	p.options.Inputs = func(fs source.FS, variables []string) map[string]config.Input {
		return deploy.Read(fs, t.Dir, set).Evaluate(fs, name, variables).Inputs
	}
}

// planStack completes p.inputs for a stack, and adds to its plan what the deployment's files say.
func (p *pipeline) planStack(ctx context.Context, s *session, run func(context.Context) (*plan.Plan, error)) (*plan.Plan, error) {
	t, root := s.target.Stack, p.config.Root.Module
	if p.values = (deploy.Values{}); t.Deployment != "" {
		p.values = p.deployments.Evaluate(p.inputs.Files, t.Deployment, root.VariableNames())
		maps.DeleteFunc(p.values.Places, func(name string, _ source.Range) bool { // a flag or a var file wins
			return p.config.Given[name] == nil || p.config.Given[name].Sum != sum.Sum{}
		})
	}
	p.inputs.Destroy, p.inputs.NoState = p.inputs.Destroy || p.values.Destroy, s.state.kind == noState
	if s.state.kind == ordinaryState {
		p.inputs.Migration = &stacks.Mapping{Modules: t.Modules, Resources: t.Resources}
	}
	planned, err := run(ctx)
	if err != nil {
		return nil, err
	}
	result := *planned
	result.Source, result.Problems = p.deployments.Over(result.Source), slices.Clone(result.Problems)
	for _, problem := range slices.Concat(p.deployments.Problems, p.values.Problems) {
		if problem.Severity == source.Error || !root.Broken { // the variable may be in what does not parse
			problem.Detail = result.Secrets.Mask(problem.Detail)
			result.Problems = append(result.Problems, problem)
		}
	}
	result.Problems, result.Gaps = source.Tidy(result.Problems), p.withoutIdleCredentials(planned)
	return &result, nil
}

// withoutIdleCredentials returns a plan's gaps, but for those that reach only ephemeral variables, if
// nothing in the plan is assumed other than for want of a state. Nearly every stack has such a token,
// which offline providers do without. What one does leave in doubt may name only the provider.
func (p *pipeline) withoutIdleCredentials(planned *plan.Plan) []plan.Gap {
	doubts := func(gap plan.Gap) bool { return gap.Subject != stacks.StateSubject }
	if slices.ContainsFunc(planned.Stack.Components, func(c *plan.Component) bool { return slices.ContainsFunc(c.Gaps, doubts) }) ||
		slices.ContainsFunc(planned.Outputs, func(o *plan.Output) bool { return slices.ContainsFunc(o.Gaps, doubts) }) {
		return planned.Gaps
	}
	return slices.DeleteFunc(slices.Clone(planned.Gaps), func(gap plan.Gap) bool {
		given := false
		for name, input := range p.values.Inputs {
			if !input.Failed && input.Value.HasMarkDeep(gap) {
				if v, ok := p.config.Root.Module.Decl("var." + name).(*config.Variable); !ok || !v.Ephemeral {
					return false
				}
				given = true
			}
		}
		return given
	})
}

// addDeployments lists a stack's deployments in its plan. While one of their files is open, it plans
// each of them, after offering the plan as it is to whoever waits. It returns the other deployments'
// problems in those files. Its only error is ctx's.
func (s *session) addDeployments(ctx context.Context, snapshot *Snapshot, view notingFS, priority engine.Priority) (problems []source.Problem, err error) {
	own, set := snapshot.Plan, s.pipeline.deployments
	inFiles := func(path string) bool { return slices.Contains(set.Paths(), path) }
	watched := slices.ContainsFunc(slices.Collect(maps.Values(view.Used())), inFiles)
	list := make([]plan.Deployment, len(set.Deployments))
	for i, d := range set.Deployments {
		if list[i] = (plan.Deployment{Name: d.Name, Header: d.Header}); d.Name == s.target.Stack.Deployment {
			list[i].Shown, list[i].Inputs, list[i].Plan, list[i].NoState = true, s.pipeline.values.Places, own, s.state.kind == noState
		}
	}
	if watched && len(list) > 1 && priority.Early != nil {
		early := withDeployments(own, slices.Clone(list), s.others)
		priority.Early(func() *plan.Plan { return early })
	}
	others := map[string]*session{}
	for i := range list {
		if d := &list[i]; watched && !d.Shown {
			others[d.Name] = s.other(d.Name)
			found, err := s.planOther(ctx, others[d.Name], d, view)
			if err != nil {
				return nil, err
			}
			problems = append(problems, slices.DeleteFunc(slices.Clone(found), func(p source.Problem) bool {
				return p.Range.File == nil || !inFiles(p.Range.File.Path) || slices.ContainsFunc(own.Problems, func(said source.Problem) bool {
					return said.Summary == p.Summary && said.Range.File != nil && said.Range.File.Path == p.Range.File.Path && said.Range.Start == p.Range.Start
				})
			})...)
		}
	}
	s.others, snapshot.Plan = others, withDeployments(own, list, nil)
	return source.Tidy(problems), nil
}

// withDeployments gives each deployment that has no plan its last one among behind, marked stale.
func withDeployments(own *plan.Plan, list []plan.Deployment, behind map[string]*session) *plan.Plan {
	for i, d := range list {
		if other := behind[d.Name]; d.Plan == nil && other != nil && other.lastPlan != nil {
			last := *other.lastPlan
			last.Stale = true
			list[i].Plan, list[i].NoState = &last, other.state.kind == noState
		}
	}
	result, stack := *own, *own.Stack
	result.Stack, stack.Deployments = &stack, list
	return &result
}

// other returns the session of a deployment that is not shown. It borrows the files and the providers,
// and has nothing of its own to close.
func (s *session) other(name string) *session {
	o := s.others[name]
	if o == nil {
		o = &session{setting: s.setting, inputs: s.inputs, baseline: s.baseline, links: newLinkKeeper()}
		if s.others == nil {
			s.others = map[string]*session{}
		}
		s.others[name] = o // a cancelled plan must not lose its work
	}
	if o.beside != s.target {
		o.beside, o.target = s.target, target.Resolve(s.setup, s.dir, s.scope, s.env, target.Choices{Environment: name, Last: s.target})
		if !o.target.Failed() {
			o.state.follow(s.setup, o.target, false)
		}
	}
	return o
}

// planOther fills in the plan of a deployment, or why it has none.
func (s *session) planOther(ctx context.Context, o *session, d *plan.Deployment, view source.FS) (_ []source.Problem, err error) {
	switch t := o.target; {
	case t.Stack == nil || t.Stack.Deployments.Deployment(d.Name) == nil:
		d.Unplanned = "save the file first"
	case t.Failed() || o.state.err != nil:
		d.Unplanned = "select it to see why"
	case keyOf(t) != s.providersKey:
		d.Unplanned = "its providers differ; select it"
	default:
		// Providers take the account and the region from the state.
		s.providers.SetState(o.state.good)
		defer s.providers.SetState(s.providersState)
		o.pipeline.load(view, t)
		if d.Plan, err = o.pipeline.plan(ctx, view, o, s.providers, engine.Priority{}); err != nil {
			return nil, err
		}
		o.lastPlan, d.NoState = d.Plan, o.state.kind == noState
		return d.Plan.Problems, nil
	}
	o.lastPlan = nil
	return nil, nil
}
