package stacks

import (
	"fmt"
	"maps"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/model/state"
)

// prior is the state that a plan starts from, cut up for the engines.
type prior struct {
	// whole is the stack's state, and stack the same without its objects.
	whole, stack *state.State
	parts        map[addr.Module]*state.State
	// order lists the instances in it.
	order []addr.Module
	// secrets are those of all of it, since a part that is not planned adds none of its own.
	secrets []string
	// set holds those that were not among public when it was made.
	set    *secret.Set
	public []string

	migration migration
	unclaimed []plan.Unclaimed
	problems  []source.Problem
}

var nothingStored = &state.State{}

func (p *prior) of(component addr.Module) *state.State {
	if part := p.parts[component]; part != nil {
		return part
	}
	return nothingStored
}

func (p *prior) update(in Inputs) {
	whole := in.State
	p.unclaimed, p.problems = nil, nil
	if in.Migration != nil {
		whole, p.unclaimed, p.problems = p.migration.apply(in.State, *in.Migration, in.Config)
	}
	if whole == p.whole {
		return
	}
	p.whole, p.parts = whole, map[addr.Module]*state.State{}
	p.stack = &state.State{Outputs: whole.Outputs, Components: map[addr.Module]*state.Component{}}
	var secrets []string
	for at, c := range whole.Components {
		p.stack.Components[at] = c
		for _, value := range slices.Concat(slices.Collect(maps.Values(c.Inputs)), slices.Collect(maps.Values(c.Outputs))) {
			secrets = secret.Append(secrets, value)
		}
	}
	for _, o := range whole.Objects {
		component, within, _ := o.Addr.Module.Component()
		if p.parts[component] == nil {
			p.parts[component] = &state.State{TerraformVersion: whole.TerraformVersion}
		}
		if p.stack.Components[component] == nil && !component.IsRoot() {
			p.stack.Components[component] = &state.Component{}
		}
		local := *o
		local.Addr.Module = within
		p.parts[component].Objects = append(p.parts[component].Objects, &local)
	}
	p.order = slices.SortedFunc(maps.Keys(p.stack.Components), addr.Module.Compare)
	p.secrets, p.set = appendStoredSecrets(secrets, in.State), nil
}

// secretsBut returns the secrets in state, less the texts that the components have found to be none.
func (p *prior) secretsBut(public []string) *secret.Set {
	slices.Sort(public)
	if p.set == nil || !slices.Equal(public, p.public) {
		p.public = public
		p.set = secret.NewSet(slices.DeleteFunc(slices.Clone(p.secrets), func(text string) bool {
			_, found := slices.BinarySearch(public, text)
			return found
		}))
	}
	return p.set
}

// misfit returns the error for a state that has objects outside any component, if it has.
func (p *prior) misfit() []source.Problem {
	outside := p.of(addr.Root).Objects
	if len(outside) == 0 {
		return nil
	}
	return []source.Problem{{
		Summary: "This is not the state of a stack",
		Detail: fmt.Sprintf("%s belongs to no component. Give the state as that of one component, or preview its migration.",
			outside[0].Addr),
	}}
}
