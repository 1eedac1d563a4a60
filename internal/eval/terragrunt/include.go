package terragrunt

import (
	"cmp"
	"maps"
	"slices"

	"planls/internal/model/source"
)

// The strategies of a merge.
const (
	noMerge     = "no_merge"
	shallow     = "shallow"
	deep        = "deep"
	deepMapOnly = "deep_map_only"
)

// An include is an include block whose file could be read.
type include struct {
	label    string
	strategy string
	exposed  bool
	frame    *frame
	// alone is the file as frame.byItself has it, if it is exposed.
	alone *frame
}

// included returns the file's includes, in order. While their own paths are evaluated, there are none.
func (f *frame) included() []*include {
	return f.includes.get(func() (all []*include) {
		if f.file.root.shape != unitShape {
			return nil
		}
		for _, b := range f.file.root.children("include") {
			if f.child != nil {
				f.report.abandon(f.file.locate(b.header), "An included file cannot include another",
					"Terragrunt has one level of includes. Include both files in the unit, or use read_terragrunt_config.")
			} else if found := f.include(b); found != nil {
				all = append(all, found)
			}
		}
		return all
	})
}

func (f *frame) include(b *block) *include {
	path, ok := f.report.text(f.get(b, "path"), "the included file")
	strategy, _ := f.report.text(f.get(b, "merge_strategy"), "merge_strategy")
	if !slices.Contains([]string{"", noMerge, shallow, deep}, strategy) {
		f.report.abandon(f.get(b, "merge_strategy").at, "Invalid merge strategy", "It must be shallow, deep or no_merge.")
		return nil
	}
	if !ok {
		return nil
	}
	parent := f.e.open(source.Resolve(f.dir, path), unitShape, f.report, f.get(b, "path").at)
	if parent == nil {
		return nil
	}
	parent.dir, parent.original, parent.child = f.dir, f.original, f
	found := &include{label: b.label, strategy: cmp.Or(strategy, shallow), frame: parent}
	found.exposed = f.report.flag(f.get(b, "expose"), "expose")
	if found.exposed {
		found.alone = parent.byItself()
	}
	return found
}

// merged returns the includes that are merged into the file, the strongest first.
func (f *frame) merged() (all []*include) {
	for _, included := range slices.Backward(f.included()) {
		if included.strategy != noMerge {
			all = append(all, included)
		}
	}
	return all
}

// layers returns the file and those that are merged into it, the strongest first.
func (f *frame) layers() []*frame {
	all := []*frame{f}
	for _, included := range f.merged() {
		all = append(all, included.frame)
	}
	return all
}

// attribute returns the top-level attribute that wins, or nil. An empty string does not count.
func (f *frame) attribute(name string) *value {
	for _, layer := range f.layers() {
		if v := layer.get(layer.file.root, name); v != nil && !isEmptyText(v.Value) {
			return v
		}
	}
	return nil
}

// setting returns the attribute of the terraform block that wins, or nil.
func (f *frame) setting(name string) *value {
	for _, layer := range f.layers() {
		if v := layer.get(layer.file.root.child("terraform"), name); v != nil {
			return v
		}
	}
	return nil
}

// copyPatterns returns include_in_copy or exclude_from_copy. A shallow merge keeps only the included
// file's, if that has a terraform block at all.
func (f *frame) copyPatterns(name string) []string {
	patterns := f.report.texts(f.get(f.file.root.child("terraform"), name), name)
	for _, included := range f.merged() {
		b := included.frame.file.root.child("terraform")
		if b != nil && included.strategy == shallow {
			patterns = nil
		}
		patterns = append(patterns, f.report.texts(included.frame.get(b, name), name)...)
	}
	return patterns
}

// nested returns the blocks of a kind within the terraform blocks. One takes the place of a weaker
// one that has its label.
func (f *frame) nested(kind string) (all []fields) {
	for _, layer := range slices.Backward(f.layers()) {
		weaker := len(all)
		for _, b := range layer.file.root.child("terraform").children(kind) {
			if i := slices.IndexFunc(all[:weaker], func(other fields) bool { return other.label == b.label }); i >= 0 {
				all[i] = layer.fields(b)
			} else {
				all = append(all, layer.fields(b))
			}
		}
	}
	return all
}

// exposed returns as much of the variable include as some paths into it need. Early is frame.precedesOutputs.
func (f *frame) exposed(paths [][]string, early bool) *value {
	all := f.included()
	if len(all) < len(f.file.root.children("include")) && f.report.undecided {
		return failure(f.file.locate(f.file.root.header))
	}
	describe := func(included *include, paths [][]string) *value {
		switch {
		case f.isFirst && included.isWithheld():
			return included.alone.describeWithheld(paths)
		case early:
			return included.alone.describe(paths)
		default:
			return included.frame.describe(paths)
		}
	}
	if len(all) == 1 && all[0].label == "" && all[0].exposed {
		return describe(all[0], paths)
	}
	byLabel := map[string]*include{}
	for _, included := range all {
		if included.exposed {
			byLabel[included.label] = included
		}
	}
	return gather(wanted(paths, maps.Keys(byLabel)), func(label string) *value { return describe(byLabel[label], below(paths, label)) })
}
