package symbolic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
)

// maxSteps bounds the elements that one evaluation's loops visit, and the templates that it renders.
// Past it, or past maxTemplates within one another, the result is Changing.
const (
	maxSteps     = 5_000_000
	maxTemplates = 32
)

// A Scope is what the names in an expression mean.
type Scope struct {
	// Lookup returns the symbolic value of a reference, with all its steps.
	Lookup func(hcl.Traversal) cty.Value
	// Functions is a context that has the functions.
	Functions *hcl.EvalContext
	// Stop, if set, ends the loops. The result then means nothing.
	Stop func() bool
}

// Evaluate returns the symbolic value of an expression in either syntax.
func (s Scope) Evaluate(expr hcl.Expression) cty.Value {
	return withinLimits(s.frame().value(expr))
}

func (s Scope) frame() frame { return frame{Scope: s, steps: new(int)} }

func withinLimits(v cty.Value) cty.Value {
	if bounded.Check(v) != nil {
		return Changing
	}
	return v
}

// A frame is a scope with the names that loops have bound.
type frame struct {
	Scope
	bound *binding
	// loops and templates count those around the expression.
	loops, templates int
	steps            *int
}

// A binding's name is a string, or the *hclsyntax.AnonSymbolExpr of a splat.
type binding struct {
	outer *binding
	name  any
	value cty.Value
}

func (f frame) with(name any, value cty.Value) frame {
	f.bound = &binding{f.bound, name, value}
	return f
}

func (f frame) find(name any) (cty.Value, bool) {
	for b := f.bound; b != nil; b = b.outer {
		if b.name == name {
			return b.value, true
		}
	}
	return cty.NilVal, false
}

// step counts one piece of work, and reports whether it may be done.
func (f frame) step() bool {
	*f.steps++
	return *f.steps <= maxSteps && (f.Stop == nil || !f.Stop())
}

func (f frame) value(expr hcl.Expression) cty.Value {
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return Of(e.Val)
	case *hclsyntax.ParenthesesExpr:
		return f.value(e.Expression)
	case *bounded.Dated:
		return f.value(e.Expression)
	case *bounded.Loop:
		return f.value(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return f.value(e.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		if v, ok := f.find(e.Traversal.RootName()); ok {
			return Traverse(v, e.Traversal[1:])
		}
		return f.Lookup(e.Traversal)
	case *hclsyntax.AnonSymbolExpr:
		v, _ := f.find(e)
		return v
	case *hclsyntax.RelativeTraversalExpr:
		return Traverse(f.value(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return Index(f.value(e.Collection), f.value(e.Key))
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(e.Wrapped); name != "" && !e.ForceNonLiteral {
			return cty.StringVal(name)
		}
		return f.value(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return concatenate(values(f, e.Parts))
	case *hclsyntax.TemplateJoinExpr:
		parts := f.value(e.Tuple)
		if !hasKnownKeys(parts) {
			return concatenate([]cty.Value{parts})
		}
		return concatenate(parts.AsValueSlice())
	case *hclsyntax.UnaryOpExpr:
		return f.apply(fmt.Sprintf("%p", e.Op), []cty.Value{f.value(e.Val)}, func(x []hclsyntax.Expression) hcl.Expression {
			return &hclsyntax.UnaryOpExpr{Op: e.Op, Val: x[0]}
		})
	case *hclsyntax.BinaryOpExpr:
		return f.binary(e)
	case *hclsyntax.ConditionalExpr:
		return f.conditional(e)
	case *hclsyntax.ForExpr:
		return f.loop(e)
	case *hclsyntax.SplatExpr:
		return f.splat(e)
	case *hclsyntax.FunctionCallExpr:
		return f.call(e)
	default:
		return f.constructor(expr)
	}
}

func values[E hcl.Expression](f frame, exprs []E) []cty.Value {
	all := make([]cty.Value, len(exprs))
	for i, expr := range exprs {
		all[i] = f.value(expr)
	}
	return all
}

// constructor evaluates a tuple or an object, or any expression of the JSON syntax.
func (f frame) constructor(expr hcl.Expression) cty.Value {
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		return tuple(values(f, items))
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		attrs := make(map[string]cty.Value, len(pairs))
		for _, pair := range pairs {
			key, ok := textOf(f.value(pair.Key))
			value := f.value(pair.Value)
			if !ok || isFailed(value) {
				return Failed
			}
			attrs[key] = value
		}
		return cty.ObjectVal(attrs)
	}
	literal, diags := expr.Value(nil) // without a context, JSON gives a template as it is written
	switch {
	case diags.HasErrors() || !literal.IsKnown():
		return Failed
	case isText(literal):
		return f.template(literal.AsString())
	default:
		return literal
	}
}

func (f frame) template(text string) cty.Value {
	f.templates++
	if f.templates > maxTemplates || !f.step() {
		return Changing
	}
	expr, diags := bounded.ParseTemplate([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return Failed
	}
	return withinLimits(f.value(expr))
}

func tuple(elements []cty.Value) cty.Value {
	if slices.ContainsFunc(elements, isFailed) {
		return Failed
	}
	return cty.TupleVal(elements)
}

// textOf converts a primitive value to text.
func textOf(v cty.Value) (string, bool) {
	text, err := convert.Convert(v, cty.String)
	if err != nil || text.IsNull() || isFailed(text) {
		return "", false
	}
	return text.AsString(), true
}

func concatenate(parts []cty.Value) cty.Value {
	if bounded.Check(cty.TupleVal(parts)) != nil {
		return Changing
	}
	var out strings.Builder
	for _, part := range parts {
		text, ok := textOf(part)
		if !ok {
			return Failed
		}
		out.WriteString(text)
	}
	return cty.StringVal(out.String())
}

// run has HCL evaluate the expression that build makes of some values.
func (f frame) run(operands []cty.Value, build func([]hclsyntax.Expression) hcl.Expression) (cty.Value, bool) {
	literals := make([]hclsyntax.Expression, len(operands))
	for i, operand := range operands {
		literals[i] = &hclsyntax.LiteralValueExpr{Val: operand}
	}
	v, diags := bounded.Evaluate(build(literals), f.Functions)
	return v, !diags.HasErrors()
}

// apply has HCL work out all that it can with unknowns for the symbols. What it cannot becomes a new symbol.
func (f frame) apply(operation string, operands []cty.Value, build func([]hclsyntax.Expression) hcl.Expression) cty.Value {
	if slices.ContainsFunc(operands, isFailed) {
		return Failed
	}
	unknowns := make([]cty.Value, len(operands))
	for i, operand := range operands {
		unknowns[i] = toUnknowns(operand)
	}
	v, ok := f.run(unknowns, build)
	if !ok && !slices.ContainsFunc(operands, HasSymbols) {
		return Failed
	}
	if ok && v.IsWhollyKnown() {
		return Of(v)
	}
	whole := Symbol(operation, operands...)
	if !ok {
		return whole
	}
	return Replace(v, func(at cty.Path, _ cty.Value) cty.Value { return At(whole, at) })
}

func (f frame) binary(e *hclsyntax.BinaryOpExpr) cty.Value {
	operands := []cty.Value{f.value(e.LHS), f.value(e.RHS)}
	if op := bounded.Original(e.Op); op == hclsyntax.OpLogicalAnd || op == hclsyntax.OpLogicalOr {
		for i, operand := range operands {
			if isFailed(operand) { // the other may decide alone
				operands[i] = Symbol("error")
			}
		}
	}
	return f.apply(fmt.Sprintf("%p", e.Op), operands, func(x []hclsyntax.Expression) hcl.Expression {
		return &hclsyntax.BinaryOpExpr{LHS: x[0], Op: e.Op, RHS: x[1]}
	})
}

func (f frame) conditional(e *hclsyntax.ConditionalExpr) cty.Value {
	condition, yes, no := f.value(e.Condition), f.value(e.TrueResult), f.value(e.FalseResult)
	if isFailed(condition) {
		return Failed
	}
	if HasSymbols(condition) {
		return symbolLike(patternOfEither(yes, no), "if", condition, yes, no)
	}
	if !HasSymbols(yes) && !HasSymbols(no) { // HCL converts the two to one type
		return f.apply("if", []cty.Value{condition, yes, no}, func(x []hclsyntax.Expression) hcl.Expression {
			return &hclsyntax.ConditionalExpr{Condition: x[0], TrueResult: x[1], FalseResult: x[2]}
		})
	}
	switch holds, err := convert.Convert(condition, cty.Bool); {
	case err != nil || holds.IsNull():
		return Failed
	case holds.True():
		return yes
	default:
		return no
	}
}
