package hint

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// A Graph is causes and effects as data for a picture. It has no cycle. Its texts are printable and masked.
type Graph struct {
	Title string
	Nodes []*Node
	Edges []Edge
}

// A Node is an input, or those instances of a block that have one action.
type Node struct {
	Label, Detail string
	// Action is empty for an input.
	Action    Action
	Certainty plan.Certainty
	Count     int
	// Pending says that the base's plan has the same changes.
	Pending bool
	// Source says that a chain starts here.
	Source bool
	At     source.Range
	// Unit is the name of the unit that it is in, if the graph is of several.
	Unit string
}

// An Edge leads from a cause to its effect, by their indexes in Nodes.
type Edge struct {
	From, To int
	// Label is the argument of the effect that the cause reaches.
	Label string
}

// A graphBuilder turns chains of causes into a Graph.
type graphBuilder struct {
	*View
	Graph
	// within, unless it is nil, holds the only changes that get a node. The only inputs that then do are
	// the sources of the cascades.
	within  map[*plan.Change]bool
	sources map[source.Range]bool

	nodes   map[nodeID]int
	edges   map[[2]int]bool
	counted map[*plan.Change]bool
	nearest map[*plan.Cause][]int
	// path leads from a change to the cause that is being drawn.
	path []*plan.Cause
}

type nodeID struct {
	block   addr.Block
	verdict string
	pending bool
	input   plan.Place
}

func (v *View) newGraphBuilder() *graphBuilder {
	return &graphBuilder{
		View: v, nodes: map[nodeID]int{}, edges: map[[2]int]bool{},
		counted: map[*plan.Change]bool{}, nearest: map[*plan.Cause][]int{},
	}
}

func (v *View) chainGraph(changes []*plan.Change) Graph {
	b := v.newGraphBuilder()
	for _, c := range changes {
		b.draw(v.plan.Causes.Of(c))
	}
	if len(changes) > 0 {
		b.Title = render.Printable("What leads to " + v.address(changes[0].Addr) + more(len(changes)-1, " and %d more"))
	}
	return b.Graph
}

func (v *View) cascadeGraph(impacts []*impact) Graph {
	b := v.drawCascades(impacts, nil, nil)
	if len(impacts) == 1 {
		b.Title = render.Printable(v.mask(impacts[0].title()))
	} else if len(impacts) > 1 {
		b.Title = fmt.Sprintf("What follows from %d sources", len(impacts))
	}
	return b.Graph
}

// drawCascades draws all that some cascades reach, and some more changes and sources.
func (v *View) drawCascades(impacts []*impact, more []*plan.Change, sources []source.Range) *graphBuilder {
	b := v.newGraphBuilder()
	b.within, b.sources = map[*plan.Change]bool{}, map[source.Range]bool{}
	for _, at := range sources {
		b.sources[at] = true
	}
	var changes []*plan.Change
	for _, m := range impacts {
		b.sources[m.at] = true
		for _, reach := range m.Reached {
			changes = append(changes, reach.Changes...)
		}
	}
	changes = append(changes, more...)
	for _, c := range changes {
		b.within[c] = true
	}
	for _, c := range changes {
		b.draw(v.plan.Causes.Of(c))
	}
	return b
}

// draw returns the node of a cause or, if it has none, the nearest nodes that lead to it.
func (b *graphBuilder) draw(c *plan.Cause) []int {
	if nearest, known := b.nearest[c]; known {
		return nearest
	}
	b.path = append(b.path, c)
	defer func() { b.path = b.path[:len(b.path)-1] }()
	starts := c.Source != nil && (b.within == nil || b.sources[b.locate(c.Source.At)])
	var nearest []int
	switch isInstance := c.Kind == plan.ObjectCause || c.Kind == plan.ArgumentCause; {
	case isInstance && (b.within == nil || b.within[c.Change]):
		nearest = []int{b.instance(c.Change)}
		b.Nodes[nearest[0]].Source = b.Nodes[nearest[0]].Source || starts
		b.connect(c, nearest[0])
	case c.Kind == plan.KeyCause && c.Change != nil && c.At.Name == c.Change.Addr.Resource.String():
		i := b.instance(c.Change)
		b.Nodes[i].Source = b.Nodes[i].Source || starts
		b.connect(c, i)
	case starts || b.within == nil && (c.Kind == plan.ValueCause || c.Kind == plan.FileCause):
		nearest = []int{b.input(c, starts)}
		b.connect(c, nearest[0])
	default:
		for _, next := range c.Because {
			for _, i := range b.draw(next) {
				nearest = appendNew(nearest, i)
			}
		}
	}
	b.nearest[c] = nearest
	return nearest
}

// connect adds the edges from what leads to a cause.
func (b *graphBuilder) connect(c *plan.Cause, to int) {
	for _, next := range c.Because {
		var label string
		switch {
		case c.Kind == plan.ArgumentCause:
			label = render.Printable(b.mask(c.Name))
		case c.Kind == plan.KeyCause:
			label = c.Repetition
		case next.Kind == plan.KeyCause:
			label = next.Repetition
		case next.Kind == plan.TriggerCause:
			label = "replace_triggered_by"
		case next.Kind == plan.WaitCause:
			label = next.Name
		}
		for _, from := range b.draw(next) {
			if from != to && !b.edges[[2]int{from, to}] {
				b.edges[[2]int{from, to}] = true
				b.Edges = append(b.Edges, Edge{from, to, label})
			}
		}
	}
}

func (b *graphBuilder) node(id nodeID, build func() *Node) int {
	i, known := b.nodes[id]
	if !known {
		i = len(b.Nodes)
		b.nodes[id] = i
		b.Nodes = append(b.Nodes, build())
	}
	return i
}

func (b *graphBuilder) instance(c *plan.Change) int {
	block, verdict := c.Addr.Block(), withDoubt(render.Verdict(c), assumed(c))
	var share pendingShare
	share.add(b.plan, c)
	i := b.node(nodeID{block: block, verdict: verdict, pending: share.isWhole()}, func() *Node {
		return &Node{
			Label: render.Printable(b.address(c.Addr)), Detail: verdict + share.suffix(), Action: actionOf(c), Pending: share.isWhole(),
			Certainty: certainty(assumed(c), c.Certainty == plan.Stale), At: b.anchor(block.Module, block.Resource.String()),
		}
	})
	if n := b.Nodes[i]; !b.counted[c] {
		b.counted[c] = true
		n.Count++
		if n.Count > 1 {
			n.Label = block.String()
			n.Detail = fmt.Sprintf("%s %d%s", verdict, n.Count, share.suffix())
		}
	}
	return i
}

func (b *graphBuilder) input(c *plan.Cause, starts bool) int {
	at, name := c.At, c.Name
	if starts {
		at, name = c.Source.At, c.Source.Name
	}
	return b.node(nodeID{input: at}, func() *Node {
		n := &Node{Label: render.Printable(b.mask(name)), Source: starts, At: b.locate(at)}
		switch {
		case c.Edited && c.Before != cty.NilVal && c.After != cty.NilVal && !b.feedsSecret():
			if change := b.compare(c.Before, c.After); change != nil {
				n.Detail = render.Printable(describe(change, targetLength))
			}
		case c.Edited:
			n.Detail = "edited"
		}
		return n
	})
}

// feedsSecret reports whether the cause that is being drawn, or one that it leads to, is sensitive
// or is a provider block.
func (b *graphBuilder) feedsSecret() bool {
	return slices.ContainsFunc(b.path, func(c *plan.Cause) bool { return c.Kind == plan.ProviderCause || b.isSecret(c.After) })
}
