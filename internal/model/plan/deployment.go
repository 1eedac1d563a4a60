package plan

import "planls/internal/model/source"

// A Deployment is a deployment block of a stack.
type Deployment struct {
	Name   string
	Header source.Range
	// Shown says that the enclosing plan is this deployment's. Inputs then holds the name of each
	// input that is written out, by its variable.
	Shown  bool
	Inputs map[string]source.Range
	// Plan has no deployments of its own. If it is nil, Unplanned says why, unless nobody is looking.
	Plan      *Plan
	Unplanned string
	// NoState says that the plan assumes that nothing exists yet.
	NoState bool
}

// Assumed reports whether any of the component's plan rests on a Gap.
func (c *Component) Assumed() bool { return len(c.Gaps) > 0 || c.Counts.Assumed > 0 }
