package stacks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
)

// A Mapping says where the objects of an ordinary state go in a stack.
type Mapping struct {
	// Modules maps the name of a module call of the root to that of a component, which keeps the keys
	// of its instances. A call that it lacks goes to the component of its own name.
	Modules map[string]string
	// Resources maps the address of an instance to that of a component, in which it keeps its address,
	// or to an address within one. It wins over Modules.
	Resources map[string]string
}

// A migration turns an ordinary state into a stack's. It keeps its result, since which objects have a
// place depends on the configuration, but seldom changes with it.
type migration struct {
	from    *state.State
	mapping Mapping
	// targets has the target of each of from.Objects, in their order. refusals has an entry for each block that
	// a target is in, which is zero if the configuration has a place for its objects.
	targets  []target
	refusals map[addr.Block]refusal

	result    *state.State
	unclaimed []plan.Unclaimed
	problems  []source.Problem
}

// A target is where an object goes, unless the mapping refuses it.
type target struct {
	at addr.Instance
	refusal
}

// A refusal has the summary of Terraform's error, and a clause that says why.
type refusal struct{ summary, why string }

// apply returns the same state for as long as the outcome is the same.
func (m *migration) apply(from *state.State, mapping Mapping, cfg *config.Config) (*state.State, []plan.Unclaimed, []source.Problem) {
	if from != m.from || !maps.Equal(mapping.Modules, m.mapping.Modules) || !maps.Equal(mapping.Resources, m.mapping.Resources) {
		*m = migration{from: from, mapping: mapping, refusals: map[addr.Block]refusal{}}
		for _, o := range from.Objects {
			t := mapping.targetOf(o.Addr)
			m.targets = append(m.targets, t)
			if t.why == "" {
				m.refusals[t.at.Block()] = refusal{}
			}
		}
	}
	for block, last := range m.refusals {
		if now := refusalOf(cfg, block); now != last {
			m.refusals[block], m.result = now, nil
		}
	}
	if m.result == nil {
		m.move()
	}
	return m.result, m.unclaimed, m.problems
}

func (m *migration) move() {
	type slot struct {
		at      addr.Instance
		deposed string
	}
	m.result, m.unclaimed, m.problems = &state.State{TerraformVersion: m.from.TerraformVersion}, nil, nil
	taken := map[slot]addr.Instance{}
	refused := map[refusal][]string{}
	for i, o := range m.from.Objects {
		t := m.targets[i]
		if t.why == "" {
			t.refusal = m.refusals[t.at.Block()]
		}
		if other, twice := taken[slot{t.at, o.Deposed}]; twice && t.why == "" {
			t.refusal = refusal{"Two objects mapped to one address", fmt.Sprintf("%s goes to %s too", other, t.at)}
		}
		if t.why != "" {
			m.unclaimed = append(m.unclaimed, plan.Unclaimed{Addr: o.Addr, Why: t.why})
			refused[t.refusal] = append(refused[t.refusal], o.Addr.String())
			continue
		}
		taken[slot{t.at, o.Deposed}] = o.Addr
		m.result.Objects = append(m.result.Objects, movedTo(o, t.at))
	}
	slices.SortFunc(m.unclaimed, func(a, b plan.Unclaimed) int { return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.Why, b.Why)) })
	m.unclaimed = slices.Compact(m.unclaimed)
	for r, addresses := range refused {
		m.problems = append(m.problems, source.Problem{
			Summary: r.summary, Detail: "The migration would leave out " + listed(slices.Compact(addresses)) + ", since " + r.why + ".",
		})
	}
}

func (m Mapping) targetOf(from addr.Instance) target {
	invalid := func(text string) target {
		why := fmt.Sprintf("%q is not a component of the root stack, nor a resource in one", text)
		return target{refusal: refusal{"Invalid component instance", why}}
	}
	if text, mapped := m.Resources[from.String()]; mapped {
		to, err := addr.ParseStackTarget(withPrefix(text))
		switch {
		case err != nil || !to.Module.Ancestor(1).Last().IsComponent() || to.IsModule() && to.Module.Depth() > 1:
			return invalid(text)
		case to.IsModule():
			return target{at: instanceIn(to.Module, from)}
		default:
			return target{at: addr.Instance(to)}
		}
	}
	if from.Module.IsRoot() {
		return target{refusal: refusal{"Resource not found", "the mapping gives the resources of the root module no component by default"}}
	}
	steps := from.Module.Steps()
	text := cmp.Or(m.Modules[steps[0].Name], m.Modules["module."+steps[0].Name], steps[0].Name)
	to, err := parseComponent(withPrefix(text))
	if err != nil || to.Depth() > 1 {
		return invalid(text)
	}
	from.Module = addr.Root.Child(to.Last().Name, steps[0].Key).Join(steps[1:])
	return target{at: from}
}

// refusalOf says why the configuration has no place for the objects of a block. Where it cannot be
// read, it is taken to have one.
func refusalOf(cfg *config.Config, block addr.Block) refusal {
	lacks := func(t *config.Tree, name string) bool {
		return t.Module != nil && !t.Module.Broken && t.Module.Decl(name) == nil
	}
	tree := cfg.Root
	for _, step := range block.Module.Steps() {
		switch {
		case lacks(tree, step.Call()) && step.IsComponent():
			return refusal{"Component not found", "the stack has no " + step.Name}
		case lacks(tree, step.Call()):
			return refusal{"The mapping's target is not declared", tree.Path.String() + " has no " + step.Call()}
		}
		if tree = tree.Children[step.Name]; tree == nil {
			return refusal{}
		}
	}
	if lacks(tree, block.Resource.String()) {
		return refusal{"The mapping's target is not declared", tree.Path.String() + " has no " + block.Resource.String()}
	}
	return refusal{}
}
