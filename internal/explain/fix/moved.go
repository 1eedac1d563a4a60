package fix

import (
	"fmt"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// maxChoices is how many rival fixes of one kind are tried.
const maxChoices = 6

// moves offers the moved blocks for the given changes, and those for the whole plan if they are more.
func (o *offer) moves(changes []*plan.Change) {
	asked := map[*plan.Change]bool{}
	for _, c := range changes {
		if c.Action == plan.Create || c.Action == plan.Delete {
			asked[c] = true
		}
	}
	if len(asked) == 0 {
		return
	}
	elsewhere := func(p pair) bool {
		for _, s := range []*side{p.from, p.to} {
			for _, c := range s.changes {
				if asked[c] {
					return false
				}
			}
		}
		return true
	}
	all := o.pairs()
	if here := slices.DeleteFunc(slices.Clone(all.sure), elsewhere); len(here) > 0 {
		o.move(here, "")
		if len(here) < len(all.sure) {
			o.move(all.sure, ", for the whole plan")
		}
	}
	tried := 0
	for _, p := range all.open {
		if tried < maxChoices && !elsewhere(p) {
			tried++
			o.move([]pair{p}, fmt.Sprintf(" from %s to %s", p.from.at, p.to.at))
		}
	}
}

// move offers those of some pairs that spare an object.
func (o *offer) move(pairs []pair, qualifier string) {
	d, blocks := o.writeMoves(pairs)
	trial := o.try(d)
	if !o.spares(trial) {
		return
	}
	if useful := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !survives(trial, p) }); len(useful) < len(pairs) {
		o.move(useful, qualifier)
		return
	}
	o.add("Add "+several(blocks, "moved block")+qualifier, d, trial, qualifier == "")
}

// survives reports whether a trial keeps any object that a pair moves.
func survives(trial *plan.Plan, p pair) bool {
	for _, fresh := range p.to.changes {
		if c := changeOf(trial, fresh.Addr); c != nil && c.MovedFrom != nil && !c.Action.Destroys() {
			return true
		}
	}
	return false
}

func changeOf(p *plan.Plan, instance addr.Instance) *plan.Change {
	r := p.Resource(instance.Block())
	if r == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(r.Changes, &plan.Change{Addr: instance}, plan.CompareChanges); found {
		return r.Changes[i]
	}
	return nil
}

func several(n int, noun string) string {
	if n == 1 {
		return "a " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (o *offer) writeMoves(pairs []pair) (d *draft, blocks int) {
	var moves []move
	for _, p := range pairs {
		m := move{from: p.from.at, to: p.to.at}
		if p.whole {
			m.in = commonModule(p)
		}
		moves = append(moves, m)
	}
	d = o.draft()
	return d, d.addMoves(moves)
}

// A move is a moved block. Its addresses start from the root. One that has keys belongs there too:
// keys come from a module's inputs, so they do not hold for its other callers.
type move struct {
	in       addr.Module
	from, to addr.Target
}

// addMoves writes each move after the block that it leads to, and returns how many it wrote.
func (d *draft) addMoves(moves []move) int {
	type spot struct {
		module addr.Module
		near   string
	}
	var spots []spot
	blocks, written := map[spot][]string{}, map[string]bool{}
	for _, m := range moves {
		from, to := within(m.in, m.from), within(m.in, m.to)
		at := spot{m.in, to.Resource.String()}
		if !to.Module.IsRoot() {
			at.near = callName(to.Module.Ancestor(1))
		}
		text := movedBlock(from, to)
		if id := d.module(m.in).Dir() + text; !written[id] { // a module may be called twice
			if written[id] = true; blocks[at] == nil {
				spots = append(spots, at)
			}
			blocks[at] = append(blocks[at], text)
		}
		d.failed = d.failed || d.reveals(m.from) || d.reveals(m.to)
	}
	for _, at := range spots {
		d.addBlocks(at.module, at.near, blocks[at]...)
	}
	return len(written)
}

func movedBlock(from, to addr.Target) string {
	return fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}", from, to)
}

// reveals reports whether a key of an address is a copy of a secret.
func (f *Fixer) reveals(t addr.Target) bool {
	return f.Plan != nil && slices.ContainsFunc(append(t.Module.Steps(), addr.Step{Key: t.Key}), func(step addr.Step) bool {
		return f.Plan.Secrets.RevealedBy(step.Key.Name)
	})
}

// removal offers to forget the objects of each block or module call that is gone.
func (o *offer) removal(changes []*plan.Change) {
	var gone []addr.Target
	for _, c := range changes {
		block := c.Addr.Block()
		if c.Action != plan.Delete || o.declares(block.Module, block.Resource.String()) {
			continue
		}
		t := addr.Target{Module: block.Module, Resource: block.Resource}
		for m := block.Module; !m.IsRoot(); m = m.Parent() {
			if !o.declares(m.Parent(), callName(m)) {
				t = addr.Target{Module: m}
			}
		}
		if !slices.Contains(gone, t) {
			gone = append(gone, t)
		}
	}
	for _, t := range gone[:min(len(gone), maxChoices)] {
		in := holderOf(t)
		near := declarationOf(t)
		for ; !o.isOwn(in); in = in.Parent() {
			near = callName(in)
		}
		d := o.draft()
		d.addBlocks(in, near, fmt.Sprintf("removed {\n  from = %s\n\n  lifecycle {\n    destroy = false\n  }\n}", within(in, t)))
		if trial := o.try(d); o.spares(trial) {
			o.add("Add a removed block, to keep "+t.String(), d, trial, false)
		}
	}
}
