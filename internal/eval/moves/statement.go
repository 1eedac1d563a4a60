package moves

import (
	"slices"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/sys/sum"
)

// A Statement is one move. It applies within every instance of the module In.
type Statement struct {
	In addr.Module
	// From and To are relative to In.
	From, To addr.Target
	// Name is that of the moved block, and empty for an implied move.
	Name string

	// whole says that neither end has a key, so every instance moves and keeps its own.
	whole bool
}

func newStatement(in addr.Module, from, to addr.Target, name string) *Statement {
	return &Statement{In: in, From: from, To: to, Name: name, whole: lastKey(from) == addr.Key{} && lastKey(to) == addr.Key{}}
}

func lastKey(t addr.Target) addr.Key {
	if t.IsModule() {
		return t.Module.Last().Key
	}
	return t.Key
}

// Statements is the moves of a configuration.
type Statements struct {
	// Sum covers all that decides where objects go.
	Sum sum.Sum

	// list is in the order in which to apply them, and written has the moved blocks in source order.
	list, written []*Statement
	// cycle lists statements that each have to come after another. None is applied if there are any.
	cycle []*Statement
}

// Cyclic reports whether no order suits the moves, so that objects stay where they are.
func (all Statements) Cyclic() bool { return all.cycle != nil }

// Collect finds the moved blocks of a configuration, and the moves that it implies for a state.
func Collect(cfg *config.Config, unmoved *Layout) Statements {
	var list []*Statement
	cfg.Root.Walk(func(t *config.Tree) {
		for _, decl := range t.Module.Decls {
			if m, ok := decl.(*config.Moved); ok && !m.Diags.HasErrors() {
				list = append(list, newStatement(t.Path, m.From, m.To, m.Name))
			}
		}
	})
	explicit := slices.Clip(list)
	cfg.Root.Walk(func(t *config.Tree) {
		for _, decl := range t.Module.Decls {
			if s := implied(t, decl, unmoved, cfg.Options.Dialect); s != nil && !mentioned(s, explicit) {
				list = append(list, s)
			}
		}
	})
	result := Statements{written: explicit}
	result.list, result.cycle = ordered(list)
	if result.cycle != nil {
		result.list = nil
	}
	var in sum.Input
	for _, s := range result.list {
		in = in.Text(s.In.String()).Text(s.From.String()).Text(s.To.String())
	}
	result.Sum = in.Sum()
	return result
}

// implied returns the move between no key and index 0 that a block calls for, if it does.
func implied(t *config.Tree, decl config.Declaration, unmoved *Layout, d dialect.Dialect) *Statement {
	keys := [2]addr.Key{{}, addr.IndexKey(0)}
	switch decl := decl.(type) {
	case *config.Resource:
		kind := decl.Repetition.Kind
		g := unmoved.Groups[addr.Block{Module: t.Path, Resource: decl.Addr}]
		if kind != addr.Named && g != nil && g.firstKeys[1-kind] {
			from := addr.Target{Resource: decl.Addr, Key: keys[1-kind]}
			to := addr.Target{Resource: decl.Addr, Key: keys[kind]}
			return newStatement(t.Path, from, to, "")
		}
	case *config.Call:
		if kind := decl.Repetition.Kind; kind != addr.Named && d.Has(dialect.ImpliedModuleMoves) {
			from, to := addr.Root.Child(decl.Label, keys[1-kind]), addr.Root.Child(decl.Label, keys[kind])
			if unmoved.hasModule(t.Path.Child(decl.Label, addr.Key{}), keys[1-kind]) {
				return newStatement(t.Path, addr.Target{Module: from}, addr.Target{Module: to}, "")
			}
		}
	}
	return nil
}

// hasModule reports whether any object lies within an instance of a call that has the given key.
func (l *Layout) hasModule(call addr.Module, key addr.Key) bool {
	for block, g := range l.Groups {
		if call.Contains(block.Module) && slices.ContainsFunc(g.Objects, func(o *Object) bool {
			return o.At.Module.Ancestor(call.Depth()).Last().Key == key
		}) {
			return true
		}
	}
	return false
}

// mentioned reports whether a moved block names what an implied move would move. The user has then
// said what is to happen to it.
func mentioned(implied *Statement, explicit []*Statement) bool {
	subject := implied.place(implied.From)
	subject[len(subject)-1].anyKey = true
	return slices.ContainsFunc(explicit, func(s *Statement) bool {
		return s.place(s.From).meets(subject) || s.place(s.To).meets(subject)
	})
}

// destination returns the module to which the statement takes objects that are in the given module.
func (s *Statement) destination(module addr.Module) (addr.Module, bool) {
	base := module.Ancestor(s.In.Depth())
	from, to := s.From.Module.Steps(), s.To.Module.Steps()
	if base.Static() != s.In || module.Depth() < base.Depth()+len(from) {
		return addr.Root, false
	}
	if !s.From.IsModule() {
		return base.Join(to), module == base.Join(from)
	}
	rest := module.Steps()[base.Depth()+len(from)-1:]
	if s.whole {
		from[len(from)-1].Key, to[len(to)-1].Key = rest[0].Key, rest[0].Key
	}
	return base.Join(to).Join(rest[1:]), base.Join(from).Contains(module)
}

// A place is a pattern of addresses: module calls, and then perhaps a resource.
type place []segment

type segment struct {
	name   string
	key    addr.Key
	anyKey bool
}

// place returns the addresses that one end of the statement stands for.
func (s *Statement) place(end addr.Target) place {
	var p place
	for _, step := range s.In.Steps() {
		p = append(p, segment{name: step.Name, anyKey: true})
	}
	for _, step := range end.Module.Steps() {
		p = append(p, segment{name: step.Name, key: step.Key})
	}
	if !end.IsModule() { // its name has a dot, so no module's equals it
		p = append(p, segment{name: end.Resource.String(), key: end.Key})
	}
	p[len(p)-1].anyKey = s.whole
	return p
}

// meets reports whether two places have an address in common.
func (p place) meets(other place) bool {
	return slices.EqualFunc(p, other, func(a, b segment) bool {
		return a.name == b.name && (a.anyKey || b.anyKey || a.key == b.key)
	})
}

// within reports whether p lies inside a module of outer.
func (p place) within(outer place) bool { return len(p) > len(outer) && p[:len(outer)].meets(outer) }

// ordered sorts statements so that each comes after those that bring objects to where it looks, and
// after those that take objects out of, or into, a module that it then moves.
func ordered(list []*Statement) (sorted, cycle []*Statement) {
	type ends struct{ from, to place }
	places := make([]ends, len(list))
	for i, s := range list {
		places[i] = ends{s.place(s.From), s.place(s.To)}
	}
	follows := func(i, j int) bool {
		a, b := places[i], places[j]
		// A module that only changes its key is the same module before and after, so what moves
		// inside it follows it and does not also precede it.
		rekeyed := list[i].From.IsModule() && list[i].From.Module.Static() == list[i].To.Module.Static()
		return a.from.meets(b.to) || a.from.within(b.to) || a.to.within(b.to) ||
			!rekeyed && (b.from.within(a.from) || b.to.within(a.from))
	}
	done := make([]bool, len(list))
	var path []*Statement
	var visit func(i int)
	visit = func(i int) {
		if done[i] || cycle != nil {
			return
		}
		if at := slices.Index(path, list[i]); at >= 0 {
			cycle = slices.Clone(path[at:])
			return
		}
		path = append(path, list[i])
		for j := range list {
			if j != i && follows(i, j) {
				visit(j)
			}
		}
		path, done[i], sorted = path[:len(path)-1], true, append(sorted, list[i])
	}
	for i := range list {
		visit(i)
	}
	return sorted, cycle
}
