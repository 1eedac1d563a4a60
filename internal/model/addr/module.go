package addr

import (
	"cmp"
	"strings"
	"unique"
)

// A Module is an instance of a module. With no keys, it also stands for a place in the static tree
// of module calls. The zero Module is the root.
//
// Modules are interned, so comparing and hashing one costs as much as a pointer.
type Module struct {
	last unique.Handle[link]
}

type link struct {
	parent any // a Module; the type cannot name itself through a constraint
	step   Step
	depth  int
}

// A Step is one module call on the way from the root, with the key of one of its instances.
type Step struct {
	Name string
	Key  Key
}

// Root is the root module.
var Root Module

// IsRoot reports whether m is the root module.
func (m Module) IsRoot() bool { return m == Root }

// Child returns an instance of a module that m calls.
func (m Module) Child(name string, key Key) Module {
	return Module{unique.Make(link{parent: m, step: Step{name, key}, depth: m.Depth() + 1})}
}

// Parent returns the module that calls m, which must not be the root.
func (m Module) Parent() Module {
	parent, _ := m.last.Value().parent.(Module)
	return parent
}

// Last returns the call that made m, which must not be the root.
func (m Module) Last() Step { return m.last.Value().step }

// Depth returns the number of calls between the root and m.
func (m Module) Depth() int {
	if m.IsRoot() {
		return 0
	}
	return m.last.Value().depth
}

// Steps returns the calls from the root to m.
func (m Module) Steps() []Step {
	steps := make([]Step, m.Depth())
	for i := len(steps) - 1; i >= 0; i, m = i-1, m.Parent() {
		steps[i] = m.Last()
	}
	return steps
}

// Join returns the module that steps lead to from m.
func (m Module) Join(steps []Step) Module {
	for _, step := range steps {
		m = m.Child(step.Name, step.Key)
	}
	return m
}

// Static returns m without its keys.
func (m Module) Static() Module {
	if m.IsRoot() {
		return m
	}
	return m.Parent().Static().Child(m.Last().Name, Key{})
}

// Ancestor returns the module at the given depth on the way to m, or m if that is no deeper.
func (m Module) Ancestor(depth int) Module {
	for m.Depth() > depth {
		m = m.Parent()
	}
	return m
}

// Contains reports whether other is m or lies inside it.
func (m Module) Contains(other Module) bool { return other.Ancestor(m.Depth()) == m }

// String returns the module's address, which is empty for the root.
func (m Module) String() string {
	if m.IsRoot() {
		return ""
	}
	return m.Parent().Qualify(m.Last().Call() + m.Last().Key.String())
}

// Qualify prefixes an address within m with m's own.
func (m Module) Qualify(local string) string {
	if m.IsRoot() {
		return local
	}
	return m.String() + "." + local
}

// Compare orders modules as a plan lists them: by depth, then step by step.
func (m Module) Compare(other Module) int {
	if m == other || m.Depth() != other.Depth() {
		return cmp.Compare(m.Depth(), other.Depth())
	}
	a, b := m.Last(), other.Last()
	return cmp.Or(m.Parent().Compare(other.Parent()), strings.Compare(a.Name, b.Name), a.Key.Compare(b.Key))
}
