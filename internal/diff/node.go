// Package diff compares the values before and after a change, and returns the result as a tree.
//
// There are two ways to build the one kind of tree. Exact pairs and hides things as the real CLI
// does. Clear pairs elements by likeness, looks inside encoded strings, labels noise, and also
// masks unmarked copies of known secrets.
//
// Masking happens here: what is hidden is not in the tree, so no renderer can reveal it. The package
// never prints. A tree is immutable once returned.
package diff

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

// A Node is the change of one value, or of one nested block or kind of nested block.
type Node struct {
	Kind Kind
	Op   Op
	// Name is the attribute's name, the map's key or the block's label. It is empty for an element.
	Name string
	// From and To are an element's or a line's index in the old and new sequence, or -1.
	From, To int
	// Old and New are the sides of a Scalar or a Line. Each is a primitive or null.
	Old, New cty.Value
	// OldDigits and NewDigits are how a side is spelled, if it is a number in an encoded document.
	OldDigits, NewDigits string
	// Children are in order of name, or of position.
	Children []*Node

	// Nesting says how the children of a Blocks node are collected.
	Nesting schema.Nesting
	// Nested says that the schema defines this Object, List, Set or Map as a nested attribute.
	Nested bool
	// Encoding is that of an Encoded node.
	Encoding Encoding
	// WasSensitive and IsSensitive say which sides of a Hidden node are marked. A WriteOnly has
	// IsSensitive alone.
	WasSensitive, IsSensitive bool
	// Inner is what happens to the value inside a Hidden node, apart from its sensitivity.
	Inner Op

	// Forces says that this very node forces the replacement, and Maybe that this replacement is in doubt.
	Forces, Maybe bool
	// Assumed says that the new value rests on something that planls lacks.
	Assumed bool
	// Noise says why a change is not worth reading, if it is not.
	Noise Noise
	// Note names a change that leaves the content alone, such as "whitespace only".
	Note string
}

// A Kind is the shape of a Node.
type Kind int

// The kinds.
const (
	Scalar    Kind = iota // a primitive or null on each side
	Text                  // a string of several lines; the children are Lines
	Line                  // one line of a Text
	Encoded               // a string that holds a document, which is the only child
	Object                // the children are attributes
	Map                   // the children are elements, by key
	List                  // the children are elements of a list or a tuple
	Set                   // the children are elements
	Block                 // a resource or a nested block; the children are attributes and Blocks
	Blocks                // all the nested blocks of one name
	Hidden                // a sensitive value or block; it has no children
	Unknown               // known after apply; the old value's removal is the child, if there was one
	Retyped               // two children: the old value removed, and one of another kind added
	WriteOnly             // a write-only attribute, whose value is never stored
)

// An Op is what happens to a Node.
type Op int

// The operations.
const (
	Keep Op = iota
	Add
	Remove
	Update
)

// An Encoding is how a string holds a document.
type Encoding int

// The encodings.
const (
	JSON Encoding = iota
	YAML
	Base64
	Base64Gzip
)

// Changed reports whether n holds a change that is more than noise. A nil Node holds none.
func (n *Node) Changed() bool {
	return n != nil && n.Op != Keep && n.Noise == Real
}

// Forcing reports whether n, or anything in it, forces the replacement.
func (n *Node) Forcing() bool {
	return n != nil && (n.Forces || slices.ContainsFunc(n.Children, (*Node).Forcing))
}

// Assuming reports whether n, or anything in it, rests on something that planls lacks.
func (n *Node) Assuming() bool {
	return n != nil && (n.Assumed || slices.ContainsFunc(n.Children, (*Node).Assuming))
}

// Child returns the attribute, map element or labelled block of that name, or nil. It looks inside
// an encoded document.
func (n *Node) Child(name string) *Node {
	return n.find(func(child *Node) bool { return child.Name == name })
}

// At returns the element that has index i in the new value, or nil. It looks inside an encoded
// document.
func (n *Node) At(i int) *Node {
	return n.find(func(child *Node) bool { return child.To == i })
}

func (n *Node) find(match func(*Node) bool) *Node {
	if n == nil {
		return nil
	}
	if n.Kind == Encoded {
		return n.Children[0].find(match)
	}
	if i := slices.IndexFunc(n.Children, match); i >= 0 {
		return n.Children[i]
	}
	return nil
}

func newNode(kind Kind, op Op) *Node {
	return &Node{Kind: kind, Op: op, From: -1, To: -1}
}

func (n *Node) named(name string) *Node {
	n.Name = name
	return n
}

func (n *Node) placed(from, to int) *Node {
	n.From, n.To = from, to
	return n
}
