package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A transfer takes the objects of the blocks that were cut from one root into the state of another,
// where they were pasted.
type transfer struct {
	from, to *Unit
	// blocks are the resources and module calls that are gone.
	blocks  []addr.Target
	objects []handover
}

// A handover is an object that one unit destroys and another would create again.
type handover struct {
	gone, fresh *plan.Change
	id          string
}

// transfers offers removed blocks there and import blocks here, at either end. All blocks go
// together, since one that refers to another would be replaced without it.
func (o *offer) transfers(found []finding) {
	for _, f := range found {
		asked := map[*plan.Change]bool{}
		for _, c := range f.own {
			asked[c] = true
		}
		for _, other := range o.others(f.unit) {
			if !other.isPlanned() || o.realPath(other.Fixer.Config.Options.Dir) == o.realPath(f.unit.Fixer.Config.Options.Dir) {
				continue
			}
			for _, t := range []*transfer{o.match(other, f.unit), o.match(f.unit, other)} {
				if slices.ContainsFunc(t.objects, func(h handover) bool { return asked[h.gone] || asked[h.fresh] }) {
					o.transfer(t)
				}
			}
		}
	}
}

// match finds the blocks that are gone from one unit, and whose every object is to be created by one
// block of the same name in another.
func (o *offer) match(from, to *Unit) *transfer {
	t := &transfer{from: from, to: to}
	if from.Fixer.Plan.Counts.Delete == 0 || to.Fixer.Plan.Counts.Create == 0 {
		return t
	}
	gone, fresh := from.Fixer.wholeSides(plan.Delete), to.Fixer.wholeSides(plan.Create)
	for _, block := range from.Fixer.goneBlocks(from.Fixer.Plan.Changes()) {
		i := slices.IndexFunc(gone, func(s *side) bool { return s.at == block })
		if i < 0 {
			continue
		}
		var matches [][]handover
		for _, pasted := range fresh {
			if declarationOf(pasted.at) != declarationOf(block) {
				continue
			}
			if objects := o.handovers(gone[i], pasted); objects != nil {
				matches = append(matches, objects)
			}
		}
		if len(matches) == 1 {
			t.blocks, t.objects = append(t.blocks, block), append(t.objects, matches[0]...)
		}
	}
	return t
}

// wholeSides lists the resources and module calls whose every change has one action.
func (f *Fixer) wholeSides(action plan.Action) (all []*side) {
	byAddress, mixed := map[addr.Target]*side{}, map[addr.Target]bool{}
	for _, c := range f.Plan.Changes() {
		if c.Addr.Resource.Mode != addr.Managed {
			continue
		}
		for _, holder := range holdersOf(c.Addr) {
			at := addr.Target{Module: holder.Module.Static(), Resource: holder.Resource}
			if c.Action != action || !isSettled(c) {
				mixed[at] = true
				continue
			}
			if byAddress[at] == nil {
				byAddress[at] = &side{at, map[string]*plan.Change{}}
				all = append(all, byAddress[at])
			}
			byAddress[at].changes[keysOf(holder)+strings.TrimPrefix(c.Addr.String(), holder.String())] = c
		}
	}
	return slices.DeleteFunc(all, func(s *side) bool { return mixed[s.at] })
}

// handovers pairs each object of a block with its twin. It returns nil if any would be left with no owner.
func (o *offer) handovers(gone, pasted *side) (all []handover) {
	for name, c := range gone.changes {
		twin := pasted.changes[name]
		if twin == nil || twin.Provider != c.Provider || !describes(twin.After, c.Before) || o.reveals(addr.Target(twin.Addr)) {
			return nil
		}
		if c.Before.IsMarked() || !c.Before.Type().HasAttribute("id") {
			return nil
		}
		id := c.Before.GetAttr("id")
		if o.isSecret(id) || id.Type() != cty.String || !id.IsKnown() || id.IsNull() || id.AsString() == "" {
			return nil
		}
		all = append(all, handover{c, twin, id.AsString()})
	}
	slices.SortFunc(all, func(a, b handover) int { return plan.CompareChanges(a.fresh, b.fresh) })
	return all
}

// transfer offers one, if both units are the only readers of the files that it edits. Another would
// forget its own objects, or import this one's.
func (o *offer) transfer(t *transfer) {
	removals, imports := t.from.Fixer.draft(), t.to.Fixer.draft()
	for _, block := range t.blocks {
		removals.addBlocks(addr.Root, declarationTowards(block), removedBlock(block))
	}
	var order []string
	blocks := map[string][]string{}
	for _, h := range t.objects {
		near := declarationTowards(addr.Target(h.fresh.Addr))
		if blocks[near] == nil {
			order = append(order, near)
		}
		blocks[near] = append(blocks[near], fmt.Sprintf("import {\n  to = %s\n  id = %s\n}", h.fresh.Addr, addr.Quote(h.id)))
	}
	for _, near := range order {
		imports.addBlocks(addr.Root, near, blocks[near]...)
	}
	if len(o.sharers(t.from, removals.edits))+len(o.sharers(t.to, imports.edits)) > 0 {
		return
	}
	o.merge(imports, removals)
	trial := o.tryEach(t.to, imports, func(u *Unit, p *plan.Plan) bool {
		if u == t.from {
			return u.Fixer.spares(p)
		}
		return u.Fixer.isHarmless(p) && !slices.ContainsFunc(t.objects, func(h handover) bool {
			c := p.Change(h.fresh.Addr)
			return c == nil || c.Importing == nil || !describes(c.After, h.gone.Before) || c.Certainty != plan.Planned && t.awaitsOther(h)
		})
	})
	if trial == nil {
		return
	}
	subject := t.blocks[0].String()
	if len(t.blocks) > 1 {
		subject += fmt.Sprintf(" and %d more", len(t.blocks)-1)
	}
	o.add(fmt.Sprintf("Move %s from %s to %s, with removed and import blocks", subject, t.from.Name, t.to.Name), trial, false)
}

// awaitsOther reports whether an argument of a pasted block is not known until something is created, and
// that is none of the objects that come along. Once imported, the object might be replaced for it.
func (t *transfer) awaitsOther(h handover) bool {
	_, b := t.to.Fixer.block(h.fresh.Addr.Module.Static(), h.fresh.Addr.Resource.String())
	if b == nil {
		return false
	}
	for name := range b.Body.Attributes {
		key := cty.StringVal(name)
		isMissing := slices.ContainsFunc(h.fresh.AssumedPaths, func(p cty.Path) bool { return p.HasPrefix(cty.GetAttrPath(name)) })
		if isMissing || elementOf(h.fresh.After, key).IsWhollyKnown() {
			continue
		}
		stored := stringsIn(elementOf(h.gone.Before, key))
		if !slices.ContainsFunc(t.objects, func(other handover) bool { return other != h && other.isNamedIn(stored) }) {
			return true
		}
	}
	return false
}

// isNamedIn reports whether any text holds the object's ID, or another string that was chosen when it was created.
func (h handover) isNamedIn(texts []string) bool {
	planned, _ := h.fresh.After.Unmark()
	for key, value := range planned.Elements() {
		chosen, _ := elementOf(h.gone.Before, key).Unmark()
		if value.IsKnown() || chosen.Type() != cty.String || chosen.IsNull() || chosen.AsString() == "" {
			continue
		}
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, chosen.AsString()) }) {
			return true
		}
	}
	return false
}
