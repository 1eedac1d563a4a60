package diff

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/plan"
	"planls/internal/schema"
)

// A maker draws values from two streams. Two makers with the same steady stream and different
// restless ones make values that are alike but not equal.
type maker struct{ steady, restless *rand.Rand }

func (m maker) pick(n int) int {
	if i := m.steady.IntN(n); m.restless.IntN(8) > 0 {
		return i
	}
	return m.restless.IntN(n)
}

// fork keeps what one part draws from shifting the draws of its siblings.
func (m maker) fork() maker {
	return maker{rand.New(rand.NewPCG(m.steady.Uint64(), 0)), m.restless}
}

func (m maker) several(element func(maker) cty.Value) []cty.Value {
	var all []cty.Value
	for range 5 {
		if v := element(m.fork()); m.pick(2) == 0 {
			all = append(all, v)
		}
	}
	return all
}

func (m maker) keyed(element func(maker) cty.Value) map[string]cty.Value {
	all := map[string]cty.Value{}
	for _, key := range []string{"", "name", "x y"} {
		if v := element(m.fork()); m.pick(2) == 0 {
			all[key] = v
		}
	}
	return all
}

// zipper is shared because it is costly to make. No test that uses it is parallel.
var zipper, _ = gzip.NewWriterLevel(nil, gzip.NoCompression)

func (m maker) text(depth int) cty.Value {
	switch m.pick(4 + 4*min(depth, 1)) {
	case 3:
		lines := []string{"start"}
		for _, word := range m.several(func(m maker) cty.Value { return cty.StringVal(fmt.Sprint("line ", m.pick(4))) }) {
			lines = append(lines, word.AsString())
		}
		return cty.StringVal(strings.Join(lines, []string{"\n", "\r\n"}[m.pick(2)]))
	case 4:
		doc := cty.TupleVal([]cty.Value{m.anything(depth - 1)})
		data, _ := ctyjson.Marshal(doc, doc.Type())
		return cty.StringVal(string(data))
	case 5:
		return cty.StringVal(base64.StdEncoding.EncodeToString([]byte("long enough to be decoded " + m.text(0).AsString())))
	case 6:
		return cty.StringVal(fmt.Sprintf("%sa: %d\nb:\n  - %q\n", []string{"", "# note\n"}[m.pick(2)], m.pick(3), m.text(0).AsString()))
	case 7:
		var packed bytes.Buffer
		zipper.Reset(&packed)
		_, _ = zipper.Write([]byte(m.text(depth - 1).AsString())) // a buffer does not fail
		_ = zipper.Close()
		return cty.StringVal(base64.StdEncoding.EncodeToString(packed.Bytes()))
	}
	return cty.StringVal([]string{"", "a", "b", "c"}[m.pick(4)])
}

func (m maker) anything(depth int) cty.Value {
	inner := func(m maker) cty.Value { return m.anything(depth - 1) }
	switch m.pick(3 + 2*min(depth, 1)) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType)
	case 1:
		return cty.NumberIntVal(int64(m.pick(3)))
	case 2:
		return m.text(depth)
	case 3:
		return cty.TupleVal(m.several(inner))
	}
	return cty.ObjectVal(m.keyed(inner))
}

func (m maker) item() cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"name": m.fork().text(1), "port": cty.NumberIntVal(int64(m.pick(4)))})
}

var item = &schema.Block{Attributes: map[string]*schema.Attribute{"name": {Type: cty.String}, "port": {Type: cty.Number}}}

var everything = &schema.Block{
	Attributes: map[string]*schema.Attribute{
		"any": {Type: cty.DynamicPseudoType}, "text": {Type: cty.String},
		"nested": {Nested: &schema.Object{Attributes: item.Attributes, Nesting: schema.List}},
	},
	Blocks: map[string]*schema.NestedBlock{
		"list": {Block: item, Nesting: schema.List}, "set": {Block: item, Nesting: schema.Set},
		"map": {Block: item, Nesting: schema.Map}, "one": {Block: item, Nesting: schema.Single},
	},
}

func (m maker) resource() cty.Value {
	one := m.fork().item()
	if m.pick(2) == 0 {
		one = cty.NullVal(one.Type())
	}
	return cty.ObjectVal(map[string]cty.Value{
		"any": m.fork().anything(3), "text": m.fork().text(2), "one": one,
		"nested": cty.TupleVal(m.fork().several(maker.item)), "list": cty.TupleVal(m.fork().several(maker.item)),
		"set": cty.TupleVal(m.fork().several(maker.item)), "map": cty.ObjectVal(m.fork().keyed(maker.item)),
	})
}

// plain returns a value as Go data. An encoded string stands for what it holds, since that is all
// that a tree says of it.
func plain(v *value) any {
	if p := (clearer{}).decode(v); p.found() {
		return []any{"encoded", plain(p.content)}
	}
	switch v.shape {
	case sequence:
		all := []any{}
		for _, element := range v.items {
			all = append(all, plain(element))
		}
		return all
	case mapping:
		all := map[string]any{}
		for i, key := range v.keys {
			all[key] = plain(v.items[i])
		}
		return all
	case absent, null:
		return nil
	}
	return v.leaf.GoString()
}

// apply makes the changes that n describes. What n keeps, or does not mention, comes from before.
func apply(n *Node, before *value) any {
	switch {
	case n.Op == Keep:
		return plain(before)
	case n.Kind == Retyped:
		return apply(n.Children[1], missing)
	case n.Kind == Blocks && n.Nesting == schema.Single:
		return apply(n.Children[0], before)
	case n.Op == Remove && n.Kind != Blocks:
		return nil
	case n.Kind == Scalar:
		return plain(unpack(n.New))
	case n.Kind == Encoded:
		return []any{"encoded", apply(n.Children[0], clearer{}.decode(before).content)}
	case n.Kind == Text:
		var all []string
		for _, line := range n.Children {
			if line.Op != Remove {
				all = append(all, line.New.AsString())
			}
		}
		return plain(textValue(strings.Join(all, "\n")))
	case n.Kind == List || n.Kind == Set || n.Kind == Blocks && n.Nesting != schema.Map:
		all := make([]any, len(slices.DeleteFunc(slices.Clone(n.Children), func(child *Node) bool { return child.Op == Remove })))
		for _, child := range n.Children {
			if child.Op != Remove {
				all[child.To] = apply(child, before.at(child.From))
			}
		}
		return all
	}
	all := map[string]any{}
	for i, key := range before.keys {
		all[key] = plain(before.items[i])
	}
	for _, child := range n.Children {
		if all[child.Name] = apply(child, before.get(child.Name)); child.Op == Remove && n.Kind != Block {
			delete(all, child.Name)
		}
	}
	return all
}

func TestApplyingATreeToBeforeGivesAfter(t *testing.T) {
	for seed := range uint64(1000) {
		side := func(n uint64) cty.Value {
			return maker{rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, n))}.resource()
		}
		c := &plan.Change{Action: plan.Update, Schema: everything, Before: side(1), After: side(2), LegacySDK: seed%2 == 0}
		got, _ := json.Marshal(apply(Clear(c, nil), unpack(c.Before)))
		want, _ := json.Marshal(plain(unpack(c.After)))
		if string(got) != string(want) {
			t.Fatalf("seed %d:\n got %s\nwant %s", seed, got, want)
		}
		c.After = c.Before
		if op := Clear(c, nil).Op; op != Keep {
			t.Fatalf("seed %d: a value differs from itself", seed)
		}
	}
}

func TestQuickCommonIsACommonSubsequence(t *testing.T) {
	for _, alphabet := range []int{2, 50, 5000} {
		random := rand.New(rand.NewPCG(1, 2))
		a := make([]int, 2000)
		for i := range a {
			a[i] = random.IntN(alphabet)
		}
		b := slices.Concat([]int{-1}, a[:700], a[705:], []int{-2})
		anchors, last := quickCommon(a, b), match{-1, -1}
		for _, m := range anchors {
			if m.from <= last.from || m.to <= last.to || a[m.from] != b[m.to] {
				t.Fatalf("alphabet %d: %v follows %v", alphabet, m, last)
			}
			last = m
		}
		if alphabet > 50 && len(anchors) != len(a)-5 {
			t.Errorf("alphabet %d: kept %d of %d", alphabet, len(anchors), len(a)-5)
		}
	}
}
