package funcs

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func notNull(b *cty.RefinementBuilder) *cty.RefinementBuilder { return b.NotNull() }

// returning defines a function whose result has one type and is never null. Unless a parameter says
// otherwise, compute sees only known, unmarked arguments, and their marks go to the result.
func returning(ty cty.Type, params []function.Parameter, compute func(args []cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params:       params,
		Type:         function.StaticReturnType(ty),
		RefineResult: notNull,
		Impl:         func(args []cty.Value, _ cty.Type) (cty.Value, error) { return compute(args) },
	})
}

// textFunc defines a function from strings to a string.
func textFunc(compute func(args []string) (string, error), names ...string) function.Function {
	return returning(cty.String, stringParams(names...), func(args []cty.Value) (cty.Value, error) {
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = arg.AsString()
		}
		result, err := compute(texts)
		return cty.StringVal(result), err
	})
}

func stringParams(names ...string) []function.Parameter {
	params := make([]function.Parameter, len(names))
	for i, name := range names {
		params[i] = function.Parameter{Name: name, Type: cty.String}
	}
	return params
}

// unchecked returns a parameter whose argument reaches the function whatever it is.
func unchecked(name string, ty cty.Type) function.Parameter {
	return function.Parameter{
		Name: name, Type: ty,
		AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
	}
}

// decodedType returns a parameter type for which HCL calls decode in place of evaluating the
// argument. The function gets the outcome from decoded.
func decodedType[T any](name string, decode func(hcl.Expression, *hcl.EvalContext) (T, hcl.Diagnostics)) (ty cty.Type) {
	decoder := customdecode.CustomExpressionDecoderFunc(func(expr hcl.Expression, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
		content, diags := decode(expr, scope)
		return cty.CapsuleVal(ty, &content), diags
	})
	return cty.CapsuleWithOps(name, reflect.TypeFor[T](), &cty.CapsuleOps{
		ExtensionData: func(key any) any {
			if key == customdecode.CustomExpressionDecoder {
				return decoder
			}
			return nil
		},
	})
}

func decoded[T any](capsule cty.Value) T {
	content, _ := capsule.EncapsulatedValue().(*T)
	return *content
}

var anyResult = function.StaticReturnType(cty.DynamicPseudoType)

func typeOfFirst(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil }

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsSetType() || ty.IsTupleType() }

func isMapping(ty cty.Type) bool { return ty.IsMapType() || ty.IsObjectType() }

// bare returns v without its outermost marks, and whether it is known and not null.
func bare(v cty.Value) (cty.Value, bool) {
	v, _ = v.Unmark()
	return v, v.IsKnown() && !v.IsNull()
}

// listOf is cty.ListVal for a list that may be empty.
func listOf(element cty.Type, values []cty.Value) cty.Value {
	if len(values) == 0 {
		return cty.ListValEmpty(element)
	}
	return cty.ListVal(values)
}
