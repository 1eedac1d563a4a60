package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/unit"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// A Review is what some units would do, as data that is short enough to be read whole. Its texts are printable.
type Review struct {
	Summary string
	// Base names what the changes in Pending are told by, if anything.
	Base string
	// Changes are the work's own. Both lists are the most harmful first.
	Changes, Pending []Item
	// Units are those that do something, or that are in doubt.
	Units    []UnitSummary
	Problems []Problem
	// Notes say what is assumed, and what is left out.
	Notes []string
}

// An Item is the change of one object or output.
type Item struct {
	Action, Address, Unit string
	// At is "path:line", from the session's Top.
	At string
	// Detail says any doubt first, and then the reason.
	Detail string
	// Certainty is empty for a change that is planned.
	Certainty string
	// Alters says that the base changes the object too, and that Diff is only what the work does to that.
	Alters bool
	Diff   []string
}

// A UnitSummary is one unit's plan in a line, or why it has none.
type UnitSummary struct{ ID, Summary string }

// A Problem is one that some units share.
type Problem struct {
	Severity, At, Message string
	Units                 []string
}

// bounds are the most entries of each kind that a review has, and the most lines of each diff.
type bounds struct{ changes, pending, others, lines int }

var (
	shortBounds = bounds{changes: 20, pending: 5, others: 10, lines: 8}
	fullBounds  = bounds{changes: 500, pending: 500, others: 200, lines: 200}
)

// Review plans what a question asks for. Full lifts most bounds on the length of the answer.
func (s *Session) Review(ctx context.Context, q Question, full bool) (*Review, error) {
	return inTurn(ctx, s, func() (*Review, error) {
		found, err := s.survey(ctx, q)
		if err != nil {
			return nil, err
		}
		if full {
			return s.review(found, fullBounds), nil
		}
		return s.review(found, shortBounds), nil
	})
}

func (s *Session) review(found *survey, most bounds) *Review {
	r := &Review{Summary: "The work since the base reaches no unit", Base: render.Printable(s.project.BaseOf(s.scope.Dir).Name)}
	units := withShownPlans(found.shown)
	if len(units) > 0 {
		r.Summary = render.UnitsSummary(units)
	}
	for _, u := range render.WorstFirst(render.Counted(units)) {
		if u.Plan == nil || !render.SurelyDoesNothing(u.Plan) {
			r.Units = append(r.Units, UnitSummary{render.Printable(u.ID), unitSummary(u)})
		}
	}
	own, pending := s.leavesOf(found.shown)
	for _, l := range bounded(r, own, most.changes, "changes") {
		item := s.itemOf(l)
		// What is created is the asker's own text, and an address says what is destroyed.
		if most == fullBounds || l.Action != hint.Create && l.Action != hint.Destroy || item.Alters {
			item.Diff = l.diff(most.lines)
		}
		r.Changes = append(r.Changes, item)
	}
	for _, l := range bounded(r, pending, most.pending, "pending changes") {
		r.Pending = append(r.Pending, s.itemOf(l))
	}
	r.Units = bounded(r, r.Units, most.others, "units")
	r.Problems = bounded(r, s.problemsOf(units), most.others, "problems")
	notes := bounded(r, slices.Concat(found.notes, notesOf(found.shown)), most.others, "notes")
	r.Notes = append(notes, r.Notes...)
	for i, note := range r.Notes {
		r.Notes[i] = render.Printable(note)
	}
	return r
}

// bounded returns the first few of a list, and notes how many it leaves out.
func bounded[T any](r *Review, all []T, most int, what string) []T {
	if len(all) <= most {
		return all
	}
	r.Notes = append(r.Notes, fmt.Sprintf("Only %d of %d %s are listed.", most, len(all), what))
	return all[:most:most]
}

func unitSummary(u *plan.Unit) string {
	if u.Plan == nil {
		return render.Printable("Not planned: " + u.NotPlanned + ". " + u.Remedy)
	}
	return render.PlanSummary(u.Plan)
}

// A leaf is an entry of a unit's tree.
type leaf struct {
	*hint.Entry
	part project.Part
}

// leavesOf lists the changes of some units, the most harmful first.
func (s *Session) leavesOf(parts []project.Part) (own, pending []leaf) {
	var all []leaf
	for _, part := range parts {
		if u := part.Unit; u.Plan != nil && u.NotPlanned == "" {
			for _, e := range hint.Leaves(s.cache.view(part.Member, u.Plan).Tree()) {
				all = append(all, leaf{e, part})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b leaf) int { return hint.CompareHarm(a.Entry, b.Entry) })
	for _, l := range all {
		if l.Pending {
			pending = append(pending, l)
		} else {
			own = append(own, l)
		}
	}
	return own, pending
}

func (s *Session) itemOf(l leaf) Item {
	item := Item{Action: string(l.Action), Address: l.ID, Unit: render.Printable(l.part.Unit.ID), At: s.place(l.At), Detail: l.Detail}
	item.Alters = l.Change != nil && l.Change.Alteration() != nil
	if l.Certainty != plan.Planned {
		item.Certainty = l.Certainty.String()
	}
	return item
}

func (l leaf) diff(lines int) []string {
	switch secrets := l.part.Unit.Plan.Secrets; {
	case l.Change != nil:
		return render.DiffLines(cmp.Or(l.Change.Alteration(), l.Change), secrets, lines)
	case l.Output != nil:
		return render.OutputLines(l.Output, secrets, lines)
	}
	return nil
}

func (s *Session) place(at source.Range) string {
	if at.File == nil {
		return ""
	}
	line, _ := at.Position()
	return render.Printable(fmt.Sprintf("%s:%d", s.relative(at.File.Path), line))
}

// problemsOf lists each problem once, errors first.
func (s *Session) problemsOf(units []*plan.Unit) (problems []Problem) {
	for _, severity := range []source.Severity{source.Error, source.Warning, source.Note} {
		seen := map[[2]string]int{}
		for _, u := range units {
			for _, problem := range u.Problems {
				if problem.Severity != severity || problem.Echo {
					continue
				}
				at, message := s.place(problem.Range), hint.FindingOf(problem).Message
				i, known := seen[[2]string{at, message}]
				if !known {
					i, seen[[2]string{at, message}] = len(problems), len(problems)
					problems = append(problems, Problem{Severity: severityNames[severity], At: at, Message: message})
				}
				problems[i].Units = slices.Compact(append(problems[i].Units, render.Printable(u.ID)))
			}
		}
	}
	return problems
}

var severityNames = map[source.Severity]string{source.Error: "error", source.Warning: "warning", source.Note: "note"}

// notesOf says what makes the plans of some units less than certain.
func notesOf(parts []project.Part) (notes []string) {
	for _, part := range parts {
		u := part.Unit
		if u.Plan == nil || u.NotPlanned != "" {
			continue
		}
		own, _ := u.Plan.Split()
		for _, doubt := range render.Doubts(own) {
			notes = append(notes, u.ID+": "+doubt)
		}
		if state := part.Snapshot.State; state.Remote && !state.AsOf.IsZero() && time.Since(state.AsOf) > time.Minute {
			notes = append(notes, u.ID+": The state was fetched "+unit.Span(time.Since(state.AsOf))+" ago.")
		}
	}
	return notes
}
