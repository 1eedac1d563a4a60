package live

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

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
