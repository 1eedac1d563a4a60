package workspace

import (
	"fmt"
	"time"

	"planls/internal/explain/fix"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit/target"
)

// The summaries of the problems for which an editor can offer a fix.
const (
	// SummaryUntrusted is fixed by Workspace.Trust.
	SummaryUntrusted = "This folder is not trusted"
	// SummaryFetchFailed is fixed, with luck, by Root.RefreshState.
	SummaryFetchFailed = "Cannot fetch the state"
	// SummaryUninitialised is fixed by running init, which is noticed.
	SummaryUninitialised = "This folder is not initialised"
	// SummaryNoTarget is fixed by Workspace.ChooseRoot or Root.SelectEnvironment.
	SummaryNoTarget = "No target to plan against"
)

// A Snapshot is one result for a root. It and all that it points to are immutable.
type Snapshot struct {
	Dir, DataDir string
	// Plan is nil when there is nothing to show, and Problems then says why.
	Plan *plan.Plan
	// Problems holds the workspace's and then the plan's. In an editor's snapshot, each has a range
	// if the root has a file.
	Problems []source.Problem
	Target   *target.Target
	State    StateInfo
	// Fixer proposes edits. It is nil for a saved plan, and after a panic.
	Fixer *fix.Fixer
	// Pulumi is set for a Pulumi project.
	Pulumi *PulumiInfo
	// Untrusted is the folder that the user would have to trust, or "" if the root is trusted.
	Untrusted string

	// unplaced is Problems as a terminal shows them: without the ranges that only an editor needs, and
	// with a note for each unset variable.
	unplaced []source.Problem
	// buffers holds those that the plan read, by the editor's path.
	buffers map[string]Buffer
	// editorPaths maps Buffer.Path back to the key of buffers.
	editorPaths map[string]string
}

// A Buffer is the version of an open file from which a snapshot was made.
type Buffer struct {
	// Path is the file's name in the plan, which links can make differ from the editor's.
	Path    string
	Text    string
	Version int32
}

// Buffer returns the version that was read of an open file, if it was read.
func (s *Snapshot) Buffer(editorPath string) (Buffer, bool) {
	b, ok := s.buffers[editorPath]
	return b, ok
}

// EditorPath returns the name by which the editor knows a file of the plan.
func (s *Snapshot) EditorPath(planPath string) string {
	if path, open := s.editorPaths[planPath]; open {
		return path
	}
	return planPath
}

// StateInfo describes the state behind a snapshot.
type StateInfo struct {
	// AsOf is when a local state was written or a remote one fetched. It is zero if there is none.
	AsOf time.Time
	// Remote says that the state, or one that terraform_remote_state reads, comes through the user's CLI.
	Remote bool
	// Fetching says that a newer state is on its way.
	Fetching bool
	// Failed says that the last attempt to read it failed. A plan is then of the last good state.
	Failed bool
	// Uninitialised says that it cannot be fetched until the user has run init.
	Uninitialised bool
	// Objects counts the objects in it.
	Objects int
	// Verified is when the user's CLI refreshed the values that the plan starts from, or else zero.
	Verified time.Time
	// Verifying says that it is at work now.
	Verifying bool
}

// Age says how old the state is, as "5 min old".
func (s StateInfo) Age(now time.Time) string {
	switch {
	case s.AsOf.IsZero() && s.Fetching:
		return "being fetched"
	case s.AsOf.IsZero() && (s.Failed || s.Uninitialised):
		return "not read"
	case s.AsOf.IsZero():
		return "no state yet"
	}
	return Span(now.Sub(s.AsOf)) + " old"
}

// Span says roughly how long a time is, as "5 min".
func Span(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length < time.Minute:
		return "under 1 min"
	case length < time.Hour:
		return fmt.Sprintf("%d min", length/time.Minute)
	case length < 2*day:
		return fmt.Sprintf("%d h", length/time.Hour)
	default:
		return fmt.Sprintf("%d days", length/day)
	}
}
