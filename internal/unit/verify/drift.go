package verify

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// valueWidth is the room that a drifted value gets.
const valueWidth = 60

// A drift is what has become of one object outside the CLI.
type drift struct {
	addr addr.Instance
	// leaves is empty if the object is gone.
	leaves []leaf
}

// A leaf is one value that has changed.
type leaf struct {
	// steps lead to it from the object. That of an element has no name.
	steps []string
	text  string
}

// findDrift leaves out what would be noise: a null that has become empty, and an attribute that is
// not configured and on which nothing in the plan depends, such as a timestamp or a counter.
func findDrift(facts *Facts, own *plan.Plan) (all []drift) {
	cli := facts.Plan
	secrets := secret.Join(cli.Secrets, own.Secrets)
	for _, c := range slices.Concat(cli.Saved.Drift, facts.vanished) {
		d := drift{addr: c.Addr}
		if c.Action == plan.Update {
			d.leaves = telling(flatten(diff.Clear(c, secrets), nil, ""), c, cli, own)
		}
		if c.Deposed == "" && (c.Action == plan.Delete || len(d.leaves) > 0) {
			all = append(all, d)
		}
	}
	return all
}

// telling keeps the leaves in what the block sets. Others mostly follow from those, as tags_all does
// from tags, so they count only where there are none.
func telling(leaves []leaf, c *plan.Change, cli, own *plan.Plan) []leaf {
	var parts []source.Part
	if d, found := own.Source.Find(c.Addr.Module.Static(), c.Addr.Resource.String()); found {
		parts = d.Outline()
	}
	var written, relevant []leaf
	for _, l := range leaves {
		attribute := cty.GetAttrPath(l.steps[0])
		covers := func(path cty.Path) bool { return len(path) == 0 || path.HasPrefix(attribute) }
		switch {
		case len(named(parts, l.steps[0])) > 0:
			written = append(written, l)
		case undoes(cli, c.Addr, l.steps[0]) || slices.ContainsFunc(cli.Saved.Relevant[c.Addr], covers):
			relevant = append(relevant, l)
		}
	}
	if len(written) > 0 {
		return written
	}
	return relevant
}

// undoes reports whether a plan gives an attribute of an instance another value, and a known one.
func undoes(p *plan.Plan, instance addr.Instance, attribute string) bool {
	c := p.Change(instance)
	if c == nil || c.Action != plan.Update && !c.Action.IsReplace() {
		return false
	}
	after := members(c.After)[attribute]
	return after.IsKnown() && !same(after, members(c.Before)[attribute])
}

func flatten(n *diff.Node, steps []string, label string) (leaves []leaf) {
	container := slices.Contains([]diff.Kind{diff.Object, diff.Map, diff.List, diff.Set, diff.Block, diff.Blocks}, n.Kind)
	switch {
	case !n.Changed() || n.Kind == diff.Hidden && n.Inner == diff.Keep:
		return nil
	case n.Kind == diff.Encoded && n.Op == diff.Update && n.Note == "":
		return flatten(n.Children[0], steps, label)
	case len(steps) > 0 && (!container || n.Op != diff.Update):
		return []leaf{{steps, label + describe(n)}}
	}
	for _, child := range n.Children {
		name := label
		if child.Name != "" {
			name = strings.TrimPrefix(label+"."+child.Name, ".")
		}
		leaves = append(leaves, flatten(child, append(slices.Clip(steps), child.Name), name)...)
	}
	return leaves
}

// describe says what has happened to a value, to follow its name.
func describe(n *diff.Node) string {
	switch {
	case n.Op == diff.Add && n.Name == "":
		return " has gained " + render.Now(n, valueWidth)
	case n.Op == diff.Remove && n.Name == "":
		return " has lost " + render.Was(n, valueWidth)
	case n.Op == diff.Add:
		return " has been set to " + render.Now(n, valueWidth)
	case n.Op == diff.Remove:
		return " was " + render.Was(n, valueWidth) + " and has been removed"
	}
	if was, now := render.Was(n, valueWidth), render.Now(n, valueWidth); was != now {
		return " was " + was + " and is now " + now
	}
	return " has another value"
}

func named(parts []source.Part, name string) []source.Part {
	return slices.DeleteFunc(slices.Clone(parts), func(part source.Part) bool { return part.Name != name })
}

// driftProblems makes one problem for each line. It is a warning if the plan would undo the change.
func (v *Verdict) driftProblems(p *plan.Plan, places places) []source.Problem {
	type found struct {
		at     source.Range
		lines  []string
		undone bool
	}
	var all []*found
	byPlace, outlines := map[source.Range]*found{}, map[addr.Block][]source.Part{}
	add := func(d drift, at source.Range, line string, undone bool) {
		if byPlace[at] == nil {
			byPlace[at] = &found{at: at}
			all = append(all, byPlace[at])
		}
		f := byPlace[at]
		f.lines, f.undone = append(f.lines, d.addr.String()+line), f.undone || undone
	}
	for _, d := range v.drift {
		block := d.addr.Block()
		header := places.of(block.Module, block.Resource.String())
		if len(d.leaves) == 0 {
			add(d, header, " has been deleted", p.Change(d.addr) != nil)
			continue
		}
		parts, known := outlines[block]
		if !known {
			if declared, ok := p.Source.Find(block.Module, block.Resource.String()); ok && declared.Header == header {
				parts = declared.Outline()
			}
			outlines[block] = parts
		}
		for _, l := range d.leaves {
			add(d, follow(header, parts, l.steps), ": "+l.text, undoes(p, d.addr, l.steps[0]))
		}
	}
	problems := make([]source.Problem, len(all))
	for i, f := range all {
		problems[i] = source.Problem{
			Severity: source.Note, Summary: fmt.Sprintf("Changed outside %s: %s", v.Plan.Dialect, f.lines[0]),
			Range: f.at, Detail: listed(f.lines[1:]),
		}
		if f.undone {
			problems[i].Severity = source.Warning
		}
	}
	return problems
}

// follow returns the innermost part that certainly holds a value.
func follow(at source.Range, parts []source.Part, steps []string) source.Range {
	for len(steps) > 0 && steps[0] != "" {
		candidates := named(parts, steps[0])
		if len(candidates) == 0 {
			break
		}
		if at, parts, steps = candidates[0].Header, candidates[0].Parts, steps[1:]; len(candidates) > 1 {
			break
		}
		if candidates[0].Kind != source.Argument && len(steps) > 0 && steps[0] == "" { // the only block of its name
			steps = steps[1:]
		}
	}
	return at
}

// places finds where to report on a declaration.
type places struct {
	source  source.Map
	dataDir string
}

func (p places) of(module addr.Module, name string) source.Range {
	at := p.source.Anchor(module, name)
	for ; !module.IsRoot() && at.File != nil && source.Within(filepath.Dir(at.File.Path), p.dataDir); module = module.Parent() {
		at = p.source.Anchor(module.Parent(), "module."+module.Last().Name)
	}
	return at
}
