package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/model/dialect"
	"planls/internal/model/marks"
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

func isSensitive(d dialect.Dialect) function.Function {
	return markFunc(function.StaticReturnType(cty.Bool), func(v cty.Value) (cty.Value, error) {
		switch has := v.HasMark(marks.Sensitive); {
		case v.IsKnown() || has && d.IsTerraform():
			return cty.BoolVal(has), nil
		case d.IsTerraform():
			return cty.UnknownVal(cty.Bool), nil
		default:
			return cty.UnknownVal(cty.Bool).RefineNotNull(), nil
		}
	})
}

func ephemeralAsNull(d dialect.Dialect) function.Function {
	return markFunc(typeOfFirst, func(v cty.Value) (cty.Value, error) {
		return cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
			ephemeral, rest := part.HasMark(marks.Ephemeral), marksExcept(part, marks.Ephemeral)
			switch {
			case !part.IsKnown() && (ephemeral || d.IsTofu()):
				return cty.UnknownVal(part.Type()).WithMarks(rest), nil // without its refinements
			case ephemeral:
				return cty.NullVal(part.Type()).WithMarks(rest), nil
			default:
				return part, nil
			}
		})
	})
}

// marksExcept returns the outermost marks of v other than mark.
func marksExcept(v cty.Value, mark marks.Mark) cty.ValueMarks {
	rest := v.Marks()
	delete(rest, mark)
	return rest
}
