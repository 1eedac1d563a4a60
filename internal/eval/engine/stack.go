package engine

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// A stack is evaluated like a module that has no resources, and an embedded stack like a module call.
// A component is a node whose instances are each planned by another engine, through Inputs.PlanComponent.
// Only that engine knows whether its module has changed, so such a node is visited in every pass.

func (e *env) isStack() bool { return e.Config.Options.Stack }

// inStack reports whether the engine plans a stack or one of its components, where changes can be deferred.
func (e *env) inStack() bool { return e.isStack() || e.Component != nil }

func (e *env) initRemedy() string {
	if e.inStack() {
		return "Run `terraform stacks init`."
	}
	return "Run `" + e.Config.Options.Dialect.Command() + " init`."
}

// A stackPlace says where an instance of an embedded stack is, and whether it is to stay. Its components inherit that.
type stackPlace struct {
	// addr is the instance's own address or, for one that a removed block makes, that of its target.
	addr addr.Module
	// removal is the removed block that made it, or one around it.
	removal *config.Removal
	// open says why it is not known whether the instance exists.
	open string
}

// within returns the place of an instance that a block of this one makes. at is where a removed
// block says that it is.
func (s stackPlace) within(decl *config.Call, x *expansion, key addr.Key, at *result) stackPlace {
	inner := stackPlace{s.addr.Child(decl.Label, key), cmp.Or(decl.Stack.Removal, s.removal), cmp.Or(s.open, x.open)}
	if decl.Stack.Removal != nil && !at.target.IsRoot() {
		inner.addr = s.addr.Join(at.target.Steps())
		if !at.target.IsExact() {
			inner.open = cmp.Or(inner.open, "which instance a removed block names is not known until apply")
		}
	}
	return inner
}

// component evaluates a component block, or a removed block for a component.
func (r *run) component() {
	n := r.node
	decl, _ := n.decl.(*config.Call)
	tree := n.home.tree.Children[decl.Label]
	var absent *result
	switch {
	case tree.Uninstalled != "":
		gap := plan.Gap{Subject: n.String(), Reason: tree.Uninstalled, Remedy: r.initRemedy(), Setup: true, Opaque: true}
		absent = missing(gap)
		r.gaps = plan.JoinGaps(r.gaps, gap)
	case tree.Module == nil: // the configuration has the error
		r.faulty = true
	case !n.cyclic:
		r.checkInputs(decl, tree.Module)
	}
	if r.faulty {
		absent = failure
	}
	expansions := slices.Repeat([]*result{absent}, len(n.home.instances))
	if absent == nil {
		expansions = r.expand(r.storedInstances)
		if r.ctx.Err() != nil {
			return
		}
	}

	instances := r.evaluateComponents(decl, tree, expansions)
	if r.ctx.Err() != nil {
		return
	}
	r.dryRun(n.home, func(v *eval) { v.dryComponent(decl) })
	r.planComponents()

	r.expansions = make(map[addr.Module]*result, len(expansions))
	for i, in := range n.home.instances {
		x := expansions[i].expansion
		r.expansions[in.addr], r.results[in.addr] = expansions[i], expansions[i]
		switch {
		case x == nil && decl.Stack.Removal == nil && in.place.removal == nil:
			r.results[in.addr] = unexpandedCall(expansions[i], decl, tree)
			r.components = append(r.components, r.placeholder(decl, in, expansions[i]))
		case x == nil:
		case x.open != "":
			r.results[in.addr] = valueResult(cty.DynamicVal)
			r.unfinished = append(r.unfinished, in.addr)
		default:
			r.results[in.addr] = gather(decl.Repetition.Kind, x.keys, func(j int) *result { return instances[i][j].result.outputs }, x.gaps)
			if slices.ContainsFunc(instances[i], func(c *Component) bool { return c.result.unfinished }) {
				r.unfinished = append(r.unfinished, in.addr)
			}
		}
	}
	if len(r.components) == 0 && absent == nil && decl.Stack.Removal == nil {
		r.components = []*Component{{
			Addr: n.module.Child(decl.Label, addr.AnyKey), Tree: tree, Block: plan.Place{Module: n.module, Name: decl.Name},
			Dry: true, Destroy: true, args: &componentArgs{}, result: &ComponentResult{},
		}}
	}
}

// evaluateComponents works out what each instance is given, in each instance of its stack.
func (r *run) evaluateComponents(decl *config.Call, tree *config.Tree, expansions []*result) [][]*Component {
	n, refs := r.node, componentRefs(decl)
	var key sum.Input
	if tree.Module != nil {
		key = interfaceOf(tree.Module)
	}
	tasks := make([][]*task, len(expansions))
	for i, x := range expansions {
		if x.expansion == nil {
			continue
		}
		for _, repeat := range x.expansion.repeats {
			at := site{n.home.instances[i], repeat}
			id := cellID{module: at.in.addr, key: repeat.key}
			tasks[i] = append(tasks[i], r.need(id, at, r.read(reading{}, refs, at), slices.Clip(key), func(v *eval) *result {
				return v.component(decl, tree.Module, refs)
			}))
		}
	}
	if !r.settle() {
		return nil
	}

	awaited := n.awaited()
	instances := make([][]*Component, len(expansions))
	for i, in := range n.home.instances {
		unfinished := unfinishedDependency(awaited, in.addr)
		for _, t := range tasks[i] {
			c := r.newComponent(decl, tree, t, expansions[i].expansion)
			if !c.Destroy {
				c.Deferred = cmp.Or(c.Deferred, unfinished)
			}
			instances[i] = append(instances[i], c)
			r.components = append(r.components, c)
		}
	}
	return instances
}

func (r *run) newComponent(decl *config.Call, tree *config.Tree, t *task, x *expansion) *Component {
	s := t.in.place.within(decl, x, t.id.key, t.result)
	c := &Component{
		Addr: s.addr, Tree: tree, Block: plan.Place{Module: r.node.module, Name: decl.Name},
		Removed: s.removal != nil, Destroy: s.removal != nil || r.Destroy, Forget: decl.Stack.Removal != nil && !decl.Stack.Removal.Destroy,
		Open: s.open != "", Deferred: s.open, Gaps: plan.JoinGaps(t.in.gaps, x.gaps...), args: t.result.args, node: r.node,
	}
	c.stored, c.stackBase = r.State.Components[c.Addr], r.base
	switch {
	case c.args == nil:
		c.Blocked = true
		c.Gaps = plan.JoinGaps(c.Gaps, t.result.gaps...)
		c.result = &ComponentResult{outputs: t.result}
	case c.Destroy:
		c.result = &ComponentResult{outputs: r.storedOutputs(c)}
	}
	return c
}

// placeholder stands for the instances of a component block where they are not known, for a reason
// other than that they are deferred.
func (r *run) placeholder(decl *config.Call, in *instance, why *result) *Component {
	var key addr.Key
	if decl.Repetition.Value != nil {
		key = addr.AnyKey
	}
	return &Component{
		Addr: in.place.addr.Child(decl.Label, key), Block: plan.Place{Module: r.node.module, Name: decl.Name},
		Blocked: true, Gaps: why.gaps, result: &ComponentResult{outputs: why},
	}
}

// planComponents has each instance planned that is to stay.
func (r *run) planComponents() {
	bugs := make([][]diagnostic, len(r.components))
	r.parallel(len(r.components), func(i int) {
		if c := r.components[i]; c.result == nil {
			c.result = &ComponentResult{outputs: failure}
			r.guard(func(diag diagnostic) { bugs[i], c.Blocked = []diagnostic{diag}, true }, func() {
				c.result = cmp.Or(r.PlanComponent(r.ctx, c), c.result)
			})
		}
	})
	for _, c := range r.components {
		c.result = cmp.Or(c.result, &ComponentResult{outputs: failure}) // the pass was cancelled
	}
	r.addDiags(slices.Concat(bugs...))
}

// storedOutputs returns what a component that is to be destroyed gives its dependents.
func (e *env) storedOutputs(c *Component) *result {
	outputs := map[string]cty.Value{}
	for _, decl := range c.Tree.Module.Decls {
		output, ok := decl.(*config.Output)
		if !ok {
			continue
		}
		outputs[output.Label] = cty.DynamicVal
		if stored := e.State.Components[c.Addr]; stored != nil && stored.Outputs[output.Label] != cty.NilVal {
			outputs[output.Label] = stored.Outputs[output.Label]
		}
	}
	return valueResult(cty.ObjectVal(outputs))
}

// storedInstances lists the keys that state has for the node's component or embedded stack.
func (r *run) storedInstances(stack addr.Module) (keys []addr.Key) {
	i := slices.IndexFunc(r.node.home.instances, func(in *instance) bool { return in.addr == stack })
	stack = r.node.home.instances[i].place.addr
	for stored := range r.State.Components {
		if at := stored.Ancestor(stack.Depth() + 1); at.Parent() == stack && at.Last().Name == r.node.name {
			keys = append(keys, at.Last().Key)
		}
	}
	return keys
}

// awaited lists the components whose deferred changes put off those of this one: those that it refers
// to, through whatever lies between. Being in an embedded stack does not count, unless by its variables.
func (n *node) awaited() []*node {
	found := reach(map[*node]bool{}, func(from *node) []*node {
		if from.kind == componentNode && from != n {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(from.deps), func(dep *node) bool {
			return dep == from.home.call && from.kind != variableNode
		})
	}, n)
	return slices.DeleteFunc(found[1:], func(other *node) bool { return other.kind != componentNode })
}

// unfinishedDependency says which of the awaited components keeps one in an instance of a stack from being planned.
func unfinishedDependency(awaited []*node, stack addr.Module) string {
	for _, other := range awaited {
		for _, at := range other.unfinished {
			if !areSiblings(at, stack) {
				return "it depends on " + at.Qualify(other.name) + ", which is not fully planned"
			}
		}
	}
	return ""
}

// areSiblings reports whether two stacks lie in different instances of one stack block.
func areSiblings(a, b addr.Module) bool {
	others := b.Steps()
	for i, step := range a.Steps()[:min(a.Depth(), b.Depth())] {
		if step != others[i] {
			return step.Name == others[i].Name
		}
	}
	return false
}

// staleReaders lists the nodes that read an output which rests on last good text.
func (g *graph) staleReaders() (readers []*node) {
	for _, n := range g.all {
		if slices.ContainsFunc(n.components, func(c *Component) bool { return c.result.stale }) {
			readers = append(readers, n.users...)
		}
	}
	return readers
}
