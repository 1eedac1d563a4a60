package live

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/unit"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
)

// Where a unit has no state, it is planned against the one that its base would leave. That state takes the place of the
// real one in frozen, so the unit's own plans, those with planned outputs and all trials need know nothing of it.

// A premise says what a plan with no state starts from. The zero premise is that of a plan with the real state.
type premise struct {
	// base is the revision's name.
	base string
	// upstreams are the other units whose outputs are known, and outputs is what those were at the base, for Sources.
	upstreams map[unit.StateID]*unit.Upstream
	outputs   map[unit.StateID]cty.Value
}

// premiseOf decides whether the unit is to be planned with no state.
func (p *Planner) premiseOf(world unit.World) premise {
	if !p.spec.Flags.AssumeApplied && (!p.spec.Editor || !p.lacksState()) {
		return premise{}
	}
	name := world.BaseName()
	if name == "" {
		return premise{}
	}
	unchanged := func(changedOutput) bool { return false }
	return premise{strings.TrimPrefix(name, "origin/"), world.Upstreams, outputsWith(world.Upstreams, unchanged)}
}

// lacksState reports whether the state cannot be had, and is not simply on its way.
func (p *Planner) lacksState() bool {
	t, info := p.target, p.state.Info()
	switch {
	case p.spec.Untrusted != "" || t.Failed():
		return false
	case p.reusable: // its users have the states
		return true
	case t.Unlocated != "", t.Stack != nil && p.state.Good().Text == "":
		return true
	}
	return t.Absent == "" && p.state.Good().State == nil && (info.Failed || info.Uninitialised)
}

// An assumer makes the state that the base would leave, and keeps it. The zero assumer is ready.
type assumer struct {
	// series goes through base, with the providers that installed names. It keeps what a cancelled call has finished.
	series    *series
	base      source.FS
	installed string
	time      time.Time

	// made is nil until it is finished. It holds for target and premise.
	made    *assumed
	target  *target.Target
	premise premise
}

// An assumed is a state that has been made up, with what goes with it. It is immutable.
type assumed struct {
	state      *state.State
	assumption *engine.Assumption
	baseline   *config.Baseline
	outputs    map[unit.StateID]cty.Value
	time       time.Time
	caveats    []string
	// upgrades has a caveat for each provider that the base locks at another version.
	upgrades map[addr.Provider]string
	// recurring is the base's plan against the state, if that changes anything.
	recurring *plan.Plan
}

// assume replaces the state in f with the one that the base would leave. Its only error is ctx's.
func (p *Planner) assume(ctx context.Context, world unit.World, f *frozen, from premise) error {
	a, installed := &p.assumer, p.providers.key+p.providers.installed
	if a.base != world.Base || a.installed != installed || world.News.Has(unit.Reload) {
		*a = assumer{base: world.Base, installed: installed, time: time.Now().UTC()}
	}
	// After a save, what a provider failed to answer is tried again.
	if a.target != p.target || !sameApplied(a.premise, from) || world.News.Has(unit.FilesSaved) && a.series != nil {
		a.made, a.target, a.premise = nil, p.target, from
	}
	if a.made == nil {
		made, err := a.apply(ctx, world, *f, p.kind)
		if err != nil {
			return err
		}
		a.made = made
	}
	f.restOn(a.made)
	return nil
}

func sameApplied(a, b premise) bool {
	sameOutput := func(x, y state.Output) bool { return x.Sensitive == y.Sensitive && x.Value.RawEquals(y.Value) }
	return a.base == b.base && maps.EqualFunc(a.upstreams, b.upstreams, func(x, y *unit.Upstream) bool {
		return x.ID == y.ID && maps.EqualFunc(x.Applied, y.Applied, sameOutput)
	})
}

// apply plans the base from nothing. The flags of the unit's own plan have no part in that.
func (a *assumer) apply(ctx context.Context, world unit.World, f frozen, kind Kind) (*assumed, error) {
	if a.series == nil {
		a.series = &series{loader: f.parsed.Fork(), evaluator: kind.NewEvaluator()}
	}
	files := withInstalled(world.Base, world.FirstRead, f.target)
	module, options := kind.NewEvaluator().Prepare(Sources{files, f.target, a.premise.outputs}, f.options)
	applying := assumed{
		state: noObjects, baseline: config.NewBaseline(a.series.loader.Fork(), module, options), outputs: a.premise.outputs, time: a.time,
		assumption: &engine.Assumption{Gap: plan.AssumedState(a.premise.base), Applying: true, Disk: world.Saved},
	}
	f.inputs.Targets, f.inputs.Replace, f.inputs.Destroy = nil, nil, false
	f.restOn(&applying)
	evaluation, err := a.series.plan(ctx, &f, files, nil)
	if err != nil {
		return nil, err
	}

	made := applying
	made.assumption = new(*applying.assumption)
	made.assumption.Applying, made.assumption.Partial = false, evaluation.Plan.Failed() && hasUnit(world.Base, f.target)
	made.upgrades = upgrades(world, f.target)
	if made.assumption.Partial {
		made.caveats = []string{baseFails}
	}
	var recurs bool
	made.state, recurs = engine.Applied(evaluation.Plan)
	if !recurs {
		return &made, nil
	}
	f.restOn(&made)
	again := &series{loader: a.series.loader.Fork(), evaluator: kind.NewEvaluator()}
	if evaluation, err = again.plan(ctx, &f, files, nil); err == nil && evaluation.Plan.DoesAnything() {
		made.recurring = evaluation.Plan
	}
	return &made, err
}

// hasUnit reports whether a revision has a unit at all. What init has left in its folder is hidden, and does not count.
func hasUnit(revision source.FS, t *target.Target) bool {
	return HasFile(revision, t.Dir, func(name string) bool { return !strings.HasPrefix(name, ".") })
}

// noObjects is the same pointer each time, as an engine wants.
var noObjects = &state.State{}

// restOn has every plan made against an assumed state. Nothing that came over the network is used, since it might
// be there for one side and not for the other.
func (f *frozen) restOn(a *assumed) {
	t := f.target
	f.assumed, f.stored = a, states.Stored{State: a.state}
	f.inputs.State, f.inputs.Assume, f.inputs.Baseline, f.inputs.Time = a.state, a.assumption, a.baseline, a.time
	f.inputs.Outside = func(q engine.Question) engine.Answer {
		if q.Topic == engine.StandIn {
			return standIn(t, q)
		}
		return engine.Answer{}
	}
}

// outputsUnder returns Sources.Outputs, given those that are planned. The receiver may be nil.
func (a *assumed) outputsUnder(planned map[unit.StateID]cty.Value) map[unit.StateID]cty.Value {
	if a == nil || len(a.outputs) == 0 {
		return planned
	}
	all := maps.Clone(a.outputs)
	maps.Copy(all, planned)
	return all
}

// finish completes a plan against the state. What the base would change again after each apply, as where it calls uuid,
// is pending beside the user's work, and is left out where there is none.
func (a *assumed) finish(made *plan.Plan, c *config.Config) *plan.Plan {
	made = new(*made)
	made.Caveats = slices.Concat(a.providerCaveats(c), a.caveats)
	switch {
	case a.recurring == nil:
		return made
	case made.Differs(a.recurring) || !c.HasSameText(a.baseline.Config()):
		return made.WithPending(a.recurring)
	}
	idle := *made
	idle.Counts, idle.Resources, idle.Outputs = plan.Counts{}, nil, nil
	var changes []*plan.Change
	for _, change := range made.Changes() {
		if change.Action != plan.Read {
			changes = append(changes, &plan.Change{
				Addr: change.Addr, Provider: change.Provider, Schema: change.Schema, SchemaVersion: change.SchemaVersion,
				Before: change.Before, After: change.Before,
			})
		}
	}
	idle.SetChanges(changes)
	for _, o := range made.Outputs {
		idle.Outputs = append(idle.Outputs, &plan.Output{Name: o.Name, Before: o.Before, After: o.Before, Sensitive: o.Sensitive})
	}
	return &idle
}

const baseFails = "The base has errors, so the plan may lack the destruction of something that it declares."
