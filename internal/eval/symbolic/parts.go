package symbolic

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
)

// Index returns an element or an attribute of a value.
func Index(v, key cty.Value) cty.Value {
	if isFailed(v) || isFailed(key) {
		return Failed
	}
	if isSymbol(v) || HasSymbols(key) {
		return Symbol("index", v, key)
	}
	element, diags := hcl.Index(v, key, nil)
	switch {
	case !diags.HasErrors():
		return element
	case isKeyed(v) && isOpaque(v): // a key that has a symbol may turn out to be this one
		return Symbol("index", v, key)
	default:
		return Failed
	}
}

// Traverse follows attributes and indexes into a value.
func Traverse(v cty.Value, steps hcl.Traversal) cty.Value {
	for _, step := range steps {
		if index, ok := step.(hcl.TraverseIndex); ok {
			v = Index(v, Of(index.Key))
		} else {
			v = Index(v, cty.StringVal(addr.StepName(step)))
		}
	}
	return v
}

// At returns the part of an argument's value that a path of its schema leads to. Nested blocks are
// evaluated without that schema, so it allows for a list where the path expects one block, and the
// reverse. Where it cannot follow the path, it returns a symbol that covers all that it has got to.
func At(v cty.Value, path cty.Path) cty.Value {
	for _, step := range path {
		var key cty.Value
		switch step := step.(type) {
		case cty.GetAttrStep:
			key = cty.StringVal(step.Name)
			if v.Type().IsTupleType() && !v.IsNull() && v.LengthInt() == 1 {
				v = v.Index(cty.Zero)
			}
		case cty.IndexStep:
			key = Of(step.Key)
		}
		if isKeyed(v) && key.RawEquals(cty.Zero) {
			continue
		}
		part := Index(v, key)
		if isFailed(part) && !isFailed(v) {
			part = Symbol("index", v, key)
		}
		v = part
	}
	return v
}

// Keys returns the set of the keys that a value gives as a for_each. It returns a count as it is.
func Keys(v cty.Value) cty.Value {
	if !isKeyed(v) {
		return v
	}
	var keys []cty.Value
	for key := range v.Elements() {
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return cty.SetValEmpty(cty.String)
	}
	return cty.SetVal(keys)
}

// Each returns each.value for one key of a for_each.
func Each(forEach cty.Value, key string) cty.Value {
	if forEach.Type().IsSetType() {
		return cty.StringVal(key)
	}
	return Index(forEach, cty.StringVal(key))
}

// Convert returns what a conversion to a type makes of a value. name tells it from other conversions.
// Those that change no string are to have an empty name.
func Convert(v cty.Value, name string, convert func(cty.Value) (cty.Value, error)) cty.Value {
	if isFailed(v) {
		return v
	}
	if isSymbol(v) && name != "" {
		return Symbol("convert "+name, v)
	}
	// This succeeds if each symbol stands where a string may.
	if converted, err := convert(v); err == nil {
		return Of(converted)
	}
	converted, err := convert(toUnknowns(v))
	if err != nil {
		return Failed
	}
	return Replace(converted, func(at cty.Path, unknown cty.Value) cty.Value {
		if unknown.Type() == cty.String || unknown.Type() == cty.DynamicPseudoType {
			return At(v, at)
		}
		if unknown.Type().IsPrimitiveType() {
			return Symbol("convert "+unknown.Type().FriendlyName(), At(v, at))
		}
		return Symbol("convert "+name, At(v, at))
	})
}
