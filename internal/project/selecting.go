package project

import (
	"errors"
	"io/fs"
	"slices"

	"os"

	"planls/internal/project/index"
	"planls/internal/sys/digraph"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// These choose among the units of an index, and plan nothing.

// Reached lists the units that may read any of some files, which need not exist, with all that are downstream.
func Reached(x *index.Index, files []string) []*index.Unit {
	var named Delta
	for _, path := range files {
		named.Paths = append(named.Paths, slices.Compact([]string{vfs.Real(path), path})...)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			named.deleted = append(named.deleted, vfs.Real(path))
		}
	}
	return Downstream(x, Where(x, func(u *index.Unit) bool { return named.Touches(x, u) }))
}

// Downstream returns some units with all that read their outputs, directly or not, in the index's order.
func Downstream(x *index.Index, units []*index.Unit) []*index.Unit {
	return closure(x, units, func(u *index.Unit) (readers []*index.Unit) {
		for _, state := range u.States {
			readers = slices.Concat(readers, x.Readers(state), x.Readers(unit.AnyState))
		}
		return readers
	})
}

// Upstream returns some units with all whose outputs they read, directly or not, in the index's order.
func Upstream(x *index.Index, units []*index.Unit) []*index.Unit {
	return closure(x, units, x.Upstreams)
}

func closure(x *index.Index, start []*index.Unit, next func(*index.Unit) []*index.Unit) []*index.Unit {
	found := digraph.Reachable(start, next)
	return Where(x, func(u *index.Unit) bool { return found[u] })
}

// Where lists the units of an index that meet a condition.
func Where(x *index.Index, holds func(*index.Unit) bool) []*index.Unit {
	return slices.DeleteFunc(slices.Clone(x.Units), func(u *index.Unit) bool { return !holds(u) })
}
