package unit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"planls/internal/explain/fix"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
)

// The summaries of the problems for which an editor can offer a fix.
const (
	// SummaryUntrusted is fixed by CommandTrust.
	SummaryUntrusted = "This folder is not trusted"
	// SummaryFetchFailed is fixed, with luck, by CommandReload.
	SummaryFetchFailed = "Cannot fetch the state"
	// SummaryNotFetched is fixed by CommandReload.
	SummaryNotFetched = "The state has not been fetched"
	// SummaryUninitialised is fixed by running init, which is noticed.
	SummaryUninitialised = "This folder is not initialised"
	// SummaryNoTarget is fixed by choosing a root or an environment.
	SummaryNoTarget = "No target to plan against"
)

// A Result is one outcome for a unit. It and all that it points to are immutable.
type Result struct {
	// ID has the environment in force, and Environments lists all that could be.
	ID           ID
	Environments []string
	DataDir      string
	// Target names what the unit is planned against, in a line that holds no credential.
	Target string
	// NamesTarget says that the folder alone does not tell that, so a command says it.
	NamesTarget bool
	State       StateInfo
	// Untrusted is as in Spec.
	Untrusted string
	// Absent says that the folder stands for no plan by itself, as a library does not.
	Absent bool

	// Plan is what the unit's own CLI would make. It is nil when there is nothing to show, and Problems then says why.
	Plan *plan.Plan
	// Problems holds the set-up's and then the plan's. In an editor, each has a range if the unit has a file.
	Problems []source.Problem
	// Printed is Problems as a terminal shows them: without the ranges that only an editor needs, and
	// with a note for each unset variable.
	Printed []source.Problem
	// Onward is set if an output that the unit reads is planned to change.
	Onward *Onward
	// Sketch, if set, says why Plan is not against the unit's own state, and so belongs in no total.
	Sketch string
	// Unused says that the unit has turned out to be none, as an empty workspace beside real ones is.
	Unused bool

	// States are the names of the unit's state, and Reads those of the states that its plan read.
	States, Reads []StateID
	// Applied holds the outputs in its state.
	Applied map[string]state.Output
	// Links says where it reads them. It may be nil.
	Links func() []Link
	// Workspaces are those that its backend was found to have, or nil.
	Workspaces []string

	// Fixer proposes edits, and is nil where none can be made. Try plans other inputs against the same
	// state, and is nil if Plan is or cannot be made again.
	Fixer *fix.Fixer
	Try   func(context.Context, Trial) (*plan.Plan, error)
	// NoRename, if set, says why there is no Fixer, to a user who asks to rename.
	NoRename string
	// Details is never nil.
	Details Details
}

// Onward is what happens to a unit once those whose outputs it reads are applied.
type Onward struct {
	// Plan has Awaits on each change that only then comes about.
	Plan *plan.Plan
	// Problems and Printed are as in Result.
	Problems, Printed []source.Problem
	Effects           []plan.Effect
}

// A Trial is inputs other than the unit's own.
type Trial struct {
	Files source.FS
	// Committed says that they are a revision, which is to be given what init has installed.
	Committed bool
	// Upstreams is as in World.
	Upstreams map[StateID]*Upstream
	// Last says that no memory is to be spent on making the next trial quick.
	Last bool
}

// Details is what only a unit's kind can say of a result, or do with it. Its texts are not escaped.
type Details interface {
	// Caption words the result for a status bar and a lens.
	Caption(now time.Time) Caption
	// Offers lists the commands that apply now.
	Offers() []Offer
	// Examine lists what was found, and what is missing.
	Examine(now time.Time) []Finding
	// Task returns the slow work behind a command, or says why there is none.
	Task(Command) (Task, error)
	// Load reads a saved plan, and returns the kind that shows it over this unit's source.
	Load(ctx context.Context, path string) (Kind, error)
}

// A Caption is the words around a plan.
type Caption struct {
	// Label names the unit in a few characters. If it is empty, the folder's name does.
	Label string
	// Target and State say what the plan is against, and how old that is.
	Target, State string
	// Ages says that the words change as time passes.
	Ages bool
	// Activity names the work under way, if any.
	Activity string
	// Lens follows the summary above a file, unless it has no title.
	Lens Offer
	// Brief and Summary stand for a plan where there is neither one nor a problem.
	Brief, Summary string
	// Previews says that plans are made only by CommandPreview.
	Previews bool
}

// A Command is something that a user can ask of a unit.
type Command string

// The commands.
const (
	CommandTrust             Command = "trust"
	CommandReload            Command = "reloadState"
	CommandSelectEnvironment Command = "selectEnvironment"
	CommandLoadPlan          Command = "loadPlan"
	CommandVerify            Command = "verify"
	CommandPreview           Command = "preview"
)

// An Offer is a command with its title.
type Offer struct {
	Title     string
	Command   Command
	Arguments []string
	// Fixes says that it deals with a problem that is shown.
	Fixes bool
}

// A Finding is a line of `planls doctor`, with what to do about it.
type Finding struct {
	Topic, Text string
	Remedies    []string
}

// A Task is slow work that runs beside a unit's plans. It leaves what it finds with the planner, which it then wakes.
type Task func(context.Context, Dialog) (*Outcome, error)

// A Dialog is how a task deals with the user.
type Dialog struct {
	// Confirm is asked before something that others can see is started. If it is nil, the answer is no.
	Confirm func(ctx context.Context, question string) bool
	// Progress, if set, is told what is being done, on any goroutine but one call at a time.
	Progress func(activity string)
}

// An Outcome is what a task has to show at once.
type Outcome struct {
	Plan     *plan.Plan
	Problems []source.Problem
	// Summary says in one line what was found.
	Summary string
}

// The errors of tasks that did not run to their end.
var (
	ErrDeclined   = errors.New("the remote run was not confirmed, so nothing was verified")
	ErrSuperseded = errors.New("a newer preview was started")
)

// StateInfo describes the state behind a result.
type StateInfo struct {
	// AsOf is when a local state was written or a remote one fetched. It is zero if there is none.
	AsOf time.Time
	// Remote says that the state, or one that the unit reads outputs from, comes through the user's CLI.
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

// NoDetails is the Details of a result that no planner made.
type NoDetails struct{}

var errNoPlanner = errors.New("planning has failed; make any edit to try again")

// Caption implements Details.
func (NoDetails) Caption(time.Time) Caption { return Caption{} }

// Offers implements Details.
func (NoDetails) Offers() []Offer { return nil }

// Examine implements Details.
func (NoDetails) Examine(time.Time) []Finding { return nil }

// Task implements Details.
func (NoDetails) Task(Command) (Task, error) { return nil, errNoPlanner }

// Load implements Details.
func (NoDetails) Load(context.Context, string) (Kind, error) { return nil, errNoPlanner }
