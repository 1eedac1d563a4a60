package cli

import (
	"context"
	"errors"

	"planls/internal/project"
	"planls/internal/unit"
	"planls/internal/unit/verify"
)

// verify has the real CLI plan a unit. A CLI that makes no plan gives an outcome with only problems.
func (p Process) verify(ctx context.Context, member *project.Member, snapshot *project.Snapshot) (*unit.Outcome, error) {
	task, err := snapshot.Details.Task(unit.CommandVerify)
	if err != nil {
		return nil, err
	}
	dialog := unit.Dialog{Confirm: p.confirm}
	var done func()
	dialog.Progress, done = p.progressLine()
	defer done()
	outcome, err := member.Run(ctx, task, dialog)
	if refusal, ok := errors.AsType[*verify.Refusal](err); ok {
		return &unit.Outcome{Problems: refusal.Problems, Summary: "Nothing was verified."}, nil
	}
	return outcome, err
}
