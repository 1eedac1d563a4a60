package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/dialect"
	"planls/internal/marks"
)

// markFunc defines a function of one argument that it sees as it is.
func markFunc(ty function.TypeFunc, compute func(cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{unchecked("value", cty.DynamicPseudoType)},
		Type:   ty,
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return compute(args[0]) },
	})
}

var sensitive = markFunc(typeOfFirst, func(v cty.Value) (cty.Value, error) {
	return v.Mark(marks.Sensitive), nil
})

var nonsensitive = markFunc(typeOfFirst, func(v cty.Value) (cty.Value, error) {
	revealed, _ := v.Unmark()
	return revealed.WithMarks(marksExcept(v, marks.Sensitive)), nil
})

func isSensitive(_ dialect.Dialect) function.Function {
	return markFunc(function.StaticReturnType(cty.Bool), func(v cty.Value) (cty.Value, error) {
		if has := v.HasMark(marks.Sensitive); has || v.IsKnown() {
			return cty.BoolVal(has), nil
		}
		return cty.UnknownVal(cty.Bool), nil
	})
}

func ephemeralAsNull(_ dialect.Dialect) function.Function {
	return markFunc(typeOfFirst, func(v cty.Value) (cty.Value, error) {
		return cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
			if !part.HasMark(marks.Ephemeral) {
				return part, nil
			}
			rest := marksExcept(part, marks.Ephemeral)
			if !part.IsKnown() {
				return cty.UnknownVal(part.Type()).WithMarks(rest), nil
			}
			return cty.NullVal(part.Type()).WithMarks(rest), nil
		})
	})
}

// marksExcept returns the outermost marks of v other than mark.
func marksExcept(v cty.Value, mark marks.Mark) cty.ValueMarks {
	rest := v.Marks()
	delete(rest, mark)
	return rest
}
