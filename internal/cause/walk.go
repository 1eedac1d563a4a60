package cause

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/addr"
	"planls/internal/config"
	"planls/internal/funcs"
	"planls/internal/plan"
)

// A site is where an expression is evaluated: for one instance of a declaration.
type site struct {
	in   addr.Module
	name string
	key  addr.Key
}

// A walk follows a demand through the terms of one site, and collects what it leads to.
type walk struct {
	*graph
	// unit is the one that the result belongs to. For a module's argument, the site is in its caller.
	unit *unit
	site site

	// edit is the first term on the way that differs from the baseline, and lead the first that has
	// an active cause.
	edit, lead *term
	found      []*plan.Cause
}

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

// evaluate returns cty.DynamicVal for a term that has no value.
func (w *walk) evaluate(t *term, env *binding) cty.Value {
	if t.ref != nil && t.ref.Name == "count.index" && w.site.key.Kind == addr.Counted {
		return w.site.key.Value()
	}
	if t.ref != nil && t.ref.Name == "each.key" && w.site.key.Kind == addr.Named {
		return w.site.key.Value()
	}
	id, shared := termID{t, w.site.in}, t.isShared(env)
	if value, known := w.unit.values[id]; shared && known {
		return value
	}
	value, ok := w.Values.Evaluate(w.site.in, w.site.name, w.site.key, t.expr, env.values())
	if !ok {
		value = cty.DynamicVal
	}
	if shared {
		w.unit.values[id] = value
	}
	return value
}

// isShared reports whether a term has one value for all instances and iterations.
func (t *term) isShared(env *binding) bool {
	if t.roots == nil {
		t.roots = map[string]bool{}
		for _, traversal := range t.expr.Variables() {
			t.roots[traversal.RootName()] = true
		}
	}
	for root := range t.roots {
		if root == "each" || root == "count" || env.find(root) != nil {
			return false
		}
	}
	return true
}

func (w *walk) add(t *term, cause *plan.Cause) {
	if cause == nil || slices.Contains(w.found, cause) {
		return
	}
	if w.found = append(w.found, cause); w.lead == nil && cause.Active {
		w.lead = t
	}
}

func (w *walk) noteEdit(t *term, differs bool) {
	if differs && w.edit == nil {
		w.edit = t
	}
}

func (w *walk) all(parts []*term, d demand, env *binding) {
	for _, part := range parts {
		w.term(part, d, env)
	}
}

func (w *walk) term(t *term, d demand, env *binding) {
	if t == nil {
		return
	}
	w.noteEdit(t, t.edited)
	switch t.form {
	case opaque:
		w.all(t.parts, d.whole(), env)
	case reference:
		w.reference(t, d.under(t.path...), env)
	case collection:
		w.collection(t, d, env)
	case blocks:
		w.blocks(t, d, env)
	case access:
		if len(t.parts) == 1 {
			w.term(t.parts[0], d.under(t.path...), env)
			return
		}
		w.term(t.parts[0], d.under(keyOf(w.evaluate(t.parts[1], env))), env)
		w.term(t.parts[1], d.whole(), env)
	case choice:
		w.term(t.parts[0], d.whole(), env)
		taken, _ := w.evaluate(t.parts[0], env).Unmark()
		if !taken.RawEquals(cty.False) {
			w.term(t.parts[1], d, env)
		}
		if !taken.RawEquals(cty.True) {
			w.term(t.parts[2], d, env)
		}
	case call:
		w.call(t, d, env)
	case loop, splat, dynamic:
		w.loop(t, d, env)
	}
}

func (w *walk) collection(t *term, d demand, env *binding) {
	step, rest := d.split()
	if d.onlyKeys() {
		step = d.key
	}
	visit := func(i int) {
		if part := t.part(i); d.onlyKeys() {
			w.noteEdit(part, part.added)
		} else {
			w.term(part, rest, env)
		}
	}
	if step == anyKey {
		w.noteEdit(t, len(t.lost) > 0)
		for i := range t.parts {
			visit(i)
		}
		return
	}
	for _, key := range []addr.Key{step, converted(step)} {
		w.noteEdit(t, t.lost[key])
		if i, found := t.index(key); found {
			visit(i)
		}
	}
}

// blocks follows a demand into the blocks of one type. A path has a step for the block unless there
// can be only one.
func (w *walk) blocks(t *term, d demand, env *binding) {
	step, rest := d.split()
	positional := step.Kind == addr.Counted && !slices.ContainsFunc(t.parts, func(part *term) bool { return part.form == dynamic })
	for i, part := range t.parts {
		switch {
		case positional && i != step.Index:
		case part.form == dynamic && step.Kind == addr.Named:
			w.term(part, d.whole(), env)
		case part.form == dynamic:
			w.term(part, rest.under(anyKey), env)
		case step.Kind == addr.Named && part.own == "":
			w.term(part, d, env)
		case step.Kind != addr.Named || part.own == step.Name:
			w.term(part, rest, env)
		}
	}
}

func (w *walk) loop(t *term, d demand, env *binding) {
	step, rest := d.split()
	inner, gives := &binding{outer: env, loop: t}, !d.onlyKeys()
	switch {
	case step == anyKey || t.form == dynamic:
	case t.form == splat:
		inner.key = step
	default:
		if step = fit(step, addr.Counted); t.parts[2] != nil {
			step = fit(d.path[0], addr.Named)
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
	if _, known := w.unit.loops[id]; !known {
		w.unit.loops[id] = w.iterate(t, nil)
	}
	return w.unit.loops[id]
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

func (w *walk) reference(t *term, d demand, env *binding) {
	switch b := env.find(t.name); {
	case t.ref == nil && t.name != "" && b != nil:
		w.bound(b, t.name == b.loop.keyName, d)
	case t.ref == nil:
	case t.ref.Name == "each.value":
		w.each(d)
	case t.ref.Kind == config.ToModule:
		w.add(t, w.outputs(w.unit, w.site.in, t.ref.Label(), d))
	case t.ref.Kind == config.ToResource:
		w.add(t, w.resource(w.use(w.unit, w.site.in, t.ref.Name), w.site.in, d))
	case t.ref.Kind.IsDeclared():
		w.add(t, w.value(w.use(w.unit, w.site.in, t.ref.Name), w.site.in, d))
	}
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

// each follows a demand on each.value to for_each. The elements of a set are their own keys.
func (w *walk) each(d demand) {
	u := w.use(w.unit, w.site.in, w.site.name)
	if w.site.key.Kind != addr.Named || repetitionOf(u.decl).Kind != addr.Named || w.isSet(u, w.site.in) {
		return
	}
	d = d.under(w.site.key)
	w.add(nil, u.answer(question{kind: plan.ValueCause, in: w.site.in, demand: d.String()}, func() *plan.Cause {
		m := w.repetition(u)
		c := &plan.Cause{Kind: plan.ValueCause, Name: "for_each of " + w.site.in.Qualify(u.name)}
		inner := w.follow(u, site{in: w.site.in, name: u.name}, m, c, d)
		if !c.Edited { // it only passes values on
			return group(inner.found)
		}
		c.Before, c.After = m.constants(d.path)
		return link(c, inner.found, m.source(u.address(), false))
	}))
}

// call knows the functions that pass parts of their arguments on as they are.
func (w *walk) call(t *term, d demand, env *binding) {
	if len(t.parts) == 0 {
		w.effect(t, env)
		return
	}
	first, others := t.parts[0], t.parts[1:]
	_, rest := d.split()
	if rest = rest.under(anyKey); d.onlyKeys() {
		rest = d.keys()
	}
	switch t.own {
	case "merge", "try", "coalesce", "coalescelist", "tomap", "sensitive", "nonsensitive":
		w.all(t.parts, d, env)
		return
	case "concat":
		w.all(t.parts, rest, env)
		w.all(t.parts, d.keys(), env)
		return
	case "values", "tolist", "reverse", "slice":
		w.term(first, rest, env)
		w.term(first, d.keys(), env)
	case "length", "keys":
		w.term(first, d.keys(), env)
	case "one":
		w.term(first, d.under(anyKey), env)
	case "lookup", "element":
		w.term(first, d.under(w.picked(t, env)), env)
	default:
		w.term(first, d.whole(), env)
		w.effect(t, env)
	}
	w.all(others, d.whole(), env)
}

// picked returns the key that a call of lookup or element takes.
func (w *walk) picked(t *term, env *binding) addr.Key {
	if len(t.parts) < 2 {
		return anyKey
	}
	key := keyOf(w.evaluate(t.parts[1], env))
	if t.own == "lookup" {
		return key
	}
	list, _ := w.evaluate(t.parts[0], env).Unmark()
	if key.Kind != addr.Counted || key.Index < 0 || !list.IsKnown() || list.IsNull() || !list.CanIterateElements() || list.LengthInt() == 0 {
		return anyKey
	}
	return addr.IndexKey(key.Index % list.LengthInt())
}

// effect notes what a function takes from outside its arguments.
func (w *walk) effect(t *term, env *binding) {
	at := plan.Place{Module: w.site.in.Static(), Name: w.site.name, Range: t.at}
	switch name := t.own; {
	case name == "timestamp" || name == "plantimestamp" || name == "uuid" || name == "bcrypt":
		c := &plan.Cause{Kind: plan.UnpredictableCause, Name: name + "()", At: at, Active: true}
		w.add(t, link(c, nil, &plan.Source{Name: c.Name, At: at, Value: true}))
	case len(t.parts) > 0 && funcs.NeedsHost(name) && name != "fileset" && (name == "templatefile" || strings.HasPrefix(name, "file")):
		given := keyOf(w.evaluate(t.parts[0], env))
		if given.Kind != addr.Named {
			return
		}
		path := filepath.Clean(given.Name)
		c := &plan.Cause{Kind: plan.FileCause, Name: filepath.ToSlash(path), At: at}
		if !filepath.IsAbs(path) {
			path = filepath.Join(w.Config.Options.Dir, path)
		}
		now, _ := w.Files.ReadFile(path)
		was, _ := w.Baseline.files.ReadFile(path)
		c.Edited = now != was
		w.add(t, link(c, nil, &plan.Source{Name: c.Name, At: at, Value: true}))
	}
}
