package terragrunt

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// A value is what an attribute, or an item of one, evaluates to.
type value struct {
	cty.Value
	// failed says that the Value is only a placeholder, after an error that has been reported.
	failed bool
	// at is the name of the attribute or the item.
	at source.Range
}

func failure(at source.Range) *value { return &value{Value: cty.DynamicVal, failed: true, at: at} }

// with returns another value in the same place.
func (v *value) with(other cty.Value) *value { return &value{Value: other, failed: v.failed, at: v.at} }

// These marks do not leave the package.
type (
	// pendingMark is on an unknown that is not missing: it will be known once another unit is applied.
	pendingMark struct{}
	// quietMark is on what may well be a secret, though nothing says so. Hovers do not show it.
	quietMark struct{}
)

func gapsIn(marks cty.ValueMarks) []plan.Gap {
	found := map[plan.Gap]bool{}
	for mark := range marks {
		if gap, ok := mark.(plan.Gap); ok {
			found[gap] = true
		}
	}
	return sortedGaps(found)
}

func sortedGaps(gaps map[plan.Gap]bool) []plan.Gap {
	return slices.SortedFunc(maps.Keys(gaps), func(a, b plan.Gap) int { return strings.Compare(a.String(), b.String()) })
}

// whyUnknown explains in sentences why a value is not wholly known.
func whyUnknown(v cty.Value) string {
	_, all := v.UnmarkDeep()
	gaps := gapsIn(all)
	if len(gaps) == 0 {
		return "It is not known until Terragrunt runs, or until another unit is applied."
	}
	return strings.TrimSpace(gaps[0].String() + ". " + gaps[0].Remedy)
}

// transform is cty.Transform for a change that cannot fail.
func transform(v cty.Value, change func(cty.Value) cty.Value) cty.Value {
	changed, _ := cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) { return change(part), nil })
	return changed
}

// markUnknowns marks each unknown that has no mark of its own to explain it.
func markUnknowns(v cty.Value, marks cty.ValueMarks) cty.Value {
	if len(marks) == 0 || v.IsWhollyKnown() {
		return v
	}
	return transform(v, func(part cty.Value) cty.Value {
		if part.IsKnown() || part.HasMark(pendingMark{}) || len(gapsIn(part.Marks())) > 0 {
			return part
		}
		return part.WithMarks(marks)
	})
}

// keepGaps takes off a value every mark but those of what is missing.
func keepGaps(v cty.Value) cty.Value {
	if !v.ContainsMarked() {
		return v
	}
	return transform(v, func(part cty.Value) cty.Value {
		part, marks := part.Unmark()
		for _, gap := range gapsIn(marks) {
			part = part.Mark(gap)
		}
		return part
	})
}

func isMapping(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

// throughJSON returns a value as it is after Terragrunt has passed it through JSON, which knows only
// objects, tuples and one kind of null. Marks stay where they are.
func throughJSON(v cty.Value) cty.Value {
	v, marks := v.Unmark()
	switch {
	case v.IsNull():
		v = cty.NullVal(anyType)
	case v.Type().IsPrimitiveType():
	case !v.IsKnown() || v.Type().IsSetType() && !v.IsWhollyKnown():
		v = cty.DynamicVal
	case isMapping(v):
		members := v.AsValueMap()
		for name, member := range members {
			members[name] = throughJSON(member)
		}
		v = cty.ObjectVal(members)
	default:
		elements := v.AsValueSlice()
		for i, element := range elements {
			elements[i] = throughJSON(element)
		}
		v = cty.TupleVal(elements)
	}
	return v.WithMarks(marks)
}

// membersOf returns the members of a known map or object, which may be null, each with the marks of the whole.
func membersOf(v cty.Value) map[string]cty.Value {
	v, marks := v.Unmark()
	members := map[string]cty.Value{}
	if !v.IsNull() {
		for name, member := range v.Elements() {
			members[name.AsString()] = member.WithMarks(marks)
		}
	}
	return members
}

// mergeDeeply lays one value over another, both of which have been through JSON. Objects are merged.
// Tuples are joined if join is set. Otherwise the upper value wins, but ok is false where Terragrunt
// fails: when it is to join a tuple to something else.
func mergeDeeply(lower, upper cty.Value, join bool) (merged cty.Value, ok bool) {
	under, underMarks := lower.Unmark()
	over, overMarks := upper.Unmark()
	switch {
	case over.IsNull() || under.IsNull() || over.Type().IsPrimitiveType():
		return upper, true
	case !over.IsKnown() && under.Type().IsPrimitiveType():
		return upper, true
	case !over.IsKnown() || !under.IsKnown():
		return cty.DynamicVal.WithMarks(underMarks, overMarks), true
	case isMapping(over) && isMapping(under):
		members := membersOf(lower)
		for name, member := range membersOf(upper) {
			if below, both := members[name]; both {
				if member, ok = mergeDeeply(below, member, join); !ok {
					return cty.DynamicVal, false
				}
			}
			members[name] = member
		}
		return cty.ObjectVal(members), true
	case isMapping(over) || !join:
		return upper, true
	case !under.Type().IsTupleType():
		return cty.DynamicVal, false
	default:
		return cty.TupleVal(slices.Concat(under.AsValueSlice(), over.AsValueSlice())).WithMarks(underMarks, overMarks), true
	}
}
