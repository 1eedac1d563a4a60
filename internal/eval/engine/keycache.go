package engine

import (
	"slices"

	"planls/internal/model/addr"
	"planls/internal/sys/sum"
)

// minKeyCache is the fewest keys for which a keyCache is kept.
const minKeyCache = 32

// A keyCache is the cells of a list of keys within one module instance, with coarse fingerprints of
// their inputs. Making a cell's exact key costs microseconds, which for thousands of instances would
// be most of an edit. Comparing these costs next to nothing, and only where they differ is it made.
type keyCache struct {
	// common covers all that the cells depend on, apart from their own inputs.
	common sum.Sum
	keys   []addr.Key
	cells  []*cell
	// inputs holds equally many fingerprints for each key.
	inputs []sum.Sum
	// waiting holds the tasks whose cells are not in the list until finish.
	waiting map[int]*task
}

// reuseCells takes over from the last run each cell whose inputs are as they were, and has need make a
// task for the others. inputs appends those of one key; if it is nil, nothing is taken over.
func (r *run) reuseCells(
	module addr.Module, keys []addr.Key, common sum.Input, inputs func([]sum.Sum, int) []sum.Sum, need func(int) *task,
) *keyCache {
	l := &keyCache{keys: keys, cells: make([]*cell, len(keys)), waiting: map[int]*task{}}
	if len(keys) < minKeyCache || inputs == nil {
		for i := range keys {
			l.waiting[i] = need(i)
		}
		return l
	}
	l.common = common.Add(r.commonSum).Sum()
	last := r.node.keyCaches[module]
	if last == nil || last.common != l.common {
		last = &keyCache{}
	}
	l.inputs = make([]sum.Sum, 0, len(last.inputs))
	r.kept = slices.Grow(r.kept, len(last.keys))
	old := 0
	for i, key := range keys {
		start := len(l.inputs)
		l.inputs = inputs(l.inputs, i)
		for old < len(last.keys) && last.keys[old] != key && last.keys[old].Compare(key) < 0 {
			old++
		}
		width := len(l.inputs) - start
		if old < len(last.keys) && last.keys[old] == key && last.cells[old].isReusable() &&
			slices.Equal(last.inputs[old*width:][:width], l.inputs[start:]) {
			l.cells[i] = last.cells[old]
			r.kept = append(r.kept, last.cells[old])
			old++
		} else {
			l.waiting[i] = need(i)
		}
	}
	if r.keyCaches == nil {
		r.keyCaches = map[addr.Module]*keyCache{}
	}
	r.keyCaches[module] = l
	return l
}

// isReusable reports whether a cell was evaluated, holds for as long as its key does, and leaves its
// run nothing to collect but secrets.
func (c *cell) isReusable() bool {
	return c.key != sum.Sum{} && !c.volatile && len(c.reads) == 0 && len(c.diags) == 0 && (c.read == nil || c.read.written == nil)
}

// finish returns the cells, once the run has settled.
func (l *keyCache) finish() []*cell {
	for i, t := range l.waiting {
		l.cells[i] = t.cell
	}
	l.waiting = nil // a task would keep its whole run alive
	return l.cells
}
