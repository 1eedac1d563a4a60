package cause

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/schema"
)

// maxSamples is how many evaluations of an expression a reading holds.
const maxSamples = 12

func (g *planTrace) Read(d source.Declaration, offset int) *plan.Reading {
	if d.Stale {
		return nil
	}
	defer g.lock()()
	reading := &plan.Reading{}
	for _, module := range d.Modules {
		u := g.traceOf(module, d.Name)
		trail, at := g.termsToShow(u, d.Header, offset)
		if len(trail) == 0 {
			continue
		}
		reading.At = at
		g.eachSite(u, slices.Contains(trail, g.repetition(u).now), func(s site) bool {
			label := s.key.String()
			if len(d.Modules) > 1 || s.in != module {
				label = strings.TrimSpace(s.in.String() + " " + label)
			}
			(&walk{planTrace: g, owner: u, site: s}).sample(reading, label, trail, nil)
			return !reading.More
		})
	}
	if len(reading.Samples) == 0 {
		return nil
	}
	return reading
}

// termsToShow returns the terms that lead down to the one to show for an offset, and the text to mark. On
// the name of a value or of a module's argument, that is all of its expression.
func (g *planTrace) termsToShow(u *declTrace, header source.Range, offset int) ([]*term, source.Range) {
	if u.decl == nil || g.Locate(u.header()) != header { // an override, or a duplicate
		return nil, header
	}
	own := u.decl.Common().Header
	marked := func(r hcl.Range) source.Range { return g.Config.Locate(u.module, u.name, r) }
	holds := func(r hcl.Range) bool {
		at := marked(r)
		return at.File == header.File && at.Start <= offset && offset < at.End
	}
	var members []*member
	switch u.decl.(type) {
	case *config.Variable, *config.Local:
		if holds(own) {
			return []*term{referenceTo(u.name)}, header
		}
		if _, isLocal := u.decl.(*config.Local); isLocal {
			m, _ := g.definition(u, u.module)
			members = append(members, m)
		}
	default:
		if holds(own) {
			return nil, header
		}
		for _, name := range schema.MemberNames(g.Config.ModuleAt(u.module).Bodies(u.name)...) {
			switch name {
			case "count", "for_each":
				members = append(members, g.repetition(u))
			case "provider", "providers", "depends_on": // these hold addresses
			default:
				members = append(members, g.bodyMember(u, name))
			}
		}
	}
	for _, m := range members {
		if _, isCall := u.decl.(*config.Call); isCall && m.now != nil && holds(m.header.Range) && m.now.constant() == cty.NilVal {
			return []*term{m.now}, marked(m.header.Range)
		}
		if trail := termsAt(m.now, holds); len(trail) > 0 {
			trail = widen(trail, func(r hcl.Range) bool { return marked(r).Start == offset })
			if len(trail) > 0 {
				return trail, marked(trail[len(trail)-1].at)
			}
			break
		}
	}
	return nil, header
}

// referenceTo returns a reference to a variable or a local value.
func referenceTo(name string) *term {
	root, label, _ := strings.Cut(name, ".")
	traversal := hcl.Traversal{hcl.TraverseRoot{Name: root}, hcl.TraverseAttr{Name: label}}
	return termOf(&hclsyntax.ScopeTraversalExpr{Traversal: traversal}, nil)
}

func termsAt(t *term, holds func(hcl.Range) bool) []*term {
	if t == nil || !holds(t.at) {
		return nil
	}
	for i := range t.parts {
		if t.item(i) != nil && !holds(t.item(i).Range()) {
			continue
		}
		if trail := termsAt(t.part(i), holds); len(trail) > 0 && (t.form != splat || i == 0) {
			return append([]*term{t}, trail...)
		}
	}
	return []*term{t}
}

// widen goes from the start of a.b[key].c to all of it, and from a template's text to the template.
// It returns nil for a constant, and for the space within a constructor or a block.
func widen(trail []*term, atStart func(hcl.Range) bool) []*term {
	for len(trail) > 1 {
		last, parent := trail[len(trail)-1], trail[len(trail)-2]
		inChain := (parent.form == access || parent.form == splat) && parent.parts[0] == last && last.form != call && last.form != loop
		if !inChain && (parent.text != "template" || last.constant() == cty.NilVal) {
			break
		}
		trail = trail[:len(trail)-1]
	}
	last := trail[len(trail)-1]
	if last.expr == nil || last.constant() != cty.NilVal || last.form == collection && !atStart(last.at) {
		return nil
	}
	return trail
}

// eachSite visits each instance of a declaration, or of its module only, until visit reports false.
func (g *planTrace) eachSite(u *declTrace, onlyModules bool, visit func(site) bool) {
	steps := u.module.Steps()
	var within func(in addr.Module) bool
	within = func(in addr.Module) bool {
		if in.Depth() < len(steps) {
			name := steps[in.Depth()].Name
			keys, _ := g.Values.Keys(in, steps[in.Depth()].Call())
			return !slices.ContainsFunc(keys, func(key addr.Key) bool { return !within(in.Child(name, key)) })
		}
		keys := []addr.Key{{}}
		if config.RepetitionOf(u.decl).Value != nil && !onlyModules {
			keys, _ = g.Values.Keys(in, u.name)
		}
		return !slices.ContainsFunc(keys, func(key addr.Key) bool { return !visit(site{in, u.name, key}) })
	}
	within(addr.Root)
}

// sample evaluates the last term of a trail, once for each iteration of the loops on the way whose
// names it uses.
func (w *walk) sample(reading *plan.Reading, label string, trail []*term, env *binding) {
	t, last := trail[0], trail[len(trail)-1]
	switch {
	case reading.More:
	case t == last:
		value, ok := w.Values.Evaluate(w.site.in, w.site.name, w.site.key, t.expr, env.values())
		if !ok {
			return
		}
		reading.More = len(reading.Samples) == maxSamples
		if !reading.More {
			reading.Samples = append(reading.Samples, plan.Sample{Label: label, Value: value, Waits: w.waits(t, value, env)})
		}
	case t.form != loop && t.form != dynamic || trail[1] == t.parts[0] || !usesLoops(last):
		w.sample(reading, label, trail[1:], env)
	default:
		for i, element := range w.elements(t, env) {
			if t.form == loop && t.parts[3] != nil && trail[1] != t.parts[3] && w.evaluate(t.parts[3], element).RawEquals(cty.False) {
				continue
			}
			key := element.key
			if key == anyKey {
				key = addr.IndexKey(i)
			}
			w.sample(reading, strings.TrimSpace(label+" "+t.name+key.String()), trail[1:], element)
			if reading.More {
				return
			}
		}
	}
}

func usesLoops(t *term) bool {
	if t == nil {
		return false
	}
	for i := range t.parts {
		if usesLoops(t.part(i)) {
			return true
		}
	}
	return t.form == reference && t.name != "" && t.name != anonymous
}

// waits lists the changes that leave a part of a term's value unknown.
func (w *walk) waits(t *term, value cty.Value, env *binding) []*plan.Change {
	if value.IsWhollyKnown() {
		return nil
	}
	w.found = nil
	w.term(t, demand{pending: true}, env)
	var changes []*plan.Change
	seen := map[*plan.Cause]bool{}
	var visit func(causes []*plan.Cause)
	visit = func(causes []*plan.Cause) {
		for _, c := range causes {
			switch {
			case seen[c] || c.Kind == plan.KeyCause:
			case c.Kind == plan.ObjectCause:
				seen[c] = true
				changes = append(changes, c.Change)
			default:
				seen[c] = true
				visit(c.Because)
			}
		}
	}
	visit(w.found)
	return changes
}
