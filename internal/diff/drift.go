package diff

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
)

// ExactDrift is Exact for a change made outside. Only what lies on the relevant paths counts as
// changed.
func ExactDrift(c *plan.Change, d dialect.Dialect, relevant []cty.Path) *Node {
	before, after := unpack(c.Before).optional(), unpack(c.After).optional()
	return exact{dialect: d}.compare(before, onlyAt(pathsOf(relevant), before, after), blockForm(c.Schema), nil)
}

// onlyAt returns after where the paths lead, and before elsewhere.
func onlyAt(relevant *paths, before, after *value) *value {
	switch {
	case relevant == nil:
		return before
	case relevant.here() || !before.isContainer():
		return after
	case before.shape == sequence && len(before.items) != len(after.items):
		return after
	}
	out := *before
	out.keys, out.items = nil, nil
	if before.shape == sequence {
		for i, item := range before.items {
			out.items = append(out.items, onlyAt(relevant.index(i), item, after.at(i)))
		}
		return out.completed()
	}
	for _, key := range allKeys(before, after) {
		if item := onlyAt(relevant.key(key), before.get(key), after.get(key)); item.shape != absent {
			out.keys, out.items = append(out.keys, key), append(out.items, item)
		}
	}
	return out.completed()
}
