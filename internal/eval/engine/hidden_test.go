package engine_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/kballard/go-shellquote"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/tools/txtar"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/conformance"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

var recorded = flag.String("recorded", "", "a folder of recorded, generated cases in which to hide an input, in place of a few seeds")

// TestAHiddenInputHidesNoChange takes a variable or the data sources away from a generated case. Every
// change that the real CLI found must still be flagged, and without the edit nothing may be.
func TestAHiddenInputHidesNoChange(t *testing.T) {
	shared := pool.NewShared(pool.Limits{})
	t.Cleanup(shared.Close)
	var total hidingTally
	t.Cleanup(func() { t.Logf("%+v", total.counts) })
	eachRecording(t, *seeds/2, func(t *testing.T, r *recording) { hideEachInput(t, r, shared, &total) })
}

// eachRecording runs a test on each case of -recorded, or else on some seeds, which it records.
func eachRecording(t *testing.T, seeds int, test func(*testing.T, *recording)) {
	run := func(name string, path func(*testing.T) string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, loadRecording(t, path(t)))
		})
	}
	if *recorded != "" {
		paths, err := conformance.Find(*recorded)
		lab.Check(t, err)
		for _, path := range paths {
			run(strings.TrimPrefix(path, *recorded), func(*testing.T) string { return path })
		}
		return
	}
	for seed := range uint64(seeds) {
		run(fmt.Sprint(seed), func(t *testing.T) string {
			lab.Need(t, lab.CLI(dialect.Terraform))
			c, err := conformance.Parse(generate.Generate(seed, dialect.Terraform).Archive())
			lab.Check(t, err)
			lab.Check(t, c.Record(t.Context(), conformance.QuickInit))
			path := filepath.Join(t.TempDir(), "case.txtar")
			lab.Check(t, c.Save(path))
			return path
		})
	}
}

type hidingTally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (h *hidingTally) count(what string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.counts == nil {
		h.counts = map[string]int{}
	}
	h.counts[what]++
}

// A recording is a generated case with the real CLI's answer.
type recording struct {
	dialect       dialect.Dialect
	before, after map[string]string
	state         *state.State
	stateText     string
	args          []string
	// actions holds the CLI's by address. It is nil if the CLI refused the plan.
	actions map[string]struct{ Actions []string }
	seed    uint64
}

func loadRecording(t *testing.T, path string) *recording {
	c, err := conformance.Load(path)
	lab.Check(t, err)
	archive, err := txtar.ParseFile(path)
	lab.Check(t, err)
	r := &recording{dialect: c.Dialect(), before: map[string]string{}, after: map[string]string{}, state: &state.State{}}
	_, err = fmt.Sscanf(string(archive.Comment), "Generated from seed %d.", &r.seed)
	lab.Check(t, err)
	for line := range strings.Lines(string(archive.Comment)) {
		if args, ok := strings.CutPrefix(line, "args: "); ok {
			r.args, err = shellquote.Split(args)
			lab.Check(t, err)
		}
	}
	for _, f := range archive.Files {
		switch top, name, _ := strings.Cut(f.Name, "/"); {
		case top == "both":
			r.before[name], r.after[name] = string(f.Data), string(f.Data)
		case top == "before":
			r.before[name] = string(f.Data)
		case top == "after":
			r.after[name] = string(f.Data)
		case name == "state.json":
			r.stateText = string(f.Data)
			r.state, err = state.Parse(f.Data)
			lab.Check(t, err)
		case name == "changes.json":
			lab.Check(t, json.Unmarshal(f.Data, &r.actions))
		}
	}
	return r
}

// withoutVariable returns the files with no value for a variable of the root, and the text of what was taken out.
func withoutVariable(files map[string]string, name string) (map[string]string, string) {
	files, taken := maps.Clone(files), ""
	take := func(body *hclwrite.Body, argument string) {
		if attr := body.RemoveAttribute(argument); attr != nil {
			taken += strings.Join(strings.Fields(string(attr.BuildTokens(nil).Bytes())), " ")
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file, diags := hclwrite.ParseConfig([]byte(files[path]), path, hcl.InitialPos)
		if diags.HasErrors() || strings.Contains(path, "/") {
			continue
		}
		take(file.Body(), name)
		if block := file.Body().FirstMatchingBlock("variable", []string{name}); block != nil {
			take(block.Body(), "default")
		}
		files[path] = string(file.Bytes())
	}
	return files, taken
}

// hideable lists the variables that the root uses, and whose own values the edit leaves alone.
func (r *recording) hideable() []string {
	var names []string
	for _, path := range slices.Sorted(maps.Keys(r.after)) {
		file, diags := hclwrite.ParseConfig([]byte(r.after[path]), path, hcl.InitialPos)
		if diags.HasErrors() || strings.Contains(path, "/") {
			continue
		}
		for _, block := range file.Body().Blocks() {
			if block.Type() != "variable" {
				continue
			}
			name := block.Labels()[0]
			_, was := withoutVariable(r.before, name)
			_, now := withoutVariable(r.after, name)
			isSetByFlag := slices.ContainsFunc(r.args, func(arg string) bool { return strings.HasPrefix(arg, "-var="+name+"=") })
			if was == now && !isSetByFlag && strings.Contains(fmt.Sprint(r.after), "var."+name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// remoteData makes every data source of a set's providers one that needs the network.
type remoteData struct{ provider.Set }

type remoteProvider struct{ provider.Provider }

func (s remoteData) Provider(source addr.Provider) (provider.Provider, error) {
	p, err := s.Set.Provider(source)
	if err != nil {
		return nil, err
	}
	return remoteProvider{p}, nil
}

func (p remoteProvider) Local(mode addr.Mode, typeName string, config cty.Value) (bool, []string) {
	if mode == addr.Data {
		return false, nil
	}
	return p.Provider.Local(mode, typeName, config)
}

// A hiding is one way of planning a recording.
type hiding struct {
	base, files map[string]string
	args        []string
	remoteData  bool
}

func (h hiding) without(variable string) hiding {
	h.base, _ = withoutVariable(h.base, variable)
	h.files, _ = withoutVariable(h.files, variable)
	return h
}

func (r *recording) plan(t *testing.T, shared *pool.Shared, h hiding) *plan.Plan {
	dir, baseDir := lab.Folder(t, r.dialect, h.files), t.TempDir()
	lab.Check(t, lab.WriteFiles(baseDir, h.base))
	providers := shared.Open(pool.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), Trusted: true, Dialect: r.dialect})
	defer providers.Close()
	disk := vfs.NewDisk(vfs.Options{})
	in := engine.Inputs{Files: disk, State: r.state, Providers: providers}
	if h.remoteData {
		in.Providers = remoteData{providers}
	}
	options := config.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), Dialect: r.dialect}
	for _, arg := range h.args {
		name, value, _ := strings.Cut(arg, "=")
		target, _ := addr.ParseTarget(value)
		switch name {
		case "-destroy":
			in.Destroy = true
		case "-target":
			in.Targets = append(in.Targets, target)
		case "-replace":
			in.Replace = append(in.Replace, addr.Instance(target))
		case "-var":
			name, value, _ = strings.Cut(value, "=")
			options.Vars = append(options.Vars, config.VarArg{Name: name, Value: value})
		}
	}
	in.Config = new(config.Loader).Load(disk, options)
	options.Dir = baseDir
	in.Baseline = config.NewBaseline(new(config.Loader), disk, options)
	result, err := engine.New().Plan(context.Background(), in)
	lab.Check(t, err)
	for _, problem := range result.Problems {
		if strings.HasPrefix(problem.Summary, "planls failed") {
			t.Errorf("%s: %s", problem.Summary, problem.Detail)
		}
	}
	return result
}

// A warning is what planls says will or may happen to something.
type warning struct{ Maybe, Destroys, MayReplace bool }

// otherInstances is the warning for a block whose instances are in doubt.
var otherInstances = warning{Maybe: true, Destroys: true}

// flagged returns the warning for each managed instance and output that has one. A block whose instances
// are in doubt is there under its own address.
func flagged(p *plan.Plan) map[string]warning {
	found := map[string]warning{}
	for _, r := range p.Resources {
		if r.Incomplete || r.Deferred != "" {
			found[r.Block.String()+"[*]"] = otherInstances
		}
		for _, c := range r.Changes {
			if address := c.Addr.String(); c.Addr.Resource.Mode == addr.Managed && (c.Action != plan.NoOp || c.Maybe) {
				found[address] = warning{c.Maybe, c.Action.Destroys() || found[address].Destroys, c.MayReplace}
			}
		}
	}
	for _, o := range p.Outputs {
		if o.Action != plan.NoOp {
			found["output."+o.Name] = warning{Maybe: len(o.Gaps) > 0}
		}
	}
	return found
}

// A realChange is what the CLI does to a managed instance or an output.
type realChange struct {
	block    string
	destroys bool
}

func (c realChange) mustBeIn(t *testing.T, got map[string]warning, address, hidden string) {
	switch said, isFlagged := got[address]; {
	case got[c.block] == otherInstances:
	case !isFlagged:
		t.Errorf("without %s, the change of %s is missed", hidden, address)
	case c.destroys && !said.Destroys && !said.MayReplace:
		t.Errorf("without %s, the destroy of %s is missed", hidden, address)
	}
}

func (r *recording) changed() map[string]realChange {
	found := map[string]realChange{}
	for address, change := range r.actions {
		address, _, _ = strings.Cut(address, " (deposed")
		instance, _ := addr.ParseInstance(address)
		if !slices.Contains([]string{"no-op", "read", "open"}, change.Actions[0]) {
			destroys := slices.Contains(change.Actions, "delete") && !strings.HasPrefix(address, "output.")
			found[address] = realChange{instance.Block().String() + "[*]", destroys || found[address].destroys}
		}
	}
	return found
}

// hideEachInput plans a recording once without each input that it has, and once without any.
func hideEachInput(t *testing.T, r *recording, shared *pool.Shared, total *hidingTally) {
	hidings := map[string]hiding{}
	whole := hiding{base: r.before, files: r.after, args: r.args}
	all := whole
	for _, name := range r.hideable() {
		hidings[name], all = whole.without(name), all.without(name)
	}
	if r.hasData() {
		whole.remoteData, all.remoteData = true, true
		hidings["the data sources"] = whole
	}
	if len(hidings) > 1 {
		hidings["all inputs"] = all
	}
	if r.actions == nil || len(hidings) == 0 {
		total.count("refused by the CLI, or nothing to hide")
		return
	}
	total.count("cases")

	// What a failed apply, a taint or timestamp() leaves to do would follow from the hidden input as well.
	isApplied := len(flagged(r.plan(t, shared, hiding{base: r.before, files: r.before}))) == 0
	for what, hidden := range hidings {
		total.count("hidden inputs")
		r.judge(t, what, flagged(r.plan(t, shared, hidden)), total)
		if !isApplied {
			continue
		}
		total.count("hidden inputs with no edit")
		hidden.files, hidden.args = hidden.base, nil
		if got := flagged(r.plan(t, shared, hidden)); len(got) > 0 {
			t.Errorf("without %s and with no edit, these are flagged: %v", what, got)
		}
	}
}

// hasData reports whether the case reads a data source of a test provider.
func (r *recording) hasData() bool {
	text := fmt.Sprint(r.after)
	return strings.Contains(text, `data "`) && strings.Contains(text, "_echo")
}

// judge holds what is flagged without an input to the CLI's changes.
func (r *recording) judge(t *testing.T, what string, got map[string]warning, total *hidingTally) {
	want, blocks := r.changed(), map[string]bool{}
	for address, change := range want {
		blocks[change.block] = true
		change.mustBeIn(t, got, address, what)
		total.count("changes")
	}
	for address, said := range got {
		change, changes := want[address]
		switch {
		case said.Maybe && (changes || blocks[address]):
			total.count("may, and does")
		case said.Maybe:
			total.count("may, and does not")
		case !changes:
			t.Errorf("without %s, %s is said to change", what, address)
		case said.Destroys && !change.destroys:
			t.Errorf("without %s, %s is said to be destroyed", what, address)
		}
	}
}
