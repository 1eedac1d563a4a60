package engine

import (
	"slices"
	"sync/atomic"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// Priority says what someone who is watching a plan being made wants first. It does not change the plan.
type Priority struct {
	// First lists the declarations to plan before all others.
	First []source.Declaration
	// Early, if set, is called once they are planned, unless nothing is left to do by then. Its argument
	// may be called later, on any goroutine. It gives a plan in which all that is left is stale.
	Early func(func() *plan.Plan)
	// Done, if set, counts the instances and values as they are evaluated.
	Done *atomic.Int64
}

// planPriority plans what is wanted first. Until a state has been planned in full, not all its secrets are
// known, so nothing is shown early.
func (p *pass) planPriority() {
	if p.priority.Early == nil || len(p.priority.First) == 0 || p.engine.plannedState != p.State {
		return
	}
	var wanted []*node
	for _, d := range p.priority.First {
		for _, module := range d.Modules {
			if m := p.engine.graph.modules[module]; m != nil && m.named[d.Name] != nil {
				wanted = append(wanted, m.named[d.Name])
				if child := m.named[d.Name].child; child != nil {
					wanted = append(wanted, child.result)
				}
			}
		}
	}
	first := map[*node]bool{}
	reach(first, upstream, wanted...)
	if p.visitDirty(func(n *node) bool { return first[n] || n.kind == pluginNode }) != nil {
		return
	}
	var dirty []*node
	for _, n := range p.engine.graph.all {
		if n.dirty {
			dirty = append(dirty, n)
		}
	}
	if len(dirty) == 0 {
		return
	}
	blocks, outputs := map[addr.Block]bool{}, map[string]bool{}
	for _, n := range reach(map[*node]bool{}, downstream, dirty...) {
		blocks[n.block] = true
		if n.kind == outputNode && n.home.parent == nil {
			outputs[n.label()] = true
		}
	}
	// What declares a secret may be among the nodes that are left, so those of the last plan stay.
	known := p.engine.secrets
	partial := p.assemble()
	p.engine.secrets = known
	p.priority.Early(func() *plan.Plan {
		early := withStale(*partial, blocks, outputs)
		if early.Secrets != known.set {
			early.Secrets = secret.Join(known.set, early.Secrets)
		}
		return early
	})
}

func withStale(p plan.Plan, blocks map[addr.Block]bool, outputs map[string]bool) *plan.Plan {
	p.Stale = true
	p.Resources = slices.Clone(p.Resources)
	p.Outputs = slices.Clone(p.Outputs)
	for i, r := range p.Resources {
		if blocks[r.Block] {
			p.Resources[i] = staleResource(r)
		}
	}
	for i, o := range p.Outputs {
		if outputs[o.Name] {
			p.Outputs[i] = staleOutput(o)
		}
	}
	return &p
}
