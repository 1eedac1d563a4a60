package values

import (
	"math/big"

	"github.com/zclconf/go-cty/cty"
)

// ContainsMarked is cty's. A set bears the marks of its elements, so it is not entered.
func ContainsMarked(v cty.Value) bool {
	if v.IsMarked() {
		return true
	}
	if v == cty.NilVal || v.Type().IsSetType() {
		return false
	}
	for part := range parts(v) {
		if ContainsMarked(part) {
			return true
		}
	}
	return false
}

// UnmarkDeepWithPaths is cty's.
func UnmarkDeepWithPaths(v cty.Value) (cty.Value, []cty.PathValueMarks) {
	if !ContainsMarked(v) {
		return v, nil
	}
	return v.UnmarkDeepWithPaths()
}

// MarkWithPaths is cty's, which compares every part with every path. This visits only what a path leads to.
func MarkWithPaths(v cty.Value, marked []cty.PathValueMarks) cty.Value {
	var own []cty.ValueMarks
	var below []cty.PathValueMarks
	for _, m := range marked {
		if len(m.Path) > 0 {
			below = append(below, m)
		} else if own == nil { // cty takes the first.
			own = []cty.ValueMarks{m.Marks}
		}
	}
	plain, had := v.Unmark()
	if len(below) > 0 && plain.IsKnown() && !plain.IsNull() && plain.CanIterateElements() && plain.LengthInt() > 0 {
		v = markInside(plain, below).WithMarks(had)
	}
	return v.WithMarks(own...)
}

// markInside takes an unmarked value that has elements, and paths that are not empty.
func markInside(v cty.Value, marked []cty.PathValueMarks) cty.Value {
	ty := v.Type()
	if ty.IsSetType() {
		return v.MarkWithPaths(marked)
	}
	byStep := map[any][]cty.PathValueMarks{}
	for _, m := range marked {
		step := keyOf(m.Path[0])
		byStep[step] = append(byStep[step], cty.PathValueMarks{Path: m.Path[1:], Marks: m.Marks})
	}
	if ty.IsListType() || ty.IsTupleType() {
		elements := v.AsValueSlice()
		for i, element := range elements {
			elements[i] = MarkWithPaths(element, byStep[int64(i)])
		}
		if ty.IsListType() {
			return cty.ListVal(elements)
		}
		return cty.TupleVal(elements)
	}
	members := v.AsValueMap()
	if ty.IsMapType() {
		for key, member := range members {
			members[key] = MarkWithPaths(member, byStep[key])
		}
		return cty.MapVal(members)
	}
	for name, member := range members {
		members[name] = MarkWithPaths(member, byStep[cty.GetAttrStep{Name: name}])
	}
	return cty.ObjectVal(members)
}

// keyOf returns a map's key as a string, an index as an int64, an attribute's step as it is, and otherwise nil.
func keyOf(step cty.PathStep) any {
	index, isIndex := step.(cty.IndexStep)
	switch key := index.Key; {
	case !isIndex:
		return step
	case key.IsMarked() || !key.IsKnown() || key.IsNull():
	case key.Type() == cty.String:
		return key.AsString()
	case key.Type() == cty.Number:
		if i, accuracy := key.AsBigFloat().Int64(); accuracy == big.Exact {
			return i
		}
	}
	return nil
}
