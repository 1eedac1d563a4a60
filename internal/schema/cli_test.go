package schema_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	proto "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/schema"
	"planls/internal/testing/lab"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the random schemas")
	samples = flag.Int("samples", 200, "how many random schemas to hold against each CLI")
)

const missing marks.Mark = "missing"

func marker(mark marks.Mark) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true}},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0].Mark(mark), nil },
	})
}

// scope gives bodies an unknown value, and functions that mark.
var scope = &hcl.EvalContext{
	Variables: map[string]cty.Value{"local": cty.ObjectVal(map[string]cty.Value{"unknown": cty.DynamicVal})},
	Functions: map[string]function.Function{"sensitive": marker(marks.Sensitive), "missing": marker(missing)},
}

const preamble = `terraform {
  required_providers {
    spy = { source = "` + spySource + `" }
  }
}
resource "terraform_data" "pending" {}
`

func parse(t testing.TB, text string) hcl.Body {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(text), "main.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return file.Body
}

func decode(t testing.TB, b *schema.Block, text string) cty.Value {
	t.Helper()
	v, diags := b.Decode(parse(t, text), scope)
	if diags = append(diags, b.Check(parse(t, text))...); diags.HasErrors() {
		t.Fatalf("%v in:\n%s", diags, text)
	}
	return v
}

// A sample is one random schema, with a body for it and an object in state.
type sample struct {
	name, body    string
	block         *schema.Block
	config, prior cty.Value
	marked        []cty.PathValueMarks
}

// readable reports whether to plan a read too. The CLIs crash on one of dynamically typed blocks.
func (s sample) readable() bool { return !s.block.Type().HasDynamicTypes() }

type plannedChange struct {
	AfterUnknown   any `json:"after_unknown"`
	AfterSensitive any `json:"after_sensitive"`
}

// TestAgreesWithCLIs holds random schemas, bodies and states against what each CLI sends a provider
// and writes in its plan.
func TestAgreesWithCLIs(t *testing.T) {
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		t.Run(lab.CLI(d).Name, func(t *testing.T) {
			provider := &spy{types: map[string]*schema.Block{}}
			var all []sample
			for i := range *samples {
				s := newSample(t, i)
				all, provider.types[s.name] = append(all, s), s.block
			}
			changes := planSamples(t, d, provider, all)
			for _, s := range all {
				s.compare(t, d, provider, changes)
			}
		})
	}
}

func newSample(t *testing.T, i int) sample {
	g := generator{Rand: rand.New(rand.NewPCG(*seed, uint64(i))), legacy: i%2 == 0}
	s := sample{name: fmt.Sprint("spy_", i), block: g.block(1+i%3, true)}
	s.body = g.body(s.block, g.legacy)
	s.config, s.marked = decode(t, s.block, s.body).UnmarkDeepWithPaths()
	s.prior = g.prior(s.block, s.config)
	if g.chance(10) {
		s.prior = cty.NullVal(s.block.Type())
	}
	return s
}

func planSamples(t *testing.T, d dialect.Dialect, provider *spy, all []sample) map[string]plannedChange {
	config, stored := []string{preamble}, []string(nil)
	for _, s := range all {
		config = append(config, fmt.Sprintf("resource %q \"it\" {\n%s}\n", s.name, s.body))
		if s.readable() {
			config = append(config, fmt.Sprintf("data %q \"it\" {\ndepends_on = [terraform_data.pending]\n%s}\n", s.name, s.body))
		}
		if !s.prior.IsNull() {
			stored = append(stored, fmt.Sprintf(`{"mode":"managed","type":%q,"name":"it","provider":%q,"instances":[{"attributes":%s}]}`,
				s.name, `provider["`+spySource+`"]`, must(ctyjson.Marshal(s.prior, s.block.Type()))))
		}
	}
	shell := lab.Shell{Dialect: d, Dir: t.TempDir(), Env: []string{provider.serve(t)}}
	lab.Check(t, lab.WriteFiles(shell.Dir, map[string]string{
		"main.tf":           strings.ReplaceAll(strings.Join(config, ""), "local.unknown", "jsondecode(timestamp())"),
		"terraform.tfstate": `{"version":4,"resources":[` + strings.Join(stored, ",") + "]}",
	}))
	_, err := shell.Run(t.Context(), "plan", "-no-color", "-out=saved")
	lab.Check(t, err)
	text, err := shell.Run(t.Context(), "show", "-json", "saved")
	lab.Check(t, err)
	var plan struct {
		Changes []struct {
			Address string
			Change  plannedChange
		} `json:"resource_changes"`
	}
	lab.Check(t, json.Unmarshal([]byte(text), &plan))
	changes := map[string]plannedChange{}
	for _, c := range plan.Changes {
		changes[c.Address] = c.Change
	}
	return changes
}

func (s sample) compare(t *testing.T, d dialect.Dialect, provider *spy, changes map[string]plannedChange) {
	request, ok := provider.asked.Load(s.name)
	if !ok {
		t.Fatalf("%s was not planned", s.name)
	}
	asked := request.(*proto.PlanResourceChangeRequest)
	typ := s.block.Type()
	sameValue := func(what string, got cty.Value, wire *proto.DynamicValue) {
		got, want := must(msgpack.Unmarshal(must(msgpack.Marshal(got, typ)), typ)), must(msgpack.Unmarshal(wire.MsgPack, typ))
		// The CLIs leave optional-attribute markers in the types of some empty collections.
		if show(got) != show(want) || !got.Type().Equals(want.Type().WithoutOptionalAttributesDeep()) {
			t.Errorf("%s: %s\n got %s\nwant %s\nprior %s\n%s", s.name, what, show(got), show(want), show(s.prior), s.body)
		}
	}
	samePlaces := func(what string, got []string, tree any) {
		want := truePlaces(tree, "")
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s: %s\n got %v\nwant %v\n%s", s.name, what, got, want, s.body)
		}
	}
	prior := s.block.NormalizeLegacy(s.prior)
	proposed := s.block.ProposedBy(d, prior, s.config)
	sameValue("Decode", s.config, asked.Config)
	if upgraded, ok := provider.read.Load(s.name); ok {
		sameValue("upgraded", s.prior, upgraded.(*proto.DynamicValue))
	}
	sameValue("NormalizeLegacy", prior, asked.PriorState)
	sameValue("Proposed", proposed, asked.ProposedNewState)

	planned := marks.Apply(proposed, marks.Sensitive,
		slices.Concat(marks.Paths(s.marked, marks.Sensitive), s.block.SensitivePaths(proposed)))
	if !hasObjectOfBlocks(s.block) {
		samePlaces("sensitive", places(planned, "", cty.Value.IsMarked), changes[s.name+".it"].AfterSensitive)
	}
	if s.readable() {
		read := s.block.PlannedReadBy(d, s.config)
		samePlaces("PlannedRead",
			places(read, "", func(v cty.Value) bool { return !v.IsKnown() }), changes["data."+s.name+".it"].AfterUnknown)
	}
}

// hasObjectOfBlocks finds a map of dynamically typed blocks. The CLIs fail to mark what is declared
// sensitive in one, and planls does not copy that leak.
func hasObjectOfBlocks(b *schema.Block) bool {
	for _, kind := range b.Blocks {
		if kind.Nesting == schema.Map && kind.Type() == cty.DynamicPseudoType || hasObjectOfBlocks(kind.Block) {
			return true
		}
	}
	return false
}

// places lists, in order, the outermost parts of v that match.
func places(v cty.Value, at string, match func(cty.Value) bool) (found []string) {
	if match(v) {
		return []string{at}
	}
	if v, _ = v.Unmark(); v.IsKnown() && !v.IsNull() && v.CanIterateElements() {
		i := 0
		for key, element := range v.Elements() {
			step := fmt.Sprint(i)
			if v.Type().IsObjectType() || v.Type().IsMapType() {
				step = key.AsString()
			}
			found, i = append(found, places(element, at+"."+step, match)...), i+1
		}
	}
	slices.Sort(found)
	return found
}

// truePlaces is places for a tree of booleans in a JSON plan.
func truePlaces(tree any, at string) (found []string) {
	switch tree := tree.(type) {
	case bool:
		if tree {
			return []string{at}
		}
	case []any:
		for i, child := range tree {
			found = append(found, truePlaces(child, fmt.Sprint(at, ".", i))...)
		}
	case map[string]any:
		for name, child := range tree {
			found = append(found, truePlaces(child, at+"."+name)...)
		}
	}
	return found
}

// show prints a value briefly: ? is unknown, and the null attributes of objects are left out.
func show(v cty.Value) string {
	if v, found := v.Unmark(); len(found) > 0 {
		var names []string
		for mark := range found {
			names = append(names, fmt.Sprint(mark))
		}
		slices.Sort(names)
		return strings.Join(names, "+") + "(" + show(v) + ")"
	}
	switch t := v.Type(); {
	case !v.IsKnown():
		return "?"
	case v.IsNull():
		return "null"
	case t.IsPrimitiveType():
		return string(must(ctyjson.Marshal(v, t)))
	}
	keyed := v.Type().IsObjectType() || v.Type().IsMapType()
	var items []string
	for key, element := range v.Elements() {
		switch text := show(element); {
		case !keyed:
			items = append(items, text)
		case text != "null" || v.Type().IsMapType():
			items = append(items, key.AsString()+"="+text)
		}
	}
	if keyed {
		return "{" + strings.Join(items, " ") + "}"
	}
	return "[" + strings.Join(items, " ") + "]"
}
