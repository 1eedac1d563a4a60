package fix

import (
	"fmt"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// removal offers to forget the objects of each block or module call that is gone.
func (o *offer) removal(found finding) {
	f := found.unit.Fixer
	gone := f.goneBlocks(found.own)
	for _, t := range gone[:min(len(gone), maxChoices)] {
		in := holderOf(t)
		near := declarationOf(t)
		for ; !f.isOwn(in); in = in.Parent() {
			near = callName(in)
		}
		d := f.draft()
		d.addBlocks(in, near, removedBlock(within(in, t)))
		if trial := o.try(found.unit, d, f.spares); trial != nil {
			o.add("Add a removed block, to keep "+t.String(), trial, false)
		}
	}
}

// goneBlocks lists the resources and module calls whose deletion destroys the objects of some changes.
func (f *Fixer) goneBlocks(changes []*plan.Change) (gone []addr.Target) {
	for _, c := range changes {
		block := c.Addr.Block()
		if c.Action != plan.Delete || f.declares(block.Module, block.Resource.String()) {
			continue
		}
		t := addr.Target{Module: block.Module, Resource: block.Resource}
		for m := block.Module; !m.IsRoot(); m = m.Parent() {
			if !f.declares(m.Parent(), callName(m)) {
				t = addr.Target{Module: m}
			}
		}
		if !slices.Contains(gone, t) {
			gone = append(gone, t)
		}
	}
	return gone
}

func removedBlock(from addr.Target) string {
	return fmt.Sprintf("removed {\n  from = %s\n\n  lifecycle {\n    destroy = false\n  }\n}", from)
}
