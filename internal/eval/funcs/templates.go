package funcs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/bounded"
	"planls/internal/model/marks"
)

const (
	maxDepth   = 1024   // OpenTofu's own limit on templates within templates
	maxRenders = 20_000 // templates within one outermost template; depth alone allows 2^1024
)

var (
	errTooDeep     = fmt.Errorf("templates call one another more than %d deep, which is the limit of recursion", maxDepth)
	errManyRenders = fmt.Errorf("%w: one template renders more than %d others", ErrLimit, maxRenders)
)

// nesting describes the templates around a call. It is zero outside any.
type nesting struct {
	depth    int
	inString bool // the innermost is a templatestring
	renders  *int // shared by all that the outermost renders, on one goroutine
}

// permits applies Terraform's rules on what a template may call. OpenTofu has none.
func (s *site) permits(name string) error {
	switch {
	case s.depth == 0 || s.Dialect.IsTofu():
		return nil
	case strings.HasPrefix(name, "template"):
		return fmt.Errorf("cannot call %s recursively: Terraform limits templates to one level", name)
	case s.inString && strings.HasPrefix(name, "file"):
		return fmt.Errorf("cannot call %s from a templatestring template, which may not read files", name)
	default:
		return nil
	}
}

// templateFunc defines a function of a template and its variables. It sees their marks and unknowns,
// because the CLIs' four template functions each have their own rule for those.
func templateFunc(first string, ty cty.Type, compute func(template, vars cty.Value) (cty.Value, error)) builtin {
	params := []function.Parameter{unchecked(first, ty), unchecked("vars", cty.DynamicPseudoType)}
	params[0].AllowNull, params[1].AllowNull = false, false
	return builtin{discreet: true, plain: function.New(&function.Spec{
		Params: params,
		Type:   anyResult,
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return compute(args[0], args[1]) },
	})}
}

func (s *site) templateFile() builtin {
	return templateFunc("path", cty.String, func(path, vars cty.Value) (cty.Value, error) {
		plainVars, varMarks := vars.UnmarkDeep()
		switch {
		case path.IsKnown() && vars.IsKnown():
		case s.Dialect.IsTofu():
			return cty.DynamicVal.WithMarks(varMarks), nil
		case vars.Type() == cty.DynamicPseudoType:
			return cty.DynamicVal, nil
		default:
			return cty.DynamicVal.WithMarks(path.Marks(), varMarks), nil
		}
		result, err := s.render(path, plainVars, false, holdsSecret(vars))
		if err != nil {
			return cty.NilVal, err
		}
		if result.IsNull() && s.Dialect.IsTerraform() {
			return cty.NilVal, errors.New("the template must not produce null")
		}
		return result.WithMarks(varMarks), nil
	})
}

func (s *site) templateString() builtin {
	if s.Dialect.IsTofu() {
		return templateFunc("data", cty.String, s.renderString)
	}
	return templateFunc("template", referenceType, s.renderReference)
}

// renderString is OpenTofu's templatestring, in which the variables keep their own marks.
func (s *site) renderString(template, vars cty.Value) (cty.Value, error) {
	if !template.IsKnown() || !vars.IsKnown() {
		return cty.DynamicVal, nil
	}
	if vars.HasMark(marks.Sensitive) || vars.HasMark(marks.Ephemeral) {
		return cty.NilVal, errors.New("OpenTofu fails if vars is sensitive or ephemeral as a whole; mark its elements instead")
	}
	plainVars, _ := vars.Unmark()
	return s.render(template, plainVars, true, holdsSecret(vars))
}

// renderReference is Terraform's templatestring, which always gives a string.
func (s *site) renderReference(capsule, vars cty.Value) (cty.Value, error) {
	template := decoded[reference](capsule)
	plainVars, varMarks := vars.UnmarkDeep()
	foreign := survey(template.value).foreign
	switch {
	case vars.Type() == cty.DynamicPseudoType:
		return cty.DynamicVal.WithMarks(varMarks, foreign), nil
	case !vars.IsKnown() || template.err == nil && !template.value.IsKnown():
		return cty.UnknownVal(cty.String).RefineNotNull().WithMarks(varMarks, foreign), nil
	case template.err != nil:
		return cty.NilVal, function.NewArgError(0, template.err)
	case template.value.IsNull() || template.value.Type() != cty.String:
		return cty.NilVal, function.NewArgErrorf(0, "a string is required")
	}
	result, err := s.render(template.value, plainVars, true, holdsSecret(vars))
	if err != nil {
		return cty.NilVal, err
	}
	if result, err = convert.Convert(result, cty.String); err != nil || result.IsNull() {
		return cty.NilVal, errors.New("the template must produce a string")
	}
	return result.RefineNotNull().WithMarks(varMarks), nil
}

// A reference is the first argument of Terraform's templatestring, which cares how it was written.
type reference struct {
	value cty.Value
	err   error
}

var referenceType = decodedType("reference", func(expr hcl.Expression, scope *hcl.EvalContext) (reference, hcl.Diagnostics) {
	if !isReference(expr) {
		err := errors.New("must be a direct reference to a string that is defined elsewhere, such as a local value")
		return reference{cty.DynamicVal, err}, nil
	}
	v, diags := expr.Value(scope)
	if diags.HasErrors() {
		return reference{v, fmt.Errorf("%s; %s", diags[0].Summary, strings.TrimSuffix(diags[0].Detail, "."))}, nil
	}
	return reference{value: v}, nil
})

func isReference(expr hcl.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return true
	case *hclsyntax.RelativeTraversalExpr:
		return isReference(expr.Source)
	case *hclsyntax.IndexExpr:
		return isReference(expr.Collection)
	default:
		return false
	}
}

// render evaluates a template that is given as text if inline, and by its path otherwise. The result
// has the template's marks. secret says that the variables hold a secret, marked or not.
func (s *site) render(template, vars cty.Value, inline, secret bool) (cty.Value, error) {
	expr, err := s.parse(textOf(template), inline)
	var result cty.Value
	if err == nil {
		result, err = s.evaluate(expr, vars, inline, secret)
	}
	if err != nil {
		return cty.NilVal, withhold(err, []cty.Value{template})
	}
	return result.WithSameMarks(template), nil
}

func (s *site) parse(template string, inline bool) (hcl.Expression, error) {
	name, text := "<template>", template
	if !inline {
		var err error
		name = template
		if text, err = s.readAs(name, asText); err != nil {
			return nil, err
		}
	}
	expr, diags := bounded.ParseTemplate([]byte(text), name, hcl.InitialPos)
	switch {
	case !diags.HasErrors():
		return bounded.BackdateExpression(expr, s.Dialect), nil
	case bounded.Refused(diags) != nil:
		return nil, bounded.Refused(diags)
	case inline && s.Dialect.IsTerraform():
		return nil, function.NewArgError(0, describe(diags, false))
	default:
		return nil, describe(diags, false)
	}
}

func (s *site) evaluate(expr hcl.Expression, vars cty.Value, inline, secret bool) (cty.Value, error) {
	variables, err := templateVariables(expr, vars, secret)
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	inner := &site{s.Host, nesting{s.depth + 1, inline, s.renders}}
	if inner.renders == nil {
		inner.renders = new(int)
	}
	*inner.renders++
	if *inner.renders > maxRenders {
		return cty.NilVal, errManyRenders
	}
	if inner.depth > maxDepth {
		return cty.NilVal, errTooDeep
	}
	scope := (&hcl.EvalContext{Functions: Pure(s.Dialect)}).NewChild()
	scope.Variables, scope.Functions = variables, inner.functions()
	maps.Copy(scope.Functions, s.Extra)

	result, diags := expr.Value(scope)
	if !diags.HasErrors() {
		return result, nil
	}
	// These pass through unchanged, or each level would quote the one below.
	for _, limit := range []error{ErrLimit, errTooDeep} {
		if err := failedCall(diags, limit); err != nil {
			return cty.NilVal, err
		}
	}
	// The functions in the template cannot be discreet about variables that have lost their marks.
	return cty.NilVal, describe(diags, secret)
}

func templateVariables(expr hcl.Expression, vars cty.Value, secret bool) (map[string]cty.Value, error) {
	if !isMapping(vars.Type()) {
		return nil, errors.New("a map or an object is required")
	}
	variables := vars.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if hclsyntax.ValidIdentifier(name) {
			continue
		}
		if secret {
			return nil, errors.New("each key must be a valid identifier")
		}
		return nil, fmt.Errorf("the key %q is not a valid identifier", name)
	}
	for _, use := range expr.Variables() {
		if _, ok := variables[use.RootName()]; !ok {
			return nil, fmt.Errorf("the template is given no variable %q, which it uses at %s", use.RootName(), use[0].SourceRange())
		}
	}
	return variables, nil
}

// describe turns the first of a template's problems into an error that holds on to no value.
func describe(diags hcl.Diagnostics, secret bool) error {
	first := diags[0]
	if secret {
		return fmt.Errorf("%s: %s; %w", first.Subject, first.Summary, errWithheld)
	}
	return fmt.Errorf("%s: %s; %s", first.Subject, first.Summary, strings.TrimSuffix(first.Detail, "."))
}
