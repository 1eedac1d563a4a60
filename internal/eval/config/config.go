// Package config turns files into declarations.
//
// It evaluates only what must be known before planning: var files, defaults and module sources.
//
// Each top-level block is parsed on its own, as a piece, so an edit reparses one block and a syntax
// error spoils one block. The hcl.Ranges in declarations are relative to their piece and name it in
// place of a file, so they stay valid when text above them changes. Config.Problem turns them into
// places in today's files.
//
// A Config and all that it points to are immutable.
package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

// Options say which configuration to load, and with which variables.
type Options struct {
	// Dir is the root module. DataDir is its .terraform, or TF_DATA_DIR. Both are absolute.
	Dir, DataDir string
	Dialect      dialect.Dialect
	// Workspace is the value of terraform.workspace.
	Workspace string
	// Vars are the -var and -var-file flags, in order.
	Vars []VarArg
	// Undecided are flags of which some may be meant. What they would set is missing, unless Vars sets it.
	Undecided []VarArg
	// Offered names the variables that var files beside the root would set, had one of them been chosen.
	Offered []string
	// Env holds TF_VAR_*, without the prefix.
	Env map[string]string

	// Stack says that Dir holds a stack, whose components are then calls in the tree of modules.
	Stack bool
	// Inputs, if set, gives the root's variables their values, by name. Every other source wins over it.
	// It is called on each load, with the files of that load and the names of the variables.
	Inputs func(fs source.FS, variables []string) map[string]Input
	// Origin, if set, returns the file of which a path is a copy, or else the path. Places are in those files.
	Origin func(path string) string

	// rootModule is path.root in a component.
	rootModule string
}

// An Input is the value that a stack's deployment or a Terragrunt unit gives a variable.
type Input struct {
	// Value may be marked sensitive or ephemeral. What is missing is an unknown, marked with a plan.Gap.
	Value cty.Value
	// Text, if set, is the string that the CLI would find in TF_VAR_, which may be unknown or marked too.
	// Value is then what parsing it gives, and may be left out if there is no more to say than the text does.
	Text cty.Value
	// Source, for a value with a missing part, is text that changes with the expressions that give it.
	Source string
	// Failed says that there is no value, for an error that the caller reports.
	Failed bool
	// Stale says that the value comes from the last good text of a file that does not parse.
	Stale bool
}

// A VarArg is -var-file if File is set, and -var otherwise. File is absolute.
type VarArg struct {
	File, Name, Value string
	// Standing says that settings or the environment give it to every run, so that it is no sign of a change.
	Standing bool
}

// A Config is a root module with all that it calls, and the values given for its variables.
type Config struct {
	Options Options
	Root    *Tree
	// Given holds the value of each root variable that has one from outside its block.
	Given  map[string]*Given
	Source source.Map
	// Problems are those of files as a whole. A declaration's own are in its Diags.
	Problems []source.Problem

	places *sourceMap
	// manifest is nil if no module is called.
	manifest *manifest
}

// A Tree is a module at one place in the tree of calls.
type Tree struct {
	Path addr.Module
	// Dir is path.module: relative to the root, with forward slashes.
	Dir string
	// Module is nil if the module could not be loaded. Uninstalled then says why `init` is needed,
	// unless the call is at fault and has an error instead.
	Module      *Module
	Uninstalled string
	Children    map[string]*Tree

	// source and constraint are what the call's source and version evaluate to.
	source, constraint string
}

// NotInstalled is the Uninstalled of a module of which `init` has left nothing at all.
const NotInstalled = "is not installed"

// Walk visits each loaded module, parents first and in order of name.
func (t *Tree) Walk(visit func(*Tree)) {
	if t.Module == nil {
		return
	}
	visit(t)
	for _, call := range t.Module.Calls {
		t.Children[call.Label].Walk(visit)
	}
}

// Find returns the tree of a module, which may have keys, or nil if no call leads there.
func (t *Tree) Find(module addr.Module) *Tree {
	if module.IsRoot() {
		return t
	}
	if parent := t.Find(module.Parent()); parent != nil {
		return parent.child(module.Last().Name)
	}
	return nil
}

func (t *Tree) child(name string) *Tree {
	if child := t.Children[name]; child != nil || t.Module == nil {
		return child
	}
	if removed := t.Module.removing(name); removed != nil && removed.IsComponent() {
		return t.Children[removed.Label]
	}
	return nil
}

// A Backend is a backend or cloud block.
type Backend struct {
	// Type is "cloud" for a cloud block.
	Type string
	Body hcl.Body
	// Text is the block as written; for a JSON file, only its object.
	Text  string
	Range source.Range

	header hcl.Range
}

// Backend returns the root module's backend, or nil.
func (c *Config) Backend() *Backend {
	if c.Root.Module.Settings.Backend == nil {
		return nil
	}
	backend := *c.Root.Module.Settings.Backend
	backend.Range = c.places.resolve(backend.header)
	return &backend
}

// Providers lists every provider that the configuration needs, in order of address.
func (c *Config) Providers() []addr.Provider {
	needed := map[addr.Provider]bool{}
	c.Root.Walk(func(t *Tree) {
		m := t.Module
		for _, provider := range m.Settings.Required {
			needed[provider] = true
		}
		for _, decl := range m.Decls {
			switch decl := decl.(type) {
			case *Resource:
				needed[m.Provider(decl.Provider.Name)] = true
			case *Provider:
				needed[m.Provider(decl.Local.Name)] = true
			}
		}
	})
	return slices.SortedFunc(maps.Keys(needed), func(a, b addr.Provider) int { return strings.Compare(a.String(), b.String()) })
}

// ModuleAt returns the module at a path, or nil if none is loaded there.
func (c *Config) ModuleAt(path addr.Module) *Module {
	if t := c.Root.Find(path); t != nil {
		return t.Module
	}
	return nil
}

// Empty reports whether the root has no configuration file.
func (c *Config) Empty() bool { return len(c.Root.Module.files) == 0 }

// Holds reports whether a range, perhaps from an earlier Config, can be placed in this one: it is
// in text that has not changed since, or it never was in a configuration file.
func (c *Config) Holds(r hcl.Range) bool {
	_, ok := c.places.piece(r.Filename)
	return ok || !strings.HasPrefix(r.Filename, piecePrefix)
}

// Problem converts a diagnostic about one of the configuration's declarations.
func (c *Config) Problem(diag *hcl.Diagnostic) source.Problem { return c.places.problem(diag) }
