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
		var upstream []source.Problem
		group.Parts, upstream = withoutUpstream(p.Index(), group, chosen)
		problems = append(problems, upstream...)
	}
	return Units{scope.top(), group.Units(), problems}, nil
}

// withoutUpstream returns the parts of a group that are wanted. The others were planned only for their outputs, and
// it warns of each that cannot say what those will be.
func withoutUpstream(x *index.Index, group project.Group, wanted func(*index.Unit) bool) (shown []project.Part, problems []source.Problem) {
	warn := func(u *plan.Unit, fault string) {
		problems = append(problems, source.Problem{
			Severity: source.Warning, Summary: "Outputs are read from " + u.ID + ", which " + fault,
			Detail: "Applying it may bring changes that are not shown. Plan it to see why.",
		})
	}
	for _, part := range group.Parts {
		switch entry := x.Unit(part.Member.ID()); {
		case entry == nil || wanted(entry):
			shown = append(shown, part)
		case part.Unit.Plan == nil || part.Unit.NotPlanned != "":
			warn(part.Unit, "is not planned")
		case source.HasErrors(part.Unit.Problems):
			warn(part.Unit, "has errors")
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
