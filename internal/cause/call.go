package cause

import (
	"path/filepath"
	"strings"

	"planls/internal/addr"
	"planls/internal/funcs"
	"planls/internal/plan"
)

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
