package funcs

import (
	"errors"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var sum = returning(cty.Number, []function.Parameter{{Name: "list", Type: cty.DynamicPseudoType}},
	func(args []cty.Value) (cty.Value, error) {
		list := args[0]
		switch {
		case !list.CanIterateElements():
			return cty.NilVal, function.NewArgErrorf(0, "a list, set, or tuple is required")
		case list.LengthInt() == 0:
			return cty.NilVal, function.NewArgErrorf(0, "there is nothing to add up")
		case !isSequence(list.Type()):
			return cty.NilVal, function.NewArgErrorf(0, "a list, set, or tuple is required")
		case !list.IsWhollyKnown():
			return cty.UnknownVal(cty.Number), nil
		}
		var total cty.Value
		for i, v := range list.AsValueSlice() {
			n, err := convert.Convert(v, cty.Number)
			switch {
			case err != nil || n.IsNull():
				return cty.NilVal, function.NewArgErrorf(0, "every element must be a number")
			case i == 0:
				total = n // not added to zero, which would change its precision
			default:
				total = total.Add(n)
			}
		}
		return total, nil
	})

// numberRange is cty's range, with a message that names the language's own limit.
var numberRange = function.New(&function.Spec{
	VarParam:     stdlib.RangeFunc.VarParam(),
	Type:         function.StaticReturnType(cty.List(cty.Number)),
	RefineResult: notNull,
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		list, err := stdlib.Range(args...)
		if err != nil && strings.HasPrefix(err.Error(), "more than 1024 values") {
			err = errors.New("more than 1024 values would be generated, which is the limit of range")
		}
		return list, err
	},
})
