package engine

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/base"
	"planls/internal/eval/config"
	"planls/internal/eval/symbolic"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// A value that rests on a gap is evaluated a second time, with a symbol for each missing part. That
// symbolic value is part of the result, and of its fingerprint, so an edit anywhere upstream reaches
// what reads it although the unknown stays the same. edited.go compares it with the baseline's.

// symbolic returns the result's symbolic value. Unless it was given one, each unknown in it may be new.
func (r *result) symbolic() cty.Value {
	if made := r.symbols.Load(); made != nil {
		return *made
	}
	var value cty.Value
	switch {
	case r.members != nil:
		value, _ = r.join((*result).symbolic)
	case r.value == cty.NilVal:
		value = symbolic.Changing
	default:
		value = symbolic.Of(r.value)
	}
	r.symbols.Store(&value)
	return value
}

// withSymbols returns a result that has the same value, and the given symbolic one.
func (r *result) withSymbols(value cty.Value) *result {
	made := &result{digest: r.digest, value: r.whole(), hasSymbols: true}
	made.sum = sum.Input{}.Add(r.sum).Add(symbolic.Sum(value)).Sum()
	made.symbols.Store(&value)
	return made
}

// restingOn returns a result that has the same value, with the marks of some gaps.
func (r *result) restingOn(gaps []plan.Gap) *result {
	return valueResult(withGaps(r.whole(), gaps)).withSymbols(r.symbolic())
}

// withSymbols gives a result of the cell the symbolic value that evaluate returns, if it meets a gap.
func (v *eval) withSymbols(r *result, evaluate func() cty.Value) *result {
	if r.status != ready || v.id.part == dryPart || len(r.gaps)+len(v.reading.gaps) == 0 {
		return r
	}
	if v.Assume != nil && v.reading.secret {
		return r.withSymbols(discreet(r.whole(), evaluate()))
	}
	return r.withSymbols(evaluate())
}

// symbolicValue evaluates an expression with symbols.
func (v *eval) symbolicValue(expr *config.Expr) cty.Value {
	return v.symbolicScope(expr.Refs).Evaluate(expr.Expression)
}

// symbolicScope is scope for the evaluation with symbols.
func (v *eval) symbolicScope(refs []*config.Ref) symbolic.Scope {
	var variables scopeTree
	for _, ref := range refs {
		if view, ok := v.view(ref, v.site); ok && ref.Kind != config.ToProvider {
			variables.add(ref, view, (*result).symbolic)
		}
	}
	all, declared := cty.ObjectVal(variables.values()), v.in.module.tree.Module
	lookUp := func(traversal hcl.Traversal) cty.Value {
		ref := config.RefOf(traversal)
		if ref != nil && declared.Stack {
			ref = ref.InStack()
		}
		if value, ok := base.Unevaluated(ref, traversal, declared); ok {
			return value
		}
		return symbolic.Traverse(symbolic.Index(all, cty.StringVal(traversal.RootName())), traversal[1:])
	}
	return symbolic.Scope{Lookup: lookUp, Functions: v.scope(nil), Stop: v.stopLoop}
}

// symbolsDigest fingerprints the part of a symbolic value that a reference takes.
func (v view) symbolsDigest(r repeat) sum.Sum {
	value := v.part.symbolic()
	for _, step := range v.rest {
		if traverser := r.traverser(step); traverser != nil {
			value = symbolic.Traverse(value, hcl.Traversal{traverser})
		}
	}
	return symbolic.Sum(value)
}

// A symbolicBody evaluates the arguments of a resource or a provider block with symbols, each on first use.
type symbolicBody struct {
	scope  func() symbolic.Scope
	bodies []hcl.Body
	values map[string]cty.Value
}

func (v *eval) symbolicBody(body hcl.Body, refs []*config.Ref) *symbolicBody {
	scope := sync.OnceValue(func() symbolic.Scope { return v.symbolicScope(refs) })
	return &symbolicBody{scope, config.Layers(body), map[string]cty.Value{}}
}

func (b *symbolicBody) argument(name string) cty.Value {
	if _, known := b.values[name]; !known {
		b.values[name] = b.scope().Argument(b.bodies, name)
	}
	return b.values[name]
}

// names lists what the body sets and, unless it is nil, what a block of the baseline does.
func (b *symbolicBody) names(was *base.Block) []string {
	names := symbolic.Names(b.bodies...)
	if was != nil {
		names = append(names, was.Names()...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == "lifecycle" || name == "provisioner" || name == "connection"
	})
}
