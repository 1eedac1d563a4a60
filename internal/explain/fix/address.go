package fix

import (
	"strings"

	"planls/internal/model/addr"
)

// keysOf spells an address without its names. A whole move keeps that as it is.
func keysOf(t addr.Target) string {
	var keys strings.Builder
	for _, step := range holderOf(t).Steps() {
		keys.WriteString(step.Key.String())
	}
	return keys.String() + "/" + keyOf(t).String()
}

// keyOf returns the key of the instance that a target names.
func keyOf(t addr.Target) addr.Key {
	if t.IsModule() {
		return t.Module.Last().Key
	}
	return t.Key
}

// holderOf returns the module in which a resource or a module call is declared.
func holderOf(t addr.Target) addr.Module {
	if t.IsModule() {
		return t.Module.Parent()
	}
	return t.Module
}

// declarationOf returns the name of the block that declares a target.
func declarationOf(t addr.Target) string {
	if t.IsModule() {
		return callName(t.Module)
	}
	return t.Resource.String()
}

// declarationTowards returns the name of the outermost block on the way to a target.
func declarationTowards(t addr.Target) string {
	if t.Module.IsRoot() {
		return t.Resource.String()
	}
	return callName(t.Module.Ancestor(1))
}

func withKey(t addr.Target, key addr.Key) addr.Target {
	if t.IsModule() {
		return addr.Target{Module: t.Module.Parent().Child(t.Module.Last().Name, key)}
	}
	t.Key = key
	return t
}

// within returns an address as it is written in a module that holds it.
func within(module addr.Module, t addr.Target) addr.Target {
	t.Module = addr.Root.Join(t.Module.Steps()[module.Depth():])
	return t
}

func callName(m addr.Module) string { return m.Last().Call() }

// holdersOf lists an instance and the module instances around it.
func holdersOf(instance addr.Instance) []addr.Target {
	holders := []addr.Target{addr.Target(instance)}
	for m := instance.Module; !m.IsRoot(); m = m.Parent() {
		holders = append(holders, addr.Target{Module: m})
	}
	return holders
}
