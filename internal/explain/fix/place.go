package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A move is a moved block that one unit needs. Its addresses start from the root.
type move struct {
	unit *Unit
	// in is the module that the block is written in. Keys come from a module's inputs, so one that
	// has keys is written in the root, unless hoist finds that it holds for every caller.
	in       addr.Module
	from, to addr.Target
	keyed    bool
}

func (m move) text() string { return movedBlock(within(m.in, m.from), within(m.in, m.to)) }

func movedBlock(from, to addr.Target) string {
	return fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}", from, to)
}

// layouts lists the ways to write some moves, the best first.
func (o *offer) layouts(moves []move) [][]move {
	if hoisted := o.hoist(moves); !slices.Equal(hoisted, moves) {
		return [][]move{hoisted, moves}
	}
	return [][]move{moves}
}

// hoist takes the moves with keys out of the roots, and into each module that several units call and
// whose every instance needs the same ones.
func (o *offer) hoist(moves []move) []move {
	hoisted := slices.Clone(moves)
	byFolder := map[string][]int{}
	for i, m := range moves {
		in := commonInstance(m.from, m.to)
		if m.keyed && !in.IsRoot() && m.unit.Fixer.isOwn(in) {
			folder := o.realPath(m.unit.Fixer.folderOf(m.unit.Fixer.Config.ModuleAt(in)))
			hoisted[i].in, byFolder[folder] = in, append(byFolder[folder], i)
		}
	}
	for _, indexes := range byFolder {
		var group []move
		for _, i := range indexes {
			group = append(group, hoisted[i])
		}
		if !o.holdForAll(group) {
			for _, i := range indexes {
				hoisted[i] = moves[i]
			}
		}
	}
	return hoisted
}

// commonInstance returns the deepest module instance that holds two addresses.
func commonInstance(a, b addr.Target) addr.Module {
	common := holderOf(a)
	for !common.Contains(holderOf(b)) {
		common = common.Parent()
	}
	return common
}

// holdForAll reports whether the moves within the instances of one module are the same for each
// instance, in each of several units.
func (o *offer) holdForAll(moves []move) bool {
	type instance struct {
		unit   *Unit
		module addr.Module
	}
	needs := map[instance]map[string]bool{}
	for _, m := range moves {
		at := instance{m.unit, m.in}
		if needs[at] == nil {
			needs[at] = map[string]bool{}
		}
		needs[at][m.text()] = true
	}
	first := moves[0]
	file, _ := first.unit.Fixer.spotFor(first.in.Static(), "")
	if file == nil {
		return false
	}
	callers := 0
	for _, u := range o.units {
		if !u.reads(file.Path) {
			continue
		}
		if callers++; !u.isChecked() {
			return false
		}
		for _, module := range u.Fixer.instancesOf(o.modulesWith(u, file.File)) {
			if !maps.Equal(needs[instance{u, module}], needs[instance{first.unit, first.in}]) {
				return false
			}
		}
	}
	return callers > 1
}

// instancesOf lists the instances of some modules that hold any object, or are to.
func (f *Fixer) instancesOf(modules []addr.Module) []addr.Module {
	found := map[addr.Module]bool{}
	for _, r := range f.Plan.Resources {
		for _, module := range modules {
			if !module.Contains(r.Block.Module) {
				continue
			}
			for _, c := range r.Changes {
				found[c.Addr.Module.Ancestor(module.Depth())] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), addr.Module.Compare)
}

// addMoves writes each move after the block that it leads to, and returns how many blocks it wrote.
// Units that share a file share its blocks.
func (o *offer) addMoves(d *draft, moves []move) int {
	type spot struct{ file, near string }
	type block struct{ file, text string }
	var spots []spot
	groups, written := map[spot][]move{}, map[block]bool{}
	for _, m := range moves {
		s, _ := m.unit.Fixer.spotFor(m.in.Static(), m.near())
		if s == nil || o.reveals(m.from) || o.reveals(m.to) {
			d.failed = true
			return 0
		}
		at := spot{o.realPath(s.Path), m.near()}
		if id := (block{at.file, m.text()}); !written[id] { // a module may be called twice
			written[id] = true
			if groups[at] == nil {
				spots = append(spots, at)
			}
			groups[at] = append(groups[at], m)
		}
	}
	for _, at := range spots {
		group := groups[at]
		if slices.ContainsFunc(group, func(m move) bool { return m.unit != group[0].unit }) {
			slices.SortStableFunc(group, func(a, b move) int { return addr.Instance(a.from).Compare(addr.Instance(b.from)) })
		}
		var texts []string
		for _, m := range group {
			texts = append(texts, m.text())
		}
		part := group[0].unit.Fixer.draft()
		part.addBlocks(group[0].in.Static(), at.near, texts...)
		o.merge(d, part)
	}
	return len(written)
}

// near names the declaration that a move is written after.
func (m move) near() string { return declarationTowards(within(m.in, m.to)) }

// reveals reports whether a key of an address is a copy of a secret.
func (s *Shared) reveals(t addr.Target) bool {
	return slices.ContainsFunc(append(t.Module.Steps(), addr.Step{Key: t.Key}), func(step addr.Step) bool {
		return s.secrets().RevealedBy(step.Key.Name)
	})
}

// strays reports whether a trial gives an object a key that another unit's move was written for.
// That is harmless only if it is destroyed there, and has nowhere else to go. Wanted holds the moves
// that would be right for this unit.
func (f *Fixer) strays(trial *plan.Plan, wanted []move) bool {
	planned := map[object]addr.Instance{}
	for _, c := range f.Plan.Changes() {
		if c.Action != plan.Create {
			planned[objectOf(c)] = c.Addr
		}
	}
	targets := map[addr.Target][]addr.Target{}
	for _, m := range wanted {
		targets[m.from] = append(targets[m.from], m.to)
	}
	for _, c := range trial.Changes() {
		was := cmp.Or(planned[objectOf(c)], c.Addr)
		if c.MovedFrom == nil || keysOf(addr.Target(was)) == keysOf(addr.Target(c.Addr)) {
			continue
		}
		var homes []addr.Target
		for _, holder := range holdersOf(was) {
			homes = append(homes, targets[holder]...)
		}
		atHome := slices.ContainsFunc(homes, func(home addr.Target) bool { return home.Contains(c.Addr) })
		if !atHome && (len(homes) > 0 || c.Action != plan.Delete) {
			return true
		}
	}
	return false
}
