package live

import (
	"context"
	"slices"
	"time"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/explain/fix"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/provider"
	"planls/internal/unit"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// A Planner implements unit.Planner.
type Planner struct {
	kind Kind
	spec unit.Spec

	// target is worked out from the saved files, and options are those that it implies.
	target  *target.Target
	options config.Options
	// reusable says that, in an editor, the folder is a module for others to call or an example of one.
	reusable bool
	// stateIDs are the names of the target's state.
	stateIDs  []unit.StateID
	providers providers

	fetcher    *states.Fetcher
	state      *states.Keeper
	links      *states.Links
	workspaces *states.Workspaces
	// mayConnect says that nothing has been typed since the last save, and mayRelink that the linked states
	// have not been worked out since. Only a plan that follows a save may lead to the network.
	mayConnect, mayRelink bool
	// hadChanges says that the last plan would change the state.
	hadChanges bool
	// planTime is what plantimestamp gives. It moves in steps, so that a keystroke does not plan all its readers again.
	planTime time.Time

	verifier *verifier
	// own makes the unit's own plans, onward those that rest on planned outputs, and trials all others.
	own, onward *series
	trials      *trials
	baseline    baseline
	assumer     assumer
}

// New returns a planner that has read nothing yet.
func New(kind Kind, spec unit.Spec) *Planner {
	fetcher := &states.Fetcher{Gate: spec.Fetch, Wake: spec.Wake, Now: spec.Now}
	p := &Planner{
		kind: kind, spec: spec, fetcher: fetcher, verifier: &verifier{}, trials: newTrials(kind),
		state: states.NewKeeper(fetcher, kind.ReadState), links: states.NewLinks(fetcher), workspaces: states.NewWorkspaces(fetcher),
	}
	p.Shrink()
	return p
}

// Shrink implements unit.Planner.
func (p *Planner) Shrink() {
	p.own, p.onward, p.baseline = newSeries(p.kind), nil, baseline{}
	p.assumer.series = nil
}

// Close implements unit.Planner.
func (p *Planner) Close() {
	p.stopFetching()
	p.workspaces.Stop()
	p.fetcher.Wait()
	p.providers.close()
}

// Plan implements unit.Planner.
func (p *Planner) Plan(ctx context.Context, world unit.World) (*unit.Result, error) {
	p.takeNews(world)
	if world.Viewer == nil { // The unit in view keeps its processes for the next keystroke.
		defer p.providers.rest()
	}
	p.followTime(ctx, world.News)
	t := p.target
	result := &unit.Result{
		ID: unit.ID{Dir: p.spec.ID.Dir, Environment: t.Environment}, Environments: t.Environments,
		DataDir: t.DataDir, Target: t.String(), Untrusted: p.spec.Untrusted, Absent: t.Absent != "",
		NamesTarget: !t.Failed() && (t.Environment != "" || t.StatePath == ""),
		Sketch:      t.Unbound, States: p.stateIDs, Workspaces: p.workspaces.Names(),
	}
	from := p.premiseOf(world)
	loaded := p.own.load(Sources{Files: world.Files, Target: t, Outputs: from.outputs}, p.options)
	result.Fixer = fix.New(fix.Inputs{Config: loaded.config})
	about := &details{planner: p, target: t, result: result, config: loaded.config, world: world, pool: p.providers.pool}
	result.Details = about

	var setup, obstacles []source.Problem
	if driver, ok := p.own.evaluator.(Driver); ok {
		obstacles = driver.Obstacles()
	}
	switch {
	case p.spec.Editor && t.Absent != "" && from.base == "":
		setup = []source.Problem{{Severity: source.Note, Summary: unit.SummaryNoTarget, Detail: t.Absent}}
	case obstacles != nil:
		setup = append(p.trustNotice(), obstacles...)
	case t.Failed():
		setup = t.Problems
	case loaded.config.Empty() && !p.flags().Destroy:
		setup = append(slices.Clone(loaded.config.Problems), p.emptyNotice())
	default:
		return result, p.planInto(ctx, result, world, loaded, from)
	}
	result.Problems, result.Printed = p.present(loaded.config, nil, setup)
	return result, nil
}

// planInto fills in the result of a target that can be planned, if its state is there.
func (p *Planner) planInto(ctx context.Context, result *unit.Result, world unit.World, loaded loaded, from premise) error {
	t := p.target
	result.State = p.stateInfo()
	setup := slices.Concat(p.trustNotice(), p.targetProblems(), unusedSettings(t.Extras, loaded.config), p.stateProblems(from))
	verdict := p.verifier.current(t, p.state)
	frozen := p.freeze(world, verdict)
	// They start while the state may still be on its way.
	p.providers.prepare(frozen.inputs.State, loaded.config)
	if from.base != "" {
		if err := p.assume(ctx, world, frozen, from); err != nil {
			return err
		}
		result.Sketch, verdict.facts = "", nil
	} else {
		p.assumer = assumer{}
	}
	if frozen.inputs.State == nil {
		setup = append(setup, p.initNotice(result.State, nil, loaded.config)...)
		if !p.spec.Editor {
			setup = withOtherStates(setup)
		}
		result.Problems, result.Printed = p.present(loaded.config, nil, setup)
		return nil
	}

	in := frozen.inputsFor(loaded)
	if from.base == "" { // a made-up object is not for a provider that is connected
		in.Engine.Providers = p.providersFor(world)
	}
	if world.Viewer != nil {
		in.Priority, in.Report = priority(world.Viewer, *result, loaded.config.Source), world.Viewer.Report
	}
	if verdict.facts != nil { // the CLI's word may overrule the engine's
		in.Priority.Early = nil
	}
	own, err := frozen.evaluate(ctx, p.own, in)
	if err != nil {
		return err
	}
	p.hadChanges = own.Plan.Counts.Any()
	if err := p.followLinks(ctx, world, frozen); err != nil {
		return err
	}
	p.links.Describe(&result.State)
	if !result.State.Failed { // else the cause is probably the same, and has been given
		setup = append(setup, p.links.Problems(own.Plan)...)
	}

	var judged []source.Problem
	own.Plan, judged = verdict.apply(own.Plan, t, &result.State)
	result.Plan = p.own.explain(own, in)
	result.Reads, result.Links, result.Applied = own.Reads, own.Links, frozen.inputs.State.Outputs
	result.Unused = t.MayBeUnused() && p.state.Good().Text == "" && from.base == ""
	if own.Sketch != "" {
		result.Sketch = own.Sketch
	}
	result.Try = func(ctx context.Context, trial unit.Trial) (*plan.Plan, error) {
		files := trial.Files
		if trial.Committed {
			files = withInstalled(files, world.FirstRead, t)
		}
		if trial.Last {
			defer p.trials.idle.Reset(0)
		}
		return p.trials.plan(ctx, frozen, files, plannedOutputs(trial.Upstreams))
	}
	result.Fixer = fix.New(fix.Inputs{
		Config: loaded.config, Plan: result.Plan, Values: own.Values, Base: world.Base, Try: tryTexts(result.Try, world.Files),
		Settings: settingsOf(t, world.Files),
	})

	notices := p.notices(result, loaded.config)
	result.Problems, result.Printed = p.present(loaded.config, result.Plan, slices.Concat(setup, own.Plan.Problems, judged), notices...)
	onwardProviders := in.Engine.Providers
	if p.spec.Editor { // another unit's outputs may be only typed, and must not lead to the network
		onwardProviders = p.providers.pool
	}
	onward, err := p.planOnward(ctx, world, frozen, own, onwardProviders)
	if onward != nil {
		onward.Problems, onward.Printed = p.present(loaded.config, onward.Plan, slices.Concat(setup, onward.Plan.Problems), notices...)
		result.Onward = onward
	}
	return err
}

func tryTexts(
	try func(context.Context, unit.Trial) (*plan.Plan, error), files *vfs.Overlay,
) func(context.Context, map[string]string) (*plan.Plan, error) {
	return func(ctx context.Context, texts map[string]string) (*plan.Plan, error) {
		return try(ctx, unit.Trial{Files: files.With(texts)})
	}
}

func (p *Planner) stateInfo() unit.StateInfo {
	info := p.state.Info()
	info.Fetching = info.Fetching || p.workspaces.Pending()
	info.Verifying = p.verifier.isRunning()
	return info
}

// providersFor returns those for the unit's own plan, which may connect only if it follows a save.
func (p *Planner) providersFor(world unit.World) provider.Set {
	p.mayConnect = p.mayConnect && len(p.target.Connect) > 0 && !world.Unsaved()
	if p.mayConnect {
		return p.providers.pool.Saved()
	}
	return p.providers.pool
}

// priority has what is in view planned first, and offered before the rest.
func priority(viewer *unit.Viewer, early unit.Result, declared source.Map) engine.Priority {
	wanted := engine.Priority{Done: viewer.Evaluated}
	if path, from, to := viewer.InView(); path != "" {
		wanted.First = declared.DeclarationsIn(path, from, to)
	}
	wanted.Early = func(partial func() *plan.Plan) {
		viewer.Early(func() *unit.Result {
			early.Plan = partial()
			return &early
		})
	}
	return wanted
}
