package cause

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/schema"
)

// value traces a part of a variable, a local value or an output, in an instance of its module.
func (g *planTrace) value(u *declTrace, in addr.Module, d demand) *plan.Cause {
	if u.decl == nil {
		return nil
	}
	return u.enter(question{kind: plan.ValueCause, in: in, demand: d.String()}, func() *plan.Cause {
		m, at := g.definition(u, in)
		c := &plan.Cause{Kind: plan.ValueCause}
		within := d
		if call, ok := u.caller.(*config.Call); ok && call.Stack != nil && !call.Stack.Itemised {
			within = d.under(addr.NameKey(strings.TrimPrefix(u.name, "var."))) // the member is all the inputs
		}
		w := g.follow(u, at, m, c, within)
		var steps string
		_, c.After, steps = pick(cty.NilVal, g.demanded(in, u.name, d), d.path)
		c.Name = in.Qualify(u.name) + steps
		if c.Edited && d.key == anyKey {
			c.Before, _ = m.constants(within.path)
		}
		if before, edited := g.inputEdit(u, d); edited {
			c.Edited, c.Before = true, before
		}
		return link(c, w.found, m.source(u.address(), true))
	})
}

// demanded returns enough of a value to show what a demand asks of it, or cty.NilVal.
func (g *planTrace) demanded(in addr.Module, name string, d demand) cty.Value {
	if d.onlyKeys() && d.key != anyKey {
		return cty.NilVal
	}
	if first, _ := d.split(); first.Kind == addr.Named {
		if part, ok := g.Values.Member(in, name, first); ok {
			return part
		}
	}
	whole, _ := g.Values.Value(in, name)
	return whole
}

// definition returns the expression that gives a value, and where it is evaluated.
func (g *planTrace) definition(u *declTrace, in addr.Module) (*member, site) {
	own := site{in: in, name: u.name}
	switch decl := u.decl.(type) {
	case *config.Local:
		return g.member(u, "value", u.header(), func(baseline bool) (memberSyntax, bool) {
			m := g.version(u.module, baseline)
			if local, ok := declared(m, u.name).(*config.Local); ok {
				return memberSyntax{localTerm(local), local.Header}, true
			}
			return memberSyntax{}, m != nil
		}), own
	case *config.Variable:
		within := u.header()
		if call, ok := u.caller.(*config.Call); ok && call.Passed(decl.Label) != nil {
			within = plan.Place{Module: u.module.Parent(), Name: call.Name}
			own = site{in.Parent(), call.Name, in.Last().Key}
		}
		return g.member(u, "value", within, func(baseline bool) (memberSyntax, bool) { return g.given(u, decl.Label, baseline) }), own
	default:
		return g.bodyMember(u, "value"), own
	}
}

// given returns the module argument, the line of a var file or the default that a variable takes.
// A flag or the environment has neither text nor a baseline.
func (g *planTrace) given(u *declTrace, label string, baseline bool) (memberSyntax, bool) {
	if u.module.IsRoot() {
		cfg := g.Config
		if baseline {
			cfg = g.Baseline.Config()
		}
		switch given, now := cfg.Given[label], g.Config.Given[label]; {
		case now != nil && now.Expr == nil, given != nil && given.Expr == nil:
			return memberSyntax{}, false
		case given != nil:
			return memberSyntax{termOf(given.Expr, nil), given.NameRange()}, true
		}
	} else {
		caller := g.version(u.module.Parent(), baseline)
		if declared(caller, callName(u.module)) == nil { // it may only have been renamed
			return memberSyntax{}, false
		}
		if w := passedBy(caller, callName(u.module), label); w.term != nil {
			return w, true
		}
	}
	m := g.version(u.module, baseline)
	return syntaxOf(m, u.name, "default"), m != nil
}

// outputs traces a part of a module call's value.
func (g *planTrace) outputs(from *declTrace, in addr.Module, label string, d demand) *plan.Cause {
	u := g.use(from, in, addr.Step{Name: label}.Call())
	call, ok := u.decl.(*config.Call)
	called := g.Config.ModuleAt(in.Child(label, addr.Key{}))
	if !ok || called == nil {
		return nil
	}
	step, rest := anyKey, d
	var found []*plan.Cause
	if call.Repetition.Kind != addr.Single {
		step, rest = d.split()
		step = asKind(step, call.Repetition.Kind)
		if step == anyKey {
			found = appendCause(found, g.keys(u, in, d.key))
		}
		if d.onlyKeys() {
			return group(found)
		}
	}
	name, rest := rest.split()
	names := []string{"output." + name.Name}
	if name == anyKey {
		names = nil
		for _, decl := range called.Decls {
			if strings.HasPrefix(decl.Common().Name, "output.") {
				names = append(names, decl.Common().Name)
			}
		}
	}
	keys := []addr.Key{step}
	if step == anyKey {
		keys, _ = g.Values.Keys(in, u.name)
	}
	// The answer belongs to the reader: a call's outputs may feed its own arguments.
	return from.answer(question{kind: plan.GroupCause, in: in, demand: u.name + d.String()}, func() *plan.Cause {
		for _, key := range keys {
			for _, name := range names {
				instance := in.Child(label, key)
				found = appendCause(found, g.value(g.use(from, instance, name), instance, rest))
			}
		}
		return group(found)
	})
}

func appendCause(causes []*plan.Cause, c *plan.Cause) []*plan.Cause {
	if c == nil {
		return causes
	}
	return append(causes, c)
}

// body traces all that a data source or a provider block says.
func (g *planTrace) body(u *declTrace, at site, c *plan.Cause, d demand) *plan.Cause {
	bodies := g.Config.ModuleAt(u.module).Bodies(u.name)
	if was := g.baseline(u.module); was != nil {
		bodies = append(bodies, was.Bodies(u.name)...)
	}
	c.At = u.header()
	var found []*plan.Cause
	var source *plan.Source
	for _, name := range schema.MemberNames(bodies...) {
		if isMeta(name) {
			continue
		}
		m, part := g.bodyMember(u, name), &plan.Cause{}
		found = append(found, g.follow(u, at, m, part, d.whole()).found...)
		if part.Edited && !c.Edited {
			c.Edited = true
			c.At = part.At
			source = m.source(u.address(), true)
		}
	}
	return link(c, unique(found), source)
}

func isMeta(name string) bool {
	return name == "count" || name == "for_each" || name == "depends_on" || name == "provider" || name == "lifecycle" || name == "alias"
}

func unique(causes []*plan.Cause) []*plan.Cause {
	seen := make(map[*plan.Cause]bool, len(causes))
	var kept []*plan.Cause
	for _, c := range causes {
		if !seen[c] {
			seen[c] = true
			kept = append(kept, c)
		}
	}
	return kept
}

// provider traces the provider block of a resource. It returns nil unless something there differs.
func (g *planTrace) provider(from *declTrace, block addr.Block, in addr.Module) *plan.Cause {
	module, name := g.Values.Provider(block)
	u := g.use(from, module, name)
	if u.decl == nil {
		return nil
	}
	in = in.Ancestor(module.Depth())
	c := u.enter(question{kind: plan.ProviderCause, in: in}, func() *plan.Cause {
		return g.body(u, site{in: in, name: name}, &plan.Cause{Kind: plan.ProviderCause, Name: u.address()}, demand{})
	})
	if c == nil || !c.Active {
		return nil
	}
	return c
}
