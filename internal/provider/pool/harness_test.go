package pool_test

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/schema"
	"planls/internal/testing/lab"
)

const (
	framework = "planls/framework"
	legacy    = "planls/legacy"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// sharedCache spares each test the fetching of large schemas.
var sharedCache string

func TestMain(m *testing.M) {
	if dir := os.Getenv(orphanVariable); dir != "" {
		runUntilKilled(dir)
	}
	var err error
	if sharedCache, err = os.MkdirTemp("", "schemas"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(sharedCache)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func address(source string) addr.Provider {
	return must(addr.ParseProvider(source, dialect.Terraform.Registry()))
}

// folder returns the options of a trusted root in which the providers are installed.
func folder(t testing.TB, sources ...string) pool.Options {
	t.Helper()
	var required strings.Builder
	for _, source := range sources {
		lab.Provider(t, source)
		fmt.Fprintf(&required, "%s = { source = %q }\n", path.Base(source), source)
	}
	dir := lab.Folder(t, dialect.Terraform, map[string]string{
		"main.tf": "terraform {\nrequired_providers {\n" + required.String() + "}\n}\n",
	})
	return pool.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), CacheDir: sharedCache, Trusted: true}
}

// folderAt is folder for one provider, in one of lab.OldProviders or, for "", in the pinned release.
func folderAt(t testing.TB, source, version string) pool.Options {
	t.Helper()
	if version == "" {
		return folder(t, source)
	}
	executable, err := lab.OldProvider(source, version)
	lab.Check(t, err)
	opts := folder(t)
	install(t, opts, source, version, executable)
	return opts
}

// install puts an executable in a root, under any address, as its only provider.
func install(t testing.TB, opts pool.Options, source, version, executable string) {
	t.Helper()
	a := address(source)
	dir := filepath.Join(opts.DataDir, "providers", a.Host, a.Namespace, a.Type, version, platform)
	lab.Check(t, os.MkdirAll(dir, 0o700))
	lab.Check(t, os.Symlink(executable, filepath.Join(dir, "terraform-provider-"+a.Type)))
	lab.Check(t,
		lab.WriteFiles(opts.Dir, map[string]string{".terraform.lock.hcl": fmt.Sprintf("provider %q {\nversion = %q\n}\n", a, version)}))
}

func open(t testing.TB, opts pool.Options) *pool.Pool {
	p := pool.New(opts)
	t.Cleanup(p.Close)
	return p
}

func share(t testing.TB, limits pool.Limits) *pool.Shared {
	shared := pool.NewShared(limits)
	t.Cleanup(shared.Close)
	return shared
}

// A client drives one configured provider as the engine would, from HCL text. In that text,
// "unknown" is an unknown value and a semicolon ends a line.
type client struct {
	t testing.TB
	provider.Provider
	provider.Configured
	schemas provider.Schema
}

func unconfigured(t testing.TB, p *pool.Pool, source string) client {
	t.Helper()
	found, err := p.Provider(address(source))
	lab.Check(t, err)
	schemas, err := found.Schema(t.Context())
	lab.Check(t, err)
	return client{t: t, Provider: found, schemas: schemas}
}

func connect(t testing.TB, p *pool.Pool, source, config string) client {
	t.Helper()
	c := unconfigured(t, p, source)
	configured, diags, err := c.Configure(t.Context(), c.decode(c.schemas.Config(), config))
	c.succeeded(diags, err)
	c.Configured = configured
	return c
}

func (c client) succeeded(diags provider.Diagnostics, err error) {
	c.t.Helper()
	if err != nil || diags.HasErrors() {
		c.t.Fatalf("error %v, diagnostics %+v", err, diags)
	}
}

func (c client) decode(block *schema.Block, text string) cty.Value {
	c.t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(strings.ReplaceAll(text, ";", "\n")+"\n"), "test.tf", hcl.InitialPos)
	value, more := block.Decode(file.Body, &hcl.EvalContext{Variables: map[string]cty.Value{"unknown": cty.DynamicVal}})
	if diags = append(diags, more...); diags.HasErrors() {
		c.t.Fatal(diags)
	}
	return value
}

func (c client) config(mode addr.Mode, typeName, text string) cty.Value {
	c.t.Helper()
	return c.decode(c.schemas.Resource(mode, typeName).Block, text)
}

// request plans text against prior, which is cty.NilVal for a create.
func (c client) request(typeName string, prior cty.Value, text string) provider.PlanRequest {
	c.t.Helper()
	config := c.config(addr.Managed, typeName, text)
	block := c.schemas.Resource(addr.Managed, typeName).Block
	if prior.IsNull() {
		prior = cty.NullVal(block.Type())
	}
	return provider.PlanRequest{
		TypeName: typeName, Prior: provider.Object{Value: prior}, Config: config,
		Proposed: block.ProposedBy(dialect.Terraform, prior, config),
	}
}

func (c client) plan(typeName string, prior cty.Value, text string) provider.PlanResponse {
	c.t.Helper()
	response, err := c.Plan(c.t.Context(), c.request(typeName, prior, text))
	c.succeeded(response.Diagnostics, err)
	return response
}

// begin plans a create on another goroutine.
func (c client) begin(ctx context.Context, typeName, text string) <-chan error {
	request, done := c.request(typeName, cty.NilVal, text), make(chan error, 1)
	go func() {
		response, err := c.Plan(ctx, request)
		if err == nil && response.Diagnostics.HasErrors() {
			err = fmt.Errorf("diagnostics %+v", response.Diagnostics)
		}
		done <- err
	}()
	return done
}

// applied returns roughly what applying text would leave in state, by way of Upgrade.
func (c client) applied(typeName, id, text string) cty.Value {
	c.t.Helper()
	resource := c.schemas.Resource(addr.Managed, typeName)
	attributes := cty.UnknownAsNull(c.plan(typeName, cty.NilVal, text).Planned).AsValueMap()
	if _, ok := attributes["id"]; ok {
		attributes["id"] = cty.StringVal(id)
	}
	stored := provider.Stored{
		SchemaVersion: resource.Version, JSON: must(ctyjson.Marshal(cty.ObjectVal(attributes), resource.Block.Type())),
	}
	value, diags, err := c.Upgrade(c.t.Context(), typeName, stored)
	c.succeeded(diags, err)
	return value
}

func (c client) read(mode addr.Mode, typeName, text string) cty.Value {
	c.t.Helper()
	value, diags, err := c.Read(c.t.Context(), mode, typeName, c.config(mode, typeName, text), cty.NilVal)
	c.succeeded(diags, err)
	return value
}

func wantText(t testing.TB, object cty.Value, name, want string) {
	t.Helper()
	if got := object.GetAttr(name); !got.RawEquals(cty.StringVal(want)) {
		t.Errorf("%s = %#v, want %q", name, got, want)
	}
}

func wantReplace(t testing.TB, response provider.PlanResponse, name string) {
	t.Helper()
	if !cty.NewPathSet(response.RequiresReplace...).Has(cty.GetAttrPath(name)) {
		t.Errorf("%s is not among the replace paths %#v", name, response.RequiresReplace)
	}
}

func wantDoubt(t testing.TB, response provider.PlanResponse, part string) {
	t.Helper()
	if !strings.Contains(response.Doubt, part) || part == "" && response.Doubt != "" {
		t.Errorf("doubt = %q, want %q", response.Doubt, part)
	}
}

func wantCalls(t testing.TB, p *pool.Pool, method string, want int) {
	t.Helper()
	if calls := p.Calls(); calls[method] != want {
		t.Errorf("%s was called %d times, want %d: %v", method, calls[method], want, calls)
	}
}
