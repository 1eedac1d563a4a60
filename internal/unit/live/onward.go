package live

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/standin"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/provider"
	"planls/internal/unit"
)

// maxTried is how many changed outputs are planned one by one, to tell their effects apart. Past that, each
// is credited with all that its unit's outputs do together.
const maxTried = 8

// A changedOutput is an output of another unit that is planned to change.
type changedOutput struct {
	upstream *unit.Upstream
	output   *plan.Output
}

// outputsOf returns the outputs that a unit has once the chosen ones have changed, as an object.
func outputsOf(upstream *unit.Upstream, chosen func(changedOutput) bool) cty.Value {
	values := map[string]cty.Value{}
	set := func(name string, value cty.Value, sensitive bool) {
		switch {
		case value == cty.NilVal || value.IsNull(): // a null is never stored
			delete(values, name)
		case sensitive:
			values[name] = value.Mark(marks.Sensitive)
		default:
			values[name] = value
		}
	}
	for name, o := range upstream.Applied {
		set(name, withStandInsMissing(upstream, name, o.Value), o.Sensitive)
	}
	for _, o := range upstream.Plan.Outputs {
		if o.Action != plan.NoOp && chosen(changedOutput{upstream, o}) {
			set(o.Name, withStandInsMissing(upstream, o.Name, o.After), o.Sensitive)
		}
	}
	return cty.ObjectVal(values)
}

func outputsWith(upstreams map[unit.StateID]*unit.Upstream, chosen func(changedOutput) bool) map[unit.StateID]cty.Value {
	outputs := make(map[unit.StateID]cty.Value, len(upstreams))
	for id, upstream := range upstreams {
		outputs[id] = outputsOf(upstream, chosen)
	}
	return outputs
}

// plannedOutputs returns Sources.Outputs for when all the units have been applied.
func plannedOutputs(upstreams map[unit.StateID]*unit.Upstream) map[unit.StateID]cty.Value {
	return outputsWith(upstreams, func(changedOutput) bool { return true })
}

func changedOutputs(upstreams map[unit.StateID]*unit.Upstream) (changed []changedOutput) {
	for _, id := range slices.Sorted(maps.Keys(upstreams)) {
		for _, o := range upstreams[id].Plan.Outputs {
			if next := (changedOutput{upstreams[id], o}); o.Action != plan.NoOp && !slices.Contains(changed, next) {
				changed = append(changed, next)
			}
		}
	}
	return changed
}

// planOnward plans the unit again with the planned outputs of those that it reads, given its own plan and
// the providers that made it. It returns nil if none of those outputs changes. Its only error is ctx's.
func (p *Planner) planOnward(
	ctx context.Context, world unit.World, f *frozen, own Evaluation, providers provider.Set,
) (*unit.Onward, error) {
	upstreams := maps.Clone(world.Upstreams)
	maps.DeleteFunc(upstreams, func(id unit.StateID, _ *unit.Upstream) bool { return !slices.Contains(own.Reads, id) })
	changed := changedOutputs(upstreams)
	if len(changed) == 0 {
		p.onward = nil
		return nil, nil
	}
	if p.onward == nil {
		p.onward = newSeries(p.kind)
	}
	// Its last good texts must be the unit's own, or a half-typed block would read as a difference.
	p.onward.loader = f.parsed.Fork()
	in := f.inputsFor(p.onward.load(Sources{world.Files, f.target, f.assumed.outputsUnder(plannedOutputs(upstreams))}, f.options))
	in.Engine.Providers = providers
	onward, err := f.evaluate(ctx, p.onward, in)
	if err != nil {
		return nil, err
	}
	onward.Plan = withoutLeftovers(onward.Plan, own.Plan)

	credit := credits{own: own.Plan, changed: changed, alone: map[changedOutput]difference{}, all: differenceBetween(own.Plan, onward.Plan)}
	for i, one := range changed {
		if len(changed) == 1 || credit.all.isEmpty() {
			break
		}
		together := len(changed) > maxTried
		if together && i > 0 && changed[i-1].upstream == one.upstream {
			credit.alone[one] = credit.alone[changed[i-1]]
			continue
		}
		chosen := func(c changedOutput) bool { return c == one || together && c.upstream == one.upstream }
		tried, err := p.trials.plan(ctx, f, world.Files, outputsWith(upstreams, chosen))
		if err != nil {
			return nil, err
		}
		credit.alone[one] = differenceBetween(own.Plan, tried)
	}
	onward.Plan = credit.label(onward.Plan)
	return &unit.Onward{Plan: p.onward.explain(onward, in), Effects: credit.effects(onward.Plan)}, nil
}

// withoutLeftovers deals with a block that fails only under the planned outputs. The engine gives its last good result,
// which came from outputs that are no longer planned and so will never happen. The block's own plan takes its place.
func withoutLeftovers(onward, own *plan.Plan) *plan.Plan {
	if !onward.Stale {
		return onward
	}
	p := *onward
	p.Stale, p.Secrets = own.Stale, secret.Join(onward.Secrets, own.Secrets)
	p.Resources, p.Outputs = nil, nil
	for _, r := range onward.Resources {
		if twin := own.Resource(r.Block); r.Stale && (twin == nil || !twin.Stale) {
			r = twin
		}
		if r != nil {
			p.Resources = append(p.Resources, r)
		}
	}
	for _, o := range onward.Outputs {
		at := slices.IndexFunc(own.Outputs, func(twin *plan.Output) bool { return twin.Name == o.Name })
		switch {
		case o.Certainty != plan.Stale || at >= 0 && own.Outputs[at].Certainty == plan.Stale:
			p.Outputs = append(p.Outputs, o)
		case at >= 0:
			p.Outputs = append(p.Outputs, own.Outputs[at])
		}
	}
	return &p
}

// A difference is what one plan has that another lacks.
type difference struct {
	changes map[object]bool
	outputs map[string]bool
	errors  []source.Problem
}

// An object names a change within a plan.
type object struct {
	instance addr.Instance
	deposed  string
}

func objectOf(c *plan.Change) object { return object{c.Addr, c.Deposed} }

func differenceBetween(before, after *plan.Plan) difference {
	d := difference{changes: map[object]bool{}, outputs: map[string]bool{}}
	for _, c := range after.ChangesBeyond(before) {
		// Where a block fails in only one plan, what stands in for it there says nothing of the outputs.
		if r := before.Resource(c.Addr.Block()); c.Certainty != plan.Stale || r != nil && r.Stale {
			d.changes[objectOf(c)] = true
		}
	}
	for _, o := range after.OutputsBeyond(before) {
		if o.Certainty != plan.Stale || before.Stale {
			d.outputs[o.Name] = true
		}
	}
	d.errors = after.ErrorsBeyond(before)
	return d
}

func (d difference) isEmpty() bool { return len(d.changes)+len(d.outputs)+len(d.errors) == 0 }

// withStandInsMissing returns a value of an upstream unit's output in which each stand-in is missing. A reader tells
// missing values apart by their gaps, so a stand-in that differs from the applied one gets a gap of its own.
func withStandInsMissing(upstream *unit.Upstream, name string, value cty.Value) cty.Value {
	if value == cty.NilVal || plan.IfApplied(upstream.Plan.Gaps) == "" {
		return value
	}
	applied := cty.NullVal(cty.DynamicPseudoType)
	if stored, exists := upstream.Applied[name]; exists {
		applied = standin.Shown(stored.Value)
	}
	return standin.Reopen(standin.Shown(value), func(at cty.Path, text string) any {
		gap := plan.Gap{Subject: "output." + name + " of " + upstream.ID, Reason: "has a value that only an apply gives"}
		if was, err := at.Apply(applied); err != nil || !was.RawEquals(cty.StringVal(text)) {
			gap.Subject = "the new " + gap.Subject
		}
		return gap
	})
}
