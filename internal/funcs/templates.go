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

	"planls/internal/dialect"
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
	case s.depth == 0 || s.Dialect == dialect.OpenTofu:
		return nil
	case strings.HasPrefix(name, "template"):
		return fmt.Errorf("cannot call %s recursively: Terraform limits templates to one level", name)
	case s.inString && strings.HasPrefix(name, "file"):
		return fmt.Errorf("cannot call %s from a templatestring template, which may not read files", name)
	default:
		return nil
	}
}

func (s *site) templateFile() builtin {
	return builtin{discreet: true, plain: function.New(&function.Spec{
		Params: []function.Parameter{
			{Name: "path", Type: cty.String, AllowMarked: true, AllowUnknown: true},
			{Name: "vars", Type: cty.DynamicPseudoType, AllowMarked: true, AllowUnknown: true},
		},
		Type: anyResult,
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return s.render(args[0], args[1], false)
		},
	})}
}

func (s *site) templateString() builtin {
	if s.Dialect == dialect.OpenTofu {
		return builtin{discreet: true, plain: function.New(&function.Spec{
			Params: []function.Parameter{
				{Name: "data", Type: cty.String, AllowMarked: true},
				{Name: "vars", Type: cty.DynamicPseudoType, AllowMarked: true},
			},
			Type: anyResult,
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return s.render(args[0], args[1], true) },
		})}
	}
	params := []function.Parameter{{Name: "template", Type: referenceType}, {Name: "vars", Type: cty.DynamicPseudoType, AllowMarked: true}}
	return builtin{discreet: true, plain: returning(cty.String, params, func(args []cty.Value) (cty.Value, error) {
		template := decoded[reference](args[0])
		switch {
		case !template.direct:
			return cty.NilVal, function.NewArgErrorf(0, "must be a direct reference to a string that is defined elsewhere, such as a local value")
		case template.value.IsNull() || template.value.IsKnown() && template.value.Type() != cty.String:
			return cty.NilVal, function.NewArgErrorf(0, "a string is required")
		}
		result, err := s.render(template.value, args[1], true)
		if err != nil {
			return cty.NilVal, err
		}
		if result, err = convert.Convert(result, cty.String); err != nil || result.IsNull() {
			return cty.NilVal, errors.New("the template must produce a string")
		}
		return result, nil
	})}
}

// A reference is the first argument of Terraform's templatestring, which cares how it was written.
type reference struct {
	value  cty.Value
	direct bool
}

var referenceType = decodedType("reference", func(expr hcl.Expression, scope *hcl.EvalContext) (reference, hcl.Diagnostics) {
	if !isReference(expr) {
		return reference{}, nil
	}
	v, diags := expr.Value(scope)
	return reference{v, true}, diags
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

// render evaluates a template that is given as text if inline, and by its path otherwise.
func (s *site) render(template, vars cty.Value, inline bool) (cty.Value, error) {
	plainTemplate, templateMarks := template.Unmark()
	plainVars, varMarks := vars.UnmarkDeep()
	if !template.IsKnown() || !vars.IsKnown() {
		return cty.DynamicVal.WithMarks(templateMarks, varMarks), nil
	}
	expr, err := s.parse(plainTemplate.AsString(), inline)
	var result cty.Value
	if err == nil {
		result, err = s.evaluate(expr, plainVars, inline, holdsSecret(vars))
	}
	switch {
	case err == nil:
		return result.WithMarks(templateMarks, varMarks), nil
	case holdsSecret(template):
		return cty.NilVal, builtin{}.presentable(err, []cty.Value{template})
	default:
		return cty.NilVal, err
	}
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
	expr, diags := hclsyntax.ParseTemplate([]byte(text), name, hcl.InitialPos)
	switch {
	case !diags.HasErrors():
		return expr, nil
	case inline && s.Dialect == dialect.Terraform:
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
	if *inner.renders++; *inner.renders > maxRenders {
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
	// The variables have lost their marks, so the functions in the template could not be discreet.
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
			return nil, fmt.Errorf("vars map does not contain key %q, referenced at %s", use.RootName(), use[0].SourceRange())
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
