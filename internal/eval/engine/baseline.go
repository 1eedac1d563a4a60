package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/base"
	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
	"planls/internal/eval/moves"
	"planls/internal/eval/symbolic"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// A baseSide is what cells compare with. It is safe for concurrent use, and it is replaced when
// anything that it was made from changes.
type baseSide struct {
	*base.Values
	from baseInputs
	// accounts holds the answers of storedAccounts, by addr.ProviderConfig.
	accounts sync.Map
}

type baseInputs struct {
	baseline *config.Baseline
	// layout stands for the state too.
	layout *moves.Layout
	// stack and args are those of a component.
	stack *baseSide
	args  sum.Sum
}

// updateBase brings the engine's baseSide up to the inputs. It loads and evaluates nothing.
func (p *pass) updateBase() {
	e := p.engine
	from := baseInputs{baseline: p.Baseline, layout: e.prior.layout}
	if c := p.Component; c != nil {
		from.stack, from.args = c.stackBase, c.args.sum
	}
	if e.base == nil || e.base.from != from || !e.base.HoldFor(p.Providers) {
		e.base = &baseSide{Values: base.New(p.baseInputs()), from: from}
	}
	p.base = e.base
}

func (p *pass) baseInputs() base.Inputs {
	o, prior, baseline, component := p.Config.Options, &p.engine.prior, p.Baseline, p.Component
	in := base.Inputs{
		Config:     func() *config.Config { return baseConfig(baseline, component) },
		Host:       funcs.Host{Dialect: o.Dialect, Dir: o.Dir, Home: p.Home, PlanTime: p.planTime},
		Stored:     prior.unmoved,
		Moved:      prior.layout,
		Components: slices.Collect(maps.Keys(p.State.Components)),
		StateOf:    p.ComponentState,
		Providers:  p.Providers,
		Functions:  baseFunctions,
	}
	if baseline != nil {
		in.Host.Files = baseline.Files()
	}
	if component != nil {
		in.Variable = component.baseInput
	}
	return in
}

// baseConfig returns what the baseline has of the configuration that an engine plans, or nil.
func baseConfig(baseline *config.Baseline, component *Component) *config.Config {
	if baseline == nil {
		return nil
	}
	whole := baseline.Config()
	if component == nil {
		return whole
	}
	if tree := whole.Root.Find(component.Addr); tree != nil && tree.Module != nil {
		return whole.Component(tree, nil)
	}
	return nil
}

func baseFunctions(ctx context.Context, p provider.Provider, schemas provider.Schema) map[string]function.Function {
	table := map[string]function.Function{}
	for name, signature := range schemas.Functions() {
		table[name] = providerFunction(ctx, p, name, signature, func(error) plan.Gap { return plan.Gap{} })
	}
	return table
}

// baseInput returns what a variable of the component was last applied with. If something is missing
// from it now, only the baseline can say that in the same terms.
func (c *Component) baseInput(ctx context.Context, name string) cty.Value {
	if now := c.args.inputs[name]; c.stored != nil && now != nil && !now.hasSymbols && !now.whole().HasMarkDeep(marks.Ephemeral) {
		if before, recorded := c.stored.Inputs[name]; recorded {
			return symbolic.Of(before)
		}
	}
	if block := c.stackBase.Find(c.Addr.Parent(), c.Block.Name, c.Addr.Last().Key); block != nil {
		return block.Input(ctx, name)
	}
	return symbolic.Failed
}

// useBase returns the baseSide, and makes the cell depend on it, and so on the whole state.
func (v *eval) useBase() *baseSide {
	if !v.usesBase {
		v.usesBase = true
		v.recordRead(readRequest{kind: readBase})
	}
	return v.base
}

// inBase returns what the cell evaluates as the baseline has it, or nil. stored, which may be nil, is
// an object of it: the baseline may know it only by the address that it has in state.
func (v *eval) inBase(stored *moves.Object) *base.Block {
	side, n := v.useBase(), v.node
	if stored != nil {
		if block := side.Find(stored.Addr.Module, stored.Addr.Resource.String(), stored.Addr.Key); block != nil {
			return block
		}
	}
	if block := side.Find(v.id.module, n.name, v.id.key); block != nil || v.Baseline == nil {
		return block
	}
	declared := n.home.tree.Module
	return side.Find(v.id.module, declared.NameIn(v.Baseline.Module(declared), n.name), v.id.key)
}
