package cause

import (
	"slices"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// whyDeleted traces why an instance is no longer declared. It returns nil if a block is gone.
func (g *planTrace) whyDeleted(u *declTrace, c *plan.Change) *plan.Cause {
	in := addr.Root
	for _, step := range c.Addr.Module.Steps() {
		call := g.use(u, in, step.Call())
		keys, known := g.Values.Keys(in, call.name)
		if call.decl == nil || !known {
			return nil
		}
		if _, found := slices.BinarySearchFunc(keys, step.Key, addr.Key.Compare); !found {
			return g.key(call, in, step.Key, c)
		}
		in = in.Child(step.Name, step.Key)
	}
	if u.decl == nil {
		return nil
	}
	return g.key(u, in, c.Addr.Key, c)
}

// whyCreated traces why an instance is new, or returns nil if all there is to say is that state lacks it.
func (g *planTrace) whyCreated(u *declTrace, c *plan.Change) *plan.Cause {
	if len(g.State.Objects) == 0 {
		return nil
	}
	for depth := range c.Addr.Module.Depth() {
		instance := c.Addr.Module.Ancestor(depth + 1)
		if g.isStored(instance) {
			continue
		}
		if cause := g.key(g.use(u, instance.Parent(), callName(instance)), instance.Parent(), instance.Last().Key, c); cause != nil &&
			cause.Active {
			return cause
		}
	}
	return g.key(u, c.Addr.Module, c.Addr.Key, c)
}

func (g *planTrace) isStored(instance addr.Module) bool {
	t := g.tracer
	if t.stored == nil {
		t.stored = map[addr.Module]bool{}
		for _, o := range g.State.Objects {
			for m := o.Addr.Module; !m.IsRoot() && !t.stored[m]; m = m.Parent() {
				t.stored[m] = true
			}
		}
	}
	return t.stored[instance]
}

// key traces why a block has gained or lost the key of one change.
func (g *planTrace) key(u *declTrace, in addr.Module, key addr.Key, c *plan.Change) *plan.Cause {
	shared := g.keys(u, in, key)
	if shared == nil {
		return nil
	}
	cause := *shared
	cause.Change = c
	cause.Name = in.Qualify(u.name) + key.String()
	return &cause
}

// keys traces which instances a resource or a module call has, or only whether it has one. It returns
// nil for a block that is not repeated and was not.
func (g *planTrace) keys(u *declTrace, in addr.Module, key addr.Key) *plan.Cause {
	m, r := g.repetition(u), config.RepetitionOf(u.decl)
	if m.now == nil && m.was == nil {
		return nil
	}
	d := demand{}
	if r.Kind == addr.Named && !g.isSet(u, in) {
		d = demand{shape: true, key: key}
	}
	return u.answer(question{kind: plan.KeyCause, in: in, demand: d.String()}, func() *plan.Cause {
		cause := &plan.Cause{Kind: plan.KeyCause, Name: in.Qualify(u.name)}
		found := g.follow(u, site{in: in, name: u.name}, m, cause, d).found
		if was := config.RepetitionOf(declared(g.baseline(u.module), u.name)); m.was != nil && was.Kind != r.Kind {
			cause.Edited = true
		}
		if r.Value != nil {
			cause.Repetition = r.Argument()
		}
		return link(cause, found, m.source(u.address(), false))
	})
}

// isSet reports whether a block's for_each is a set.
func (g *planTrace) isSet(u *declTrace, in addr.Module) bool {
	t := g.repetition(u).now
	if t.ref != nil && len(t.path) == 0 {
		if _, isObject := g.Values.Member(in, t.ref.Name, anyKey); isObject {
			return false
		}
	}
	w := &walk{planTrace: g, owner: u, site: site{in: in, name: u.name}}
	return w.evaluate(t, nil).Type().IsSetType()
}
