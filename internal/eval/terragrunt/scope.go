package terragrunt

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// scope returns the variables that some references need, and no more, since the rest may depend on
// them. ok is false if one has failed. What does not exist is left out, for HCL to report or try to catch.
func (f *frame) scope(references []hcl.Traversal) (variables map[string]cty.Value, ok bool) {
	paths := map[string][][]string{}
	for _, traversal := range references {
		paths[traversal.RootName()] = append(paths[traversal.RootName()], stepsOf(traversal[1:]))
	}
	variables = map[string]cty.Value{}
	for _, root := range slices.Sorted(maps.Keys(paths)) {
		v := f.variable(root, paths[root], references[0])
		if v != nil && v.failed {
			return nil, false
		}
		if v != nil {
			variables[root] = v.Value
		}
	}
	return variables, true
}

// stepsOf returns the names with which a traversal starts.
func stepsOf(traversal hcl.Traversal) (names []string) {
	for _, step := range traversal {
		name := addr.StepName(step)
		if name == "" {
			break
		}
		names = append(names, name)
	}
	return names
}

// variable returns as much of a variable as some paths into it need, or nil if there is no such variable.
// What there is depends on where in the file a reference stands.
func (f *frame) variable(root string, paths [][]string, reference hcl.Traversal) *value {
	isUnit := f.file.root.shape == unitShape
	switch {
	case root == "local":
		return f.locals(paths)
	case root == "values" && f.file.root.shape != valuesShape:
		return f.valuesBeside()
	case root == "feature" && isUnit:
		return f.features()
	case root == "include" && isUnit:
		return f.exposed(paths, f.precedesOutputs(reference))
	case root == "dependency" && isUnit && !f.precedesOutputs(reference):
		all := f.visibleDependencies()
		return gather(wanted(paths, maps.Keys(all)), func(name string) *value { return all[name].variable() })
	}
	return nil
}

// wanted lists those of all names with which some path starts. An empty path wants every one.
func wanted(paths [][]string, all iter.Seq[string]) (names []string) {
	for name := range all {
		if slices.ContainsFunc(paths, func(path []string) bool { return len(path) == 0 || path[0] == name }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// below returns what is left of the paths that lead into a name.
func below(paths [][]string, name string) (rest [][]string) {
	for _, path := range paths {
		if len(path) == 0 {
			rest = append(rest, nil)
		} else if path[0] == name {
			rest = append(rest, path[1:])
		}
	}
	return rest
}

// gather makes an object of those members that are not nil. It fails if one does.
func gather(names []string, member func(name string) *value) *value {
	members := make(map[string]cty.Value, len(names))
	failed := false
	for _, name := range names {
		if v := member(name); v != nil {
			members[name], failed = v.Value, failed || v.failed
		}
	}
	return &value{Value: cty.ObjectVal(members), failed: failed}
}

func (f *frame) locals(paths [][]string) *value {
	var declared hcl.Attributes
	if locals := f.file.root.child("locals"); locals != nil {
		declared = locals.attributes
	}
	return gather(wanted(paths, maps.Keys(declared)), f.local)
}

// valuesBeside returns what the values file in the file's folder sets, or nil if there is none.
func (f *frame) valuesBeside() *value {
	v := f.values.get(func() *value { return f.e.valuesIn(filepath.Dir(f.path), f.report) })
	f.lacksValues = v == nil
	return v
}

func (e *evaluation) valuesIn(dir string, r *report) *value {
	if c := e.generated[dir]; c != nil {
		if v := c.in.get(c.block, "values"); v != nil {
			r.include(c.in.report)
			return v.with(throughJSON(v.Value))
		}
	}
	path := filepath.Join(dir, valuesFile)
	if !e.exists(path) {
		return nil
	}
	f := e.open(path, valuesShape, r, source.Range{})
	if f == nil {
		return failure(source.Range{})
	}
	return f.attributes()
}

// attributes returns all that a file of plain attributes sets.
func (f *frame) attributes() *value {
	return gather(f.file.root.names(), func(name string) *value {
		attribute := f.file.root.attributes[name]
		return f.once(attribute.Expr, attribute.NameRange)
	})
}

// features returns the variable feature. Terragrunt turns the defaults of the unit and its includes
// into text, as if TG_FEATURE had set them. A file sees a bool only where its own default is one.
func (f *frame) features() *value {
	flags := map[string]*value{}
	if f.e.root != nil {
		maps.Copy(flags, f.e.root.flags.get(f.e.root.flagTexts))
	}
	for _, b := range f.file.root.children("feature") {
		own := f.get(b, "default")
		switch set := flags[b.label]; {
		case set == nil || own.failed:
			flags[b.label] = own
		case own.Type() == cty.Bool:
			flags[b.label] = f.report.parseFlag(set, own.at)
		}
	}
	return gather(slices.Sorted(maps.Keys(flags)), func(name string) *value {
		return flags[name].with(cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal(name), "value": flags[name].Value}))
	})
}

func (f *frame) flagTexts() map[string]*value {
	flags := map[string]*value{}
	for _, layer := range slices.Backward(f.layers()) {
		for _, b := range layer.file.root.children("feature") {
			v := layer.get(b, "default")
			flags[b.label] = v.with(asText(v.Value))
		}
	}
	for pair := range strings.SplitSeq(f.e.option("TG_FEATURE"), ",") {
		if name, text, ok := strings.Cut(pair, "="); ok {
			flags[strings.TrimSpace(name)] = &value{Value: cty.StringVal(strings.TrimSpace(text))}
		}
	}
	return flags
}

func (r *report) parseFlag(text *value, at source.Range) *value {
	bare, marks := text.Unmark()
	if !bare.IsKnown() {
		return text.with(cty.UnknownVal(cty.Bool).WithMarks(marks))
	}
	on, err := strconv.ParseBool(bare.AsString())
	if err != nil {
		r.fail(at, "Invalid feature flag", "The default is a bool, but TG_FEATURE or another file sets the flag to something else.")
		return failure(at)
	}
	return text.with(cty.BoolVal(on).WithMarks(marks))
}

// asText returns a string as it is, and anything else as JSON. All marks go to the result.
func asText(v cty.Value) cty.Value {
	bare, marks := throughJSON(v).UnmarkDeep()
	if bare.Type() == cty.String {
		return bare.WithMarks(marks)
	}
	data, err := ctyjson.Marshal(bare, bare.Type())
	if err != nil { // it is not wholly known, or it is infinite
		return cty.UnknownVal(cty.String).WithMarks(marks)
	}
	return cty.StringVal(string(data)).WithMarks(marks)
}
