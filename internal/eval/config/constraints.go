package config

import (
	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
)

// A Constraint says which versions of a provider a module accepts. The zero value accepts all.
type Constraint struct {
	Text  string
	Range hcl.Range
}

func (d *decoder) providerConstraint(expr hcl.Expression) Constraint {
	return Constraint{Text: d.constraints(expr).String(), Range: expr.Range()}
}

// ProviderConstraints returns the constraints of all modules, by provider. Those of a module that is
// called many times are there once.
func (c *Config) ProviderConstraints() map[addr.Provider][]Constraint {
	all := map[addr.Provider][]Constraint{}
	seen := map[*Module]bool{}
	c.Root.Walk(func(t *Tree) {
		if seen[t.Module] {
			return
		}
		seen[t.Module] = true
		add := func(name string, constraint Constraint) {
			if source := t.Module.Provider(name); constraint.Text != "" {
				all[source] = append(all[source], constraint)
			}
		}
		for name, constraint := range t.Module.Settings.versions {
			add(name, constraint)
		}
		for _, block := range t.Module.providerBlocks {
			add(block.Local.Name, block.Version)
		}
	})
	return all
}
