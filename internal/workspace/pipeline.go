package workspace

import (
	"context"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/eval/stacks"
	"planls/internal/eval/stacks/deploy"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/provider"
	"planls/internal/unit/target"
)

// A pipeline is the loader and the engine of one root, which remember their last run.
type pipeline struct {
	loader  config.Loader
	planner planner
	// options are those of target.
	target  *target.Target
	options config.Options
	// config is the latest, or nil.
	config *config.Config
	// baseline is that of baselineTarget at baselineHead.
	baseline       *config.Baseline
	baselineTarget *target.Target
	baselineHead   string
	// inputs are those of the latest plan.
	inputs stacks.Inputs
	// deployments are a stack's latest, and values what the one in force asked of the latest plan.
	deployments *deploy.Set
	values      deploy.Values
}

func (p *pipeline) load(view source.FS, t *target.Target) {
	if t != p.target {
		p.target, p.options = t, config.Options{
			Dir: t.Dir, DataDir: t.DataDir, Dialect: t.Dialect, Workspace: t.Workspace,
			Vars: t.Vars, Env: t.Env.Prefixed("TF_VAR_"),
		}
	}
	if t.Stack != nil {
		p.readDeployments(view, t)
	}
	p.config = p.loader.Load(view, p.options)
}

func (p *pipeline) currentBaseline(s *session) *config.Baseline {
	if head := s.baseline.currentHead(); p.baselineTarget != p.target || p.baselineHead != head {
		p.baselineTarget, p.baselineHead = p.target, head
		p.baseline = config.NewBaseline(p.loader.Fork(), baselineFS{s.inputs, s.baseline, p.options.DataDir}, p.options)
	}
	return p.baseline
}

// plan uses the given providers for this plan alone: they may be connected, which p.inputs never are.
func (p *pipeline) plan(ctx context.Context, view source.FS, s *session, providers provider.Set, priority engine.Priority) (*plan.Plan, error) {
	p.inputs = stacks.Inputs{Inputs: engine.Inputs{
		Config: p.config, Files: view, Baseline: p.currentBaseline(s), State: s.priorState(), Providers: s.providers, Outside: s.answer,
		Targets: s.options.Targets, Replace: s.options.Replace, Destroy: s.options.Destroy, Home: s.env.Home(),
	}}
	run := func(ctx context.Context) (*plan.Plan, error) {
		in := p.inputs
		if in.Providers, in.Priority = providers, priority; s.onlooker != nil {
			in.Progress = s.onlooker.progress
		}
		return p.planner.plan(ctx, in)
	}
	if s.target.Stack != nil {
		return p.planStack(ctx, s, run)
	}
	return run(ctx)
}

// place gives each problem that has no range one, since an editor shows problems only in files.
func (p *pipeline) place(problems []source.Problem) []source.Problem {
	if p.config == nil {
		return problems
	}
	problems = slices.Clone(problems)
	for i, problem := range problems {
		switch backend := p.config.Backend(); {
		case problem.Range.File != nil:
		case (problem.Summary == SummaryFetchFailed || problem.Summary == SummaryUninitialised) && backend != nil:
			problems[i].Range = backend.Range
		default:
			problems[i].Range = p.config.Source.Anchor(addr.Root, "")
		}
	}
	return problems
}
