// Package state reads Terraform's state files. It never writes or locks one.
//
// A State is immutable, and holds attributes undecoded, since that takes a provider's schema. A file
// that is not wholly understood is an error, never an empty or partial state.
package state

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
)

// A State is one immutable version of a state. The zero State is that of a root never applied.
type State struct {
	// TerraformVersion is the version of the CLI that wrote it.
	TerraformVersion string
	Lineage          string
	Serial           uint64
	Outputs          map[string]Output
	// Objects are in the order of the file.
	Objects []*Object
	// Components is set in the state of a stack, where each object's Module starts with its component.
	Components map[addr.Module]*Component
	// Variables are those that a stack was last applied with, marked where they are sensitive.
	Variables map[string]cty.Value
}

// A Component is what a stack's state records of an instance of a component, besides its objects.
type Component struct {
	// Inputs and Outputs are marked where they are sensitive. Inputs is nil if they are not recorded.
	Inputs, Outputs map[string]cty.Value
	// Dependents are the components that depended on it, without their own keys.
	Dependents []addr.Module
}

// An Output is a stored output of the root module. Value is unmarked.
type Output struct {
	Value     cty.Value
	Sensitive bool
}

// Marked returns the value, with a mark if the output is sensitive.
func (o Output) Marked() cty.Value {
	if o.Sensitive {
		return o.Value.Mark(marks.Sensitive)
	}
	return o.Value
}

// An Object is the current object of a resource instance, or a deposed one.
type Object struct {
	Addr     addr.Instance
	Deposed  string
	Provider addr.ProviderConfig

	SchemaVersion int64
	// JSON holds the attributes, which only the provider's schema can decode. States from before
	// Terraform 0.12 have Flat instead.
	JSON      []byte
	Flat      map[string]string
	Sensitive []cty.Path
	Private   []byte

	IdentityVersion int64
	IdentityJSON    []byte

	Tainted             bool
	CreateBeforeDestroy bool
	// SkipDestroy records OpenTofu's lifecycle { destroy = false }.
	SkipDestroy  bool
	Dependencies []string
	// Assumed is nil for an object of a real state.
	Assumed Assumption

	// Sum is a hash of every field but Addr, so that reading a state again re-plans only the
	// objects that differ.
	Sum [16]byte
}
