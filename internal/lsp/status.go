package lsp

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
	"planls/internal/workspace"
)

// methodStatus is a notification of planls's own, for a client that asks for it. It lists every root.
const methodStatus = "planls/status"

// busyAfter is how long a plan may take before the status mentions it. Most take far less, and a
// status bar should not flicker with each key.
const busyAfter = 400 * time.Millisecond

// A rootStatus is what a status bar shows of a root. Its texts are printable.
type rootStatus struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
	// Documents are the URIs of the open files that this root shows.
	Documents []string `json:"documents"`
	// Revision changes with each new result, so that a client knows when to ask again.
	Revision int `json:"revision"`
	// Brief is the whole status in a few characters, and Summary the plan or what prevents one.
	Brief   string `json:"brief"`
	Summary string `json:"summary"`
	// Level is "error", "warning" if something is certain to be destroyed, or "info".
	Level  string `json:"level"`
	Target string `json:"target"`
	State  string `json:"state"`
	// Activity names the work under way, if any.
	Activity     string   `json:"activity"`
	Environment  string   `json:"environment"`
	Environments []string `json:"environments"`
	Saved        bool     `json:"saved"`
	// Pulumi says that the root is a Pulumi project, whose environments are its stacks.
	Pulumi bool `json:"pulumi"`
}

// statuses is what the client was last told. Only the goroutine that sends it touches it.
type statuses struct {
	sent      []rootStatus
	revisions map[*workspace.Snapshot]int // of the snapshots in sent
	last      int
}

func (s *server) reportStatus(told *statuses) {
	ctx, cancel := context.WithTimeout(s.ctx, busyAfter) // for all roots together
	defer cancel()
	next, revisions := []rootStatus{}, map[*workspace.Snapshot]int{}
	for _, root := range s.workspace.Roots() {
		snapshot, behind := latestOf(ctx, root, busyAfter)
		status := statusOf(root.Dir(), snapshot, behind)
		status.URI, status.Documents = s.documents.spell(root.Dir()), s.shownBy(root)
		if told.revisions[snapshot] == 0 {
			told.last++
		}
		status.Revision = cmp.Or(told.revisions[snapshot], told.last)
		next, revisions[snapshot] = append(next, status), status.Revision
		if snapshot != nil && (!snapshot.State.AsOf.IsZero() || snapshot.Pulumi != nil && !snapshot.Pulumi.AsOf.IsZero()) {
			s.updates.inAMinute()
		}
	}
	if !reflect.DeepEqual(next, told.sent) {
		_ = s.conn.Notify(s.ctx, methodStatus, jsonValue(map[string]any{"roots": next})) // a failed write ends the server
	}
	told.sent, told.revisions = next, revisions
}

func (s *server) shownBy(root *workspace.Root) []string {
	s.documents.mu.Lock()
	open := slices.Collect(maps.Values(s.documents.open))
	s.documents.mu.Unlock()
	uris := []string{}
	for _, doc := range open {
		if s.workspace.RootOf(doc.path) == root {
			uris = append(uris, doc.uri)
		}
	}
	slices.Sort(uris)
	return uris
}

func statusOf(dir string, snapshot *workspace.Snapshot, behind bool) rootStatus {
	status := rootStatus{Name: render.Printable(filepath.Base(dir)), Level: "info", Environments: []string{}}
	if behind {
		status.Activity = "Planning"
	}
	if snapshot == nil {
		status.Brief, status.Summary = status.Name, "Making the first plan"
		return status
	}
	status.Target, status.State = render.Printable(snapshot.Target.String()), stateLabel(snapshot.State)
	if status.Saved = showsSaved(snapshot); status.Saved {
		status.Target, status.State = "saved plan "+render.Printable(snapshot.Plan.Overlay.Name), ""
	}
	status.Environment = snapshot.Target.Environment
	status.Environments = append(status.Environments, snapshot.Target.Environments...)
	if snapshot.State.Fetching {
		status.Activity = "Fetching state"
	} else if snapshot.State.Verifying {
		status.Activity = "Verifying"
	}
	if snapshot.Pulumi != nil {
		status.fitToPulumi(snapshot)
	}

	brief, summary := verdictOf(snapshot, behind)
	label := cmp.Or(render.Printable(status.Environment), status.Name)
	if snapshot.Pulumi != nil {
		label = cmp.Or(render.Printable(snapshot.Pulumi.Stack), label)
	}
	if status.Saved {
		label = "saved plan" // it may be of any environment
	}
	status.Brief, status.Summary = label+"  "+brief, render.Printable(summary)
	switch p := snapshot.Plan; {
	case snapshot.State.Failed || slices.ContainsFunc(snapshot.Problems, isError) && (p == nil || !p.Stale):
		status.Level = "error" // but not for a half-typed line, or the bar would flash as the user types
	case p != nil && destroysForCertain(p):
		status.Level = "warning"
	}
	return status
}

func isError(p source.Problem) bool { return p.Severity == source.Error }

func destroysForCertain(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Resources, func(r *plan.Resource) bool {
		return r.Counts.Delete+r.Counts.Replace > 0 && slices.ContainsFunc(r.Changes, func(c *plan.Change) bool {
			return c.Action.Destroys() && !c.Maybe && len(c.Gaps) == 0
		})
	})
}

// verdictOf sums a snapshot up in a few characters, and in a line.
func verdictOf(snapshot *workspace.Snapshot, behind bool) (brief, summary string) {
	switch {
	case snapshot.Plan != nil && snapshot.Untrusted != "" && snapshot.Plan.Saved == nil:
		// No provider has been asked, so counts would promise too much.
		return "not trusted", workspace.SummaryUntrusted + " · " + render.PlanSummary(shownPlan(snapshot, behind))
	case snapshot.Plan != nil:
		shown := shownPlan(snapshot, behind)
		return render.Brief(shown), render.PlanSummary(shown)
	case snapshot.Untrusted != "":
		return "not trusted", workspace.SummaryUntrusted
	case snapshot.State.Fetching:
		return "fetching state", "Fetching state"
	case len(snapshot.Problems) > 0:
		return "no plan", snapshot.Problems[0].Summary
	case snapshot.Pulumi != nil:
		return "no preview", "No preview yet"
	}
	return "no plan", "No plan"
}

// shownPlan returns a snapshot's plan, marked stale if a newer one is due or its state is out of date.
func shownPlan(snapshot *workspace.Snapshot, behind bool) *plan.Plan {
	shown := *snapshot.Plan
	shown.Stale = shown.Stale || behind || snapshot.State.Failed
	return &shown
}
