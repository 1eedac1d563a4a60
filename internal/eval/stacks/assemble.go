package stacks

import (
	"maps"
	"slices"
	"strings"

	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// StateSubject is that of the gap which Inputs.NoState adds.
const StateSubject = "the stack's state"

// noState is what a plan rests on when it is given none.
func (p *pass) noState() []plan.Gap {
	gap := plan.Gap{
		Subject: StateSubject, Reason: "is not given, so everything is taken to be new", Remedy: "Give it with -state, or in .planls.hcl.",
	}
	if p.Destroy {
		gap.Reason = "is not given, so this plan to destroy everything finds nothing"
	}
	return []plan.Gap{gap}
}

// assemble joins the plans of the instances to the stack's own.
func (p *pass) assemble(own *plan.Plan) *plan.Plan {
	result := *own
	result.Stack = &plan.Stack{Migration: p.Migration != nil, Unclaimed: p.prior.unclaimed}
	result.Problems = slices.Concat(own.Problems, p.problems, p.prior.problems, p.prior.misfit())
	var parts []*part
	var public []string
	secrets := []*secret.Set{own.Secrets}
	for _, at := range slices.SortedFunc(maps.Keys(p.claims), addr.Module.Compare) {
		component, part := p.describe(p.claims[at])
		result.Stack.Components = append(result.Stack.Components, component)
		result.Gaps, result.Stale = plan.JoinGaps(result.Gaps, component.Gaps...), result.Stale || component.Stale
		result.Counts.Add(component.Counts)
		if part == nil {
			continue
		}
		parts, secrets = append(parts, part), append(secrets, part.from.Secrets)
		public = append(public, p.instances[at].result.Public()...)
		if !p.claims[at].Blocked {
			result.Problems = append(result.Problems, problemsOf(component, part)...)
		}
	}
	if p.NoState {
		result.Gaps, result.Outputs = plan.JoinGaps(result.Gaps, p.noState()...), assumed(result.Outputs, p.noState())
	}
	result.Resources, result.Secrets = p.joiner.resources(parts), p.joiner.secrets(append(secrets, p.prior.secretsBut(public)))
	// What is a secret in one component may be quoted by an error in another.
	for i, problem := range result.Problems {
		result.Problems[i].Summary, result.Problems[i].Detail = result.Secrets.Mask(problem.Summary), result.Secrets.Mask(problem.Detail)
		result.Problems[i].Address = engine.MaskKeys(problem.Address, result.Secrets)
	}
	result.Problems = source.Tidy(result.Problems)
	return &result
}

// describe sums an instance up, and returns its part of the plan if it has one.
func (p *pass) describe(c *engine.Component) (*plan.Component, *part) {
	component := &plan.Component{Addr: c.Addr, Action: plan.Create, At: p.headerOf(c), Deferred: c.Deferred, Gaps: c.Gaps}
	switch {
	case c.Forget:
		component.Action = plan.Forget
	case c.Destroy:
		component.Action = plan.Delete
	case p.prior.stack.Components[c.Addr] != nil:
		component.Action = plan.Update
	}
	if p.NoState {
		component.Gaps = plan.JoinGaps(component.Gaps, p.noState()...)
	}

	own := p.instances[c.Addr]
	component.Failed = c.Blocked && len(c.Gaps) == 0
	if own == nil || own.result == nil || c.Blocked && !component.Failed {
		if !component.Failed {
			component.Counts.Assumed = len(p.prior.of(c.Addr).Objects)
		}
		return component, nil
	}
	from := own.result.Plan
	own.part.update(c.Addr, from, c.Stale || c.Blocked, component.Gaps)
	component.Counts, component.Gaps = own.part.counts, plan.JoinGaps(component.Gaps, from.Gaps...)
	component.Failed, component.Stale = component.Failed || from.Failed(), own.part.stale || from.Stale
	if component.Deferred == "" && own.result.Unfinished() {
		component.Deferred = "something in it is not known until apply"
		if i := slices.IndexFunc(from.Resources, isRootCause); i >= 0 {
			r := from.Resources[i]
			component.Deferred = r.Deferred
			if !strings.Contains(r.Deferred, r.Block.Resource.String()) {
				component.Deferred = r.Block.String() + " is deferred, since " + r.Deferred
			}
		}
	}
	return component, &own.part
}

func isRootCause(r *plan.Resource) bool {
	return slices.ContainsFunc(r.DeferredChanges, func(d plan.DeferredChange) bool { return d.Reason != plan.DeferredPrereq })
}

// problemsOf returns those of an instance's own plan, and the warning that Terraform adds to it.
func problemsOf(component *plan.Component, part *part) []source.Problem {
	problems := slices.Clone(part.from.Problems)
	for i, problem := range problems {
		problems[i].Address = strings.TrimSuffix(component.Addr.Qualify(problem.Address), ".")
		if problem.Range.File == nil {
			problems[i].Range = component.At
		}
	}
	if part.counts.Forget == 0 {
		return problems
	}
	var forgotten []string
	for _, r := range part.resources {
		for _, c := range r.Changes {
			if c.Action == plan.Forget {
				forgotten = append(forgotten, c.Addr.String())
			}
		}
	}
	return append(problems, source.Problem{
		Severity: source.Warning, Summary: "Some objects will no longer be managed by Terraform",
		Range: component.At, Address: component.Addr.String(),
		Detail: "These are dropped from state, and not destroyed: " + listed(forgotten) + ".",
	})
}

// listed spells out the first few of some addresses.
func listed(addresses []string) string {
	const most = 10
	if len(addresses) > most {
		return strings.Join(addresses[:most], ", ") + " and more"
	}
	return strings.Join(addresses, ", ")
}

func assumed(outputs []*plan.Output, gaps []plan.Gap) []*plan.Output {
	marked := make([]*plan.Output, len(outputs))
	for i, o := range outputs {
		marked[i] = new(*o)
		marked[i].Gaps, marked[i].Certainty = plan.JoinGaps(o.Gaps, gaps...), max(o.Certainty, plan.Assumed)
	}
	return marked
}
