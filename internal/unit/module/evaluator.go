package module

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/sys/sum"
	"planls/internal/unit"
	"planls/internal/unit/live"
)

// maxRounds bounds how often a plan is made again because planned outputs have changed which states it reads.
const maxRounds = 4

// An evaluator plans a root module with one engine.
type evaluator struct {
	engine *engine.Engine
	finder linkFinder
	// readers are the data sources of the last plan that read other states.
	readers []reader
}

// NewEvaluator returns one that remembers nothing yet.
func NewEvaluator() live.Evaluator { return &evaluator{engine: engine.New()} }

func (e *evaluator) Prepare(sources live.Sources, options config.Options) (source.FS, config.Options) {
	return sources.Files, options
}

func (e *evaluator) Asked() map[engine.Question]addr.Block { return e.engine.Asked() }

// Plan goes by the last plan for which data source reads which state, and plans again if that was wrong.
func (e *evaluator) Plan(ctx context.Context, in live.Inputs) (live.Evaluation, error) {
	answers := plannedAnswers(e.readers, in.Outputs)
	for round := 1; ; round++ {
		inputs := in.Engine
		inputs.Outside = withPlanned(inputs.Outside, answers)
		made, err := e.engine.PlanWithPriority(ctx, inputs, in.Priority)
		if err != nil {
			return live.Evaluation{}, err
		}
		readers := e.finder.find(inputs.Config, e.engine.Record(), in.Target.ModuleDir)
		next := plannedAnswers(readers, in.Outputs)
		e.readers = readers
		if round < maxRounds && !maps.EqualFunc(answers, next, func(a, b engine.Answer) bool { return a.Stamp == b.Stamp }) {
			answers = next
			continue
		}
		made.Origin = e.engine.Record().Origin(inputs)
		evaluation := live.Evaluation{Plan: made, Values: e.engine.Record(), State: inputs.State}
		for _, r := range readers {
			evaluation.Reads = append(evaluation.Reads, r.state)
		}
		evaluation.Links = sync.OnceValue(func() []unit.Link { return linksOf(inputs.Config, readers) })
		return evaluation, nil
	}
}

// plannedAnswers returns the result of each data source whose state is to have other outputs, by its address.
func plannedAnswers(readers []reader, outputs map[unit.StateID]cty.Value) map[string]engine.Answer {
	if len(outputs) == 0 {
		return nil
	}
	answers := map[string]engine.Answer{}
	for _, r := range readers {
		if planned, changes := outputs[r.state]; changes {
			value := r.result(planned)
			answers[r.instance.String()] = engine.Answer{Stamp: fmt.Sprintf("%x", sum.Of(value.GoString())), Value: value}
		}
	}
	return answers
}

func withPlanned(outside func(engine.Question) engine.Answer, answers map[string]engine.Answer) func(engine.Question) engine.Answer {
	return func(q engine.Question) engine.Answer {
		if q.Topic == engine.Planned {
			return answers[q.Address]
		}
		return outside(q)
	}
}
