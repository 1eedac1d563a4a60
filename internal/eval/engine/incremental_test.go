package engine_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
)

var seeds = flag.Int("seeds", 12, "how many seeds the comparison of incremental and fresh plans runs")

// A fuse is a context that is cancelled once it has been asked about so many times. That cuts a
// plan short at a point that the seed decides, with no clock.
type fuse struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func newFuse(parent context.Context, length int) *fuse {
	f := &fuse{}
	f.Context, f.cancel = context.WithCancel(parent)
	f.left.Store(int64(length))
	return f
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

// extra adds what the generator lacks: files that functions read, and an unset variable.
const extra = `
variable "unset" { type = string }
locals { notes = { for name in fileset(".", "notes/*") : name => file(name) } }
resource "terraform_data" "notes" {
  for_each = local.notes
  input    = [each.value, fileexists("notes/0") ? var.unset : "none"]
}
`

func TestIncrementalPlanEqualsFreshPlan(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			compareOverEdits(t, seed, []dialect.Dialect{dialect.Terraform, dialect.OpenTofu}[seed%4/3])
		})
	}
}

func compareOverEdits(t *testing.T, seed uint64, d dialect.Dialect) {
	random := rand.New(rand.NewPCG(seed, 0))
	versions := generate.Versions(seed, d, 8)
	for _, version := range versions {
		version["extra.tf"] = extra
	}
	r := newRoot(t, d, versions[0])
	lab.Need(t, lab.CLI(d))
	apply := func() { // one that fails part of the way leaves as good a state as any
		_, _ = lab.Shell{Dialect: d, Dir: r.dir}.Run(t.Context(), "apply", "-auto-approve", "-var=unset=x")
	}
	apply()
	incremental, onDisk := r.planner(), versions[0]
	show := func(next generate.Files) {
		for name := range onDisk {
			if _, kept := next[name]; !kept {
				lab.Check(t, os.Remove(filepath.Join(r.dir, name)))
			}
		}
		r.write(next)
		onDisk = next
	}
	cancelled := 0
	for step := range 24 {
		version := maps.Clone(versions[random.IntN(min(len(versions), 2+step/3))])
		for i := range random.IntN(3) {
			version[fmt.Sprint("notes/", i+random.IntN(2))] = fmt.Sprint(random.IntN(2))
		}
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(version)), func(name string) bool { return !strings.HasSuffix(name, ".tf") })
		name := names[random.IntN(len(names))]
		show(version)
		lab.Check(t, lab.QuickInit(d, r.dir))
		r.pool.Rescan()
		switch random.IntN(4) {
		case 0: // a slip of the hand on the way, planned in full
			at := random.IntN(len(version[name]) + 1)
			r.write(map[string]string{name: version[name][:at] + []string{`"`, "{", "x", "\n}\n"}[random.IntN(4)] + version[name][at:]})
			incremental.plan()
			r.write(version)
		case 1:
			r.write(map[string]string{name: "# A comment.\n" + strings.ReplaceAll(version[name], " {\n", " { # moved\n")})
		}
		incremental.inView = func(declared source.Map) []source.Declaration {
			from := step * len(version[name]) / 24
			return declared.DeclarationsIn(filepath.Join(r.dir, name), from, from+200)
		}
		if step == 12 {
			apply()
		}
		if random.IntN(2) == 0 {
			f := newFuse(t.Context(), random.IntN(120))
			if _, err := incremental.try(f); err != nil {
				cancelled++
			}
			if f.cancel(); random.IntN(2) == 0 {
				continue // the next edit comes before any plan of this one ends
			}
		}
		got, want := incremental.plan(), r.planner().plan()
		if got.Stale && !want.Failed() {
			t.Fatalf("step %d: the plan is stale although nothing is broken:\n%s", step, r.describe(got, false))
		}
		if diff := cmp.Diff(r.describe(withoutStale(want, got), true), r.describe(withoutStale(got, got), true)); diff != "" {
			t.Fatalf("step %d (-fresh +incremental):\n%s", step, diff)
		}
		if early := incremental.early; early != nil {
			for _, block := range early.Resources {
				if !block.Stale && block != got.Resource(block.Block) {
					t.Fatalf("step %d: the early plan was wrong about %s, and did not call it stale", step, block.Block)
				}
			}
		}
	}
	if cancelled == 0 {
		t.Error("no plan was cancelled")
	}
}

// withoutStale leaves out of a plan the blocks for which another has a last good result, which a
// fresh engine cannot know.
func withoutStale(p, other *plan.Plan) *plan.Plan {
	trimmed := *p
	trimmed.Resources = slices.DeleteFunc(slices.Clone(p.Resources), func(r *plan.Resource) bool {
		twin := other.Resource(r.Block)
		return twin != nil && twin.Stale
	})
	trimmed.Outputs = slices.DeleteFunc(slices.Clone(p.Outputs), func(o *plan.Output) bool { return o.Certainty == plan.Stale })
	return &trimmed
}

// TestTypingNeverShowsADestroy types a new block into an applied file, and takes an argument apart
// and types it again, a character at a time.
func TestTypingNeverShowsADestroy(t *testing.T) {
	t.Parallel()
	const head, argument, tail = `resource "terraform_data" "first" {
  count = 2
  `, `input = { list = ["a", "${upper("b")}"], text = <<-EOT
    one
  EOT
  }`, `
}
`
	const added = `resource "terraform_data" "added" {
  /* new */
  input = [for x in terraform_data.first : "${x.id}"]
}
`
	const rest = `module "m" { source = "./m" }
resource "terraform_data" "last" { input = terraform_data.first[1].id }
output "id" { value = terraform_data.last.id }
`
	r := newRoot(t, dialect.Terraform, map[string]string{"main.tf": head + argument + tail + rest, "m/main.tf": `resource "terraform_data" "inner" {}`})
	lab.Run(t, r.dialect, r.dir, "apply", "-auto-approve")
	p := r.planner()
	p.plan()
	var texts []string
	for i := range len(argument) + 1 {
		texts = append(texts, head+argument[:i]+tail+rest)
	}
	for i := range len(added) + 1 {
		texts = append(texts, head+argument+tail+added[:i]+"\n"+rest)
	}
	for _, text := range texts {
		r.write(map[string]string{"main.tf": text})
		for title, result := range map[string]*plan.Plan{"incremental": p.plan(), "fresh": r.planner().plan()} {
			removesOutput := slices.ContainsFunc(result.Outputs, func(o *plan.Output) bool { return o.Action == plan.Delete })
			if result.Counts.Delete+result.Counts.Replace > 0 || removesOutput {
				t.Fatalf("the %s plan of\n%s\nis\n%s", title, text, r.describe(result, false))
			}
			if title == "incremental" && len(result.Changes()) < 4 {
				t.Fatalf("an object is lost from the plan of\n%s\nwhich is\n%s", text, r.describe(result, false))
			}
		}
	}
}
