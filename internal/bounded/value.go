package bounded

import "github.com/zclconf/go-cty/cty"

const (
	maxValues   = 10_000_000 // elements and attributes of one value, at all depths
	maxText     = 256 << 20  // bytes in all the strings of one value
	maxExponent = 1 << 16    // binary exponent of a number
)

var (
	errManyValues = overLimit("a value has more than %d elements", maxValues)
	errLongText   = overLimit("a value has more than %d MiB of text", maxText>>20)
	errLongNumber = overLimit("a number has too many digits")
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

type size struct{ values, text int }

// add stops at the limit. It avoids cty's iterators where they would sort.
func (s *size) add(v cty.Value) error {
	if s.values++; s.values > maxValues {
		return errManyValues
	}
	if !v.IsKnown() || v.IsNull() {
		return nil
	}
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case ty == cty.String:
		if s.text += len(v.AsString()); s.text > maxText {
			return errLongText
		}
	case ty.IsSetType(): // making it has hashed all that it holds
		s.values += v.LengthInt()
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			if err := s.add(v.GetAttr(name)); err != nil {
				return err
			}
		}
	case v.CanIterateElements():
		for it := v.ElementIterator(); it.Next(); {
			_, element := it.Element()
			if err := s.add(element); err != nil {
				return err
			}
		}
	}
	return CheckNumber(v)
}
