package stacks_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/eval/stacks"
	"planls/internal/explain/cause"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/state"
	"planls/internal/provider/pool"
	"planls/internal/sys/sum"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

// The tests here use the built-in provider alone. internal/testing/stackcases compares with Terraform.
const (
	mainFile = "main.tfcomponent.hcl"
	preamble = "provider \"terraform\" \"this\" {}\n"
	passed   = "  providers = { terraform = provider.terraform.this }\n"

	// thing is a module with one object.
	thing = `variable "text" { type = string }
variable "key" { default = null }
resource "terraform_data" "this" {
  input            = var.text
  triggers_replace = var.key
}
output "text" { value = var.text }
output "id" { value = terraform_data.this.id }
`
)

// component returns a block that calls thing.
func component(name, inputs string, more ...string) string {
	return fmt.Sprintf("component %q {\n  source = \"./thing\"\n  inputs = %s\n%s%s}\n", name, inputs, passed, strings.Join(append(more, ""), "\n"))
}

// A stack is a folder with a planner that is kept from edit to edit.
type stack struct {
	t       testing.TB
	options config.Options
	pool    *pool.Pool
	// texts is what the files hold now.
	texts map[string]string
	in    stacks.Inputs

	loader   config.Loader
	planner  *stacks.Planner
	tracer   cause.Tracer
	baseline *config.Baseline

	mu   sync.Mutex
	news []string
}

func newStack(t testing.TB, texts map[string]string) *stack {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	s := &stack{t: t, planner: stacks.New(), texts: map[string]string{}}
	s.options = config.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), Stack: true}
	s.pool = pool.New(pool.Options{Dir: dir, DataDir: s.options.DataDir, Trusted: true, Stack: true})
	t.Cleanup(s.pool.Close)
	s.in.State = &state.State{}
	s.write(map[string]string{"thing/main.tf": thing})
	s.write(texts)
	s.baseline = config.NewBaseline(new(config.Loader), lab.Snapshot(t, dir), s.options)
	return s
}

func (s *stack) write(texts map[string]string) {
	s.t.Helper()
	maps.Copy(s.texts, texts)
	lab.Check(s.t, lab.WriteFiles(s.options.Dir, texts))
}

// edit replaces the first occurrence of some text in a file.
func (s *stack) edit(name, old, text string) {
	s.t.Helper()
	if !strings.Contains(s.texts[name], old) {
		s.t.Fatalf("%s lacks %q", name, old)
	}
	s.write(map[string]string{name: strings.Replace(s.texts[name], old, text, 1)})
}

func (s *stack) try(ctx context.Context, loader *config.Loader, planner *stacks.Planner) (*plan.Plan, error) {
	disk, in := vfs.NewDisk(vfs.Options{}), s.in
	in.Inputs = engine.Inputs{
		Config: loader.Load(disk, s.options), Files: disk, State: in.State, Destroy: in.Destroy, Providers: s.pool,
		Baseline: s.baseline,
	}
	p, err := planner.Plan(ctx, in)
	if err != nil {
		return nil, err
	}
	record := planner.Record()
	p.Causes = s.tracer.Trace(cause.Inputs{Plan: p, Config: in.Config, Files: disk, State: record.State, Values: record, Baseline: s.baseline})
	for _, problem := range p.Problems {
		if strings.HasPrefix(problem.Summary, "planls failed") {
			s.t.Fatalf("%s: %s", problem.Summary, problem.Detail)
		}
	}
	return p, nil
}

// plan brings the plan up to date, and leaves the progress that it reported in news, sorted.
func (s *stack) plan() *plan.Plan {
	s.t.Helper()
	s.news = nil
	s.in.Progress = func(p stacks.Progress) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.news = append(s.news, p.Component.String()+" "+[]string{"planning", "planned", "deferred", "errored"}[p.Status])
	}
	p, err := s.try(s.t.Context(), &s.loader, s.planner)
	lab.Check(s.t, err)
	slices.Sort(s.news)
	s.in.Progress = nil
	return p
}

// apply makes the state that applying would leave, round after round, from the stack's own plans.
func (s *stack) apply() {
	s.t.Helper()
	for done := false; !done; {
		p := s.plan()
		if p.Failed() {
			s.t.Fatal(s.describe(p, false))
		}
		next := &state.State{}
		for _, c := range p.Changes() {
			if !c.After.IsNull() {
				next.Objects = append(next.Objects, s.applied(c))
			}
		}
		s.in.State, done = next, !p.Counts.Any()
	}
}

func (s *stack) applied(c *plan.Change) *state.Object {
	after, marked := c.After.UnmarkDeepWithPaths()
	attrs := after.AsValueMap()
	attrs["id"] = cty.StringVal("id of " + c.Addr.String())
	attrs["input"] = cty.UnknownAsNull(attrs["input"])
	attrs["output"] = attrs["input"]
	text, err := ctyjson.Marshal(cty.UnknownAsNull(cty.ObjectVal(attrs)), c.Schema.Type())
	lab.Check(s.t, err)
	return &state.Object{
		Addr: c.Addr, Provider: addr.ProviderConfig{Provider: addr.Builtin}, JSON: text,
		Sensitive: marks.Paths(marked, marks.Sensitive), Sum: sum.Of(string(text), fmt.Sprint(len(marked))),
	}
}

func (s *stack) relative(path string) string {
	name, _ := filepath.Rel(s.options.Dir, path)
	return filepath.ToSlash(name)
}

func (s *stack) expect(want string) *plan.Plan {
	s.t.Helper()
	p := s.plan()
	if d := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(s.describe(p, false))); d != "" {
		s.t.Errorf("(-want +got):\n%s", d)
	}
	return p
}

// describe spells out a plan, a line to a fact. In full, it leaves out nothing that a view shows.
func (s *stack) describe(p *plan.Plan, full bool) string {
	var out strings.Builder
	change := func(c *plan.Change, reason string) {
		if !full && c.Action == plan.NoOp && c.Certainty == plan.Planned {
			return
		}
		fmt.Fprintf(&out, "%s: %s, %s%s%s", c.Addr, strings.Join(c.Action.Steps(), "+"), c.Certainty, reason, resting(c.Gaps))
		if c.Maybe {
			out.WriteString(" maybe")
		}
		if full {
			fmt.Fprintf(&out, " %s %v\n  %s\n  %s", c.Reason, c.MovedFrom, spell(c.Before), spell(c.After))
		}
		out.WriteString("\n")
	}
	for _, r := range p.Resources {
		for _, c := range r.Changes {
			change(c, "")
		}
		for _, d := range r.DeferredChanges {
			change(d.Change, " "+d.Reason)
		}
		if full {
			fmt.Fprintf(&out, "%s: %q %v%s\n", r.Block, r.Deferred, r.Counts, resting(r.Gaps))
		}
	}
	for _, c := range p.Stack.Components {
		if full {
			fmt.Fprintf(&out, "%s: %v %v %q %t %t at %d%s\n", c.Addr, c.Action, c.Counts, c.Deferred, c.Failed, c.Stale, c.At.Start, resting(c.Gaps))
		}
	}
	for _, o := range p.Outputs {
		if full {
			fmt.Fprintf(&out, "output.%s: %v %s %s\n", o.Name, o.Action, o.Certainty, spell(o.After))
		}
	}
	for _, gap := range p.Gaps {
		fmt.Fprintf(&out, "gap: %s\n", gap)
	}
	for _, problem := range p.Problems {
		if problem.Range.File != nil {
			line, _ := problem.Range.Position()
			fmt.Fprintf(&out, "%s:%d: ", s.relative(problem.Range.File.Path), line)
		}
		if fmt.Fprintf(&out, "%s: %s\n", problem.Severity, problem.Summary); full {
			fmt.Fprintf(&out, "  %s\n", problem.Detail)
		}
	}
	return out.String()
}

func resting(gaps []plan.Gap) (text string) {
	for _, gap := range gaps {
		text += " [" + gap.Subject + "]"
	}
	return text
}

func spell(v cty.Value) string {
	unmarked, marked := v.UnmarkDeepWithPaths()
	return fmt.Sprintf("%#v, %d marks", unmarked, len(marked))
}
