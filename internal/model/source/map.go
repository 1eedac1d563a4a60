package source

import "planls/internal/model/addr"

// A Map says where the declarations of one version of a configuration stand. It is immutable.
//
// Declarations are named as references name them: "aws_instance.web", "data.local_file.f",
// "module.net", "var.size", "local.cidr", and "output.id". Modules have no keys.
type Map interface {
	// File returns the version of a configuration file that was read, or nil if none was.
	File(path string) *File
	// Declarations lists what a file declares, in source order.
	Declarations(path string) []Declaration
	// DeclarationsIn lists those that touch a stretch of the file, at the cost of those alone.
	DeclarationsIn(path string, from, to int) []Declaration
	// Find returns one declaration of a module.
	Find(module addr.Module, name string) (Declaration, bool)
	// Anchor returns where to report on a declaration that may no longer exist: at its header, else
	// where it stood when it was deleted, else at the nearest module call that leads to it, else at
	// the top of the root's main file. It is the zero Range only if the root has no file.
	Anchor(module addr.Module, name string) Range
}

// A Declaration is a top-level block, or one argument of a locals block.
type Declaration struct {
	Name string
	// Modules lists each place in the tree of module calls that uses this file.
	Modules []addr.Module
	// Blocks lists the resources that it makes, where Name cannot say: one call in a Pulumi program may
	// make many. Outline describes the first alone.
	Blocks []addr.Block
	// Header is the block's type and labels. Whole runs on to its closing brace.
	Header, Whole Range
	// Stale says that the block does not parse just now. Its outline is then that of the last good
	// text, moved to where it stands now, without the parts that were edited.
	Stale bool
	// Outline returns the block's content. It is computed on each call.
	Outline func() []Part
}

// A PartKind is a kind of syntax inside a block.
type PartKind int

// The kinds.
const (
	Argument PartKind = iota // name = value, or an item of an object constructor
	Element                  // an element of a tuple constructor; it has no name
	Nested                   // a nested block
	Dynamic                  // a dynamic block, named for what it makes; Parts is its content
)

// A Part is an argument or a nested block, or an item within a literal object or tuple.
type Part struct {
	Kind PartKind
	// Name is empty for an element, and for an item whose key is computed.
	Name string
	// Label is the key of a block in a map of blocks.
	Label string
	// Header is the name (or the start of an element). Whole runs on to the end of the value or block.
	Header, Whole Range
	Parts         []Part
}
