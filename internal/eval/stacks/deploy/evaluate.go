package deploy

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// Values are what one deployment asks for.
type Values struct {
	// Inputs has an entry for each variable that the deployment sets, or might but for an error.
	Inputs map[string]config.Input
	// Places holds the name of each input that is written out.
	Places   map[string]source.Range
	Destroy  bool
	Problems []source.Problem
}

const remedy = "To stand in for it, set the variable with -var, or in the vars of an environment in .planls.hcl."

// outsiders describes each kind of value that only HCP Terraform has.
var outsiders = map[string]struct {
	labels    int
	reason    string
	sensitive bool
}{
	"store":          {2, "is kept by HCP Terraform", true},
	"identity_token": {1, "is issued by HCP Terraform", true},
	"upstream_input": {1, "comes from another stack", false},
}

// Evaluate returns the values that a deployment gives the stack's variables. Functions read files
// through fs. If there is no deployment of that name, every variable fails.
func (s *Set) Evaluate(fs source.FS, name string, variables []string) Values {
	e := &evaluation{Set: s, variables: variables, results: map[string]*result{}}
	e.Inputs, e.Places = map[string]config.Input{}, map[string]source.Range{}
	e.scope = (&hcl.EvalContext{Functions: funcs.Pure(dialect.Terraform)}).NewChild()
	e.scope.Functions = funcs.Host{Dialect: dialect.Terraform, Dir: s.dir, Files: fs}.Functions()
	delete(e.scope.Functions, "plantimestamp") // there is no plan yet

	switch d := s.Deployment(name); {
	case d == nil:
		e.setAll(result{failed: true})
		if !s.lost {
			e.diags = append(e.diags, errorAt(hcl.Range{}, "The deployment is gone",
				"No block is named %q now. Save the file to plan another.", name))
		}
	case d.inputs != nil:
		e.inputs(d.inputs.Expr)
		fallthrough
	default:
		e.destroy(d.destroy)
	}
	e.Values.Problems = source.Tidy(s.problems(e.diags))
	return e.Values
}

type evaluation struct {
	*Set
	Values
	variables []string
	scope     *hcl.EvalContext
	// results holds the local values by name. An entry is nil while it is being evaluated.
	results map[string]*result
	diags   hcl.Diagnostics
}

type result struct {
	value  cty.Value
	failed bool
	// marks are those of all that is missing in the expression, and in the local values that it reads.
	marks cty.ValueMarks
}

func (e *evaluation) set(name string, r result) {
	e.Inputs[name] = config.Input{Value: r.value, Failed: r.failed, Stale: e.broken}
}

func (e *evaluation) setAll(r result) {
	for _, name := range e.variables {
		e.set(name, r)
	}
}

func (e *evaluation) give(name string, at hcl.Range, r result) {
	if slices.Contains(e.variables, name) {
		e.set(name, r)
		return
	}
	undeclared := errorAt(at, "Value for undeclared variable", "The stack declares no variable named %q.", name)
	undeclared.Severity = hcl.DiagWarning
	e.diags = append(e.diags, undeclared)
}

// inputs takes a plain object item by item, so that an error spoils only its own.
func (e *evaluation) inputs(expr hcl.Expression) {
	pairs, diags := hcl.ExprMap(expr)
	if !diags.HasErrors() && !slices.ContainsFunc(pairs, func(pair hcl.KeyValuePair) bool { return constantKey(pair) == "" }) {
		for _, pair := range pairs {
			e.Places[constantKey(pair)] = e.locate(pair.Key.Range())
			e.give(constantKey(pair), pair.Key.Range(), e.evaluate(pair.Value))
		}
		return
	}
	whole := e.evaluate(expr)
	object, outer := whole.value.Unmark()
	switch {
	case whole.failed || !object.IsKnown():
		e.setAll(result{value: cty.DynamicVal.WithMarks(outer), failed: whole.failed})
	case object.IsNull():
	case !object.Type().IsObjectType() && !object.Type().IsMapType():
		e.diags = append(e.diags, errorAt(expr.Range(), "Invalid inputs", "An object is required, with an attribute for each variable."))
		e.setAll(result{failed: true})
	default:
		for name, value := range object.Elements() {
			e.give(name.AsString(), expr.StartRange(), result{value: value.WithMarks(outer)})
		}
	}
}

func constantKey(pair hcl.KeyValuePair) string {
	key, diags := pair.Key.Value(nil)
	if diags.HasErrors() || len(pair.Key.Variables()) > 0 || key.Type() != cty.String || !key.IsKnown() || key.IsNull() {
		return ""
	}
	return key.AsString()
}

func (e *evaluation) destroy(attribute *hcl.Attribute) {
	if attribute == nil {
		return
	}
	r := e.evaluate(attribute.Expr)
	flag, err := convert.Convert(r.value, cty.Bool)
	switch {
	case r.failed:
	case err != nil || !flag.IsKnown() || flag.IsMarked():
		e.diags = append(e.diags, errorAt(attribute.Expr.Range(), "Invalid value for destroy",
			"It must be true or false, and known without HCP Terraform."))
	default:
		e.Destroy = flag.RawEquals(cty.True)
	}
}

func (e *evaluation) evaluate(expr hcl.Expression) result {
	r := result{value: cty.DynamicVal, marks: cty.ValueMarks{}}
	names := namespace{}
	for _, traversal := range expr.Variables() {
		words, found := e.resolve(traversal)
		r.failed = r.failed || found.failed
		maps.Copy(r.marks, found.marks)
		names.put(words, found.value)
	}
	if r.failed {
		return r
	}
	scope := e.scope.NewChild()
	scope.Variables = names.values()
	value, diags := expr.Value(scope)
	bounded.Withhold(diags) // only the stack's files say which inputs are sensitive
	e.diags = append(e.diags, diags...)
	r.failed = diags.HasErrors()
	if !r.failed {
		r.value = markUnknowns(value, r.marks)
	}
	return r
}

// markUnknowns makes up for the operations of HCL that drop the marks of an unknown.
func markUnknowns(value cty.Value, missing cty.ValueMarks) cty.Value {
	marked, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) { // it returns no error of its own
		if !part.IsKnown() && !part.IsMarked() {
			part = part.WithMarks(missing)
		}
		return part, nil
	})
	return marked
}

// resolve returns what a reference starts with, and the words that name it.
func (e *evaluation) resolve(traversal hcl.Traversal) (words []string, r result) {
	root := traversal.RootName()
	outsider, isOutside := outsiders[root]
	words = []string{root}
	for _, step := range traversal[1:min(len(traversal), 1+max(outsider.labels, 1))] {
		words = append(words, addr.StepName(step))
	}
	name := strings.Join(words, ".")
	switch {
	case root == "local" && len(words) == 2 && e.locals[words[1]] != nil:
		return words, e.local(words[1], traversal.SourceRange())
	case isOutside && e.outside[name]:
		r.marks = cty.NewValueMarks(plan.Gap{Subject: name, Reason: outsider.reason, Remedy: remedy})
		if outsider.sensitive {
			r.marks[marks.Sensitive] = struct{}{}
		}
		r.value = cty.DynamicVal.WithMarks(r.marks)
		return words, r
	case e.lost: // it may be in the file that does not parse
	case root == "local" || isOutside:
		e.diags = append(e.diags, errorAt(traversal.SourceRange(), "Reference to undeclared object",
			"No deployment file declares %s.", name))
	default:
		e.diags = append(e.diags, errorAt(traversal.SourceRange(), "Invalid reference",
			"A deployment has local.NAME, store.TYPE.NAME, identity_token.NAME and upstream_input.NAME, but no %s.", name))
	}
	return nil, result{failed: true}
}

func (e *evaluation) local(name string, usedAt hcl.Range) result {
	r, begun := e.results[name]
	switch {
	case !begun:
		e.results[name] = nil
		r = new(e.evaluate(e.locals[name].Expr))
		e.results[name] = r
	case r == nil:
		e.diags = append(e.diags, errorAt(usedAt, "Cycle", "local.%s depends on itself.", name))
		return result{failed: true}
	}
	return *r
}

// A namespace holds values, or namespaces, by name.
type namespace map[string]any

func (n namespace) put(words []string, value cty.Value) {
	switch len(words) {
	case 0:
	case 1:
		n[words[0]] = value
	default:
		if n[words[0]] == nil {
			n[words[0]] = namespace{}
		}
		n[words[0]].(namespace).put(words[1:], value)
	}
}

func (n namespace) values() map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, member := range n {
		switch member := member.(type) {
		case namespace:
			values[name] = cty.ObjectVal(member.values())
		case cty.Value:
			values[name] = member
		}
	}
	return values
}
