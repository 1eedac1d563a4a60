package cause

import (
	"slices"
	"sort"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/schema"
)

// maxDemands is how many parts of one argument are traced one by one.
const maxDemands = 16

// object traces the action on an instance.
func (g *planTrace) object(u *declTrace, c *plan.Change) *plan.Cause {
	if cause := u.objects[c]; cause != nil {
		return cause
	}
	cause := &plan.Cause{Kind: plan.ObjectCause, Change: c, At: u.header(), Active: true}
	var found []*plan.Cause
	switch decl, _ := u.decl.(*config.Resource); {
	case c.Deposed != "" || g.Plan.Destroy:
	case c.Action == plan.Delete || c.Action == plan.Forget:
		found = appendCause(nil, g.whyDeleted(u, c))
		was, _ := declared(g.baseline(u.module), u.name).(*config.Resource)
		cause.Protected = decl == nil && was != nil && was.PreventDestroy && c.Action == plan.Delete
	case decl == nil:
	case c.Action == plan.Create:
		was := g.baseline(u.module)
		cause.Added = was != nil && was.Decl(g.Config.ModuleAt(u.module).NameIn(was, u.name)) == nil
		if !cause.Added {
			found = appendCause(nil, g.whyCreated(u, c))
		}
	case c.Action == plan.Read:
		found = g.whyDeferred(u, c)
	case c.Action == plan.Update:
		found = g.arguments(u, c, differences(c.Before, c.After, nil))
		cause.Shifted = u.shifted(c)
	case c.Action.IsReplace():
		var forcing []path
		for _, p := range c.ReplacePaths {
			forcing = append(forcing, pathWithin(p))
		}
		found = appendCause(g.arguments(u, c, forcing), g.trigger(u, decl, c))
		cause.Shifted = u.shifted(c)
	}
	var source *plan.Source
	if u.decl != nil {
		source = &plan.Source{Name: u.address(), At: cause.At}
	}
	u.objects[c] = link(cause, found, source)
	return cause
}

// arguments traces the paths at which an instance changes, by argument. What the provider works out
// by itself is left out if there is anything else.
func (g *planTrace) arguments(u *declTrace, c *plan.Change, paths []path) []*plan.Cause {
	var found []*plan.Cause
	var derived, recomputed [][]path
	for _, paths := range byArgument(paths) {
		name := paths[0][:1]
		if c.LegacySDK && c.Action == plan.Update && isZero(valueAt(c.Before, name)) && isZero(valueAt(c.After, name)) {
			continue
		}
		pending := !c.Maybe && !slices.ContainsFunc(paths, func(p path) bool { return !isPending(c.After, p) })
		m, attribute := g.bodyMember(u, name[0].Name), c.Schema.Attributes[name[0].Name]
		computed := m.now == nil && m.was == nil && attribute != nil && attribute.Computed
		if !computed || (!pending || c.Action.IsReplace()) && g.provider(u, c.Addr.Block(), c.Addr.Module) != nil {
			if cause := g.argument(u, c, paths, demand{}); cause != nil && (cause.Edited || cause.Source == nil || !pending && !computed) {
				found = append(found, cause)
				continue
			}
		}
		if pending {
			recomputed = append(recomputed, paths)
		} else {
			derived = append(derived, paths)
		}
	}
	for _, others := range [][][]path{derived, recomputed} {
		if len(found) > 0 {
			break
		}
		for _, paths := range others {
			found = appendCause(found, g.argument(u, c, paths, demand{}))
		}
	}
	return found
}

func byArgument(paths []path) [][]path {
	paths = slices.DeleteFunc(paths, func(p path) bool { return len(p) == 0 })
	slices.SortStableFunc(paths, func(a, b path) int { return a[0].Compare(b[0]) })
	var groups [][]path
	for i, p := range paths {
		if i == 0 || p[0] != paths[i-1][0] {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], p)
	}
	return groups
}

// isZero reports whether the legacy SDK takes a value for one that is not set.
func isZero(v cty.Value) bool {
	v, _ = v.Unmark()
	return v.IsKnown() && (v.IsNull() || v.CanIterateElements() && v.LengthInt() == 0 ||
		v.RawEquals(cty.StringVal("")) || v.RawEquals(cty.False) || v.RawEquals(cty.Zero))
}

// argument traces some paths, which begin with one name, to the expressions that give them. It
// returns nil within a cycle.
func (g *planTrace) argument(u *declTrace, c *plan.Change, paths []path, mode demand) *plan.Cause {
	common := commonPrefix(paths)
	if len(paths) > maxDemands {
		paths = []path{common}
	}
	q := question{kind: plan.ArgumentCause, in: c.Addr.Module, key: c.Addr.Key, demand: mode.whole().String()}
	for _, p := range paths {
		q.demand += " " + p.String()
	}
	return u.answer(q, func() *plan.Cause {
		cause := &plan.Cause{Kind: plan.ArgumentCause, Change: c, Active: true}
		before, after := valueAt(c.Before, common[:1]), valueAt(c.After, common[:1])
		cause.Before, cause.After, cause.Name = pick(before, after, common[1:])
		cause.Name = common[0].Name + cause.Name
		var demands []demand
		for _, p := range paths {
			demands = append(demands, mode.whole().under(p[1:]...))
		}
		m := g.bodyMember(u, common[0].Name)
		found := g.follow(u, site{c.Addr.Module, u.name, c.Addr.Key}, m, cause, demands...).found
		// A place or a merged map is unknown if the provider's setting for it is missing.
		mayBeInherited := c.MayReplace || c.Maybe && cause.After.Type().IsMapType()
		if m.now == nil && !cause.Edited && (c.Action.IsReplace() || cause.After.IsKnown() || mayBeInherited) {
			found = appendCause(found, g.provider(u, c.Addr.Block(), c.Addr.Module))
		}
		return link(cause, found, m.source(u.address(), false))
	})
}

// changes returns those of the declaration's block in a module instance, for one key or for anyKey.
func (u *declTrace) changes(in addr.Module, key addr.Key) []*plan.Change {
	if u.resource == nil {
		return nil
	}
	all := u.resource.Changes
	compare := func(i int) int {
		if order := all[i].Addr.Module.Compare(in); order != 0 || key == anyKey {
			return order
		}
		return all[i].Addr.Key.Compare(key)
	}
	return all[sort.Search(len(all), func(i int) bool { return compare(i) >= 0 }):sort.Search(len(all), func(i int) bool {
		return compare(i) > 0
	})]
}

// resource traces a part of the value of a resource or a data source.
func (g *planTrace) resource(u *declTrace, in addr.Module, d demand) *plan.Cause {
	decl, ok := u.decl.(*config.Resource)
	if !ok || decl.Addr.Mode == addr.Managed && (u.resource == nil || !u.resource.Counts.Any()) {
		return nil
	}
	return u.enter(question{kind: plan.GroupCause, in: in, demand: d.String()}, func() *plan.Cause {
		key, rest := anyKey, d
		onlyKeys := decl.Repetition.Kind != addr.Single && d.onlyKeys()
		if decl.Repetition.Kind != addr.Single {
			key, rest = d.split()
			if onlyKeys {
				key = d.key
			}
			key = asKind(key, decl.Repetition.Kind)
		}
		if onlyKeys && d.pending {
			return nil
		}
		if onlyKeys {
			return g.keys(u, in, key)
		}
		var found []*plan.Cause
		changes := u.changes(in, key)
		for _, c := range changes {
			found = appendCause(found, g.attribute(u, c, rest))
		}
		if decl.Addr.Mode != addr.Managed && len(changes) == 0 {
			keys := []addr.Key{key}
			if key == anyKey {
				keys, _ = g.Values.Keys(in, u.name)
			}
			for _, key := range keys {
				read := &plan.Cause{Kind: plan.ValueCause, Name: in.Qualify(u.name) + key.String()}
				found = append(found, g.body(u, site{in, u.name, key}, read, d))
			}
		}
		return group(found)
	})
}

// attribute traces a part of one instance: to the argument that sets it, or else to the action.
func (g *planTrace) attribute(u *declTrace, c *plan.Change, d demand) *plan.Cause {
	if c.Action == plan.NoOp || c.Deposed != "" || d.pending && !isPending(c.After, d.path) {
		return nil
	}
	if c.Action == plan.Delete || c.Action == plan.Forget || c.Action == plan.Create || c.Action == plan.Read {
		return g.object(u, c)
	}
	paths := differences(c.Before, c.After, d.path)
	switch {
	case len(paths) == 0:
		return nil
	case len(d.path) == 0 || d.path[0] == anyKey || len(paths[0]) == 0 || g.bodyMember(u, d.path[0].Name).now == nil:
		return g.object(u, c)
	}
	cause := g.argument(u, c, paths, d)
	if cause != nil && cause.Source != nil && !cause.Edited && isPending(c.After, paths...) { // a result within a nested block
		return g.object(u, c)
	}
	return cause
}

// trigger traces the elements of replace_triggered_by that fire.
func (g *planTrace) trigger(u *declTrace, decl *config.Resource, c *plan.Change) *plan.Cause {
	if c.Reason != plan.ReplaceByTriggers {
		return nil
	}
	cause := &plan.Cause{Kind: plan.TriggerCause, At: u.header(), Active: true}
	var found []*plan.Cause
	for _, trigger := range decl.Triggers {
		w := &walk{planTrace: g, owner: u, site: site{c.Addr.Module, u.name, c.Addr.Key}}
		w.term(termOf(trigger.Expression, nil), demand{}, nil)
		for _, fired := range w.found {
			for _, one := range members(fired) {
				if one.Change == nil || one.Change.Action != plan.Update && !one.Change.Action.IsReplace() {
					continue
				}
				found = append(found, one)
				if len(found) == 1 {
					cause.At = u.place(trigger.Range())
				}
			}
		}
	}
	return link(cause, unique(found), nil)
}

func members(c *plan.Cause) []*plan.Cause {
	if c.Kind == plan.GroupCause {
		return c.Because
	}
	return []*plan.Cause{c}
}

// whyDeferred traces what keeps a data source from being read now.
func (g *planTrace) whyDeferred(u *declTrace, c *plan.Change) []*plan.Cause {
	in := c.Addr.Module
	var found []*plan.Cause
	if c.Reason == plan.ReadBecauseConfigUnknown {
		for _, name := range schema.MemberNames(g.Config.ModuleAt(u.module).Bodies(u.name)...) {
			if p := (path{addr.NameKey(name)}); !isMeta(name) && isPending(c.After, p) {
				if cause := g.argument(u, c, []path{p}, demand{pending: true}); cause != nil && (cause.Edited || cause.Source == nil) {
					found = append(found, cause)
				}
			}
		}
	}
	if len(found) > 0 || c.Reason == plan.ReadBecauseCheckNested {
		return found
	}
	return appendCause(nil, u.answer(question{kind: plan.WaitCause, in: in}, func() *plan.Cause {
		for _, block := range g.Values.Waits(c.Addr.Block()) {
			target := g.use(u, block.Module, block.Resource.String())
			if target.resource == nil || target.busy {
				continue
			}
			for _, pending := range target.resource.Changes {
				if pending.Action != plan.NoOp && (block.Module != u.module || pending.Addr.Module == in) {
					found = append(found, g.object(target, pending))
				}
			}
		}
		if len(found) == 0 {
			return nil
		}
		cause := &plan.Cause{Kind: plan.WaitCause, At: u.header(), Active: true}
		for holder := u; ; holder = g.use(u, holder.module.Parent(), callName(holder.module)) {
			if m := g.bodyMember(holder, "depends_on"); m.now != nil {
				cause.Name, cause.At = "depends_on", m.header
			}
			if cause.Name != "" || holder.module.IsRoot() {
				return link(cause, found, nil)
			}
		}
	}))
}
