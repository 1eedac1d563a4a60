package state

import (
	"encoding/json"
	"maps"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Decode returns the object's attributes without its provider's help. It leaves out those that the
// type no longer has, and reports false if the rest do not fit.
func (o *Object) Decode(ty cty.Type) (cty.Value, bool) {
	if o.JSON == nil {
		return cty.NilVal, false
	}
	value, err := ctyjson.Unmarshal(o.JSON, ty)
	var attrs map[string]json.RawMessage
	if err != nil && json.Unmarshal(o.JSON, &attrs) == nil {
		maps.DeleteFunc(attrs, func(name string, _ json.RawMessage) bool { return !ty.HasAttribute(name) })
		text, _ := json.Marshal(attrs) // it was JSON a moment ago
		value, err = ctyjson.Unmarshal(text, ty)
	}
	return value, err == nil && !value.IsNull()
}
