// Package schema describes what providers accept and return, and derives from that all that needs
// no running provider: types, the decoding of configuration, and proposed values.
//
// Schemas are immutable once built, safe for concurrent use, and always handled by pointer. Some are
// enormous, so whatever follows from a schema alone is worked out once, and each operation on a
// value visits only the parts of the schema that the value uses.
package schema

import (
	"github.com/zclconf/go-cty/cty"
)

// A Block is the content of a resource, a provider configuration or a nested block.
type Block struct {
	Attributes map[string]*Attribute
	Blocks     map[string]*NestedBlock
	Deprecated bool

	cachedLayout memo[*layout]
	cachedSyntax memo[*syntax]
}

// An Attribute is an argument or a computed result. It has either a Type or a Nested type.
type Attribute struct {
	Type   cty.Type
	Nested *Object

	Required, Optional, Computed bool
	Sensitive, WriteOnly         bool
	Deprecated                   bool
}

// An Object is the type of an attribute that has attributes of its own (protocol 6).
type Object struct {
	Attributes map[string]*Attribute
	Nesting    Nesting

	cachedBlock memo[*Block]
}

// A NestedBlock is a kind of block inside another.
type NestedBlock struct {
	Block              *Block
	Nesting            Nesting
	MinItems, MaxItems int
}

// Nesting says how nested blocks or objects are collected.
type Nesting int

// The nesting modes.
const (
	Single Nesting = iota
	Group          // like Single, but never null
	List
	Set
	Map
)

// A Resource is the schema of a resource type, data source or ephemeral resource type.
type Resource struct {
	Version int64
	Block   *Block
}

// An Identity is the attributes that name a remote object, for import.
type Identity struct {
	Version int64
	// Block has attributes only, each Required or Optional for import.
	Block *Block
}

// A Function is the signature of a provider-defined function.
type Function struct {
	Parameters []Parameter
	Variadic   *Parameter
	Returns    cty.Type
}

// A Parameter is one parameter of a Function.
type Parameter struct {
	Name                    string
	Type                    cty.Type
	AllowNull, AllowUnknown bool
}
