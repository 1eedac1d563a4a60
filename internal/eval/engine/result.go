package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// A status says whether a result has a value. It keeps "unknown because broken" apart from "known
// after apply": what reads a result that has none is not evaluated, so it never reaches a provider.
type status int

const (
	ready status = iota
	deferred
	failed
)

// A result is what something evaluates to. It is immutable.
type result struct {
	status status
	// why says what a deferred result waits for.
	why string
	digest

	// A result with members is a tuple or an object of them. That value is assembled only if some
	// expression needs all of it, and then once.
	kind     addr.KeyKind
	keys     []addr.Key
	members  []*result // of the keys, which are in order
	index    *nameIndex
	assemble sync.Once
	value    cty.Value
	// element, if set, makes that value a list or a map of this type.
	element cty.Type
	// keyGaps is what the set of keys rests on.
	keyGaps []plan.Gap

	// symbols is the symbolic value. hasSymbols says that it was given, and so is covered by sum.
	// Otherwise it follows from the value, on first use.
	symbols    atomic.Pointer[cty.Value]
	hasSymbols bool
	// keysInDoubt says that a block's instances are missing, and that there may be some.
	keysInDoubt bool
	// asStored lists the missing parts of a root's output that are as in state.
	asStored []cty.Path
	// spelled is a root's output with text for each stand-in, under an Assumption.
	spelled cty.Value

	// These are set for the nodes that give something other than a value.
	expansion *expansion
	plugin    *plugin
	provider  *configured
	imports   map[addr.Instance]importRequest
	args      *componentArgs
	// target is where a removed block of a stack points.
	target addr.Module
}

var failure = &result{status: failed, digest: digest{sum: sum.Of("failed")}}

func deferral(why string) *result {
	return &result{status: deferred, why: why, digest: digest{sum: sum.Of("deferred", why)}}
}

func valueResult(v cty.Value) *result {
	d, _ := digestOf(v)
	return &result{digest: d, value: v}
}

// missing returns a value that planls does not have, for want of the gaps.
func missing(gaps ...plan.Gap) *result { return valueResult(withGaps(cty.DynamicVal, gaps)) }

// worse returns whichever of two results, either of which may be nil, is further from ready.
func worse(a, b *result) *result {
	if a == nil || b != nil && b.status > a.status {
		return b
	}
	return a
}

// gather returns the result that has the given members: a tuple for indexes, an object for names,
// the one member itself for no key, and null if that is absent.
func gather(kind addr.KeyKind, keys []addr.Key, member func(i int) *result, keyGaps []plan.Gap) *result {
	r := &result{kind: kind, keys: keys, members: make([]*result, len(keys)), keyGaps: keyGaps}
	if kind == addr.Named && len(keys) >= minKeyCache {
		r.index = &nameIndex{}
	}
	r.gaps = keyGaps
	r.standIn = len(keyGaps) > 0
	in := appendGaps(make(sum.Input, 0, 32*len(keys)).Int(int(kind)), keyGaps)
	var worst *result
	for i, key := range keys {
		m := member(i)
		worst = worse(worst, m)
		r.members[i] = m
		r.include(m.digest)
		in = in.Text(key.Name).Add(m.sum)
	}
	r.sum = in.Sum()
	switch {
	case worst != nil && worst.status != ready:
		return worst
	case kind != addr.Single:
		return r
	case len(keys) == 0:
		return valueResult(withGaps(cty.NullVal(cty.DynamicPseudoType), keyGaps))
	case len(keyGaps) > 0:
		return worst.restingOn(keyGaps)
	default:
		return worst
	}
}

// nameIndex is the position of each of many names, found on first use.
type nameIndex struct {
	once sync.Once
	of   map[string]int
}

// sharingIndexOf lets a result that has just been gathered share the nameIndex of an earlier one, which may be nil.
func (r *result) sharingIndexOf(earlier *result) *result {
	if r.index != nil && earlier != nil && earlier.index != nil && slices.Equal(r.keys, earlier.keys) {
		r.index = earlier.index
	}
	return r
}

// member returns nil if there is none with that key.
func (r *result) member(key addr.Key) *result {
	i, found := key.Index, key.Index >= 0 && key.Index < len(r.keys)
	switch {
	case key.Kind != r.kind:
		return nil
	case r.index != nil:
		r.index.once.Do(func() {
			r.index.of = make(map[string]int, len(r.keys))
			for i, key := range r.keys {
				r.index.of[key.Name] = i
			}
		})
		i, found = r.index.of[key.Name]
	case key.Kind == addr.Named:
		i, found = slices.BinarySearchFunc(r.keys, key, addr.Key.Compare)
	}
	if !found {
		return nil
	}
	return r.members[i]
}

// collect turns a result that has just been gathered into a list or a map.
func (r *result) collect(element cty.Type) {
	r.element = element
	r.sum = sum.Input{}.Add(r.sum).Text(element.GoString()).Sum()
}

// whole returns the value of a result that is ready.
func (r *result) whole() cty.Value {
	if r.members == nil {
		return r.value
	}
	r.assemble.Do(func() {
		value, collection := r.join((*result).whole)
		if r.element != cty.NilType {
			if converted, err := convert.Convert(value, collection(r.element)); err == nil {
				value = converted
			}
		}
		r.value = withGaps(value, r.keyGaps)
	})
	return r.value
}

// join returns the members as a tuple or an object, with the kind of collection that goes with it.
func (r *result) join(valueOf func(*result) cty.Value) (cty.Value, func(cty.Type) cty.Type) {
	if r.kind == addr.Counted {
		elements := make([]cty.Value, len(r.keys))
		for i, member := range r.members {
			elements[i] = valueOf(member)
		}
		return cty.TupleVal(elements), cty.List
	}
	attrs := make(map[string]cty.Value, len(r.keys))
	for i, key := range r.keys {
		attrs[key.Name] = valueOf(r.members[i])
	}
	return cty.ObjectVal(attrs), cty.Map
}
