package values

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Equal reports whether two values are wholly known, and equal in the language.
func Equal(a, b cty.Value) bool {
	if ContainsMarked(a) || ContainsMarked(b) || !a.Type().Equals(b.Type()) {
		return a.RawEquals(b) && a.IsWhollyKnown() || a.Equals(b).RawEquals(cty.True)
	}
	return same(a, b, false)
}

// Identical reports whether two unmarked values are wholly known, and alike in every way that could
// show. That includes the precision of their numbers, which cty's own comparisons ignore.
func Identical(a, b cty.Value) bool { return a.Type().Equals(b.Type()) && same(a, b, true) }

// IdenticalOfOneType is Identical for values that are known to be of one type. Comparing types can cost the most.
func IdenticalOfOneType(a, b cty.Value) bool { return same(a, b, true) }

// same takes unmarked values of one type.
func same(a, b cty.Value, strictly bool) bool {
	switch ty := a.Type(); {
	case !a.IsKnown() || !b.IsKnown():
		return false
	case a.IsNull() || b.IsNull():
		return a.IsNull() == b.IsNull()
	case ty == cty.String:
		return a.AsString() == b.AsString()
	case ty == cty.Number:
		x, y := a.AsBigFloat(), b.AsBigFloat()
		return x.Cmp(y) == 0 && x.Prec() == y.Prec() && x.Signbit() == y.Signbit() || !strictly && a.RawEquals(b)
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			if !same(a.GetAttr(name), b.GetAttr(name), strictly) {
				return false
			}
		}
		return true
	case !a.CanIterateElements():
		return a.RawEquals(b)
	case a.LengthInt() != b.LengthInt():
		return false
	case ty.IsMapType():
		for key, element := range a.Elements() {
			if b.HasIndex(key).False() || !same(element, b.Index(key), strictly) {
				return false
			}
		}
		return true
	}
	others := Elements(b)
	for i, element := range Elements(a) {
		// Elements of a set that cty's order does not tell apart may stand in any order.
		if !same(element, others[i], strictly) && (strictly || !a.Type().IsSetType() || !b.HasElement(element).RawEquals(cty.True)) {
			return false
		}
	}
	return true
}

// RawEquals is cty's.
func RawEquals(a, b cty.Value) bool { return a.Type().Equals(b.Type()) && rawEquals(a, b) }

// rawEquals takes values of one type.
func rawEquals(a, b cty.Value) bool {
	if !a.HasSameMarks(b) {
		return false
	}
	a, _ = a.Unmark()
	b, _ = b.Unmark()
	switch ty := a.Type(); {
	case a.IsNull() || b.IsNull():
		return a.IsNull() == b.IsNull()
	case !a.IsKnown() || !b.IsKnown() || !a.CanIterateElements():
		return a.RawEquals(b)
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			if !rawEquals(a.GetAttr(name), b.GetAttr(name)) {
				return false
			}
		}
		return true
	case ty.IsMapType():
		return maps.EqualFunc(a.AsValueMap(), b.AsValueMap(), rawEquals)
	}
	return slices.EqualFunc(Elements(a), Elements(b), rawEquals)
}
