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
		declared := p.engine.graph.resource(addr.Block{Module: module, Resource: decl.From.Resource})
		if m := p.engine.graph.modules[module]; decl.From.IsModule() && m != nil {
			declared, what = m.call, "module"
		}
		if declared == nil {
			continue
		}
		at, other := declared.decl.Common().Header, decl.Header
		if p.isTofu() {
			at, other = other, at
		}
		problems = append(problems, p.Config.Problem(errorAt(at, "Removed "+what+" still exists",
			"%s is both declared and removed. The other block is at %s.", decl.From, other)))
	}
	return problems
}

// removes reports whether removed blocks cover a resource, and whether they spare its objects. For OpenTofu the last
// that covers it decides. Terraform heeds the outermost block for each address, and one that spares is then enough.
func (r *run) removes(block addr.Block) (covered, forget bool) {
	heeded := map[addr.Block]*node{}
	for _, n := range r.graph.inert {
		decl, ok := n.decl.(*config.Removed)
		if !ok {
			continue
		}
		from := addr.Block{Module: n.home.path.Join(decl.From.Module.Steps()), Resource: decl.From.Resource}
		if from != block && (!decl.From.IsModule() || !from.Module.Contains(block.Module)) {
			continue
		}
		covered, forget = true, !decl.Destroy
		if first := heeded[from]; first == nil || n.module.Depth() < first.module.Depth() {
			heeded[from] = n
		}
	}
	if r.isTofu() {
		return covered, forget
	}
	for _, n := range heeded {
		if decl, _ := n.decl.(*config.Removed); !decl.Destroy {
			return true, true
		}
	}
	return covered, false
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
