// Package cause traces each change of a plan back to where it starts.
//
// A trace begins at the attributes that differ from state, and follows their expressions to the parts
// of other declarations that they read, and no further: one key of a map, one instance of a block, the
// branch that a condition takes. It ends at an edit, which is text that differs from the baseline. State
// records no local value or variable, so where it finds neither an edit nor another change, it lists
// the inputs.
//
// Nothing is traced until it is asked for. What is traced belongs to its declaration, and is kept for
// the next plan unless that declaration, or one that the trace went through, has changed.
package cause

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
)

// Values is what the declarations of a plan evaluated to. See engine.Record.
type Values interface {
	Version(module addr.Module, name string) any
	Value(in addr.Module, name string) (cty.Value, bool)
	Member(in addr.Module, name string, key addr.Key) (cty.Value, bool)
	Keys(in addr.Module, name string) ([]addr.Key, bool)
	Waits(block addr.Block) []addr.Block
	Provider(block addr.Block) (module addr.Module, name string)
	Evaluate(in addr.Module, name string, key addr.Key, expr hcl.Expression, bound map[string]cty.Value) (cty.Value, bool)
}

// Inputs are a plan with what it was made from.
type Inputs struct {
	Plan   *plan.Plan
	Config *config.Config
	Files  source.FS
	State  *state.State
	Values Values
	// Baseline is the same pointer for as long as it is unchanged.
	Baseline *config.Baseline
}

// A Tracer carries traces over from one plan of a root to the next. The zero Tracer is ready, and it
// is safe for concurrent use.
type Tracer struct {
	mu sync.Mutex
	// last is the trace that was last asked. epoch goes up each time that another is asked.
	last  *planTrace
	epoch int
	decls map[declID]*declTrace
	// stored holds the module instances that have an object in the state of last. It is made on first use.
	stored map[addr.Module]bool
}

// Trace returns the causes of a plan. It does no work yet.
func (t *Tracer) Trace(in Inputs) plan.Causes { return &planTrace{Inputs: in, tracer: t} }

// A planTrace implements plan.Causes. All its work is done under the tracer's lock.
type planTrace struct {
	Inputs
	tracer   *Tracer
	cascades []*plan.Cascade
	summed   bool
}

func (g *planTrace) lock() (unlock func()) {
	t := g.tracer
	t.mu.Lock()
	if t.last == nil || t.last.Baseline != g.Baseline || t.last.State != g.State {
		t.decls, t.stored = map[declID]*declTrace{}, nil
	}
	if t.last != g {
		t.last = g
		t.epoch++
	}
	return t.mu.Unlock
}

func (g *planTrace) Of(c *plan.Change) *plan.Cause {
	defer g.lock()()
	return g.of(c)
}

// of survives a bug, since cty panics when it is misused and a chain is not worth the hints.
func (g *planTrace) of(c *plan.Change) (cause *plan.Cause) {
	u := g.traceOf(c.Addr.Module.Static(), c.Addr.Resource.String())
	defer func() {
		if recover() != nil {
			cause = &plan.Cause{
				Kind: plan.ObjectCause, Change: c, At: u.header(), Because: []*plan.Cause{{Kind: plan.UntracedCause, At: u.header()}},
			}
		}
	}()
	return g.object(u, c)
}

func (g *planTrace) OfOutput(o *plan.Output) (cause *plan.Cause) {
	defer g.lock()()
	u := g.traceOf(addr.Root, "output."+o.Name)
	defer func() {
		if recover() != nil {
			cause = &plan.Cause{Kind: plan.UntracedCause, At: u.header()}
		}
	}()
	return g.value(u, addr.Root, demand{})
}

func (g *planTrace) Locate(p plan.Place) source.Range {
	if p.Range.Filename != "" {
		if located := g.Config.Locate(p.Module, p.Name, p.Range); located.File != nil {
			return located
		}
	}
	return g.Config.Source.Anchor(p.Module, p.Name)
}

func (g *planTrace) Cascades() []*plan.Cascade {
	defer g.lock()()
	if g.summed {
		return g.cascades
	}
	byPlace := map[hcl.Range]*plan.Cascade{} // a module that is called twice has each source once
	for _, r := range g.Plan.Resources {
		if !r.Counts.Any() && r.Counts.Assumed == 0 {
			continue
		}
		for _, reach := range g.reaches(r) {
			cascade := byPlace[reach.source.At.Range]
			if cascade == nil {
				cascade = &plan.Cascade{Source: reach.source}
				byPlace[reach.source.At.Range] = cascade
				g.cascades = append(g.cascades, cascade)
			}
			cascade.Reached = append(cascade.Reached, &reach.Reach)
		}
	}
	g.summed = true
	g.sweep()
	return g.cascades
}

type reach struct {
	plan.Reach
	source *plan.Source
}

// reaches sorts the changes of a block by their sources.
func (g *planTrace) reaches(r *plan.Resource) []*reach {
	u := g.traceOf(r.Block.Module, r.Block.Resource.String())
	if u.reaches != nil {
		return u.reaches
	}
	all := []*reach{}
	for _, c := range r.Changes {
		if c.Action == plan.NoOp {
			continue
		}
		for _, from := range g.of(c).Sources {
			i := slices.IndexFunc(all, func(other *reach) bool { return other.source.At.Range == from.At.Range })
			if i < 0 {
				i = len(all)
				all = append(all, &reach{plan.Reach{Resource: r}, from})
			}
			counts := &all[i].Certain
			if c.Maybe || len(c.Gaps) > 0 {
				counts = &all[i].Assumed
			}
			counts.Count(c)
			all[i].Changes = append(all[i].Changes, c)
		}
	}
	u.reaches = all
	return all
}
