package cause

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
)

// A comparer finds which parts of a member are edited, so that a trace counts only those that it reads.
type comparer struct {
	// now and was give the text of each side's ranges. They are nil if that cannot be had.
	now, was func(hcl.Range) string
}

func (c comparer) same(now, was hcl.Range) bool {
	return now == was || c.now != nil && config.SameText(c.now(now), c.was(was))
}

func (c comparer) compare(t, was *term) {
	switch {
	case t.form != was.form || t.text != was.text:
		t.edited = true
	case t.form == collection:
		c.collection(t, was)
	case !slices.EqualFunc(t.parts, was.parts, func(a, b *term) bool { return (a == nil) == (b == nil) }):
		t.edited = true
	default:
		for i, part := range t.parts {
			if part != nil {
				c.compare(part, was.parts[i])
			}
		}
	}
}

func (c comparer) collection(t, was *term) {
	kept := make([]bool, len(was.parts))
	next := 0 // most parts come in the order that they had
	for i := range t.parts {
		j, found := next, next < len(was.parts) && was.key(next) == t.key(i)
		if !found {
			j, found = was.index(t.key(i))
		}
		switch {
		case !found:
			t.part(i).edited, t.part(i).added = true, true
			continue
		case t.rows != nil && was.rows != nil && t.rows[i].Sum == was.rows[j].Sum:
		case t.item(i) == nil || was.item(j) == nil || !c.same(t.item(i).Range(), was.item(j).Range()):
			c.compare(t.part(i), was.part(j))
		}
		kept[j] = true
		next = j + 1
	}
	for j := range was.parts {
		if !kept[j] {
			if t.removedKeys == nil {
				t.removedKeys = map[addr.Key]bool{}
			}
			t.removedKeys[was.key(j)] = true
		}
	}
}

// edits lists the outermost terms that differ from the baseline.
func (t *term) edits() []*term {
	if t == nil {
		return nil
	}
	if t.edited || len(t.removedKeys) > 0 {
		return []*term{t}
	}
	var all []*term
	for _, part := range t.parts {
		all = append(all, part.edits()...)
	}
	return all
}

// narrow follows a path through constructors, and returns what is left of it.
func (t *term) narrow(p path) (*term, path) {
	for t != nil && len(p) > 0 {
		switch i, found := t.index(p[0]); {
		case found:
			t = t.part(i)
			p = p[1:]
		case t.form == blocks && len(t.parts) == 1 && t.parts[0].form == collection:
			t = t.parts[0]
			if p[0].Kind != addr.Named || p[0].Name == t.text {
				p = p[1:]
			}
		default:
			return t, p
		}
	}
	return t, p
}

// constant returns the value of a term that refers to nothing and calls nothing, or else cty.NilVal.
func (t *term) constant() cty.Value {
	if t == nil || t.expr == nil {
		return cty.NilVal
	}
	if t.fixed == nil {
		t.fixed = new(cty.NilVal)
		if len(t.expr.Variables()) == 0 {
			if value, diags := t.expr.Value(nil); !diags.HasErrors() && value.IsWhollyKnown() {
				t.fixed = &value
			}
		}
	}
	return *t.fixed
}
