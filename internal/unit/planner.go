package unit

import (
	"context"
	"sync/atomic"
	"time"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider/pool"
	"planls/internal/sys/environ"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// StateLimit is the size in bytes of the largest state or saved plan that is read.
const StateLimit = 2 << 30

// A Planner plans one unit again and again, keeping what it can. Calls never overlap.
type Planner interface {
	// Plan's only error is ctx's. Work that was finished is kept for the next call.
	Plan(context.Context, World) (*Result, error)
	// Shrink drops what can be worked out again from the files and the state.
	Shrink()
	// Close returns once the planner has no process left.
	Close()
}

// A Spec is what a planner is given, and keeps for life.
type Spec struct {
	ID    ID
	Env   environ.Env
	Flags Flags
	// Editor says that a folder may stand for no plan, and that each problem needs a place.
	Editor bool
	// FindsUnits says that the folder's other units matter, so that a backend may be asked which there are.
	FindsUnits bool
	// Untrusted is the folder that lacks the user's trust, if any. No program may then be run.
	Untrusted string

	// Setup is the saved files that the target, the state and the providers are found from. It is apart
	// from World.Files, so that a keystroke asks nothing of it.
	Setup     *vfs.Disk
	Providers *pool.Shared
	// Siblings, if set, lists the data folders from which a missing provider may be borrowed.
	Siblings func() []string
	// Fetch is how the planner may use the network.
	Fetch backend.Gate
	// Now tells the time, by which states grow old.
	Now func() time.Time
	// Wake asks for another plan, since something has arrived. It may be called on any goroutine.
	Wake func()
}

// Flags are what the command line asks of every unit.
type Flags struct {
	// Choices has no Environment, which is part of a unit's ID.
	Choices target.Choices
	Targets []addr.Target
	Replace []addr.Instance
	Destroy bool
	// AssumeApplied says that no state is read, and that the plan starts from the one that the base would leave.
	AssumeApplied bool
}

// A World is the inputs of one plan.
type World struct {
	// Files is the disk with the buffers over it, and Saved the disk alone.
	Files *vfs.Overlay
	Saved *vfs.Disk
	// Unsaved reports whether a buffer that plans read differs from its file.
	Unsaved func() bool
	// Base is the files that the user's work starts from. It is the same value until they change.
	Base source.FS
	// BaseName returns what the user calls the base, or "" if it is no revision. It may run git.
	BaseName func() string
	// FirstRead is the disk as it was first read, which is the base of what is never committed.
	FirstRead source.FS
	// Scope and Workspaces are as in Site.
	Scope, Workspaces []string
	// News is what has happened since the last call, cancelled or not.
	News News
	// Upstreams holds the other units whose outputs are planned to change, by each name of their state.
	Upstreams map[StateID]*Upstream
	// Viewer is nil if nobody is waiting to see the plan.
	Viewer *Viewer
}

// News is a set of events.
type News int

// The events.
const (
	SetupChanged News = 1 << iota // something that was read through Spec.Setup, or the scope
	FilesSaved                    // another file on disk
	Returned                      // the user has come back, or switched branch, so old states are fetched again
	Reload                        // the user has asked anew for all that comes over the network
	TimePassed                    // answers that depend on the time may be out of date
)

// Has reports whether any of some events is among the news.
func (n News) Has(events News) bool { return n&events != 0 }

// An Upstream is a unit as those that read its outputs see it. It is immutable.
type Upstream struct {
	// ID is as plan.Unit has it.
	ID string
	// Applied holds the outputs in its state, and Plan says how they change.
	Applied map[string]state.Output
	Plan    *plan.Plan
}

// A Viewer is an editor's interest in a plan that is under way.
type Viewer struct {
	// InView returns the file and the bytes that are in view, if the plan has read that file so far.
	InView func() (path string, from, to int)
	// Early is given what makes a result in which only the part in view is up to date. It may be called later, on any goroutine.
	Early func(func() *Result)
	// Evaluated counts the instances and values as they are done.
	Evaluated *atomic.Int64
	// Report says in a few words what is being planned now. It may be called on any goroutine.
	Report func(activity string)
}
