package schema

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// present reports whether v is known and not null.
func present(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

// field returns a member of an object. The members of a null or unknown object are null or unknown.
func (m *member) field(object cty.Value) cty.Value {
	switch {
	case !object.IsKnown():
		return cty.UnknownVal(m.typ)
	case object.IsNull():
		return cty.NullVal(m.typ)
	default:
		return object.GetAttr(m.name)
	}
}

// elementAt returns the element of a list, tuple, map or object that has the given key. A null or
// unknown collection has none.
func elementAt(collection, key cty.Value) (cty.Value, bool) {
	if !present(collection) {
		return cty.NilVal, false
	}
	if collection.Type().IsObjectType() {
		if key.Type() != cty.String || !collection.Type().HasAttribute(key.AsString()) {
			return cty.NilVal, false
		}
		return collection.GetAttr(key.AsString()), true
	}
	if collection.HasIndex(key).False() {
		return cty.NilVal, false
	}
	return collection.Index(key), true
}

// NormalizeLegacy repairs an unmarked object from the legacy SDK, which may give null or unknown
// for a list, set or group of blocks where a configuration can only give an empty one. The CLIs do
// this to what a provider reads, but not to what it upgrades, so never under -refresh=false.
func (b *Block) NormalizeLegacy(v cty.Value) cty.Value {
	normal, _ := b.normalize(v)
	return normal
}

// normalize also reports whether it changed anything, because rebuilding a set is costly.
func (b *Block) normalize(v cty.Value) (normal cty.Value, changed bool) {
	if !present(v) {
		return v, false
	}
	var values map[string]cty.Value
	members := b.layout().members
	for i := len(b.Attributes); i < len(members); i++ {
		m := &members[i]
		if m.nesting == Map || m.traits&dynamicType != 0 {
			continue // the legacy SDK has neither
		}
		if field, changed := m.normalize(v.GetAttr(m.name)); changed {
			if values == nil {
				values = v.AsValueMap()
			}
			values[m.name] = field
		}
	}
	if values == nil {
		return v, false
	}
	return cty.ObjectVal(values), true
}

func (m *member) normalize(v cty.Value) (normal cty.Value, changed bool) {
	switch {
	case !present(v) && m.nesting != Single:
		return m.empty(), true
	case !m.nesting.plural():
		return m.inner.normalize(v)
	case len(m.inner.Blocks) == 0:
		return v, false
	}
	elements := v.AsValueSlice()
	for i, element := range elements {
		var differs bool
		elements[i], differs = m.inner.normalize(element)
		changed = changed || differs
	}
	switch {
	case !changed:
		return v, false
	case m.nesting == Set:
		return cty.SetVal(elements), true
	default:
		return cty.ListVal(elements), true
	}
}

// HasSecrets reports whether any attribute, at any depth, is sensitive or write-only.
func (b *Block) HasSecrets() bool { return b.has(sensitive | writeOnly) }

// SensitivePaths returns the paths within the unmarked v that the schema declares sensitive, null
// attributes included. A set stands for whatever is sensitive inside it, as it does with marks.
func (b *Block) SensitivePaths(v cty.Value) []cty.Path {
	return b.appendPaths(nil, sensitive, v, nil)
}

// WriteOnlyPaths is like SensitivePaths, for write-only attributes.
func (b *Block) WriteOnlyPaths(v cty.Value) []cty.Path {
	return b.appendPaths(nil, writeOnly, v, nil)
}

func (b *Block) appendPaths(paths []cty.Path, wanted traits, v cty.Value, at cty.Path) []cty.Path {
	if !b.has(wanted) || !present(v) {
		return paths
	}
	members := b.layout().members
	for i := range members {
		m := &members[i]
		if m.traits&wanted == 0 {
			continue
		}
		path, field := at.GetAttr(m.name), v.GetAttr(m.name)
		switch {
		case m.own&wanted != 0:
			paths = append(paths, path)
		case !present(field):
		case !m.nesting.plural():
			paths = m.inner.appendPaths(paths, wanted, field, path)
		case m.nesting == Set:
			if slices.ContainsFunc(field.AsValueSlice(), func(element cty.Value) bool {
				return len(m.inner.appendPaths(nil, wanted, element, nil)) > 0
			}) {
				paths = append(paths, path)
			}
		default:
			for key, element := range field.Elements() {
				if field.Type().IsObjectType() {
					paths = m.inner.appendPaths(paths, wanted, element, path.GetAttr(key.AsString()))
				} else {
					paths = m.inner.appendPaths(paths, wanted, element, path.Index(key))
				}
			}
		}
	}
	return paths
}

// AttributeAt returns the innermost attribute that path leads to or into. It is nil if the path
// ends at a block, or names something that the schema lacks.
func (b *Block) AttributeAt(path cty.Path) *Attribute {
	var found *Attribute
	for len(path) > 0 {
		step, ok := path[0].(cty.GetAttrStep)
		if !ok {
			return nil
		}
		var nesting Nesting
		switch attr, nested := b.Attributes[step.Name], b.Blocks[step.Name]; {
		case nested != nil:
			b, nesting = nested.Block, nested.Nesting
		case attr == nil || attr.Nested == nil:
			return attr
		default:
			found, b, nesting = attr, attr.Nested.block(), attr.Nested.Nesting
		}
		if path = path[1:]; len(path) > 0 && nesting.plural() {
			// A map of dynamically typed blocks is an object, so its key may be an attribute step.
			if _, indexed := path[0].(cty.IndexStep); indexed || nesting == Map {
				path = path[1:]
			}
		}
	}
	return found
}
