package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/state"
	"planls/internal/sys/sum"
)

// A Component is an instance of a component, as the engine of its stack hands it to that of its module.
type Component struct {
	// Addr may have addr.AnyKey in it. If the component is to be destroyed, it then stands for each
	// instance in state that it matches.
	Addr addr.Module
	Tree *config.Tree
	// Block is the component block or the removed block.
	Block plan.Place
	// Destroy says that its objects are to go, and Forget that they are spared. Removed says that a
	// removed block is the cause.
	Destroy, Forget, Removed bool
	// Open says that it comes of a for_each or a key that is not known yet. Stranded says that a removed
	// block names it within an embedded stack that is gone.
	Open, Stranded bool
	// Dry says that it is no instance at all. It stands for a block that has none, so that the module is
	// checked all the same, as for a destroy of nothing.
	Dry bool
	// Deferred, if set, says why all its changes are put off.
	Deferred string
	// Gaps is what its existence rests on.
	Gaps []plan.Gap
	// Blocked says that it cannot be planned, and Stale that what it is given rests on last good text.
	Blocked, Stale bool

	args   *componentArgs
	result *ComponentResult
	node   *node
	// stored is nil if the state has no such instance.
	stored    *state.Component
	stackBase *baseSide
}

// A ComponentResult is the plan of a component, with what its stack needs to know of it. It is immutable.
type ComponentResult struct {
	// Plan has addresses within the component.
	Plan *plan.Plan

	outputs           *result
	unfinished, stale bool
	public            []string
}

// Public lists, in order, the texts that the component marks as sensitive only downstream of where it has them in the clear.
func (y *ComponentResult) Public() []string { return y.public }

// public returns that of the components upstream, which have been planned.
func (c *Component) public() (texts []string) {
	if c.node == nil || c.node.cyclic {
		return nil
	}
	for _, n := range reach(map[*node]bool{}, upstream, c.node.deps...) {
		for _, other := range n.components {
			texts = append(texts, other.result.public...)
		}
	}
	return texts
}

// Unfinished reports whether something is deferred, so that another plan must follow.
func (y *ComponentResult) Unfinished() bool { return y.unfinished }

// PlanComponent is Plan for the module of in.Component. If nothing has changed, it returns the last
// result. Otherwise it calls started before it begins.
func (e *Engine) PlanComponent(ctx context.Context, in Inputs, priority Priority, started func()) (*ComponentResult, error) {
	same := e.config == in.Config && e.prior.state == in.State
	p := e.begin(ctx, in, priority)
	last := e.componentResult
	e.componentResult = nil
	if err := p.visitDirty(func(n *node) bool { return n.kind == pluginNode }); err != nil {
		return nil, err
	}
	if last != nil && same && !slices.ContainsFunc(p.engine.graph.all, func(n *node) bool { return n.dirty }) {
		e.componentResult = last
		return last, nil
	}

	started()
	made, err := p.finish()
	if err != nil {
		return nil, err
	}
	root := p.engine.graph.root
	names := make([]addr.Key, len(root.outputs))
	for i, output := range root.outputs {
		names[i] = addr.NameKey(output.label())
	}
	e.componentResult = &ComponentResult{
		Plan:       made,
		public:     slices.Sorted(maps.Keys(e.secrets.public)),
		outputs:    gather(addr.Named, names, func(i int) *result { return root.outputs[i].resultAt(addr.Root) }, nil),
		unfinished: in.Component.Deferred != "" || slices.ContainsFunc(p.engine.graph.all, func(n *node) bool { return n.deferred != "" }),
		stale:      slices.ContainsFunc(made.Outputs, func(o *plan.Output) bool { return o.Certainty == plan.Stale }),
	}
	if declared := root.tree.Module; declared.Broken && len(declared.Stale) == 0 { // an output may be in the text that does not parse
		e.componentResult.outputs = failure
	}
	return e.componentResult, nil
}

// takeComponentArgs dirties what stands for the inputs and the providers of a component, if any is another.
func (p *pass) takeComponentArgs() {
	if p.Component == nil || p.Component.args.sum == p.engine.argsSum {
		return
	}
	p.engine.argsSum = p.Component.args.sum
	for _, n := range p.engine.graph.root.nodes {
		n.dirty = n.dirty || n.kind == variableNode || n.kind == providerNode
	}
}

// givenInput makes the task for a variable of a component's own module.
func (r *run) givenInput(decl *config.Variable) func(*instance) *task {
	input := r.Component.args.inputs[decl.Label]
	if input == nil || r.Destroy {
		input = valueResult(decl.Mark(cty.DynamicVal))
	}
	return func(in *instance) *task {
		return r.need(cellID{}, site{in: in}, reading{}, sum.Input{}.Add(input.sum), func(v *eval) *result {
			return v.withSymbols(v.result(input.whole()), input.symbolic)
		})
	}
}

// givenProvider finds what the stack passes for a provider that the module uses.
func (r *run) givenProvider() {
	n := r.node
	wanted := addr.ProviderConfig{Provider: n.source, Alias: n.alias}
	lacks := func(format string) {
		name := config.ProviderRef{Name: localName(n.home, n.source), Alias: n.alias}
		r.report(&hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: "Missing required provider configuration", Detail: fmt.Sprintf(format, name),
		})
	}
	switch passed := r.Component.args.providers[wanted]; {
	case n.decl != nil:
		r.report(errorAt(*n.header(), "A component's module cannot have provider blocks",
			"The module of a component gets all its providers from the stack."))
	case r.Component.Dry:
	case passed == nil:
		lacks("The module or its state needs %s in the providers argument.")
	case passed.undecided && slices.ContainsFunc(r.State.Objects, func(o *state.Object) bool { return o.Provider == wanted }):
		lacks("State has objects of %s, so which provider block is passed for it must be known before apply.")
	default:
		r.results[addr.Root] = &result{provider: passed, digest: digest{sum: passed.sum()}}
	}
}

// qualified returns an address within the module as it reads from outside.
func (e *env) qualified(address string) string {
	if e.Component == nil {
		return address
	}
	return e.Component.Addr.Static().Qualify(address)
}
