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

// IsWhollyKnown is cty's.
func IsWhollyKnown(v cty.Value) bool {
	v, _ = v.Unmark()
	for part := range parts(v) {
		if !IsWhollyKnown(part) {
			return false
		}
	}
	return v.IsKnown()
}

// HoldsObjects reports whether a type is an object or a collection of them, as that of nested blocks is.
func HoldsObjects(ty cty.Type) bool {
	return ty.IsObjectType() || ty.IsCollectionType() && ty.ElementType().IsObjectType()
}
