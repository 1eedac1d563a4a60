package diff

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/schema"
)

// Exact returns a change as the given CLI sees it. The root is a Block.
func Exact(c *plan.Change, d dialect.Dialect) *Node {
	before, after := unpack(c.Before).optional(), unpack(c.After).optional()
	if c.Action == plan.Forget && d.IsTerraform() {
		after = before // OpenTofu prints a removal without its markers
	}
	return exact{dialect: d}.compare(before, after, blockForm(c.Schema), pathsOf(c.ReplacePaths))
}

// ExactOutput is Exact for an output.
func ExactOutput(o *plan.Output, d dialect.Dialect) *Node {
	before, after := outputSides(o)
	return exact{dialect: d, optional: true, keepBlank: true}.compare(before, after, form{}, nil)
}

func outputSides(o *plan.Output) (before, after *value) {
	side := func(v cty.Value) *value {
		out := *unpack(v)
		out.sensitive = o.Sensitive
		return out.completed().optional()
	}
	return side(o.Before), side(o.After)
}

// exact compares values as a real CLI does, quirks included. Each quirk has a recorded case.
type exact struct {
	dialect dialect.Dialect
	// optional says that the value is an attribute's, for which null means not set.
	optional bool
	// keepBlank exempts a value from Terraform's reading an empty string as null. The exemption ends
	// at a list or a set, and at a value that is sensitive or becomes unknown.
	keepBlank bool
}

func (e exact) compare(before, after *value, f form, forcing *paths) *Node {
	if e.dialect.IsTerraform() && !e.keepBlank {
		before, after = e.withoutBlank(before), e.withoutBlank(after)
	}
	var n *Node
	switch {
	case f.role == blockGroup:
		return e.blocks(before, after, f, forcing)
	case before.sensitive || after.sensitive:
		e.keepBlank = false
		n = hide(e.compare(before.exposed(), after.exposed(), f, forcing), before, after)
	case after.shape == unknown:
		n = e.unknown(before, f, forcing)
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
	if inner.Op == Keep && before.sensitive != after.sensitive && (before.shape != absent || after.shape != absent) {
		n.Op = Update
	}
	return n
}

func (e exact) unknown(before *value, f form, forcing *paths) *Node {
	switch before.shape {
	case absent:
		return newNode(Unknown, Add)
	case null:
		return newNode(Unknown, Keep)
	}
	e.keepBlank = false
	if e.dialect.IsTerraform() {
		forcing = nil // only OpenTofu marks the old value too
	}
	return wrap(Unknown, Update, e.compare(before, unknownMembers(f), f, forcing))
}

// unknownMembers returns what the old value of an unknown is compared with. For a single nested
// attribute, that is an object of unknown attributes.
func unknownMembers(f form) *value {
	if f.role != nestedAttribute || f.collection() != Object {
		return missing
	}
	out := *missing
	for _, m := range f.members() {
		out.keys, out.items = append(out.keys, m.name), append(out.items, unpack(cty.DynamicVal))
	}
	return &out
}

func (e exact) typed(before, after *value, f form, forcing *paths) *Node {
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
func (e exact) members(before, after *value, f form, forcing *paths) *Node {
	n := f.node(presence(before, after))
	e.optional, e.keepBlank = true, e.keepBlank || f.role == oneBlock && !couldBeLegacy(f)
	for _, m := range f.members() {
		old, now := before.get(m.name).optional(), after.get(m.name).optional()
		if m.attribute != nil && m.attribute.WriteOnly && e.dialect.Has(dialect.WriteOnly) {
			child := newNode(WriteOnly, Keep).named(m.name)
			child.IsSensitive = (old.sensitive || now.sensitive) && f.role == nestedAttribute
			n.Children = append(n.Children, child)
			continue
		}
		if f.role == oneBlock && e.dialect.IsTofu() {
			old, now = e.withoutBlank(old), e.withoutBlank(now)
		}
		if old.shape == absent && now.shape == absent {
			continue
		}
		child := e.compare(old, now, m.form, forcing.key(m.name))
		if child.Kind == Blocks && len(child.Children) == 0 {
			child.Op = Keep
		}
		n.adopt(child.named(m.name))
	}
	if e.dialect.IsTofu() {
		return asOpenTofu(n, presence(before, after), f)
	}
	for _, child := range n.Children {
		if child.Kind == WriteOnly && n.Op != Update {
			child.Op = n.Op
		}
	}
	return n
}

func (e exact) withoutBlank(v *value) *value {
	if !v.isEmptyText() {
		return v
	}
	out := *v.erased()
	if !e.optional {
		out.shape = null
	}
	return &out
}

// couldBeLegacy reports whether a block uses only what the legacy SDK can declare. A printed plan is
// made without asking the provider, so this is how Terraform guesses.
func couldBeLegacy(f form) bool {
	for _, a := range f.attributes {
		if a.Nested != nil || a.Type.HasDynamicTypes() || a.Type.IsTupleType() ||
			a.Type.IsMapType() && !a.Type.ElementType().IsPrimitiveType() {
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
func (e exact) blocks(before, after *value, f form, forcing *paths) *Node {
	n := f.node(presence(before, after))
	if after.shape == unknown && !before.present() {
		n.Op = Add
	}
	if f.collection() == Object {
		n.adopt(e.compare(before, after, f.element(0), forcing).placed(0, 0))
		return n
	}
	n.Forces = forcing.here()
	if after.shape == unknown {
		placeholder := newNode(Unknown, Add)
		if before.present() {
			placeholder.Op = Update
		}
		if before.sensitive || after.sensitive {
			placeholder = hide(placeholder, before, after)
		}
		if e.dialect.IsTofu() {
			n.Op, n.Children = placeholder.Op, []*Node{placeholder}
			return n
		}
		n.adopt(placeholder)
	}
	e.collect(n, f.collection(), before.spread(), after.spread(), f, forcing)
	return n
}

// collect adds the elements of a map, a list or a set to n.
func (e exact) collect(n *Node, kind Kind, before, after *value, f form, forcing *paths) {
	e.optional = false
	if kind == Map {
		for _, key := range allKeys(before, after) {
			n.adopt(e.compare(before.get(key), after.get(key), f.element(0), forcing.key(key)).named(key))
		}
		return
	}
	e.keepBlank = false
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
