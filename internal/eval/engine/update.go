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

// A climate is the conditions of the configuration as a whole that nodes take account of.
type climate struct {
	// doubtful says that some text that could spare an object cannot be read just now.
	doubtful bool
	// newer says that the CLI is later than planls, so that what planls does not know is no mistake.
	newer bool
}

// update brings the graph up to the inputs, and dirties each node whose own inputs changed.
func (p *pass) update() {
	newState := p.State != p.prior.state
	if newState {
		p.prior = prior{state: p.State, unmoved: moves.Unmoved(p.State), version: p.prior.version + 1}
	}
	regraph := p.graph == nil || newState || !p.graph.fits(p.Config.Root)
	if regraph {
		var statements moves.Statements
		if !p.isStack() { // its components each have their own
			statements = moves.Collect(p.Config, p.prior.unmoved)
		}
		if p.prior.layout == nil || statements.Sum != p.prior.statements.Sum {
			p.prior.layout = p.prior.unmoved.Apply(statements)
		}
		p.prior.statements = statements
		p.graph, p.work.Regraphed = p.buildGraph(), true
		for _, n := range p.graph.reporting {
			objects := p.prior.layout.Groups[n.block]
			n.dirty = n.dirty || (objects == nil) != (n.objects == nil) || objects != nil && objects.Sum != n.objects.Sum
			n.objects = objects
		}
	}
	reconfigured := p.Config != p.config
	if reconfigured || regraph {
		p.config = p.Config
		p.adopt(p.graph.root, p.Config.Root, regraph)
	}
	p.takeGiven()
	before := p.climate
	p.climate = p.measureClimate()
	for _, n := range p.graph.all {
		n.dirty = n.dirty || n.volatile || n.kind == pluginNode || n.kind == componentNode ||
			newState && (n.kind == providerNode || n.kind == outputNode && n.home.parent == nil) ||
			regraph && n.kind == callNode && (len(n.gaps) > 0 || n.open) || // its keys come from state
			n.orphans && (regraph || before.doubtful != p.climate.doubtful) || // removed blocks are part of the graph's shape
			before.newer != p.climate.newer ||
			reconfigured && (n.faulty || !p.placeable(n.diags)) ||
			!p.unchanged(n.reads)
	}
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

// adopt points the nodes of a module at the declarations of a tree of the same shape.
func (p *pass) adopt(m *module, tree *config.Tree, force bool) {
	changed := m.tree.Module != tree.Module
	m.tree = tree
	next := 0 // the nodes were made in the order of the declarations, which seldom changes
	for _, n := range m.nodes {
		// A variable's value is written elsewhere.
		if !force && !changed && (n.kind != variableNode || m.parent != nil) {
			continue
		}
		if n.decl != nil {
			decl := n.decl
			if decls := tree.Module.Decls; next >= len(decls) || decls[next] != decl {
				decl = tree.Module.Decl(n.name)
			}
			next++
			if decl == n.decl && !force && n.kind != variableNode {
				continue
			}
			n.decl = decl
		}
		if text := p.textOf(n); text != n.text {
			n.text, n.dirty = text, true
		}
	}
	for label, child := range m.children {
		p.adopt(child, tree.Children[label], force || child.called != child.call.decl)
		child.called = child.call.decl
	}
}

// textOf returns the fingerprint of the text that a node evaluates, with what that text means here.
func (p *pass) textOf(n *node) sum.Sum {
	in := sum.Input{}.Text(n.home.tree.Dir)
	if n.decl != nil {
		in = in.Add(n.decl.Common().Sum)
	}
	if n.home.tree.Module != nil {
		in = in.Add(n.home.tree.Module.Settings.Sum).Bool(n.home.tree.Module.Unreadable)
	}
	switch {
	case n.kind == callNode:
		child := n.home.tree.Children[n.child.path.Last().Name]
		if in = in.Text(child.Uninstalled).Bool(child.Module != nil); child.Module != nil {
			in = in.Add(child.Module.Shape).Add(n.home.tree.Module.Shape) // its arguments and providers are checked against both
		}
	case n.passed() != nil && n.kind == providerKeyNode:
		in = in.Text(n.home.parent.tree.Dir).Add(n.home.declaration().SumOf("providers"))
	case n.passed() != nil:
		in = in.Text(n.home.parent.tree.Dir).Add(n.home.declaration().SumOf(n.member()))
	case n.kind == variableNode && n.home.parent == nil:
		if given := p.Config.Given[n.label()]; given != nil {
			if in = in.Add(given.Sum); given.Sum == (sum.Sum{}) {
				in = in.Add(valueResult(given.Value).sum)
			}
		}
	}
	return in.Sum()
}

func (p *pass) measureClimate() climate {
	c := climate{doubtful: p.prior.statements.Cyclic(), newer: p.Config.Options.Dialect.Predates(p.State.TerraformVersion)}
	for _, m := range p.graph.modules {
		if declared := m.tree.Module; declared != nil {
			c.doubtful = c.doubtful || declared.Broken
			c.newer = c.newer || declared.Settings.Newer
		}
	}
	// A misspelt "resource" or a half-written moved block hides what it was meant to declare.
	c.doubtful = c.doubtful || slices.ContainsFunc(p.graph.inert, func(n *node) bool {
		decl := n.decl.Common()
		return decl.Diags.HasErrors() || !c.newer && slices.ContainsFunc(decl.Unplanned, func(f config.Feature) bool { return f.Unknown })
	})
	return c
}
