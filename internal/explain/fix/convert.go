package fix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A conversion turns the blocks that count the elements of one list into blocks with for_each.
type conversion struct {
	*Fixer
	module addr.Module
	// list is the list as it is written, and expr the same parsed.
	list string
	expr hcl.Expression
	// members are the names of the blocks.
	members map[string]bool
	// field is the attribute that names an element, or empty for a list of strings.
	field string
}

// conversion offers for_each in place of a count whose instances have shifted. No moved block can
// renumber them, since an index that is still declared cannot be moved from.
func (o *offer) conversion(changes []*plan.Change) {
	blocks := map[addr.Block]bool{}
	for _, c := range changes {
		if blocks[c.Addr.Block()] {
			continue
		}
		blocks[c.Addr.Block()] = true
		shifted := o.shiftedBlock(o.Plan.Resource(c.Addr.Block()))
		if shifted == (addr.Target{}) || !o.isOwn(holderOf(shifted)) {
			continue
		}
		k := &conversion{Fixer: o.Fixer, module: holderOf(shifted).Static()}
		if k.list, k.expr = k.listOf(declarationOf(shifted)); k.expr == nil {
			continue
		}
		fields := k.fields(holderOf(shifted))
		for _, k.field = range fields {
			// If another block of the list cannot be converted, this one still may.
			for _, together := range []bool{true, false} {
				if k.gather(declarationOf(shifted), together); o.convert(k, len(fields) == 1) {
					break
				}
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
	d := k.rewrite()
	bare := o.try(d)
	if bare == nil {
		return false
	}
	moves := k.moves(bare)
	blocks := d.addMoves(moves)
	trial := o.try(d)
	if trial == nil || blocks == 0 || destroyed(trial) > destroyed(o.Plan) ||
		destroyed(trial)+counts(trial).Update >= destroyed(o.Plan)+counts(o.Plan).Update {
		return false
	}
	for _, c := range trial.Changes() {
		if c.Action.Destroys() && c.MovedFrom != nil && slices.ContainsFunc(moves, func(m move) bool { return m.to.Contains(c.Addr) }) {
			return false
		}
	}
	names := slices.Sorted(maps.Keys(k.members))
	title := "Convert " + names[0] + " to for_each"
	if len(names) > 1 {
		title = fmt.Sprintf("Convert %s and %d more to for_each", names[0], len(names)-1)
	}
	if k.field != "" {
		title += " by " + k.field
	}
	o.add(title+", with "+several(blocks, "moved block"), d, trial, preferred)
	return true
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
	for range len(k.Fixer.module(k.module).Decls) { // the counts may form a cycle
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

// fields lists the ways to name the list's elements: by themselves, or by an attribute. Each gives a
// different string for every element.
func (k *conversion) fields(in addr.Module) []string {
	list, ok := k.Values.Evaluate(in, "", addr.Key{}, k.expr, nil)
	if !ok || k.isSecret(list) || !list.IsWhollyKnown() || list.IsNull() || !list.Type().IsListType() && !list.Type().IsTupleType() {
		return nil
	}
	names := map[string]map[string]bool{}
	note := func(field string, name cty.Value) {
		if name.Type() == cty.String && !name.IsNull() {
			if names[field] == nil {
				names[field] = map[string]bool{}
			}
			names[field][name.AsString()] = true
		}
	}
	for _, element := range list.AsValueSlice() {
		if note("", element); !element.IsNull() && (element.Type().IsObjectType() || element.Type().IsMapType()) {
			for field, name := range element.AsValueMap() {
				if hclsyntax.ValidIdentifier(field) {
					note(field, name)
				}
			}
		}
	}
	maps.DeleteFunc(names, func(_ string, distinct map[string]bool) bool { return len(distinct) < list.LengthInt() })
	fields := slices.Sorted(maps.Keys(names))
	if i := slices.Index(fields, "name"); i > 0 { // the likeliest choice comes first
		fields[0], fields[i] = fields[i], fields[0]
	}
	return fields[:min(len(fields), maxChoices/2)]
}

// operand returns the list in a form that an index can follow.
func (k *conversion) operand() string {
	switch k.expr.(type) {
	case *hclsyntax.ConditionalExpr, *hclsyntax.SplatExpr:
		return "(" + k.list + ")"
	default:
		return k.list
	}
}

// suffix leads from an element to its name.
func (k *conversion) suffix() string {
	if k.field == "" {
		return ""
	}
	return "." + k.field
}

// rewrite changes the members, and every reference so that it means what it does now.
func (k *conversion) rewrite() *draft {
	d := k.draft()
	for _, s := range k.files(k.module) {
		for _, b := range s.body.Blocks {
			if !k.members[nameOf(b)] {
				continue
			}
			forEach := "toset(" + k.list + ")"
			if k.field != "" {
				forEach = fmt.Sprintf("{ for item in %s : item.%s => item }", k.list, k.field)
			}
			count := b.Body.Attributes["count"]
			if count == nil { // an override of the block
				continue
			}
			d.replace(s, count.NameRange, "for_each")
			d.replace(s, count.Expr.Range(), forEach)
		}
		for _, u := range s.uses() {
			inMember := k.members[nameOf(u.top)]
			switch {
			case u.isHistory() || inMember && u.attr == u.top.Body.Attributes["count"]:
			case u.Name == "count.index" && inMember:
				k.rewriteIndex(d, s, u)
			case k.members[u.Name]:
				k.rewriteUse(d, s, u, inMember)
			}
		}
	}
	return d
}

// rewriteIndex rewrites count.index within a member.
func (k *conversion) rewriteIndex(d *draft, s *syntax, u use) {
	var collection hclsyntax.Expression
	switch parent := u.parent.(type) {
	case *hclsyntax.IndexExpr:
		if collection = parent.Collection; k.members[s.text(collection.Range())] {
			d.replace(s, u.expr.SrcRange, "each.key")
			return
		}
	case *hclsyntax.FunctionCallExpr:
		if parent.Name == "element" {
			collection = parent.Args[0]
		}
	}
	switch {
	case collection != nil && s.text(collection.Range()) == k.list:
		d.replace(s, u.parent.Range(), "each.value")
	case k.field == "":
		d.replace(s, u.expr.SrcRange, "index("+k.list+", each.key)")
	default:
		d.replace(s, u.expr.SrcRange, "index("+k.operand()+"[*]"+k.suffix()+", each.key)")
	}
}

// rewriteUse rewrites a reference to a member, which was a list and is now a map.
func (k *conversion) rewriteUse(d *draft, s *syntax, u use, inMember bool) {
	static := u.attr.Name == "depends_on" || u.attr.Name == "replace_triggered_by"
	if len(u.Rest) > 0 {
		step, key := u.Rest[0].SourceRange(), ""
		if index, ok := u.Rest[0].(hcl.TraverseIndex); ok && u.attr.Name != "depends_on" { // that one waits for the whole block anyway
			key = "[" + k.operand() + "[" + literal(index.Key) + "]" + k.suffix() + "]"
		}
		d.replace(s, step, key)
		return
	}
	item := "item"
	for strings.Contains(s.text(u.attr.SrcRange), item) {
		item += "_"
	}
	inOrder := fmt.Sprintf("[for %s in %s : %s[%s%s]", item, k.list, u.Name, item, k.suffix())
	switch parent := u.parent.(type) {
	case *hclsyntax.IndexExpr:
		if key := parent.Key.Range(); parent.Collection == u.expr {
			if !inMember || s.text(key) != "count.index" {
				d.insert(s, key.Start.Byte, k.operand()+"[")
				d.insert(s, key.End.Byte, "]"+k.suffix())
			}
			return
		}
	case *hclsyntax.SplatExpr:
		if parent.Source == u.expr {
			d.splice(s, u.Range.Start.Byte, parent.MarkerRange.End.Byte, inOrder)
			d.insert(s, parent.SrcRange.End.Byte, "]")
			return
		}
	case *hclsyntax.FunctionCallExpr:
		static = static || parent.Name == "length"
	}
	if !static {
		d.replace(s, u.expr.SrcRange, inOrder+"]")
	}
}

// moves gives every member the moves that any of them shows in a plan that has none, since they
// count the same list. It returns nil if they disagree.
func (k *conversion) moves(bare *plan.Plan) []move {
	type slot struct {
		in    addr.Module
		index addr.Key
	}
	isMember := func(t addr.Target) bool {
		return k.members[declarationOf(t)] && k.Fixer.module(holderOf(t)) == k.Fixer.module(k.module)
	}
	keys := map[slot]addr.Key{}
	for _, p := range k.pair(bare).sure {
		from, to := p.from.at, p.to.at
		if p.whole || p.leftOver || !isMember(from) || withKey(from, keyOf(to)) != to {
			continue
		}
		at := slot{holderOf(from), keyOf(from)}
		if known, ok := keys[at]; ok && known != keyOf(to) {
			return nil
		}
		keys[at] = keyOf(to)
	}
	var moves []move
	seen := map[addr.Target]bool{}
	for _, c := range bare.Changes() {
		for _, from := range holdersOf(c.Addr) {
			if key, ok := keys[slot{holderOf(from), keyOf(from)}]; ok && c.Action == plan.Delete && isMember(from) && !seen[from] {
				seen[from], moves = true, append(moves, move{from: from, to: withKey(from, key)})
			}
		}
	}
	return moves
}
