package diff

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/dialect"
	"planls/internal/plan"
	"planls/internal/schema"
)

// Exact returns a change as the given CLI sees it. The root is a Block.
func Exact(c *plan.Change, d dialect.Dialect) *Node {
	before, after := unpack(c.Before).optional(), unpack(c.After).optional()
	if c.Action == plan.Forget {
		after = before
	}
	return exact{dialect: d, blankIsNull: true}.compare(before, after, blockForm(c.Schema), c.ReplacePaths)
}

// ExactOutput is Exact for an output.
func ExactOutput(o *plan.Output, d dialect.Dialect) *Node {
	before, after := outputSides(o)
	return exact{dialect: d, blankIsNull: d == dialect.Terraform}.compare(before, after, form{}, nil)
}

func outputSides(o *plan.Output) (before, after *value) {
	side := func(v cty.Value) *value {
		out := *unpack(v)
		out.sensitive = o.Sensitive
		return out.sealed().optional()
	}
	return side(o.Before), side(o.After)
}

// exact compares values as a real CLI does, quirks included. Each quirk has a recorded case.
type exact struct {
	dialect dialect.Dialect
	// blankIsNull says that an empty string counts as no value, as it does to the legacy SDK.
	blankIsNull bool
}

func (e exact) compare(before, after *value, f form, forcing paths) *Node {
	var n *Node
	switch {
	case f.role == blockGroup:
		return e.blocks(before, after, f, forcing)
	case before.sensitive || after.sensitive:
		n = hide(e.compare(before.exposed(), after.exposed(), f, forcing), before, after)
	case after.shape == unknown:
		n = e.unknown(before, f)
	case f.untyped():
		return e.document(before, after)
	default:
		n = e.typed(before, after, f, forcing)
	}
	n.Forces = forcing.here()
	return n
}

// hide returns a node that says no more than how inner changed.
func hide(inner *Node, before, after *value) *Node {
	n := newNode(Hidden, inner.Op)
	n.Inner, n.WasSensitive, n.IsSensitive = inner.Op, before.sensitive, after.sensitive
	if inner.Op == Keep && before.sensitive != after.sensitive {
		n.Op = Update
	}
	return n
}

func (e exact) unknown(before *value, f form) *Node {
	if !before.present() {
		return newNode(Unknown, Add)
	}
	return wrap(Unknown, Update, e.compare(before, missing, f, nil))
}

func (e exact) typed(before, after *value, f form, forcing paths) *Node {
	switch kind := f.kind(); kind {
	case Scalar:
		return e.primitive(before, after)
	case Block, Object:
		return e.members(before, after, f, forcing)
	default:
		n := f.node(presence(before, after))
		e.collect(n, kind, before, after, f, forcing)
		return n
	}
}

// members compares a block or an object. What is null on both sides is left out.
func (e exact) members(before, after *value, f form, forcing paths) *Node {
	n := f.node(presence(before, after))
	if f.role == oneBlock {
		e.blankIsNull = e.blankIsNull && e.dialect == dialect.Terraform && couldBeLegacy(f)
	}
	var writeOnly []*Node
	for _, m := range f.members() {
		old, now := before.get(m.name).optional(), after.get(m.name).optional()
		if m.attribute != nil && m.attribute.WriteOnly {
			child := newNode(WriteOnly, Keep).named(m.name)
			child.WasSensitive, child.IsSensitive = old.sensitive, now.sensitive
			writeOnly = append(writeOnly, child)
			n.Children = append(n.Children, child)
			continue
		}
		if f.role == oneBlock && e.dialect == dialect.OpenTofu {
			old, now = withoutBlank(old), withoutBlank(now)
		}
		if old.shape == absent && now.shape == absent {
			continue
		}
		if child := e.compare(old, now, m.form, forcing.key(m.name)); child.Kind != Blocks || len(child.Children) > 0 {
			n.adopt(child.named(m.name))
		}
	}
	for _, child := range writeOnly {
		if n.Op != Update {
			child.Op = n.Op
		}
	}
	return n
}

func withoutBlank(v *value) *value {
	if v.isEmptyText() {
		return v.erased()
	}
	return v
}

// couldBeLegacy reports whether a block uses only what the legacy SDK can declare. A printed plan is
// made without asking the provider, so this is how Terraform guesses.
func couldBeLegacy(f form) bool {
	for _, a := range f.attributes {
		if a.Nested != nil || a.Type.HasDynamicTypes() || a.Type.IsTupleType() || a.Type.IsMapType() && !a.Type.ElementType().IsPrimitiveType() {
			return false
		}
	}
	for name, b := range f.blocks {
		if b.Nesting != schema.List && b.Nesting != schema.Set && name != "timeouts" {
			return false
		}
	}
	return true
}

// blocks compares all the nested blocks of one name. Sensitivity of the whole passes to each block,
// and if the whole is unknown that is said once, before the blocks that go.
func (e exact) blocks(before, after *value, f form, forcing paths) *Node {
	n := f.node(Keep)
	if f.collection() == Object {
		n.adopt(e.compare(before, after, f.element(0), forcing).placed(0, 0))
		return n
	}
	if after.shape == unknown && e.dialect == dialect.Terraform {
		op := Update
		if !before.present() {
			op = Add
		}
		n.adopt(newNode(Unknown, op))
	}
	e.collect(n, f.collection(), before, after, f, forcing)
	n.Forces, n.WasSensitive, n.IsSensitive = forcing.here(), before.sensitive, after.sensitive
	if before.sensitive || after.sensitive {
		for i, child := range n.Children {
			n.Children[i] = hide(child, before, after).named(child.Name).placed(child.From, child.To)
			n.Children[i].Forces = child.Forces
			if n.Children[i].Op != Keep {
				n.Op = Update
			}
		}
	}
	return n
}

// collect adds the elements of a map, a list or a set to n.
func (e exact) collect(n *Node, kind Kind, before, after *value, f form, forcing paths) {
	if kind == Map {
		for _, key := range allKeys(before, after) {
			n.adopt(e.compare(before.get(key), after.get(key), f.element(0), forcing.key(key)).named(key))
		}
		return
	}
	olds, news := before.elements(), after.elements()
	var matches []match
	switch {
	case kind == Set:
		matches = equalMembers(olds, news)
	case f.role != plainValue || f.ty.IsTupleType():
		matches = inStep(span{0, len(olds)}, span{0, len(news)})
	default:
		objects := f.ty.ElementType().IsObjectType()
		matches = e.alignList(olds, news, func(*value) bool { return objects })
	}
	for _, m := range matches {
		index := m.from
		if index < 0 {
			index = m.to
		}
		n.adopt(e.compare(before.at(m.from), after.at(m.to), f.element(index), forcing.index(index)).placed(m.from, m.to))
	}
}

// equalMembers matches the elements of two sets that are equal. The old ones come first.
func equalMembers(olds, news []*value) []match {
	waiting := make(map[digest][]int, len(news))
	for j, v := range news {
		if v.shape != unknown {
			waiting[v.sum] = append(waiting[v.sum], j)
		}
	}
	taken := make([]bool, len(news))
	var all []match
	for i, v := range olds {
		m := match{i, -1}
		if equal := waiting[v.sum]; len(equal) > 0 {
			m.to, waiting[v.sum] = equal[0], equal[1:]
			taken[m.to] = true
		}
		all = append(all, m)
	}
	for j := range news {
		if !taken[j] {
			all = append(all, match{-1, j})
		}
	}
	return all
}

// alignList matches the elements of two lists. Between equal ones, objects pair up in order.
func (e exact) alignList(olds, news []*value, isObject func(*value) bool) []match {
	a, b := sums(olds), sums(news)
	if e.dialect == dialect.Terraform && len(a) == len(b) && !sameElements(a, b) {
		return inStep(span{0, len(a)}, span{0, len(b)})
	}
	return weave(longestCommon(a, b), len(a), len(b), func(gone, come span) []match {
		var all []match
		for i := gone.start; i < gone.end; i++ {
			m := match{i, -1}
			if come.len() > 0 && isObject(olds[i]) && isObject(news[come.start]) {
				m.to = come.start
				come.start++
			}
			all = append(all, m)
		}
		return append(all, unpaired(span{}, come)...)
	})
}

// sameElements reports whether one sequence is the other in some order.
func sameElements[T comparable](a, b []T) bool {
	surplus := make(map[T]int, len(a))
	for _, element := range a {
		surplus[element]++
	}
	return len(a) == len(b) && !slices.ContainsFunc(b, func(element T) bool {
		surplus[element]--
		return surplus[element] < 0
	})
}
