package engine

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// What planls lacks is an unknown value marked with a plan.Gap. The mark spreads through expressions
// as any mark does, and tells it from what is known after apply. Where an attribute rests on a gap,
// its value in state stands in, still marked, unless edited.go finds that it may have changed.

// pendingMark is put, for the length of one evaluation that also reads a gap, on what is known only
// after apply. It shows afterwards which unknowns came from which.
type pendingMark struct{}

func withGaps(v cty.Value, gaps []plan.Gap) cty.Value {
	for _, gap := range gaps {
		v = v.Mark(gap)
	}
	return v
}

func hasGap(set cty.ValueMarks) bool {
	for mark := range set {
		if _, ok := mark.(plan.Gap); ok {
			return true
		}
	}
	return false
}

// gapPaths returns the paths that rest on a gap.
func gapPaths(marked []cty.PathValueMarks) []cty.Path {
	var paths []cty.Path
	for _, m := range marked {
		if hasGap(m.Marks) {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// openGapPaths returns those of them at which an unmarked value is missing.
func openGapPaths(value cty.Value, marked []cty.PathValueMarks) []cty.Path {
	return slices.DeleteFunc(gapPaths(marked), func(path cty.Path) bool {
		part, ok := valueAt(value, path)
		return !ok || !isOpen(part)
	})
}

// markUnknowns adds the gaps to each unknown within a value.
func markUnknowns(value cty.Value, gaps []plan.Gap) cty.Value {
	marked, _ := cty.Transform(value, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if v.IsKnown() {
			return v, nil
		}
		return withGaps(v, gaps), nil
	})
	return marked
}

// isOpen reports whether an unmarked value is an unknown, or a set with one in it. The elements of
// a set have neither paths nor marks of their own.
func isOpen(v cty.Value) bool { return !v.IsKnown() || v.Type().IsSetType() && !v.IsWhollyKnown() }

// markPending marks each unknown within a value that is not missing.
func markPending(value cty.Value) cty.Value {
	marked, _ := cty.Transform(value, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if unmarked, set := v.Unmark(); isOpen(unmarked) && !hasGap(set) {
			return v.Mark(pendingMark{}), nil
		}
		return v, nil
	})
	return marked
}

// settleGaps leaves a gap's mark on just those unknowns of an evaluated value that are missing.
// Functions move marks up to the whole of their result, and a few operations drop them.
func (v *eval) settleGaps(value cty.Value) cty.Value {
	if len(v.reading.gaps) == 0 {
		return value
	}
	unmarked, marked := value.UnmarkDeepWithPaths()
	byPath, settled := marksByPath(marked), slices.Clone(marked)
	_ = cty.Walk(unmarked, func(path cty.Path, part cty.Value) (bool, error) {
		if !isOpen(part) {
			return true, nil
		}
		var all cty.ValueMarks
		for length := range len(path) + 1 {
			all = cty.NewValueMarks(all, byPath[pathKey(path[:length])])
		}
		own := byPath[pathKey(path)]
		if added := v.gapMarks(own, all); added != nil {
			settled = append(settled, cty.PathValueMarks{Path: path.Copy(), Marks: added})
		}
		return false, nil
	})
	for _, m := range settled {
		delete(m.Marks, pendingMark{})
	}
	return remark(unmarked, slices.DeleteFunc(settled, func(m cty.PathValueMarks) bool { return len(m.Marks) == 0 }))
}

// gapMarks returns the marks to add to an unknown that has its own, and all with those around it.
func (v *eval) gapMarks(own, all cty.ValueMarks) cty.ValueMarks {
	_, ownPending := own[pendingMark{}]
	_, pending := all[pendingMark{}]
	d := digestOfMarks(all)
	switch {
	case ownPending && !hasGap(own), pending && !hasGap(all):
		return nil
	case !hasGap(all) && slices.ContainsFunc(v.declaration().Functions, isUnpredictable):
		return nil
	case !hasGap(all): // every mark was dropped
		d = v.reading.digest
	}
	return withGaps(cty.DynamicVal, d.gaps).Marks()
}

// remark is MarkWithPaths for a list in which a path may be repeated. Unlike that, it takes linear time.
func remark(v cty.Value, marked []cty.PathValueMarks) cty.Value {
	if len(marked) == 0 {
		return v
	}
	byPath := marksByPath(marked)
	v, _ = cty.Transform(v, func(path cty.Path, part cty.Value) (cty.Value, error) {
		return part.WithMarks(byPath[pathKey(path)]), nil
	})
	return v
}

// marksByPath gathers marks by the pathKey of their paths.
func marksByPath(marked []cty.PathValueMarks) map[string]cty.ValueMarks {
	byPath := make(map[string]cty.ValueMarks, len(marked))
	for _, m := range marked {
		key := pathKey(m.Path)
		byPath[key] = cty.NewValueMarks(byPath[key], m.Marks)
	}
	return byPath
}

// pathKey returns text that is equal for equal paths. It does not tell the elements of a set of objects apart.
func pathKey(path cty.Path) string {
	var key sum.Input
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			key = append(key, '.').Text(step.Name)
		case cty.IndexStep:
			index, _ := addr.KeyOf(step.Key)
			key = append(key, '[').Int(int(index.Kind)).Int(index.Index).Text(index.Name)
		}
	}
	return string(key)
}

func isUnpredictable(function string) bool {
	return slices.Contains([]string{"timestamp", "uuid", "bcrypt"}, strings.TrimPrefix(function, "core::"))
}

// fillGaps puts what is stored in place of the unknowns at the given paths of an unmarked value. An
// unknown stays where nothing is stored.
func fillGaps(value, stored cty.Value, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return value
	}
	wanted := make(map[string]bool, len(paths))
	for _, path := range paths {
		wanted[pathKey(path)] = true
	}
	filled, _ := cty.Transform(value, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if !isOpen(v) || !wanted[pathKey(path)] {
			return v, nil
		}
		if old, ok := valueAt(stored, path); ok {
			if converted, err := convert.Convert(old, v.Type()); err == nil {
				return filledFrom(v, converted), nil
			}
		}
		return v, nil
	})
	return filled
}

// valueAt follows a path through an unmarked value, taking an object for a map and the reverse.
func valueAt(v cty.Value, path cty.Path) (cty.Value, bool) {
	if slices.ContainsFunc(path, func(step cty.PathStep) bool {
		index, ok := step.(cty.IndexStep)
		return ok && !index.Key.Type().IsPrimitiveType()
	}) {
		part, err := path.Apply(v) // HCL cannot index a set
		return part, err == nil
	}
	part, diags := hcl.ApplyPath(v, path, nil)
	return part, !diags.HasErrors()
}

// missingFunction returns a function that planls cannot run.
func missingFunction(gap plan.Gap) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal.Mark(gap), nil },
	})
}

// withoutPartialSets makes each set that has a missing element unknown as a whole. HCL would loop over
// it, although neither the number of its elements nor their order is known.
func withoutPartialSets(value cty.Value) cty.Value {
	unmarked, marked := value.UnmarkDeepWithPaths()
	byPath := marksByPath(marked)
	unmarked, _ = cty.Transform(unmarked, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if v.IsKnown() && isOpen(v) && hasGap(byPath[pathKey(path)]) {
			return cty.UnknownVal(v.Type()).RefineNotNull(), nil
		}
		return v, nil
	})
	return remark(unmarked, marked)
}

// missingSetFunctions returns a toset, if that is called, whose result is withoutPartialSets.
func missingSetFunctions(pure map[string]function.Function, called []string) map[string]function.Function {
	table := map[string]function.Function{}
	for _, name := range called {
		original, known := pure[name]
		if !known || strings.TrimPrefix(name, "core::") != "toset" {
			continue
		}
		table[name] = function.New(&function.Spec{
			Params: []function.Parameter{{
				Name: "v", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
			}},
			Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				set, err := original.Call(args)
				if err != nil {
					return cty.NilVal, err
				}
				return withoutPartialSets(set), nil
			},
		})
	}
	return table
}

// keepStoredTypes gives the stored type to each null or empty part of an unmarked value whose own type is
// not known in full. That of a missing value would have completed it.
func keepStoredTypes(value, stored cty.Value, decl *config.Resource) cty.Value {
	isVacant := func(v cty.Value) bool { return v.IsKnown() && (v.IsNull() || isEmpty(v)) }
	kept, _ := cty.Transform(value, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if !isVacant(v) || !v.Type().HasDynamicTypes() {
			return v, nil
		}
		if step, _ := path[0].(cty.GetAttrStep); len(decl.RefsIn(step.Name)) == 0 { // a constant has its own type
			return v, nil
		}
		if old, ok := valueAt(stored, path); ok && isVacant(old) && old.IsNull() == v.IsNull() &&
			old.Type().TestConformance(v.Type()) == nil {
			return old, nil
		}
		return v, nil
	})
	return kept
}
