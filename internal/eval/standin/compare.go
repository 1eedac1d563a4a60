package standin

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/symbolic"
	"planls/internal/model/values"
)

// A Difference says how a configuration differs from the one that an object was made up from.
type Difference struct {
	// Sure says that some part differs whatever the stand-ins stand for.
	Sure bool
	// Doubts are the parts that differ only if two values do, of which at least one is not known.
	Doubts []cty.Path
	// Unordered are the sets that differ, and whose elements may be in another order than their stand-ins give them.
	Unordered []cty.Path
	// hasUncountedBlocks says that one of the doubts is nested blocks whose number is not known.
	hasUncountedBlocks bool
}

// InDoubt reports whether a path leads to, into or around one of the doubts.
func (d Difference) InDoubt(path cty.Path) bool {
	return slices.ContainsFunc(d.Doubts, func(doubt cty.Path) bool { return doubt.HasPrefix(path) || path.HasPrefix(doubt) })
}

// Compare returns the configuration to send in place of now, so that the provider sees each possible change as one.
// Was is the configuration that the object was made up from.
func Compare(now, was, object *Value) (*Value, Difference) {
	var d Difference
	return d.compare(now, was, object, nil), d
}

// Same reports whether two values are certain to be equal.
func Same(a, b *Value) bool {
	return a.sent.RawEquals(b.sent) && (a.kind == known && b.kind == known || symbolic.Same(a.Symbols(), b.Symbols()))
}

// compare takes nil for a part that the earlier configuration or the object lacks.
func (d *Difference) compare(now, was, held *Value, at cty.Path) *Value {
	switch {
	case was != nil && Same(now, was):
		return now
	case was == nil || now.kind == pending:
		return d.add(now, at, false)
	case held != nil && held.kind == computed && !now.open.IsNull(): // it may be set to just what the provider chose
		return d.doubt(now, held, at)
	case (now.isStandIn() || was.isStandIn()) && !differSurely(now, was):
		return d.doubt(now, was, at)
	case !hasElements(now.open) || !hasElements(was.open):
		return d.add(now, at, false)
	case now.open.Type().IsSetType():
		return d.compareSets(now, was, at)
	}
	nowPart, wasPart, heldPart := now.partsByKey(), was.partsByKey(), held.partsByKey()
	d.Sure = d.Sure || now.open.LengthInt() != was.open.LengthInt()
	return mapParts(now.open, func(_ int, key, _ cty.Value) *Value {
		if now.open.Type().IsObjectType() {
			return d.compare(nowPart(key), wasPart(key), heldPart(key), at.GetAttr(key.AsString()))
		}
		return d.compare(nowPart(key), wasPart(key), heldPart(key), at.Index(key))
	})
}

// compareSets pairs off in order the elements that only one side has. A doubt about one is about the whole set.
func (d *Difference) compareSets(now, was *Value, at cty.Path) *Value {
	keys, parts := now.elements()
	_, gone := was.elements()
	gone = slices.Clone(gone)
	var added []int
	for i, part := range parts {
		if twin := slices.IndexFunc(gone, func(other *Value) bool { return Same(part, other) }); twin >= 0 {
			gone = slices.Delete(gone, twin, twin+1)
		} else {
			added = append(added, i)
		}
	}
	if len(parts) > 1 && was.kind == container {
		d.Unordered = append(d.Unordered, at)
	}
	compared := &Value{keys: keys, parts: slices.Clone(parts)}
	if len(added) != len(gone) {
		d.Sure = true
		for _, i := range added {
			compared.parts[i] = d.add(parts[i], at, true)
		}
		return compared.seal(now.open)
	}
	var within Difference
	for j, i := range added {
		compared.parts[i] = within.compare(parts[i], gone[j], nil, nil)
	}
	d.Sure = d.Sure || within.Sure
	if len(within.Doubts) > 0 && (!within.Sure || within.hasUncountedBlocks) {
		d.hasUncountedBlocks = d.hasUncountedBlocks || within.hasUncountedBlocks
		d.Doubts = append(d.Doubts, at)
	}
	return compared.seal(now.open)
}

// add notes a part that is new. Nested blocks in it whose number is not known are a doubt, since their stand-in
// is empty and would hide what they hold. A doubt within a set is about the whole set.
func (d *Difference) add(now *Value, at cty.Path, inSet bool) *Value {
	d.Sure = true
	ty := now.open.Type()
	if now.isStandIn() && values.HoldsObjects(ty) {
		return d.doubt(now, now, at)
	} else if now.kind != container {
		return now
	}
	added := &Value{keys: now.keys}
	for i, key := range now.keys {
		switch {
		case inSet || ty.IsSetType():
			added.parts = append(added.parts, d.add(now.parts[i], at, true))
		case ty.IsObjectType():
			added.parts = append(added.parts, d.add(now.parts[i], at.GetAttr(key.AsString()), false))
		default:
			added.parts = append(added.parts, d.add(now.parts[i], at.Index(key), false))
		}
	}
	return added.seal(now.open)
}

// doubt notes a part that may differ, and withholds it unless what is sent and what is shown both tell so.
func (d *Difference) doubt(now, was *Value, at cty.Path) *Value {
	d.Doubts = append(d.Doubts, at)
	d.hasUncountedBlocks = d.hasUncountedBlocks || values.HoldsObjects(now.open.Type())
	if now.isTelling() && !now.Shown(false).RawEquals(was.Shown(false)) && (!isBlank(now.sent) || !isBlank(was.sent)) {
		return now
	}
	withheld := *now
	withheld.sent, withheld.withheld = cty.UnknownVal(now.open.Type()), true
	if now.kind == container {
		withheld.kind, withheld.open = pending, withheld.sent
	}
	return &withheld
}

// isTelling reports whether a value says more than that it is some stand-in.
func (v *Value) isTelling() bool {
	if !v.isStandIn() {
		return true
	}
	if !isText(v.sent) {
		return false
	}
	name, alone := nameOf(v.sent.AsString())
	return name != "" || !alone
}

// differSurely reports whether two parts, of which one or both are stand-ins, cannot be equal.
func differSurely(now, was *Value) bool {
	switch {
	case now.isIdentity() || was.isIdentity():
		return now.open.IsNull() || was.open.IsNull() || now.isIdentity() && was.isIdentity() && !sameObject(now, was)
	case !now.isStandIn() || !was.isStandIn() || !isText(now.sent) || !isText(was.sent):
		return false
	}
	// The same stand-ins have other text around them.
	a, b := now.sent.AsString(), was.sent.AsString()
	distinct := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(spelled.FindAllString(text, -1))))
	}
	return a != b && slices.Equal(distinct(a), distinct(b))
}

// isIdentity reports whether a value stands in for the id or the ARN of a managed object, which no other object has.
func (v *Value) isIdentity() bool { return v.identified() != "" }

func (v *Value) identified() (object string) {
	if !v.isStandIn() || !isText(v.sent) {
		return ""
	}
	name, _ := nameOf(v.sent.AsString())
	dot := strings.LastIndex(name, ".")
	if dot < 0 || name[dot:] != ".id" && name[dot:] != ".arn" || !strings.Contains(name[:dot], ".") || strings.HasPrefix(name, "data.") {
		return ""
	}
	return name[:dot]
}

// sameObject also holds for objects of two types, since one that belongs to another often has its id.
func sameObject(a, b *Value) bool {
	return a.identified() == b.identified() || typeIn(a.identified()) != typeIn(b.identified())
}

// typeIn returns the resource type in an instance's address.
func typeIn(address string) string {
	words := strings.Split(instanceKeys.ReplaceAllString(address, ""), ".")
	return words[max(0, len(words)-2)]
}
