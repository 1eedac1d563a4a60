package live

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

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
		set(name, reopened(upstream, name, o.Value), o.Sensitive)
	}
	for _, o := range upstream.Plan.Outputs {
		if o.Action != plan.NoOp && chosen(changedOutput{upstream, o}) {
			set(o.Name, reopened(upstream, o.Name, o.After), o.Sensitive)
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

	credit := credits{own: own.Plan, changed: changed, alone: map[changedOutput]difference{}, all: between(own.Plan, onward.Plan)}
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
		credit.alone[one] = between(own.Plan, tried)
	}
	onward.Plan = credit.label(onward.Plan)
	return &unit.Onward{Plan: p.onward.explain(onward, in), Effects: credit.effects(onward.Plan)}, nil
}

// withoutLeftovers takes out of an onward plan the last good results of what only the planned outputs break. They come from
// outputs that are no longer planned, and will never happen. What the unit's own plan has takes their place.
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

func between(before, after *plan.Plan) difference {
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

// credits says which changed outputs each difference comes from.
type credits struct {
	// own is the plan with the outputs that are applied.
	own     *plan.Plan
	changed []changedOutput
	// alone has the effect of each, unless there is only one.
	alone map[changedOutput]difference
	all   difference
}

// behind returns the outputs that bring something about, given how to look for it. What none does alone, all do together.
func (c credits) behind(has func(difference) bool) []changedOutput {
	if !has(c.all) {
		return nil
	}
	found := slices.DeleteFunc(slices.Clone(c.changed), func(one changedOutput) bool { return !has(c.alone[one]) })
	if len(found) == 0 {
		return c.changed
	}
	return found
}

func (c credits) behindChange(change *plan.Change) []changedOutput {
	return c.behind(func(d difference) bool { return d.changes[objectOf(change)] })
}

func (c credits) behindOutput(name string) []changedOutput {
	return c.behind(func(d difference) bool { return d.outputs[name] })
}

// inherited is what a change takes over from the outputs that it comes from.
type inherited struct {
	awaits []string
	gaps   []plan.Gap
	// unsure says that such an output may not change at all.
	unsure bool
	// secret says that one of them is sensitive.
	secret bool
}

func inherit(from []changedOutput) (h inherited) {
	h.unsure = true
	for _, one := range from {
		h.awaits = slices.Concat(h.awaits, one.output.Awaits, []string{one.upstream.ID})
		h.unsure = h.unsure && len(plan.OtherGaps(one.output.Gaps)) > 0 && !one.output.After.IsWhollyKnown()
		h.secret = h.secret || one.output.Sensitive
		if gaps := plan.OtherGaps(one.output.Gaps); len(gaps) > 0 {
			h.gaps = append(h.gaps, plan.Gap{
				Subject: "output." + one.output.Name + " of " + one.upstream.ID, Reason: "is assumed, since " + gaps[0].String(),
			})
		}
		if at := slices.IndexFunc(one.output.Gaps, plan.Gap.IsAssumedState); at >= 0 {
			h.gaps = append(h.gaps, one.output.Gaps[at])
		}
	}
	slices.Sort(h.awaits)
	h.awaits = slices.Compact(h.awaits)
	return h
}

// label returns a plan in which each difference says which units it awaits, and is no surer than their outputs.
func (c credits) label(made *plan.Plan) *plan.Plan {
	p := *made
	p.Resources, p.Outputs, p.Gaps, p.Counts = slices.Clone(p.Resources), slices.Clone(p.Outputs), slices.Clone(p.Gaps), plan.Counts{}
	var secrets []*secret.Set
	for i, one := range c.changed {
		if i == 0 || c.changed[i-1].upstream != one.upstream {
			secrets, p.Stale = append(secrets, one.upstream.Plan.Secrets), p.Stale || one.upstream.Plan.Stale
		}
	}
	// The CLIs drop the marks on the way, so only the other units know what their secrets are.
	theirs := secret.Join(secrets...)
	p.Secrets = secret.Join(p.Secrets, theirs)
	for i, r := range p.Resources {
		if slices.ContainsFunc(r.Changes, func(change *plan.Change) bool { return c.all.changes[objectOf(change)] }) {
			p.Resources[i] = c.labelResource(r, theirs)
		}
		p.Counts.Add(p.Resources[i].Counts)
		p.Gaps = plan.WithGaps(p.Gaps, p.Resources[i].Gaps)
	}
	for i, o := range p.Outputs {
		if from := c.behindOutput(o.Name); from != nil {
			labelled, h := *o, inherit(from)
			labelled.Awaits, labelled.Gaps = h.awaits, plan.WithGaps(o.Gaps, h.gaps)
			labelled.Sensitive = o.Sensitive || h.secret || o.After != cty.NilVal && theirs.CopiedIn(o.After)
			if len(h.gaps) > 0 && o.Certainty == plan.Planned {
				labelled.Certainty = plan.Assumed
			}
			p.Outputs[i] = &labelled
		}
	}
	p.Secrets = secret.Join(p.Secrets, c.derivedSecrets(&p))
	return &p
}

func (c credits) labelResource(r *plan.Resource, secrets *secret.Set) *plan.Resource {
	labelled := *r
	labelled.Changes = slices.Clone(r.Changes)
	labelled.Counts = r.Counts.ApartFrom(r.Changes)
	for i, change := range r.Changes {
		if from := c.behindChange(change); from != nil {
			own, h := *change, inherit(from)
			own.Awaits, own.Gaps, own.Maybe = h.awaits, plan.WithGaps(own.Gaps, h.gaps), own.Maybe || h.unsure
			if h.secret {
				own.Before, own.After = markDerived(&own, c.own)
			}
			own.Before, own.After = markCopies(own.Before, secrets), markCopies(own.After, secrets)
			if len(h.gaps) > 0 && own.Certainty == plan.Planned {
				own.Certainty = plan.Assumed
			}
			labelled.Changes[i], labelled.Gaps = &own, plan.WithGaps(labelled.Gaps, h.gaps)
		}
		labelled.Counts.Count(labelled.Changes[i])
	}
	return &labelled
}

// effects lists what each changed output does to the labelled plan.
func (c credits) effects(p *plan.Plan) []plan.Effect {
	effects := make([]plan.Effect, len(c.changed))
	credit := func(from []changedOutput, add func(*plan.Effect)) {
		for _, one := range from {
			add(&effects[slices.Index(c.changed, one)])
		}
	}
	for i, one := range c.changed {
		effects[i].Upstream, effects[i].Output = one.upstream.ID, one.output.Name
	}
	for _, r := range p.Resources {
		for _, change := range r.Changes {
			credit(c.behindChange(change), func(e *plan.Effect) { e.Changes = append(e.Changes, change) })
		}
	}
	for _, o := range p.Outputs {
		credit(c.behindOutput(o.Name), func(e *plan.Effect) { e.Outputs = append(e.Outputs, o.Name) })
	}
	for _, problem := range c.all.errors {
		has := func(d difference) bool { return slices.ContainsFunc(d.errors, problem.SameAs) }
		credit(c.behind(has), func(e *plan.Effect) { e.Errors = append(e.Errors, problem) })
	}
	return effects
}
