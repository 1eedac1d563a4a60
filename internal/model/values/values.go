// Package values walks cty values at less cost than cty's own methods, with the same results.
//
// cty sorts a set each time that it is read, and hashes both elements anew for each comparison. It also
// sorts the names of an object, and builds a path to each part. The walks here do without what they can.
package values

import (
	"iter"

	"github.com/zclconf/go-cty/cty"
)

// parts yields what is directly inside an unmarked value, in no order.
func parts(v cty.Value) iter.Seq[cty.Value] {
	return func(yield func(cty.Value) bool) {
		switch ty := v.Type(); {
		case ty.IsPrimitiveType() || !v.IsKnown() || v.IsNull():
		case ty.IsObjectType():
			for name := range ty.AttributeTypes() {
				if !yield(v.GetAttr(name)) {
					return
				}
			}
		case v.CanIterateElements():
			for _, element := range Elements(v) {
				if !yield(element) {
					return
				}
			}
		}
	}
}

// Any reports whether a test holds for an unmarked value or for anything inside it.
func Any(v cty.Value, test func(cty.Value) bool) bool {
	if test(v) {
		return true
	}
	for part := range parts(v) {
		if Any(part, test) {
			return true
		}
	}
	return false
}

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

// Identical reports whether two unmarked values are wholly known, and alike in every way that could
// show. That includes the precision of their numbers, which cty's own comparisons ignore.
func Identical(a, b cty.Value) bool { return a.Type().Equals(b.Type()) && identical(a, b) }

// identical takes values of one type.
func identical(a, b cty.Value) bool {
	switch ty := a.Type(); {
	case !a.IsKnown() || !b.IsKnown():
		return false
	case a.IsNull() || b.IsNull():
		return a.IsNull() == b.IsNull()
	case ty == cty.Number:
		x, y := a.AsBigFloat(), b.AsBigFloat()
		return x.Cmp(y) == 0 && x.Prec() == y.Prec() && x.Signbit() == y.Signbit()
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			if !identical(a.GetAttr(name), b.GetAttr(name)) {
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
			if b.HasIndex(key).False() || !identical(element, b.Index(key)) {
				return false
			}
		}
		return true
	}
	others := Elements(b)
	for i, element := range Elements(a) {
		if !identical(element, others[i]) {
			return false
		}
	}
	return true
}
