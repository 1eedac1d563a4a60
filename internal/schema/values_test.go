package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/schema"
)

func TestProposed(t *testing.T) {
	either := func(inner attrs) *schema.Attribute {
		return &schema.Attribute{Optional: true, Computed: true, Nested: &schema.Object{Attributes: inner}}
	}
	defaults := &schema.Block{Attributes: attrs{"o": either(leaf.Attributes)}}
	for _, tt := range []struct {
		name                        string
		block                       *schema.Block
		prior, config, member, want string
	}{
		{"lists pair by index", legacy, "list { id = 1 }", "list { x = 2 }\nlist {}", "list", `[{id="1" x="2"} {}]`},
		{
			"sets pair by content", legacy, "set {\nx = 1\nid = 7\n}\nset {\nx = 2\nid = 8\n}", "set { x = 2 }\nset { x = 3 }", "set",
			`[{id="8" x="2"} {x="3"}]`,
		},
		{"an unknown element pairs with none", legacy, "set { id = 7 }", "set { x = local.unknown }", "set", `[{x=?}]`},
		{"maps pair by key", modern, "map a { id = 1 }", "map a {}\nmap b {}", "map", `{a={id="1"} b={}}`},
		{"a null element stays null", modern, "nested = [{ need = 1, id = 2 }]", "nested = [null]", "nested", `[null]`},
		{"a removed block stays removed", legacy, "one { id = 1 }", "", "one", `null`},
		{"an object that the provider made is kept", defaults, "o = { id = 1 }", "", "o", `{id="1"}`},
		{"an object that the user wrote is dropped", defaults, "o = { id = 1, x = 2 }", "", "o", `null`},
	} {
		got := tt.block.ProposedBy(dialect.Terraform, decode(t, tt.block, tt.prior), decode(t, tt.block, tt.config))
		if got := show(got.GetAttr(tt.member)); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestPlannedRead(t *testing.T) {
	const want = `{group={id=?} map={k={id=?}} tuple=[{any=1}]}`
	if got := show(modern.PlannedReadBy(dialect.Terraform, decode(t, modern, "map k {}\ntuple { any = 1 }"))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNormalizeLegacy(t *testing.T) {
	for _, absent := range []func(cty.Type) cty.Value{cty.NullVal, cty.UnknownVal} {
		values := legacy.Empty().AsValueMap()
		values["list"], values["set"] = absent(values["list"].Type()), absent(values["set"].Type())
		if got := legacy.NormalizeLegacy(cty.ObjectVal(values)); !got.RawEquals(legacy.Empty()) {
			t.Errorf("got %s", show(got))
		}
		if whole := absent(legacy.Type()); !legacy.NormalizeLegacy(whole).RawEquals(whole) {
			t.Errorf("%s was changed", show(whole))
		}
	}
}

func TestDeclaredPaths(t *testing.T) {
	flagged := &schema.Attribute{Type: cty.DynamicPseudoType, Optional: true, Sensitive: true, WriteOnly: true}
	inner := &schema.Block{Attributes: attrs{"s": flagged}}
	b := &schema.Block{
		Attributes: attrs{"top": flagged, "x": optional, "nested": {Optional: true, Nested: &schema.Object{
			Nesting: schema.Set, Attributes: attrs{"s": {Type: cty.String, Optional: true, Sensitive: true, WriteOnly: true}},
		}}},
		Blocks: blocks{"list": {Nesting: schema.List, Block: inner}, "map": {Nesting: schema.Map, Block: inner}},
	}
	for body, want := range map[string]string{
		"x = 1":                    "[.top]",
		"list {}\nlist {}":         "[.list.0.s .list.1.s .top]",
		"map k { s = 1 }":          "[.map.k.s .top]",
		"nested = [{}]":            "[.nested .top]",
		"nested = [null]":          "[.top]",
		"nested = local.unknown":   "[.top]",
		"nested = [local.unknown]": "[.top]",
	} {
		v := decode(t, b, body)
		for _, paths := range [][]cty.Path{b.SensitivePaths(v), b.WriteOnlyPaths(v)} {
			if got := fmt.Sprint(places(marks.Apply(v, marks.Sensitive, paths), "", cty.Value.IsMarked)); got != want {
				t.Errorf("%q: got %s, want %s", body, got, want)
			}
		}
	}
}

func TestAttributeAt(t *testing.T) {
	at := cty.GetAttrPath
	for i, tt := range []struct {
		path cty.Path
		want *schema.Attribute
	}{
		{nil, nil},
		{at("other"), nil},
		{at("group"), nil},
		{at("map").IndexString("x"), nil},
		{at("group").GetAttr("x"), optional},
		{at("map").IndexString("k").GetAttr("id"), computed},
		{at("map").GetAttr("x").GetAttr("id"), computed},
		{at("nested").IndexInt(0), modern.Attributes["nested"]},
		{at("nested").IndexInt(0).GetAttr("need"), required},
		{at("rule").IndexInt(0).GetAttr("x"), modern.Attributes["rule"]},
	} {
		if got := modern.AttributeAt(tt.path); got != tt.want {
			t.Errorf("row %d: got %+v, want %+v", i, got, tt.want)
		}
	}
}

func TestCheckTraversal(t *testing.T) {
	for _, tt := range []struct {
		block      *schema.Block
		rest, want string
	}{
		{legacy, "", ""},
		{legacy, ".set", ""},
		{legacy, ".one.x", ""},
		{legacy, ".list[5].id", ""},
		{modern, ".map.k.x", ""},
		{modern, `.map["k"].x`, ""},
		{modern, ".tuple[0].any.thing", ""},
		{modern, ".nested[0].need", ""},
		{legacy, ".nmae", `Did you mean "name"?`},
		{legacy, ".list[0].other", "Unsupported attribute"},
		{legacy, ".name.other", "Unsupported attribute"},
		{modern, ".nested[0].other", "Unsupported attribute"},
		{legacy, ".list.x", "Invalid operation"},
		{legacy, ".set[0]", "A set has no index"},
		{legacy, ".rule[0]", "Invalid index"},
		{legacy, ".one[0]", "Invalid index operation"},
	} {
		traversal, diags := hclsyntax.ParseTraversalAbs([]byte("it"+tt.rest), "", hcl.InitialPos)
		diags = append(diags, tt.block.CheckTraversal(traversal[1:])...)
		if diags.HasErrors() != (tt.want != "") || !strings.Contains(diags.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", tt.rest, diags, tt.want)
		}
	}
}
