package engine

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/values"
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

// fillBesideDynamic fills in each set of blocks at some paths that is unknown as a whole, since one dynamic block lacks its
// for_each. The other blocks are kept as configured, and the stored elements that are left stand in for the dynamic one.
func (s *resourceEval) fillBesideDynamic(stored cty.Value, paths []cty.Path) {
	countable := sync.OnceValue(func() cty.Value { return unmarked(s.node.schema().Block.DecodeCountable(s.decl.Body, s.scope)) })
	for _, path := range paths {
		if len(path) != 1 {
			continue
		}
		step, _ := path[0].(cty.GetAttrStep)
		whole, old := s.config.GetAttr(step.Name), stored.GetAttr(step.Name)
		if whole.IsKnown() || !whole.Type().IsSetType() || !values.HoldsObjects(whole.Type()) || isBlank(old) {
			continue
		}
		known := countable().GetAttr(step.Name)
		if !known.IsKnown() || isBlank(known) {
			continue
		}
		elements, filled := known.AsValueSlice(), old.AsValueSlice()
		for i, partner := range paired(elements, old.AsValueSlice()) {
			filled[slices.IndexFunc(filled, partner.RawEquals)] = filledFrom(elements[i], partner)
		}
		arguments := s.config.AsValueMap()
		arguments[step.Name] = cty.SetVal(filled)
		s.config = cty.ObjectVal(arguments)
	}
}

// paired returns the stored element for each configured one, or nil unless there is only one way to pair them.
func paired(elements, stored []cty.Value) []cty.Value {
	if len(elements) > maxPaired {
		return nil
	}
	fits := func(element, other cty.Value) bool { return agrees(knownPart(element), other) }
	if partners := pairedBy(fits, elements, stored); partners != nil {
		return partners
	}
	return pairedBy(func(element, other cty.Value) bool {
		return fits(element, other) && emptyBlocks(element) <= emptyBlocks(other)
	}, elements, stored)
}

func pairedBy(fits func(element, other cty.Value) bool, elements, stored []cty.Value) []cty.Value {
	candidates := make([][]int, len(elements))
	for i, element := range elements {
		for j, other := range stored {
			if fits(element, other) {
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

// emptyBlocks counts the objects within a value in which nothing is set. Those agree with any other, and would pair with it.
func emptyBlocks(v cty.Value) (count int) {
	isSet := func(member cty.Value) bool { return !isBlank(member) }
	for _, part := range cty.DeepValues(v) {
		if part.Type().IsObjectType() && part.IsKnown() && !part.IsNull() && !slices.ContainsFunc(part.AsValueSlice(), isSet) {
			count++
		}
	}
	return count
}

// unsteadySets lists the sets of blocks that the provider changes with no edit, and in which the state stands in
// for something missing. The stand-in may hide a part of such a change.
func (s *resourceEval) unsteadySets(prior cty.Value) (paths []cty.Path) {
	for _, path := range gapPaths(s.marked) {
		if len(path) != 1 {
			continue
		}
		step, _ := path[0].(cty.GetAttrStep)
		old := prior.GetAttr(step.Name)
		if old.Type().IsSetType() && values.HoldsObjects(old.Type()) && !equal(s.inPlace.GetAttr(step.Name), old) &&
			emptyBlocks(s.config.GetAttr(step.Name)) > 0 && s.Baseline != nil && !s.isEdited(step.Name) {
			paths = append(paths, path)
		}
	}
	return paths
}
