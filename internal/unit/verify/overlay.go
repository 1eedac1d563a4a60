package verify

import (
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// An Overlay makes the CLI win in a series of live plans: its result for a block stands in for
// planls's until an edit bears on that block. It is not safe for concurrent use.
type Overlay struct {
	*Verdict
	// holds says whether each ruling applied to the result that it was last tried on. Plans share
	// the results that did not change, so that a keystroke compares next to nothing.
	holds map[*plan.Resource]bool
	// secrets joins the CLI's with from, which are those of the last plan.
	secrets, from *secret.Set
}

// Apply returns the plan to show in place of a live one.
func (o *Overlay) Apply(live *plan.Plan) *plan.Plan {
	p := *live
	if o.secrets == nil || o.from != live.Secrets {
		o.secrets, o.from = secret.Join(live.Secrets, o.Plan.Secrets), live.Secrets
	}
	p.Secrets, p.Problems, p.Verified = o.secrets, o.Overrule(live.Problems), true
	if len(o.rulings)+len(o.outputs) == 0 {
		return &p
	}
	settled := slices.Concat(o.ruleResources(&p), o.ruleOutputs(&p))
	open := map[plan.Gap]bool{}
	p.Counts = plan.Counts{}
	for _, r := range p.Resources {
		p.Counts.Add(r.Counts)
		for _, gap := range r.Gaps {
			open[gap] = true
		}
	}
	for _, output := range p.Outputs {
		for _, gap := range output.Gaps {
			open[gap] = true
		}
	}
	p.Gaps = slices.DeleteFunc(slices.Clone(p.Gaps), func(gap plan.Gap) bool { return !open[gap] && slices.Contains(settled, gap) })
	return &p
}

// ruleResources returns the gaps of the results that it replaces.
func (o *Overlay) ruleResources(p *plan.Plan) (settled []plan.Gap) {
	tried := o.holds
	o.holds, p.Resources = map[*plan.Resource]bool{}, slices.Clone(p.Resources)
	for _, ruling := range o.rulings {
		i, found := slices.BinarySearchFunc(p.Resources, ruling.own, func(a, b *plan.Resource) int { return a.Block.Compare(b.Block) })
		if !found {
			continue
		}
		own := p.Resources[i]
		holds, known := tried[own]
		if !known {
			holds = sameResult(own, ruling.own) && textOf(p, own.Block) == ruling.text
		}
		o.holds[own] = holds
		if holds {
			p.Resources[i], settled = ruling.final, append(settled, own.Gaps...)
		}
	}
	return settled
}

func (o *Overlay) ruleOutputs(p *plan.Plan) (settled []plan.Gap) {
	p.Outputs = slices.Clone(p.Outputs)
	for i, own := range p.Outputs {
		pair, ruled := o.outputs[own.Name]
		then := pair[0]
		if ruled && own.Action == then.Action && own.Certainty == then.Certainty && own.Sensitive == then.Sensitive &&
			same(own.After, then.After) {
			p.Outputs[i], settled = pair[1], append(settled, own.Gaps...)
		}
	}
	return settled
}
