package stacks

import (
	"cmp"
	"maps"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// A joiner joins what the instances have, and keeps the results for as long as their parts are the same.
type joiner struct {
	// lists holds the resources of each instance, and all their union in order.
	lists  [][]*plan.Resource
	all    []*plan.Resource
	blocks map[addr.Block]*joined

	sets []*secret.Set
	set  *secret.Set
}

// A joined is one block across the instances of its component.
type joined struct {
	// index is its place in all, and from has the place of each of its parts in lists.
	index int
	from  [][2]int
	parts []*plan.Resource
	whole *plan.Resource
}

// resources takes parts in the order of their instances. Most edits leave the same blocks, and then
// cost only those that have changed.
func (j *joiner) resources(parts []*part) []*plan.Resource {
	last := j.lists
	j.lists = make([][]*plan.Resource, len(parts))
	for i, part := range parts {
		j.lists[i] = part.resources
	}
	sameBlocks := func(a, b []*plan.Resource) bool {
		return slices.EqualFunc(a, b, func(x, y *plan.Resource) bool { return x == y || x.Block == y.Block })
	}
	if !slices.EqualFunc(last, j.lists, sameBlocks) {
		j.layOut()
		return j.all
	}
	j.all = slices.Clone(j.all)
	changed := map[*joined]bool{}
	for i, list := range j.lists {
		for k, r := range list {
			if r != last[i][k] {
				changed[j.blocks[r.Block]] = true
			}
		}
	}
	for b := range changed {
		j.join(b)
	}
	return j.all
}

func (j *joiner) layOut() {
	last := j.blocks
	j.blocks = make(map[addr.Block]*joined, len(last))
	for i, list := range j.lists {
		for k, r := range list {
			b := j.blocks[r.Block]
			if b == nil {
				b = cmp.Or(last[r.Block], &joined{})
				b.from, j.blocks[r.Block] = nil, b
			}
			b.from = append(b.from, [2]int{i, k})
		}
	}
	j.all = make([]*plan.Resource, len(j.blocks))
	for i, block := range slices.SortedFunc(maps.Keys(j.blocks), addr.Block.Compare) {
		j.blocks[block].index = i
		j.join(j.blocks[block])
	}
}

func (j *joiner) join(b *joined) {
	parts := make([]*plan.Resource, len(b.from))
	for i, at := range b.from {
		parts[i] = j.lists[at[0]][at[1]]
	}
	if !slices.Equal(parts, b.parts) {
		b.parts, b.whole = parts, joinResources(parts)
	}
	j.all[b.index] = b.whole
}

func joinResources(parts []*plan.Resource) *plan.Resource {
	if len(parts) == 1 {
		return parts[0]
	}
	whole := &plan.Resource{Block: parts[0].Block}
	for _, r := range parts {
		whole.Changes, whole.DeferredChanges = append(whole.Changes, r.Changes...), append(whole.DeferredChanges, r.DeferredChanges...)
		whole.Deferred, whole.Stale = cmp.Or(whole.Deferred, r.Deferred), whole.Stale || r.Stale
		whole.Gaps = plan.JoinGaps(whole.Gaps, r.Gaps...)
		whole.Counts.Add(r.Counts)
	}
	return whole
}

func (j *joiner) secrets(sets []*secret.Set) *secret.Set {
	if sets = slices.DeleteFunc(sets, (*secret.Set).Empty); j.set == nil || !slices.Equal(sets, j.sets) {
		j.sets, j.set = sets, secret.Join(sets...)
	}
	return j.set
}
