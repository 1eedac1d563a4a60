package values

import "github.com/zclconf/go-cty/cty"

// WithAttribute returns an object in which one attribute has another value. The object is known, unmarked and not null.
func WithAttribute(object cty.Value, name string, value cty.Value) cty.Value {
	attributes := object.AsValueMap()
	attributes[name] = value
	return cty.ObjectVal(attributes)
}
