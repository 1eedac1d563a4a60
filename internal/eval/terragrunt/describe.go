package terragrunt

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// describe returns as much of a file's configuration as some paths into it need, in the form that an
// exposed include and read_terragrunt_config have.
func (f *frame) describe(paths [][]string) *value {
	return gather(f.wantedParts(paths), func(name string) *value { return f.part(name, below(paths, name)) })
}

func (f *frame) wantedParts(paths [][]string) []string {
	parts := slices.Concat(slices.Collect(maps.Keys(f.file.root.shape.attributes)),
		[]string{"locals", "dependency", "dependencies", "feature", "terraform", "exclude"})
	return wanted(paths, slices.Values(parts))
}

// part returns one attribute of that form, or nil if it is absent.
func (f *frame) part(name string, paths [][]string) *value {
	switch name {
	case "locals":
		if f.file.root.child("locals") == nil {
			return &value{Value: cty.NullVal(anyType)}
		}
		locals := f.locals(paths)
		return locals.with(throughJSON(locals.Value))
	case "inputs":
		return f.mergedInputs().object()
	case "dependency":
		all := f.mergedDependencies()
		return gather(wanted(paths, maps.Keys(all)), func(label string) *value { return all[label].describe() })
	case "dependencies":
		return f.describeOrder()
	case "generate":
		return describeEach(f.generators(), describeGenerator)
	case "remote_state":
		return f.describeRemoteState()
	case "terraform":
		return f.describeTerraform()
	case "feature":
		var all []fields
		for _, layer := range slices.Backward(f.layers()) {
			for _, b := range layer.file.root.children("feature") {
				all = append(all, layer.fields(b))
			}
		}
		return describeEach(all, func(b fields) *value { return b.object(unitShape.blocks["feature"], nameOf(b)) })
	case "exclude":
		if b, found := f.exclusion(); found {
			return b.object(unitShape.blocks["exclude"], nil)
		}
		return nil
	}
	switch v := f.attribute(name); {
	case v != nil || name == "prevent_destroy":
		return v
	case unitShape.attributes[name] == cty.String:
		return &value{Value: cty.StringVal("")}
	default:
		return &value{Value: cty.NullVal(unitShape.attributes[name])}
	}
}

// object returns a block as an object. An attribute that is not set has its default, or is null.
func (b fields) object(s *shape, defaults map[string]cty.Value) *value {
	names := slices.Concat(slices.Collect(maps.Keys(s.attributes)), slices.Collect(maps.Keys(defaults)))
	return gather(names, func(name string) *value {
		if v := b.values[name]; v != nil {
			return v
		}
		if standard, ok := defaults[name]; ok {
			return &value{Value: standard}
		}
		return &value{Value: cty.NullVal(s.attributes[name])}
	})
}

func nameOf(b fields) map[string]cty.Value {
	return map[string]cty.Value{"name": cty.StringVal(b.label)}
}

// describeEach makes an object of blocks, by label. Of two with one label, the later counts.
func describeEach(blocks []fields, describe func(fields) *value) *value {
	byLabel := map[string]fields{}
	for _, b := range blocks {
		byLabel[b.label] = b
	}
	return gather(slices.Sorted(maps.Keys(byLabel)), func(label string) *value { return describe(byLabel[label]) })
}

func describeGenerator(b fields) *value {
	return b.object(generateShape, map[string]cty.Value{
		"comment_prefix": cty.StringVal(commentPrefix), "if_disabled": cty.StringVal("skip"),
		"disable": cty.False, "disable_signature": cty.False,
	})
}

func (f *frame) describeRemoteState() *value {
	b, found := f.remoteState()
	if !found {
		return nil
	}
	v := b.object(remoteStateShape, map[string]cty.Value{"disable_init": cty.False, "disable_dependency_optimization": cty.False})
	return v.with(throughJSON(v.Value))
}

func (f *frame) describeTerraform() *value {
	if !slices.ContainsFunc(f.layers(), func(layer *frame) bool { return layer.file.root.child("terraform") != nil }) {
		return nil
	}
	names := slices.Concat(slices.Collect(maps.Keys(terraformShape.attributes)), []string{"extra_arguments", "before_hook", "after_hook"})
	return gather(names, func(name string) *value {
		if s := terraformShape.blocks[name]; s != nil {
			return describeEach(f.nested(name), func(b fields) *value { return b.object(s, nameOf(b)) })
		}
		if v := f.setting(name); v != nil {
			return v
		}
		return &value{Value: cty.NullVal(terraformShape.attributes[name])}
	})
}

func (f *frame) describeOrder() *value {
	var paths []cty.Value
	for _, v := range f.orderedAfter() {
		if !v.IsKnown() {
			return v
		}
		list, marks := v.Unmark()
		for _, path := range list.Elements() {
			paths = append(paths, path.WithMarks(marks))
		}
	}
	if paths == nil {
		return &value{Value: cty.NullVal(anyType)}
	}
	return &value{Value: cty.ObjectVal(map[string]cty.Value{"paths": cty.ListVal(paths)})}
}

// A readFile is the outcome of read_terragrunt_config for one file.
type readFile struct {
	// frame is nil if the file could not be opened. done is false while it is evaluated.
	frame *frame
	done  bool
	value cty.Value
	err   error
}

// A readError holds the errors of a file that was read. They count only if no try catches the call.
type readError struct {
	name     string
	problems []source.Problem
}

func (e *readError) Error() string { return e.name + " has errors" }

// shapeOf returns the shape that read_terragrunt_config expects of a file.
func shapeOf(path string) *shape {
	switch filepath.Base(path) {
	case valuesFile:
		return valuesShape
	case StackFile:
		return stackShape
	default:
		return unitShape
	}
}

type readKey struct{ path, original string }

// readOnce evaluates another file on its own, once for each unit or stack.
func (f *frame) readOnce(path string, s *shape) (cty.Value, error) {
	e, key := f.e, readKey{path, f.original}
	read := e.read[key]
	if read == nil {
		read = &readFile{}
		e.read[key] = read
		read.value, read.err = e.evaluateRead(key, s, read)
		read.done = true
	}
	if !read.done {
		return cty.NilVal, fmt.Errorf("%s is read while it is being read", e.relative(path))
	}
	return read.value, read.err
}

func (e *evaluation) evaluateRead(key readKey, s *shape, read *readFile) (cty.Value, error) {
	r, path := &report{e: e}, key.path
	v := failure(source.Range{})
	if filepath.Base(path) == valuesFile && e.generated[filepath.Dir(path)] != nil {
		v = e.valuesIn(filepath.Dir(path), r)
	} else if f := e.open(path, s, r, source.Range{}); f != nil {
		f.original = key.original
		read.frame, v = f, f.whole()
	}
	switch {
	case r.unparsed:
		return e.lack(anyType, plan.Gap{Subject: e.relative(path), Reason: "does not parse"}), nil
	case r.failed():
		return cty.NilVal, &readError{e.relative(path), r.problems}
	case len(r.obstacles) > 0:
		return e.lack(anyType, plan.Gap{Subject: e.relative(path), Reason: "cannot be evaluated", Remedy: r.obstacles[0].Detail}), nil
	case v == nil || v.failed:
		return cty.NilVal, fmt.Errorf("%s cannot be evaluated", e.relative(path))
	}
	return v.Value, nil
}

// whole returns all that a file holds.
func (f *frame) whole() *value {
	switch f.file.root.shape {
	case valuesShape:
		return f.attributes()
	case stackShape:
		return f.describeStack()
	default:
		f.check()
		return f.describe([][]string{nil})
	}
}

func (f *frame) describeStack() *value {
	return gather([]string{"local", "stack", "unit"}, func(name string) *value {
		if name == "local" {
			locals := f.locals([][]string{nil})
			return locals.with(throughJSON(locals.Value))
		}
		var all []fields
		for _, b := range f.file.root.children(name) {
			all = append(all, f.fields(b))
		}
		return describeEach(all, func(b fields) *value { return b.object(componentShape, nameOf(b)) })
	})
}

func isEmptyText(v cty.Value) bool {
	v, _ = v.Unmark()
	return v.RawEquals(cty.StringVal(""))
}
