package cause

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/values"
)

// A path leads into a value. It takes an attribute and a map's key alike, and may hold anyKey.
type path []addr.Key

// anyKey stands for every element, or for one that cannot be named.
var anyKey addr.Key

func pathOf(traversal hcl.Traversal) path { return pathWithin(addr.PathOf(traversal)) }

func pathWithin(steps cty.Path) path {
	p := make(path, len(steps))
	for i, step := range steps {
		switch step := step.(type) {
		case cty.GetAttrStep:
			p[i] = addr.NameKey(step.Name)
		case cty.IndexStep:
			p[i] = keyOf(step.Key)
		}
	}
	return p
}

// keyOf gives anyKey for a sensitive key, which must not get into a name.
func keyOf(v cty.Value) addr.Key {
	if v == cty.NilVal || v.IsMarked() {
		return anyKey
	}
	key, _ := addr.KeyOf(v)
	return key
}

// converted returns a number as a string and the reverse, as HCL does for an index, or else anyKey.
func converted(key addr.Key) addr.Key {
	if key.Kind == addr.Counted {
		return addr.NameKey(strconv.Itoa(key.Index))
	}
	if index, err := strconv.Atoi(key.Name); err == nil {
		return addr.IndexKey(index)
	}
	return anyKey
}

// asKind returns a step as a key of the given kind, or else anyKey.
func asKind(step addr.Key, kind addr.KeyKind) addr.Key {
	if step.Kind != kind {
		step = converted(step)
	}
	if step.Kind != kind {
		return anyKey
	}
	return step
}

func (p path) String() string {
	var out strings.Builder
	for _, key := range p {
		out.WriteString(key.String())
		if key == anyKey {
			out.WriteString("[*]")
		}
	}
	return out.String()
}

// A demand is the part of a value that matters to a trace.
type demand struct {
	path path
	// shape says that only the keys of what is at the path matter or, if key is set, only whether it
	// has that one.
	shape bool
	key   addr.Key
	// pending asks only for what is not known until apply.
	pending bool
}

func (d demand) String() string {
	return d.path.String() + strconv.FormatBool(d.shape) + d.key.String() + strconv.FormatBool(d.pending)
}

// whole and keys return a demand of the same trace for all of another value, or for its keys.
func (d demand) whole() demand { return demand{pending: d.pending} }
func (d demand) keys() demand  { return demand{shape: true, pending: d.pending} }

func (d demand) onlyKeys() bool { return d.shape && len(d.path) == 0 }

// under returns the demand on a value that has this one's at the steps.
func (d demand) under(steps ...addr.Key) demand {
	d.path = slices.Concat(steps, d.path)
	return d
}

// split returns which elements are demanded, and what of each.
func (d demand) split() (addr.Key, demand) {
	if len(d.path) == 0 {
		return anyKey, d.whole()
	}
	first := d.path[0]
	d.path = d.path[1:]
	return first, d
}

var absent = cty.NullVal(cty.DynamicPseudoType)

// child returns a part of a value, which is null if there is none. It reports false if the value is
// sensitive, unknown, or has no parts that the key could name. The part of cty.NilVal is cty.NilVal.
func child(v cty.Value, key addr.Key) (cty.Value, bool) {
	if v == cty.NilVal {
		return v, true
	}
	if key == anyKey || !v.IsKnown() || v.HasMark(marks.Sensitive) || v.HasMark(marks.Ephemeral) {
		return v, false
	}
	v, outer := v.Unmark()
	part := absent
	switch ty := v.Type(); {
	case v.IsNull():
	case ty.IsObjectType():
		if name := asKind(key, addr.Named).Name; ty.HasAttribute(name) {
			part = v.GetAttr(name)
		}
	case ty.IsMapType():
		if name := asKind(key, addr.Named).Value(); v.HasIndex(name).True() {
			part = v.Index(name)
		}
	case (ty.IsListType() || ty.IsTupleType()) && asKind(key, addr.Counted) != anyKey:
		if index := asKind(key, addr.Counted).Value(); v.HasIndex(index).True() {
			part = v.Index(index)
		}
	default:
		return v, false
	}
	if outer != nil {
		part = part.WithMarks(outer)
	}
	return part, true
}

// valueAt follows a path through a value, for as long as it can.
func valueAt(v cty.Value, p path) cty.Value {
	for _, key := range p {
		part, ok := child(v, key)
		if !ok {
			break
		}
		v = part
	}
	return v
}

var plainName = regexp.MustCompile(`^[\pL_][\pL\d_-]*$`)

// pick follows a path through two versions of a value, for as long as both allow. The first may be
// cty.NilVal. It also returns the steps that it took, as they are written.
func pick(before, after cty.Value, p path) (_, _ cty.Value, steps string) {
	for _, key := range p {
		old, oldOK := child(before, key)
		now, ok := child(after, key)
		if !ok || !oldOK || after == cty.NilVal || after.IsNull() && (before == cty.NilVal || before.IsNull()) {
			break
		}
		if after.Type().IsObjectType() && plainName.MatchString(key.Name) {
			steps += "." + key.Name
		} else {
			steps += key.String()
		}
		before, after = old, now
	}
	return before, after, steps
}

// keysOf lists the keys of two values whose parts can be compared one by one, in no order, or else nil.
func keysOf(before, after cty.Value) []addr.Key {
	if before.IsMarked() || after.IsMarked() || !after.IsKnown() || before.IsNull() || after.IsNull() {
		return nil
	}
	keyed := func(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }
	indexed := func(v cty.Value) bool { return v.Type().IsListType() || v.Type().IsTupleType() }
	names := func(v cty.Value) iter.Seq[string] {
		if v.Type().IsObjectType() {
			return maps.Keys(v.Type().AttributeTypes())
		}
		return maps.Keys(v.AsValueMap())
	}
	var keys []addr.Key
	switch {
	case keyed(before) && keyed(after):
		keys = make([]addr.Key, 0, after.LengthInt())
		for name := range names(after) {
			keys = append(keys, addr.NameKey(name))
		}
		for name := range names(before) {
			if now, _ := child(after, addr.NameKey(name)); now.Type() == cty.DynamicPseudoType &&
				!slices.Contains(keys, addr.NameKey(name)) {
				keys = append(keys, addr.NameKey(name))
			}
		}
	case indexed(before) && indexed(after) && before.LengthInt() == after.LengthInt():
		for i := range after.LengthInt() {
			keys = append(keys, addr.IndexKey(i))
		}
	}
	return keys
}

// differences lists in order the paths, within those that a pattern allows, at which two values differ.
func differences(before, after cty.Value, pattern path) []path {
	var found []path
	var visit func(before, after cty.Value, at, pattern path)
	visit = func(before, after cty.Value, at, pattern path) {
		keys := pattern[:min(len(pattern), 1)]
		if len(keys) == 0 || keys[0] == anyKey {
			keys = keysOf(before, after)
		}
		for _, key := range keys {
			old, oldOK := child(before, key)
			now, ok := child(after, key)
			if !ok || !oldOK {
				keys = nil
				break
			}
			visit(old, now, append(at, key), pattern[min(len(pattern), 1):])
		}
		if len(keys) == 0 && (!before.IsNull() || !after.IsNull()) && !values.RawEquals(before, after) {
			found = append(found, slices.Clone(at))
		}
	}
	visit(before, after, make(path, 0, 4), pattern)
	slices.SortFunc(found, func(a, b path) int { return slices.CompareFunc(a, b, addr.Key.Compare) })
	return found
}

// isPending reports whether a value has an unknown at any of the paths.
func isPending(v cty.Value, paths ...path) bool {
	return slices.ContainsFunc(paths, func(p path) bool { return !values.IsWhollyKnown(valueAt(v, p)) })
}

// commonPrefix returns the steps that all of the paths begin with.
func commonPrefix(paths []path) path {
	prefix := paths[0]
	for _, p := range paths[1:] {
		n := 0
		for n < min(len(prefix), len(p)) && prefix[n] == p[n] {
			n++
		}
		prefix = prefix[:n]
	}
	return prefix
}
