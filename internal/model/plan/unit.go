package plan

import "planls/internal/model/source"

// A Unit is the part of one state in a plan that covers several. It is immutable.
type Unit struct {
	// ID is the folder from the top of the repository, with "@ENVIRONMENT" if there is one. Name is
	// the shortest tail of it that no other unit has, which is what views show.
	ID, Name string
	// Dir is the folder from the top of the repository, with slashes.
	Dir, Environment, Kind string
	// DataDir is where its modules are installed. It is absolute.
	DataDir string
	// Reads lists the IDs of the units whose outputs it reads.
	Reads []string

	// Plan rests on the planned outputs of those units. If NotPlanned is set, it is nil, or is only a
	// sketch that no total may count, as for a deployment whose state is not given.
	Plan *Plan
	// NotPlanned says in a few words why there is no plan, and Remedy what to do about it. Units that
	// fail alike have the same NotPlanned.
	NotPlanned, Remedy string
	// Problems holds the set-up's and then the plan's.
	Problems []source.Problem
	// Behind says that a newer plan is on its way. Before the first, Plan and NotPlanned are both unset.
	Behind bool
	// Downstream says that the file in question reaches the unit only through outputs, so that only
	// the changes with Awaits belong to it.
	Downstream bool

	// Uses lists where it reads outputs, which is known without a plan.
	Uses []Use
	// Effects says what each changed output does to it.
	Effects []Effect
}

// WithProblems returns Plan, which must not be nil, with the problems of the set-up among its own.
func (u *Unit) WithProblems() *Plan {
	p := *u.Plan
	p.Problems = u.Problems
	return &p
}

// A Use is a reference to an output of another unit.
type Use struct {
	// Upstream is that unit's ID. Output is empty where all its outputs are taken as one value.
	Upstream, Output string
	At               source.Range
}

// An Effect is what the change of one output does to a unit that reads it.
type Effect struct {
	// Upstream is the ID of the unit that has the output.
	Upstream, Output string
	// Changes are among those of the reader's plan.
	Changes []*Change
	// Outputs names the reader's own outputs that change with it, and so carry it further.
	Outputs []string
	// Errors are those that the reader gets only with it.
	Errors []source.Problem
}
