package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/schema"
	"planls/internal/testing/lab"
)

// A floor makes the provider calls that an edit of a log group's tags needs, and nothing else: a
// validation and a plan for each instance.
type floor struct {
	b          *testing.B
	installed  provider.Provider
	configured provider.Configured
	block      *schema.Block
	edits      int
}

func newFloor(b *testing.B, dir string, env []string) *floor {
	b.Helper()
	providers := pool.New(pool.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), Trusted: true, CacheDir: b.TempDir(), Env: env})
	b.Cleanup(providers.Close)
	f := &floor{b: b}
	var err error
	f.installed, err = providers.Provider(addr.ImpliedProvider("aws", dialect.Terraform.Registry()))
	lab.Check(b, err)
	schemas, err := f.installed.Schema(b.Context())
	lab.Check(b, err)
	f.block = schemas.Resource(addr.Managed, groupType).Block
	f.configured, _, err = f.installed.Configure(b.Context(), f.decode(schemas.Config(), `region = "eu-west-1"`))
	lab.Check(b, err)
	return f
}

func (f *floor) decode(block *schema.Block, text string) cty.Value {
	file, diags := hclsyntax.ParseConfig([]byte(text), "", hcl.InitialPos)
	value, more := block.Decode(file.Body, nil)
	if diags = append(diags, more...); diags.HasErrors() {
		f.b.Fatal(diags)
	}
	return value
}

// time returns how long the calls take for so many instances with these tags, ten at once as in the CLI.
func (f *floor) time(instances int, own tags) time.Duration {
	stored, _ := json.Marshal(attributes("probe", own)) // plain data
	prior, _, err := f.configured.Upgrade(f.b.Context(), groupType, provider.Stored{JSON: stored})
	lab.Check(f.b, err)
	kept := ""
	for name, value := range own {
		kept += fmt.Sprintf("%s = %q, ", name, value)
	}
	requests := make([]provider.PlanRequest, instances)
	for i := range requests {
		f.edits++
		config := f.decode(f.block, fmt.Sprintf("name = \"probe\"\ntags = { %sRelease = \"%d\" }", kept, f.edits))
		requests[i] = provider.PlanRequest{
			TypeName: groupType, Prior: provider.Object{Value: prior}, Config: config,
			Proposed: f.block.ProposedBy(dialect.Terraform, prior, config),
		}
	}
	var next atomic.Int64
	var calls sync.WaitGroup
	start := time.Now()
	for range min(instances, 10) {
		calls.Go(func() {
			for i := int(next.Add(1)) - 1; i < instances; i = int(next.Add(1)) - 1 {
				_, invalid := f.installed.Validate(f.b.Context(), addr.Managed, groupType, requests[i].Config)
				if answer, err := f.configured.Plan(f.b.Context(), requests[i]); invalid != nil || err != nil || answer.Diagnostics.HasErrors() {
					f.b.Error(invalid, err, answer.Diagnostics)
				}
			}
		})
	}
	calls.Wait()
	return time.Since(start)
}
