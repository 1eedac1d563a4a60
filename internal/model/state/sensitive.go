package state

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// SensitiveValues returns what the object holds at its sensitive paths, as far as that can be told
// without its schema: lists come as tuples, and maps as objects.
func (o *Object) SensitiveValues() []cty.Value {
	var whole ctyjson.SimpleJSONValue
	if len(o.Sensitive) == 0 || whole.UnmarshalJSON(o.JSON) != nil {
		return nil
	}
	var values []cty.Value
	// Thousands of paths may lead through one attribute, whose type is as long as its value.
	unwrapped := map[string]cty.Value{}
	for _, path := range o.Sensitive {
		if value, found := follow(whole.Value, path, unwrapped); found {
			values = append(values, value)
		}
	}
	return values
}

// follow remembers in unwrapped what it has found at each start of a path.
func follow(v cty.Value, path cty.Path, unwrapped map[string]cty.Value) (cty.Value, bool) {
	var start []byte
	for i, step := range path {
		start = fmt.Appendf(start, "%#v", step)
		if known, found := unwrapped[string(start)]; found {
			v = known
			continue
		}
		part, diags := hcl.ApplyPath(v, path[i:i+1], nil)
		if diags.HasErrors() {
			return cty.NilVal, false
		}
		v = withoutType(part)
		unwrapped[string(start)] = v
	}
	return v, true
}

// withoutType takes off the wrapper in which state keeps an attribute that may have any type.
func withoutType(v cty.Value) cty.Value {
	ty := v.Type()
	if !ty.IsObjectType() || len(ty.AttributeTypes()) != 2 || !ty.HasAttribute("type") || !ty.HasAttribute("value") {
		return v
	}
	text, err := ctyjson.SimpleJSONValue{Value: v.GetAttr("type")}.MarshalJSON()
	if err != nil {
		return v
	}
	if _, err := ctyjson.UnmarshalType(text); err != nil {
		return v
	}
	return v.GetAttr("value")
}
