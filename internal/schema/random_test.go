package schema_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

// A generator makes random schemas, valid bodies for them, and prior states. Values come from a
// tiny alphabet, so that elements of sets often resemble one another.
type generator struct {
	*rand.Rand
	legacy bool // keep to what the legacy SDK can declare
}

func oneOf[T any](g generator, options ...T) T { return options[g.IntN(len(options))] }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func sorted[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

var ruleType = cty.Object(map[string]cty.Type{
	"x":     cty.String,
	"inner": cty.List(cty.Object(map[string]cty.Type{"y": cty.String})),
})

// block returns a schema. Dynamic types are not allowed anywhere below a set.
func (g generator) block(depth int, dynamic bool) *schema.Block {
	b := &schema.Block{Attributes: g.attributes(depth, dynamic), Blocks: map[string]*schema.NestedBlock{}}
	for i := range g.IntN(depth + 1) {
		nesting := oneOf(g, schema.Single, schema.Group, schema.List, schema.Set, schema.Set, schema.Map)
		if nesting == schema.Map && depth > 2 && !g.legacy {
			nesting = schema.List // the CLIs crash on some maps of blocks of blocks with nested attributes
		}
		inner := g.block(depth-1, dynamic && nesting != schema.Set)
		b.Blocks[fmt.Sprint("b", i)] = &schema.NestedBlock{Nesting: nesting, Block: inner}
	}
	return b
}

func (g generator) attributes(depth int, dynamic bool) map[string]*schema.Attribute {
	attrs := map[string]*schema.Attribute{}
	for i := range 1 + g.IntN(3) {
		a := oneOf(g, &schema.Attribute{Required: true}, &schema.Attribute{Optional: true},
			&schema.Attribute{Optional: true, Computed: true}, &schema.Attribute{Computed: true})
		a.Sensitive = g.chance(8)
		switch {
		case !g.legacy && depth > 0 && g.chance(35):
			nesting := oneOf(g, schema.Single, schema.List, schema.Set, schema.Map)
			a.Nested = &schema.Object{Nesting: nesting, Attributes: g.attributes(depth-1, dynamic && nesting == schema.Single)}
		case !g.legacy && dynamic && g.chance(15):
			a.Type = cty.DynamicPseudoType
		case g.chance(12):
			a.Type = oneOf(g, cty.List(ruleType), cty.Set(ruleType))
		default:
			a.Type = oneOf(g, cty.String, cty.String, cty.String, cty.Set(cty.String), cty.List(cty.String))
		}
		attrs[fmt.Sprint("a", i)] = a
	}
	return attrs
}

func (g generator) writes(a *schema.Attribute) bool { return a.Required || a.Optional && g.chance(60) }

// body writes a body. asBlocks says that attributes may be written as blocks.
func (g generator) body(b *schema.Block, asBlocks bool) string {
	var out strings.Builder
	for _, name := range sorted(b.Attributes) {
		switch a := b.Attributes[name]; {
		case !g.writes(a):
		case asBlocks && a.Optional && a.Type.IsCollectionType() && a.Type.ElementType().IsObjectType() && g.chance(70):
			content := &schema.Block{Attributes: map[string]*schema.Attribute{}}
			for name, typ := range a.Type.ElementType().AttributeTypes() {
				content.Attributes[name] = &schema.Attribute{Type: typ, Optional: true}
			}
			out.WriteString(g.blocks(name, &schema.NestedBlock{Block: content, Nesting: schema.List}, true))
		default:
			fmt.Fprintf(&out, "%s = %s\n", name, g.argument(a))
		}
	}
	for _, name := range sorted(b.Blocks) {
		out.WriteString(g.blocks(name, b.Blocks[name], asBlocks))
	}
	return out.String()
}

func (g generator) blocks(name string, kind *schema.NestedBlock, asBlocks bool) string {
	count := g.IntN(4)
	if kind.Nesting == schema.Single || kind.Nesting == schema.Group {
		count = min(count, 1)
	}
	var out strings.Builder
	for i := range count {
		label, labels := "", ""
		if kind.Nesting == schema.Map {
			label, labels = fmt.Sprintf(`"k%d"`, i), fmt.Sprintf("labels = [\"k%d\"]\n", i)
		}
		if content := g.body(kind.Block, asBlocks); g.chance(70) {
			fmt.Fprintf(&out, "%s %s {\n%s}\n", name, label, content)
		} else {
			forEach := oneOf(g, "[1]", "[1]", "[]", "local.unknown", "sensitive([1])", "sensitive([])", "sensitive(local.unknown)")
			fmt.Fprintf(&out, "dynamic %q {\nfor_each = %s\n%scontent {\n%s}\n}\n", name, forEach, labels, content)
		}
	}
	return out.String()
}

func (g generator) argument(a *schema.Attribute) string {
	switch {
	case g.chance(5):
		return "local.unknown"
	case a.Nested == nil:
		return g.literal(a.Type)
	case a.Nested.Nesting == schema.Single:
		return g.object(a.Nested)
	}
	var items []string
	for i := range g.IntN(4) {
		item := g.object(a.Nested)
		if g.chance(8) {
			item = "local.unknown" // not null, on which the CLIs may crash
		}
		if a.Nested.Nesting == schema.Map {
			item = fmt.Sprintf("k%d = %s", i, item)
		}
		items = append(items, item)
	}
	if a.Nested.Nesting == schema.Map {
		return "{" + strings.Join(items, ", ") + "}"
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (g generator) object(o *schema.Object) string {
	var items []string
	for _, name := range sorted(o.Attributes) {
		if a := o.Attributes[name]; g.writes(a) {
			items = append(items, name+" = "+g.argument(a))
		}
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func (g generator) literal(t cty.Type) string {
	switch {
	case t.IsCollectionType():
		return oneOf(g, "[]", "["+g.literal(t.ElementType())+"]")
	case t.IsObjectType():
		var items []string
		for _, name := range sorted(t.AttributeTypes()) {
			items = append(items, name+" = "+g.literal(t.AttributeType(name)))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case g.chance(4):
		return `sensitive("p")`
	case t == cty.DynamicPseudoType:
		return oneOf(g, `"p"`, "1", `["q"]`)
	default:
		return oneOf(g, `"p"`, `"q"`)
	}
}

// prior returns an object that may have come from an earlier version of the unmarked config:
// computed attributes are mostly filled in, and here and there something differs.
func (g generator) prior(b *schema.Block, config cty.Value) cty.Value {
	if !config.IsKnown() || config.IsNull() {
		config = b.Empty()
	}
	values := config.AsValueMap()
	for _, name := range sorted(b.Attributes) {
		a, v := b.Attributes[name], values[name]
		redo := !v.IsWhollyKnown() || v.IsNull() && a.Computed && g.chance(80) || g.chance(8)
		if a.Nested != nil && (redo || !v.IsNull()) {
			values[name] = g.priors(&schema.Block{Attributes: a.Nested.Attributes}, a.Nested.Nesting, a.ValueType(), v)
		} else if redo {
			values[name] = g.value(a.Type)
		}
	}
	for _, name := range sorted(b.Blocks) {
		if kind := b.Blocks[name]; !values[name].IsNull() || g.chance(20) {
			values[name] = g.priors(kind.Block, kind.Nesting, kind.Type(), values[name])
		}
	}
	return cty.ObjectVal(values)
}

func (g generator) priors(b *schema.Block, nesting schema.Nesting, t cty.Type, config cty.Value) cty.Value {
	if g.chance(6) && t != cty.DynamicPseudoType {
		return cty.NullVal(t)
	}
	if nesting == schema.Single || nesting == schema.Group {
		return g.prior(b, config)
	}
	var sources []cty.Value
	if config.IsKnown() && !config.IsNull() {
		sources = slices.DeleteFunc(config.AsValueSlice(), func(cty.Value) bool { return g.chance(10) })
	}
	if len(sources) == 0 || g.chance(15) {
		sources = append(sources, b.Empty())
	}
	byKey := map[string]cty.Value{}
	for i, source := range sources {
		sources[i] = g.prior(b, source)
		byKey[fmt.Sprint("k", i)] = sources[i]
	}
	switch {
	case t.IsSetType():
		return cty.SetVal(sources)
	case t.IsListType():
		return cty.ListVal(sources)
	case t.IsMapType():
		return cty.MapVal(byKey)
	case nesting == schema.List:
		return cty.TupleVal(sources)
	default:
		return cty.ObjectVal(byKey)
	}
}

func (g generator) value(t cty.Type) cty.Value {
	switch {
	case t.IsListType():
		return cty.ListVal([]cty.Value{g.value(t.ElementType())})
	case t.IsSetType():
		return cty.SetVal([]cty.Value{g.value(t.ElementType())})
	case t.IsObjectType():
		values := map[string]cty.Value{}
		for _, name := range sorted(t.AttributeTypes()) {
			values[name] = g.value(t.AttributeType(name))
		}
		return cty.ObjectVal(values)
	default:
		return cty.StringVal(oneOf(g, "p", "q", "r"))
	}
}
