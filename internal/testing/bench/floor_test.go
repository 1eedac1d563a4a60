package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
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
	"planls/internal/sys/environ"
	"planls/internal/testing/lab"
)

// A floor makes the provider calls that an edit of a log group's tags needs, and nothing else: a
// validation and a plan for each instance.
type floor struct {
	b          *testing.B
	shared     *pool.Shared
	options    pool.Options
	installed  provider.Provider
	configured provider.Configured
	block      *schema.Block
	// upgrades says that each instance is upgraded too.
	upgrades bool
	edits    int
}

func newFloor(b *testing.B, dir string, env []string) *floor {
	b.Helper()
	f := &floor{b: b, shared: pool.NewShared(pool.Limits{}), options: pool.Options{
		Dir: dir, DataDir: filepath.Join(dir, ".terraform"), Trusted: true, CacheDir: environ.Env(env).CacheDir(), Env: env, OneOff: true,
	}}
	b.Cleanup(f.shared.Close)
	f.connect(`region = "eu-west-1"`).Rest()
	return f
}

// connect configures the provider as a provider block would.
func (f *floor) connect(text string) *pool.Pool {
	providers := f.shared.Open(f.options)
	installed, err := providers.Provider(addr.ImpliedProvider("aws", dialect.Terraform.Registry()))
	lab.Check(f.b, err)
	schemas, err := installed.Schema(f.b.Context())
	lab.Check(f.b, err)
	f.installed, f.block = installed, schemas.Resource(addr.Managed, groupType).Block
	f.configured, _, err = installed.Configure(f.b.Context(), f.decode(schemas.Config(), text))
	lab.Check(f.b, err)
	return providers
}

// timeRoots returns how long the calls take for some instances in each root of a repository, with a root
// at a time for each processor. Each root's provider must be configured. A first plan also upgrades each instance.
func (f *floor) timeRoots(roots, instances int, first bool) time.Duration {
	var next atomic.Int64
	var workers sync.WaitGroup
	start := time.Now()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < roots; i = int(next.Add(1)) - 1 {
				own := &floor{b: f.b, shared: f.shared, options: f.options, upgrades: first, edits: i * instances}
				providers := own.connect(providerBlock(i))
				own.time(instances, nil)
				providers.Close()
			}
		})
	}
	workers.Wait()
	return time.Since(start)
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
				if f.upgrades {
					distinct, _ := json.Marshal(attributes(fmt.Sprint("probe", i), own)) // plain data
					_, _, _ = f.configured.Upgrade(f.b.Context(), groupType, provider.Stored{JSON: distinct})
				}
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
