package schema_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
	"planls/internal/schema"
)

type (
	attrs  = map[string]*schema.Attribute
	blocks = map[string]*schema.NestedBlock
)

var (
	optional = &schema.Attribute{Type: cty.String, Optional: true}
	required = &schema.Attribute{Type: cty.String, Required: true}
	computed = &schema.Attribute{Type: cty.String, Computed: true}
	leaf     = &schema.Block{Attributes: attrs{"x": optional, "id": computed}}

	// legacy has only what the legacy SDK can declare, so that rule may be written as blocks.
	legacy = &schema.Block{
		Attributes: attrs{"name": optional, "rule": {Type: cty.Set(ruleType), Optional: true}},
		Blocks: blocks{
			"one":  {Nesting: schema.Single, Block: leaf},
			"list": {Nesting: schema.List, Block: leaf, MaxItems: 2},
			"set":  {Nesting: schema.Set, Block: leaf},
		},
	}
	modern = &schema.Block{
		Attributes: attrs{
			"rule": {Type: cty.Set(ruleType), Optional: true},
			"nested": {
				Optional: true,
				Nested:   &schema.Object{Nesting: schema.List, Attributes: attrs{"need": required, "x": optional, "id": computed}},
			},
		},
		Blocks: blocks{
			"group": {Nesting: schema.Group, Block: leaf},
			"map":   {Nesting: schema.Map, Block: leaf},
			"tuple": {Nesting: schema.List, Block: &schema.Block{Attributes: attrs{"any": {Type: cty.DynamicPseudoType, Optional: true}}}},
		},
	}
	demanding = &schema.Block{
		Attributes: attrs{"name": required, "rule": {Type: cty.List(ruleType), Required: true}},
		Blocks: blocks{
			"one":  {Nesting: schema.Single, Block: leaf, MinItems: 1, MaxItems: 1},
			"list": {Nesting: schema.List, Block: &schema.Block{Attributes: attrs{"need": required}}, MinItems: 1},
		},
	}
)

func repeat(kind, forEach, content string) string {
	return fmt.Sprintf("dynamic %q {\nfor_each = %s\ncontent { %s }\n}\n", kind, forEach, content)
}

func TestDecode(t *testing.T) {
	for _, tt := range []struct {
		name         string
		block        *schema.Block
		body, member string
		want         string
	}{
		{"conversion", legacy, `name = 5`, "name", `"5"`},
		{"iterator", legacy, repeat("list", `["a", "b"]`, "x = list.value"), "list", `[{x="a"} {x="b"}]`},
		{"equal blocks are one element", legacy, "set {}\nset {}", "set", `[{}]`},
		{"unknown for_each lifts max items", legacy, "list {}\nlist {}\n" + repeat("list", "local.unknown", ""), "list", `?`},
		{"attribute as blocks", legacy, "rule {\ninner { y = 1 }\n}", "rule", `[{inner=[{y="1"}]}]`},
		{"attribute as no blocks", legacy, repeat("rule", "[]", ""), "rule", `null`},
		{"attribute as unknown blocks", legacy, repeat("rule", "local.unknown", `x = "a"`), "rule", `[{x=?}]`},
		{"omitted nested attributes", modern, `nested = [{ need = "a" }]`, "nested", `[{need="a"}]`},
		{"absent group", modern, ``, "group", `{}`},
		{"map", modern, `map "k" { x = "a" }`, "map", `{k={x="a"}}`},
		{"tuple", modern, "tuple { any = 1 }\ntuple { any = [true] }", "tuple", `[{any=1} {any=[true]}]`},

		{"sensitive for_each marks arguments", legacy, repeat("list", "sensitive([1])", `x = "a"`), "list", `[{x=sensitive("a")}]`},
		{"sensitive for_each marks a modern block", modern, repeat("tuple", "sensitive([1])", ""), "tuple", `[sensitive({})]`},
		{"other marks reach the collection", legacy, repeat("list", "missing([1])", ""), "list", `missing([{}])`},
		{"an unknown collection", legacy, repeat("set", "missing(local.unknown)", ""), "set", `missing(?)`},
		{
			"one that hides a marked block", legacy, `set { x = missing("a") }` + "\n" + repeat("set", "local.unknown", ""), "set",
			`missing(?)`,
		},
		{"an empty collection", legacy, repeat("set", "missing([])", ""), "set", `missing([])`},
		{"not its neighbour", legacy, repeat("set", "missing([])", ""), "list", `[]`},
		{"an absent block", legacy, repeat("one", "missing([])", ""), "one", `missing(null)`},
		{"an attribute as blocks", legacy, repeat("rule", "missing(local.unknown)", ""), "rule", `missing([{}])`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			v := decode(t, tt.block, tt.body)
			if got := show(v.GetAttr(tt.member)); got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
			if errs := v.Type().TestConformance(tt.block.Type()); errs != nil {
				t.Error(errs)
			}
		})
	}
}

func TestEmptyIsWhatNothingDecodesTo(t *testing.T) {
	for _, b := range []*schema.Block{legacy, modern, {}} {
		if got, want := b.Empty(), decode(t, b, ""); !got.RawEquals(want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestDecodeJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "${local.unknown}", "list": [{"x": "a"}, {}], "one": {"x": "b"}}`:     `{list=[{x="a"} {}] name=? one={x="b"} set=[]}`,
		`{"rule": [{"x": "a", "inner": null}]}`:                                         `{list=[] rule=[{x="a"}] set=[]}`,
		`{"rule": []}`:                                                                  `{list=[] rule=[] set=[]}`,
		`{"dynamic": {"rule": {"for_each": ["a"], "content": {"x": "${rule.value}"}}}}`: `{list=[] rule=[{x="a"}] set=[]}`,
	} {
		file, diags := hcljson.Parse([]byte(text), "main.tf.json")
		v, more := legacy.Decode(file.Body, scope)
		if diags = slices.Concat(diags, more, legacy.Check(file.Body)); diags.HasErrors() || show(v) != want {
			t.Errorf("%s: got %s (%v), want %s", text, show(v), diags, want)
		}
	}
}

func summaries(diags hcl.Diagnostics) string {
	var found []string
	for _, d := range diags {
		found = append(found, fmt.Sprintf("%d: %s", d.Subject.Start.Line, d.Summary))
	}
	slices.Sort(found)
	return fmt.Sprint(found)
}

func TestErrors(t *testing.T) {
	const same, complete = "same", "name = 1\nrule {}\none {}\n"
	for _, tt := range []struct {
		block               *schema.Block
		body, decode, check string
	}{
		{legacy, "\nnmae = 1", "[2: Unsupported argument]", same},
		{legacy, "list {\nother {}\n}", "[2: Unsupported block type]", same},
		{legacy, "rule {\nz = 1\n}", "[2: Unsupported argument]", same},
		{legacy, "rule = []\nrule {}", "[2: Unsupported block type]", same},
		{modern, "rule {}", "[1: Unsupported block type]", same},
		{legacy, repeat("other", "[]", ""), "[1: Unsupported block type]", same},
		{legacy, `dynamic "set" {}`, "[1: Missing required argument]", same},
		{legacy, `dynamic "set" { for_each = [] }`, "[1: Missing dynamic content block]", same},
		{legacy, repeat("set", "[]\ncontent {}", ""), "[4: Extraneous dynamic content block]", same},
		{modern, repeat("map", "[]", ""), "[1: Missing required argument]", same},
		{legacy, repeat("set", "[]", "z = 1"), "[]", "[3: Unsupported argument]"},
		{legacy, repeat("set", "null", ""), "[2: Invalid dynamic for_each value]", "[]"},
		{legacy, "name = []", "[1: Incorrect attribute value type]", "[]"},
		{legacy, "name = nothing", "[1: Unknown variable]", "[]"},
		{modern, "nested = [{}]", "[1: Incorrect attribute value type]", "[]"},
		{legacy, "one {}\none {}", "[2: Duplicate one block]", "[]"},
		{modern, "map k {}\nmap k {}", "[2: Duplicate map block]", "[]"},
		{legacy, "list {}\nlist {}\nlist {}", "[3: Too many list blocks]", "[]"},
		{demanding, complete + "list {}", "[4: Missing required argument]", same},
		{demanding, complete + repeat("list", "local.unknown", "need = 1"), "[]", same},
		{
			demanding, "", "[1: Insufficient list blocks 1: Missing one block 1: Missing required argument 1: Missing required argument]",
			"[1: Missing required argument 1: Missing required argument]",
		},
	} {
		v, diags := tt.block.Decode(parse(t, tt.body), scope)
		if got := summaries(diags); got != tt.decode {
			t.Errorf("Decode(%q): got %s, want %s", tt.body, got, tt.decode)
		}
		if errs := v.Type().TestConformance(tt.block.Type()); errs != nil {
			t.Errorf("Decode(%q): %v", tt.body, errs)
		}
		if tt.check == same {
			tt.check = tt.decode
		}
		if got := summaries(tt.block.Check(parse(t, tt.body))); got != tt.check {
			t.Errorf("Check(%q): got %s, want %s", tt.body, got, tt.check)
		}
	}
}

// BenchmarkDeepSchema uses a few blocks of a schema like a web ACL's, whose statements nest in
// one another: written out, it has over 100,000 blocks.
func BenchmarkDeepSchema(b *testing.B) {
	statement := leaf
	for range 5 {
		kinds := blocks{}
		for i := range 10 {
			kinds[fmt.Sprint("b", i)] = &schema.NestedBlock{Nesting: schema.List, Block: statement}
		}
		statement = &schema.Block{Attributes: leaf.Attributes, Blocks: kinds}
	}
	body := parse(b, "b0 {\nb1 {\nb2 { x = 1 }\n}\n}")
	for b.Loop() {
		config, _ := statement.Decode(body, scope)
		statement.SensitivePaths(statement.ProposedBy(dialect.Terraform, statement.NormalizeLegacy(config), config))
	}
}
