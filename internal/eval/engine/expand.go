package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/base"
	"planls/internal/eval/config"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// maxInstances is how many instances one block may have, over all instances of its module.
const maxInstances = 100_000

// An expansion is the instances of a block in one instance of its module. It is immutable.
type expansion struct {
	// keys are in order, and repeats go with them.
	keys    []addr.Key
	repeats []repeat
	// gaps is what the keys rest on. maybe says that those in state stand in for them,
	// although they may differ.
	gaps  []plan.Gap
	maybe bool
	// standsIn says that the keys are made up, since there is no state to take them from.
	standsIn bool
	// open, which only a stack allows, says why the keys are not known. They then only stand in.
	open string
}

func (x *expansion) has(key addr.Key) bool {
	_, found := slices.BinarySearchFunc(x.keys, key, addr.Key.Compare)
	return found
}

// seek is has for keys that are asked for in order. next is where the last search ended.
func (x *expansion) seek(key addr.Key, next *int) bool {
	for ; *next < len(x.keys); *next++ {
		if x.keys[*next] == key {
			*next++
			return true
		} else if x.keys[*next].Compare(key) > 0 {
			break
		}
	}
	return false
}

func (x *expansion) add(r repeat) {
	x.keys = append(x.keys, r.key)
	x.repeats = append(x.repeats, r)
}

func (x *expansion) result() *result {
	r := &result{expansion: x}
	in := appendGaps(nil, x.gaps).Bool(x.maybe).Text(x.open)
	for _, repeat := range x.repeats {
		in = in.Int(int(repeat.key.Kind)).Int(repeat.key.Index).Text(repeat.key.Name)
		if repeat.value != nil {
			in = in.Add(repeat.value.sum)
		}
	}
	r.sum = in.Sum()
	r.gaps = x.gaps
	return r
}

var onlyInstance = (&expansion{keys: []addr.Key{{}}, repeats: []repeat{{}}}).result()

// unrepeated stands for the expansion of a block that has neither count nor for_each.
var unrepeated = &task{cell: &cell{result: onlyInstance}}

// repetitionText covers only count or for_each, so that editing the rest of a block does not
// evaluate them again.
func (r *run) repetitionText() sum.Sum {
	member := config.RepetitionOf(r.node.decl).Member()
	return sum.Input{}.Text(r.node.home.tree.Dir).Text(member).Add(r.node.decl.Common().SumOf(member)).Sum()
}

// expand evaluates the node's count or for_each in each instance of its module. A result has no
// expansion if the keys are not known. stored gives the keys that state has in a module instance.
// It returns nil if the pass is cancelled.
func (r *run) expand(stored func(addr.Module) []addr.Key) []*result {
	repetition, instances := config.RepetitionOf(r.node.decl), r.node.home.instances
	results, tasks := make([]*result, 0, len(instances)), make([]*task, 0, len(instances))
	need := func(in *instance) *task {
		switch {
		case r.Component != nil && !in.addr.IsExact():
			return &task{cell: &cell{result: openExpansion(repetition.Kind, "the instances of its module are not known until apply", nil)}}
		case repetition.Value == nil:
			return unrepeated
		}
		read := r.read(reading{}, repetition.Value.Refs, site{in: in})
		key := sum.Input{}.Int(r.prior.version).Add(r.prior.statements.Sum)
		return r.need(cellID{module: in.addr, part: expansionPart}, site{in: in}, read, key, func(v *eval) *result {
			return v.expand(repetition, func() []addr.Key { return stored(in.addr) })
		})
	}
	if repetition.Kind == addr.Named {
		r.dryEphemeral(repetition.Value, func(v *eval) { v.dryRepetition(repetition) })
	}
	// A few are evaluated at a time, since nested counts multiply to more keys than memory holds.
	for total := 0; len(results) < len(instances); {
		for tasks = tasks[:0]; len(results)+len(tasks) < len(instances) && len(r.queue) < workers; {
			tasks = append(tasks, need(instances[len(results)+len(tasks)]))
		}
		if !r.settle() {
			return nil
		}
		for _, t := range tasks {
			results = append(results, t.result)
			r.gaps = plan.JoinGaps(r.gaps, t.result.gaps...)
			if x := t.result.expansion; x != nil {
				r.open = r.open || x.open != ""
				total += len(x.keys)
			}
		}
		if total > maxInstances {
			r.report(errorAt(*r.node.header(), "Too many instances", "%s has more instances than the limit of %d.", r.node, maxInstances))
			return slices.Repeat([]*result{failure}, len(instances))
		}
	}
	return results
}

func (v *eval) expand(repetition config.Repetition, stored func() []addr.Key) *result {
	name, at := repetition.Argument(), repetition.Value.Range()
	invalid := func(format string, args ...any) *result {
		return v.fail(at, "Invalid "+name+" argument", format, args...)
	}
	if whole := v.gathered(repetition); whole != nil {
		return expandMembers(whole)
	}
	value, ok := v.value(repetition.Value, v.scope(repetition.Value.Refs))
	switch {
	case !ok:
		return failure
	case value.HasMark(marks.Ephemeral) && !v.isStack() &&
		(v.node.block.Resource.Mode != addr.Ephemeral || repetition.Kind != addr.Counted || !v.isTofu()):
		return invalid("The instances of a block are stored, so %s cannot be ephemeral.", name)
	case value.HasMark(marks.Sensitive) && repetition.Kind != addr.Counted && v.Unmarked == nil:
		return invalid("The instances of a block show in their addresses, so %s cannot be sensitive.", name)
	case value.IsNull():
		return invalid("%s cannot be null.", name)
	}
	unmarked, outer := value.Unmark()
	keyed := digestOfMarks(outer)
	x := &expansion{gaps: keyed.gaps}
	ty := unmarked.Type()
	if repetition.Kind == addr.Named && ty != cty.DynamicPseudoType && !ty.IsMapType() && !ty.IsObjectType() && !ty.IsSetType() {
		return invalid("for_each takes a map or a set of strings, not a %s.", ty.FriendlyName())
	}
	if !unmarked.IsKnown() || ty.IsSetType() && !unmarked.IsWhollyKnown() {
		if len(x.gaps) > 0 {
			return v.keepStored(x, repetition, stored)
		}
		why := "the " + name + " of " + v.node.address(v.id) + " is not known until apply"
		switch {
		case v.isStack() && v.id.part != dryPart:
			return openExpansion(repetition.Kind, why, stored())
		case v.Component != nil && !v.Destroy:
			return openExpansion(repetition.Kind, why, nil)
		}
		if !v.Destroy && v.id.part != dryPart { // in those, resources read as unknown and no key is needed
			invalid("%s depends on values that are not known until apply, so the instances cannot be determined. "+
				"Apply what it depends on first, with -target.", name)
		}
		return deferral(why)
	}
	if v.Assume != nil { // nothing from a state stands in for what is missing, so keys that are known are right
		x.gaps = nil
	}
	if repetition.Kind == addr.Named {
		return v.expandEach(x, unmarked, outer, repetition.Value)
	}
	if repetition.Kind == addr.Single {
		enabled, err := convert.Convert(unmarked, cty.Bool)
		if err != nil {
			return invalid("enabled must be true or false.")
		}
		if enabled.True() {
			x.add(repeat{})
		}
		return x.result()
	}
	number, err := convert.Convert(unmarked, cty.Number)
	if err != nil || !number.AsBigFloat().IsInt() || number.AsBigFloat().Sign() < 0 {
		return invalid("count must be a whole number that is not negative.")
	}
	count, _ := number.AsBigFloat().Int64()
	if count > maxInstances {
		return invalid("count is over the limit of %d instances.", maxInstances)
	}
	for i := range int(count) {
		x.add(repeat{key: addr.IndexKey(i)})
	}
	return x.result()
}

// gathered returns what a for_each names, if that is simply a long map, a resource or a module call
// whose members are all at hand.
func (v *eval) gathered(repetition config.Repetition) *result {
	if _, plain := repetition.Value.Expression.(*hclsyntax.ScopeTraversalExpr); !plain || repetition.Kind != addr.Named ||
		v.id.part == dryPart || len(v.reading.gaps) > 0 {
		return nil
	}
	if view, _ := v.view(repetition.Value.Refs[0], v.site); view.part != nil && view.part.kind == addr.Named && len(view.rest) == 0 {
		return view.part
	}
	return nil
}

// expandMembers spares those members being put together and taken apart again.
func expandMembers(whole *result) *result {
	x := &expansion{keys: whole.keys, repeats: make([]repeat, len(whole.keys))}
	for i, key := range whole.keys {
		x.repeats[i] = repeat{key, whole.members[i]}
	}
	return &result{expansion: x, digest: digest{sum: sum.Input{}.Text("members").Add(whole.sum).Sum()}}
}

func (v *eval) expandEach(x *expansion, collection cty.Value, outer cty.ValueMarks, expr *config.Expr) *result {
	isSet := collection.Type().IsSetType()
	if isSet && collection.LengthInt() > 0 && collection.Type().ElementType() != cty.String {
		return v.fail(expr.Range(), "Invalid for_each set argument",
			"for_each takes a set of strings, not a %s.", collection.Type().FriendlyName())
	}
	byName := make(map[string]cty.Value, collection.LengthInt())
	for it := collection.ElementIterator(); it.Next(); {
		key, value := it.Element()
		if key.IsNull() {
			return v.fail(expr.Range(), "Invalid for_each set argument", "A set for for_each cannot hold null.")
		}
		byName[key.AsString()] = value
	}
	whole := sync.OnceValue(func() cty.Value { return v.symbolicValue(expr) })
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		value := v.withSymbols(v.result(byName[name].WithMarks(outer)), func() cty.Value { return symbolic.Each(whole(), name) })
		x.add(repeat{key: addr.NameKey(name), value: value})
	}
	return x.result()
}

// keepStored gives an expansion the keys that state has, since the real ones are missing. It leaves out
// a name that no value of what is missing could give.
func (v *eval) keepStored(x *expansion, repetition config.Repetition, storedKeys func() []addr.Key) *result {
	if v.id.part == dryPart {
		return missing(x.gaps...)
	}
	kind := repetition.Kind
	stored := slices.DeleteFunc(storedKeys(), func(key addr.Key) bool { return key.Kind != kind })
	slices.SortFunc(stored, addr.Key.Compare)
	stored = slices.Compact(stored)
	if v.Assume != nil && v.node.kind != providerNode {
		return v.standInKeys(x, repetition, stored)
	}
	whole := v.symbolicValue(repetition.Value)
	keys := symbolic.Keys(whole)
	x.maybe = v.judgeKeys(kind, keys, stored) != unchanged
	switch {
	case len(stored) == 0:
		r := missing(x.gaps...)
		r.keysInDoubt = x.maybe
		r.sum = sum.Input{}.Add(r.sum).Bool(x.maybe).Sum()
		return r
	case kind == addr.Counted && x.maybe: // an index that state lacks is not sure to be created
		for _, key := range stored {
			x.add(repeat{key: key})
		}
	case kind == addr.Counted:
		for i := range min(stored[len(stored)-1].Index+1, maxInstances) {
			x.add(repeat{key: addr.IndexKey(i)})
		}
	case kind == addr.Single:
		x.add(repeat{})
	default:
		for _, key := range stored {
			if symbolic.MayHaveKey(keys, key.Name) {
				x.add(repeat{key, missing(x.gaps...).withSymbols(symbolic.Each(whole, key.Name))})
			}
		}
	}
	return x.result()
}

// valueOf returns the value of a block from those of its instances. If its keys may differ from those
// in state, nothing may be computed from them.
func (x *expansion) valueOf(instances *result) *result {
	if x.maybe && instances.status == ready {
		return missing(x.gaps...)
	}
	if x.standsIn && instances.status == ready {
		return missing(x.gaps...).withSymbols(instances.withoutSecrets())
	}
	return instances
}

// unexpandedResource returns the value of a resource whose instances are not known, for the reason given.
func unexpandedResource(why *result, kind addr.KeyKind) *result {
	if why.status != ready || why.keysInDoubt {
		return why
	}
	return why.withSymbols(base.NoInstances(kind))
}

// unexpandedCall is unexpandedResource for a call.
func unexpandedCall(why *result, decl *config.Call, called *config.Tree) *result {
	if why.status != ready || why.keysInDoubt {
		return why
	}
	return why.withSymbols(base.Unexpanded(decl, called))
}
