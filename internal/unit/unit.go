// Package unit says what a unit is, and what each kind of unit must be able to do.
//
// A unit is one state's worth of plan: a root module in one environment, a stack's deployment, a Pulumi
// stack, or a saved plan. Each kind has a package below this one, and package kinds lists them. Nothing
// above tells one kind from another: all that differs reaches it as a Result.
package unit

import (
	"cmp"

	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
)

// An ID names a unit. The folders that hold its module, that its CLI works in and that hold its
// providers are its kind's business, and need not be Dir.
type ID struct {
	// Dir is absolute.
	Dir string
	// Environment is empty if the folder has none. In a request, it then stands for the automatic choice.
	Environment string
}

// Compare orders units by folder, then by environment.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Dir, other.Dir), cmp.Compare(id.Environment, other.Environment))
}

// A StateID names a state, and is equal for the unit that keeps it and for those that read it. It
// may hold a credential, so it is never shown.
type StateID string

// A Kind makes the planners of some units.
type Kind interface {
	// Name is the kind's word in `planls units`.
	Name() string
	// NewPlanner starts nothing yet.
	NewPlanner(Spec) Planner
}

// A FolderKind is a kind whose units are found in folders. Its methods read saved files, and must be
// cheap: they start no program and fetch no state.
type FolderKind interface {
	Kind
	// IsSource reports whether files of this name are read wherever they lie in a module's folder.
	IsSource(name string) bool
	// Claims reports whether a folder is of this kind. The first kind in the list to claim it has it.
	Claims(files source.FS, dir string) bool
	// Home returns the folder that an open file belongs to, or "" if the file is none of this kind's. The
	// site's Dir holds the file.
	Home(site Site, name string) string
	// Survey looks at a folder that the kind has claimed.
	Survey(Site) Folder
	// Discover lists the units of a folder that is a root.
	Discover(Site) []Found
}

// A Site is a folder that is being looked at.
type Site struct {
	Files Files
	Dir   string
	// Scope lists Dir, and then the folders above it in which settings may be.
	Scope []string
	Env   environ.Env
	// Workspaces are those that the folder's backend was found to have, or nil if it has not been asked.
	Workspaces []string
	// ReadsOutputs says that the survey of the folder, or of one that it calls, did so.
	ReadsOutputs bool
}

// Files is a source.FS that can also say where a file's links lead.
type Files interface {
	source.FS
	Real(path string) string
}

// A Role says how surely a folder is a root.
type Role int

// The roles, from the least sure.
const (
	Library     Role = iota // nothing says that it is one
	Unprepared              // it looks like one, unless another calls it, but has neither state nor providers
	Standalone              // it is one, unless another calls it
	Initialised             // init has been run in it
	Stateful                // it has a state, or says where that is
)

// A Folder is what a glance at its text tells of a folder. Its paths are absolute.
type Folder struct {
	Role Role
	// Prepared says that init has been run in it, whatever its role.
	Prepared bool
	// Units, if set, are the folders of its units, which it may generate. Otherwise they are its own.
	Units []string
	// Calls are the folders of the local modules that it calls.
	Calls []string
	// Links are the files elsewhere that it has as its own.
	Links []string
	// Mentions are the beginnings of other paths that it may read. A relative one starts at the root that calls it.
	Mentions []string
	// ComputesPaths says that it gives a function a path which is not spelled out, and so may be any.
	ComputesPaths bool
	// Unresolved says that only a plan can tell which modules or files of its own kind it reads.
	Unresolved bool
	// Opaque says that planls does not evaluate it, so that no file reaches its units.
	Opaque bool
	// ReadsOutputs says that it may read another unit's outputs.
	ReadsOutputs bool
}

// Found is a unit that discovery has found.
type Found struct {
	ID ID
	// Automatic says that it is the one planned when no environment is named.
	Automatic bool
	// Files are what it reads beside its modules, such as var files. They are free of links.
	Files []string
	// Modules are the folders of its source beside its own and those that the survey says it calls.
	Modules []string
	DataDir string
	// States are the names of its state, and Links the states that it reads.
	States []StateID
	Links  []Link
}

// AnyState is that of a Link which only a plan can follow, as when one state's output names the next.
const AnyState StateID = ""

// A Link is a state that a unit reads outputs from.
type Link struct {
	State StateID
	Uses  []Use
}

// A Use is a reference to an output. Output is empty where all are taken as one value.
type Use struct {
	Output string
	At     source.Range
}

// A PlanFile is a plan that another program wrote, which a command is to print.
type PlanFile struct {
	// Name is as the user gave it. Path is empty for standard input.
	Name, Path string
	Data       []byte
	// Dir and Env are the command's.
	Dir string
	Env environ.Env
	// Dialect is that of the CLI which made it, if the user has said.
	Dialect *dialect.Dialect
	// WantsTerraformForm and WantsSource say what the format that was asked for needs.
	WantsTerraformForm, WantsSource bool
}
