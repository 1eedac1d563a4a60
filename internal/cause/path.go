package cause

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/addr"
	"planls/internal/marks"
)

// A path leads into a value. It takes an attribute and a map's key alike, and may hold anyKey.
type path []addr.Key

// anyKey stands for every element, or for one that cannot be named.
var anyKey addr.Key

func pathOf(traversal hcl.Traversal) path {
	p := make(path, len(traversal))
	for i, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			p[i] = addr.NameKey(step.Name)
		case hcl.TraverseIndex:
			p[i] = keyOf(step.Key)
		}
	}
	return p
}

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

// matches reports whether a step may pick a key. HCL converts between numbers and strings.
func matches(step, key addr.Key) bool {
	text := func(k addr.Key) string {
		if k.Kind == addr.Counted {
			return strconv.Itoa(k.Index)
		}
		return k.Name
	}
	return step == anyKey || step == key || step.Kind != key.Kind && text(step) == text(key)
}

func (p path) String() string {
	var out strings.Builder
	for _, key := range p {
		if out.WriteString(key.String()); key == anyKey {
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

// child returns a part of a value, which is null if there is none, with the step as it is written.
// It reports false if the value is sensitive, unknown, or has no parts that the key could name.
func child(v cty.Value, key addr.Key) (part cty.Value, step string, ok bool) {
	if key == anyKey || v == cty.NilVal || !v.IsKnown() || v.HasMark(marks.Sensitive) || v.HasMark(marks.Ephemeral) {
		return v, "", false
	}
	v, outer := v.Unmark()
	switch ty := v.Type(); {
	case v.IsNull():
		return absent, "", true
	case key.Kind == addr.Named && ty.IsObjectType():
		if part = absent; ty.HasAttribute(key.Name) {
			part = v.GetAttr(key.Name)
		}
		if step = key.String(); hclsyntax.ValidIdentifier(key.Name) {
			step = "." + key.Name
		}
	case key.Kind == addr.Named && ty.IsMapType(), key.Kind == addr.Counted && (ty.IsListType() || ty.IsTupleType()):
		if part, step = absent, key.String(); v.HasIndex(key.Value()).True() {
			part = v.Index(key.Value())
		}
	default:
		return v.WithMarks(outer), "", false
	}
	return part.WithMarks(outer), step, true
}

// pick follows a path through two versions of a value, for as long as both allow. Either may be
// cty.NilVal. It also returns the steps that it took, as they are written.
func pick(before, after cty.Value, p path) (_, _ cty.Value, steps string) {
	for _, key := range p {
		old, oldStep, oldOK := child(before, key)
		now, step, ok := child(after, key)
		if !ok && after != cty.NilVal || !oldOK && before != cty.NilVal || oldStep+step == "" {
			break
		}
		if step == "" {
			step = oldStep
		}
		before, after, steps = old, now, steps+step
	}
	return before, after, steps
}

// keysOf lists the keys of two values whose parts can be compared one by one, or else nil.
func keysOf(before, after cty.Value) []addr.Key {
	if before.IsMarked() || after.IsMarked() || !after.IsKnown() || before.IsNull() || after.IsNull() {
		return nil
	}
	keyed := func(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }
	indexed := func(v cty.Value) bool { return v.Type().IsListType() || v.Type().IsTupleType() }
	var keys []addr.Key
	switch {
	case keyed(before) && keyed(after):
		names := slices.AppendSeq(slices.Collect(maps.Keys(before.AsValueMap())), maps.Keys(after.AsValueMap()))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			keys = append(keys, addr.NameKey(name))
		}
	case indexed(before) && indexed(after) && before.LengthInt() == after.LengthInt():
		for i := range after.LengthInt() {
			keys = append(keys, addr.IndexKey(i))
		}
	}
	return keys
}

// differences lists the paths, within those that a pattern allows, at which two values differ.
func differences(before, after cty.Value, pattern path) []path {
	var found []path
	var visit func(before, after cty.Value, at, pattern path)
	visit = func(before, after cty.Value, at, pattern path) {
		keys := pattern[:min(len(pattern), 1)]
		if len(keys) == 0 || keys[0] == anyKey {
			keys = keysOf(before, after)
		}
		for _, key := range keys {
			old, _, oldOK := child(before, key)
			now, _, ok := child(after, key)
			if !ok || !oldOK {
				keys = nil
				break
			}
			visit(old, now, append(slices.Clip(at), key), pattern[min(len(pattern), 1):])
		}
		if len(keys) == 0 && !(before.IsNull() && after.IsNull()) && !before.RawEquals(after) {
			found = append(found, at)
		}
	}
	visit(before, after, nil, pattern)
	return found
}

// isPending reports whether a value has an unknown at any of the paths.
func isPending(v cty.Value, paths ...path) bool {
	return slices.ContainsFunc(paths, func(p path) bool {
		_, part, _ := pick(cty.NilVal, v, p)
		return !part.IsWhollyKnown()
	})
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
