package plan

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// Causes says where the changes of one plan come from. It works only when asked, and is safe for
// concurrent use.
type Causes interface {
	// Of returns the cause that stands for a change of the plan.
	Of(*Change) *Cause
	// OfOutput returns the cause that stands for the value of a root output, or nil if it is not declared.
	OfOutput(*Output) *Cause
	// Cascades lists each source with the changes that follow from it.
	Cascades() []*Cascade
	// Locate returns where a place stands in the plan's version of its file.
	Locate(Place) source.Range
	// Read evaluates the expression at an offset in a declaration, or returns nil if none there is worth showing.
	Read(d source.Declaration, offset int) *Reading
}

// A Cause is one step on the way from a change back to where it starts. Causes form an acyclic graph,
// which successive plans share as far as it is unchanged. A Cause is immutable, and its text and
// values are not masked.
type Cause struct {
	Kind CauseKind
	Name string
	At   Place
	// Change is the instance that an ObjectCause, an ArgumentCause or a KeyCause is about.
	Change *Change
	// Repetition is a KeyCause's "count", "for_each" or "enabled", or empty if the block has none now.
	Repetition string
	// Before and After are cty.NilVal where they are not known. State has the Before of an argument,
	// and only an edited constant has that of a value.
	Before, After cty.Value

	// Edited says that the text at this step differs from the baseline. Added says that the baseline
	// lacks it, and Removed that only the baseline has it.
	Edited, Added, Removed bool
	// Active says that this step is known to differ from the last apply. One that is not is an input,
	// and is listed only where no active step is found.
	Active bool
	// Protected says that the block of a destroyed object had prevent_destroy before it was deleted.
	Protected bool
	// Shifted is the instance that has, in state, the arguments that this one of a counted block is to get.
	Shifted *Change

	Because []*Cause
	// Sources are the places at which the chains that lead here start. Source is set if this is one.
	Sources []*Source
	Source  *Source
}

// A CauseKind says what a step is.
type CauseKind int

// The kinds, each with what its Name holds.
const (
	ObjectCause        CauseKind = iota // the action on an instance
	ArgumentCause                       // a path within an instance
	ValueCause                          // the address of a variable, local value, output or data source
	KeyCause                            // the instance that count, for_each or enabled adds or takes away
	TriggerCause                        // replace_triggered_by fires
	WaitCause                           // "depends_on", or nothing for a reference; a read waits for changes
	ProviderCause                       // a provider block
	FileCause                           // a file that a function reads
	UnpredictableCause                  // a function whose result is not known until apply
	GroupCause                          // stands for its causes, which many steps share
	UntracedCause                       // a bug in planls ended the chain
)

// A Place is text within a declaration. It stays true while the declaration moves in its file.
type Place struct {
	Module addr.Module
	Name   string
	// Range counts from the start of the declaration's block. If it is zero, the place is the
	// declaration's header or, for one that is gone, its anchor.
	Range hcl.Range
}

// A Source is where a chain of causes starts: an edit, or else the first change.
type Source struct {
	// Name has no keys: "local.cidr", "module.net.aws_vpc.this".
	Name string
	At   Place
	// Value says that it is an edited input. Otherwise it is within the block of a resource.
	Value bool
}

// A Cascade is a source with all that follows from it.
type Cascade struct {
	*Source
	// Reached is in address order.
	Reached []*Reach
}

// A Reach is those changes of one block that follow from a source.
type Reach struct {
	Resource *Resource
	Changes  []*Change
	// Certain and Assumed count the changes of each kind.
	Certain, Assumed Counts
}

// A Reading is what an expression evaluates to.
type Reading struct {
	At source.Range
	// Samples covers the first of its evaluations, and More says that there are others.
	Samples []Sample
	More    bool
}

// A Sample is one evaluation of an expression.
type Sample struct {
	// Label names the instance and the iteration. It is empty if there is only one.
	Label string
	// Value has the marks of the language, and a Gap as a mark on what is missing.
	Value cty.Value
	// Waits are the changes that have to be applied before the value is known.
	Waits []*Change
}
