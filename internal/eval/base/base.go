// Package base works out what the baseline's expressions gave when the state was written.
//
// It evaluates them as if the baseline had been applied: a reference to a resource gives its object in
// state, and what is missing is a symbol. So it asks no provider to plan anything. Nothing is loaded or
// evaluated until it is asked for, and then only what the answer needs.
package base

import (
	"context"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
	"planls/internal/eval/moves"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/provider"
)

// Inputs are all that the values depend on.
type Inputs struct {
	// Config loads the baseline. It returns nil if that has nothing to evaluate.
	Config func() *config.Config
	// Host has the baseline's files.
	Host funcs.Host
	// Stored is the state as it is, and Moved the same after the moves of the current configuration.
	Stored, Moved *moves.Layout
	// In a stack, Components lists the instances in state, and StateOf returns the objects of one.
	Components []addr.Module
	StateOf    func(addr.Module) *state.State
	// Variable, if set, gives the root's variables in place of Config.Given.
	Variable func(ctx context.Context, name string) cty.Value

	Providers provider.Set
	// Functions returns a provider's functions, by their names within it.
	Functions func(context.Context, provider.Provider, provider.Schema) map[string]function.Function
}

// Values answers questions about one baseline and one state. It is safe for concurrent use. An answer
// that is given after its context has ended means nothing.
type Values struct {
	in Inputs

	mu sync.Mutex
	// given has the variables of this run. earlier is made by Candidates.
	given, earlier *variant
	// providers holds those that were consulted. unsound says that one failed in a way that may pass.
	providers map[addr.Provider]provider.Provider
	unsound   bool
}

// A variant is the baseline with other values for some variables of its root, or for none.
type variant struct {
	variables map[string]cty.Value
	// known holds the value of each declaration that was asked for. It is Changing while that is under way.
	known map[valueID]cty.Value
}

func newVariant(variables map[string]cty.Value) *variant {
	return &variant{variables, map[valueID]cty.Value{}}
}

type valueID struct {
	in   addr.Module
	name string
}

// New returns values of which none has been worked out yet.
func New(in Inputs) *Values {
	in.Config = sync.OnceValue(in.Config)
	return &Values{in: in, given: newVariant(nil), providers: map[addr.Provider]provider.Provider{}}
}

// HoldFor reports whether the values are what they would be with the providers of a set.
func (v *Values) HoldFor(set provider.Set) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for source, used := range v.providers {
		if now, _ := set.Provider(source); now != used {
			return false
		}
	}
	v.in.Providers = set
	return !v.unsound
}

// A Block is one instance of a declaration of the baseline.
type Block struct {
	values  *Values
	variant *variant
	site    site
	decl    config.Declaration
}

// Find returns an instance of a declaration, or nil if the baseline has no such declaration.
func (v *Values) Find(in addr.Module, name string, key addr.Key) *Block {
	cfg := v.in.Config()
	if cfg == nil {
		return nil
	}
	tree := cfg.Root.Find(in)
	if tree == nil || tree.Module == nil || tree.Module.Decl(name) == nil {
		return nil
	}
	decl := tree.Module.Decl(name)
	return &Block{v, v.given, site{in: in, tree: tree, owner: decl, key: key}, decl}
}

// ask evaluates something under the lock.
func (v *Values) ask(ctx context.Context, of *variant, question func(query) cty.Value) cty.Value {
	v.mu.Lock()
	defer v.mu.Unlock()
	return question(query{v, of, ctx})
}

func (b *Block) bodies() []hcl.Body {
	switch decl := b.decl.(type) {
	case *config.Resource:
		return config.Layers(decl.Body)
	case *config.Provider:
		return config.Layers(decl.Body)
	default:
		return nil
	}
}

// Provider returns the name of a resource's provider block, as it is written.
func (b *Block) Provider() string {
	if decl, ok := b.decl.(*config.Resource); ok {
		return decl.Provider.String()
	}
	return ""
}

// Names lists the arguments and nested blocks of a resource or a provider block.
func (b *Block) Names() []string { return symbolic.Names(b.bodies()...) }

// Argument returns the value of one of those, which is null if the block does not set it.
func (b *Block) Argument(ctx context.Context, name string) cty.Value {
	return b.values.ask(ctx, b.variant, func(q query) cty.Value { return q.scope(b.site).Argument(b.bodies(), name) })
}

// Repetition returns the kind and the value of the block's count, for_each or enabled. Without any, that is true.
func (b *Block) Repetition(ctx context.Context) (addr.KeyKind, cty.Value) {
	value := b.values.ask(ctx, b.variant, func(q query) cty.Value { return q.repetition(b.site) })
	return config.RepetitionOf(b.decl).Kind, value
}

// Value returns the value of a variable, a local value or an output.
func (b *Block) Value(ctx context.Context) cty.Value {
	return b.values.ask(ctx, b.variant, func(q query) cty.Value { return q.declared(b.site, b.decl) })
}

// Input returns what a component gives a variable of its module.
func (b *Block) Input(ctx context.Context, name string) cty.Value {
	call, ok := b.decl.(*config.Call)
	if !ok || b.site.tree.Children[call.Label].Module == nil {
		return symbolic.Failed
	}
	variable, ok := b.site.tree.Children[call.Label].Module.Decl("var." + name).(*config.Variable)
	if !ok {
		return symbolic.Failed
	}
	return b.values.ask(ctx, b.variant, func(q query) cty.Value { return q.passed(b.site, call, variable) })
}
