package engine

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/funcs"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/schema"
)

func joinTables(table, more map[string]function.Function) map[string]function.Function {
	if table == nil {
		return more
	}
	joined := maps.Clone(table)
	maps.Copy(joined, more)
	return joined
}

// providerFunctions returns the functions of the providers that the node is linked to, or nil.
func (v *eval) providerFunctions(called []string) map[string]function.Function {
	if len(v.node.functions) == 0 {
		return nil
	}
	table := map[string]function.Function{}
	m := v.in.module
	for local := range m.tree.Module.Settings.Required {
		n := v.node.functions[m.path.Qualify(local)]
		if n == nil {
			continue
		}
		prefix, p := "provider::"+local+"::", n.loaded()
		if p.schema != nil {
			for name, signature := range p.schema.Functions() {
				table[prefix+name] = providerFunction(v.ctx, p, name, signature, func(err error) plan.Gap {
					return v.noteFailedCall(n.source, err)
				})
				if v.id.part == dryPart && n.source == addr.Builtin && isEncoding(prefix+name) && v.validatesEncoding(v.node) {
					table[prefix+name] = refusingPartlyUnknown(table[prefix+name])
				}
			}
			continue
		}
		for _, name := range called {
			if strings.HasPrefix(name, prefix) {
				table[name] = missingFunction(p.gap)
			}
		}
	}
	return table
}

// providerFunction returns a function that calls a provider. noAnswer gives the gap that a failed call leaves.
func providerFunction(
	ctx context.Context, installed provider.Provider, name string, signature *schema.Function, noAnswer func(error) plan.Gap,
) function.Function {
	parameter := func(p schema.Parameter) function.Parameter {
		return function.Parameter{
			Name: p.Name, Type: p.Type, AllowNull: p.AllowNull, AllowUnknown: p.AllowUnknown,
			AllowDynamicType: p.AllowUnknown || p.AllowNull,
		}
	}
	spec := &function.Spec{Type: function.StaticReturnType(signature.Returns)}
	for _, p := range signature.Parameters {
		spec.Params = append(spec.Params, parameter(p))
	}
	if signature.Variadic != nil {
		spec.VarParam = new(parameter(*signature.Variadic))
	}
	spec.Impl = func(args []cty.Value, ty cty.Type) (cty.Value, error) {
		for i, arg := range args {
			p := spec.VarParam
			if i < len(spec.Params) {
				p = &spec.Params[i]
			}
			if !p.AllowUnknown && !arg.IsWhollyKnown() {
				return cty.UnknownVal(ty), nil
			}
		}
		value, err := installed.Call(ctx, name, args)
		var refusal *provider.FunctionError
		switch {
		case err == nil:
			return value, nil
		case !errors.As(err, &refusal):
			return cty.UnknownVal(ty).Mark(noAnswer(err)), nil
		case refusal.Argument >= 0 && refusal.Argument < len(args):
			return cty.NilVal, function.NewArgError(refusal.Argument, refusal)
		default:
			return cty.NilVal, refusal
		}
	}
	return funcs.Discreet(function.New(spec))
}
