package cause

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A declID names a declaration at one place in the tree of module calls.
type declID struct {
	module addr.Module
	name   string
}

// A declTrace is all that has been traced within one declaration. It holds for as long as its identity
// does, and those of the declTraces that it uses.
type declTrace struct {
	declID
	identity
	uses map[*declTrace]bool
	// epoch is the last in which the declTrace was found to hold.
	epoch int
	// busy says that a trace is inside the declTrace, so that one which comes back has met a cycle.
	busy bool

	members map[string]*member
	causes  map[question]*plan.Cause
	objects map[*plan.Change]*plan.Cause
	shifts  map[*plan.Change]*plan.Change
	reaches []*reach
	// loops and values hold what each instance of the declaration would otherwise evaluate again.
	loops  map[termID]map[addr.Key]*binding
	values map[termID]cty.Value
}

type termID struct {
	term *term
	in   addr.Module
}

// An identity is all that a declTrace is traced from, apart from the baseline, the state and other declTraces.
type identity struct {
	// decl is nil for what is not declared. caller and given are where a variable's value is written.
	decl, caller config.Declaration
	given        hcl.Expression
	version      any
	resource     *plan.Resource
}

// A question is something that is asked of a declTrace more than once.
type question struct {
	kind   plan.CauseKind
	in     addr.Module
	key    addr.Key
	demand string
}

// traceOf returns the declTrace of a declaration, which is new if the last one no longer holds.
func (g *planTrace) traceOf(module addr.Module, name string) *declTrace {
	t, id := g.tracer, declID{module, name}
	u := t.decls[id]
	if u != nil && u.epoch == t.epoch {
		return u
	}
	now := g.identify(id)
	if u != nil && u.identity == now {
		u.epoch = t.epoch
		holds := true
		for used := range u.uses {
			holds = holds && g.traceOf(used.module, used.name) == used
		}
		if holds {
			return u
		}
	}
	u = &declTrace{
		declID: id, identity: now, epoch: t.epoch, uses: map[*declTrace]bool{},
		members: map[string]*member{}, causes: map[question]*plan.Cause{}, objects: map[*plan.Change]*plan.Cause{},
		loops: map[termID]map[addr.Key]*binding{}, values: map[termID]cty.Value{},
	}
	t.decls[id] = u
	return u
}

// use returns the declTrace of a declaration that a trace within another leads to.
func (g *planTrace) use(from *declTrace, module addr.Module, name string) *declTrace {
	u := g.traceOf(module.Static(), name)
	if u != from {
		from.uses[u] = true
	}
	return u
}

// sweep forgets the declTraces that the current plan has not needed.
func (g *planTrace) sweep() {
	maps.DeleteFunc(g.tracer.decls, func(_ declID, u *declTrace) bool { return u.epoch != g.tracer.epoch })
}

func (g *planTrace) identify(id declID) identity {
	now := identity{decl: declared(g.Config.ModuleAt(id.module), id.name), version: g.Values.Version(id.module, id.name)}
	switch decl := now.decl.(type) {
	case *config.Variable:
		if !id.module.IsRoot() {
			now.caller = declared(g.Config.ModuleAt(id.module.Parent()), callName(id.module))
		} else if given := g.Config.Given[decl.Label]; given != nil {
			now.given = given.Expr
		}
	case *config.Resource:
		now.resource = g.Plan.Resource(addr.Block{Module: id.module, Resource: decl.Addr})
	case nil:
		kind, label, _ := strings.Cut(id.name, ".")
		now.resource = g.Plan.Resource(addr.Block{Module: id.module, Resource: addr.Resource{Type: kind, Name: label}})
	}
	return now
}

// answer returns what trace gives for a question, which it asks once.
func (u *declTrace) answer(q question, trace func() *plan.Cause) *plan.Cause {
	cause, known := u.causes[q]
	if !known {
		u.causes[q] = nil // the answer within a cycle
		cause = trace()
		u.causes[q] = cause
	}
	return cause
}

// enter is answer for a trace that comes from another declTrace. It gives nil within a cycle.
func (u *declTrace) enter(q question, trace func() *plan.Cause) *plan.Cause {
	if u.busy {
		return nil
	}
	u.busy = true
	defer func() { u.busy = false }()
	return u.answer(q, trace)
}

func (u *declTrace) place(r hcl.Range) plan.Place {
	return plan.Place{Module: u.module, Name: u.name, Range: r}
}

func (u *declTrace) header() plan.Place {
	if u.decl == nil {
		return u.place(hcl.Range{})
	}
	return u.place(u.decl.Common().Header)
}

func (u *declTrace) address() string { return u.module.Qualify(u.name) }

// baseline returns the module at a path as it was, or nil if that is not known.
func (g *planTrace) baseline(path addr.Module) *config.Module {
	if now := g.Config.ModuleAt(path); now != nil && !now.Stack && g.Baseline.Module(now) != nil {
		return g.Baseline.Module(now)
	}
	return g.Baseline.Config().ModuleAt(path)
}

func declared(m *config.Module, name string) config.Declaration {
	if m == nil {
		return nil
	}
	return m.Decl(name)
}

// callName returns the name of the block that calls a module other than the root.
func callName(m addr.Module) string { return m.Last().Call() }

// link gives a cause those of the found ones that are active or, if it has no such cause and is not
// edited itself, all of them as its inputs. A cause that is edited, or active for no other cause, is
// a source.
func link(c *plan.Cause, found []*plan.Cause, source *plan.Source) *plan.Cause {
	for _, cause := range found {
		if cause.Active {
			c.Because = append(c.Because, cause)
			c.Sources = joinSources(c.Sources, cause.Sources)
		}
	}
	leads := len(c.Because) > 0
	if source != nil && (c.Edited || c.Active && len(c.Sources) == 0) {
		c.Source = source
		c.Sources = joinSources(c.Sources, []*plan.Source{source})
	}
	c.Active = c.Active || c.Edited || leads
	if !leads && !c.Edited {
		c.Because = found
	}
	return c
}

// joinSources returns the union of two lists. It changes neither, and often returns one of them.
func joinSources(a, b []*plan.Source) []*plan.Source {
	if len(a) == 0 {
		return b
	}
	for _, s := range b {
		if !slices.ContainsFunc(a, func(other *plan.Source) bool { return other.At.Range == s.At.Range }) {
			a = append(slices.Clip(a), s)
		}
	}
	return a
}

// group returns one cause that stands for several, or nil for none.
func group(causes []*plan.Cause) *plan.Cause {
	switch len(causes) {
	case 0:
		return nil
	case 1:
		return causes[0]
	default:
		return link(&plan.Cause{Kind: plan.GroupCause}, causes, nil)
	}
}
