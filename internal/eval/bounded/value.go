package bounded

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

const (
	maxValues   = 10_000_000 // elements and attributes of one value, at all depths
	maxText     = 256 << 20  // bytes in all the strings of one value
	maxExponent = 1 << 16    // binary exponent of a number

	// These three stop a value that doubles from line to line seconds before the first two would.
	maxLength  = 1_000_000 // elements of one collection
	maxString  = 100 << 20 // bytes of one string, which leaves room for the largest file in base64
	maxRepeats = 10_000    // how many times larger a value is than its distinct parts

	// worthKeeping is the size of the smallest part whose size is remembered.
	worthKeeping = 16
)

var (
	errManyValues = overLimit("a value has more than %d elements", maxValues)
	errLongText   = overLimit("a value has more than %d MiB of text", maxText>>20)
	errLongNumber = overLimit("a number has too many digits")
	errLongList   = overLimit("a collection has more than %d elements", maxLength)
	errLongString = overLimit("a string is longer than %d MiB", maxString>>20)
	errRepeats    = overLimit("a value repeats its parts more than %d times over", maxRepeats)
)

// CheckNumber refuses a number such as 1e999999999, which is small until it is written out.
func CheckNumber(v cty.Value) error {
	if v.Type() != cty.Number || !v.IsKnown() || v.IsNull() {
		return nil
	}
	v, _ = v.Unmark()
	if exponent := v.AsBigFloat().MantExp(nil); max(exponent, -exponent) > maxExponent {
		return errLongNumber
	}
	return nil
}

// Check refuses a value that is too large to walk or to write out. Values share their parts, so
// forty lines of the form b = [a, a] make one of a trillion elements in no memory at all.
func Check(v cty.Value) error { return new(size).add(v) }

// Evaluate returns the value of an expression, or refuses it as Check does.
func Evaluate(expr hcl.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := expr.Value(ctx)
	if err := Check(value); err != nil {
		return cty.DynamicVal, hcl.Diagnostics{Refusal(err, expr.Range().Ptr())}
	}
	return value, diags
}

// An extent counts a shared part each time that it occurs.
type extent struct{ values, text int }

// A size measures values in time that grows only with their distinct parts.
type size struct {
	extent
	visited int
	known   map[Storage]extent
}

// add stops at the first limit that is passed.
func (s *size) add(v cty.Value) error {
	s.values++
	s.visited++
	if v.IsKnown() && !v.IsNull() {
		if err := s.addContent(v); err != nil {
			return err
		}
	}
	switch {
	case s.values > maxValues:
		return errManyValues
	case s.text > maxText:
		return errLongText
	case s.values/maxRepeats > s.visited:
		return errRepeats
	}
	return nil
}

func (s *size) addContent(v cty.Value) error {
	v, _ = v.Unmark()
	switch {
	case v.Type() == cty.String:
		s.text += len(v.AsString())
		if len(v.AsString()) > maxString {
			return errLongString
		}
		return nil
	case !v.CanIterateElements():
		return CheckNumber(v)
	}
	switch length := v.LengthInt(); {
	case length > maxLength:
		return errLongList
	case v.Type().IsSetType(): // making it has hashed all that it holds
		s.values, s.visited = s.values+length, s.visited+length
		return nil
	}
	if s.known != nil {
		if part, seen := s.known[StorageOf(v)]; seen {
			s.extent = extent{s.values + part.values, s.text + part.text}
			return nil
		}
	}
	before := s.extent
	if err := s.addElements(v); err != nil {
		return err
	}
	if s.values-before.values >= worthKeeping {
		s.keep(StorageOf(v), extent{s.values - before.values, s.text - before.text})
	}
	return nil
}

// addElements avoids cty's iterator for an object, where it would sort.
func (s *size) addElements(v cty.Value) error {
	if ty := v.Type(); ty.IsObjectType() {
		for name := range ty.AttributeTypes() {
			if err := s.add(v.GetAttr(name)); err != nil {
				return err
			}
		}
		return nil
	}
	for _, element := range v.Elements() {
		if err := s.add(element); err != nil {
			return err
		}
	}
	return nil
}

func (s *size) keep(part Storage, measured extent) {
	if part == (Storage{}) {
		return
	}
	if s.known == nil {
		s.known = map[Storage]extent{}
	}
	s.known[part] = measured
}
