package engine

import (
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// refactoringProblems checks the moved and removed blocks against what the configuration declares.
func (p *pass) refactoringProblems() []source.Problem {
	var problems []source.Problem
	for _, fault := range p.engine.prior.statements.Check(declaredInGraph{p.engine.graph}) {
		problem := source.Problem{Summary: fault.Summary, Detail: fault.Detail}
		if s := fault.Statement; s != nil {
			problem.Range = p.Config.Source.Anchor(s.In, s.Name)
		}
		problems = append(problems, problem)
	}
	var blocked []string
	for _, b := range p.engine.prior.layout.Blocked {
		blocked = append(blocked, b.From.String()+" to "+b.To.String())
	}
	if len(blocked) > 0 {
		problems = append(problems, source.Problem{
			Severity: source.Warning, Summary: "Some objects could not be moved",
			Detail: "State already has an object at the destination of these moves, so they are not made: " +
				strings.Join(blocked, "; ") + ".",
		})
	}
	for _, n := range p.engine.graph.inert {
		decl, ok := n.decl.(*config.Removed)
		if !ok || decl.Diags.HasErrors() {
			continue
		}
		module, what := n.module.Join(decl.From.Module.Steps()), "resource"
		exists := p.engine.graph.resource(addr.Block{Module: module, Resource: decl.From.Resource}) != nil
		if decl.From.IsModule() {
			exists = p.engine.graph.modules[module] != nil
			what = "module"
		}
		if exists {
			problems = append(problems, p.Config.Problem(errorAt(decl.Header, "Removed "+what+" still exists",
				"This says that %s was removed, but the configuration still declares it.", decl.From)))
		}
	}
	return problems
}

// forgets reports whether removed blocks spare a resource's objects. Where several cover it, one is
// enough for Terraform, and the last decides for OpenTofu.
func (r *run) forgets(block addr.Block) bool {
	forget := false
	for _, n := range r.graph.inert {
		if decl, ok := n.decl.(*config.Removed); ok {
			from := n.home.path.Join(decl.From.Module.Steps())
			if decl.From.IsModule() && from.Contains(block.Module) || (addr.Block{Module: from, Resource: decl.From.Resource}) == block {
				forget = !decl.Destroy || forget && !r.isTofu()
			}
		}
	}
	return forget
}

// declaredInGraph implements moves.Declared on a graph whose nodes have all been visited.
type declaredInGraph struct{ *graph }

func (d declaredInGraph) Instances(path addr.Module) []addr.Module {
	var instances []addr.Module
	for _, in := range d.modules[path].instances {
		instances = append(instances, in.addr)
	}
	return instances
}

func (d declaredInGraph) Has(target addr.Target, whole bool) bool {
	holder := target.Module
	if target.IsModule() && whole {
		holder = holder.Parent()
	}
	f := d.lookUpModule(holder)
	switch {
	case f.in == nil || len(f.gaps) > 0:
		return false
	case target.IsModule():
		child := f.in.module.children[target.Module.Last().Name]
		return !whole || child != nil && !child.call.excluded
	}
	n := d.resource(addr.Instance(target).Block())
	if n == nil || n.excluded {
		return false
	}
	x := n.expansions[holder]
	return whole || x != nil && x.expansion != nil && len(x.gaps) == 0 && x.expansion.has(target.Key)
}
