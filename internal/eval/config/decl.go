package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/sys/sum"
)

// A Declaration is one of *Variable, *Local, *Output, *Resource, *Call, *Provider, *Check, *Import,
// *Moved, *Removed and *Unplanned.
type Declaration interface {
	Common() *Decl
}

// Decl is what every declaration has.
type Decl struct {
	// Name is unique within the module: "var.size", "aws_instance.web", "provider.aws.east".
	Name   string
	Header hcl.Range
	// Sum covers all that the declaration means. Layout and comments outside expressions are not in it.
	Sum sum.Sum
	// Shape covers the part of that on which the dependency graph is built.
	Shape sum.Sum
	// Functions lists the functions that its expressions call, sorted.
	Functions []string
	// Diags are the faults found in decoding it. With an error among them, other fields may be unset.
	Diags hcl.Diagnostics
	// Unplanned names what the block holds that planls does not preview.
	Unplanned []Feature

	members []member
	inStack bool
}

// Common implements Declaration.
func (d *Decl) Common() *Decl { return d }

// A Feature is a use of something that planls does not preview.
type Feature struct {
	Name  string
	Range hcl.Range
	// Unknown says that the language as planls knows it has no such thing, so that it is either a
	// mistake or newer than planls. Error is what a CLI that does not know it says.
	Unknown bool
	Error   *hcl.Diagnostic
}

// An Expr is an expression with the references that it makes.
type Expr struct {
	hcl.Expression
	Refs []*Ref
}

// SumOf returns the fingerprint of one argument of the declaration.
func (d *Decl) SumOf(argument string) sum.Sum {
	return sum.Of(findMember(d.members, argument).text)
}

// RefsIn lists the references in one argument of the declaration, or in its nested blocks of one type.
func (d *Decl) RefsIn(argument string) (refs []*Ref) {
	for _, s := range findMember(d.members, argument).exprs {
		refs = append(refs, RefsOf(s.expr, s.iterators)...)
	}
	if d.inStack {
		return stackRefs(refs)
	}
	return refs
}

// A Variable is a variable block.
type Variable struct {
	Decl
	Label string
	// Type is the constraint, which may have optional attributes.
	Type     cty.Type
	Defaults *typeexpr.Defaults
	// Default is cty.NilVal for a required variable.
	Default                        cty.Value
	Nullable, Sensitive, Ephemeral bool
	Deprecated                     string
	Validations                    []*Condition

	constant bool // may be used in a module's source
	literal  bool // text from -var and the environment is a string, not an expression
}

// A Local is one argument of a locals block.
type Local struct {
	Decl
	Label string
	Value *Expr
	// Rows, if set, are the items of a long map, in order of key. Value is the object of them.
	Rows []*Row
}

// An Output is an output block.
type Output struct {
	Decl
	Label                string
	Value                *Expr
	Type                 cty.Type
	Defaults             *typeexpr.Defaults
	Sensitive, Ephemeral bool
	Deprecated           string
	DeprecatedRange      hcl.Range
	DependsOn            []*Ref
	Preconditions        []*Condition
}

// A Condition is a validation, precondition, postcondition or assert block.
type Condition struct {
	Header        hcl.Range
	Test, Message *Expr
}

// Repetition is a block's count, for_each or enabled. Value is nil if it has none of them.
type Repetition struct {
	// Kind is addr.Single for enabled.
	Kind  addr.KeyKind
	Value *Expr
}

// Member returns the name of what holds the repetition in its block.
func (r Repetition) Member() string {
	return [...]string{"lifecycle", "count", "for_each"}[r.Kind]
}

// Argument returns the name of the argument that sets the repetition.
func (r Repetition) Argument() string {
	return [...]string{"enabled", "count", "for_each"}[r.Kind]
}

// A Resource is a resource, data or ephemeral block.
type Resource struct {
	Decl
	Addr      addr.Resource
	TypeRange hcl.Range
	// Body is what the provider's schema describes, and Refs are the references in it.
	Body hcl.Body
	Refs []*Ref
	// Latent are the faults in the references of Body that count only if a dynamic block expands.
	Latent []LatentFault

	Repetition Repetition
	Provider   ProviderRef
	DependsOn  []*Ref
	// Provisioning is the arguments of provisioner and connection blocks. They order the graph and
	// must be valid, but nothing runs during a plan.
	Provisioning []*Expr
	Provisioners []Provisioner
	// Check is the name of the check block that holds this data source, if one does.
	Check string

	Preconditions, Postconditions       []*Condition
	CreateBeforeDestroy, PreventDestroy bool
	IgnoreAll                           bool
	Ignore                              []hcl.Traversal
	Triggers                            []*Trigger
	// SkipDestroy is destroy = false.
	SkipDestroy bool
	// PreventDestroyIf is a prevent_destroy that has to be evaluated, in place of PreventDestroy.
	PreventDestroyIf *Expr
}

// A LatentFault is an error in the content of a dynamic block. The CLIs do not look at content that is not used.
type LatentFault struct {
	ForEach hcl.Range
	*hcl.Diagnostic
}

// A Trigger is one element of replace_triggered_by.
type Trigger struct {
	Expr
	// Target is the resource, and Path what follows it.
	Target *Ref
	Path   []Step
}

// A ProviderRef is a provider configuration by its name within a module.
type ProviderRef struct {
	Name, Alias string
	// Key picks an instance of an OpenTofu provider block that has for_each.
	Key   *Expr
	Range hcl.Range
	// Explicit says that a provider argument names it.
	Explicit bool
}

// String returns the reference as it is written, without its key.
func (r ProviderRef) String() string {
	if r.Alias == "" {
		return r.Name
	}
	return r.Name + "." + r.Alias
}

// A Provider is a provider block.
type Provider struct {
	Decl
	Local      ProviderRef
	Body       hcl.Body
	Refs       []*Ref
	Repetition Repetition
	// Version is the deprecated argument of that name.
	Version Constraint
	// Empty says that the block sets nothing, so it yields to a configuration passed by the caller.
	Empty bool
}

// A Call is a module block or, in a stack, a component, stack or removed block.
type Call struct {
	Decl
	Label           string
	Source, Version *Expr
	Repetition      Repetition
	DependsOn       []*Ref
	// Providers maps the called module's names, as ProviderRef.String spells them, to the caller's.
	Providers map[string]ProviderRef
	Arguments map[string]*Argument
	// IgnoreNestedDeprecations silences the warnings about deprecated values within the module.
	IgnoreNestedDeprecations bool
	// Stack is set in a stack. Label and Name are then both as in "component.app".
	Stack *StackCall
}

// An Argument sets a variable of a called module.
type Argument struct {
	*Expr
	NameRange hcl.Range
}

// A Check is a check block. Its data source is a Resource of the module.
type Check struct {
	Decl
	Asserts []*Condition
	Data    *Resource

	nested *block // of Data
}

// An Import is an import block.
type Import struct {
	Decl
	// Block is where it imports to. To spells the instance, perhaps with keys to evaluate.
	Block addr.Block
	To    *Expr
	Path  []Step
	// Exactly one of ID and Identity is set.
	ID, Identity *Expr
	ForEach      *Expr
	Provider     ProviderRef
}

// A Moved is a moved block. Its addresses are relative to the module that holds it.
type Moved struct {
	Decl
	From, To addr.Target
}

// A Removed is a removed block. From is relative to the module that holds it, and has no keys.
type Removed struct {
	Decl
	From    addr.Target
	Destroy bool
}

// An Unplanned is a top-level block that planls does not preview. Type begins references to it.
type Unplanned struct {
	Decl
	Type string
}

// RepetitionOf returns the zero Repetition for a declaration that can have none, and for nil.
func RepetitionOf(decl Declaration) Repetition {
	switch decl := decl.(type) {
	case *Resource:
		return decl.Repetition
	case *Call:
		return decl.Repetition
	case *Provider:
		return decl.Repetition
	default:
		return Repetition{}
	}
}
