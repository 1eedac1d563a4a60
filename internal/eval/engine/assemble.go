package engine

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// assemble makes the plan from the nodes' outcomes. Its cost follows the number of declarations,
// not of instances.
func (p *pass) assemble() *plan.Plan {
	o := p.Config.Options
	result := &plan.Plan{
		Dialect: o.Dialect, Dir: o.Dir, Destroy: p.Destroy, Targeted: len(p.Targets) > 0, Source: p.Config.Source,
		Variables: map[string]cty.Value{}, Resources: make([]*plan.Resource, 0, len(p.engine.graph.reporting)),
	}
	stale := p.staleNodes()
	result.Stale = len(stale) > 0
	for _, n := range p.engine.graph.reporting {
		if n.block.Resource.Mode == addr.Ephemeral && p.isTofu() {
			result.Opened = append(result.Opened, n.opened()...)
		}
		r := n.reportToShow(stale[n])
		if r == nil || len(r.Changes)+len(r.Gaps) == 0 && r.Counts == (plan.Counts{}) {
			continue
		}
		result.Resources = append(result.Resources, r)
		result.Stale = result.Stale || r.Stale
		result.Counts.Add(r.Counts)
	}
	result.Outputs = p.outputs(stale)
	problems := slices.Concat(p.Config.Problems, p.graphProblems(), p.wiringProblems(),
		p.refactoringProblems(), p.targetProblems(), p.lockProblems())
	for _, n := range p.engine.graph.all {
		for _, diag := range n.diags {
			if !n.silences(diag) {
				problems = append(problems, p.problem(diag))
			}
		}
		result.Gaps = plan.JoinGaps(result.Gaps, n.gaps...)
	}
	if !result.Stale && !source.HasErrors(problems) {
		problems = append(problems, p.applyCycle(result.Counts)...)
	}
	for _, output := range result.Outputs {
		result.Gaps = plan.JoinGaps(result.Gaps, output.Gaps...)
		result.Stale = result.Stale || output.Certainty == plan.Stale
	}
	p.variables(result)
	if p.Assume != nil {
		result.Gaps = plan.JoinGaps(result.Gaps, p.Assume.Gap)
	}
	result.Secrets = p.engine.secrets.update(p)
	for i := range problems {
		problems[i].Summary, problems[i].Detail = result.Secrets.Mask(problems[i].Summary), result.Secrets.Mask(problems[i].Detail)
		problems[i].Address = MaskKeys(problems[i].Address, result.Secrets)
	}
	result.Problems = source.Tidy(withoutRestated(problems))
	return result
}

// withoutRestated keeps only the first error about a step that names no attribute. That is the schema's, which may
// suggest a name, and evaluating the step says the same in other words.
func withoutRestated(problems []source.Problem) []source.Problem {
	seen := map[source.Range]bool{}
	return slices.DeleteFunc(problems, func(p source.Problem) bool {
		if p.Summary != "Unsupported attribute" {
			return false
		}
		restated := seen[p.Range]
		seen[p.Range] = true
		return restated
	})
}

// opened lists the instances of an ephemeral resource.
func (n *node) opened() []plan.Opened {
	var opened []plan.Opened
	for _, in := range n.home.instances {
		if x := n.expansions[in.addr]; x != nil && x.expansion != nil {
			for _, key := range x.expansion.keys {
				opened = append(opened,
					plan.Opened{Addr: addr.Instance{Module: in.addr, Resource: n.block.Resource, Key: key}, Provider: n.source})
			}
		}
	}
	return opened
}

// staleNodes returns the nodes that rest on the last good text of something that does not parse.
func (p *pass) staleNodes() map[*node]bool {
	var from []*node
	for _, m := range p.engine.graph.modules {
		if m.tree.Module == nil {
			continue
		}
		for name := range m.tree.Module.Stale {
			from = append(from, m.named[name])
		}
	}
	for name, given := range p.Config.Given {
		if n := p.engine.graph.root.named["var."+name]; n != nil && given.Stale {
			from = append(from, n)
		}
	}
	if p.isStack() {
		from = append(from, p.engine.graph.staleReaders()...)
	}
	stale := map[*node]bool{}
	for _, n := range reach(stale, downstream, from...) {
		for _, c := range n.components {
			c.Stale = true
		}
	}
	return stale
}

// variables adds the root's variables to a plan: each as a value, or as a gap.
func (p *pass) variables(result *plan.Plan) {
	for _, n := range p.engine.graph.root.nodes {
		if n.kind != variableNode {
			continue
		}
		if r := n.resultAt(addr.Root); r.status == ready {
			result.Gaps = plan.JoinGaps(result.Gaps, r.gaps...)
			if len(r.gaps) == 0 && !r.whole().HasMark(marks.Ephemeral) {
				result.Variables[n.label()] = r.whole()
			}
		}
	}
}

func (p *pass) outputs(stale map[*node]bool) []*plan.Output {
	var outputs []*plan.Output
	for _, n := range p.engine.graph.root.outputs {
		if n.change != nil {
			n.lastOutput = n.change
		}
		switch {
		case n.lastOutput == nil || n.excluded:
		case n.change != nil && !stale[n]:
			outputs = append(outputs, n.change)
		default:
			outputs = append(outputs, staleOutput(n.lastOutput))
		}
	}
	for name, stored := range p.State.Outputs {
		declared := p.engine.graph.root.named["output."+name] != nil
		if len(p.Targets) == 0 && !p.status.mayHideBlocks && (p.Destroy || !declared) {
			outputs = append(outputs, p.deletedOutput(name, stored))
		}
	}
	slices.SortFunc(outputs, func(a, b *plan.Output) int { return strings.Compare(a.Name, b.Name) })
	return outputs
}

// graphProblems reports the cycles, and the faults of terraform blocks, which have no node.
func (p *pass) graphProblems() []source.Problem {
	var problems []source.Problem
	for _, cycle := range p.engine.graph.cycles {
		var members []string
		for _, n := range cycle {
			members = append(members, n.String())
		}
		problem := source.Problem{
			Summary: "Cycle: " + strings.Join(slices.Compact(members), ", "), Detail: "Each of these depends on another of them.",
		}
		if p.isStack() {
			problem.Summary, problem.Detail = "These depend on each other", problem.Summary+". "+problem.Detail
		}
		problem.Range = p.Config.Source.Anchor(cycle[0].module, cycle[0].name)
		problems = append(problems, problem)
	}
	for _, m := range p.engine.graph.modules {
		if m.tree.Module == nil {
			continue
		}
		r := p.newRun(&node{})
		r.report(m.tree.Module.Settings.Diags...)
		r.features(m.tree.Module.Settings.Unplanned)
		for _, diag := range r.diags {
			problems = append(problems, p.problem(diag))
		}
	}
	return problems
}
