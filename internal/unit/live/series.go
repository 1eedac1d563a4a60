package live

import (
	"context"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/explain/cause"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
	"planls/internal/vfs"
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

// frozen is all that a plan depends on but its files, as it was at one moment. It is immutable, so that a
// trial can use it while later plans are made. Its providers are never connected.
type frozen struct {
	target  *target.Target
	options config.Options
	stored  states.Stored
	inputs  engine.Inputs
	// assumed is nil if the state is the real one.
	assumed *assumed
	// parsed has what the unit's own loader had parsed.
	parsed *config.Loader
}

func (p *Planner) freeze(world unit.World, verdict verdict) *frozen {
	t, flags := p.target, p.flags()
	f := &frozen{target: t, options: p.options, stored: p.state.Good(), parsed: p.own.loader.Fork()}
	f.inputs = engine.Inputs{
		State: f.stored.State, Baseline: p.baselineOf(world), Providers: p.providers.pool, Home: p.spec.Env.Home(), Getenv: t.Env.Get,
		Targets: flags.Targets, Replace: flags.Replace, Destroy: flags.Destroy, Time: p.planTime,
	}
	if verdict.facts != nil {
		f.inputs.State = verdict.facts.State
	}
	linked := p.links.Answers()
	f.inputs.Outside = func(q engine.Question) engine.Answer {
		switch {
		case q.Topic == engine.RemoteState:
			return linked[q.Detail]
		case q.Topic == engine.StandIn:
			return standIn(t, q)
		case verdict.facts != nil:
			return verdict.facts.Answer(q)
		}
		return engine.Answer{}
	}
	return f
}

func standIn(t *target.Target, q engine.Question) engine.Answer {
	for _, address := range []string{q.Address, q.Detail} {
		if value, given := t.StandIns[address]; given {
			return engine.Answer{Stamp: value.GoString(), Value: value}
		}
	}
	return engine.Answer{}
}

func (f *frozen) inputsFor(l loaded) Inputs {
	in := Inputs{Engine: f.inputs, Sources: l.sources, Stored: f.stored}
	in.Engine.Config, in.Engine.Files = l.config, l.files
	return in
}

// A baseline is the configuration that edits are told from, with what it was made of.
type baseline struct {
	config *config.Baseline
	target *target.Target
	files  source.FS
}

func (p *Planner) baselineOf(world unit.World) *config.Baseline {
	if p.baseline.target != p.target || p.baseline.files != world.Base {
		sources := Sources{Files: withInstalled(world.Base, world.FirstRead, p.target), Target: p.target}
		files, options := p.kind.NewEvaluator().Prepare(sources, p.options)
		p.baseline = baseline{config.NewBaseline(p.own.loader.Fork(), files, options), p.target, world.Base}
	}
	return p.baseline.config
}

// withInstalled gives a revision what init has installed, even if git does not ignore that.
func withInstalled(revision, disk source.FS, t *target.Target) source.FS {
	return vfs.Mount{Dir: t.InstalledDir(), Inside: disk, Outside: revision}
}

// trialIdleTime is how long the series of trials keeps its memory after its last use.
const trialIdleTime = time.Minute

// trials plans inputs that are not the unit's own, on the goroutine that asks. It has its own series, so
// that it neither holds up a keystroke nor leaves a last good result behind.
type trials struct {
	kind Kind
	// free holds the evaluator, or nil for a new one, while no trial runs.
	free chan Evaluator
	idle *time.Timer
}

func newTrials(kind Kind) *trials {
	t := &trials{kind: kind, free: make(chan Evaluator, 1)}
	t.free <- nil
	t.idle = time.AfterFunc(trialIdleTime, func() {
		<-t.free
		t.free <- nil
	})
	t.idle.Stop()
	return t
}

func (t *trials) plan(ctx context.Context, f *frozen, files source.FS, outputs map[unit.StateID]cty.Value) (*plan.Plan, error) {
	var evaluator, next Evaluator
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case evaluator = <-t.free:
	}
	defer func() {
		t.free <- next // which a panic leaves nil, in place of one that is half done
		t.idle.Reset(trialIdleTime)
	}()
	if evaluator == nil {
		evaluator = t.kind.NewEvaluator()
	}
	s := &series{loader: f.parsed.Fork(), evaluator: evaluator}
	evaluation, err := s.plan(ctx, f, files, outputs)
	next = evaluator
	return evaluation.Plan, err
}
