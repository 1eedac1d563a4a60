package terragrunt

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/model/source"
)

// A frame is a file as it is evaluated for one purpose. A shared file has other values for each unit,
// and others when it is included than when it is read. Everything in it is evaluated on first use.
type frame struct {
	e      *evaluation
	file   *file
	report *report
	// path is where Terragrunt finds the file, which for a stack's unit is not where it is written.
	path string
	// dir is get_terragrunt_dir: the folder of the file or, if it is included, of the one that includes it.
	dir string
	// original is the folder in which Terragrunt is at work: the unit's or, while it generates, the stack's.
	original string
	// child is the frame that includes this one, or nil.
	child *frame
	// alone says that an included file does not share its child's dependencies, and isFirst that exposed files
	// are as Terragrunt first offers them.
	alone, isFirst bool

	functions *hcl.EvalContext
	// results has an entry for each expression that was begun, which is nil until it is done.
	results map[hcl.Expression]*value
	// begun lists the local values that are being evaluated, outermost first.
	begun []*hcl.Attribute
	// unresolved holds the local values that refer to what does not exist, or to themselves.
	unresolved map[string]bool

	includes     lazy[[]*include]
	values       lazy[*value]
	flags        lazy[map[string]*value]
	dependencies lazy[map[string]*dependency]
	ownInputs    lazy[variables]
	checked      bool
	// lacksValues says that the file reads values, and has none.
	lacksValues bool
	// uuids counts the calls of uuid.
	uuids int
}

func newFrame(e *evaluation, parsed *file, path string, r *report) *frame {
	return &frame{
		e: e, file: parsed, report: r, path: path, dir: filepath.Dir(path), original: e.dir,
		results: map[hcl.Expression]*value{}, unresolved: map[string]bool{},
	}
}

// A lazy is a value that is computed on first use. A call of get from within that computation gives the zero value.
type lazy[T any] struct {
	begun bool
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	if !l.begun {
		l.begun = true
		l.value = compute()
	}
	return l.value
}

// top returns the frame into which this one is merged, or else itself.
func (f *frame) top() *frame {
	if f.child != nil {
		return f.child
	}
	return f
}

// check evaluates all that Terragrunt does, for the errors in what nothing reads.
func (f *frame) check() {
	if f.checked {
		return
	}
	f.checked = true
	for _, included := range f.included() {
		included.frame.check()
	}
	f.checkBlock(f.file.root)
	if f.child == nil {
		f.checkDependencies()
		f.checkEarlierStages()
	}
}

func (f *frame) checkBlock(b *block) {
	for _, child := range b.blocks {
		f.checkBlock(child)
	}
	for _, name := range b.names() {
		switch {
		case b.kind == "locals":
			f.local(name)
		case b == f.file.root && name == "inputs":
			f.inputs()
		default:
			f.get(b, name)
		}
	}
}

// get returns an attribute of one of the file's blocks, or nil if it is absent or null. The block may be nil.
func (f *frame) get(b *block, name string) *value {
	if b == nil || b.attributes[name] == nil {
		return nil
	}
	attribute := b.attributes[name]
	if b.kind == "include" || b.kind == "feature" {
		if i := slices.IndexFunc(attribute.Expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() != "values" }); i >= 0 {
			at := f.file.locate(attribute.Expr.Variables()[i].SourceRange())
			f.report.fail(at, "Invalid reference", "Terragrunt evaluates %s blocks first, so they can refer only to values.", b.kind)
			return failure(at)
		}
	}
	v := f.once(attribute.Expr, attribute.NameRange)
	if ty, typed := b.shape.attributes[name]; typed {
		v = f.report.convert(v, ty, name, f.file.locate(attribute.Expr.StartRange()))
	}
	if v.IsNull() && slices.Contains(b.shape.required, name) {
		f.report.fail(v.at, "Invalid value", "%s cannot be null.", name)
		return failure(v.at)
	}
	if v.IsNull() {
		return nil
	}
	return v
}

func (r *report) convert(v *value, ty cty.Type, name string, at source.Range) *value {
	converted, err := convert.Convert(v.Value, ty)
	if err != nil {
		r.fail(at, "Unsuitable value", "%s must be of the type %s.", name, ty.FriendlyNameForConstraint())
		return failure(v.at)
	}
	return v.with(converted)
}

// once evaluates an expression that has a name, the first time that it is asked for.
func (f *frame) once(expr hcl.Expression, name hcl.Range) *value {
	v, begun := f.results[expr]
	if !begun {
		f.results[expr] = nil
		v = f.evaluate(expr, f.report)
		v.at = f.file.locate(name)
		f.results[expr] = v
	}
	if v == nil {
		f.report.fail(f.file.locate(name), "Cycle", "This depends on itself.")
		return failure(f.file.locate(name))
	}
	return v
}

// local returns a local value, or nil if there is none of that name.
func (f *frame) local(name string) *value {
	locals := f.file.root.child("locals")
	if locals == nil || locals.attributes[name] == nil {
		return nil
	}
	attribute := locals.attributes[name]
	if v := f.results[attribute.Expr]; v != nil {
		return v
	}
	if i := slices.Index(f.begun, attribute); i >= 0 {
		for _, member := range f.begun[i:] {
			f.unresolved[member.Name] = true
			f.report.fail(f.file.locate(member.Expr.Range()), "Cycle", "local.%s depends on itself.", member.Name)
		}
		return failure(f.file.locate(attribute.NameRange))
	}
	f.begun = append(f.begun, attribute)
	defer func() { f.begun = f.begun[:len(f.begun)-1] }()
	for _, traversal := range attribute.Expr.Variables() {
		why := f.whyUnresolved(traversal)
		if why == "" {
			continue
		}
		if !f.unresolved[name] {
			f.report.fail(f.file.locate(attribute.Expr.Range()), "Cannot evaluate a local value", "%s", why)
		}
		f.unresolved[name], f.results[attribute.Expr] = true, failure(f.file.locate(attribute.NameRange))
		break
	}
	return f.once(attribute.Expr, attribute.NameRange)
}

// whyUnresolved says why a local value cannot have a reference, or returns "". Not even try excuses one.
func (f *frame) whyUnresolved(traversal hcl.Traversal) string {
	switch root, steps := traversal.RootName(), stepsOf(traversal[1:]); {
	case root == "dependency":
		return "Terragrunt evaluates locals before dependencies. Read the output in inputs."
	case root != "local" || len(steps) == 0:
		return ""
	case f.local(steps[0]) == nil:
		return fmt.Sprintf("There is no local.%s in this file.", steps[0])
	case f.unresolved[steps[0]]:
		return fmt.Sprintf("It reads local.%s, which cannot be evaluated.", steps[0])
	}
	return ""
}

// evaluate returns the value of an expression in the file, and reports its errors to r. One that
// reads what has failed fails too, and says nothing.
func (f *frame) evaluate(expr hcl.Expression, r *report) *value {
	at := f.file.locate(expr.Range())
	variables, ok := f.scope(expr.Variables())
	if !ok {
		return failure(at)
	}
	outer := f.e.missing
	f.e.missing = cty.ValueMarks{}
	defer func() { f.e.missing = outer }()

	scope := f.functionScope().NewChild()
	scope.Variables = variables
	result, diags := bounded.Evaluate(expr, scope)
	if diags.HasErrors() {
		for _, diag := range diags {
			f.reportDiagnostic(diag, r)
		}
		return failure(at)
	}
	if !result.IsWhollyKnown() {
		// Some operations of HCL drop the marks of an unknown.
		for _, traversal := range expr.Variables() {
			maps.Copy(f.e.missing, gapMarksAlong(traversal, scope))
		}
		result = markUnknowns(result, f.e.missing)
	}
	return &value{Value: result, at: at}
}

// gapMarksAlong returns the marks of what is missing in as much of a reference as can be followed.
func gapMarksAlong(traversal hcl.Traversal, scope *hcl.EvalContext) cty.ValueMarks {
	found := cty.ValueMarks{}
	for n := len(traversal); n > 0; n-- {
		v, diags := traversal[:n].TraverseAbs(scope)
		if diags.HasErrors() {
			continue
		}
		_, all := v.UnmarkDeep()
		for _, gap := range gapsIn(all) {
			found[gap] = struct{}{}
		}
		if v.IsWhollyKnown() || len(all) > 0 {
			break
		}
	}
	return found
}

func (f *frame) reportDiagnostic(diag *hcl.Diagnostic, r *report) {
	call, isCall := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag)
	if isCall {
		if inner, ok := errors.AsType[*readError](call.FunctionCallError()); ok {
			r.problems = append(r.problems, inner.problems...)
		}
	}
	if f.e.readOutside && (!isCall || ownFunctions[call.CalledFunctionName()] == nil) {
		one := hcl.Diagnostics{diag}
		bounded.Withhold(one)
		diag = one[0]
	}
	r.problems = append(r.problems, f.file.problem(diag))
}

// fields are the attributes of a block, evaluated. Those that are absent or null are nil.
type fields struct {
	label  string
	at     source.Range
	values map[string]*value
}

func (f *frame) fields(b *block) fields {
	all := fields{label: b.label, at: f.file.locate(b.header), values: map[string]*value{}}
	for _, name := range b.names() {
		if v := f.get(b, name); v != nil {
			all.values[name] = v
		}
	}
	return all
}

// fieldsOf reads an object that is written in place of a block.
func (r *report) fieldsOf(object *value, label string, s *shape) fields {
	all := fields{label: label, at: object.at, values: map[string]*value{}}
	if !object.failed && object.IsKnown() && (object.IsNull() || !isMapping(object.Value)) {
		r.fail(object.at, "Unsuitable value", "An object is required, with the attributes of the block.")
		object = failure(object.at)
	}
	if !object.IsKnown() {
		for name := range s.attributes {
			all.values[name] = object
		}
		return all
	}
	for name, member := range membersOf(object.Value) {
		if ty, known := s.attributes[name]; known && !member.IsNull() {
			all.values[name] = r.convert(object.with(member), ty, name, object.at)
		}
	}
	for _, name := range s.required {
		if all.values[name] == nil {
			r.fail(object.at, "Missing attribute", "The object must have %s.", name)
			all.values[name] = failure(object.at)
		}
	}
	return all
}
