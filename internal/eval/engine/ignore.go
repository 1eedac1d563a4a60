package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
)

// ignoreChanges puts the prior value back wherever ignore_changes says. Both values are unmarked. A
// configuration gets no value for an attribute that only the provider may set.
func (s *resourceEval) ignoreChanges(prior, value cty.Value, isConfig bool) cty.Value {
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
		value = restore(value, prior, addr.PathOf(traversal))
	}
	return value
}

// ignoreSensitivity returns the sensitive paths of the configuration once ignore_changes has been
// applied: what it restores is as sensitive as it was.
func (s *resourceEval) ignoreSensitivity(prior cty.Value, stored []cty.Path) []cty.Path {
	sensitive := marks.Paths(s.marked, marks.Sensitive)
	switch {
	case prior.IsNull():
		return sensitive
	case s.decl.IgnoreAll:
		return slices.Clone(stored)
	}
	for _, traversal := range s.decl.Ignore {
		site, ok := findIgnored(s.config, prior, addr.PathOf(traversal))
		if !ok {
			continue
		}
		path := site.path
		if site.key != cty.NilVal {
			path = path.Index(site.key)
		}
		sensitive = slices.DeleteFunc(sensitive, func(at cty.Path) bool { return at.HasPrefix(path) })
		for _, at := range stored {
			if at.HasPrefix(path) {
				sensitive = append(sensitive, at)
			} else if path.HasPrefix(at) && site.key == cty.NilVal { // it is taken out of something sensitive
				sensitive = append(sensitive, path)
			}
		}
	}
	return sensitive
}

// An ignored is the part of an object that one entry of ignore_changes names.
type ignored struct {
	path         cty.Path
	old, current cty.Value
	// key is set if only that element of the map at path is meant.
	key cty.Value
}

// findIgnored follows a path, which must exist on both sides, strictly, except for a last key into
// a map. It reports false if there is nothing to restore.
func findIgnored(value, prior cty.Value, path cty.Path) (ignored, bool) {
	site := ignored{path: path}
	if index, ok := path[len(path)-1].(cty.IndexStep); ok && index.Key.Type() == cty.String {
		site.key = index.Key
		site.path = path[:len(path)-1]
	}
	var oldErr, currentErr error
	site.old, oldErr = site.path.Apply(prior)
	site.current, currentErr = site.path.Apply(value)
	if oldErr != nil || currentErr != nil {
		return site, false
	}
	if !site.current.Type().IsMapType() {
		site.key = cty.NilVal
		return site, true
	}
	return site, site.current.IsKnown()
}

// restore copies what is at a path from prior to value. The absence of a map's key is copied too.
func restore(value, prior cty.Value, path cty.Path) cty.Value {
	site, ok := findIgnored(value, prior, path)
	if !ok || site.old.RawEquals(site.current) {
		return value
	}
	if site.key != cty.NilVal {
		site.old = restoreKey(site.current, site.old, site.key.AsString())
	}
	restored, _ := cty.Transform(value, func(at cty.Path, v cty.Value) (cty.Value, error) {
		if at.Equals(site.path) {
			return site.old, nil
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
