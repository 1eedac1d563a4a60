package base

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// The engine evaluates the current configuration by these rules too, so that both sides have the same
// symbol for the same thing.

// Unevaluated returns the symbol for a reference to what no plan keeps a value of, and for a name that is
// no reference at all, whose ref is nil.
func Unevaluated(ref *config.Ref, traversal hcl.Traversal, in *config.Module) (cty.Value, bool) {
	switch {
	case ref == nil, ref.Kind == config.ToProvider, ref.Kind == config.ToSelf:
	case ref.Kind == config.ToResource && (ref.Resource.Mode == addr.Ephemeral || in.Decl(ref.Name) == nil):
	default:
		return cty.NilVal, false
	}
	return symbolic.Traverse(symbolic.Symbol("name "+traversal.RootName()), traversal[1:]), true
}

// RootVariable returns the value of a variable of the root, for what is given to it, which may be nil.
func RootVariable(decl *config.Variable, given *config.Given, inStack bool) cty.Value {
	switch {
	case given != nil && given.Failed:
		return symbolic.Failed
	case given != nil && !given.Undecided && (!inStack || !given.Value.IsNull()):
		return accept(decl, givenValue(decl, given))
	case decl.Required() || given != nil && given.Undecided:
		return symbolic.Named(decl.Name, cty.StringVal(conversion(decl.Type, decl.Defaults)))
	default:
		return defaultOf(decl)
	}
}

// givenValue names each part that is missing from a given value, as a deployment's may be, by its gaps.
func givenValue(decl *config.Variable, given *config.Given) cty.Value {
	_, all := given.Value.UnmarkDeep()
	var subjects []string
	for mark := range all {
		if gap, ok := mark.(plan.Gap); ok {
			subjects = append(subjects, gap.Subject)
		}
	}
	slices.Sort(subjects)
	return symbolic.Replace(given.Value, func(at cty.Path, unknown cty.Value) cty.Value {
		if len(subjects) == 0 {
			return symbolic.Changing
		}
		symbol := symbolic.At(symbolic.Named(decl.Name, cty.StringVal(fmt.Sprint(subjects, given.Source))), at)
		if unknown.Type() == cty.String {
			return cty.StringVal(unknown.Range().StringPrefix() + symbol.AsString())
		}
		return symbol
	})
}

func defaultOf(decl *config.Variable) cty.Value {
	if decl.Required() {
		return symbolic.Failed
	}
	return symbolic.Of(decl.Default)
}

// Pass returns the value of a variable, from that of the expression which a call passes for it.
func Pass(call *config.Call, decl *config.Variable, value cty.Value) cty.Value {
	if call.Stack != nil && !call.Stack.Itemised {
		value = symbolic.Index(value, cty.StringVal(decl.Label))
		if value.RawEquals(symbolic.Failed) {
			return defaultOf(decl)
		}
	}
	if call.Stack != nil && value.IsNull() && !decl.Required() {
		return defaultOf(decl)
	}
	return accept(decl, value)
}

func accept(decl *config.Variable, value cty.Value) cty.Value {
	name := conversion(decl.Type, decl.Defaults)
	if !decl.Nullable && !decl.Required() {
		name += fmt.Sprint(symbolic.Sum(defaultOf(decl)))
	}
	return symbolic.Convert(value, name, decl.Accept)
}

// ConformOutput returns the value of an output, from that of its expression.
func ConformOutput(decl *config.Output, value cty.Value) cty.Value {
	return symbolic.Convert(value, conversion(decl.Type, decl.Defaults), func(v cty.Value) (cty.Value, error) {
		return config.Conform(v, decl.Type, decl.Defaults)
	})
}

// conversion names a type constraint, as symbolic.Convert wants it.
func conversion(ty cty.Type, defaults *typeexpr.Defaults) string {
	if ty == cty.DynamicPseudoType || ty == cty.String {
		return ""
	}
	return typeexpr.TypeString(ty) + fmt.Sprint(symbolic.Sum(allDefaults(defaults)))
}

func allDefaults(d *typeexpr.Defaults) cty.Value {
	if d == nil {
		return cty.EmptyTupleVal
	}
	children := map[string]cty.Value{}
	for name, child := range d.Children {
		children[name] = allDefaults(child)
	}
	return cty.TupleVal([]cty.Value{cty.ObjectVal(maps.Clone(d.DefaultValues)), cty.ObjectVal(children)})
}

// Unexpanded returns the symbol for a call that is not evaluated, since its module is not installed or
// none of its instances is known. It covers the text of the call and of all that it leads to.
func Unexpanded(call *config.Call, called *config.Tree) cty.Value {
	texts := []string{string(call.Sum[:])}
	called.Walk(func(t *config.Tree) {
		for _, decl := range t.Module.Decls {
			texts = append(texts, string(decl.Common().Sum[:]))
		}
	})
	slices.Sort(texts)
	return symbolic.Symbol(fmt.Sprint(call.Name, texts))
}

// NoInstances returns the value of a block that has none.
func NoInstances(kind addr.KeyKind) cty.Value { return gather(kind, nil, nil) }
