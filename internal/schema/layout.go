package schema

import (
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// A memo holds something derived from the immutable schema that it is part of. It is computed on
// first use, shared by all goroutines, and never invalidated or changed.
type memo[T any] struct {
	once  sync.Once
	value T
}

func (m *memo[T]) get(compute func() T) T {
	m.once.Do(func() { m.value = compute() })
	return m.value
}

// traits says what occurs in a part of a schema, so that a walk can skip the parts that lack it.
type traits uint8

const (
	computed traits = 1 << iota
	sensitive
	writeOnly
	dynamicType
	nestedAttribute
	// modernType is a type that the legacy SDK cannot declare.
	modernType
)

// A member is an attribute or a nested block. Seeing both alike lets one walk serve for nested
// blocks and nested attributes.
type member struct {
	name    string
	attr    *Attribute // nil for a nested block
	inner   *Block     // the content of a nested block or nested attribute, else nil
	nesting Nesting
	typ     cty.Type
	// accepts is what an attribute's expression is converted to: typ, with optional attributes.
	accepts cty.Type
	own     traits // of the attribute itself
	traits  traits // own, and those of all that is inside
}

// A layout is a Block in the form that walks need.
type layout struct {
	members []member // attributes, then nested blocks, each in name order
	typ     cty.Type
	traits  traits
}

func (b *Block) layout() *layout {
	return b.cachedLayout.get(func() *layout {
		l := &layout{members: make([]member, 0, len(b.Attributes)+len(b.Blocks))}
		for _, name := range slices.Sorted(maps.Keys(b.Attributes)) {
			l.members = append(l.members, attributeMember(name, b.Attributes[name]))
		}
		for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
			n := b.Blocks[name]
			l.members = append(l.members, member{
				name: name, inner: n.Block, nesting: n.Nesting, typ: n.Type(), traits: n.Block.layout().traits,
			})
		}
		types := make(map[string]cty.Type, len(l.members))
		for _, m := range l.members {
			types[m.name] = m.typ
			l.traits |= m.traits
		}
		l.typ = cty.Object(types)
		return l
	})
}

func attributeMember(name string, a *Attribute) member {
	m := member{name: name, attr: a, typ: a.ValueType(), accepts: a.Type}
	m.own = computed.when(a.Computed) | sensitive.when(a.Sensitive) | writeOnly.when(a.WriteOnly)
	if a.Nested == nil {
		m.traits = m.own | dynamicType.when(a.Type.HasDynamicTypes()) | modernType.when(!legacyType(a.Type))
		return m
	}
	m.inner, m.nesting = a.Nested.block(), a.Nested.Nesting
	m.traits = m.own | nestedAttribute | modernType | m.inner.layout().traits
	types := map[string]cty.Type{}
	var omissible []string
	for _, child := range m.inner.layout().members {
		types[child.name] = child.accepts
		if child.attr.Optional || child.attr.Computed {
			omissible = append(omissible, child.name)
		}
	}
	m.accepts = m.nesting.of(cty.ObjectWithOptionalAttrs(types, omissible))
	return m
}

func (t traits) when(condition bool) traits {
	if condition {
		return t
	}
	return 0
}

// legacyType reports whether the legacy SDK could have declared an attribute of type t.
func legacyType(t cty.Type) bool {
	if !t.IsCollectionType() {
		return !t.IsObjectType() && !t.IsTupleType()
	}
	element := t.ElementType()
	if element.IsCollectionType() {
		return element.ElementType().IsPrimitiveType()
	}
	return !t.IsMapType() || !element.IsObjectType()
}

// has reports whether any of the traits occurs in b, at any depth.
func (b *Block) has(t traits) bool { return b.layout().traits&t != 0 }

// block returns the content of one of o's objects.
func (o *Object) block() *Block {
	return o.cachedBlock.get(func() *Block { return &Block{Attributes: o.Attributes} })
}

// plural reports whether the nesting makes a collection of objects.
func (n Nesting) plural() bool { return n != Single && n != Group }

// of returns the type that objects of the given type are collected in.
func (n Nesting) of(object cty.Type) cty.Type {
	switch n {
	case List:
		return cty.List(object)
	case Set:
		return cty.Set(object)
	case Map:
		return cty.Map(object)
	default:
		return object
	}
}

// Type returns the object type of the block's values.
func (b *Block) Type() cty.Type { return b.layout().typ }

// ValueType returns the type of the attribute's values.
func (a *Attribute) ValueType() cty.Type {
	if a.Nested != nil {
		return a.Nested.Nesting.of(a.Nested.block().Type())
	}
	return a.Type.WithoutOptionalAttributesDeep()
}

// Type returns the type of all the blocks of this kind together. A list or map of blocks that may
// differ in type is a tuple or an object, whose exact type only the value has.
func (n *NestedBlock) Type() cty.Type {
	if (n.Nesting == List || n.Nesting == Map) && n.Block.has(dynamicType) {
		return cty.DynamicPseudoType
	}
	return n.Nesting.of(n.Block.Type())
}

// Empty returns what an empty body decodes to.
func (b *Block) Empty() cty.Value {
	members := b.layout().members
	values := make(map[string]cty.Value, len(members))
	for i := range members {
		values[members[i].name] = members[i].empty()
	}
	return cty.ObjectVal(values)
}

// empty returns the member's value when it is not written.
func (m *member) empty() cty.Value {
	switch {
	case m.attr != nil || m.nesting == Single:
		return cty.NullVal(m.typ)
	case m.nesting == Group:
		return m.inner.Empty()
	case m.nesting == Set:
		return cty.SetValEmpty(m.inner.Type())
	case m.nesting == List && m.inner.has(dynamicType):
		return cty.EmptyTupleVal
	case m.nesting == List:
		return cty.ListValEmpty(m.inner.Type())
	case m.inner.has(dynamicType):
		return cty.EmptyObjectVal
	default:
		return cty.MapValEmpty(m.inner.Type())
	}
}
