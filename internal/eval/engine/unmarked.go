package engine

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/funcs"
	"planls/internal/model/marks"
	"planls/internal/model/secret"
)

// markingCopies returns the called functions, changed so that each treats a copy of Inputs.Unmarked as sensitive.
// Only a function can make of a copy something that is no longer recognised as one.
func (v *eval) markingCopies(table map[string]function.Function, called []string) map[string]function.Function {
	marking := map[string]function.Function{}
	for _, name := range called {
		f, found := table[name]
		if !found {
			f, found = funcs.Pure(v.Config.Options.Dialect)[name]
		}
		if found {
			marking[name] = withCopiesMarked(f, v.Unmarked)
		}
	}
	return joinTables(table, marking)
}

func withCopiesMarked(f function.Function, secrets *secret.Set) function.Function {
	lenient := func(p function.Parameter) function.Parameter {
		p.AllowMarked, p.AllowUnknown, p.AllowNull, p.AllowDynamicType = true, true, true, true
		return p
	}
	spec := &function.Spec{Type: function.StaticReturnType(cty.DynamicPseudoType)}
	for _, p := range f.Params() {
		spec.Params = append(spec.Params, lenient(p))
	}
	if p := f.VarParam(); p != nil {
		spec.VarParam = new(lenient(*p))
	}
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		marked := make([]cty.Value, len(args))
		for i, arg := range args {
			marked[i] = markCopies(arg, secrets)
		}
		return f.Call(marked)
	}
	return function.New(spec)
}

func markCopies(v cty.Value, secrets *secret.Set) cty.Value {
	if !secrets.CopiedIn(v) {
		return v
	}
	marked, _ := cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) { // which never fails
		if part.Type().IsPrimitiveType() && secrets.CopiedIn(part) {
			return part.Mark(marks.Sensitive), nil
		}
		return part, nil
	})
	return marked
}
