package render_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/tools/txtar"

	"planls/internal/eval/funcs"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/schema"
	"planls/internal/testing/lab"
	"planls/internal/view/render"
)

var update = flag.Bool("update", false, "rewrite the expected text in testdata")

// TestGolden reads the changes in each archive's plan.hcl, and compares the views with its other
// files. No view but the CLI's own may hold the text SECRET.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	lab.Check(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			lab.Check(t, err)
			p := parsePlan(t, archive.Files[0].Data)
			for i, file := range archive.Files[1:] {
				got := view(t, file.Name, p)
				if file.Name != "terraform" && strings.Contains(got, "SECRET") {
					t.Errorf("%s reveals a secret:\n%s", file.Name, got)
				}
				if d := cmp.Diff(string(file.Data), got); d != "" && !*update {
					t.Errorf("%s (-want +got):\n%s", file.Name, d)
				}
				archive.Files[i+1].Data = []byte(got)
			}
			if *update {
				lab.Check(t, os.WriteFile(path, txtar.Format(archive), 0o600))
			}
		})
	}
}

func view(t *testing.T, name string, p *plan.Plan) string {
	t.Helper()
	var out strings.Builder
	switch name {
	case "clear":
		lab.Check(t, render.Clear(&out, p, render.Options{}))
	case "terraform":
		lab.Check(t, render.Terraform(&out, p, render.Options{}))
	case "markdown":
		lab.Check(t, render.Markdown(&out, p))
	case "hover":
		out.WriteString(render.Hover(p, p.Changes()) + "\n")
	default:
		t.Fatalf("no view is called %q", name)
	}
	return out.String()
}

var rule = &schema.Block{Attributes: map[string]*schema.Attribute{
	"name": {Type: cty.String}, "protocol": {Type: cty.String}, "cidr": {Type: cty.String}, "port": {Type: cty.Number},
}}

var thing = &schema.Block{
	Attributes: map[string]*schema.Attribute{
		"id": {Type: cty.String, Computed: true}, "arn": {Type: cty.String, Computed: true},
		"text": {Type: cty.String}, "size": {Type: cty.Number}, "any": {Type: cty.DynamicPseudoType},
		"tags": {Type: cty.Map(cty.String)}, "tags_all": {Type: cty.Map(cty.String), Computed: true},
		"list": {Type: cty.List(cty.String)},
	},
	Blocks: map[string]*schema.NestedBlock{"ingress": {Block: rule, Nesting: schema.Set}, "step": {Block: rule, Nesting: schema.List}},
}

// parsePlan reads blocks of the form `ACTION "ADDRESS" { before = {...}, after = {...} }`, which may
// also name an attribute that `forces` a replacement or is `assumed`, and an address that it moved `from`.
func parsePlan(t *testing.T, text []byte) *plan.Plan {
	t.Helper()
	file, diags := hclsyntax.ParseConfig(text, "plan.hcl", hcl.InitialPos)
	body, ok := file.Body.(*hclsyntax.Body)
	if !ok || diags.HasErrors() {
		t.Fatal(diags)
	}
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{"unknown": cty.DynamicVal}, Functions: map[string]function.Function{}}
	for name, f := range funcs.Pure(dialect.Terraform) {
		scope.Functions[name] = f
	}
	actions := map[string]plan.Action{"keep": plan.NoOp, "create": plan.Create, "update": plan.Update, "replace": plan.DeleteThenCreate, "destroy": plan.Delete}
	p := &plan.Plan{}
	var changes []*plan.Change
	var secrets []string
	for _, block := range body.Blocks {
		instance, err := addr.ParseInstance(block.Labels[0])
		lab.Check(t, err)
		c := &plan.Change{Addr: instance, Action: actions[block.Type], Schema: thing, LegacySDK: true}
		for name, argument := range block.Body.Attributes {
			v, diags := argument.Expr.Value(scope)
			if diags.HasErrors() {
				t.Fatal(diags)
			}
			secrets = secret.Append(secrets, v)
			switch name {
			case "before":
				c.Before = conformed(t, v)
			case "after":
				c.After = conformed(t, v)
			case "from":
				from, err := addr.ParseInstance(v.AsString())
				lab.Check(t, err)
				c.MovedFrom = &from
			case "forces":
				c.ReplacePaths = []cty.Path{cty.GetAttrPath(v.AsString())}
			case "assumed":
				p.Gaps = []plan.Gap{{Subject: "var.size", Reason: "is not set", Remedy: "Set it with -var."}}
				c.Certainty, c.Gaps, c.Maybe, c.AssumedPaths = plan.Assumed, p.Gaps, c.Action != plan.NoOp, []cty.Path{cty.GetAttrPath(v.AsString())}
			}
		}
		changes = append(changes, c)
	}
	p.SetChanges(changes)
	p.Secrets = secret.NewSet(secrets)
	return p
}

func conformed(t *testing.T, v cty.Value) cty.Value {
	t.Helper()
	attributes := v.AsValueMap()
	for name, attribute := range attributes {
		if a := thing.Attributes[name]; a != nil && !attribute.HasMark(marks.Sensitive) {
			var err error
			attributes[name], err = convert.Convert(attribute, a.Type)
			lab.Check(t, err)
		}
	}
	return cty.ObjectVal(attributes)
}
