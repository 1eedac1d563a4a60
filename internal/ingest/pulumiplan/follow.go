package pulumiplan

import (
	"slices"
	"sync"

	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// A Placed is a preview in the program that it was made from. It is safe for concurrent use.
type Placed struct {
	plan *plan.Plan
	// stale returns the plan's resources as they are shown after an edit.
	stale func() []*plan.Resource
}

// Place is Plan for an editor, in which the program goes on changing.
func (p *Preview) Place(in *program.Program) *Placed {
	made := p.Plan(in)
	for i, problem := range made.Problems {
		if problem.Range.File == nil {
			made.Problems[i].Range = in.Top()
		}
	}
	return &Placed{made, sync.OnceValue(func() []*plan.Resource { return staleCopies(made.Resources) })}
}

// Over returns the plan with its places moved to where they stand in the files as they are now. A
// program may compute anything from anything, so an edit to any file makes all of it stale.
func (p *Placed) Over(files source.FS) *plan.Plan {
	shown := *p.plan
	original, _ := shown.Source.(*program.Map)
	moved := original.Follow(files)
	shown.Source, shown.Problems = moved.Map, slices.Clone(shown.Problems)
	for i, problem := range shown.Problems {
		shown.Problems[i].Range, _ = moved.Range(problem.Range)
	}
	if len(moved.Edited) == 0 {
		return &shown
	}
	preview := *shown.Preview
	preview.Edited = moved.Edited
	shown.Preview, shown.Resources, shown.Outputs, shown.Stale = &preview, p.stale(), slices.Clone(shown.Outputs), true
	for i := range shown.Problems {
		shown.Problems[i].Summary += " (stale)"
	}
	for i, o := range shown.Outputs {
		shown.Outputs[i] = new(*o)
		shown.Outputs[i].Certainty = plan.Stale
	}
	return &shown
}

func staleCopies(resources []*plan.Resource) []*plan.Resource {
	all := make([]*plan.Resource, len(resources))
	for i, r := range resources {
		all[i] = new(*r)
		all[i].Stale, all[i].Changes = true, slices.Clone(r.Changes)
		for j, c := range r.Changes {
			all[i].Changes[j] = new(*c)
			all[i].Changes[j].Certainty = plan.Stale
		}
	}
	return all
}
