package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

// nextCopy implements pool.Copies for a folder in which flow.zip is about to get this content.
type nextCopy string

func (nextCopy) Outdated(argument string) (string, bool) { return argument, argument == "flow.zip" }

func (c nextCopy) Write(_, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.WriteFile(to, []byte(c), 0o600)
}

func TestAProviderIsGivenTheNextCopyOfWhatAnArgumentNames(t *testing.T) {
	const google, typeName, md5OfOne = "hashicorp/google", "google_apigee_sharedflow", "+XxdKZQb+xsv2rCHSQargg=="
	shared := share(t, pool.Limits{})
	for next, old := range map[nextCopy]string{"one": "two", "two": "one"} {
		opts := folder(t, google)
		opts.Copies = next
		lab.Check(t, lab.WriteFiles(opts.Dir, map[string]string{"flow.zip": old}))
		c := connect(t, shared.Open(opts), google, `project = "shop"`)
		stored := fmt.Appendf(nil,
			`{"id":"f","name":"flow.zip","org_id":"o","config_bundle":"flow.zip","md5hash":%q,"detect_md5hash":%[1]q}`, md5OfOne)
		prior, diags, err := c.Upgrade(t.Context(), typeName, provider.Stored{JSON: stored})
		c.succeeded(diags, err)
		planned := c.plan(typeName, prior, `name = "flow.zip"; org_id = "o"; config_bundle = "flow.zip"`).Planned
		wantText(t, planned, "config_bundle", "flow.zip")
		if sum := planned.GetAttr("detect_md5hash"); sum.RawEquals(cty.StringVal(md5OfOne)) != (next == "one") {
			t.Errorf("with %q in the next copy, detect_md5hash = %#v", next, sum)
		}
	}
}
