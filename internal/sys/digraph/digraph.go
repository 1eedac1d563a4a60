// Package digraph walks directed graphs that are given by a function from each vertex to the next.
package digraph

import "slices"

// Reachable returns some vertices, with all that they lead to.
func Reachable[V comparable](from []V, next func(V) []V) map[V]bool {
	found := map[V]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if !found[queue[0]] {
			found[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return found
}

// Cycles returns, for each vertex that lies on a cycle with others, the vertices that it leads to and that lead to it.
func Cycles[V comparable](from []V, next func(V) []V) map[V][]V {
	cycles := map[V][]V{}
	EachComponent(from, next, func(members []V) {
		if len(members) == 1 {
			return
		}
		members = slices.Clone(members)
		for _, member := range members {
			cycles[member] = members
		}
	})
	return cycles
}

// EachComponent visits each set of vertices that all lead to one another, after every set that it leads to.
// The slice is valid only during the visit. This is Tarjan's algorithm.
func EachComponent[V comparable](from []V, next func(V) []V, found func(members []V)) {
	type visit struct {
		index, low int
		open       bool
	}
	visits := make(map[V]*visit, len(from))
	var stack []V
	var walk func(n V) *visit
	walk = func(n V) *visit {
		v := &visit{index: len(visits), low: len(visits), open: true}
		visits[n] = v
		bottom := len(stack)
		stack = append(stack, n)
		for _, dep := range next(n) {
			if seen, ok := visits[dep]; !ok {
				v.low = min(v.low, walk(dep).low)
			} else if seen.open {
				v.low = min(v.low, seen.index)
			}
		}
		if v.low == v.index {
			for _, member := range stack[bottom:] {
				visits[member].open = false
			}
			found(stack[bottom:])
			stack = stack[:bottom]
		}
		return v
	}
	for _, n := range from {
		if visits[n] == nil {
			walk(n)
		}
	}
}
