package addr

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// In a stack, embedded stacks and components are steps of a Module like any module call, and are
// told from one by the Name of the step, which is "stack.net" or "component.app". No module's own
// name has a dot in it.

// ComponentStep returns the Name of the step into a component.
func ComponentStep(label string) string { return "component." + label }

// StackStep returns the Name of the step into an embedded stack.
func StackStep(label string) string { return "stack." + label }

// IsComponent reports whether the step leads into a component.
func (s Step) IsComponent() bool { return strings.HasPrefix(s.Name, "component.") }

// IsStack reports whether the step leads into an embedded stack.
func (s Step) IsStack() bool { return strings.HasPrefix(s.Name, "stack.") }

// Call returns the name of the block that makes the step: "module.net" or "component.app".
func (s Step) Call() string {
	if strings.Contains(s.Name, ".") {
		return s.Name
	}
	return "module." + s.Name
}

// Component splits m into the component instance that holds it and the module within that. It
// reports false, with Root and m, if no component does.
func (m Module) Component() (component, within Module, ok bool) {
	for component = m; !component.IsRoot(); component = component.Parent() {
		if component.Last().IsComponent() {
			return component, Root.Join(m.Steps()[component.Depth():]), true
		}
	}
	return Root, m, false
}

// IsExact reports whether every key on the way to m is known.
func (m Module) IsExact() bool {
	return m.IsRoot() || m.Last().Key != AnyKey && m.Parent().IsExact()
}

// ParseStackTarget reads an address within a stack: an embedded stack, a component, or a module or
// a resource in one.
func ParseStackTarget(text string) (Target, error) { return parseText(text, StackTargetOf) }

// StackTargetOf is ParseStackTarget for an expression's traversal.
func StackTargetOf(traversal hcl.Traversal) (Target, error) {
	s, holder := steps(traversal), Root
	for len(s) > 0 && (holder.IsRoot() || holder.Last().IsStack()) {
		kind, label := s.name(), s.name()
		if kind != "stack" && kind != "component" || label == "" {
			return Target{}, errors.New("an address in a stack starts with component.NAME or stack.NAME")
		}
		key, err := s.key()
		if err != nil {
			return Target{}, err
		}
		holder = holder.Child(kind+"."+label, key)
	}
	t, err := TargetOf(hcl.Traversal(s))
	t.Module = holder.Join(t.Module.Steps())
	return t, err
}
