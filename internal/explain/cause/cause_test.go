package cause_test

// What chains say is tested as an editor sees it, by the scenarios in testdata/lsp.

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/explain/cause"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/state"
	"planls/internal/provider/pool"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
	"planls/internal/view/hint"
)

var seeds = flag.Int("seeds", 6, "how many generated configurations are traced")

// A root plans edits of the files that it began with, which are its baseline.
type root struct {
	t        testing.TB
	options  config.Options
	state    *state.State
	pool     *pool.Pool
	loader   config.Loader
	engine   *engine.Engine
	tracer   cause.Tracer
	baseline *config.Baseline
	written  map[string]string
}

// newRoot applies the files with the real CLI, unless they come with a state.
func newRoot(t testing.TB, texts map[string]string) *root {
	t.Helper()
	dir := lab.Folder(t, dialect.Terraform, texts)
	if texts["terraform.tfstate"] == "" {
		lab.Need(t, lab.CLI(dialect.Terraform))
		_, _ = lab.Shell{Dir: dir}.Run(t.Context(), "apply", "-auto-approve") // what a failure leaves is as good a state as any
	}
	r := &root{t: t, options: config.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform")}, state: &state.State{}, engine: engine.New()}
	if data, err := fs.ReadFile(os.DirFS(dir), "terraform.tfstate"); err == nil {
		r.state, err = state.Parse(data)
		lab.Check(t, err)
	}
	r.pool = pool.New(pool.Options{Dir: dir, DataDir: r.options.DataDir, Trusted: true})
	t.Cleanup(r.pool.Close)

	disk := vfs.NewDisk(vfs.Options{})
	r.loader.Load(disk, r.options) // the disk goes on answering as it did now
	r.baseline, r.written = config.NewBaseline(r.loader.Fork(), disk, r.options), maps.Clone(texts)
	delete(r.written, "terraform.tfstate")
	return r
}

// plan returns what a tracer needs for the next version of the files.
func (r *root) plan(texts map[string]string) cause.Inputs {
	r.t.Helper()
	for name := range r.written {
		if _, kept := texts[name]; !kept {
			lab.Check(r.t, os.Remove(filepath.Join(r.options.Dir, name)))
		}
	}
	r.written = texts
	lab.Check(r.t, lab.WriteFiles(r.options.Dir, texts))
	disk := vfs.NewDisk(vfs.Options{})
	cfg := r.loader.Load(disk, r.options)
	p, err := r.engine.Plan(r.t.Context(), engine.Inputs{Config: cfg, Files: disk, State: r.state, Providers: r.pool})
	lab.Check(r.t, err)
	in := cause.Inputs{Plan: p, Config: cfg, Files: disk, State: r.state, Values: r.engine.Record(), Baseline: r.baseline}
	p.Causes = r.tracer.Trace(in)
	return in
}

// told returns all that can be said of a plan's causes.
func told(p *plan.Plan) string {
	view := new(hint.Cache).View(p)
	var out strings.Builder
	for _, r := range p.Resources {
		if found := view.Why(r.Block.String()); found != nil {
			out.WriteString(found.Text)
		}
	}
	if found := view.Why(""); found != nil {
		out.WriteString(found.Text)
	}
	return out.String()
}

// isEdited reports whether a chain holds an edit, or one of the causes that need none.
func isEdited(c *plan.Cause) bool {
	return c.Edited || c.Added || c.Kind == plan.UnpredictableCause || slices.ContainsFunc(c.Because, isEdited) ||
		c.Change != nil && c.Change.MovedFrom != nil && c.Change.MovedFrom.Resource.Type != c.Change.Addr.Resource.Type ||
		c.Kind == plan.ObjectCause && len(c.Because) == 0 && c.Change.Action != plan.Update && c.Change.Reason != plan.ReplaceBecauseCannotUpdate
}

func TestTracesOfGeneratedEditsEndAtAnEditAndEqualFreshOnes(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			versions := generate.Versions(seed, dialect.Terraform, 6)
			r := newRoot(t, versions[0])
			unedited := r.plan(versions[0]).Plan
			for i, version := range slices.Concat(versions[1:], versions[2:3]) {
				in := r.plan(version)
				got := told(in.Plan)
				if strings.Contains(got, "planls failed") {
					t.Fatalf("version %d:\n%s", i, got)
				}
				fresh := *in.Plan
				fresh.Causes = new(cause.Tracer).Trace(in)
				if d := cmp.Diff(told(&fresh), got); d != "" {
					t.Fatalf("version %d (-fresh +kept):\n%s", i, d)
				}
				for _, c := range in.Plan.Changes() {
					if !unedited.Counts.Any() && !unedited.Failed() && !in.Plan.Stale && c.Action != plan.NoOp && !isEdited(in.Plan.Causes.Of(c)) {
						t.Fatalf("version %d: no edit explains %s:\n%s\n%s", i, c.Addr, new(hint.Cache).View(in.Plan).Why(c.Addr.String()).Text, cmp.Diff(versions[0], version))
					}
				}
			}
		})
	}
}

// services returns a map of so many entries with an instance for each, and their state.
func services(n int) map[string]string {
	var text strings.Builder
	text.WriteString("locals {\n  release = \"all-0\"\n}\n\nresource \"terraform_data\" \"probe\" {\n  input = \"one-0\"\n}\n\nlocals {\n  services = {\n")
	stored := func(key, input string) string {
		return fmt.Sprintf(`{%s"attributes":{"id":"x","input":{"value":%q,"type":"string"},"output":{"value":%[2]q,"type":"string"},"triggers_replace":null}}`, key, input)
	}
	var instances []string
	for i := range n {
		fmt.Fprintf(&text, "    \"s%d\" = { path = \"/%[1]d\", team = \"entry%[1]d-0\" }\n", i)
		instances = append(instances, stored(fmt.Sprintf(`"index_key":"s%d",`, i), fmt.Sprintf("entry%d-0 all-0", i)))
	}
	text.WriteString("  }\n}\n\nresource \"terraform_data\" \"main\" {\n  for_each = local.services\n  input    = \"${each.value.team} ${local.release}\"\n}\n")
	const resource = `{"mode":"managed","type":"terraform_data","name":%q,"provider":"provider[\"terraform.io/builtin/terraform\"]","instances":[%s]}`
	return map[string]string{"main.tf": text.String(), "terraform.tfstate": `{"version":4,"terraform_version":"1.15.5","serial":1,"lineage":"x","resources":[` +
		fmt.Sprintf(resource, "main", strings.Join(instances, ",")) + "," + fmt.Sprintf(resource, "probe", stored("", "one-0")) + "]}"}
}

func edit(texts map[string]string, pairs ...string) map[string]string {
	return map[string]string{"main.tf": strings.NewReplacer(pairs...).Replace(texts["main.tf"])}
}

func TestAnEditElsewhereTracesNothingAgain(t *testing.T) {
	texts := services(3)
	r := newRoot(t, texts)
	first := r.plan(edit(texts, "all-0", "all-1")).Plan
	before := first.Causes.Cascades()[0].Reached[0]
	if before.Certain.Update != 3 {
		t.Fatalf("the edit reaches %+v", before.Certain)
	}
	second := r.plan(edit(texts, "all-0", "all-1", "one-0", "one-1", "locals {\n  release", "\n\nlocals {\n  release")).Plan
	cascade := second.Causes.Cascades()[0]
	if cascade.Reached[0] != before {
		t.Error("a block that the edit did not touch was traced again")
	}
	for want, p := range map[int]*plan.Plan{2: first, 4: second} {
		if line, _ := p.Causes.Locate(cascade.At).Position(); line != want {
			t.Errorf("the source is on line %d, want %d", line, want)
		}
	}
}

func TestRowsOfALongMapAreToldApart(t *testing.T) {
	texts := services(200)
	r := newRoot(t, texts)
	edited := edit(texts, `"entry150-0"`, `"${local.release}!"`)
	view, path := new(hint.Cache).View(r.plan(edited).Plan), filepath.Join(r.options.Dir, "main.tf")
	const want = `main.tf:161  which comes from local.services.s150.team, which is edited`
	if got := view.Why("terraform_data.main").Text; !strings.Contains(got, want) {
		t.Errorf("the chain:\n%s", got)
	}
	at := strings.Index(edited["main.tf"], "local.release}!")
	if hints := view.Hints(path, at, at); len(hints) != 1 || hints[0].Label() != "updates 1" {
		t.Errorf("the hints of the edited row: %+v", hints)
	}
	if hover, marked := view.Hover(path, at); !strings.Contains(hover, `"all-0"`) || marked.Start != at {
		t.Errorf("the hover at %d is at %d:\n%s", at, marked.Start, hover)
	}
}

func TestACycleEndsATrace(t *testing.T) {
	texts := services(1)
	r := newRoot(t, texts)
	r.plan(edit(texts, "all-0", "all-1"))
	for _, cycle := range []string{"local.release.more", "terraform_data.main", "[for s in terraform_data.main : s.input][0]"} {
		if got := told(r.plan(edit(texts, `"all-0"`, cycle)).Plan); !strings.Contains(got, "is updated (stale)") || strings.Contains(got, "planls failed") {
			t.Errorf("with %s:\n%s", cycle, got)
		}
	}
}

// BenchmarkKeystroke reports what tracing every change adds to planning an edit, in time and in
// allocations. The built-in provider costs next to nothing, so a real one makes the share smaller.
func BenchmarkKeystroke(b *testing.B) {
	for _, size := range []int{100, 5000} {
		for _, typed := range []string{"one", "entry7", "all"} {
			b.Run(fmt.Sprint(typed, "/", size), func(b *testing.B) {
				texts := services(size)
				r := newRoot(b, texts)
				r.plan(edit(texts, typed+"-0", typed+"-")).Plan.Causes.Cascades()
				var times [2]time.Duration
				var allocations [2]uint64
				measure := func(i int, work func()) {
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					start := time.Now()
					work()
					times[i] += time.Since(start)
					runtime.ReadMemStats(&after)
					allocations[i] += after.Mallocs - before.Mallocs
				}
				for i := 1; b.Loop(); i++ {
					var p *plan.Plan
					next := edit(texts, typed+"-0", fmt.Sprint(typed, "-", i))
					measure(0, func() { p = r.plan(next).Plan })
					measure(1, func() { p.Causes.Cascades() })
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(times[1].Seconds()*1000/float64(b.N), "trace-ms")
				b.ReportMetric(100*float64(times[1])/float64(times[0]), "%time")
				b.ReportMetric(100*float64(allocations[1])/float64(allocations[0]), "%allocs")
			})
		}
	}
}
