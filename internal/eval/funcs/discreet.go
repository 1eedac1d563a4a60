package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Discreet returns a function that answers as f does, but whose errors quote no secret argument.
func Discreet(f function.Function) function.Function {
	spec := builtin{plain: f}.signature()
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		result, err := f.Call(args)
		if err != nil {
			return cty.NilVal, withhold(err, args)
		}
		return result, nil
	}
	return function.New(&spec)
}
