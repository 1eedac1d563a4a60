package hint_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/explain/cause"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// A repository is some roots that the real CLI has applied, and that the real engine plans. A root
// reads another through a terraform_remote_state that is named after that one's folder.
type repository struct {
	t     testing.TB
	dir   string
	roots []*root // upstream first
}

type root struct {
	options  config.Options
	state    *state.State
	pool     *pool.Pool
	baseline *config.Baseline
	// loader remembers where deleted blocks stood. Only the first root has one, as if the others were
	// first planned after each edit.
	loader *config.Loader
	cache  hint.Cache
	// applied are its outputs in state, and unit is its last result.
	applied map[string]cty.Value
	unit    *plan.Unit
}

func newRepository(t testing.TB, files map[string]string, ids []string) *repository {
	t.Helper()
	lab.Need(t, lab.CLI(dialect.Terraform))
	r := &repository{t: t, dir: vfs.Real(t.TempDir())}
	lab.Check(t, lab.WriteFiles(r.dir, files))
	for _, id := range ids {
		lab.Check(t, lab.QuickInit(dialect.Terraform, filepath.Join(r.dir, id)))
		lab.Run(t, dialect.Terraform, filepath.Join(r.dir, id), "apply", "-auto-approve")
	}
	for name, text := range files { // the engine would read a local state by itself, and not ask
		files[name] = strings.ReplaceAll(text, `backend = "local"`, `backend = "inmem"`)
	}
	lab.Check(t, lab.WriteFiles(r.dir, files))
	base := lab.Snapshot(t, r.dir)
	for i, id := range ids {
		dir := filepath.Join(r.dir, id)
		data, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
		lab.Check(t, err)
		one := &root{options: config.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform")}}
		one.state, err = state.Parse(data)
		lab.Check(t, err)
		one.pool = pool.New(pool.Options{Dir: dir, DataDir: one.options.DataDir, Trusted: true})
		t.Cleanup(one.pool.Close)
		one.baseline = config.NewBaseline(new(config.Loader), base, one.options)
		if i == 0 {
			one.loader = new(config.Loader)
		}
		one.unit = &plan.Unit{ID: id, Name: id, Dir: id, Kind: "module", DataDir: one.options.DataDir}
		r.roots = append(r.roots, one)
		r.plan(one)
		one.applied = outputsOf(one.unit.Plan)
	}
	return r
}

func (r *repository) root(id string) *root {
	i := slices.IndexFunc(r.roots, func(one *root) bool { return one.unit.ID == id })
	if i < 0 {
		r.t.Fatalf("there is no root %q", id)
	}
	return r.roots[i]
}

func outputsOf(p *plan.Plan) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, o := range p.Outputs {
		switch {
		case o.Action == plan.Delete:
		case o.Sensitive:
			values[o.Name] = o.After.Mark(marks.Sensitive)
		default:
			values[o.Name] = o.After
		}
	}
	return values
}

var reference = regexp.MustCompile(`data\.terraform_remote_state\.(\w+)\.outputs\.(\w+)`)

// plan gives a root a new result, on the planned outputs of the others. It finds the effect of each
// changed output by planning with that one alone.
func (r *repository) plan(one *root) {
	u := *one.unit
	u.Uses, u.Reads, u.Effects, u.Behind = nil, nil, nil, false
	u.Plan = r.planWith(one, func(string, string) bool { return true })
	u.Problems = u.Plan.Problems
	without := r.planWith(one, func(string, string) bool { return false })
	file := u.Plan.Source.File(filepath.Join(one.options.Dir, "main.tf"))
	for _, at := range reference.FindAllStringSubmatchIndex(file.Text, -1) {
		use := plan.Use{Upstream: file.Text[at[2]:at[3]], Output: file.Text[at[4]:at[5]], At: source.Range{File: file, Start: at[0], End: at[1]}}
		known := slices.ContainsFunc(u.Uses, func(other plan.Use) bool { return other.Upstream == use.Upstream && other.Output == use.Output })
		u.Uses = append(u.Uses, use)
		u.Reads = slices.Compact(append(u.Reads, use.Upstream))
		if !known {
			with := r.planWith(one, func(id, name string) bool { return id == use.Upstream && name == use.Output })
			u.Effects = append(u.Effects, effectsOf(use, u.Plan, with, without)...)
		}
	}
	for _, id := range u.Reads { // what was read at the last apply is a secret too
		u.Plan.Secrets = secret.Join(u.Plan.Secrets, r.root(id).unit.Plan.Secrets)
	}
	one.unit = &u
}

// effectsOf also labels the changes of the whole plan.
func effectsOf(use plan.Use, whole, with, without *plan.Plan) []plan.Effect {
	e := plan.Effect{Upstream: use.Upstream, Output: use.Output}
	changesIn := func(p *plan.Plan, c *plan.Change) bool {
		return slices.ContainsFunc(p.Changes(), func(other *plan.Change) bool { return other.Addr == c.Addr && render.Verdict(other) != "" })
	}
	for _, c := range whole.Changes() {
		if changesIn(with, c) && !changesIn(without, c) {
			c.Awaits = []string{use.Upstream}
			e.Changes = append(e.Changes, c)
		}
	}
	for _, o := range whole.Outputs {
		if now, found := outputsOf(with)[o.Name]; found && !now.RawEquals(outputsOf(without)[o.Name]) {
			o.Awaits = []string{use.Upstream}
			e.Outputs = append(e.Outputs, o.Name)
		}
	}
	if with.Failed() && !without.Failed() {
		e.Errors = whole.Problems
	}
	if len(e.Changes)+len(e.Outputs)+len(e.Errors) == 0 {
		return nil
	}
	return []plan.Effect{e}
}

// planWith plans a root on the planned value of some outputs of the others, and the applied value of the rest.
func (r *repository) planWith(one *root, planned func(id, name string) bool) *plan.Plan {
	outside := func(q engine.Question) engine.Answer {
		if q.Topic != engine.RemoteState {
			return engine.Answer{}
		}
		upstream := r.root(strings.TrimPrefix(q.Address, "data.terraform_remote_state."))
		values := maps.Clone(upstream.applied)
		for name := range upstream.applied {
			if value, kept := outputsOf(upstream.unit.Plan)[name]; planned(upstream.unit.ID, name) && kept {
				values[name] = value
			} else if planned(upstream.unit.ID, name) {
				delete(values, name)
			}
		}
		return engine.Answer{Stamp: "given", Value: cty.ObjectVal(values)}
	}
	disk, planner := vfs.NewDisk(vfs.Options{}), engine.New()
	cfg := cmp.Or(one.loader, new(config.Loader)).Load(disk, one.options)
	p, err := planner.Plan(r.t.Context(), engine.Inputs{Config: cfg, Files: disk, State: one.state, Providers: one.pool, Outside: outside})
	lab.Check(r.t, err)
	in := cause.Inputs{Plan: p, Config: cfg, Files: disk, State: one.state, Values: planner.Record(), Baseline: one.baseline}
	p.Causes = new(cause.Tracer).Trace(in)
	return p
}

// edit replaces text in a file, and plans all the roots but those that are to fall behind.
func (r *repository) edit(name, old, text string, behind ...string) {
	path := filepath.Join(r.dir, name)
	data, err := os.ReadFile(path)
	lab.Check(r.t, err)
	if !strings.Contains(string(data), old) {
		r.t.Fatalf("%s has no %q", name, old)
	}
	lab.Check(r.t, lab.WriteFiles(r.dir, map[string]string{name: strings.Replace(string(data), old, text, 1)}))
	for _, one := range r.roots {
		if slices.Contains(behind, one.unit.ID) {
			old := *one.unit
			old.Behind = true
			one.unit = &old
		} else {
			r.plan(one)
		}
	}
}

// members returns some roots for a file. An ID that ends in "!" stands for a unit that cannot be
// planned, and one in "?" for one that has no result yet. Those that do not read the file are Downstream.
func (r *repository) members(name string, ids ...string) []hint.Member {
	var members []hint.Member
	for _, id := range ids {
		one := r.root(strings.TrimRight(id, "!?"))
		u := *one.unit
		m := hint.Member{Unit: &u, View: one.cache.View(u.Plan), Path: filepath.Join(r.dir, name)}
		if u.Plan.Source.File(m.Path) == nil {
			m.Path, u.Downstream = "", true
		}
		if strings.HasSuffix(id, "!") {
			u.NotPlanned, u.Remedy = "no login", "Run terraform login."
			u.Problems = []source.Problem{{Summary: "The state cannot be read", Range: u.Plan.Source.Anchor(addr.Root, "")}}
		}
		if id != u.ID {
			u.Plan, u.Effects, m.View = nil, nil, nil
		}
		if strings.HasSuffix(id, "?") {
			u.Problems, u.Behind = nil, true
		}
		members = append(members, m)
	}
	return members
}
