package secret

import "github.com/zclconf/go-cty/cty"

// CopiedIn reports whether any string, key, number or map within a value is a copy of a secret.
func (s *Set) CopiedIn(v cty.Value) bool {
	v, _ = v.Unmark()
	switch {
	case s.Empty() || v.IsNull() || !v.IsKnown():
	case v.Type() == cty.String:
		return s.RevealedBy(v.AsString())
	case v.Type() == cty.Number:
		digits := v.AsBigFloat().Text('f', -1)
		return len(digits) >= minEmbedded && s.Has(digits)
	case v.CanIterateElements():
		keyed := v.Type().IsMapType() || v.Type().IsObjectType()
		for key, element := range v.Elements() {
			if keyed && s.RevealedBy(key.AsString()) || s.CopiedIn(element) {
				return true
			}
		}
		return keyed && s.isBareMap(v)
	}
	return false
}

// isBareMap reports whether a map that holds no secret is still a copy of a sensitive one, as one of
// numbers can be. With other text in it, it only has the same keys.
func (s *Set) isBareMap(v cty.Value) bool {
	if !s.maps {
		return false
	}
	var entries Print
	for key, element := range v.Elements() {
		element, _ = element.Unmark()
		if element.IsKnown() && !element.IsNull() && element.Type() == cty.String && element.AsString() != "" {
			return false
		}
		entries.Add(key.AsString(), element)
	}
	return s.HasMap(entries)
}
