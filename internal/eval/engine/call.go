package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// call works out the instances of a called module.
func (r *run) call() {
	n, child := r.node, r.node.child
	decl, _ := n.decl.(*config.Call)
	var absent *result
	switch declared := child.tree.Module; {
	case child.tree.Uninstalled != "":
		gap := plan.Gap{Subject: r.qualified(n.String()), Reason: child.tree.Uninstalled, Remedy: r.initRemedy(), Setup: true, Opaque: true}
		absent = missing(gap)
		r.gaps = plan.JoinGaps(r.gaps, gap)
	case declared == nil: // the configuration has the error
		r.faulty = true
	case !n.cyclic && decl.Stack != nil:
		r.checkInputs(decl, declared)
	case !n.cyclic:
		r.checkCall(decl, declared)
		r.checkPassedProviders(decl, declared)
	}
	if r.faulty || n.excluded {
		absent = failure
	}
	results := slices.Repeat([]*result{absent}, len(n.home.instances))
	if absent == nil {
		results = r.expand(r.storedModuleKeys)
		if r.ctx.Err() != nil {
			return
		}
	}
	if len(n.home.instances) == 0 || n.excluded {
		r.dryRun(n.home, func(v *eval) { v.dryRepetition(decl.Repetition) })
	}
	child.instances = nil
	child.unexpanded = slices.Clone(n.home.unexpanded)
	var extra sum.Input
	if n.home.call != nil { // whether an object's module exists depends on every call on the way
		extra = extra.Add(n.home.call.extraSum)
	}
	for i, in := range n.home.instances {
		if results[i].expansion == nil {
			results[i] = unexpandedCall(results[i], decl, child.tree)
		}
		r.results[in.addr] = results[i]
		extra = extra.Add(results[i].sum)
		x := results[i].expansion
		if x == nil {
			child.unexpanded = append(child.unexpanded, results[i])
			continue
		}
		if x.maybe {
			child.unexpanded = append(child.unexpanded, &result{digest: digest{gaps: x.gaps}, keysInDoubt: true})
		}
		gaps := plan.JoinGaps(in.gaps, r.gapsOf(x)...)
		targets := r.removedStacks(decl, in, x)
		for j, repeat := range x.repeats {
			made := &instance{addr: in.addr.Child(decl.Label, repeat.key), module: child, parent: in, repeat: repeat, gaps: gaps}
			made.maybe = in.maybe || x.maybe
			var target *result
			if targets != nil {
				target = targets[j]
				extra = extra.Add(targets[j].sum)
				if target.target.IsRoot() {
					child.unexpanded = append(child.unexpanded, target)
					continue
				}
			}
			if decl.Stack != nil && r.ctx.Err() == nil {
				made.place = in.place.within(decl, x, repeat.key, target)
			}
			child.instances = append(child.instances, made)
		}
	}
	r.extraSum = appendGaps(extra, r.gaps).Sum()
}

// gapsOf returns what the instances of an expansion rest on.
func (r *run) gapsOf(x *expansion) []plan.Gap {
	gaps := x.gaps
	for _, f := range r.node.decl.Common().Unplanned {
		gaps = plan.JoinGaps(gaps, unplannedGap(f.Name))
	}
	return gaps
}

func (r *run) checkCall(decl *config.Call, called *config.Module) {
	for _, name := range slices.Sorted(maps.Keys(decl.Arguments)) {
		switch {
		case called.Decl("var."+name) != nil:
		case called.Broken:
			r.faulty = true
		default:
			r.report(errorAt(decl.Arguments[name].NameRange, "Unsupported argument", "The module has no variable named %q.", name))
		}
	}
	for _, inner := range called.Decls {
		if inner, ok := inner.(*config.Variable); ok && inner.Required() && decl.Arguments[inner.Label] == nil {
			r.report(errorAt(decl.Header, "Missing required argument",
				"The module's variable %q has no default, so it must be set.", inner.Label))
		}
	}
}

func (r *run) checkPassedProviders(decl *config.Call, called *config.Module) {
	caller := r.node.home
	for _, alias := range called.Settings.Aliases {
		if _, passed := decl.Providers[alias.String()]; !passed && called.Decl("provider."+alias.String()) == nil {
			r.report(errorAt(decl.Header, "Missing required provider configuration",
				"The module needs %s in its providers argument.", alias))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(decl.Providers)) {
		passed := decl.Providers[name]
		local, _, _ := strings.Cut(name, ".")
		own, _ := called.Decl("provider." + name).(*config.Provider)
		inherited := caller.parent != nil && caller.declaration().Providers[passed.String()].Name != "" ||
			caller.parent == nil && r.Component != nil
		switch have, want := caller.tree.Module.Provider(passed.Name), called.Provider(local); {
		case own != nil && !own.Empty:
			r.report(errorAt(passed.Range, "Cannot override provider configuration",
				"The module has a provider block of its own for %s.", name))
		case have != want:
			r.report(errorAt(passed.Range, "Provider type mismatch", "%s is %s here, but the module's %s is %s.", passed, have.Short(),
				name, want.Short()))
		case passed.Alias != "" && caller.named["provider."+passed.String()] == nil && !inherited:
			r.report(errorAt(passed.Range, "Missing provider configuration",
				"No provider block or module call gives this module a provider named %s.", passed))
		}
	}
}

// storedModuleKeys lists the keys of the call's instances that state has within a module instance.
func (r *run) storedModuleKeys(parent addr.Module) []addr.Key {
	if r.isStack() {
		return r.storedInstances(parent)
	}
	call := r.node.child.path
	var keys []addr.Key
	for block, g := range r.prior.layout.Groups {
		if !call.Contains(block.Module) {
			continue
		}
		for _, o := range g.Objects {
			if module := o.At.Module.Ancestor(call.Depth()); module.Parent() == parent {
				keys = append(keys, module.Last().Key)
			}
		}
	}
	return keys
}

// callResult gathers the outputs of each instance of a call.
func (r *run) callResult() {
	if r.faulty {
		return
	}
	child := r.node.child
	names, types := make([]addr.Key, len(child.outputs)), make(map[string]cty.Type, len(child.outputs))
	for i, output := range child.outputs {
		decl, _ := output.decl.(*config.Output)
		names[i] = addr.NameKey(decl.Label)
		types[decl.Label] = decl.Type.WithoutOptionalAttributesDeep()
	}
	kind, element := child.declaration().Repetition.Kind, cty.Object(types)
	for _, in := range r.node.home.instances {
		call := child.call.result(in)
		x := call.expansion
		r.results[in.addr] = call
		if x == nil {
			continue
		} else if x.open != "" {
			r.results[in.addr] = valueResult(cty.DynamicVal)
			continue
		}
		keys := x.keys
		if kind != addr.Single && len(names) == 0 && r.isTofu() { // it knows of instances only by their outputs
			keys = nil
		}
		all := gather(kind, keys, func(i int) *result {
			at := in.addr.Child(child.path.Last().Name, keys[i])
			return gather(addr.Named, names, func(j int) *result { return child.outputs[j].resultAt(at) }, nil)
		}, x.gaps)
		if kind != addr.Single && all.status == ready && !r.isTofu() && !element.HasDynamicTypes() {
			all.collect(element)
		}
		r.results[in.addr] = x.valueOf(all)
	}
}

// A moduleLookup says whether the configuration declares an instance of a module.
type moduleLookup struct {
	// unsure is set if that is not known, and says why.
	unsure *result
	// in is the instance, if it is declared.
	in *instance
	// gaps is what the answer rests on.
	gaps []plan.Gap
}

// lookUpModule looks a module instance up. The calls on the way to it must have been visited.
func (g *graph) lookUpModule(at addr.Module) moduleLookup {
	f := moduleLookup{in: g.root.instances[0]}
	for _, step := range at.Steps() {
		child := f.in.module.children[step.Name]
		if child == nil {
			return moduleLookup{gaps: f.gaps}
		}
		call := child.call.result(f.in)
		if call.expansion == nil {
			return moduleLookup{unsure: call}
		} else if open := call.expansion.open; open != "" && !step.IsStack() { // which keeps the instances in state
			return moduleLookup{unsure: deferral(open)}
		}
		f.gaps = plan.JoinGaps(f.gaps, call.gaps...)
		i, found := slices.BinarySearchFunc(child.instances, f.in.addr.Child(step.Name, step.Key), func(in *instance, at addr.Module) int {
			return in.addr.Compare(at)
		})
		if !found {
			return moduleLookup{gaps: f.gaps}
		}
		f.in = child.instances[i]
	}
	return f
}
