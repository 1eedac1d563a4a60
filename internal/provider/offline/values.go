package offline

import (
	"github.com/zclconf/go-cty/cty"
)

// attribute returns an attribute of an object, or null if there is no such thing.
func attribute(object cty.Value, name string) cty.Value {
	if object.IsNull() || !object.Type().IsObjectType() || !object.Type().HasAttribute(name) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return object.GetAttr(name)
}

// text returns a string attribute, or "" unless it has a known value.
func text(object cty.Value, name string) string {
	if value := attribute(object, name); value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
		return value.AsString()
	}
	return ""
}

// elements returns those of a collection, or none unless it is known.
func elements(v cty.Value) []cty.Value {
	if v.IsNull() || !v.IsKnown() || !v.CanIterateElements() {
		return nil
	}
	return v.AsValueSlice()
}
