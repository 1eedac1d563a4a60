package terragrunt

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

const (
	allowedCommands = "mock_outputs_allowed_terraform_commands"
	mergeWithState  = "mock_outputs_merge_with_state"
	mergeStrategy   = "mock_outputs_merge_strategy_with_state"
)

// A dependency is the dependency blocks of one label that count, once includes are merged.
type dependency struct {
	// in is the frame into which they are merged.
	in    *frame
	label string
	// blocks has the strongest first. There are several only after a deep merge.
	blocks []placedBlock

	// result is nil if there are no outputs, not even mocks.
	result lazy[*value]
}

type placedBlock struct {
	*block
	in *frame
}

func (f *frame) mergedDependencies() map[string]*dependency {
	return f.dependencies.get(func() map[string]*dependency {
		all := map[string]*dependency{}
		add := func(layer *frame, strategy string) {
			for _, b := range slices.Backward(layer.file.root.children("dependency")) {
				if d := all[b.label]; d == nil {
					all[b.label] = &dependency{in: f, label: b.label, blocks: []placedBlock{{b, layer}}}
				} else if strategy == deep {
					d.blocks = append(d.blocks, placedBlock{b, layer})
				}
			}
		}
		add(f, shallow)
		for _, included := range f.merged() {
			add(included.frame, included.strategy)
		}
		return all
	})
}

// visibleDependencies returns those that a file can read. An included one has its child's, which lack its own if it is not merged.
func (f *frame) visibleDependencies() map[string]*dependency {
	if f.alone {
		return f.mergedDependencies()
	}
	return f.top().mergedDependencies()
}

func (d *dependency) at() source.Range { return d.blocks[0].in.file.locate(d.blocks[0].header) }

// get returns the attribute that wins, or nil.
func (d *dependency) get(name string) *value {
	for _, b := range d.blocks {
		if v := b.in.get(b.block, name); v != nil && !isEmptyText(v.Value) {
			return v
		}
	}
	return nil
}

// dir returns the folder of the other unit, or "" if the block is disabled or its path is not known.
func (d *dependency) dir() string {
	path, enabled := d.get("config_path"), d.get("enabled")
	if path == nil || !path.IsKnown() || enabled != nil && (!enabled.IsKnown() || unmarked(enabled).False()) {
		return ""
	}
	dir := source.Resolve(d.in.dir, unmarked(path).AsString())
	if IsUnitFile(filepath.Base(dir)) {
		return filepath.Dir(dir)
	}
	return dir
}

func unmarked(v *value) cty.Value {
	plain, _ := v.UnmarkDeep()
	return plain
}

func isTrue(v *value) bool { return v != nil && unmarked(v).RawEquals(cty.True) }

// variable returns dependency.NAME.
func (d *dependency) variable() *value {
	return gather([]string{"outputs"}, func(string) *value { return d.outputs() })
}

func (d *dependency) describe() *value {
	all := fields{label: d.label, values: map[string]*value{}}
	if d.in.child == nil { // an exposed file has no outputs
		all.values["outputs"] = d.outputs()
	}
	for name := range dependencyShape.attributes {
		all.values[name] = d.get(name)
	}
	return all.object(dependencyShape, map[string]cty.Value{"name": cty.StringVal(d.label), "outputs": cty.NullVal(anyType)})
}

func (d *dependency) outputs() *value { return d.result.get(d.resolve) }

func (d *dependency) resolve() *value {
	e, r := d.in.e, d.in.report
	for _, name := range []string{"enabled", "config_path", "skip_outputs", allowedCommands, mergeWithState, mergeStrategy} {
		v := d.get(name)
		if v != nil && !v.IsWhollyKnown() {
			_, marks := v.UnmarkDeep()
			return v.with(cty.DynamicVal.WithMarks(marks))
		}
		if name == "enabled" && v != nil && !isTrue(v) {
			return d.mocks("is disabled")
		}
	}
	dir, skipped := d.dir(), isTrue(d.get("skip_outputs"))
	if dir == "" {
		r.fail(d.at(), "Invalid dependency", "Its config_path is empty.")
		return failure(d.at())
	}
	generated := e.generate(dir, &report{e: e}) // what is wrong with that is the other unit's to report
	if e.exists(dir) && !e.isFolder(dir) || e.exists(filepath.Join(dir, StackFile)) && !e.exists(e.unitPath(dir)) {
		const reason = "names a stack or another file than " + UnitFile + ", which planls does not read"
		gap := plan.Gap{Subject: "dependency." + d.label, Reason: reason}
		return &value{Value: e.lack(anyType, gap), at: d.at()}
	}
	absent := generated && e.absent(e.unitPath(dir))
	if found := (Dependency{Dir: dir, At: d.at(), Read: !skipped, label: d.label}); !absent && !slices.Contains(e.dependencies, found) {
		e.dependencies = append(e.dependencies, found)
	}
	switch {
	case skipped && d.allowsMocks():
		return d.mocks("skips its outputs")
	case skipped:
		return nil
	case absent:
		r.fail(d.get("config_path").at, "Dependency not found", "There is no unit in %s.", e.relative(dir))
		return failure(d.at())
	}
	return d.withMocks(e.outputsOf(dir), dir)
}

// outputsOf asks the World once for each folder.
func (e *evaluation) outputsOf(dir string) cty.Value {
	if known, ok := e.outputs[dir]; ok {
		return known
	}
	outputs := cty.DynamicVal.Mark(plan.Gap{Subject: "the state of " + e.relative(dir), Reason: "has not been read"})
	if e.Outputs != nil {
		outputs = markUnknowns(e.Outputs(dir), cty.NewValueMarks(pendingMark{}))
	}
	if outputs.IsKnown() {
		members := membersOf(outputs)
		maps.DeleteFunc(members, func(_ string, v cty.Value) bool { return v.IsNull() }) // state keeps none
		outputs = cty.ObjectVal(members)
	}
	e.secrets = secret.Append(e.secrets, outputs)
	e.readOutside = true
	e.outputs[dir] = outputs
	return outputs
}

func (d *dependency) allowsMocks() bool {
	var commands []string
	for _, b := range d.blocks {
		if v := b.in.get(b.block, allowedCommands); v != nil && v.IsWhollyKnown() {
			commands = append(commands, textsOf(unmarked(v))...)
		}
	}
	return len(commands) == 0 || slices.Contains(commands, command)
}

// mocks returns the mock outputs, or nil. Each is marked, so that what rests on it is assumed.
func (d *dependency) mocks(why string) *value {
	var all *value
	for _, b := range d.blocks {
		switch v := b.in.get(b.block, "mock_outputs"); {
		case v == nil:
		case all == nil || v.failed:
			all = v
		case !all.failed:
			merged, ok := mergeDeeply(throughJSON(v.Value), throughJSON(all.Value), true)
			if !ok {
				return d.in.report.cannotMerge(all.at)
			}
			all = all.with(merged)
		}
	}
	if all == nil || !all.IsKnown() || !isMapping(all.Value) {
		return all
	}
	gap := plan.Gap{Subject: "dependency." + d.label, Reason: why + ", so mock_outputs stand in"}
	return all.with(transform(all.Value, func(part cty.Value) cty.Value {
		if plain, _ := part.Unmark(); isMapping(part) && plain.IsKnown() && !plain.IsNull() && plain.LengthInt() > 0 {
			return part // a merge may take only some of its members
		}
		return part.Mark(gap)
	}))
}

// withMocks returns what a block makes of the other unit's outputs.
func (d *dependency) withMocks(outputs cty.Value, dir string) *value {
	given := &value{Value: outputs, at: d.at()}
	if !outputs.IsKnown() {
		return given
	}
	if outputs.LengthInt() == 0 {
		if mocks := d.mocks("has no outputs yet"); mocks != nil && d.allowsMocks() {
			return mocks
		}
		d.in.report.fail(d.at(), "The dependency has no outputs",
			"Apply %s first, or give mock_outputs that are allowed for plan. If it has none to give, set skip_outputs.",
			d.in.e.relative(dir))
		return failure(d.at())
	}
	strategy := d.strategy()
	if strategy == noMerge || !d.allowsMocks() {
		return given
	}
	mocks := d.mocks("lacks an output")
	switch {
	case mocks == nil:
		return given
	case !mocks.IsKnown():
		return mocks
	case !isMapping(mocks.Value):
		d.in.report.fail(mocks.at, "Unsuitable value", "mock_outputs must be an object.")
		return failure(mocks.at)
	case strategy == shallow:
		members := membersOf(mocks.Value)
		maps.Copy(members, membersOf(outputs))
		return given.with(throughJSON(cty.ObjectVal(members)))
	case strategy == deepMapOnly:
		merged, _ := mergeDeeply(throughJSON(mocks.Value), throughJSON(outputs), false)
		return given.with(merged)
	}
	d.in.report.fail(d.at(), "Invalid merge strategy", "%s must be no_merge, shallow or deep_map_only.", mergeStrategy)
	return failure(d.at())
}

// strategy is that of the weakest block, since a deep merge does not carry it over.
func (d *dependency) strategy() string {
	b := d.blocks[len(d.blocks)-1]
	if v := b.in.get(b.block, mergeStrategy); v != nil && v.IsKnown() {
		return unmarked(v).AsString()
	}
	if isTrue(b.in.get(b.block, mergeWithState)) {
		return shallow
	}
	return noMerge
}

// orderedAfter returns the paths of each dependencies block, the weakest first.
func (f *frame) orderedAfter() (lists []*value) {
	for _, layer := range slices.Backward(f.layers()) {
		if v := layer.get(layer.file.root.child("dependencies"), "paths"); v != nil {
			lists = append(lists, v)
		}
	}
	return lists
}

// checkDependencies resolves every dependency, as Terragrunt does whether or not one is read.
func (f *frame) checkDependencies() {
	all := f.mergedDependencies()
	for _, label := range slices.Sorted(maps.Keys(all)) {
		all[label].outputs()
	}
	for _, v := range f.orderedAfter() {
		if !v.IsWhollyKnown() || f != f.e.root {
			continue
		}
		for _, path := range textsOf(unmarked(v)) {
			dir := source.Resolve(f.dir, path)
			if f.e.generate(dir, &report{e: f.e}) && f.e.absent(dir) {
				f.report.fail(v.at, "Dependency not found", "There is no folder %s.", f.e.relative(dir))
			} else {
				f.e.dependencies = append(f.e.dependencies, Dependency{Dir: dir, At: v.at})
			}
		}
	}
}

// Cycle returns an error if the unit's dependency blocks lead into a cycle, which Terragrunt refuses.
// It evaluates the paths in every unit on the way, and asks the World for nothing but files.
func (p *Parser) Cycle(w World, u *Unit) []source.Problem {
	w.Outputs, w.Call = nil, nil
	cleared := map[string]bool{}
	var visit func(trail []string) []string
	visit = func(trail []string) []string {
		dir := trail[len(trail)-1]
		if slices.Index(trail, dir) < len(trail)-1 {
			return trail
		}
		if !cleared[dir] {
			for _, next := range p.upstreams(w, dir) {
				if cycle := visit(append(slices.Clip(trail), next.Dir)); cycle != nil {
					return cycle
				}
			}
		}
		cleared[dir] = true
		return nil
	}
	for _, first := range p.upstreams(w, u.Dir) {
		if cycle := visit([]string{u.Dir, first.Dir}); cycle != nil {
			for i, dir := range cycle {
				cycle[i] = u.e.relative(dir)
			}
			return []source.Problem{{Summary: "Cycle of dependencies", Detail: strings.Join(cycle, " → ") + ".", Range: first.At}}
		}
	}
	return nil
}

// upstreams evaluates just enough of a unit to list its enabled dependency blocks.
func (p *Parser) upstreams(w World, dir string) (found []Dependency) {
	e := newEvaluation(p, w, dir)
	f := e.openUnit(dir, e.report)
	if f == nil {
		return nil
	}
	all := f.mergedDependencies()
	for _, label := range slices.Sorted(maps.Keys(all)) {
		if other := all[label].dir(); other != "" {
			found = append(found, Dependency{Dir: other, At: all[label].at()})
		}
	}
	return found
}
