package funcs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/model/dialect"
)

// try and can differ from HCL's own in three ways: they keep foreign marks, they do not catch
// ErrLimit, and they evaluate each expression once, where twice is exponential in nested calls.

func try(d dialect.Dialect) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "expressions", Type: customdecode.ExpressionClosureType},
		Type:     anyResult,
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if len(args) == 0 {
				return cty.NilVal, errors.New("it takes one argument or more")
			}
			var failures strings.Builder
			for _, arg := range args {
				if isTooUnknown(d, arg) {
					return cty.DynamicVal, nil
				}
				v, diags := customdecode.ExpressionClosureFromVal(arg).Value()
				if !diags.HasErrors() {
					if found := survey(v); found.unknown {
						// It may yet fail, so not even its type is certain.
						return cty.DynamicVal.WithMarks(found.foreign), nil
					}
					return v, nil
				}
				if err := failedCall(diags, ErrLimit); err != nil {
					return cty.NilVal, err
				}
				for _, diag := range diags {
					failures.WriteString("- " + diag.Summary + "\n  " + diag.Detail + "\n")
				}
			}
			return cty.NilVal, fmt.Errorf("no expression succeeded:\n%s\nAt least one of them has to", &failures)
		},
	})
}

func can(d dialect.Dialect) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "expression", Type: customdecode.ExpressionClosureType}},
		Type:   function.StaticReturnType(cty.Bool),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if isTooUnknown(d, args[0]) {
				return cty.UnknownVal(cty.Bool), nil
			}
			v, diags := customdecode.ExpressionClosureFromVal(args[0]).Value()
			if diags.HasErrors() {
				return cty.False, failedCall(diags, ErrLimit)
			}
			if found := survey(v); found.unknown {
				return cty.UnknownVal(cty.Bool).WithMarks(found.foreign), nil
			}
			return cty.True.WithMarks(foreignMarks(v.Marks())), nil
		},
	})
}

// isTooUnknown reports whether an early release would not even attempt an expression, because something that it
// refers to is not wholly known. An unknown with a foreign mark may be one that the CLI would know.
func isTooUnknown(d dialect.Dialect, arg cty.Value) bool {
	if d.Has(dialect.PreciseTry) {
		return false
	}
	closure := customdecode.ExpressionClosureFromVal(arg)
	return slices.ContainsFunc(closure.Expression.Variables(), func(reference hcl.Traversal) bool {
		v, diags := reference.TraverseAbs(closure.EvalContext)
		found := survey(v)
		return !diags.HasErrors() && found.unknown && len(found.foreign) == 0
	})
}
