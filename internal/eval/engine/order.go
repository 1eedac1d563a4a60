package engine

import (
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/sys/digraph"
)

// order finds the cycles and sorts the nodes into levels. The edges within a cycle are cut, and its
// members fail, so that all the rest can still be planned.
func (b *builder) order() { digraph.EachComponent(b.all, upstream, b.place) }

// place gives a level to each node of a component whose dependencies all have one.
func (b *builder) place(component []*node) {
	if len(component) > 1 {
		component = slices.Clone(component)
		// What is in a module still has to follow its call, which lists the instances.
		slices.SortStableFunc(component, func(x, y *node) int { return x.home.path.Depth() - y.home.path.Depth() })
		for _, n := range component {
			n.cyclic = true
			n.deps = slices.DeleteFunc(n.deps, func(dep *node) bool { return dep != n.home.call && slices.Contains(component, dep) })
		}
		b.cycles = append(b.cycles, slices.SortedFunc(slices.Values(component), func(x, y *node) int {
			return strings.Compare(x.String(), y.String())
		}))
	}
	for _, n := range component {
		n.level = 0
		for _, dep := range n.deps {
			n.level = max(n.level, dep.level+1)
			if len(dep.users) == 0 || dep.users[len(dep.users)-1] != n {
				dep.users = append(dep.users, n)
			}
		}
		if n.level == len(b.levels) {
			b.levels = append(b.levels, nil)
		}
		b.levels[n.level] = append(b.levels[n.level], n)
	}
}

// reach adds to seen the given nodes and all that they lead to, and returns the additions in order.
func reach(seen map[*node]bool, next func(*node) []*node, from ...*node) []*node {
	var found []*node
	add := func(nodes []*node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				found = append(found, n)
			}
		}
	}
	add(from)
	for i := 0; i < len(found); i++ {
		add(next(found[i]))
	}
	return found
}

func upstream(n *node) []*node   { return n.deps }
func downstream(n *node) []*node { return n.users }

func (n *node) isManaged() bool {
	return (n.kind == resourceNode || n.kind == orphanNode) && n.block.Resource.Mode == addr.Managed
}

// findWaits finds, for each data source, the resources whose changes have to be applied before it
// is read: those that it refers to itself, and those that it depends on. All that lies upstream counts
// too for depends_on in a call around it, for depending on anything but a resource, and if it has conditions.
func (b *builder) findWaits() {
	for _, n := range b.all {
		decl, ok := n.decl.(*config.Resource)
		if !ok || decl.Addr.Mode == addr.Managed || n.cyclic {
			continue
		}
		var direct, wide []*node
		dependOn := func(m *module, refs []*config.Ref) {
			for _, ref := range refs {
				if ref.Kind == config.ToResource && m == n.home {
					direct = append(direct, m.targets(ref)...)
				} else {
					wide = append(wide, m.targets(ref)...)
				}
			}
		}
		dependOn(n.home, decl.DependsOn)
		for m := n.home; m.parent != nil; m = m.parent {
			if !m.call.cyclic {
				dependOn(m.parent, m.declaration().DependsOn)
			}
		}
		if decl.Addr.Mode == addr.Data {
			dependOn(n.home, slices.DeleteFunc(n.uses().values, func(ref *config.Ref) bool { return ref.Kind != config.ToResource }))
			if len(decl.Preconditions)+len(decl.Postconditions) > 0 {
				wide = n.deps
			}
		}
		for _, target := range append(reach(map[*node]bool{}, upstream, wide...), direct...) {
			if target.isManaged() && !slices.Contains(n.waits, target) {
				n.waits, target.watchers = append(n.waits, target), append(target.watchers, n)
			}
		}
	}
}

// spreadCreateFirst gives create_before_destroy to all that a resource which has it depends on.
func (b *builder) spreadCreateFirst() {
	seen := map[*node]bool{}
	for _, n := range b.all {
		if decl, ok := n.decl.(*config.Resource); ok && decl.CreateBeforeDestroy && !n.excluded {
			for _, reached := range reach(seen, upstream, n) {
				reached.createFirst = reached.kind == resourceNode
			}
		}
	}
}
