package fix

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// describes reports whether a planned value may be that of a stored object. Most imports cannot be
// read offline, so no trial would show that the block is another object's. Maps are left out, since
// each root's provider adds its own tags, and so are sets, whose elements cannot be lined up.
func describes(planned, stored cty.Value) bool {
	planned, _ = planned.Unmark()
	stored, _ = stored.Unmark()
	switch t := planned.Type(); {
	case !planned.IsKnown() || planned.IsNull() || t.IsMapType() || t.IsSetType():
		return true
	case !planned.CanIterateElements():
		return planned.RawEquals(stored)
	}
	for key, element := range planned.Elements() {
		if was := elementOf(stored, key); !describes(element, was) {
			return false
		}
	}
	return true
}

// isMixOf reports whether each known part of a value is that part of one of two others.
func isMixOf(v, a, b cty.Value) bool {
	v, _ = v.Unmark()
	if !v.IsKnown() || v.IsNull() {
		return true
	}
	if !v.CanIterateElements() {
		a, _ = a.Unmark()
		b, _ = b.Unmark()
		return v.RawEquals(a) || v.RawEquals(b)
	}
	for key, element := range v.Elements() {
		if !isMixOf(element, elementOf(a, key), elementOf(b, key)) {
			return false
		}
	}
	return true
}

// elementOf returns what a value has under a key, or null. In a set, an element is its own key.
func elementOf(v, key cty.Value) cty.Value {
	v, _ = v.Unmark()
	none := cty.NullVal(cty.DynamicPseudoType)
	if !v.IsKnown() || v.IsNull() {
		return none
	}
	if v.Type().IsSetType() {
		if slices.ContainsFunc(v.AsValueSlice(), key.RawEquals) {
			return key
		}
		return none
	}
	element, diags := hcl.Index(v, key, nil)
	if diags.HasErrors() {
		return none
	}
	return element
}

// stringsIn lists the strings and keys within a value.
func stringsIn(v cty.Value) (found []string) {
	switch v, _ = v.Unmark(); {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		found = append(found, v.AsString())
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			found = append(append(found, stringsIn(key)...), stringsIn(element)...)
		}
	}
	return found
}
