package cause

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A member is an argument or the nested blocks of one name, compared with the baseline.
type member struct {
	// now is nil if nothing is written, and was if nothing was or that is not known.
	now, was *term
	// header is the member's name or, if nothing is written, its block's header. mark is the one line
	// that is edited, and otherwise the header.
	header, mark plan.Place
}

// member returns a member of the unit, for which find gives what is written now or in the baseline,
// and whether that is known. It stands in the declaration at the given place.
func (g *graph) member(u *unit, name string, within plan.Place, find func(baseline bool) (written, bool)) *member {
	if m := u.members[name]; m != nil {
		return m
	}
	now, _ := find(false)
	was, known := find(true)
	m := &member{now: now.term, was: was.term, header: within}
	switch {
	case m.now == nil || now.header == was.header: // they share their parsed text
	case m.was != nil:
		var c comparer
		if text, ok := g.Config.Slicer(within.Module, within.Name, now.header); ok {
			former := g.module(within.Module).NameIn(g.baseline(within.Module), within.Name)
			if old, ok := g.Baseline.load().Slicer(within.Module, former, was.header); ok {
				c = comparer{text, old}
			}
		}
		c.compare(m.now, m.was)
	case known:
		m.now.edited, m.now.added = true, true
	}
	if m.now != nil {
		m.header.Range = now.header
	}
	m.mark = m.header
	edits := m.now.edits()
	if len(edits) > 0 && isApart(edits[0].at, now.header) && !slices.ContainsFunc(edits, func(t *term) bool { return isApart(t.at, edits[0].at) }) {
		m.mark.Range = edits[0].at
	}
	u.members[name] = m
	return m
}

// isApart reports whether a range starts on another line than one of the same block. Each row of a long
// map counts its ranges by itself, under a name of its own.
func isApart(r, other hcl.Range) bool {
	return r.Filename != "" && (r.Filename != other.Filename || r.Start.Line != other.Start.Line)
}

// bodyMember returns an argument or the nested blocks of the unit's own block.
func (g *graph) bodyMember(u *unit, name string) *member {
	return g.member(u, name, u.header(), func(baseline bool) (written, bool) {
		m := g.version(u.module, baseline)
		return writtenBy(m, g.module(u.module).NameIn(m, u.name), name), m != nil
	})
}

// repetition returns the count, for_each or enabled of a resource or a module call.
func (g *graph) repetition(u *unit) *member {
	return g.member(u, "count or for_each", u.header(), func(baseline bool) (written, bool) {
		m := g.version(u.module, baseline)
		name := g.module(u.module).NameIn(m, u.name)
		r := config.RepetitionOf(declared(m, name))
		switch {
		case r.Value == nil:
			return written{}, m != nil
		case r.Kind == addr.Single:
			return written{termOf(r.Value.Expression, nil), r.Value.Range()}, true
		default:
			return writtenBy(m, name, r.Argument()), true
		}
	})
}

func (g *graph) version(path addr.Module, baseline bool) *config.Module {
	if baseline {
		return g.baseline(path)
	}
	return g.module(path)
}

// writtenBy returns what a declaration says under a name. The module may be nil.
func writtenBy(m *config.Module, declaration, name string) written {
	if m == nil {
		return written{}
	}
	for _, body := range m.Bodies(declaration) {
		if w := writtenIn(body, name, nil); w.term != nil {
			return w
		}
	}
	return written{}
}

// follow walks a member for each demand, and gives a cause its place and what was edited.
func (g *graph) follow(u *unit, at site, m *member, c *plan.Cause, demands ...demand) *walk {
	w := &walk{graph: g, unit: u, site: at}
	for _, d := range demands {
		w.term(m.now, d, nil)
	}
	narrowed, _ := m.now.narrow(demands[0].path)
	c.At = m.header
	for _, t := range []*term{narrowed, w.lead, w.edit} {
		if t != nil && isApart(t.at, m.header.Range) {
			c.At.Range = t.at
		}
	}
	c.Removed = m.now == nil && m.was != nil
	c.Added = m.now != nil && m.now.added
	c.Edited = w.edit != nil || c.Removed
	return w
}

// constants returns the member's value at a path, as it was and as it is, where that is spelled out.
func (m *member) constants(p path) (before, after cty.Value) {
	at := func(t *term) cty.Value {
		t, rest := t.narrow(p)
		return valueAt(t.constant(), rest)
	}
	return at(m.was), at(m.now)
}

func (m *member) source(name string, isValue bool) *plan.Source {
	return &plan.Source{Name: name, At: m.mark, Value: isValue}
}
