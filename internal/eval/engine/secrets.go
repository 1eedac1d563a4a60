package engine

import (
	"maps"
	"slices"

	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/state"
)

// secrets keeps the set of secrets, which is made anew only when they change.
type secrets struct {
	// stored holds those that state records. A block that is not planned, for an error or -target, adds
	// none of its own, while others may still show copies of them.
	state  *state.State
	stored map[string]bool
	// others holds the rest, and public the stored ones that have turned out to be no secret.
	others, public map[string]bool
	rotations      []secret.Rotation
	inputs         []string
	set            *secret.Set
}

func (s *secrets) update(p *pass) *secret.Set {
	if s.state != p.State {
		*s = secrets{state: p.State, stored: storedSecrets(p.State)}
	}
	others, public := make(map[string]bool, len(s.others)), map[string]bool{}
	var rotations []secret.Rotation
	for _, n := range p.engine.graph.all {
		rotations = append(rotations, n.rotations...)
		for _, text := range n.public {
			public[text] = true
		}
	}
	add := func(texts []string) {
		for _, text := range texts {
			delete(public, text)
			if !s.stored[text] {
				others[text] = true
			}
		}
	}
	for _, n := range p.engine.graph.all {
		add(n.secrets)
		if n.faulty || n.lacksChanges {
			add(n.lastSecrets) // its last good result may be on show
		} else {
			n.lastSecrets = n.secrets
		}
	}
	inputs := p.engine.graph.secretInputs()
	if s.set == nil || !maps.Equal(others, s.others) || !maps.Equal(public, s.public) ||
		!slices.Equal(rotations, s.rotations) || !slices.Equal(inputs, s.inputs) {
		s.others, s.public, s.rotations, s.inputs = others, public, rotations, inputs
		s.set = s.makeSet().WithInputs(inputs)
	}
	return s.set
}

func (s *secrets) makeSet() *secret.Set {
	all := slices.Collect(maps.Keys(s.others))
	for text := range s.stored {
		if !s.public[text] {
			all = append(all, text)
		}
	}
	return secret.NewRotatedSet(all, s.rotations)
}

// printedTexts lists all that the CLI's plan prints of an object in the clear, in the form of secrets.
func printedTexts(c *plan.Change) []string {
	texts := []string{c.Addr.Key.Name}
	for _, step := range c.Addr.Module.Steps() {
		texts = append(texts, step.Key.Name)
	}
	return secret.AppendPrinted(secret.AppendPrinted(texts, c.Before), c.After)
}

// dropPublic takes out of the run's secrets those that a resource upstream has in the clear, such as
// the id of a network that is then stored as a parameter. If one of those is a copy of a real secret,
// then the node that it was copied from still has it.
func (r *run) dropPublic() {
	if len(r.secrets) == 0 || r.node.cyclic {
		return
	}
	isPublic := map[string]bool{}
	note := func(texts []string) {
		for _, text := range texts {
			if _, found := slices.BinarySearch(r.secrets, text); found {
				isPublic[text] = true
			}
		}
	}
	if r.Component != nil {
		note(r.Component.public())
	}
	note(r.ownKeys())
	for _, n := range reach(map[*node]bool{}, upstream, r.node.deps...) {
		for _, c := range n.components {
			note(c.result.Public())
		}
		if !n.isManaged() || n.lacksChanges {
			continue
		}
		for _, c := range n.cells {
			if c.printed != nil {
				note(c.printed())
			}
		}
	}
	r.public = slices.Collect(maps.Keys(isPublic))
	r.secrets = slices.DeleteFunc(r.secrets, func(text string) bool { return isPublic[text] })
}

// ownKeys lists the keys in the addresses of a resource's instances. The CLI prints them, and each.key comes before any argument.
func (r *run) ownKeys() (names []string) {
	for module, x := range r.expansions {
		for _, step := range module.Steps() {
			names = append(names, step.Key.Name)
		}
		if x.expansion != nil {
			for _, key := range x.expansion.keys {
				names = append(names, key.Name)
			}
		}
	}
	return names
}

func storedSecrets(stored *state.State) map[string]bool {
	var texts []string
	for _, output := range stored.Outputs {
		if output.Sensitive {
			texts = secret.Append(texts, output.Value.Mark(marks.Sensitive))
		}
	}
	for _, o := range stored.Objects {
		for _, value := range o.SensitiveValues() {
			texts = secret.Append(texts, value.Mark(marks.Sensitive))
		}
	}
	all := make(map[string]bool, len(texts))
	for _, text := range texts {
		all[text] = true
	}
	return all
}
