package builtin

// The expected values are what Terraform 1.15.5 and OpenTofu 1.11.5 gave.

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
	"planls/internal/schema"
)

func value(t *testing.T, text string) cty.Value {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(text), "test", hcl.InitialPos)
	v, more := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{
		"unknown_string": cty.UnknownVal(cty.String),
		"unknown_any":    cty.DynamicVal,
		"new_id":         cty.UnknownVal(cty.String).RefineNotNull(),
		"a_map":          cty.MapVal(map[string]cty.Value{"a": cty.NumberIntVal(1)}),
	}})
	if diags = append(diags, more...); diags.HasErrors() {
		t.Fatal(diags)
	}
	return v
}

// object fills in with nulls what an object's text leaves out.
func object(t *testing.T, resource *schema.Resource, text string) cty.Value {
	t.Helper()
	attributes := resource.Block.Empty().AsValueMap()
	for key, element := range value(t, text).Elements() {
		attributes[key.AsString()] = element
	}
	return cty.ObjectVal(attributes)
}

func TestPlan(t *testing.T) {
	const stored = `{id = "1", input = "a", output = "a"}`
	for _, test := range []struct {
		prior, config, want string
		replace             bool
	}{
		{"", `{}`, `{id = new_id}`, false},
		{"", `{input = "a"}`, `{id = new_id, input = "a", output = unknown_string}`, false},
		{stored, `{input = "a"}`, stored, false},
		{stored, `{input = "b"}`, `{id = "1", input = "b", output = unknown_string}`, false},
		{stored, `{}`, `{id = "1", output = unknown_any}`, false},
		{stored, `{input = "a", triggers_replace = 1}`, `{id = new_id, input = "a", output = unknown_string, triggers_replace = 1}`, true},
	} {
		prior, config := cty.NullVal(dataSchema.Block.Type()), object(t, dataSchema, test.config)
		if test.prior != "" {
			prior = object(t, dataSchema, test.prior)
		}
		got, err := Provider{}.Plan(t.Context(), provider.PlanRequest{
			TypeName: dataType, Prior: provider.Object{Value: prior}, Config: config, Proposed: dataSchema.Block.ProposedBy(dialect.Terraform, prior, config),
		})
		if err != nil || !got.Planned.RawEquals(object(t, dataSchema, test.want)) || (got.RequiresReplace != nil) != test.replace {
			t.Errorf("%s to %s: %#v, %v", test.prior, test.config, got, err)
		}
	}
}

func TestStoredObjects(t *testing.T) {
	check := func(got cty.Value, diags provider.Diagnostics, err error, want string) {
		t.Helper()
		if err != nil || diags != nil || !got.RawEquals(object(t, dataSchema, want)) {
			t.Errorf("got %#v, %v, %v; want %s", got, diags, err, want)
		}
	}
	p, null := Provider{}, addr.ImpliedProvider("null", dialect.OpenTofu.Registry())
	upgraded, diags, err := p.Upgrade(t.Context(), dataType, provider.Stored{
		JSON: []byte(`{"id":"1","extra":1,"input":{"value":"a","type":"string"}}`),
	})
	check(upgraded, diags, err, `{id = "1", input = "a"}`)
	got, diags, err := p.Import(t.Context(), dataType, "abc", cty.NilVal)
	check(got.Value, diags, err, `{id = "abc"}`)
	got, diags, err = p.Move(t.Context(), null, "null_resource", provider.Stored{JSON: []byte(`{"id":"1","triggers":{"a":"b"}}`)}, dataType)
	check(got.Value, diags, err, `{id = "1", triggers_replace = {a = "b"}}`)
	if _, diags, _ = p.Move(t.Context(), null, "other", provider.Stored{}, dataType); !diags.HasErrors() {
		t.Error("moved from another type")
	}
}

func TestFunctions(t *testing.T) {
	for _, test := range []struct {
		dialect              dialect.Dialect
		name, argument, want string // want is "" for a refusal
	}{
		{dialect.Terraform, "encode_tfvars", `{bb = 1, a = [1, {c = 2}]}`, `"a = [1, {\n  c = 2\n}]\nbb = 1\n"`},
		{dialect.Terraform, "encode_tfvars", `a_map`, `"a = 1\n"`},
		{dialect.OpenTofu, "encode_tfvars", `a_map`, ``},
		{dialect.Terraform, "encode_tfvars", `{"a b" = 1}`, ``},
		{dialect.Terraform, "encode_expr", `{a = 1, bb = [1, {c = 2}]}`, `"{\n  a = 1\n  bb = [1, {\n    c = 2\n  }]\n}"`},
		{dialect.Terraform, "encode_expr", `[new_id]`, `unknown_string`},
		{dialect.Terraform, "encode_expr", `null`, ``},
		{dialect.Terraform, "decode_tfvars", `"a=1\nb=[\"x\"]"`, `{a = 1, b = ["x"]}`},
		{dialect.Terraform, "decode_tfvars", `"a=b"`, ``},
		{dialect.Terraform, "decode_tfvars", `"a {}"`, ``},
	} {
		got, err := Provider{Dialect: test.dialect}.Call(t.Context(), test.name, []cty.Value{value(t, test.argument)})
		_, refused := errors.AsType[*provider.FunctionError](err)
		if refused != (test.want == "") || !refused && !got.RawEquals(value(t, test.want)) {
			t.Errorf("%s %s(%s) = %#v, %v", test.dialect, test.name, test.argument, got, err)
		}
	}
}

func TestRemoteState(t *testing.T) {
	p := Provider{Dir: t.TempDir()}
	const stored = `{"version":4,"serial":1,"lineage":"l","outputs":{"a":{"value":"x","type":"string"}},"resources":[]}`
	folder := filepath.Join(p.Dir, "ws", "prod")
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, "terraform.tfstate"), []byte(stored), 0o600)); err != nil {
		t.Fatal(err)
	}
	read := func(p Provider, config string) (cty.Value, provider.Diagnostics, error) {
		return p.Read(t.Context(), addr.Data, remoteStateType, object(t, remoteStateSchema, config), cty.NilVal)
	}
	for config, want := range map[string]string{
		`{backend = "local", config = {path = "ws/prod/terraform.tfstate"}, defaults = {a = "d", z = 1}}`: `{a = "x", z = 1}`,
		`{backend = "local", config = {path = "nope", workspace_dir = "ws"}, workspace = "prod"}`:         `{a = "x"}`,
	} {
		if got, diags, err := read(p, config); err != nil || diags != nil || !got.GetAttr("outputs").RawEquals(value(t, want)) {
			t.Errorf("%s: %#v, %v, %v", config, got, diags, err)
		}
	}
	for config, want := range map[string]string{
		`{backend = "local"}`:                       "The remote state does not exist",
		`{backend = "local", config = {pth = "a"}}`: "Invalid backend configuration",
		`{backend = "local", config = {path = ""}}`: "Empty path to a state",
		`{backend = "local", defaults = [1]}`:       "Invalid default values",
	} {
		if _, diags, err := read(p, config); err != nil || len(diags) != 1 || diags[0].Summary != want {
			t.Errorf("%s: %v, %v", config, diags, err)
		}
	}
	if _, _, err := read(p, `{backend = "s3"}`); !errors.Is(err, provider.ErrOffline) {
		t.Errorf("s3: %v", err)
	}
	confined := Provider{Dir: filepath.Join(p.Dir, "ws"), Confined: true}
	if _, _, err := read(confined, `{backend = "local", config = {path = "../outside.tfstate"}}`); !errors.Is(err, provider.ErrUntrusted) {
		t.Errorf("outside an untrusted folder: %v", err)
	}
}
