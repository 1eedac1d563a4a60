// Package moves works out where each object in state belongs once moved blocks, and the moves that
// adding or removing count implies, are applied. It does so before anything is evaluated, as
// Terraform does, and changes neither the state nor the configuration.
package moves

import (
	"cmp"
	"maps"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/sys/sum"
)

// An Object is an object of the state at the address that it has been moved to.
type Object struct {
	*state.Object
	At addr.Instance
}

// MovedFrom returns the object's address in state, or nil if it has not moved.
func (o *Object) MovedFrom() *addr.Instance {
	if o.At == o.Addr {
		return nil
	}
	return &o.Addr
}

// Identity returns a fingerprint of the object's content and of its address in state.
func (o *Object) Identity() sum.Sum {
	if o.At == o.Addr {
		return o.Sum
	}
	return sum.Input{}.Add(o.Sum).Text(o.Addr.String()).Sum()
}

// A Group is the objects that belong to one block.
type Group struct {
	// Objects are in address order, with a current object before deposed ones.
	Objects []*Object
	// Sum covers the objects and their addresses.
	Sum sum.Sum

	current map[addr.Instance]*Object
	// firstKeys says whether any object has no key, and whether any has index 0.
	firstKeys [2]bool
}

// Current returns the current object of an instance, or nil. The Group may be nil.
func (g *Group) Current(instance addr.Instance) *Object {
	if g == nil {
		return nil
	}
	return g.current[instance]
}

// All returns the objects. The Group may be nil.
func (g *Group) All() []*Object {
	if g == nil {
		return nil
	}
	return g.Objects
}

// A Layout is a state's objects by block. It is immutable.
type Layout struct {
	Groups map[addr.Block]*Group
	// Blocked lists the moves that were skipped because an object is already at the destination.
	Blocked []Blocked
	// Moved lists the objects that moved, in address order.
	Moved []*Object
}

// A Blocked is a move that could not be made.
type Blocked struct {
	From, To addr.Target
}

// Unmoved returns the layout of a state as it is.
func Unmoved(s *state.State) *Layout {
	objects := make([]*Object, len(s.Objects))
	for i, o := range s.Objects {
		objects[i] = &Object{o, o.Addr}
	}
	return layOut(objects)
}

// Apply returns the layout after the moves.
func (l *Layout) Apply(statements Statements) *Layout {
	if len(statements.list) == 0 {
		return l
	}
	w := world{}
	for _, g := range l.Groups {
		for _, o := range g.Objects {
			w.add(&Object{o.Object, o.At})
		}
	}
	var blocked []Blocked
	for _, s := range statements.list {
		blocked = append(blocked, w.apply(s)...)
	}
	var objects []*Object
	for _, resources := range w {
		for _, list := range resources {
			objects = append(objects, list...)
		}
	}
	moved := layOut(objects)
	moved.Blocked = blocked
	return moved
}

func layOut(objects []*Object) *Layout {
	slices.SortFunc(objects, func(a, b *Object) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Deposed, b.Deposed)) })
	l := &Layout{Groups: map[addr.Block]*Group{}}
	for _, o := range objects {
		block := o.At.Block()
		g := l.Groups[block]
		if g == nil {
			g = &Group{current: map[addr.Instance]*Object{}}
			l.Groups[block] = g
		}
		g.Objects = append(g.Objects, o)
		g.Sum = sum.Input{}.Add(g.Sum).Add(o.Identity()).Text(o.At.String()).Sum()
		if o.Deposed == "" {
			g.current[o.At] = o
		}
		if key := o.At.Key; key == (addr.Key{}) || key == addr.IndexKey(0) {
			g.firstKeys[key.Kind] = true
		}
		if o.MovedFrom() != nil {
			l.Moved = append(l.Moved, o)
		}
	}
	return l
}

// A world is objects in the course of being moved. It has no empty entries.
type world map[addr.Module]map[addr.Resource][]*Object

func (w world) add(o *Object) {
	if w[o.At.Module] == nil {
		w[o.At.Module] = map[addr.Resource][]*Object{}
	}
	w[o.At.Module][o.At.Resource] = append(w[o.At.Module][o.At.Resource], o)
}

// take removes and returns the objects of a resource that match.
func (w world) take(module addr.Module, resource addr.Resource, match func(*Object) bool) []*Object {
	var taken, left []*Object
	for _, o := range w[module][resource] {
		if match(o) {
			taken = append(taken, o)
		} else {
			left = append(left, o)
		}
	}
	w[module][resource] = left
	if len(left) == 0 {
		delete(w[module], resource)
	}
	if len(w[module]) == 0 {
		delete(w, module)
	}
	return taken
}

func (w world) apply(s *Statement) []Blocked {
	var blocked []Blocked
	for _, module := range slices.SortedFunc(maps.Keys(w), addr.Module.Compare) {
		destination, ok := s.destination(module)
		if !ok {
			continue
		}
		move := w.moveResource
		if s.From.IsModule() {
			move = w.moveModule
		}
		if b, ok := move(s, module, destination); !ok {
			blocked = append(blocked, b)
		}
	}
	return blocked
}

func (w world) moveModule(_ *Statement, from, to addr.Module) (Blocked, bool) {
	if w[to] != nil {
		return Blocked{addr.Target{Module: from}, addr.Target{Module: to}}, false
	}
	w[to] = w[from]
	delete(w, from)
	for _, objects := range w[to] {
		for _, o := range objects {
			o.At.Module = to
		}
	}
	return Blocked{}, true
}

func (w world) moveResource(s *Statement, from, to addr.Module) (Blocked, bool) {
	atSource := func(o *Object) bool { return s.whole || o.At.Key == s.From.Key }
	atDestination := func(o *Object) bool { return s.whole || o.At.Key == s.To.Key }
	if !slices.ContainsFunc(w[from][s.From.Resource], atSource) {
		return Blocked{}, true
	}
	if slices.ContainsFunc(w[to][s.To.Resource], atDestination) {
		b := Blocked{s.From, s.To}
		b.From.Module, b.To.Module = from, to
		return b, false
	}
	for _, o := range w.take(from, s.From.Resource, atSource) {
		o.At.Module, o.At.Resource = to, s.To.Resource
		if !s.whole {
			o.At.Key = s.To.Key
		}
		w.add(o)
	}
	return Blocked{}, true
}
