package verify

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
)

// same compares a value with one that may come from a JSON plan, in which every collection is an
// object or a tuple. Marks do not count, and any two unknowns are the same.
func same(own, other cty.Value) bool {
	own, _ = own.Unmark()
	other, _ = other.Unmark()
	switch {
	case !own.IsKnown() || !other.IsKnown():
		return own.IsKnown() == other.IsKnown()
	case own.IsNull() || other.IsNull():
		return own.IsNull() == other.IsNull()
	case own.Type() == cty.Number && other.Type() == cty.Number: // JSON has only the digits that the precision needs
		return own.RawEquals(other) || own.AsBigFloat().Text('e', -1) == other.AsBigFloat().Text('e', -1)
	case !own.CanIterateElements() || !other.CanIterateElements():
		return own.RawEquals(other)
	case isKeyed(own) || isKeyed(other):
		return isKeyed(own) && isKeyed(other) && len(differingKeys(own, other)) == 0
	case !own.Type().IsSetType():
		return slices.EqualFunc(own.AsValueSlice(), other.AsValueSlice(), same)
	}
	unmatched := other.AsValueSlice()
	for _, element := range own.AsValueSlice() {
		i := slices.IndexFunc(unmatched, func(candidate cty.Value) bool { return same(element, candidate) })
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return len(unmatched) == 0
}

func isKeyed(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

// members returns those of an object or a map, and nil for any other value.
func members(v cty.Value) map[string]cty.Value {
	if v, _ = v.Unmark(); v.IsNull() || !v.IsKnown() || !isKeyed(v) {
		return nil
	}
	return v.AsValueMap()
}

// differingKeys lists, in order, where two objects or maps differ. An absent member counts as null.
func differingKeys(own, other cty.Value) (keys []string) {
	left, right := members(own), members(other)
	for key, value := range left {
		if !same(value, right[key]) {
			keys = append(keys, key)
		}
	}
	for key, value := range right {
		if _, both := left[key]; !both && !value.IsNull() {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// sameFate reports whether two changes do the same to an object, whatever their values.
func sameFate(a, b *plan.Change) bool {
	return a.Action == b.Action && (a.Importing == nil) == (b.Importing == nil) && (a.MovedFrom == nil) == (b.MovedFrom == nil)
}

// sameResult reports whether two of planls's own results for a block say the same.
func sameResult(a, b *plan.Resource) bool {
	return a.Counts == b.Counts && a.Stale == b.Stale && slices.Equal(a.Gaps, b.Gaps) &&
		slices.EqualFunc(a.Changes, b.Changes, func(a, b *plan.Change) bool {
			return plan.CompareChanges(a, b) == 0 && sameFate(a, b) && a.Maybe == b.Maybe && same(a.After, b.After)
		})
}
