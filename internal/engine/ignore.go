package engine

import (
	"github.com/zclconf/go-cty/cty"
)

// ignoreChanges puts the prior value back wherever ignore_changes says. Both values are unmarked. A
// configuration gets no value for an attribute that only the provider may set.
func (s *subject) ignoreChanges(prior, value cty.Value, isConfig bool) cty.Value {
	switch {
	case prior.IsNull():
		return value
	case s.decl.IgnoreAll && !isConfig:
		return prior
	case s.decl.IgnoreAll:
		block := s.node.schema().Block
		config, _ := cty.Transform(prior, func(path cty.Path, v cty.Value) (cty.Value, error) {
			if attr := block.AttributeAt(path); attr != nil && attr.Computed && !attr.Optional {
				return cty.NullVal(v.Type()), nil
			}
			return v, nil
		})
		return config
	}
	for _, traversal := range s.decl.Ignore {
		value = restore(value, prior, pathOf(traversal))
	}
	return value
}

// restore copies what is at a path from prior to value. The path must exist on both sides, strictly,
// except for a last key into a map, whose absence is copied as well.
func restore(value, prior cty.Value, path cty.Path) cty.Value {
	key := cty.NilVal
	if index, ok := path[len(path)-1].(cty.IndexStep); ok && index.Key.Type() == cty.String {
		key, path = index.Key, path[:len(path)-1]
	}
	old, oldErr := path.Apply(prior)
	current, currentErr := path.Apply(value)
	if oldErr != nil || currentErr != nil || equal(old, current) {
		return value
	}
	if current.Type().IsMapType() {
		if !current.IsKnown() {
			return value
		}
		if key != cty.NilVal {
			old = restoreKey(current, old, key.AsString())
		}
	}
	restored, _ := cty.Transform(value, func(at cty.Path, v cty.Value) (cty.Value, error) {
		if at.Equals(path) {
			return old, nil
		}
		return v, nil
	})
	return restored
}

func restoreKey(current, old cty.Value, key string) cty.Value {
	elements := map[string]cty.Value{}
	if !current.IsNull() && current.LengthInt() > 0 {
		elements = current.AsValueMap()
	}
	delete(elements, key)
	if !old.IsNull() && (old.Type().IsMapType() || old.Type().IsObjectType()) {
		if element, ok := old.AsValueMap()[key]; ok {
			elements[key] = element
		}
	}
	switch {
	case len(elements) > 0 && cty.CanMapVal(elements):
		return cty.MapVal(elements)
	case len(elements) > 0 || current.IsNull():
		return current
	default:
		return cty.MapValEmpty(current.Type().ElementType())
	}
}
