package diff

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

// A form is what the schema says about one value. It puts types, nested attributes and blocks into
// one vocabulary, so that each way of comparing is a single recursion. The zero form says nothing.
type form struct {
	// ty is the type of a plain value. It is unset for the members and collections below.
	ty cty.Type
	// asObject says that a map type stands for objects whose attributes may differ.
	asObject bool
	// attributes and blocks are the members of a block, or of a nested attribute's object.
	attributes map[string]*schema.Attribute
	blocks     map[string]*schema.NestedBlock
	nesting    schema.Nesting
	role       role
}

type role int

const (
	plainValue role = iota
	nestedAttribute
	oneBlock
	blockGroup // all the nested blocks of one name
)

// A member is an attribute of an object or a block, or a kind of nested block.
type member struct {
	name string
	form form
	// attribute is nil for a nested block, and for an attribute of a plain object.
	attribute *schema.Attribute
}

func blockForm(b *schema.Block) form {
	if b == nil {
		return form{role: oneBlock}
	}
	return form{role: oneBlock, attributes: b.Attributes, blocks: b.Blocks}
}

func attributeForm(a *schema.Attribute) form {
	if a.Nested == nil {
		return form{ty: a.Type}
	}
	return form{role: nestedAttribute, attributes: a.Nested.Attributes, nesting: a.Nested.Nesting}
}

// untyped reports whether only the values can tell what they are.
func (f form) untyped() bool {
	return f.role == plainValue && (f.ty == cty.NilType || f.ty == cty.DynamicPseudoType)
}

// kind returns the kind of node for a form that is not untyped.
func (f form) kind() Kind {
	switch {
	case f.role == oneBlock:
		return Block
	case f.role == blockGroup:
		return Blocks
	case f.role == nestedAttribute:
		return f.collection()
	case f.ty.IsObjectType() || f.asObject:
		return Object
	case f.ty.IsMapType():
		return Map
	case f.ty.IsSetType():
		return Set
	case f.ty.IsPrimitiveType():
		return Scalar
	default:
		return List
	}
}

// collection returns how nested blocks or objects are collected. Object stands for a single one.
func (f form) collection() Kind {
	return [...]Kind{schema.Single: Object, schema.Group: Object, schema.List: List, schema.Set: Set, schema.Map: Map}[f.nesting]
}

// element returns the form of a collection's elements. Only a tuple's depends on the index.
func (f form) element(index int) form {
	switch {
	case f.role == blockGroup:
		f.role, f.nesting = oneBlock, schema.Single
	case f.role == nestedAttribute:
		f.nesting = schema.Single
	case f.untyped():
	case f.ty.IsCollectionType():
		return form{ty: f.ty.ElementType()}
	case f.ty.IsTupleType() && index >= 0 && index < f.ty.Length():
		f.ty = f.ty.TupleElementType(index)
	default:
		return form{}
	}
	return f
}

// members lists what a block or an object holds: attributes, then nested blocks, each by name.
func (f form) members() []member {
	var all []member
	if f.role == plainValue {
		types := f.ty.AttributeTypes()
		for _, name := range slices.Sorted(maps.Keys(types)) {
			all = append(all, member{name: name, form: form{ty: types[name]}})
		}
		return all
	}
	for _, name := range slices.Sorted(maps.Keys(f.attributes)) {
		all = append(all, member{name, attributeForm(f.attributes[name]), f.attributes[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(f.blocks)) {
		group := blockForm(f.blocks[name].Block)
		group.role, group.nesting = blockGroup, f.blocks[name].Nesting
		all = append(all, member{name: name, form: group})
	}
	return all
}

// node returns an empty node for a container of this form.
func (f form) node(op Op) *Node {
	n := newNode(f.kind(), op)
	n.Nested, n.Nesting = f.role == nestedAttribute, f.nesting
	return n
}
