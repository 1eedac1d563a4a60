package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// The legacy SDK stores some sets of blocks otherwise than they are configured, and then plans a change after every
// apply. To show that, a set with something missing keeps all that is configured, if its elements can be told apart.

// maxPaired is the most elements of a set that are paired with the stored ones.
const maxPaired = 32

// filledFrom returns an unmarked value with its unknowns taken from a stored one of the same type. Where the parts
// of the two cannot be paired, it returns the stored one.
func filledFrom(v, stored cty.Value) cty.Value {
	ty := v.Type()
	switch {
	case v.IsWhollyKnown():
		return v
	case !v.IsKnown() || stored.IsNull() || !ty.Equals(stored.Type()) || v.LengthInt() != stored.LengthInt():
		return stored
	case ty.IsObjectType():
		attributes := v.AsValueMap()
		for name, attribute := range attributes {
			attributes[name] = filledFrom(attribute, stored.GetAttr(name))
		}
		return cty.ObjectVal(attributes)
	case !ty.IsListType() && !ty.IsSetType() || !ty.ElementType().IsObjectType():
		return stored
	}
	elements, partners := v.AsValueSlice(), stored.AsValueSlice()
	if ty.IsSetType() {
		partners = paired(elements, partners)
	}
	if partners == nil {
		return stored
	}
	for i := range elements {
		elements[i] = filledFrom(elements[i], partners[i])
	}
	if ty.IsListType() {
		return cty.ListVal(elements)
	}
	return cty.SetVal(elements)
}

// paired returns the stored element for each configured one, or nil unless there is only one way to pair them.
func paired(elements, stored []cty.Value) []cty.Value {
	if len(elements) > maxPaired {
		return nil
	}
	candidates := make([][]int, len(elements))
	for i, element := range elements {
		for j, other := range stored {
			if agrees(knownPart(element), other) {
				candidates[i] = append(candidates[i], j)
			}
		}
	}
	partners := make([]cty.Value, len(elements))
	for range elements {
		next := slices.IndexFunc(candidates, func(left []int) bool { return len(left) == 1 })
		if next < 0 {
			return nil
		}
		taken := candidates[next][0]
		partners[next] = stored[taken]
		for i := range candidates {
			candidates[i] = slices.DeleteFunc(candidates[i], func(j int) bool { return j == taken })
		}
	}
	return partners
}

// knownPart returns an object without the attributes that hold an unknown.
func knownPart(object cty.Value) cty.Value {
	if !object.IsKnown() || object.IsNull() {
		return cty.NullVal(object.Type())
	}
	attributes := object.AsValueMap()
	for name, attribute := range attributes {
		if !attribute.IsWhollyKnown() {
			attributes[name] = cty.NullVal(attribute.Type())
		}
	}
	return cty.ObjectVal(attributes)
}
