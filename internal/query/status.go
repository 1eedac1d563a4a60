package query

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/unit"
	"planls/internal/view/render"
)

// A Status is what a status bar shows. Its texts are printable.
type Status struct {
	Name string
	// Brief is the whole status in a few characters, and Summary the plan or what prevents one.
	Brief, Summary string
	// Level is "error", "warning" if something is certain to be destroyed or an output breaks its reader, or "info".
	Level         string
	Target, State string
	// Base is what tells the work's own changes from those that are pending.
	Base project.BaseInfo
	// Repository is the folder for all of which a choice of the base holds. It is empty if there can be none.
	Repository string
	// Activity names the work under way, if any.
	Activity     string
	Environment  string
	Environments []string
	// Saved says that a saved plan is shown. Previews and Ages are as in unit.Caption.
	Saved, Previews, Ages bool
	// Units begins with the unit in view.
	Units []UnitStatus
}

// A UnitStatus is one unit's line in a list. Its fields are as in plan.Unit and Status.
type UnitStatus struct {
	ID, Name, Brief, Summary, NotPlanned, Remedy string
	Downstream                                   bool
}

// Status sums the group up.
func (q *Query) Status(now time.Time) Status {
	s := q.Snapshot()
	status := Status{Name: render.Printable(q.folderName()), Level: "info"}
	if slices.ContainsFunc(q.group.Units(), func(u *plan.Unit) bool { return u.Behind }) {
		status.Activity = "Planning"
	}
	for _, part := range q.group.Parts {
		u := part.Unit
		listed := UnitStatus{ID: u.ID, Name: render.Printable(u.Name), NotPlanned: render.Printable(u.NotPlanned), Downstream: u.Downstream}
		listed.Brief, listed.Summary = verdictOf(part, now)
		listed.Summary, listed.Remedy = render.Printable(listed.Summary), render.Printable(u.Remedy)
		status.Units = append(status.Units, listed)
	}
	if s == nil {
		status.Brief, status.Summary = status.Name, FirstPlan
		return status
	}
	caption := s.Details.Caption(now)
	status.Target, status.State = render.Printable(caption.Target), caption.State
	status.Base, status.Repository = s.Base, s.Repository()
	status.Base.Name, status.Base.Problem = render.Printable(s.Base.Name), render.Printable(s.Base.Problem)
	status.Activity = cmp.Or(caption.Activity, status.Activity)
	status.Environment, status.Environments = s.ID.Environment, s.Environments
	status.Saved, status.Previews, status.Ages = q.ShowsSaved(), caption.Previews, caption.Ages

	brief, summary := q.verdict(now)
	label := cmp.Or(render.Printable(caption.Label), status.Name)
	if !q.isAlone() {
		label = render.Printable(q.first().Name)
	}
	status.Brief, status.Summary = label+"  "+brief, render.Printable(summary)
	destroys := func(u *plan.Unit) bool { return u.Plan != nil && destroysForCertain(u.Plan) }
	switch u := q.first(); {
	case s.IsOutdated() || source.HasErrors(u.Problems) && (u.Plan == nil || !u.Plan.Stale && !s.Unsaved):
		status.Level = "error" // but not before the text is saved, or the bar would flash as the user types
	case slices.ContainsFunc(render.Counted(q.group.Units()), destroys), slices.ContainsFunc(q.group.Units(), isBrokenByOutput):
		status.Level = "warning"
	}
	return status
}

// folderName returns enough of the folder of the unit in view to tell it from those of the others.
func (q *Query) folderName() string {
	if folder := strings.TrimSuffix(q.first().Name, "@"+q.first().Environment); strings.Contains(folder, "/") {
		return folder
	}
	return filepath.Base(q.dir())
}

// FirstPlan names the work on a unit that has no snapshot yet.
const FirstPlan = "Making the first plan"

// ShowsSaved reports whether the plan in view is one that the user has loaded.
func (q *Query) ShowsSaved() bool { return q.first().Plan != nil && q.first().Plan.Overlay != nil }

func isBrokenByOutput(u *plan.Unit) bool {
	return u.NotPlanned == "" && slices.ContainsFunc(u.Effects, func(e plan.Effect) bool { return len(e.Errors) > 0 })
}

func destroysForCertain(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Resources, func(r *plan.Resource) bool {
		return r.Counts.Delete+r.Counts.Replace > 0 && slices.ContainsFunc(r.Changes, func(c *plan.Change) bool {
			return c.Action.Destroys() && !c.Maybe && len(c.Gaps) == 0
		})
	})
}

// Summary returns the plan in a line, or what prevents one. It is printable.
func (q *Query) Summary() string {
	_, summary := q.verdict(time.Now())
	return render.Printable(summary)
}

// FirstError returns the summary of the first error of the unit in view, or "". It is printable.
func (q *Query) FirstError() string {
	for _, problem := range q.first().Problems {
		if problem.Severity == source.Error {
			return render.Printable(problem.Summary)
		}
	}
	return ""
}

// verdict sums the group up in a few characters, and in a line.
func (q *Query) verdict(now time.Time) (brief, summary string) {
	if s := q.Snapshot(); q.isAlone() || s == nil || s.Untrusted != "" {
		brief, summary = verdictOf(q.group.Parts[0], now)
	} else {
		units := q.shownUnits()
		brief, summary = render.UnitsBrief(units), render.UnitsSummary(units)
	}
	return brief, q.qualified(summary)
}

// lack says why the plan that is shown may lack units, or changes that await one. It is empty if it is whole.
func (q *Query) lack() string {
	if q.first().Plan == nil || q.ShowsSaved() {
		return ""
	}
	return q.group.Incomplete
}

// qualified adds lack to a summary.
func (q *Query) qualified(summary string) string {
	if q.lack() == "" {
		return summary
	}
	return render.Hedged(summary) + " · " + q.lack()
}

// verdictOf is verdict for one unit.
func verdictOf(part project.Part, now time.Time) (brief, summary string) {
	s, u := part.Snapshot, part.Unit
	switch {
	case s == nil:
		return "…", FirstPlan
	case u.Plan != nil && s.Untrusted != "" && u.Plan.Saved == nil:
		// No provider has been asked, so counts would promise too much.
		return "not trusted", unit.SummaryUntrusted + " · " + render.PlanSummary(shownPlan(part))
	case u.Plan != nil && u.NotPlanned == "":
		return render.Brief(shownPlan(part)), render.PlanSummary(shownPlan(part))
	case s.Untrusted != "":
		return "not trusted", unit.SummaryUntrusted
	case s.State.Fetching:
		return "fetching state", "Fetching state"
	case u.Plan != nil:
		return "no plan", "Not planned: " + u.NotPlanned
	case len(s.Problems) > 0:
		return "no plan", s.Problems[0].Summary
	}
	caption := s.Details.Caption(now)
	return cmp.Or(caption.Brief, "no plan"), cmp.Or(caption.Summary, "No plan")
}

// shownPlan returns a unit's plan, marked stale if a newer one is due or its state is out of date.
func shownPlan(part project.Part) *plan.Plan {
	shown := *part.Unit.Plan
	shown.Stale = shown.Stale || part.Unit.Behind || part.Snapshot.IsOutdated()
	return &shown
}

// shownUnits is withShownPlans for the group.
func (q *Query) shownUnits() []*plan.Unit { return withShownPlans(q.group.Parts) }

// withShownPlans returns the units of some parts. One whose state is out of date has its shownPlan.
func withShownPlans(parts []project.Part) []*plan.Unit {
	units := make([]*plan.Unit, len(parts))
	for i, part := range parts {
		units[i] = part.Unit
		if part.Unit.Plan != nil && part.Snapshot.IsOutdated() {
			units[i] = new(*part.Unit)
			units[i].Plan = shownPlan(part)
		}
	}
	return units
}
