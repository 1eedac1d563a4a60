package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

// A root is a folder with its providers, which any number of planners can share.
type root struct {
	t       testing.TB
	dir     string
	dialect dialect.Dialect
	pool    *pool.Pool
	// baseline is the folder as it was opened.
	baseline *config.Baseline

	stateText string
	state     *state.State
}

func newRoot(t testing.TB, d dialect.Dialect, texts map[string]string) *root {
	t.Helper()
	r := &root{t: t, dir: lab.Folder(t, d, texts), dialect: d, state: &state.State{}}
	r.pool = pool.New(pool.Options{Dir: r.dir, DataDir: filepath.Join(r.dir, ".terraform"), Trusted: true, Dialect: d})
	t.Cleanup(r.pool.Close)
	r.commit()
	return r
}

// getenv takes each variable from a file of its name in env/.
func (r *root) getenv(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, "env", name)) // one that is absent is unset
	return strings.TrimSpace(string(text))
}

// options takes a -var or a TF_VAR_ from each word of the file env/vars.
func (r *root) options() config.Options {
	o := config.Options{Dir: r.dir, DataDir: filepath.Join(r.dir, ".terraform"), Dialect: r.dialect, Env: map[string]string{}}
	for word := range strings.FieldsSeq(r.getenv("vars")) {
		name, value, _ := strings.Cut(word, "=")
		if name, inEnv := strings.CutPrefix(name, "TF_VAR_"); inEnv {
			o.Env[name] = value
		} else {
			o.Vars = append(o.Vars, config.VarArg{Name: name, Value: value})
		}
	}
	return o
}

// commit makes the files as they are now the baseline.
func (r *root) commit() {
	r.t.Helper()
	r.baseline = config.NewBaseline(new(config.Loader), lab.Snapshot(r.t, r.dir), r.options())
}

func (r *root) write(texts map[string]string) {
	r.t.Helper()
	lab.Check(r.t, lab.WriteFiles(r.dir, texts))
}

func (r *root) currentState() *state.State {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, "terraform.tfstate"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.t.Fatal(err)
	}
	if string(text) != r.stateText {
		r.stateText = string(text)
		r.state, err = state.Parse(text)
		lab.Check(r.t, err)
	}
	return r.state
}

// A planner is an engine with its loader, as the workspace keeps one per root.
type planner struct {
	*root
	loader    config.Loader
	engine    *engine.Engine
	providers provider.Set
	// inView, if set, picks the declarations to plan first. early is then the last early plan.
	inView func(source.Map) []source.Declaration
	early  *plan.Plan
}

func (r *root) planner() *planner { return &planner{root: r, engine: engine.New(), providers: r.pool} }

func (p *planner) try(ctx context.Context) (*plan.Plan, error) {
	disk := vfs.NewDisk(vfs.Options{})
	cfg := p.loader.Load(disk, p.options())
	var priority engine.Priority
	if p.early = nil; p.inView != nil {
		priority = engine.Priority{First: p.inView(cfg.Source), Early: func(early func() *plan.Plan) { p.early = early() }}
	}
	return p.engine.PlanWithPriority(ctx, engine.Inputs{
		Config: cfg, Files: disk, State: p.currentState(), Providers: p.providers,
		Baseline: p.baseline, Getenv: p.getenv,
	}, priority)
}

func (p *planner) plan() *plan.Plan {
	p.t.Helper()
	result, err := p.try(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	for _, problem := range result.Problems {
		if strings.HasPrefix(problem.Summary, "planls failed") {
			p.t.Fatalf("%s: %s", problem.Summary, problem.Detail)
		}
	}
	return result
}

func (r *root) relative(path string) string {
	name, _ := filepath.Rel(r.dir, path)
	return filepath.ToSlash(name)
}

// describe spells out a plan, a line to a fact. With values, it leaves out nothing that a view shows.
func (r *root) describe(p *plan.Plan, values bool) string {
	var out strings.Builder
	for _, resource := range p.Resources {
		if resource.Deferred != "" {
			fmt.Fprintf(&out, "%s: deferred, since %s\n", resource.Block, resource.Deferred)
		} else if len(resource.Changes) == 0 && len(resource.Gaps) > 0 {
			fmt.Fprintf(&out, "%s: no changes known%s\n", resource.Block, resting(resource.Gaps))
		}
		if resource.Incomplete {
			fmt.Fprintf(&out, "%s: may have other instances\n", resource.Block)
		}
		for _, c := range resource.Changes {
			fmt.Fprintf(&out, "%s%s: %s\n", c.Addr, c.Deposed, describeChange(c, values))
		}
	}
	for _, o := range p.Outputs {
		fmt.Fprintf(&out, "output.%s: %s, %s%s\n", o.Name, o.Action.Steps()[0], o.Certainty, resting(o.Gaps))
		if values {
			fmt.Fprintf(&out, "  %s -> %s %t\n", spell(o.Before), spell(o.After), o.Sensitive)
		}
	}
	if p.Counts.StoredData > 0 {
		fmt.Fprintf(&out, "data sources from state: %d\n", p.Counts.StoredData)
	}
	for _, gap := range p.Gaps {
		fmt.Fprintf(&out, "gap: %s\n", gap)
	}
	for _, problem := range p.Problems {
		if problem.Range.File != nil {
			line, column := problem.Range.Position()
			fmt.Fprintf(&out, "%s:%d:%d: ", r.relative(problem.Range.File.Path), line, column)
		}
		fmt.Fprintf(&out, "%s: %s\n", problem.Severity, problem.Summary)
		if values {
			fmt.Fprintf(&out, "  %s\n", problem.Detail)
		}
	}
	return out.String()
}

func describeChange(c *plan.Change, values bool) string {
	words := []string{strings.Join(c.Action.Steps(), "+"), c.Certainty.String()}
	for word, holds := range map[string]bool{"maybe": c.Maybe, "may replace": c.MayReplace, "imported": c.Importing != nil, "moved": c.MovedFrom != nil} {
		if holds {
			words = append(words, word)
		}
	}
	slices.Sort(words[2:])
	text := strings.Join(words, ", ") + resting(c.Gaps)
	if values {
		text += fmt.Sprintf(" %s %v %#v\n  %s\n  %s", c.Reason, c.MovedFrom, c.ReplacePaths, spell(c.Before), spell(c.After))
	}
	return text
}

func resting(gaps []plan.Gap) string {
	var text string
	for _, gap := range gaps {
		text += " [" + gap.Subject + "]"
	}
	return text
}

func spell(v cty.Value) string {
	unmarked, marked := v.UnmarkDeepWithPaths()
	paths := map[string]bool{}
	for _, m := range marked {
		paths[addr.PathString(m.Path)] = true
	}
	return fmt.Sprintf("%#v %q", unmarked, slices.Sorted(maps.Keys(paths)))
}
