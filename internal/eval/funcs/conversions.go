package funcs

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/model/dialect"
)

// conversion defines tostring and its kin.
func conversion(d dialect.Dialect, want cty.Type) function.Function {
	param := unchecked("v", cty.DynamicPseudoType)
	param.AllowUnknown = d.Has(dialect.UnknownConversions)
	refuse := func(v cty.Value) error {
		if text, ok := bare(v); ok && text.Type() == cty.String && want.IsPrimitiveType() {
			return function.NewArgErrorf(0, "cannot convert %q to %s", text.AsString(), want.FriendlyName())
		}
		return function.NewArgErrorf(0, "cannot convert %s to %s", v.Type().FriendlyName(), want.FriendlyNameForConstraint())
	}
	return function.New(&function.Spec{
		Params: []function.Parameter{param},
		Type: func(args []cty.Value) (cty.Type, error) {
			if got := args[0].Type(); !got.Equals(want) && convert.GetConversionUnsafe(got, want) == nil {
				return cty.NilType, refuse(args[0])
			}
			return want, nil
		},
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !args[0].IsKnown() {
				return cty.UnknownVal(want).WithSameMarks(args[0]), nil
			}
			converted, err := convert.Convert(args[0], want)
			if err != nil {
				return cty.NilVal, refuse(args[0])
			}
			return converted, nil
		},
	})
}

// A constraint is a type expression, as in a variable block.
type constraint struct {
	ty       cty.Type
	defaults *typeexpr.Defaults
}

var constraintType = decodedType("type constraint", func(expr hcl.Expression, _ *hcl.EvalContext) (constraint, hcl.Diagnostics) {
	ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr)
	return constraint{ty, defaults}, diags
})

var convertTo = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
		{Name: "type", Type: constraintType},
	},
	Type: func(args []cty.Value) (cty.Type, error) {
		return decoded[constraint](args[1]).ty.WithoutOptionalAttributesDeep(), nil
	},
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		v, want := args[0], decoded[constraint](args[1])
		if want.defaults != nil {
			v = want.defaults.Apply(v)
		}
		converted, err := convert.Convert(v, want.ty)
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		return converted, nil
	},
})

// retired defines list and map, which remain only to name what replaced them.
func retired(successor string) function.Function {
	return function.New(&function.Spec{
		VarParam: new(unchecked("vals", cty.DynamicPseudoType)),
		Type: func([]cty.Value) (cty.Type, error) {
			return cty.NilType, fmt.Errorf("this function was removed from the language; write %s instead", successor)
		},
	})
}
