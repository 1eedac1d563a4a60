// Package stacks plans a Terraform stack.
//
// One engine evaluates the stack's own blocks, and one more is kept warm for each instance of a
// component, so that an edit costs what it touches. Their plans are joined into one, in which a
// component is a step of a module's address. What shows a module call then shows a component too.
//
// Invariants, besides the engine's:
//   - An object is destroyed with its component only for a removed block or -destroy, and never while
//     a block that could claim the component cannot be read.
//   - Successive plans share each Resource and each Change that stayed the same.
package stacks

import (
	"context"
	"sync"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// Inputs are all that the plan of a stack depends on. Config is loaded with Options.Stack.
type Inputs struct {
	engine.Inputs
	// NoState says that State is empty only because none was given, which makes the plan assumed.
	NoState bool
	// Migration, if set, says that State is an ordinary one, and where its objects go.
	Migration *Mapping
	// Progress, if set, hears of each instance that has to be planned again, before and after. Calls
	// may come at once.
	Progress func(Progress)
	// Priority is used only to count what is done.
	Priority engine.Priority
}

// Progress is news of one instance of a component.
type Progress struct {
	Component addr.Module
	Status    Status
	// Counts is zero while it is being planned.
	Counts plan.Counts
}

// A Status says how far the planning of an instance has got.
type Status int

// The statuses.
const (
	Planning Status = iota
	Planned
	Deferred // some or all of it is put off to a later plan
	Errored
)

// A Planner plans one stack again and again. It is not safe for concurrent use.
type Planner struct {
	stack  *engine.Engine
	prior  prior
	joiner joiner
	record *Record

	mu sync.Mutex // guards instances while the stack's engine runs
	// instances holds those of the last plan, and any that a cancelled one has added.
	instances map[addr.Module]*instance
	// unused holds what checks the modules of components that have no instance.
	unused map[addr.Module]*instance
}

// An instance is what is kept of an instance of a component between plans.
type instance struct {
	engine *engine.Engine
	config *config.Config
	// result and record are those of the last plan that its engine finished.
	result *engine.ComponentResult
	record *engine.Record
	part   part
}

// New returns a planner that remembers nothing yet.
func New() *Planner { return &Planner{stack: engine.New(), instances: map[addr.Module]*instance{}} }

// A pass is one call of Plan.
type pass struct {
	*Planner
	Inputs
	ctx context.Context
	// claims holds, for each instance that is in the plan, what its component or removed block says of it.
	claims   map[addr.Module]*engine.Component
	dry      []*engine.Component
	problems []source.Problem
}

// Plan brings the plan up to date with the inputs. Its only error is the context's, after which the
// work that was finished is kept for the next call.
func (pl *Planner) Plan(ctx context.Context, in Inputs) (*plan.Plan, error) {
	p := &pass{Planner: pl, Inputs: in, ctx: ctx, claims: map[addr.Module]*engine.Component{}}
	if len(in.Targets)+len(in.Replace) > 0 {
		p.problems = append(p.problems, source.Problem{
			Summary: "Unsupported flag", Detail: "A stack is always planned whole, so -target and -replace do not apply.",
		})
	}
	p.prior.update(in)

	outer := in.Inputs
	outer.State, outer.Targets, outer.Replace, outer.PlanComponent = p.prior.stack, nil, nil, p.planComponent
	outer.ComponentState = p.prior.of
	own, err := p.stack.PlanWithPriority(ctx, outer, engine.Priority{Done: in.Priority.Done})
	if err != nil {
		return nil, err
	}
	p.settleClaims()
	p.planDepartures()
	p.checkUnused()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for at := range p.instances {
		if p.claims[at] == nil {
			delete(p.instances, at)
		}
	}
	p.keepRecord()
	return p.assemble(own), nil
}

// planComponent plans one instance with its own engine. It returns nil if the context ends.
func (p *pass) planComponent(ctx context.Context, c *engine.Component) *engine.ComponentResult {
	p.mu.Lock()
	if p.instances[c.Addr] == nil {
		p.instances[c.Addr] = &instance{}
	}
	own := p.instances[c.Addr]
	p.mu.Unlock()

	last := own.result
	result := p.planWith(ctx, own, c, func() { p.tell(Progress{Component: c.Addr}) })
	if result != nil && result != last {
		p.tell(Progress{c.Addr, statusOf(result), result.Plan.Counts})
	}
	return result
}

func (p *pass) planWith(ctx context.Context, own *instance, c *engine.Component, started func()) *engine.ComponentResult {
	e := own.engine
	own.engine = nil // until it returns, so that one that panics is not used again
	if e == nil {
		e = engine.New()
	}
	own.config = p.Config.Component(c.Tree, own.config)
	in := engine.Inputs{
		Config: own.config, Files: p.Files, Baseline: p.Baseline, State: p.prior.of(c.Addr), Providers: p.Providers,
		Outside: outsideOf(c.Addr, p.Outside), Getenv: p.Getenv, Home: p.Home, Time: p.Time, Destroy: c.Destroy, Component: c,
		Assume: p.Assume,
	}
	result, err := e.PlanComponent(ctx, in, engine.Priority{Done: p.Priority.Done}, started)
	own.engine = e
	if err != nil {
		return nil
	}
	own.result, own.record = result, e.Record()
	return result
}

func statusOf(result *engine.ComponentResult) Status {
	switch {
	case result.Plan.Failed():
		return Errored
	case result.Unfinished():
		return Deferred
	default:
		return Planned
	}
}

func (p *pass) tell(news Progress) {
	if p.Progress != nil {
		p.Progress(news)
	}
}

// outsideOf passes a component's questions on with the addresses that they have in the stack.
func outsideOf(component addr.Module, outside func(engine.Question) engine.Answer) func(engine.Question) engine.Answer {
	if outside == nil {
		return nil
	}
	return func(q engine.Question) engine.Answer { return outside(qualified(component, q)) }
}

func qualified(component addr.Module, q engine.Question) engine.Question {
	q.Address = component.Qualify(q.Address)
	if q.Topic == engine.StandIn {
		q.Detail = component.Static().Qualify(q.Detail)
	}
	return q
}

// Asked returns the questions on which the last plan depends, each with the block that asked.
func (pl *Planner) Asked() map[engine.Question]addr.Block {
	asked := map[engine.Question]addr.Block{}
	for at, own := range pl.instances {
		if own.engine == nil {
			continue
		}
		for q, block := range own.engine.Asked() {
			asked[qualified(at, q)] = blockIn(at, block)
		}
	}
	return asked
}

func blockIn(component addr.Module, block addr.Block) addr.Block {
	return addr.Block{Module: component.Static().Join(block.Module.Steps()), Resource: block.Resource}
}

func instanceIn(component addr.Module, i addr.Instance) addr.Instance {
	i.Module = component.Join(i.Module.Steps())
	return i
}
