package query

import (
	"context"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/project/index"
	"planls/internal/sys/digraph"
	"planls/internal/unit"
)

// Units is some units, with the problems that belong to none of them alone.
type Units struct {
	// Top is the folder that each unit's Dir is from.
	Top      string
	Units    []*plan.Unit
	Problems []source.Problem
}

// search builds the index of a scope, and compares its files with the base if the scope needs that.
func search(ctx context.Context, p *project.Project, scope Scope) (x *index.Index, delta *project.Delta, err error) {
	p.SetArea(index.Area{Tops: []string{scope.top()}, Confined: scope.Confined})
	if scope.Affected || scope.Compared {
		if delta, err = p.DeltaOf(scope.Dir); err != nil {
			return nil, nil, err
		}
	}
	x, err = p.AwaitIndex(ctx)
	return x, delta, err
}

// ListUnits finds the units of a scope, with no plan. Without one, all that may be affected count as affected.
func ListUnits(ctx context.Context, p *project.Project, scope Scope) (Units, error) {
	x, delta, err := search(ctx, p, scope)
	if err != nil {
		return Units{}, err
	}
	units := x.Units
	if delta != nil {
		units = project.Downstream(x, project.Where(x, func(u *index.Unit) bool { return delta.Touches(x, u) }))
	}
	found := Units{Top: scope.top(), Problems: slices.Concat(scope.problems(x, delta), headAsBase(x, delta), scope.unreadEdits(x, delta))}
	cycles := digraph.Cycles(x.Units, x.Upstreams)
	for _, u := range units {
		if !scope.holds(u) {
			continue
		}
		found.Units = append(found.Units, project.Describe(x, u))
		if cycle := cycles[u]; cycle != nil {
			var ids []string
			for _, member := range cycle {
				ids = append(ids, x.Label(member.ID).ID)
			}
			slices.Sort(ids)
			found.Problems = append(found.Problems, project.CycleProblem(ids))
		}
	}
	found.Problems = source.Tidy(found.Problems)
	return found, nil
}

// PlanUnits plans the units of a scope, upstream first. Progress may be nil.
func PlanUnits(ctx context.Context, p *project.Project, scope Scope, progress func(done, total int)) (Units, error) {
	x, delta, err := search(ctx, p, scope)
	if err != nil {
		return Units{}, err
	}
	if err := scope.checkFiles(p, x); err != nil {
		return Units{}, err
	}
	if err := scope.checkAny(x); err != nil {
		return Units{}, err
	}
	var group project.Group
	chosen := scope.chooser(x, delta)
	switch {
	case scope.Affected:
		group, err = p.PlanAffected(ctx, delta, chosen, progress)
	case scope.Files != nil: // the question is what these files do, and they reach no unit upstream
		group, err = p.PlanUnits(ctx, func(x *index.Index) []*index.Unit { return project.Where(x, chosen) }, progress)
	default:
		group, err = p.PlanWithUpstream(ctx, chosen, progress)
	}
	if err == nil && scope.Compared && !scope.Affected {
		err = p.MarkPending(ctx, delta, group)
	}
	if err != nil {
		return Units{}, err
	}
	problems := slices.Concat(scope.problems(x, delta), headAsBase(x, delta), scope.unreadFiles(x), scope.unreadEdits(x, delta))
	if !scope.Affected {
		// An upstream that cannot say what its outputs will be is shown, so that no gate passes without them.
		x = p.Index()
		group.Parts = slices.DeleteFunc(group.Parts, func(part project.Part) bool {
			return isOnlyUpstream(x, part, chosen) && faultOf(part.Unit) == ""
		})
	}
	return Units{scope.top(), group.Units(), problems}, nil
}

// isOnlyUpstream reports whether a unit was planned only for its outputs.
func isOnlyUpstream(x *index.Index, part project.Part, wanted func(*index.Unit) bool) bool {
	entry := x.Unit(part.Member.ID())
	return entry != nil && !wanted(entry)
}

// faultOf says why it is not known what a unit's outputs will be, or is empty.
func faultOf(u *plan.Unit) string {
	switch {
	case u.Plan == nil || u.NotPlanned != "":
		return "is not planned"
	case source.HasErrors(u.Problems):
		return "has errors"
	}
	return ""
}

// withoutUpstream returns the parts of a group that are wanted, and warns of each other that has a fault.
func withoutUpstream(x *index.Index, group project.Group, wanted func(*index.Unit) bool) (shown []project.Part, problems []source.Problem) {
	for _, part := range group.Parts {
		if !isOnlyUpstream(x, part, wanted) {
			shown = append(shown, part)
		} else if fault := faultOf(part.Unit); fault != "" {
			problems = append(problems, source.Problem{
				Severity: source.Warning, Summary: "Outputs are read from " + part.Unit.ID + ", which " + fault,
				Detail: "Applying it may bring changes that are not shown. Plan it to see why.",
			})
		}
	}
	return shown, problems
}

// Alone returns a unit that was planned by itself, given what came of that.
func Alone(member *project.Member, snapshot *project.Snapshot, made *unit.Outcome, scope Scope) Units {
	label, found := member.Label(), Units{Top: scope.top()}
	dir := source.Relative(found.Top, scope.Dir)
	found.Units = []*plan.Unit{{
		ID: label.ID, Name: label.Name, Dir: dir, DataDir: snapshot.DataDir, Plan: made.Plan, Problems: made.Problems,
	}}
	if made.Plan == nil && !source.HasErrors(made.Problems) {
		found.Units[0].NotPlanned = "there is no plan"
	}
	return found
}

// WithPending returns a unit that was planned by itself as a group of one, with what is pending marked.
func WithPending(ctx context.Context, p *project.Project, member *project.Member, scope Scope) (project.Group, error) {
	// The index is needed only to compare, so no other unit is to be planned.
	if _, err := p.PlanUnits(ctx, func(*index.Index) []*index.Unit { return nil }, nil); err != nil {
		return project.Group{}, err
	}
	scope.Compared = true
	_, delta, err := search(ctx, p, scope)
	if err != nil {
		return project.Group{}, err
	}
	snapshot, err := member.Settle(ctx)
	if err != nil {
		return project.Group{}, err
	}
	group := member.Around(snapshot, false)
	return group, p.MarkPending(ctx, delta, group)
}
