package schema

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/model/dialect"
	"planls/internal/model/values"
)

// ProposedBy returns the new state that a provider is asked to plan from: the configuration, with
// each computed attribute that it leaves null taken from prior. Both are unmarked, and prior is
// null for a new object. In a map of blocks or of nested attributes, OpenTofu leaves
// an element that prior does not have exactly as it is configured.
func (b *Block) ProposedBy(d dialect.Dialect, prior, config cty.Value) cty.Value {
	if !present(config) {
		return prior
	}
	return b.merge(prior, config, d)
}

// PlannedReadBy returns the result of a data source that is read during apply: the unmarked
// configuration, with each computed attribute that it leaves null unknown (but not inside a set).
func (b *Block) PlannedReadBy(d dialect.Dialect, config cty.Value) cty.Value {
	return b.ProposedBy(d, cty.UnknownVal(b.Type()), config)
}

// merge turns an unknown element of a nested attribute into an object of unknowns, as the CLIs do.
func (b *Block) merge(prior, config cty.Value, d dialect.Dialect) cty.Value {
	if config.IsNull() || config.IsKnown() && !b.has(computed|nestedAttribute) {
		return config
	}
	members := b.layout().members
	merged := make(map[string]cty.Value, len(members))
	for i := range members {
		m := &members[i]
		merged[m.name] = m.merge(m.field(prior), m.field(config), d)
	}
	return cty.ObjectVal(merged)
}

func (m *member) merge(prior, config cty.Value, d dialect.Dialect) cty.Value {
	switch {
	case m.own&computed != 0 && config.IsNull():
		if m.attr.Optional && m.wasConfigured(prior) {
			return config // the user has removed it
		}
		return prior
	case m.inner == nil || !present(config):
		return config
	case !m.nesting.plural():
		return m.inner.merge(prior, config, d)
	case config.LengthInt() == 0 || m.traits&(computed|nestedAttribute) == 0:
		return config
	case m.nesting == Set:
		return m.mergeSet(prior, config, d)
	}
	keyed := m.nesting == Map
	byKey, inOrder := map[string]cty.Value{}, []cty.Value(nil)
	for key, element := range config.Elements() {
		switch old, ok := elementAt(prior, key); {
		case ok:
			element = m.inner.merge(old, element, d)
		case keyed && d.IsTofu():
		case !prior.IsKnown():
			element = m.inner.merge(cty.DynamicVal, element, d)
		case keyed:
			element = m.inner.merge(cty.NullVal(m.inner.Type()), element, d)
		}
		if keyed {
			byKey[key.AsString()] = element
		} else {
			inOrder = append(inOrder, element)
		}
	}
	switch varied := m.inner.has(dynamicType); {
	case varied && keyed:
		return m.conform(cty.ObjectVal(byKey), config)
	case varied:
		return m.conform(cty.TupleVal(inOrder), config)
	case keyed:
		return cty.MapVal(byKey)
	default:
		return cty.ListVal(inOrder)
	}
}

// mergeSet pairs each configured element with the first unused prior one that could have come from
// it, since the elements of a set have no other identity.
func (m *member) mergeSet(prior, config cty.Value, d dialect.Dialect) cty.Value {
	var unused []cty.Value
	if present(prior) {
		unused = slices.Clone(values.Elements(prior))
	}
	elements, changed := slices.Clone(values.Elements(config)), false
	for i, element := range elements {
		old := cty.NullVal(m.inner.Type())
		if at := slices.IndexFunc(unused, func(candidate cty.Value) bool { return m.inner.explains(candidate, element) }); at >= 0 {
			old = unused[at]
			unused = slices.Delete(unused, at, at+1)
		}
		elements[i] = m.inner.merge(old, element, d)
		changed = changed || m.inner.has(dynamicType) || !values.IdenticalOfOneType(elements[i], element)
	}
	if m.inner.has(dynamicType) {
		return m.conform(cty.TupleVal(elements), config)
	}
	if !changed { // A new set would have to be hashed and sorted.
		return config
	}
	return cty.SetVal(elements)
}

// conform turns a tuple or object of dynamically typed elements into the member's collection. If
// values from state leave the elements with no common type, the configuration stands alone.
func (m *member) conform(elements, config cty.Value) cty.Value {
	if v, err := convert.Convert(elements, m.typ); err == nil {
		return v
	}
	return config
}

// wasConfigured reports whether the value of a nested attribute holds something that only a
// configuration can set.
func (m *member) wasConfigured(v cty.Value) bool {
	if m.inner == nil || !present(v) {
		return false
	}
	objects := []cty.Value{v}
	if m.nesting.plural() {
		objects = v.AsValueSlice()
	}
	members := m.inner.layout().members
	for _, object := range objects {
		for i := range members {
			child := &members[i]
			if field := child.field(object); !field.IsNull() && (!child.attr.Computed || child.wasConfigured(field)) {
				return true
			}
		}
	}
	return false
}

// explains reports whether a provider could have made the object prior from config, by filling in
// computed attributes. As in Terraform, only what prior holds is looked at, and sets must be equal.
func (b *Block) explains(prior, config cty.Value) bool {
	if !present(prior) {
		return true
	}
	if config.IsNull() {
		return false
	}
	members := b.layout().members
	for i := range members {
		if m := &members[i]; !m.explains(m.field(prior), m.field(config)) {
			return false
		}
	}
	return true
}

func (m *member) explains(prior, config cty.Value) bool {
	switch {
	case config.Type().IsSetType():
		return config.RawEquals(prior)
	case m.inner == nil:
		return m.attr.Computed && config.IsNull() || config.RawEquals(prior)
	case !m.nesting.plural():
		return m.inner.explains(prior, config)
	case !present(prior):
		return true
	}
	for key, old := range prior.Elements() {
		if element, ok := elementAt(config, key); !ok || !m.inner.explains(old, element) {
			return false
		}
	}
	return true
}
