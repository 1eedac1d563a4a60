package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
)

// The notes of a difference that is reported, and that the values do not show.
const (
	noteLooksEqual = "reported as changed"
	noteNoValue    = "reported, with no value"
)

// reportSides are the values at one place in an object that has a plan.Report.
type reportSides struct{ inputs, outputs, after *value }

func (s reportSides) old(d plan.Difference) *value {
	if d.OfInputs {
		return s.inputs
	}
	return s.outputs
}

func (s reportSides) at(p position) reportSides {
	return reportSides{p.of(s.inputs), p.of(s.outputs), p.of(s.after)}
}

// A position is an index or, if that is negative, a key.
type position struct {
	key   string
	index int
}

func firstPosition(path cty.Path) position {
	if step, ok := path[0].(cty.IndexStep); ok {
		index, _ := step.Key.AsBigFloat().Int64()
		return position{index: int(index)}
	}
	step, _ := path[0].(cty.GetAttrStep)
	return position{step.Name, -1}
}

func (p position) of(v *value) *value {
	if p.index < 0 {
		return v.get(p.key)
	}
	return v.at(p.index)
}

func (p position) within() shape {
	if p.index < 0 {
		return mapping
	}
	return sequence
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.key, other.key), cmp.Compare(p.index, other.index))
}

func (p position) flags(at flags) flags {
	if p.index < 0 {
		return at.key(p.key)
	}
	return at.index(p.index)
}

// report returns the tree of a change that has a Report.
func (c clearer) report(change *plan.Change) *Node {
	s := reportSides{unpack(change.Before), unpack(change.Report.Outputs), unpack(change.After)}
	n := c.reportedMembers(s, s.inputs, mapping, change.Report.Differences, false, flags{forcing: pathsOf(change.ReplacePaths)})
	n.Kind = Block
	return n
}

// reported returns the change at a place that some differences end at, or lead through.
func (c clearer) reported(s reportSides, all []plan.Difference, at flags) *Node {
	deeper := slices.DeleteFunc(slices.Clone(all), func(d plan.Difference) bool { return len(d.Path) == 0 })
	d, whole := all[0], len(deeper) < len(all)
	if whole {
		d = all[slices.IndexFunc(all, func(d plan.Difference) bool { return len(d.Path) == 0 })]
	}
	old, now := s.old(d).optional(), s.after.optional()

	var n *Node
	switch {
	case whole && d.Action == plan.Create:
		if now.shape == absent {
			now = unpack(cty.DynamicVal) // the provider will fill it in
		}
		n = c.compare(missing, now, form{}, at)
	case whole && d.Action == plan.Delete:
		if n = c.compare(old, missing, form{}, at); n.Op == Keep {
			n.Op, n.Note = Remove, noteNoValue
		}
	case len(deeper) > 0 && canEnter(old, now, deeper):
		n = c.reportedMembers(s, old, firstPosition(deeper[0].Path).within(), deeper, whole, at)
	default:
		n = c.compare(old, now, form{}, at)
	}
	switch {
	case n.Kind == Hidden && old.shape != absent && now.shape != absent && (n.Op == Keep || n.Op == Update):
		n.Op, n.Inner, n.Note = Update, Update, "" // Pulumi gives every secret the same text
	case n.Op == Keep && old.shape == absent:
		n.Op, n.Note = Update, noteNoValue
	case n.Op == Keep:
		n.Op, n.Note = Update, noteLooksEqual
	}
	n.Forces = n.Forces || at.forcing.here() || at.forcing != nil && !n.Forcing()
	return n
}

// canEnter reports whether paths can be followed into two sides. A secret and an unknown are opaque,
// and what is on one side only comes or goes whole.
func canEnter(old, now *value, deeper []plan.Difference) bool {
	kind := firstPosition(deeper[0].Path).within()
	return !old.sensitive && !now.sensitive && old.shape == now.shape && (old.shape == absent || old.shape == kind) &&
		!slices.ContainsFunc(deeper, func(d plan.Difference) bool { return firstPosition(d.Path).within() != kind })
}

// reportedMembers returns a container with a child for each place that is reported. Its other members
// are compared if the container is reported as a whole, and are otherwise unchanged.
func (c clearer) reportedMembers(s reportSides, old *value, kind shape, all []plan.Difference, whole bool, at flags) *Node {
	below := map[position][]plan.Difference{}
	for _, side := range []*value{old, s.after} {
		for i := range side.items {
			if side.shape == mapping {
				below[position{side.keys[i], -1}] = nil
			} else {
				below[position{index: i}] = nil
			}
		}
	}
	for _, d := range all {
		p := firstPosition(d.Path)
		d.Path = d.Path[1:]
		below[p] = append(below[p], d)
	}

	n := newNode(Object, Keep)
	if kind == sequence {
		n.Kind = List
	}
	for _, p := range slices.SortedFunc(maps.Keys(below), position.compare) {
		inner := s.at(p)
		var child *Node
		switch {
		case below[p] != nil:
			child = c.reported(inner, below[p], p.flags(at))
		case whole:
			child = c.compare(p.of(old), inner.after, form{}, p.flags(at))
		case inner.after.shape == absent || inner.after.holdsUnknown:
			continue // the tree cannot hold an unknown that is no change
		default:
			child = c.compare(inner.after, inner.after, form{}, flags{})
		}
		switch {
		case kind == mapping:
			child.named(shown(c.tagged(p.key)))
		case child.Op == Add:
			child.placed(-1, p.index)
		case child.Op == Remove:
			child.placed(p.index, -1)
		default:
			child.placed(p.index, p.index)
		}
		n.adopt(child)
	}
	return n
}
