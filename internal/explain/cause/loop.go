package cause

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/model/addr"
)

// A binding is a name that a loop binds.
type binding struct {
	outer *binding
	loop  *term
	// key and value are those of one element, or else anyKey and cty.NilVal.
	key   addr.Key
	value cty.Value
}

func (b *binding) find(name string) *binding {
	for b != nil && b.loop.name != name && b.loop.keyName != name {
		b = b.outer
	}
	return b
}

// bind returns the binding of a loop's names to one element of its collection.
func (b *binding) bind(loop *term, key, value cty.Value) *binding {
	return &binding{outer: b, loop: loop, key: keyOf(key), value: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
}

// values returns what the names stand for. One that is bound to every element is unknown.
func (b *binding) values() map[string]cty.Value {
	if b == nil {
		return map[string]cty.Value{}
	}
	values := b.outer.values()
	switch {
	case b.value == cty.NilVal:
		values[b.loop.name], values[b.loop.keyName] = cty.DynamicVal, cty.DynamicVal
	case b.loop.form == dynamic:
		values[b.loop.name] = b.value
	default:
		values[b.loop.name], values[b.loop.keyName] = b.value.GetAttr("value"), b.value.GetAttr("key")
	}
	return values
}

func (w *walk) loop(t *term, d demand, env *binding) {
	step, rest := d.split()
	inner, gives := &binding{outer: env, loop: t}, !d.onlyKeys()
	switch {
	case step == anyKey || t.form == dynamic:
	case t.form == splat:
		inner.key = step
	default:
		step = asKind(step, addr.Counted)
		if t.parts[2] != nil {
			step = asKind(d.path[0], addr.Named)
		}
		if all := w.iterations(t, env); all[step] != nil {
			inner = all[step]
		} else if all != nil && step != anyKey {
			gives = false
		}
	}
	if gives {
		w.term(t.parts[1], rest, inner)
	}
	// An element that is known by name does not depend on which others there are.
	if inner.key == anyKey || step.Kind != addr.Named {
		w.term(t.parts[0], d.keys(), env)
		w.all(t.parts[2:], d.whole(), inner)
	}
}

// iterations finds, for each key of a for expression's result, the element of its collection that gives
// it. It returns nil if that is not known.
func (w *walk) iterations(t *term, env *binding) map[addr.Key]*binding {
	if !t.isShared(env) {
		return w.iterate(t, env)
	}
	id := termID{t, w.site.in}
	if _, known := w.owner.loops[id]; !known {
		w.owner.loops[id] = w.iterate(t, nil)
	}
	return w.owner.loops[id]
}

func (w *walk) iterate(t *term, env *binding) map[addr.Key]*binding {
	elements := w.elements(t, env)
	if elements == nil {
		return nil
	}
	found := map[addr.Key]*binding{}
	for _, element := range elements {
		if condition := t.parts[3]; condition != nil {
			if holds := w.evaluate(condition, element); holds.RawEquals(cty.False) {
				continue
			} else if !holds.RawEquals(cty.True) {
				return nil
			}
		}
		key := addr.IndexKey(len(found))
		if t.parts[2] != nil {
			name, _ := convert.Convert(w.evaluate(t.parts[2], element), cty.String)
			key = keyOf(name)
		}
		if key == anyKey || found[key] != nil {
			return nil
		}
		found[key] = element
	}
	return found
}

// elements binds a loop's names to each element of its collection, if that is known.
func (w *walk) elements(t *term, env *binding) []*binding {
	all, outer := w.evaluate(t.parts[0], env).Unmark()
	if !all.IsKnown() || all.IsNull() || !all.CanIterateElements() {
		return nil
	}
	elements := []*binding{}
	for key, value := range all.Elements() {
		b := env.bind(t, key.WithMarks(outer), value.WithMarks(outer))
		if all.Type().IsSetType() { // it was written as a list, in any order
			b.key = anyKey
		}
		elements = append(elements, b)
	}
	return elements
}

// bound follows a demand on one of a loop's names to the loop's collection.
func (w *walk) bound(b *binding, isKey bool, d demand) {
	from := b.loop.parts[0]
	if b.loop.form == dynamic {
		var field addr.Key
		field, d = d.split()
		isKey = field.Name == "key"
	}
	switch {
	case !isKey:
		w.term(from, d.under(b.key), b.outer)
	case w.evaluate(from, b.outer).Type().IsSetType():
		w.term(from, d.whole(), b.outer)
	case b.key.Kind != addr.Named:
		w.term(from, d.keys(), b.outer)
	}
}
