package hint

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// A drawing is the part of a graph that lies in one member.
type drawing struct {
	subject
	builder *graphBuilder
	// own are those of the outputs whose causes within the unit are drawn too.
	own []*plan.Output
	// first is the index of its first node in the whole graph.
	first int
}

// drawings are in the order in which their members were first asked for.
type drawings []*drawing

func (all *drawings) of(m *member) *drawing {
	i := slices.IndexFunc(*all, func(d *drawing) bool { return d.member == m })
	if i < 0 {
		i = len(*all)
		*all = append(*all, &drawing{subject: subject{member: m}})
	}
	return (*all)[i]
}

// chainGraph draws what leads to the changes of some subjects, in their units and upstream.
func (g *Group) chainGraph(subjects []subject) Graph {
	var all drawings
	var title string
	for _, s := range subjects {
		if len(s.changes) == 0 {
			continue
		}
		all.of(s.member).changes = s.changes
		if title == "" {
			title = "What leads to " + s.member.View.address(s.changes[0].Addr) + more(len(s.changes)-1, " and %d more")
		}
		for _, from := range g.upstream(s.member, s.changes) {
			d := all.of(from.member)
			d.outputs = appendNew(d.outputs, from.output)
		}
	}
	for _, d := range all {
		d.builder = d.member.View.newGraphBuilder()
		for _, c := range d.changes {
			d.builder.draw(d.member.View.plan.Causes.Of(c))
		}
	}
	return all.join(render.Printable(title))
}

// cascadeGraph draws all that follows from the sources of some subjects, in their units and downstream.
func (g *Group) cascadeGraph(subjects []subject) Graph {
	var all drawings
	var ids []outputID
	for _, s := range subjects {
		d := all.of(s.member)
		d.impacts = s.impacts
		d.own = s.outputs
		d.outputs = slices.Clone(s.outputs)
		ids = append(ids, outputIDs(s.member, s.outputs)...)
	}
	for _, e := range g.reach(ids).effects {
		if e.reader.View.plan.Causes == nil {
			continue
		}
		d := all.of(e.reader)
		d.changes = append(d.changes, e.Changes...)
		for _, o := range e.reader.View.plan.Outputs {
			if slices.Contains(e.Outputs, o.Name) {
				d.outputs = appendNew(d.outputs, o)
			}
		}
	}
	for _, d := range all {
		changes, sources := d.member.View.behindOutputs(d.own)
		changes = slices.DeleteFunc(append(changes, d.changes...), func(c *plan.Change) bool { return render.Verdict(c) == "" })
		d.builder = d.member.View.drawCascades(d.impacts, changes, sources)
	}
	graph := all.join("")
	var sources []string
	units := map[string]bool{}
	for _, n := range graph.Nodes {
		units[n.Unit] = true
		if n.Source {
			sources = appendNew(sources, n.Label)
		}
	}
	if len(sources) == 1 {
		graph.Title = "What follows from " + sources[0]
	} else if len(graph.Nodes) > 0 {
		graph.Title = fmt.Sprintf("What follows from %d sources", len(sources))
	}
	if len(units) > 1 {
		graph.Title += fmt.Sprintf(", in %d units", len(units))
	}
	return graph
}

// behindOutputs returns the changes and the sources that lead to some outputs.
func (v *View) behindOutputs(outputs []*plan.Output) (changes []*plan.Change, sources []source.Range) {
	seen := map[*plan.Cause]bool{}
	var visit func(c *plan.Cause)
	visit = func(c *plan.Cause) {
		if c == nil || seen[c] {
			return
		}
		seen[c] = true
		if c.Change != nil {
			changes = append(changes, c.Change)
		}
		if c.Source != nil {
			sources = append(sources, v.locate(c.Source.At))
		}
		for _, next := range c.Because {
			visit(next)
		}
	}
	for _, o := range outputs {
		visit(v.plan.Causes.OfOutput(o))
	}
	return changes, sources
}

// join draws the outputs, and makes one graph with an edge from each to what it first changes in a reader.
func (all drawings) join(title string) Graph {
	whole := Graph{Title: title}
	outputs := map[outputID][]int{}
	for _, d := range all {
		d.first = len(whole.Nodes)
		for _, o := range d.outputs {
			i := d.first + d.builder.output(o, slices.Contains(d.own, o))
			for _, id := range []outputID{{d.member.Unit.ID, o.Name}, {unit: d.member.Unit.ID}} {
				outputs[id] = append(outputs[id], i)
			}
		}
		for _, n := range d.builder.Nodes {
			n.Unit = d.member.name
			if d.member.Unit.Behind {
				n.Certainty = plan.Stale
			}
		}
		whole.Nodes = append(whole.Nodes, d.builder.Nodes...)
		for _, e := range d.builder.Edges {
			whole.Edges = append(whole.Edges, Edge{d.first + e.From, d.first + e.To, e.Label})
		}
	}
	for _, d := range all {
		for _, e := range d.member.Unit.Effects {
			for _, from := range outputs[outputID{e.Upstream, e.Output}] {
				for _, to := range d.builder.firstReached(e) {
					whole.Nodes[d.first+to].Source = false
					whole.Edges = appendNew(whole.Edges, Edge{from, d.first + to, "once applied"})
				}
			}
		}
	}
	return whole
}

func outputNode(name string) nodeID { return nodeID{input: plan.Place{Name: "output." + name}} }

// output draws an output of the root, with the edges that lead to it. It may be a source only if it is asked about.
func (d *graphBuilder) output(o *plan.Output, asked bool) int {
	name := "output." + o.Name
	i := d.node(outputNode(o.Name), func() *Node {
		detail := "removed"
		if o.Action != plan.Delete {
			detail = describe(diff.ClearOutput(o, d.plan.Secrets), targetLength)
		}
		return &Node{Label: render.Printable(name), Detail: render.Printable(detail), Certainty: o.Certainty, At: d.anchor(addr.Root, name)}
	})
	cause := d.plan.Causes.OfOutput(o)
	d.Nodes[i].Source = (asked || d.within == nil) && (cause == nil || cause.Source != nil)
	if cause == nil {
		return i
	}
	d.path = []*plan.Cause{cause}
	if o.Sensitive { // what feeds it is hidden with it
		d.path = append(d.path, &plan.Cause{After: cty.DynamicVal.Mark(marks.Sensitive)})
	}
	d.connect(cause, i)
	d.path = nil
	return i
}

// firstReached returns the nodes of an effect that do not follow from another of its nodes.
func (d *graphBuilder) firstReached(e plan.Effect) []int {
	var nodes []int
	for _, c := range e.Changes {
		if d.counted[c] {
			nodes = appendNew(nodes, d.instance(c))
		}
	}
	for _, name := range e.Outputs {
		if i, drawn := d.nodes[outputNode(name)]; drawn {
			nodes = append(nodes, i)
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(to int) bool {
		return slices.ContainsFunc(nodes, func(from int) bool { return d.edges[[2]int{from, to}] })
	})
}
