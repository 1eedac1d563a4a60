package stacks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// settleClaims gives each instance to one block. Instances that are certain come first, then those
// of a for_each that is not known yet, and a component block before a removed one.
func (p *pass) settleClaims() {
	all := p.stack.Components()
	rank := func(c *engine.Component) int {
		switch {
		case !c.Open && !c.Removed:
			return 0
		case !c.Open:
			return 1
		case !c.Removed:
			return 2
		default:
			return 3
		}
	}
	slices.SortStableFunc(all, func(a, b *engine.Component) int { return rank(a) - rank(b) })
	for _, c := range all {
		switch {
		case c.Dry:
			p.dry = append(p.dry, c)
		case !c.Destroy:
			p.claim(c)
		case c.Addr.IsExact():
			p.claimToDestroy(c)
		default:
			for _, stored := range p.prior.order {
				if matches(c.Addr, stored) {
					one := *c
					one.Addr = stored
					p.claimToDestroy(&one)
				}
			}
		}
	}
	p.claimTheRest()
}

// claim reports false if another block has the instance already.
func (p *pass) claim(c *engine.Component) bool {
	first := p.claims[c.Addr]
	switch {
	case first == nil:
		p.claims[c.Addr] = c
		return true
	case c.Open || c.Blocked:
	case first.Removed:
		p.fail(c, "Invalid `from` attribute", "Another removed block also names %s.", c.Addr)
	default:
		p.fail(c, "Cannot remove component instance", "A component block still declares %s.", c.Addr)
	}
	return false
}

func (p *pass) claimToDestroy(c *engine.Component) {
	if !p.claim(c) {
		return
	}
	switch unsure, gaps := p.stack.Unsure(c.Addr); {
	case p.prior.stack.Components[c.Addr] == nil:
		delete(p.claims, c.Addr)
	case unsure:
		blocked := *c
		blocked.Blocked, blocked.Gaps = true, gaps
		p.claims[c.Addr] = &blocked
	case c.Stranded:
		p.fail(c, "Invalid removed block", "%s is no longer declared, so remove all of it, and not only %s.", c.Addr.Parent(), c.Addr)
		c.Blocked = true
	}
}

// claimTheRest deals with the instances in state, or in the last plan, that no block has claimed.
func (p *pass) claimTheRest() {
	rest := slices.Concat(p.prior.order, slices.SortedFunc(maps.Keys(p.instances), addr.Module.Compare))
	for i, at := range rest {
		if p.claims[at] != nil {
			continue
		}
		stored := i < len(p.prior.order)
		switch unsure, gaps := p.stack.Unsure(at); {
		case unsure && (stored || len(gaps) == 0):
			p.claims[at] = &engine.Component{Addr: at, Blocked: true, Gaps: gaps}
			if all := at.Parent().Child(at.Last().Name, addr.AnyKey); all != at && p.instances[all] == nil {
				delete(p.claims, all) // it stood for instances of which nothing was known
			}
		case stored && len(p.prior.of(at).Objects) > 0:
			p.problems = append(p.problems, source.Problem{
				Summary: "Unclaimed component instance", Address: at.String(),
				Range: p.Config.Source.Anchor(at.Parent().Static(), at.Last().Name),
				Detail: "State has objects in " + at.String() + ", which no block declares. " +
					"Declare it again, or add a removed block to destroy or forget them.",
			})
		}
	}
}

// matches reports whether an address, whose keys may be unknown, could be that of an instance.
func matches(pattern, instance addr.Module) bool {
	return slices.EqualFunc(pattern.Steps(), instance.Steps(), func(want, have addr.Step) bool {
		return want.Name == have.Name && (want.Key == addr.AnyKey || want.Key == have.Key)
	})
}

func (p *pass) fail(c *engine.Component, summary, format string, args ...any) {
	p.problems = append(p.problems, source.Problem{
		Summary: summary, Detail: fmt.Sprintf(format, args...), Range: p.headerOf(c), Address: c.Addr.String(),
	})
}

// headerOf returns the block that claims an instance, or where that stood.
func (p *pass) headerOf(c *engine.Component) source.Range {
	if c.Block.Name == "" {
		return p.Config.Source.Anchor(c.Addr.Parent().Static(), c.Addr.Last().Name)
	}
	return p.Config.Source.Anchor(c.Block.Module, c.Block.Name)
}

// planDepartures plans the instances that are to go. Each waits for those that depended on it.
func (p *pass) planDepartures() {
	visited := map[addr.Module]bool{}
	var visit func(c *engine.Component)
	visit = func(c *engine.Component) {
		if visited[c.Addr] || !c.Destroy || c.Blocked {
			return
		}
		visited[c.Addr] = true
		for _, dependent := range p.dependentsOf(c.Addr) {
			visit(dependent)
			own := p.instances[dependent.Addr]
			if c.Deferred == "" && !dependent.Blocked && own != nil && own.result != nil && own.result.Unfinished() {
				c.Deferred = dependent.Addr.String() + " depended on it, and is not fully planned"
			}
		}
		p.planComponent(p.ctx, c)
	}
	for _, at := range p.prior.order {
		if c := p.claims[at]; c != nil {
			visit(c)
		}
	}
}

// checkUnused reports the errors in the module of each component that has no instance.
func (p *pass) checkUnused() {
	last := p.unused
	p.unused = map[addr.Module]*instance{}
	for _, c := range p.dry {
		own := cmp.Or(last[c.Addr], &instance{})
		p.unused[c.Addr] = own
		if p.planWith(p.ctx, own, c, func() {}) != nil {
			p.problems = append(p.problems, problemsOf(&plan.Component{Addr: c.Addr, At: p.headerOf(c)}, &part{from: own.result.Plan})...)
		}
	}
}

// dependentsOf lists the instances of the components that, according to state, depended on one.
func (p *pass) dependentsOf(at addr.Module) (found []*engine.Component) {
	dependents := p.prior.stack.Components[at].Dependents
	if len(dependents) == 0 {
		return nil
	}
	for other, c := range p.claims {
		if slices.Contains(dependents, other.Parent().Child(other.Last().Name, addr.Key{})) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *engine.Component) int { return a.Addr.Compare(b.Addr) })
	return found
}
