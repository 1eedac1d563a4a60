package live

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/explain/cause"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
)

// A series makes one plan after another from inputs that differ little, and remembers the last.
type series struct {
	loader    *config.Loader
	evaluator Evaluator
	tracer    *cause.Tracer
}

func newSeries(kind Kind) *series {
	return &series{loader: &config.Loader{}, evaluator: kind.NewEvaluator(), tracer: &cause.Tracer{}}
}

// loaded is a configuration with what it was made from.
type loaded struct {
	sources Sources
	files   source.FS
	config  *config.Config
}

func (s *series) load(sources Sources, options config.Options) loaded {
	files, options := s.evaluator.Prepare(sources, options)
	return loaded{sources, files, s.loader.Load(files, options)}
}

// plan loads and evaluates some files. Outputs is as in Sources.
func (s *series) plan(ctx context.Context, f *frozen, files source.FS, outputs map[unit.StateID]cty.Value) (Evaluation, error) {
	return f.evaluate(ctx, s, f.inputsFor(s.load(Sources{files, f.target, f.assumed.outputsUnder(outputs)}, f.options)))
}

// evaluate plans what a series has just loaded.
func (f *frozen) evaluate(ctx context.Context, s *series, in Inputs) (Evaluation, error) {
	evaluation, err := s.evaluator.Plan(ctx, in)
	if err == nil && f.assumed != nil {
		evaluation.Plan = f.assumed.finish(evaluation.Plan, in.Engine.Config)
	}
	return evaluation, err
}

const serverCaveat = "Variables kept on the server are not used, and would override the values that are given here."

// explain returns the finished plan, with its causes. They are traced only when asked for.
func (s *series) explain(e Evaluation, in Inputs) *plan.Plan {
	finished := *e.Plan
	finished.Caveats = in.Target.Caveats
	if in.Target.Backend.OnServer() && len(finished.Variables) > 0 { // one that has no value here is missing, and so labelled already
		finished.Caveats = append(slices.Clip(finished.Caveats), serverCaveat)
	}
	if in.Engine.Assume != nil { // those of the target are about the real state
		finished.Caveats = e.Plan.Caveats
	}
	finished.Causes = s.tracer.Trace(cause.Inputs{
		Plan: &finished, Config: in.Engine.Config, Files: in.Engine.Files, State: e.State, Values: e.Values, Baseline: in.Engine.Baseline,
	})
	if e.Explained != nil {
		finished.Causes = e.Explained(finished.Causes)
	}
	return &finished
}
