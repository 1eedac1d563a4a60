// Package engine evaluates a configuration against a state, and asks providers what would change.
//
// It is incremental. References are static, so the declarations form a graph that is known before
// anything is evaluated. A node of that graph is a declaration at one place in the tree of module
// calls, and a cell is the memoised work for one of its instances. A pass visits the dirty nodes in
// dependency order. It evaluates a cell again only if the cell's text or something that it reads
// has another fingerprint, and dirties a node's users only if the node's result has.
//
// The static graph gives the CLI's cycles and ordering, even under count = 0, and no goroutine has to detect a cycle.
//
// Invariants:
//   - After any sequence of inputs and cancellations, a plan equals that of a new Engine, except
//     that where a new one has nothing for a broken block, this one has its last good result.
//   - A node stays dirty until it has run to the end. Neither a cancellation nor a provider's
//     passing failure is remembered as a result.
//   - Only a known set of instance keys makes an orphan, and nothing does while a file is broken.
//   - The engine does no I/O except through its Inputs.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// Inputs are all that a plan depends on.
type Inputs struct {
	Config *config.Config
	Files  source.FS
	// Baseline is the same pointer for as long as it is unchanged. It is loaded only if something is
	// missing, or a data source is taken from state. If it is nil, nothing counts as edited.
	Baseline *config.Baseline
	// State is the same pointer for as long as it is unchanged.
	State     *state.State
	Providers provider.Set
	// Outside, if set, answers from memory and at once. Each plan asks again for all that it rests on.
	Outside func(Question) Answer
	// Getenv, if set, reads the environment that the CLI would have. It tells which region a provider looks in.
	Getenv func(name string) string
	// Home is what ~ means in a path. If it is empty, the process's home folder is used.
	Home string
	// Time is what plantimestamp gives. If it is zero, the time of the engine's first plan is.
	Time time.Time
	// Assume is set if there is no real state.
	Assume *Assumption
	// Unmarked, if set, holds secrets that have lost their marks before they reach the module. The plan is then good only
	// for its Secrets, which has all that is computed from those. It is the same pointer for as long as it is unchanged.
	Unmarked *secret.Set

	Targets []addr.Target
	Replace []addr.Instance
	Destroy bool

	// PlanComponent is set for a stack. It has another engine plan an instance of a component that is
	// to stay, and returns nil if ctx ends. Calls may come at once.
	PlanComponent func(context.Context, *Component) *ComponentResult
	// ComponentState, which is set with it, returns the objects of an instance, by their addresses within it.
	ComponentState func(addr.Module) *state.State
	// Component is set for that other engine.
	Component *Component
}

// mode returns what, of the inputs, no cell's key covers. When it changes, the engine starts afresh.
func (in Inputs) mode() string {
	o := in.Config.Options
	return fmt.Sprintf("%q %#v %q %q %q %q %t %t %t %t %t %p", o.Dir, o.Dialect, o.Workspace, in.Home, in.Targets, in.Replace,
		in.Destroy, in.Baseline == nil, in.Outside == nil, o.Stack, in.Component != nil && in.Component.Forget, in.Unmarked) + in.Assume.mode()
}

// An Engine plans one root module again and again. It is not safe for concurrent use.
type Engine struct {
	mode     string
	planTime time.Time // pinned, or nothing that calls plantimestamp would ever be reused

	graph   *graph
	prior   prior
	status  configStatus
	secrets secrets
	base    *baseSide
	// config is the configuration that the graph was last brought up to.
	config *config.Config
	work   Work
	order  orderMemo
	// plannedState is the state of the last plan that was finished.
	plannedState *state.State
	// record is that of the last plan, and unrecorded holds the nodes that have been visited since.
	record     *Record
	unrecorded map[*node]bool

	// In the engine of a component, argsSum covers the arguments that the graph was last given.
	// componentResult is the last result, or nil if a pass has been cancelled since.
	argsSum         sum.Sum
	componentResult *ComponentResult
}

// Work is what the last call of Plan had to do.
type Work struct {
	// Evaluated lists what was evaluated rather than remembered, in no order: the addresses of
	// instances, variables, local values and outputs.
	Evaluated []string
	// Regraphed says that the dependency graph was built anew.
	Regraphed bool
}

// New returns an engine that remembers nothing yet.
func New() *Engine { return &Engine{} }

// Work returns what the last call of Plan had to do.
func (e *Engine) Work() Work { return e.work }

// An env is what every part of a pass may read. Cells run in parallel, so none of them may write it,
// apart from the fields that are safe for that.
type env struct {
	Inputs
	ctx      context.Context
	status   configStatus
	planTime time.Time
	base     *baseSide

	// stopper ends the loops in expressions when ctx ends. cutShort says that it has ended one.
	stopper  map[string]cty.Value
	cutShort atomic.Bool
	// done is Priority.Done.
	done *atomic.Int64
}

// A pass is one call of Plan. Only its own goroutine changes the engine: a run or an eval gets the env alone.
type pass struct {
	*env
	engine   *Engine
	priority Priority
}

// Plan brings the plan up to date with the inputs. Its only error is the context's, after which the
// work that was finished is kept for the next call.
func (e *Engine) Plan(ctx context.Context, in Inputs) (*plan.Plan, error) {
	return e.PlanWithPriority(ctx, in, Priority{})
}

// PlanWithPriority is Plan in the order that priority asks for.
func (e *Engine) PlanWithPriority(ctx context.Context, in Inputs, priority Priority) (*plan.Plan, error) {
	return e.begin(ctx, in, priority).finish()
}

// begin finds what is dirty.
func (e *Engine) begin(ctx context.Context, in Inputs, priority Priority) *pass {
	if in.Home == "" {
		in.Home, _ = os.UserHomeDir() // a function that needs it says so if it is empty
	}
	if mode := in.mode(); mode != e.mode {
		*e = Engine{mode: mode, planTime: time.Now().UTC()}
	}
	e.work = Work{}
	p := &pass{engine: e, priority: priority}
	p.env = &env{Inputs: in, ctx: ctx, planTime: cmp.Or(in.Time, e.planTime), done: priority.Done}
	p.stopper = bounded.StopWhen(p.stopLoop)
	p.update()
	return p
}

// finish visits all that is dirty, and returns the plan.
func (p *pass) finish() (*plan.Plan, error) {
	p.planPriority()
	if err := p.visitDirty(func(*node) bool { return true }); err != nil {
		return nil, err
	}
	p.keepRecord()
	p.engine.plannedState = p.State
	return p.assemble(), nil
}

// visitDirty runs the dirty nodes among those chosen, which must include all that they depend on.
func (p *pass) visitDirty(chosen func(*node) bool) error {
	var dirty []*node
	for _, level := range p.engine.graph.levels {
		dirty = dirty[:0]
		for _, n := range level {
			if n.dirty && chosen(n) {
				dirty = append(dirty, n)
			}
		}
		p.engine.noteVisits(dirty)
		changed, evaluated := make([]bool, len(dirty)), make([][]string, len(dirty))
		p.parallel(len(dirty), func(i int) {
			r := p.newRun(dirty[i])
			changed[i] = r.visit()
			evaluated[i] = r.evaluated
		})
		for i, n := range dirty {
			n.notify(changed[i])
			p.engine.work.Evaluated = append(p.engine.work.Evaluated, evaluated[i]...)
		}
		if err := p.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// workers is how many cells of a node, or nodes of a level, are worked on at once. Most wait for a
// provider, and this is as many calls as Terraform makes at once.
const workers = 10

// parallel calls work for each index below n, until the pass is cancelled.
func (e *env) parallel(n int, work func(i int)) {
	var next atomic.Int64
	loop := func() {
		for i := int(next.Add(1)) - 1; i < n && e.ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var wg sync.WaitGroup
	for range min(n, workers) - 1 {
		wg.Go(loop)
	}
	loop()
	wg.Wait()
}

func (e *env) isTofu() bool { return e.Config.Options.Dialect.IsTofu() }
