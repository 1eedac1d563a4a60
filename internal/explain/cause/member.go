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
	// header is the member's name or, if nothing is written, its block's header. editedLine is the one line
	// that is edited, and otherwise the header.
	header, editedLine plan.Place
}

// member returns a member of the declaration, for which find gives what is written now or in the baseline,
// and whether that is known. It stands in the declaration at the given place.
func (g *planTrace) member(u *declTrace, name string, within plan.Place, find func(baseline bool) (memberSyntax, bool)) *member {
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
			former := g.Config.ModuleAt(within.Module).NameIn(g.baseline(within.Module), within.Name)
			if old, ok := g.Baseline.Config().Slicer(within.Module, former, was.header); ok {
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
	m.editedLine = m.header
	edits := m.now.edits()
	if len(edits) > 0 && onAnotherLine(edits[0].at, now.header) &&
		!slices.ContainsFunc(edits, func(t *term) bool { return onAnotherLine(t.at, edits[0].at) }) {
		m.editedLine.Range = edits[0].at
	}
	u.members[name] = m
	return m
}

// onAnotherLine reports whether a range starts on another line than one of the same block. Each row of a long
// map counts its ranges by itself, under a name of its own.
func onAnotherLine(r, other hcl.Range) bool {
	return r.Filename != "" && (r.Filename != other.Filename || r.Start.Line != other.Start.Line)
}

// bodyMember returns an argument or the nested blocks of the declaration's own block.
func (g *planTrace) bodyMember(u *declTrace, name string) *member {
	return g.member(u, name, u.header(), func(baseline bool) (memberSyntax, bool) {
		m := g.version(u.module, baseline)
		return syntaxOf(m, g.Config.ModuleAt(u.module).NameIn(m, u.name), name), m != nil
	})
}

// repetition returns the count, for_each or enabled of a resource or a module call.
func (g *planTrace) repetition(u *declTrace) *member {
	return g.member(u, "count or for_each", u.header(), func(baseline bool) (memberSyntax, bool) {
		m := g.version(u.module, baseline)
		name := g.Config.ModuleAt(u.module).NameIn(m, u.name)
		r := config.RepetitionOf(declared(m, name))
		switch {
		case r.Value == nil:
			return memberSyntax{}, m != nil
		case r.Kind == addr.Single:
			return memberSyntax{termOf(r.Value.Expression, nil), r.Value.Range()}, true
		default:
			return syntaxOf(m, name, r.Argument()), true
		}
	})
}

func (g *planTrace) version(path addr.Module, baseline bool) *config.Module {
	if baseline {
		return g.baseline(path)
	}
	return g.Config.ModuleAt(path)
}

// syntaxOf returns what a declaration says under a name. The module may be nil.
func syntaxOf(m *config.Module, declaration, name string) memberSyntax {
	if m == nil {
		return memberSyntax{}
	}
	for _, body := range m.Bodies(declaration) {
		if w := syntaxIn(body, name, nil); w.term != nil {
			return w
		}
	}
	return memberSyntax{}
}

// follow walks a member for each demand, and gives a cause its place and what was edited.
func (g *planTrace) follow(u *declTrace, at site, m *member, c *plan.Cause, demands ...demand) *walk {
	w := &walk{planTrace: g, owner: u, site: at}
	for _, d := range demands {
		w.term(m.now, d, nil)
	}
	narrowed, _ := m.now.narrow(demands[0].path)
	c.At = m.header
	for _, t := range []*term{narrowed, w.firstActive, w.firstEdit} {
		if t != nil && onAnotherLine(t.at, m.header.Range) {
			c.At.Range = t.at
		}
	}
	c.Removed = m.now == nil && m.was != nil
	c.Added = m.now != nil && m.now.added
	c.Edited = w.firstEdit != nil || c.Removed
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
	return &plan.Source{Name: name, At: m.editedLine, Value: isValue}
}
