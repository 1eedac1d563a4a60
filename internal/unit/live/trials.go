package live

import (
	"context"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
)

// trialIdleTime is how long the series of trials keeps its memory after its last use.
const trialIdleTime = time.Minute

// trials plans inputs that are not the unit's own, on the goroutine that asks. It has its own series, so
// that it neither holds up a keystroke nor leaves a last good result behind.
type trials struct {
	kind Kind
	// free holds the evaluator, or nil for a new one, while no trial runs.
	free chan Evaluator
	idle *time.Timer
}

func newTrials(kind Kind) *trials {
	t := &trials{kind: kind, free: make(chan Evaluator, 1)}
	t.free <- nil
	t.idle = time.AfterFunc(trialIdleTime, func() {
		<-t.free
		t.free <- nil
	})
	t.idle.Stop()
	return t
}

func (t *trials) plan(ctx context.Context, f *frozen, files source.FS, outputs map[unit.StateID]cty.Value) (*plan.Plan, error) {
	var evaluator, next Evaluator
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case evaluator = <-t.free:
	}
	defer func() {
		t.free <- next // which a panic leaves nil, in place of one that is half done
		t.idle.Reset(trialIdleTime)
	}()
	if evaluator == nil {
		evaluator = t.kind.NewEvaluator()
	}
	s := &series{loader: f.parsed.Fork(), evaluator: evaluator}
	evaluation, err := s.plan(ctx, f, files, outputs)
	next = evaluator
	return evaluation.Plan, err
}
