package funcs

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
)

// sealedType carries an argument past function.Call, which would walk all of it in search of marks.
// With one call for each instance of a large resource, that walk makes a plan quadratic.
var sealedType = decodedType("any value", hcl.Expression.Value)

// knownLength counts the elements of anything but a set, whose unknown elements may turn out equal.
func knownLength(args []cty.Value, _ caller) (cty.Value, bool) {
	v, ok := bare(args[0])
	if ty := v.Type(); !ok || (!isMapping(ty) && !ty.IsListType() && !ty.IsTupleType()) {
		return cty.NilVal, false
	}
	return cty.NumberIntVal(int64(v.LengthInt())).WithSameMarks(args[0]), true
}

// pickElement is element for a known index. The other elements have no bearing on the result.
func pickElement(args []cty.Value, _ caller) (cty.Value, bool) {
	list, listOK := bare(args[0])
	position, positionOK := bare(args[1])
	if !listOK || !positionOK || (!list.Type().IsListType() && !list.Type().IsTupleType()) {
		return cty.NilVal, false
	}
	var i int
	n := list.LengthInt()
	if n == 0 || gocty.FromCtyValue(position, &i) != nil {
		return cty.NilVal, false
	}
	return list.Index(cty.NumberIntVal(int64((i%n + n) % n))).WithSameMarks(args...), true
}

// pickEntry is lookup in a large collection. It looks in a copy that has only the entry asked for.
func pickEntry(args []cty.Value, ordinary caller) (cty.Value, bool) {
	whole, wholeOK := bare(args[0])
	key, keyOK := bare(args[1])
	ty := whole.Type()
	if !wholeOK || !keyOK || !isMapping(ty) || whole.LengthInt() < largeCollection {
		return cty.NilVal, false
	}
	name := key.AsString()
	entries := map[string]cty.Value{}
	if ty.IsMapType() {
		if whole.HasIndex(key).True() {
			entries[name] = whole.Index(key)
		}
	} else if ty.HasAttribute(name) {
		entries[name] = whole.GetAttr(name)
	}
	var small cty.Value
	switch {
	case ty.IsObjectType():
		small = cty.ObjectVal(entries)
	case len(entries) == 0:
		small = cty.MapValEmpty(ty.ElementType())
	default:
		small = cty.MapVal(entries)
	}
	result, err := ordinary(append([]cty.Value{small.WithSameMarks(args[0])}, args[1:]...))
	return result, err == nil
}

// largeKeys is keys without a look at the values.
func largeKeys(args []cty.Value, _ caller) (cty.Value, bool) {
	v, ok := bare(args[0])
	if !ok || !isMapping(v.Type()) || v.LengthInt() < largeCollection {
		return cty.NilVal, false
	}
	keys := make([]cty.Value, 0, v.LengthInt())
	if v.Type().IsMapType() {
		for key := range v.Elements() {
			keys = append(keys, key)
		}
		return cty.ListVal(keys).WithSameMarks(args[0]), true
	}
	for _, name := range slices.Sorted(maps.Keys(v.Type().AttributeTypes())) {
		keys = append(keys, cty.StringVal(name))
	}
	return cty.TupleVal(keys).WithSameMarks(args[0]), true
}

// distinctStrings is distinct without comparing every pair.
func distinctStrings(args []cty.Value, _ caller) (cty.Value, bool) {
	if _, ok := bare(args[0]); !ok || !args[0].Type().Equals(cty.List(cty.String)) {
		return cty.NilVal, false
	}
	list, all := args[0].UnmarkDeep()
	var kept []cty.Value
	seen := map[string]bool{}
	for _, v := range list.Elements() {
		if !v.IsKnown() || v.IsNull() {
			return cty.NilVal, false
		}
		if !seen[v.AsString()] {
			seen[v.AsString()] = true
			kept = append(kept, v)
		}
	}
	return listOf(cty.String, kept).WithMarks(all), true
}

// flattenUnknown corrects flatten for foreign marks. An element of unknown type may be a list of any
// length, but cty fails to recognize one that is marked and would count it as a single element.
func flattenUnknown(args []cty.Value, ordinary caller) (cty.Value, bool) {
	found := survey(args[0])
	if !found.unknown || found.foreign == nil {
		return cty.NilVal, false
	}
	result, err := ordinary([]cty.Value{withoutForeignMarks(args[0])})
	if err != nil || result.IsKnown() {
		return cty.NilVal, false
	}
	return result.WithMarks(found.foreign), true
}

func withoutForeignMarks(v cty.Value) cty.Value {
	v, marked := v.UnmarkDeepWithPaths()
	for i, place := range marked {
		own := maps.Clone(place.Marks)
		for mark := range foreignMarks(own) {
			delete(own, mark)
		}
		marked[i].Marks = own
	}
	return v.MarkWithPaths(marked)
}
