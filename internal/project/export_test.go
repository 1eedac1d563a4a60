package project

import (
	"context"
	"fmt"

	"planls/internal/model/plan"
	"planls/internal/unit"
)

// PlanAt returns the plan that a unit has against its present state, with the files of a git revision. Given
// none, it takes the work tree.
func (p *Project) PlanAt(ctx context.Context, id unit.ID, revision string) (*plan.Plan, error) {
	s, err := p.Plan(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case s.Plan == nil || revision != "" && s.Try == nil:
		return nil, fmt.Errorf("%s has no plan", id.Dir)
	case revision == "":
		return s.Plan, nil
	}
	c := p.checkoutOf(id.Dir)
	if c == nil {
		return nil, ErrNoRepository
	}
	commit, err := c.repository.Commit(revision)
	if err != nil {
		return nil, err
	}
	return s.Try(ctx, trialOf(c.repository.Revision(commit), nil))
}
