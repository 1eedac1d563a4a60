package engine

import (
	"maps"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
)

// A graph is the nodes of a configuration and of the objects in state that it no longer declares.
type graph struct {
	root    *module
	modules map[addr.Module]*module
	nodes   map[nodeID]*node
	// all lists the nodes in the order in which they were made, and levels by their distance from
	// the nodes that depend on nothing.
	all    []*node
	levels [][]*node
	// reporting lists the resources and orphans in address order.
	reporting []*node
	// inert lists the moved and removed blocks, and what planls does not preview.
	inert  []*node
	cycles [][]*node
	// lock is the lock file as it was last parsed.
	lock lockedVersions
}

// A builder makes a graph. It takes over the nodes of the previous one, with their memos.
type builder struct {
	*env
	*graph
	prior    *prior
	previous *graph
	// before holds the links that each node taken over had.
	before map[*node]links
}

func (p *pass) buildGraph() *graph {
	b := &builder{
		env: p.env, prior: &p.engine.prior, previous: p.engine.graph, before: map[*node]links{},
		graph: &graph{modules: map[addr.Module]*module{}, nodes: map[nodeID]*node{}},
	}
	if b.previous == nil {
		b.previous = &graph{}
	}
	b.root = b.addModule(p.Config.Root, nil)
	b.root.instances = []*instance{{module: b.root}}
	b.addOrphans()
	for i := 0; i < len(b.all); i++ { // linking adds the providers that no block declares
		b.link(b.all[i])
	}
	b.order()
	b.findWaits()
	b.applyTargets()
	b.spreadCreateFirst()
	for _, n := range b.all {
		if old, ok := b.before[n]; !ok || !old.equal(n.links) {
			n.dirty = true
		}
		switch n.kind {
		case resourceNode, orphanNode:
			b.reporting = append(b.reporting, n)
		case inertNode:
			b.inert = append(b.inert, n)
		default:
		}
	}
	slices.SortFunc(b.reporting, func(x, y *node) int { return x.block.Compare(y.block) })
	return b.graph
}

func (l links) equal(other links) bool {
	return slices.Equal(l.deps, other.deps) && slices.Equal(l.waits, other.waits) && maps.Equal(l.functions, other.functions) &&
		l.plugin == other.plugin && l.provider == other.provider && l.providerKey == other.providerKey && l.flags == other.flags
}

// add returns the node of the given name in a module, making it if the graph has none yet.
func (b *builder) add(home *module, name string, kind kind) *node {
	id := nodeID{home.path, name, kind}
	if n, ok := b.nodes[id]; ok {
		return n
	}
	n, reused := b.previous.nodes[id]
	if reused {
		b.before[n] = n.links
		n.links, n.users, n.watchers = links{}, nil, nil
	} else {
		n = &node{nodeID: id, cells: map[cellID]*cell{}}
	}
	n.home = home
	b.nodes[id] = n
	b.all = append(b.all, n)
	home.nodes = append(home.nodes, n)
	return n
}

func kindOf(decl config.Declaration) kind {
	switch decl := decl.(type) {
	case *config.Variable:
		return variableNode
	case *config.Local:
		return localNode
	case *config.Output:
		return outputNode
	case *config.Resource:
		return resourceNode
	case *config.Call:
		if decl.IsComponent() {
			return componentNode
		}
		return callNode
	case *config.Provider:
		return providerNode
	case *config.Check:
		return checkNode
	case *config.Import:
		return importNode
	default:
		return inertNode
	}
}

// addModule adds a module, whose tree may have none loaded, and all that it calls.
func (b *builder) addModule(tree *config.Tree, parent *module) *module {
	m := b.previous.modules[tree.Path]
	if m == nil {
		m = &module{path: tree.Path}
	}
	*m = module{
		path: m.path, tree: tree, parent: parent, instances: m.instances, unexpanded: m.unexpanded,
		named: map[string]*node{}, children: map[string]*module{},
	}
	b.modules[m.path] = m
	if tree.Module == nil {
		return m
	}
	for _, decl := range tree.Module.Decls {
		n := b.add(m, decl.Common().Name, kindOf(decl))
		n.decl, m.named[n.name] = decl, n
		switch decl := decl.(type) {
		case *config.Output:
			m.outputs = append(m.outputs, n)
		case *config.Resource:
			n.block = addr.Block{Module: m.path, Resource: decl.Addr}
		case *config.Call:
			if decl.IsComponent() {
				continue
			}
			child := b.addModule(tree.Children[decl.Label], m)
			child.call = n
			child.result = b.add(m, n.name, resultNode)
			m.children[decl.Label], n.child, child.result.child = child, child, child
		}
	}
	slices.SortFunc(m.outputs, func(x, y *node) int { return strings.Compare(x.name, y.name) })
	return m
}

// nearest returns the module at a path or, if no call leads there, the last one on the way.
func (g *graph) nearest(path addr.Module) *module {
	for g.modules[path] == nil {
		path = path.Parent()
	}
	return g.modules[path]
}

// resource returns the node of a block that the configuration declares, or nil.
func (g *graph) resource(block addr.Block) *node {
	return g.nodes[nodeID{block.Module, block.Resource.String(), resourceNode}]
}

func (b *builder) addOrphans() {
	for _, block := range slices.SortedFunc(maps.Keys(b.prior.layout.Groups), addr.Block.Compare) {
		if block.Resource.Mode == addr.Managed && b.resource(block) == nil {
			n := b.add(b.nearest(block.Module), block.String(), orphanNode)
			// If a slip has hidden the block, its last good result is still the one to show.
			n.block = block
			if b.previous.resource(block) != nil {
				n.lastGood = b.previous.resource(block).lastGood
				n.lastSecrets = b.previous.resource(block).lastSecrets
			}
		}
	}
}
