package engine

import (
	"slices"

	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/model/state"
	"planls/internal/sys/sum"
)

// prior is the state with the configuration's moves applied.
type prior struct {
	state           *state.State
	unmoved, layout *moves.Layout
	statements      moves.Statements
	// version counts the states that the engine has seen.
	version int
}

// A configStatus is what nodes need to know of the configuration as a whole.
type configStatus struct {
	// mayHideBlocks says that some text cannot be read just now, and may declare or spare an object.
	mayHideBlocks bool
	// newerCLI says that the CLI is later than planls, so that what planls does not know is no mistake.
	newerCLI bool
}

// changes is how the inputs of a pass differ from those of the last.
type changes struct {
	state, graph, config bool
	// mayHideBlocks and newerCLI say that those fields of the configStatus have changed.
	mayHideBlocks, newerCLI bool
}

// update brings the graph up to the inputs, and dirties each node whose own inputs changed.
func (p *pass) update() {
	e := p.engine
	changed := changes{state: p.State != e.prior.state, config: p.Config != e.config}
	if changed.state {
		e.prior = prior{state: p.State, unmoved: moves.Unmoved(p.State), version: e.prior.version + 1}
	}
	changed.graph = e.graph == nil || changed.state || !e.graph.fits(p.Config.Root)
	if changed.graph {
		p.applyMoves()
		p.rebuildGraph()
	}
	if changed.config || changed.graph {
		e.config = p.Config
		p.adopt(e.graph.root, p.Config.Root, changed.graph, true)
	}
	p.takeComponentArgs()
	p.updateBase()

	p.status = p.findStatus()
	changed.mayHideBlocks = p.status.mayHideBlocks != e.status.mayHideBlocks
	changed.newerCLI = p.status.newerCLI != e.status.newerCLI
	e.status = p.status
	for _, n := range e.graph.all {
		n.dirty = n.dirty || p.isOutOfDate(n, changed)
	}
}

// applyMoves works out where each object in state belongs.
func (p *pass) applyMoves() {
	prior := &p.engine.prior
	var statements moves.Statements
	if !p.isStack() { // its components each have their own
		statements = moves.Collect(p.Config, prior.unmoved)
	}
	if prior.layout == nil || statements.Sum != prior.statements.Sum {
		prior.layout = prior.unmoved.Apply(statements)
	}
	prior.statements = statements
}

// rebuildGraph makes the graph anew, and dirties each block that now has other objects in state.
func (p *pass) rebuildGraph() {
	e := p.engine
	e.graph = p.buildGraph()
	e.work.Regraphed = true
	for _, n := range e.graph.reporting {
		objects := e.prior.layout.Groups[n.block]
		n.dirty = n.dirty || !sameObjects(objects, n.objects)
		n.objects = objects
	}
}

func sameObjects(a, b *moves.Group) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Sum == b.Sum
}

// isOutOfDate reports whether a node must run again, though its text and its links are as they were.
func (p *pass) isOutOfDate(n *node, changed changes) bool {
	switch {
	case n.runsInEveryPass(), changed.newerCLI:
		return true
	case changed.state && n.readsWholeState():
		return true
	case (changed.graph || changed.config) && n.takesKeysFromState(): // without any, it stands for the text of its module
		return true
	case n.orphans && (changed.graph || changed.mayHideBlocks): // removed blocks are part of the graph's shape
		return true
	case changed.config && p.hasOutdatedFaults(n):
		return true
	default:
		return !p.unchanged(n.reads)
	}
}

// runsInEveryPass reports whether only a run can tell if the node's result has changed.
func (n *node) runsInEveryPass() bool {
	return n.volatile || n.kind == pluginNode || n.kind == componentNode
}

// readsWholeState reports whether the node reads more of the state than objects of its own.
func (n *node) readsWholeState() bool {
	return n.kind == providerNode || n.kind == outputNode && n.home.parent == nil
}

// takesKeysFromState reports whether the node is a call for whose instances those in state stand in.
func (n *node) takesKeysFromState() bool {
	return n.kind == callNode && (len(n.gaps) > 0 || n.open)
}

// hasOutdatedFaults reports whether an edit elsewhere may have mended the node, or has replaced the
// text that its diagnostics point into.
func (p *pass) hasOutdatedFaults(n *node) bool {
	return n.faulty || n.hasLatentFaults || !p.canPlace(n.diags)
}

// fits reports whether a tree of modules would make the graph that is there.
func (g *graph) fits(tree *config.Tree) bool {
	m := g.modules[tree.Path]
	if m == nil || m.tree.Dir != tree.Dir || m.tree.Uninstalled != tree.Uninstalled {
		return false
	}
	if old := m.tree.Module; old != tree.Module && (old == nil || tree.Module == nil || old.Shape != tree.Module.Shape) {
		return false
	}
	for label := range m.children {
		if !g.fits(tree.Children[label]) {
			return false
		}
	}
	return true
}

// adopt points the nodes of a module at the declarations of a tree of the same shape. With force, it looks at
// every node. NewInputs says that what the module is passed may have changed.
func (p *pass) adopt(m *module, tree *config.Tree, force, newInputs bool) {
	changed := m.tree.Module != tree.Module
	m.tree = tree
	next := 0 // the nodes were made in the order of the declarations, which seldom changes
	for _, n := range m.nodes {
		isInput := n.kind == variableNode || n.kind == providerKeyNode // its text is written elsewhere
		if !force && !changed && (!isInput || !newInputs) {
			continue
		}
		if n.decl != nil && (force || changed) {
			decl := n.decl
			if decls := tree.Module.Decls; next >= len(decls) || decls[next] != decl {
				decl = tree.Module.Decl(n.name)
			}
			next++
			if decl == n.decl && !force && !isInput {
				continue
			}
			n.decl = decl
		}
		if text := p.textOf(n); text != n.text {
			n.text, n.dirty = text, true
		}
	}
	for label, child := range m.children {
		p.adopt(child, tree.Children[label], force, child.called != child.call.decl)
		child.called = child.call.decl
	}
}

// textOf returns the fingerprint of the text that a node evaluates, with what that text means here.
func (p *pass) textOf(n *node) sum.Sum {
	in := make(sum.Input, 0, 512).Text(n.home.tree.Dir) // it stays on the stack
	if n.decl != nil {
		in = in.Add(n.decl.Common().Sum)
	}
	if n.home.tree.Module != nil {
		in = in.Add(n.home.tree.Module.Settings.Sum).Bool(n.home.tree.Module.Unreadable).Bool(n.home.tree.Module.Duplicated[n.name])
	}
	switch {
	case n.kind == callNode:
		child := n.home.tree.Children[n.child.path.Last().Name]
		in = in.Text(child.Uninstalled).Bool(child.Module != nil)
		if child.Module != nil {
			in = in.Add(child.Module.Shape).Add(n.home.tree.Module.Shape) // its arguments and providers are checked against both
		}
	case n.passed() != nil && n.kind == providerKeyNode:
		in = in.Text(n.home.parent.tree.Dir).Add(n.home.declaration().SumOf("providers"))
	case n.passed() != nil:
		in = in.Text(n.home.parent.tree.Dir).Add(n.home.declaration().SumOf(n.member()))
	case n.kind == variableNode && n.home.parent == nil:
		if given := p.Config.Given[n.label()]; given != nil {
			in = in.Add(given.Sum)
			if given.Sum == (sum.Sum{}) {
				in = in.Add(valueResult(given.Value).sum).Text(given.Source)
			}
		}
	}
	return in.Sum()
}

func (p *pass) findStatus() configStatus {
	c := configStatus{
		mayHideBlocks: p.engine.prior.statements.Cyclic(),
		newerCLI:      p.Config.Options.Dialect.Predates(p.State.TerraformVersion),
	}
	for _, m := range p.engine.graph.modules {
		if declared := m.tree.Module; declared != nil {
			c.mayHideBlocks = c.mayHideBlocks || declared.Broken
			c.newerCLI = c.newerCLI || declared.Settings.Newer
		}
	}
	// A misspelt "resource" or a half-written moved block hides what it was meant to declare.
	c.mayHideBlocks = c.mayHideBlocks || slices.ContainsFunc(p.engine.graph.inert, func(n *node) bool {
		decl := n.decl.Common()
		return decl.Diags.HasErrors() ||
			!c.newerCLI && slices.ContainsFunc(decl.Unplanned, func(f config.Feature) bool { return f.Unknown })
	})
	return c
}
