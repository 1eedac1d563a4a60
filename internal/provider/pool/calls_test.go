package pool_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
	"planls/internal/testing/lab"
)

func TestBothProtocolsPlan(t *testing.T) {
	for source, typeName := range map[string]string{framework: "framework_thing", legacy: "legacy_thing"} {
		t.Run(source, func(t *testing.T) {
			p := open(t, folder(t, source))
			c := connect(t, p, source, "")
			attributes := c.schemas.Resource(addr.Managed, typeName).Block.Attributes
			if !attributes["password_wo"].WriteOnly || attributes["text"].WriteOnly || !attributes["secret"].Sensitive {
				t.Errorf("wrong flags: %+v, %+v", attributes["password_wo"], attributes["secret"])
			}
			c.succeeded(c.Validate(t.Context(), addr.Managed, typeName, c.config(addr.Managed, typeName, `name = "a"; password_wo = "x"`)))

			prior := c.applied(typeName, "a", `name = "a"`)
			for range 2 {
				response := c.plan(typeName, prior, `name = "b"; text = unknown`)
				wantReplace(t, response, "name")
				wantText(t, response.Planned, "name", "b")
				wantDoubt(t, response, "")
				if response.LegacySDK != (source == legacy) || response.Planned.GetAttr("text").IsKnown() {
					t.Errorf("response = %+v", response)
				}
			}
			wantCalls(t, p, "PlanResourceChange", 2) // the create, and the update once
			wantCalls(t, p, "Start", 1)
		})
	}
}

func TestDiagnosticsNameTheirAttribute(t *testing.T) {
	c := unconfigured(t, open(t, folder(t, framework)), framework)
	for size, warning := range map[int]bool{-1: false, 2000: true} {
		diags, err := c.Validate(t.Context(), addr.Managed, "framework_thing",
			c.config(addr.Managed, "framework_thing", fmt.Sprintf(`name = "a"; size = %d`, size)))
		if err != nil || len(diags) != 1 || diags[0].Warning != warning || !diags[0].Path.Equals(cty.GetAttrPath("size")) {
			t.Errorf("size %d: %+v, %v", size, diags, err)
		}
	}
}

func TestDestroyIsPlannedOnlyByProvidersThatAsk(t *testing.T) {
	for source, want := range map[string]int{framework: 2, legacy: 1} {
		p := open(t, folder(t, source))
		c, typeName := connect(t, p, source, ""), filepath.Base(source)+"_thing"
		response, err := c.Plan(t.Context(), provider.PlanRequest{
			TypeName: typeName, Prior: provider.Object{Value: c.applied(typeName, "a", `name = "a"`)},
		})
		c.succeeded(response.Diagnostics, err)
		if !response.Planned.IsNull() {
			t.Errorf("%s planned %#v", source, response.Planned)
		}
		wantCalls(t, p, "PlanResourceChange", want)
	}
}

func TestUpgradeImportAndMove(t *testing.T) {
	p := open(t, folder(t, framework, legacy))
	c, ctx := connect(t, p, framework, ""), t.Context()

	upgraded, diags, err := c.Upgrade(ctx, "framework_thing", provider.Stored{JSON: []byte(`{"id":"1","label":"old"}`)})
	c.succeeded(diags, err)
	wantText(t, upgraded, "name", "old")

	flat, diags, err := connect(t, p,
		legacy, "").Upgrade(ctx, "legacy_nest", provider.Stored{Flat: map[string]string{"id": "1", "name": "flat"}})
	c.succeeded(diags, err)
	wantText(t, flat, "name", "flat")

	for id, identity := range map[string]cty.Value{"x": cty.NilVal, "": cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal("x")})} {
		imported, diags, err := c.Import(ctx, "framework_thing", id, identity)
		c.succeeded(diags, err)
		wantText(t, imported.Value, "name", "x")
		if string(imported.IdentityJSON) != `{"name":"x"}` {
			t.Errorf("identity = %s", imported.IdentityJSON)
		}
		request := c.request("framework_thing", imported.Value, `name = "x"`)
		request.Prior = imported
		response, err := c.Plan(ctx, request)
		c.succeeded(response.Diagnostics, err)
	}
	if object, diags, err := c.Import(ctx, "framework_thing", "missing", cty.NilVal); err != nil || !diags.HasErrors() && !object.Value.IsNull() {
		t.Errorf("imported a missing object: %#v, %v", object.Value, err)
	}

	moved, diags, err := c.Move(ctx, address(legacy), "legacy_thing",
		provider.Stored{JSON: []byte(`{"id":"1","name":"moved"}`)}, "framework_thing")
	c.succeeded(diags, err)
	wantText(t, moved.Value, "name", "moved")
}

func TestFunctions(t *testing.T) {
	c := unconfigured(t, open(t, folder(t, framework)), framework)
	if got, err := c.Call(t.Context(), "twice", []cty.Value{cty.StringVal("ab")}); err != nil || !got.RawEquals(cty.StringVal("abab")) {
		t.Errorf("twice = %#v, %v", got, err)
	}
	_, err := c.Call(t.Context(), "twice", []cty.Value{cty.StringVal("error")})
	if failure, ok := errors.AsType[*provider.FunctionError](err); !ok || failure.Argument != 0 {
		t.Errorf("error = %#v, want one about argument 0", err)
	}
}

func TestReadsAreNotCached(t *testing.T) {
	opts := folder(t, "hashicorp/local", "hashicorp/random")
	p := open(t, opts)
	local := connect(t, p, "hashicorp/local", "")
	for _, content := range []string{"one", "two"} {
		lab.Check(t, lab.WriteFiles(opts.Dir, map[string]string{"note.txt": content}))
		wantText(t, local.read(addr.Data, "local_file", `filename = "note.txt"`), "content", content)
	}
	if got := connect(t, p, "hashicorp/random", "").read(addr.Ephemeral, "random_password", "length = 9").GetAttr("result"); len(got.AsString()) != 9 {
		t.Errorf("password = %#v", got)
	}
	wantCalls(t, p, "CloseEphemeralResource", 1)
}

func TestOnlyListedSourcesAreRead(t *testing.T) {
	p := open(t, folder(t, "hashicorp/external", "hashicorp/local", "hashicorp/tls"))
	for _, test := range []struct{ source, typeName, config string }{
		{"hashicorp/external", "external", `program = ["true"]`},
		{"hashicorp/local", "local_command", `command = "true"`},
		{"hashicorp/local", "local_file", fmt.Sprintf("filename = %q", os.DevNull)},
		{"hashicorp/tls", "tls_certificate", `url = "https://127.0.0.1:1"`},
	} {
		c := connect(t, p, test.source, "")
		if _, _, err := c.Read(t.Context(), addr.Data, test.typeName, c.config(addr.Data, test.typeName, test.config), cty.NilVal); !errors.Is(err, provider.ErrOffline) {
			t.Errorf("%s: error = %v", test.typeName, err)
		}
	}
	wantCalls(t, p, "ReadDataSource", 0)
}

func TestArchiveIsWrittenElsewhere(t *testing.T) {
	const config = `type = "zip"; source_dir = "src"; output_path = "build/out.zip"`
	opts := folder(t, "hashicorp/archive")
	lab.Check(t, lab.WriteFiles(opts.Dir, map[string]string{
		"src/main.py": "print(1)",
		"data.tf":     "data \"archive_file\" \"a\" {\n" + strings.ReplaceAll(config, ";", "\n") + "\n}\n",
	}))
	c := connect(t, open(t, opts), "hashicorp/archive", "")
	if _, paths := c.Local(addr.Data, "archive_file", c.config(addr.Data, "archive_file", config)); !slices.Equal(paths, []string{"src"}) {
		t.Errorf("paths = %q", paths)
	}
	result := c.read(addr.Data, "archive_file", config)
	wantText(t, result, "output_path", "build/out.zip")
	if _, err := os.Stat(filepath.Join(opts.Dir, "build")); err == nil {
		t.Fatal("reading wrote in the user's folder")
	}

	lab.Run(t, dialect.Terraform, opts.Dir, "plan")
	wantText(t, result, "output_sha256", fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(filepath.Join(opts.Dir, "build", "out.zip"))))))
}

func TestUnknownProviderIsNotConfigured(t *testing.T) {
	opts := folder(t)
	install(t, opts, "example/framework", "1.0.0", lab.Provider(t, framework))
	p := open(t, opts)
	c := connect(t, p, "example/framework", `zone = "north"; token = "secret"`)
	wantDoubt(t, c.plan("framework_fault", cty.NilVal, `name = "a"`), "")

	response, err := c.Plan(t.Context(), c.request("framework_fault", cty.NilVal, `mode = "error"`))
	if !errors.Is(err, provider.ErrOffline) || len(response.Diagnostics) > 0 {
		t.Errorf("its failure was believed: %+v, %v", response.Diagnostics, err)
	}
	if _, _, err := c.Import(t.Context(), "framework_thing", "x", cty.NilVal); !errors.Is(err, provider.ErrOffline) {
		t.Errorf("import: %v", err)
	}
	wantCalls(t, p, "ValidateProviderConfig", 0)
	wantCalls(t, p, "ConfigureProvider", 0)
}
