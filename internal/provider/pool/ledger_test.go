package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/addr"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

func withStore(t *testing.T, opts pool.Options) pool.Options {
	opts.CacheDir, opts.KeyDir = t.TempDir(), t.TempDir()
	return opts
}

// stored returns what applying text would leave in state, with every unknown a string.
func (c client) stored(typeName, text string) provider.Stored {
	resource := c.schemas.Resource(addr.Managed, typeName)
	object := must(cty.Transform(c.plan(typeName, cty.NilVal, text).Planned, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if !v.IsKnown() && v.Type() == cty.String {
			return cty.StringVal("known"), nil
		}
		return cty.UnknownAsNull(v), nil
	}))
	return provider.Stored{SchemaVersion: resource.Version, JSON: must(ctyjson.Marshal(object, resource.Block.Type()))}
}

// replan makes all the calls of a plan of one object in a new run. It returns the answer, and the calls that were sent.
func replan(t *testing.T, opts pool.Options, source, block, typeName, text string, stored provider.Stored) (string, map[string]int) {
	p := pool.New(opts)
	defer p.Close()
	c := connect(t, p, source, block)
	diags, err := c.Validate(t.Context(), addr.Managed, typeName, c.config(addr.Managed, typeName, text))
	c.succeeded(diags, err)
	prior, more, err := c.Upgrade(t.Context(), typeName, stored)
	c.succeeded(more, err)
	r := c.plan(typeName, prior, text)
	return fmt.Sprintf("%v %#v %#v %q %v %t", diags, prior, r.Planned, r.Private, r.RequiresReplace, r.LegacySDK), p.Calls()
}

func TestALaterRunAsksOnlyWhatItMust(t *testing.T) {
	const plain = `name = "a"`
	soon := fmt.Sprintf(`name = "a"; text = "until %s"`, time.Now().AddDate(0, 1, 0).Format(time.RFC3339))
	for name, test := range map[string]struct {
		source, block, applied, text string
		// validations and plans are the calls of the second run.
		validations, plans int
	}{
		"unchanged":             {framework, "", plain + `; ratio = 0.1; set = ["b", "a"]; anything = [1.5]`, "", 0, 0},
		"unchanged, older SDK":  {legacy, "", plain + `; tags = { k = "v" }`, "", 0, 0},
		"edited":                {framework, "", plain, `name = "b"`, 0, 1},
		"another configuration": {framework, `zone = "north"`, plain, "", 0, 1},
		"a warning":             {framework, "", plain + "; size = 2000", "", 1, 0},
		"a date to come":        {framework, "", soon, "", 1, 1},
		"a date that is past":   {framework, "", plain + `; text = "2012-10-17"`, "", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			opts, typeName := withStore(t, folder(t, test.source)), address(test.source).Type+"_thing"
			stored := connect(t, open(t, opts), test.source, "").stored(typeName, test.applied)
			replan(t, opts, test.source, "", typeName, test.applied, stored)
			if test.text == "" {
				test.text = test.applied
			}
			replan(t, opts, test.source, test.block, typeName, test.text, stored)
			got, calls := replan(t, opts, test.source, test.block, typeName, test.text, stored)
			if calls["ValidateResourceConfig"] != test.validations || calls["PlanResourceChange"] != test.plans ||
				calls["Start"] != min(1, test.validations+test.plans) {
				t.Errorf("the calls were %v, for %s", calls, got)
			}
			opts.KeyDir = ""
			if want, _ := replan(t, opts, test.source, test.block, typeName, test.text, stored); got != want {
				t.Errorf("the answer is\n%s\nand with no store\n%s", got, want)
			}
		})
	}
}

func TestAnswersAreKeptByTheProvidersContent(t *testing.T) {
	first, path := withCopy(t, "a")
	first = withStore(t, first)
	stored := connect(t, open(t, first), framework, "").stored("framework_thing", `name = "a"`)
	starts := func(opts pool.Options) int {
		opts.CacheDir, opts.KeyDir = first.CacheDir, first.KeyDir
		_, calls := replan(t, opts, framework, "", "framework_thing", `name = "a"`, stored)
		return calls["Start"]
	}
	starts(first)
	if second, _ := withCopy(t, "a"); starts(second) != 0 {
		t.Error("a copy in another root was started")
	}

	unknown := folder(t)
	install(t, unknown, "example/framework", "1.0.0", path)
	unknown.CacheDir, unknown.KeyDir = first.CacheDir, first.KeyDir
	for range 2 {
		_, calls := replan(t, unknown, "example/framework", "", "framework_thing", `name = "a"`, stored)
		if calls["UpgradeResourceState"] != 1 {
			t.Errorf("a provider that may read any file got the calls %v", calls)
		}
	}

	_, other := withCopy(t, "b")
	lab.Check(t, os.Rename(other, path))
	if starts(first) != 1 {
		t.Error("another build of the same size, version and path was not asked")
	}
}

func TestADataSourceIsRecalledOnlyIfStateHasItsResult(t *testing.T) {
	opts := withStore(t, folder(t, framework))
	reread := func(input, inState string) (starts int) {
		p := pool.New(opts)
		defer p.Close()
		c := connect(t, p, framework, "")
		stored := fmt.Appendf(nil, `{"input":"a","output":%q,"secret":"secret-a","words":["a"],"zone":"home"}`, inState)
		config := c.config(addr.Data, "framework_echo", fmt.Sprintf("input = %q", input))
		value, diags, err := c.Configured.(provider.Rereader).Reread(t.Context(), "framework_echo", config, cty.NilVal, stored)
		c.succeeded(diags, err)
		wantText(t, value, "output", map[string]string{"a": "A", "b": "B"}[input])
		return p.Calls()["Start"]
	}
	got := fmt.Sprint(reread("a", "A"), reread("a", "A"), reread("b", "A"), reread("a", "old"), reread("a", "old"))
	if got != "1 0 1 1 1" {
		t.Errorf("the processes started were %s", got)
	}
}

func TestACertificateIsAlwaysPlannedAgain(t *testing.T) {
	const tls, typeName = "hashicorp/tls", "tls_self_signed_cert"
	const config = `private_key_pem = "k"; validity_period_hours = 1; allowed_uses = ["server_auth"]`
	opts := withStore(t, folder(t, tls))
	stored := provider.Stored{JSON: []byte(`{"id":"1","private_key_pem":"k","validity_period_hours":1,"allowed_uses":["server_auth"],
		"early_renewal_hours":0,"ready_for_renewal":false,"is_ca_certificate":false,"set_subject_key_id":false,
		"set_authority_key_id":false,"validity_end_time":"2999-01-01T00:00:00Z"}`)}
	for range 2 {
		if _, calls := replan(t, opts, tls, "", typeName, config, stored); calls["PlanResourceChange"] != 1 {
			t.Errorf("the calls were %v", calls)
		}
	}
}

func TestAnObjectIsPlannedAgainForAnotherArchive(t *testing.T) {
	const google, typeName, md5OfOne = "hashicorp/google", "google_storage_bucket_object", "+XxdKZQb+xsv2rCHSQargg=="
	opts := folder(t, google)
	opts.KeyDir = t.TempDir()
	c := connect(t, open(t, opts), google, `project = "shop"`)
	stored := fmt.Appendf(nil, `{"id":"b-o","name":"o","bucket":"b","source":"site.zip","md5hash":%q,"detect_md5hash":%[1]q}`, md5OfOne)
	prior, diags, err := c.Upgrade(t.Context(), typeName, provider.Stored{JSON: stored})
	c.succeeded(diags, err)
	planWith := func(content string) cty.Value {
		request := c.request(typeName, prior, `name = "o"; bucket = "b"; source = "site.zip"`)
		request.Written = []provider.File{{Path: filepath.Join(opts.Dir, "site.zip"), Content: content}}
		response, err := c.Plan(t.Context(), request)
		c.succeeded(response.Diagnostics, err)
		return response.Planned
	}
	prior = cty.UnknownAsNull(planWith("one")) // The provider fills in its defaults.
	if planned := planWith("one"); !planned.RawEquals(prior) {
		t.Fatalf("the same archive changes %#v to %#v", prior, planned)
	}
	if planWith("two").RawEquals(prior) {
		t.Error("another archive changes nothing")
	}
}
