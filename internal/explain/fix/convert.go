package fix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A conversion turns the blocks that count the elements of one list into blocks with for_each.
type conversion struct {
	*Fixer
	unit   *Unit
	module addr.Module
	// list is the list as it is written, and expr the same parsed.
	list string
	expr hcl.Expression
	// members are the names of the blocks.
	members map[string]bool
	// field is the attribute that names an element, or empty for a list of strings.
	field string
}

// conversions offers for_each in place of a count whose instances have shifted. No moved block can
// renumber them, since an index that is still declared cannot be moved from.
func (o *offer) conversions(found []finding) {
	// A conversion is worked out for all units at once, so the first to find it speaks for the rest.
	type declaration struct{ folder, name string }
	finders := map[declaration]*Unit{}
	for _, f := range found {
		fixer, blocks := f.unit.Fixer, map[addr.Block]bool{}
		for _, c := range f.all {
			if blocks[c.Addr.Block()] {
				continue
			}
			blocks[c.Addr.Block()] = true
			shifted := fixer.shiftedBlock(fixer.Plan.Resource(c.Addr.Block()))
			if shifted == (addr.Target{}) || !fixer.isOwn(holderOf(shifted)) {
				continue
			}
			at := declaration{o.realPath(fixer.Config.ModuleAt(holderOf(shifted)).Dir()), declarationOf(shifted)}
			if finders[at] == nil || finders[at] == f.unit {
				finders[at] = f.unit
				o.conversion(f.unit, shifted)
			}
		}
	}
}

// conversion offers each way to name the instances of one block.
func (o *offer) conversion(u *Unit, shifted addr.Target) {
	k := &conversion{Fixer: u.Fixer, unit: u, module: holderOf(shifted).Static()}
	k.list, k.expr = k.listOf(declarationOf(shifted))
	if k.expr == nil {
		return
	}
	fields := fieldsOf(o.elements(k, holderOf(shifted)))
	for _, k.field = range fields {
		// If another block of the list cannot be converted, this one still may.
		for _, together := range []bool{true, false} {
			k.gather(declarationOf(shifted), together)
			if o.convert(k, len(fields) == 1) {
				break
			}
		}
	}
}

// shiftedBlock returns an instance of the resource or module call whose indexes shift, if they do.
func (f *Fixer) shiftedBlock(r *plan.Resource) addr.Target {
	if r == nil || r.Counts.Delete+r.Counts.Create == 0 || r.Counts.Update+r.Counts.Replace == 0 {
		return addr.Target{}
	}
	for _, c := range r.Changes {
		from := f.Plan.Causes.Of(c).Shifted
		if from == nil {
			continue
		}
		for depth := 1; depth <= c.Addr.Module.Depth(); depth++ {
			if module := c.Addr.Module.Ancestor(depth); module != from.Addr.Module.Ancestor(depth) {
				return addr.Target{Module: module}
			}
		}
		return addr.Target(c.Addr)
	}
	return addr.Target{}
}

// convert plans the conversion without moves, which shows the key that each index belongs to, and
// then with them. It reports whether it has offered it.
func (o *offer) convert(k *conversion, preferred bool) bool {
	bare, parts := o.rewriteAll(k)
	var moves []move
	own := map[*Unit][]move{}
	for _, part := range parts {
		needed, ok := o.movesFor(part, bare, part == k)
		if !ok {
			return false
		}
		moves, own[part.unit] = append(moves, needed...), needed
	}
	if len(own[k.unit]) == 0 {
		return false
	}
	good := func(u *Unit, p *plan.Plan) bool {
		if len(moves) > len(own[u]) && u.Fixer.strays(p, own[u]) {
			return false
		}
		if u == k.unit {
			return keepsMoved(u, p, own[u]) && destroyed(p)+counts(p).Update < destroyed(k.Plan)+counts(k.Plan).Update
		}
		// Where the list has shifted, the plan keeps the wrong objects.
		shifts := slices.ContainsFunc(parts, func(part *conversion) bool { return part.unit == u && len(part.shifting()) > 0 })
		return u.Fixer.isHarmless(p) || shifts && keepsMoved(u, p, own[u])
	}
	for _, layout := range o.layouts(moves) {
		d := bare.clone()
		blocks := o.addMoves(d, layout)
		if t := o.tryEach(k.unit, d, good); t != nil {
			o.add(k.title()+", with "+several(blocks, "moved block"), t, preferred)
			return true
		}
	}
	return false
}

// rewriteAll rewrites the blocks for every unit that has them, and returns each one's conversion. It
// returns none if a unit that would need moves cannot be checked.
func (o *offer) rewriteAll(k *conversion) (*draft, []*conversion) {
	d, parts := k.rewrite(), []*conversion{k}
	s, _ := k.block(k.module, slices.Min(slices.Collect(maps.Keys(k.members))))
	for _, u := range o.sharers(k.unit, d.edits) {
		if u.mayLose() || s == nil {
			return d, nil
		}
		if !u.isChecked() {
			continue
		}
		if modules := o.modulesWith(u, s.File); len(modules) > 0 {
			part := *k
			part.Fixer, part.unit, part.module = u.Fixer, u, modules[0]
			parts = append(parts, &part)
			o.merge(d, part.rewrite()) // if the file is a link, the module around it is another
		}
	}
	return d, parts
}

// keepsMoved reports whether a trial destroys no more than a unit's plan, and none of what its moves are for.
func keepsMoved(u *Unit, trial *plan.Plan, moves []move) bool {
	return destroyed(trial) <= destroyed(u.Fixer.Plan) && !slices.ContainsFunc(trial.Changes(), func(c *plan.Change) bool {
		return c.Action.Destroys() && c.MovedFrom != nil && slices.ContainsFunc(moves, func(m move) bool { return m.to.Contains(c.Addr) })
	})
}

func (k *conversion) title() string {
	names := slices.Sorted(maps.Keys(k.members))
	title := "Convert " + names[0] + " to for_each"
	if len(names) > 1 {
		title = fmt.Sprintf("Convert %s and %d more to for_each", names[0], len(names)-1)
	}
	if k.field != "" {
		title += " by " + k.field
	}
	return title
}

// counted returns the argument of length in a block's count, or nil.
func counted(b *hclsyntax.Block) hclsyntax.Expression {
	if attr := b.Body.Attributes["count"]; attr != nil {
		if call, ok := attr.Expr.(*hclsyntax.FunctionCallExpr); ok && call.Name == "length" && len(call.Args) == 1 {
			return call.Args[0]
		}
	}
	return nil
}

// listOf returns the list whose elements a block counts, by itself or through another such block.
func (k *conversion) listOf(name string) (text string, expr hcl.Expression) {
	for range len(k.Fixer.Config.ModuleAt(k.module).Decls) { // the counts may form a cycle
		s, b := k.block(k.module, name)
		if b == nil || counted(b) == nil {
			return text, expr
		}
		expr = counted(b)
		text = s.text(expr.Range())
		name = text
	}
	return "", nil
}

// gather finds the blocks of the list that change with one: those that refer to a member and, if they
// are to go together, those that shift too.
func (k *conversion) gather(name string, together bool) {
	k.members = map[string]bool{name: true}
	join := func(name string) bool {
		if list, _ := k.listOf(name); list != k.list || k.members[name] {
			return false
		}
		k.members[name] = true
		return true
	}
	for _, r := range k.Plan.Resources {
		if shifted := k.shiftedBlock(r); together && shifted != (addr.Target{}) && holderOf(shifted).Static() == k.module {
			join(declarationOf(shifted))
		}
	}
	var uses []use
	for _, s := range k.files(k.module) {
		uses = append(uses, s.uses()...)
	}
	for grew := true; grew; {
		grew = false
		for _, u := range uses {
			grew = k.members[u.Name] && join(nameOf(u.top)) || grew
		}
	}
}

// elements returns those of the list in one instance of the module, or nil if they cannot be written.
func (o *offer) elements(k *conversion, in addr.Module) []cty.Value {
	list, ok := k.Values.Evaluate(in, "", addr.Key{}, k.expr, nil)
	if !ok || o.isSecret(list) || !list.IsWhollyKnown() || list.IsNull() || !list.Type().IsListType() && !list.Type().IsTupleType() {
		return nil
	}
	return list.AsValueSlice()
}

// fieldsOf lists the ways to name a list's elements: by themselves, or by an attribute. Each gives a
// different string for every element.
func fieldsOf(elements []cty.Value) []string {
	names := map[string]map[string]bool{}
	note := func(field string, name cty.Value) {
		if name.Type() == cty.String && !name.IsNull() {
			if names[field] == nil {
				names[field] = map[string]bool{}
			}
			names[field][name.AsString()] = true
		}
	}
	for _, element := range elements {
		note("", element)
		if !element.IsNull() && (element.Type().IsObjectType() || element.Type().IsMapType()) {
			for field, name := range element.AsValueMap() {
				if hclsyntax.ValidIdentifier(field) {
					note(field, name)
				}
			}
		}
	}
	maps.DeleteFunc(names, func(_ string, distinct map[string]bool) bool { return len(distinct) < len(elements) })
	fields := slices.Sorted(maps.Keys(names))
	if i := slices.Index(fields, "name"); i > 0 { // the likeliest choice comes first
		fields[0], fields[i] = fields[i], fields[0]
	}
	return fields[:min(len(fields), maxChoices/2)]
}

// isMember reports whether an address is that of a member, in any instance of the module.
func (k *conversion) isMember(t addr.Target) bool {
	return k.members[declarationOf(t)] && k.Config.ModuleAt(holderOf(t)) == k.Config.ModuleAt(k.module)
}

// shifting returns the instances of the module in which a member has shifted.
func (k *conversion) shifting() map[addr.Module]bool {
	found := map[addr.Module]bool{}
	for _, r := range k.Plan.Resources {
		if k.shiftedBlock(r) == (addr.Target{}) {
			continue
		}
		for _, c := range r.Changes {
			for _, holder := range holdersOf(c.Addr) {
				if k.isMember(holder) && k.Plan.Causes.Of(c).Shifted != nil {
					found[holderOf(holder)] = true
				}
			}
		}
	}
	return found
}

// A slot is an index of the list in one instance of the module.
type slot struct {
	in    addr.Module
	index addr.Key
}

// movesFor returns the moves that one unit needs after the edits of a draft, and whether they are
// known. Every member gets the same, since they count the same list.
func (o *offer) movesFor(k *conversion, d *draft, isFinder bool) (moves []move, ok bool) {
	lists := map[addr.Module][]cty.Value{}
	for _, c := range k.Plan.Changes() {
		for _, holder := range slices.DeleteFunc(holdersOf(c.Addr), func(t addr.Target) bool { return !k.isMember(t) }) {
			if len(c.Awaits) > 0 { // the list may be another until then
				return nil, false
			}
			if isFinder || c.Action == plan.Create || c.Action == plan.Delete && !c.Maybe {
				continue
			}
			in := holderOf(holder)
			if lists[in] == nil {
				lists[in] = o.elements(k, in)
			}
			if lists[in] == nil {
				return nil, false
			}
		}
	}
	bare := o.planWith(k.unit, d.finish())
	if bare == nil {
		return nil, false
	}
	keys, ok := k.keysByLikeness(bare)
	if !ok {
		return nil, false
	}
	shifting, seen := k.shifting(), map[addr.Target]bool{}
	for _, c := range bare.Changes() {
		for _, from := range holdersOf(c.Addr) {
			if c.Action != plan.Delete || !k.isMember(from) || seen[from] {
				continue
			}
			in := holderOf(from)
			key, found := keys[slot{in, keyOf(from)}]
			// Where nothing has shifted, each object belongs to the element that it has now, however alike they are.
			if !isFinder && !shifting[in] {
				key, found = k.keyAt(lists[in], keyOf(from))
			}
			seen[from] = true
			if found {
				moves = append(moves, move{unit: k.unit, from: from, to: withKey(from, key), keyed: true})
			}
		}
	}
	return moves, true
}

// keysByLikeness returns the key of each index that any member shows in a plan that has no moves,
// and whether they agree.
func (k *conversion) keysByLikeness(bare *plan.Plan) (map[slot]addr.Key, bool) {
	keys := map[slot]addr.Key{}
	for _, p := range k.pair(bare).sure {
		from, to := p.from.at, p.to.at
		if p.whole || p.leftOver || !k.isMember(from) || withKey(from, keyOf(to)) != to {
			continue
		}
		at := slot{holderOf(from), keyOf(from)}
		if known, ok := keys[at]; ok && known != keyOf(to) {
			return nil, false
		}
		keys[at] = keyOf(to)
	}
	return keys, true
}

// keyAt returns the key that the element at an index gets.
func (k *conversion) keyAt(elements []cty.Value, index addr.Key) (addr.Key, bool) {
	if index.Kind != addr.Counted || index.Index >= len(elements) {
		return addr.Key{}, false
	}
	name := elements[index.Index]
	if k.field != "" {
		name = elementOf(name, cty.StringVal(k.field))
	}
	key, ok := addr.KeyOf(name)
	return key, ok && key.Kind == addr.Named
}
