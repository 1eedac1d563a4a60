// Package provider is how the engine talks to providers. Its sub-packages implement it.
//
// Nothing here applies a change, and no implementation may hold a call that does.
//
// Every method is safe for concurrent use. Values are unmarked in both directions. A method's
// Diagnostics are the provider's verdict on the input, as the real CLI would get it. Its error says
// that no verdict could be had (a crash, a deadline, a cancellation, a call that needs the network),
// and the caller then falls back on an assumption.
package provider

import (
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/schema"
)

// A Set is the providers of one root module.
type Set interface {
	// Provider returns at once and starts nothing. It returns the same comparable value until the
	// installed provider changes. The error wraps ErrNotInstalled or ErrUntrusted.
	Provider(source addr.Provider) (Provider, error)
}

// An Overrider is a Set in which the user may have put builds of their own, which no version constrains.
type Overrider interface {
	Overridden(source addr.Provider) bool
}

// A Checker is a Set whose packages can be held to the lock file's checksums.
type Checker interface {
	// Unlisted reports whether the package that is installed has none of them. The first call may read all of it.
	Unlisted(source addr.Provider) bool
}

// The lasting reasons why a provider gives no answer. The same call would fail in the same way, so
// unlike other errors these may be remembered.
var (
	ErrNotInstalled = errors.New("not installed")
	ErrUntrusted    = errors.New("not started in an untrusted folder")
	ErrOffline      = errors.New("needs the network")
)

// A Provider is an installed provider, with what it can do before it is configured.
type Provider interface {
	Schema(ctx context.Context) (Schema, error)
	// Validate checks the configuration of a resource of any mode. Config may hold unknowns.
	Validate(ctx context.Context, mode addr.Mode, typeName string, config cty.Value) (Diagnostics, error)
	// Call runs a provider-defined function. The function's own failure is a *FunctionError.
	Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error)
	// Configure checks a provider block, which may hold unknowns, and returns the provider as that
	// block and its offline profile configure it. Equal configurations give equal comparable values.
	Configure(ctx context.Context, config cty.Value) (Configured, Diagnostics, error)
	// Local says whether a data source or ephemeral resource only computes or reads local files, and
	// so may be read while typing. If so, paths lists the files and folders that reading it with
	// this wholly known configuration would look at, absolute or relative to the root module.
	Local(mode addr.Mode, typeName string, config cty.Value) (local bool, paths []string)
}

// Schema is a provider's schemas. Each is decoded on first use, and the same pointer is returned
// from then on. A name that the provider lacks gives nil.
type Schema interface {
	Config() *schema.Block
	// Meta is the schema of provider_meta, or nil.
	Meta() *schema.Block
	Resource(mode addr.Mode, typeName string) *schema.Resource
	Identity(typeName string) *schema.Identity
	// Types lists the type names of a mode, sorted.
	Types(mode addr.Mode) []string
	Functions() map[string]*schema.Function
}

// Configured is a provider with one configuration.
type Configured interface {
	// Upgrade decodes an object from state under the current schema.
	Upgrade(ctx context.Context, typeName string, stored Stored) (cty.Value, Diagnostics, error)
	Plan(ctx context.Context, request PlanRequest) (PlanResponse, error)
	// Read reads a data source or opens (and closes) an ephemeral resource. It gives ErrOffline
	// unless the provider calls it Local. Results are not cached.
	Read(ctx context.Context, mode addr.Mode, typeName string, config, meta cty.Value) (cty.Value, Diagnostics, error)
	// Import finds and reads an object by ID or, if id is empty, by identity. The value is null if
	// there is no such object. It gives ErrOffline unless the provider is purely local.
	Import(ctx context.Context, typeName, id string, identity cty.Value) (Object, Diagnostics, error)
	// Move converts an object of another resource type.
	Move(ctx context.Context, from addr.Provider, fromType string, stored Stored, toType string) (Object, Diagnostics, error)
}

// A Rereader is a Configured that may know, from an earlier run, that a data source still gives what state
// holds. None of its data sources writes a file.
type Rereader interface {
	// Reread is Read for a data source. stored is the JSON of its object in state.
	Reread(ctx context.Context, typeName string, config, meta cty.Value, stored []byte) (cty.Value, Diagnostics, error)
}

// A Writer is a Configured with a data source that writes a file when it is really read.
type Writer interface {
	// ReadAndWrite is Read that also returns that file, if there is one. Nothing is written.
	// input, if not nil, is such a file at the path that this data source reads.
	ReadAndWrite(
		ctx context.Context, mode addr.Mode, typeName string, config, meta cty.Value, input *File,
	) (cty.Value, *File, Diagnostics, error)
}

// A FileReader is a Configured whose plans may depend on files.
type FileReader interface {
	// FilesRead lists the absolute paths of those that it is known to read when it plans a configuration.
	FilesRead(config cty.Value) []string
}

// A File is what a data source would have written.
type File struct {
	// Path is absolute, or relative to the root module.
	Path    string
	Content string
	// Err says why there is no content.
	Err error
}

// Stored is an object as state holds it.
type Stored struct {
	SchemaVersion int64
	JSON          []byte
	Flat          map[string]string // instead of JSON, in states from before Terraform 0.12
	Private       []byte

	IdentityVersion int64
	IdentityJSON    []byte
}

// An Object is a resource's value with what the provider keeps beside it.
type Object struct {
	Value   cty.Value
	Private []byte
	// IdentityJSON is the object's identity at IdentityVersion, or nil. An implementation upgrades
	// it where it must.
	IdentityJSON    []byte
	IdentityVersion int64
}

// A PlanRequest asks what would become of one object.
type PlanRequest struct {
	TypeName string
	// Prior has a null value for a create.
	Prior Object
	// Config and Proposed are null for a destroy. A provider that has not asked to plan destroys is
	// not called for one.
	Config, Proposed cty.Value
	// Meta is the module's provider_meta, or cty.NilVal.
	Meta cty.Value
	// UnknownSettings says that part of the provider's own configuration is not known until apply.
	UnknownSettings bool
	// Written are the files that data sources would have written by now. Their paths are absolute and clean.
	Written []File
}

// A PlanResponse is the provider's answer, as it gave it.
type PlanResponse struct {
	Planned         cty.Value
	Private         []byte
	RequiresReplace []cty.Path
	LegacySDK       bool
	Diagnostics     Diagnostics
	// Doubt, if set, says why the answer could differ with the network, as a phrase that follows the
	// provider's name: "could not look up the instance types".
	Doubt string
	// Deferral is set if the provider puts the change off.
	Deferral Deferral
}

// A Deferral is a provider's reason for putting something off to a later plan, as a JSON plan spells
// it. Only a stack's providers may. As an error, it comes from Read and Import.
type Deferral string

// UnknownSettings is the reason of a provider whose own configuration is not known.
const UnknownSettings Deferral = "provider_config_unknown"

func (d Deferral) Error() string { return "puts this off (" + string(d) + ")" }

// A Diagnostic is a provider's error or warning, about the attribute at Path if that is set.
type Diagnostic struct {
	Warning         bool
	Summary, Detail string
	Path            cty.Path
}

// Diagnostics is a list of them.
type Diagnostics []Diagnostic

// HasErrors reports whether any is more than a warning.
func (d Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(d, func(diagnostic Diagnostic) bool { return !diagnostic.Warning })
}

// A FunctionError is a provider-defined function's refusal of its arguments.
type FunctionError struct {
	Text     string
	Argument int // the index of the argument at fault, or -1
}

func (e *FunctionError) Error() string { return e.Text }
