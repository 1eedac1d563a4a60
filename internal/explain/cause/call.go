package cause

import (
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/funcs"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// call knows the functions that pass parts of their arguments on as they are.
func (w *walk) call(t *term, d demand, env *binding) {
	if len(t.parts) == 0 {
		w.effect(t, env)
		return
	}
	first, others := t.parts[0], t.parts[1:]
	_, rest := d.split()
	rest = rest.under(anyKey)
	if d.onlyKeys() {
		rest = d.keys()
	}
	switch t.text {
	case "tomap", "sensitive", "nonsensitive":
		w.all(t.parts, d, env)
		return
	case "merge":
		key, _ := d.split()
		if d.onlyKeys() {
			key = d.key
		}
		w.all(w.overriding(t.parts, key, env), d, env)
		return
	case "try", "coalesce", "coalescelist":
		w.all(w.consulted(t, env), d, env)
		return
	case "concat":
		if !w.concatenated(t.parts, d, env) {
			w.all(t.parts, rest, env)
			w.all(t.parts, d.keys(), env)
		}
		return
	case "values", "tolist", "reverse", "slice":
		w.term(first, rest, env)
		w.term(first, d.keys(), env)
	case "length", "keys":
		w.term(first, d.keys(), env)
	case "one":
		w.term(first, d.under(anyKey), env)
	case "lookup", "element":
		key := w.picked(t, env)
		w.term(first, d.under(key), env)
		if len(others) == 2 && w.holds(first, key, env) {
			others = others[:1] // the default is not read
		}
	default:
		w.term(first, d.whole(), env)
		w.effect(t, env)
	}
	w.all(others, d.whole(), env)
}

// holds reports whether a term is certainly a map or an object that has a key.
func (w *walk) holds(t *term, key addr.Key, env *binding) bool {
	key = asKind(key, addr.Named)
	if key == anyKey {
		return false
	}
	switch v, _ := w.evaluate(t, env).Unmark(); {
	case !v.IsKnown() || v.IsNull():
		return false
	case v.Type().IsObjectType():
		return v.Type().HasAttribute(key.Name)
	default:
		return v.Type().IsMapType() && v.HasIndex(key.Value()).True()
	}
}

// overriding returns the arguments of merge from the last one that has a key. Those after it count,
// since an edit may have taken the key from them.
func (w *walk) overriding(maps []*term, key addr.Key, env *binding) []*term {
	for i := len(maps) - 1; i > 0; i-- {
		if w.holds(maps[i], key, env) {
			return maps[i:]
		}
	}
	return maps
}

// consulted returns the arguments of try, coalesce or coalescelist, up to the one that it certainly takes.
func (w *walk) consulted(t *term, env *binding) []*term {
	for i, part := range t.parts[:len(t.parts)-1] {
		v, _ := w.evaluate(part, env).Unmark()
		if !v.IsKnown() {
			continue
		}
		empty := v.IsNull() || v.RawEquals(cty.StringVal("")) || t.text == "coalescelist" && v.CanIterateElements() && v.LengthInt() == 0
		if t.text == "try" || !empty {
			return t.parts[:i+1]
		}
	}
	return t.parts
}

// concatenated follows a demand on one element of concat to the list that holds it, and to the lengths
// of those before. It reports false if that list is not known.
func (w *walk) concatenated(lists []*term, d demand, env *binding) bool {
	step, rest := d.split()
	if step.Kind != addr.Counted {
		return false
	}
	for i, list := range lists {
		v, _ := w.evaluate(list, env).Unmark()
		if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
			return false
		}
		if step.Index < v.LengthInt() {
			w.all(lists[:i], d.keys(), env)
			w.term(list, rest.under(step), env)
			return true
		}
		step.Index -= v.LengthInt()
	}
	return false
}

// picked returns the key that a call of lookup or element takes.
func (w *walk) picked(t *term, env *binding) addr.Key {
	if len(t.parts) < 2 {
		return anyKey
	}
	key := keyOf(w.evaluate(t.parts[1], env))
	if t.text == "lookup" {
		return key
	}
	list, _ := w.evaluate(t.parts[0], env).Unmark()
	if key.Kind != addr.Counted || key.Index < 0 || !list.IsKnown() || list.IsNull() || !list.CanIterateElements() ||
		list.LengthInt() == 0 {
		return anyKey
	}
	return addr.IndexKey(key.Index % list.LengthInt())
}

// effect notes what a function takes from outside its arguments.
func (w *walk) effect(t *term, env *binding) {
	at := plan.Place{Module: w.site.in.Static(), Name: w.site.name, Range: t.at}
	switch name := t.text; {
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
		was, _ := w.Baseline.Files().ReadFile(path)
		c.Edited = now != was
		w.add(t, link(c, nil, &plan.Source{Name: c.Name, At: at, Value: true}))
	}
}
