package fix

import (
	"fmt"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// maxChoices is how many rival fixes of one kind are tried.
const maxChoices = 6

// A proposal is a pair in one unit's plan.
type proposal struct {
	unit *Unit
	pair
}

func (p proposal) move() move {
	m := move{unit: p.unit, from: p.from.at, to: p.to.at, keyed: !p.whole}
	if p.whole {
		m.in = commonModule(p.pair)
	}
	return m
}

// moves offers the moved blocks for the changes that were found, and those for the whole plan if they are more.
func (o *offer) moves(found []finding) {
	var here, open []proposal
	for _, f := range found {
		asked := map[*plan.Change]bool{}
		for _, c := range f.all {
			if c.Action == plan.Create || c.Action == plan.Delete {
				asked[c] = true
			}
		}
		if len(asked) == 0 {
			continue
		}
		isAsked := func(p pair) bool { return p.holdsAny(asked) }
		here = append(here, proposals(f.unit, f.unit.Fixer.pairs().sure, isAsked)...)
		open = append(open, proposals(f.unit, f.unit.Fixer.pairs().open, isAsked)...)
	}
	if len(here) > 0 {
		here = append(here, o.sameElsewhere(here)...)
		o.moveInAny(here, "")
		if all := o.wholePlan(here); len(all) > len(here) {
			o.moveInAny(all, ", for the whole plan")
		}
	}
	// Units that face the same choice make it together.
	var choices []string
	byChoice := map[string][]proposal{}
	for _, p := range open {
		choice := fmt.Sprintf(" from %s to %s", p.from.at, p.to.at)
		if byChoice[choice] == nil {
			choices = append(choices, choice)
		}
		byChoice[choice] = append(byChoice[choice], p)
	}
	for _, choice := range choices[:min(len(choices), maxChoices)] {
		o.moveInAny(byChoice[choice], choice)
	}
}

func proposals(u *Unit, pairs []pair, wanted func(pair) bool) (all []proposal) {
	for _, p := range pairs {
		if wanted(p) {
			all = append(all, proposal{u, p})
		}
	}
	return all
}

// header returns that of the block which a pair leads to.
func (p proposal) header() source.Range {
	decl, _ := p.unit.Fixer.Config.Source.Find(holderOf(p.to.at).Static(), declarationOf(p.to.at))
	return decl.Header
}

// sameElsewhere returns the pairs that lead to the same blocks as some others, in the units that do
// not read the file in question. They have the same cause.
func (o *offer) sameElsewhere(here []proposal) (all []proposal) {
	type block struct{ file, name string }
	blockOf := func(p proposal) block {
		if header := p.header(); header.File != nil {
			return block{o.realPath(header.File.Path), declarationOf(p.to.at)}
		}
		return block{}
	}
	blocks := map[block]bool{}
	for _, p := range here {
		blocks[blockOf(p)] = blockOf(p) != block{}
	}
	for _, u := range o.units {
		if u.isPlanned() && u.Path == "" {
			all = append(all, proposals(u, u.Fixer.pairs().sure, func(p pair) bool { return blocks[blockOf(proposal{u, p})] })...)
		}
	}
	return all
}

// wholePlan adds to some pairs all others that lead to a block which the unit in view reads.
func (o *offer) wholePlan(here []proposal) (all []proposal) {
	inView := o.units[0]
	for _, u := range o.units {
		if !u.isPlanned() {
			continue
		}
		all = append(all, proposals(u, u.Fixer.pairs().sure, func(p pair) bool {
			header := proposal{u, p}.header()
			return u == inView || slices.Contains(here, proposal{u, p}) || header.File != nil && inView.reads(header.File.Path)
		})...)
	}
	return all
}

// moveInAny offers the moves of all units at once or, failing that, those of each by itself.
func (o *offer) moveInAny(all []proposal, qualifier string) {
	if o.move(all, qualifier) {
		return
	}
	tried := 0
	for _, u := range o.units {
		own := slices.DeleteFunc(slices.Clone(all), func(p proposal) bool { return p.unit != u })
		if len(own) > 0 && len(own) < len(all) && tried < maxChoices {
			tried++
			o.move(own, qualifier+", for "+u.Name)
		}
	}
}

// move offers those of some pairs that spare an object, and reports whether there are any.
func (o *offer) move(pairs []proposal, qualifier string) bool {
	var moves []move
	for _, p := range pairs {
		moves = append(moves, p.move())
	}
	for _, layout := range o.layouts(moves) {
		d := pairs[0].unit.Fixer.draft()
		blocks := o.addMoves(d, layout)
		spared := false
		t := o.tryEach(pairs[0].unit, d, func(u *Unit, p *plan.Plan) bool {
			spared = spared || u.Fixer.spares(p)
			return u.Fixer.isHarmless(p) && !o.misleads(u, p, layout)
		})
		if t == nil || !spared || slices.ContainsFunc(pairs, o.imposesKeys) {
			continue
		}
		useful := slices.DeleteFunc(slices.Clone(pairs), func(p proposal) bool { return !survives(t.of(p.unit), p.pair) })
		if len(useful) < len(pairs) {
			return len(useful) > 0 && o.move(useful, qualifier)
		}
		o.add("Add "+several(blocks, "moved block")+qualifier, t, qualifier == "")
		return true
	}
	return false
}

// misleads reports whether the keys of other units' moves take a unit's objects to the wrong place.
func (o *offer) misleads(u *Unit, trial *plan.Plan, moves []move) bool {
	if !slices.ContainsFunc(moves, func(m move) bool { return m.keyed && m.unit != u }) {
		return false
	}
	var wanted []move
	for _, p := range slices.Concat(u.Fixer.pairs().sure, u.Fixer.pairs().open) {
		wanted = append(wanted, proposal{u, p}.move())
	}
	return u.Fixer.strays(trial, wanted)
}

// survives reports whether a trial keeps any object that a pair moves.
func survives(trial *plan.Plan, p pair) bool {
	for _, fresh := range p.to.changes {
		if c := trial.Change(fresh.Addr); c != nil && c.MovedFrom != nil && !c.Action.Destroys() {
			return true
		}
	}
	return false
}

func several(n int, noun string) string {
	if n == 1 {
		return "a " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
