package engine

import (
	"slices"
	"strings"

	"planls/internal/eval/moves"
	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// applyTargets excludes what -target leaves out. It keeps the named resources, all that they depend
// on, and each output of the root that derives from resources that are all kept.
func (b *builder) applyTargets() {
	if len(b.Targets) == 0 {
		return
	}
	kept := map[*node]bool{}
	for _, n := range b.all {
		n.targeted = slices.ContainsFunc(b.Targets, n.isNamedBy)
		if n.targeted {
			reach(kept, upstream, n)
		}
	}
	if b.Destroy {
		b.targetDependents()
		return
	}
	for _, output := range b.root.outputs {
		resources := slices.DeleteFunc(reach(map[*node]bool{}, upstream, output), func(n *node) bool {
			return n.kind != resourceNode && n.kind != orphanNode
		})
		if len(resources) > 0 && !slices.ContainsFunc(resources, func(n *node) bool { return !kept[n] }) {
			reach(kept, upstream, output)
		}
	}
	for _, n := range b.all {
		n.excluded = !kept[n] && n.kind != pluginNode
	}
}

// targetDependents keeps, for -destroy, the named resources and those that depend on them according
// to state, which records dependencies in full.
func (b *builder) targetDependents() {
	doomed := map[string]bool{}
	for block, g := range b.prior.layout.Groups {
		if slices.ContainsFunc(g.Objects, func(o *moves.Object) bool { return b.isTargeted(o.At) }) {
			doomed[block.String()] = true
		}
	}
	for _, n := range b.all {
		if n.kind == resourceNode || n.kind == orphanNode {
			isDependent := slices.ContainsFunc(b.prior.layout.Groups[n.block].All(), func(o *moves.Object) bool {
				return slices.ContainsFunc(o.Dependencies, func(dependency string) bool { return doomed[dependency] })
			})
			n.excluded = !n.targeted && !isDependent
			n.targeted = n.targeted && !isDependent // it goes whole, though a target names only one instance
		}
	}
}

// isNamedBy reports whether a target may select an instance of the node.
func (n *node) isNamedBy(t addr.Target) bool {
	switch {
	case n.kind != resourceNode && n.kind != orphanNode:
		return false
	case t.IsModule():
		return t.Module.Static().Contains(n.block.Module)
	default:
		return addr.Instance(t).Block() == n.block
	}
}

// selects reports whether an instance of a resource or an orphan is to be planned. A resource that
// is kept only because another depends on it is planned whole. A key that stands in may be any that is targeted.
func (e *env) selects(n *node, i addr.Instance) bool {
	return !n.targeted || e.isTargeted(i) || e.isStandIn(i.Key)
}

// withUntargeted adds to an expansion the objects that it no longer has and -target spares, since
// they stay in the resource's value.
func (r *run) withUntargeted(module addr.Module, x *expansion) *expansion {
	kind := r.node.resource().Repetition.Kind
	if !r.node.targeted || kind == addr.Single {
		return x
	}
	all := &expansion{keys: slices.Clone(x.keys), repeats: slices.Clone(x.repeats)}
	for _, o := range r.node.objects.All() {
		i, declared := slices.BinarySearchFunc(all.keys, o.At.Key, addr.Key.Compare)
		if !declared && o.At.Module == module && o.At.Key.Kind == kind && !r.isTargeted(o.At) &&
			(kind == addr.Named || o.At.Key.Index == i) {
			all.keys = slices.Insert(all.keys, i, o.At.Key)
			all.repeats = slices.Insert(all.repeats, i, repeat{key: o.At.Key})
		}
	}
	return all
}

// withoutSkipped leaves out of a resource's value the instances that -target skips and state lacks.
// One whose index is below another's stays, as unknown.
func (r *run) withoutSkipped(module addr.Module, keys []addr.Key, cells []*cell) ([]addr.Key, []*cell) {
	if !r.node.targeted {
		return keys, cells
	}
	keys = slices.Clone(keys)
	cells = slices.Clone(cells)
	for i := len(keys) - 1; i >= 0 && keys[i].Kind != addr.Single; i-- {
		instance := addr.Instance{Module: module, Resource: r.node.block.Resource, Key: keys[i]}
		if !r.isTargeted(instance) && r.node.objects.Current(instance) == nil {
			keys = slices.Delete(keys, i, i+1)
			cells = slices.Delete(cells, i, i+1)
		} else if keys[i].Kind == addr.Counted {
			break
		}
	}
	return keys, cells
}

func (e *env) isTargeted(i addr.Instance) bool {
	return slices.ContainsFunc(e.Targets, func(t addr.Target) bool { return t.Contains(i) })
}

// replaceProblems warns of each -replace that lacks the key which its resource needs.
func (p *pass) replaceProblems() (problems []source.Problem) {
	for _, instance := range p.Replace {
		if n := p.engine.graph.resource(instance.Block()); n != nil && instance.Key == (addr.Key{}) &&
			n.resource().Repetition.Kind != addr.Single {
			problems = append(problems, source.Problem{
				Severity: source.Warning, Summary: "-replace names no instance",
				Detail: "-replace names " + instance.String() + ", which has " + n.resource().Repetition.Argument() +
					". Nothing is replaced until you add an instance's key.",
			})
		}
	}
	return problems
}

// targetProblems checks -replace and -target. It refuses a plan that leaves out an end of a move.
func (p *pass) targetProblems() []source.Problem {
	if len(p.Targets) == 0 {
		return p.replaceProblems()
	}
	problems := append(p.replaceProblems(), source.Problem{
		Severity: source.Warning, Summary: "The plan is limited to its targets",
		Detail: "With -target, the plan may not hold all the changes that the configuration asks for.",
	})
	var left []string
	for _, o := range p.engine.prior.layout.Moved {
		for _, end := range []addr.Instance{o.Addr, o.At} {
			if !p.isTargeted(end) {
				end.Key = addr.Key{}
				left = append(left, "-target="+end.String())
			}
		}
	}
	slices.Sort(left)
	if len(left) > 0 {
		problems = append(problems, source.Problem{
			Summary: "The targets leave out an object that moves",
			Detail: "Objects have moved, and the targets must cover both ends of each move. Add " +
				strings.Join(slices.Compact(left), " ") + ".",
		})
	}
	return problems
}
