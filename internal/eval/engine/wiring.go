package engine

// This file checks how providers and provisioners are wired, where that takes more than one declaration or instance.

import (
	"github.com/hashicorp/hcl/v2"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// wiringProblems finds the faults of providers, provisioners and the backend that no one node can.
func (p *pass) wiringProblems() (problems []source.Problem) {
	if p.isStack() {
		return nil
	}
	g := p.engine.graph
	for _, n := range g.all {
		var diag *hcl.Diagnostic
		switch decl := n.decl.(type) {
		case *config.Provider:
			diag = repeatedProvider(n.home, decl)
		case *config.Resource:
			diag = provisionerCycle(n, decl)
		case *config.Import:
			diag = importProvider(g, n, decl)
		}
		if diag != nil {
			problems = append(problems, p.Config.Problem(diag))
		}
	}
	if root := g.root.tree.Module; p.Component == nil && !root.Broken {
		for _, fault := range root.Settings.Backend.Faults() {
			problems = append(problems, p.Config.Problem(fault))
		}
	}
	if root := g.root; p.Component == nil && !p.isTofu() && !root.tree.Module.Broken {
		for _, alias := range root.tree.Module.Settings.Aliases {
			if root.named["provider."+alias.String()] == nil {
				problems = append(problems, p.Config.Problem(errorAt(alias.Range, "Undefined provider alias",
					"This module expects its caller to pass %s, so it cannot be planned as a root.", alias)))
			}
		}
	}
	return problems
}

// repeatedProvider refuses a provider block in a module that is repeated or ordered, by its own call or by one around that.
func repeatedProvider(m *module, decl *config.Provider) *hcl.Diagnostic {
	if decl.Empty {
		return nil
	}
	for called := m; called.parent != nil; called = called.parent {
		var at hcl.Range
		switch call := called.declaration(); {
		case call.Repetition.Value != nil:
			at = call.Repetition.Value.Range()
		case len(call.DependsOn) > 0:
			at = call.DependsOn[0].Range
		default:
			continue
		}
		return errorAt(at, "Module has a provider block of its own",
			"%s configures a provider, so no call that leads to it can set count, for_each, enabled or depends_on.", m.path)
	}
	return nil
}

// provisionerCycle refuses a provisioner that refers to all the instances of its own block, each of which then waits for the others.
func provisionerCycle(n *node, decl *config.Resource) *hcl.Diagnostic {
	for _, ref := range exprRefs(decl.Provisioning...) {
		if ref.Name != decl.Name || len(ref.Rest) > 0 && addr.StepName(ref.Rest[0]) == "" {
			continue
		}
		for _, x := range n.expansions {
			if x.expansion != nil && len(x.expansion.keys) > 1 && len(x.gaps) == 0 {
				return errorAt(ref.Range, "Cycle among the instances of "+n.String(), "Each would wait for all the others. Use self.")
			}
		}
	}
	return nil
}

// importProvider refuses a provider argument of an import that is not its resource's.
func importProvider(g *graph, n *node, decl *config.Import) *hcl.Diagnostic {
	if !decl.Provider.Explicit || !n.used {
		return nil
	}
	target := g.resource(n.importTarget()).resource().Provider
	if decl.Block.Module.IsRoot() && target.Explicit && target.String() == decl.Provider.String() {
		return nil
	}
	return errorAt(decl.Provider.Range, "Inconsistent provider for an import",
		"%s is declared, so its own block chooses the provider. Remove this argument.", decl.Block)
}
