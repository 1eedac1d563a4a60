package diff

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
	"planls/internal/model/values"
)

// A value is one side of a comparison: a cty value or a decoded document, unpacked once. cty sorts a
// set each time it is iterated and walks a value each time it is compared; here equality is a digest.
// Values are immutable.
type value struct {
	shape shape
	// ty is cty.DynamicPseudoType for a container in a decoded document.
	ty   cty.Type
	leaf cty.Value // a primitive, or else null
	// digits are a number as a document spells it. There, 1.10 is not 1.1.
	digits string
	// keys are those of a mapping, sorted. items are a mapping's or a sequence's values.
	keys  []string
	items []*value

	sensitive bool
	// holdsUnknown and holdsSensitive say so of the value or of any part of it.
	holdsUnknown, holdsSensitive bool
	// sum identifies the value as a JSON plan holds it: an unknown is null in a sequence, and left
	// out of a mapping. It ignores sensitivity.
	sum digest
}

type shape byte

const (
	absent shape = iota // no such key or element, as against one that is null
	null
	unknown
	text
	number
	boolean
	sequence
	mapping
)

// A digest is long enough that equal digests mean equal values.
type digest [16]byte

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(sum[:len(digest{})])
}

var (
	nullLeaf = cty.NullVal(cty.DynamicPseudoType)
	missing  = &value{shape: absent, ty: cty.DynamicPseudoType, leaf: nullLeaf}
)

func unpack(v cty.Value) *value {
	if v == cty.NilVal {
		return missing
	}
	out := &value{sensitive: v.HasMark(marks.Sensitive), leaf: nullLeaf}
	v, _ = v.Unmark()
	out.ty = v.Type()
	switch {
	case !v.IsKnown():
		out.shape = unknown
	case v.IsNull():
		out.shape = null
	case out.ty == cty.String:
		out.shape, out.leaf = text, v
	case out.ty == cty.Number:
		out.shape, out.leaf = number, v
	case out.ty == cty.Bool:
		out.shape, out.leaf = boolean, v
	case out.ty.IsObjectType():
		out.shape, out.keys = mapping, attributeNames(out.ty)
		out.items = make([]*value, len(out.keys))
		for i, name := range out.keys {
			out.items[i] = unpack(v.GetAttr(name))
		}
	case out.ty.IsMapType():
		out.shape = mapping
		for key, element := range v.Elements() {
			out.keys, out.items = append(out.keys, key.AsString()), append(out.items, unpack(element))
		}
	default:
		out.shape = sequence
		for _, element := range values.Elements(v) {
			out.items = append(out.items, unpack(element))
		}
	}
	return out.completed()
}

// attributeNames returns those of an object type, in order.
func attributeNames(ty cty.Type) []string {
	attributes := ty.AttributeTypes()
	names := slices.AppendSeq(make([]string, 0, len(attributes)), maps.Keys(attributes))
	slices.Sort(names)
	return names
}

// completed fills in the fields that follow from the others.
func (v *value) completed() *value {
	v.holdsUnknown, v.holdsSensitive = v.shape == unknown, v.sensitive
	data := append(make([]byte, 0, 1024), byte(v.shape)) // it stays on the stack
	switch v.shape {
	case absent, null, unknown:
		v.sum = digest{}
		return v
	case text:
		data = append(data, v.leaf.AsString()...)
	case number:
		if data = append(data, v.digits...); v.digits == "" {
			data = appendNumber(data, v.leaf.AsBigFloat())
		}
	case boolean:
		if v.leaf.True() {
			data = append(data, 1)
		}
	case sequence, mapping:
		for i, item := range v.items {
			v.holdsUnknown, v.holdsSensitive = v.holdsUnknown || item.holdsUnknown, v.holdsSensitive || item.holdsSensitive
			if v.shape == mapping {
				if item.shape == unknown {
					continue
				}
				data = append(binary.AppendUvarint(data, uint64(len(v.keys[i]))), v.keys[i]...)
			}
			data = append(data, item.sum[:]...)
		}
	}
	v.sum = digestOf(data)
	return v
}

// appendNumber avoids the search for the shortest decimal where it can, which is slow at cty's precision.
func appendNumber(data []byte, n *big.Float) []byte {
	if whole, accuracy := n.Int64(); accuracy == big.Exact {
		return strconv.AppendInt(data, whole, 10)
	}
	return n.Append(data, 'f', -1)
}

func textValue(s string) *value { return unpack(cty.StringVal(s)) }

// parseJSON returns the object or array that s holds, or nil.
func parseJSON(s string) *value {
	v, rest := leadingJSON(s)
	if strings.TrimLeft(rest, " \t\r\n") != "" {
		return nil
	}
	return v
}

// leadingJSON returns the object or array that s starts with, or nil, and the text that follows.
func leadingJSON(s string) (v *value, rest string) {
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	var doc any
	if decoder.Decode(&doc) != nil {
		return nil, s
	}
	if v = fromDocument(doc); !v.isContainer() {
		return nil, s
	}
	return v, s[decoder.InputOffset():]
}

// maxExponent bounds the numbers in a document, since writing out 1e999999999 would take minutes.
const maxExponent = 4096

func fromDocument(doc any) *value {
	out := &value{ty: cty.DynamicPseudoType, leaf: nullLeaf}
	switch doc := doc.(type) {
	case string:
		return textValue(doc)
	case bool:
		return unpack(cty.BoolVal(doc))
	case json.Number:
		n, err := cty.ParseNumberVal(doc.String())
		if err != nil || n.AsBigFloat().IsInf() || max(n.AsBigFloat().MantExp(nil), -n.AsBigFloat().MantExp(nil)) > maxExponent {
			return textValue(doc.String())
		}
		out.shape, out.ty, out.leaf, out.digits = number, cty.Number, n, doc.String()
	case []any:
		out.shape = sequence
		for _, element := range doc {
			out.items = append(out.items, fromDocument(element))
		}
	case map[string]any:
		out.shape, out.keys = mapping, slices.Sorted(maps.Keys(doc))
		for _, key := range out.keys {
			out.items = append(out.items, fromDocument(doc[key]))
		}
	default:
		out.shape = null
	}
	return out.completed()
}

// present reports whether v is a known value other than null.
func (v *value) present() bool { return v.shape > unknown }

func (v *value) isContainer() bool { return v.shape == sequence || v.shape == mapping }

func (v *value) isEmptyText() bool { return v.shape == text && v.leaf.AsString() == "" }

// isZero reports whether v is absent, null, empty, zero or false.
func (v *value) isZero() bool {
	switch v.shape {
	case absent, null:
		return true
	case text:
		return v.isEmptyText()
	case number:
		return v.leaf.AsBigFloat().Sign() == 0
	case boolean:
		return v.leaf.False()
	default:
		return v.isContainer() && len(v.items) == 0
	}
}

// nonEmpty returns a container that has elements, or else missing.
func (v *value) nonEmpty() *value {
	if len(v.items) == 0 {
		return missing
	}
	return v
}

// get returns a mapping's value for key, or missing.
func (v *value) get(key string) *value {
	if i, found := slices.BinarySearch(v.keys, key); found {
		return v.items[i]
	}
	return missing
}

// at returns a sequence's element, or missing.
func (v *value) at(i int) *value {
	if v.shape != sequence || i < 0 || i >= len(v.items) {
		return missing
	}
	return v.items[i]
}

// elements returns a sequence's elements, and none for any other shape.
func (v *value) elements() []*value {
	if v.shape != sequence {
		return nil
	}
	return v.items
}

// optional returns v as an attribute is read, where null means not set.
func (v *value) optional() *value {
	if v.shape != null {
		return v
	}
	return v.erased()
}

// erased returns an absent value that is as sensitive as v.
func (v *value) erased() *value {
	if !v.sensitive {
		return missing
	}
	out := *missing
	out.sensitive, out.holdsSensitive = true, true
	return &out
}

// exposed returns v with nothing in it sensitive.
func (v *value) exposed() *value {
	if !v.holdsSensitive {
		return v
	}
	out := v.withItems((*value).exposed)
	out.sensitive, out.holdsSensitive = false, false
	return out
}

// spread returns a collection whose elements are each sensitive if it is.
func (v *value) spread() *value {
	if !v.sensitive {
		return v
	}
	return v.withItems(func(item *value) *value {
		out := *item
		out.sensitive, out.holdsSensitive = true, true
		return &out
	})
}

func (v *value) withItems(convert func(*value) *value) *value {
	out := *v
	out.items = make([]*value, len(v.items))
	for i, item := range v.items {
		out.items[i] = convert(item)
	}
	return &out
}

// allKeys returns the keys of either mapping, sorted.
func allKeys(a, b *value) []string {
	if slices.Equal(a.keys, b.keys) {
		return a.keys
	}
	keys := slices.Concat(a.keys, b.keys)
	slices.Sort(keys)
	return slices.Compact(keys)
}

// presence returns what happens to a container, judging only by which sides it has.
func presence(before, after *value) Op {
	switch {
	case before.present() == after.present():
		return Keep
	case after.present():
		return Add
	default:
		return Remove
	}
}

// scalar compares two primitives, either of which may be null or absent.
func scalar(before, after *value) *Node {
	n := newNode(Scalar, Update)
	n.Old, n.New, n.OldDigits, n.NewDigits = before.leaf, after.leaf, before.digits, after.digits
	switch {
	case before.shape == absent && after.shape != absent:
		n.Op = Add
	case before.shape != absent && after.shape == absent:
		n.Op = Remove
	case before.sum == after.sum:
		n.Op = Keep
	}
	return n
}

// adopt appends a child. Any change in it that is not n's own makes n an update.
func (n *Node) adopt(child *Node) {
	n.Children = append(n.Children, child)
	if child.Op != Keep && child.Op != n.Op {
		n.Op = Update
	}
}

func wrap(kind Kind, op Op, children ...*Node) *Node {
	n := newNode(kind, op)
	n.Children = children
	return n
}
