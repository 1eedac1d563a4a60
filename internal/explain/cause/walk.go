package cause

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A site is where an expression is evaluated: for one instance of a declaration.
type site struct {
	in   addr.Module
	name string
	key  addr.Key
}

// A walk follows a demand through the terms of one site, and collects what it leads to.
type walk struct {
	*planTrace
	// owner is the one that the result belongs to. For a module's argument, the site is in its caller.
	owner *declTrace
	site  site

	// firstEdit is the first term on the way that differs from the baseline, and firstActive the first that has
	// an active cause.
	firstEdit, firstActive *term
	found                  []*plan.Cause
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
	if value, known := w.owner.values[id]; shared && known {
		return value
	}
	value, ok := w.Values.Evaluate(w.site.in, w.site.name, w.site.key, t.expr, env.values())
	if !ok {
		value = cty.DynamicVal
	}
	if shared {
		w.owner.values[id] = value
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
	w.found = append(w.found, cause)
	if w.firstActive == nil && cause.Active {
		w.firstActive = t
	}
}

func (w *walk) noteEdit(t *term, differs bool) {
	if differs && w.firstEdit == nil {
		w.firstEdit = t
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
		w.noteEdit(t, len(t.removedKeys) > 0)
		for i := range t.parts {
			visit(i)
		}
		return
	}
	for _, key := range []addr.Key{step, converted(step)} {
		w.noteEdit(t, t.removedKeys[key])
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
		case step.Kind == addr.Named && part.text == "":
			w.term(part, d, env)
		case step.Kind != addr.Named || part.text == step.Name:
			w.term(part, rest, env)
		}
	}
}

func (w *walk) reference(t *term, d demand, env *binding) {
	switch b := env.find(t.name); {
	case t.ref == nil && t.name != "" && b != nil:
		w.bound(b, t.name == b.loop.keyName, d)
	case t.ref == nil:
	case t.ref.Name == "each.value":
		w.each(d)
	case t.ref.Kind == config.ToResource && w.isStack(w.site.in):
		if ref := t.ref.InStack(); ref != nil && ref.Kind == config.ToModule {
			w.add(t, w.outputs(w.owner, w.site.in, ref.Name, d))
		}
	case t.ref.Kind == config.ToModule:
		w.add(t, w.outputs(w.owner, w.site.in, t.ref.Label(), d))
	case t.ref.Kind == config.ToResource:
		w.add(t, w.resource(w.use(w.owner, w.site.in, t.ref.Name), w.site.in, d))
	case t.ref.Kind.IsDeclared():
		w.add(t, w.value(w.use(w.owner, w.site.in, t.ref.Name), w.site.in, d))
	}
}

// each follows a demand on each.value to for_each. The elements of a set are their own keys.
func (w *walk) each(d demand) {
	u := w.use(w.owner, w.site.in, w.site.name)
	if w.site.key.Kind != addr.Named || config.RepetitionOf(u.decl).Kind != addr.Named || w.isSet(u, w.site.in) {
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
