package bounded

// planls is built with the HCL of the pinned Terraform. This file makes an expression evaluate as it
// does under the HCL of another release. Only the language's own marks are ever dropped.

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/model/dialect"
	"planls/internal/model/marks"
)

// Backdate makes the expressions below a node that has just been parsed follow a dialect's release.
func Backdate(root hclsyntax.Node, d dialect.Dialect) {
	operators := datedOperators[operatorRules{d.Accepts(dialect.ShortCircuit), d.Has(dialect.ShallowNullTest), d.Has(dialect.Refinements)}]
	keepsMarks := d.Has(dialect.ConditionalMarks)
	if len(operators) == 0 && keepsMarks {
		return
	}
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if e, ok := node.(*hclsyntax.BinaryOpExpr); ok && operators[e.Op] != nil {
			e.Op = operators[e.Op]
		}
		for _, slot := range slotsOf(node) {
			if !keepsMarks && losesMarks(*slot) {
				*slot = &Dated{hclsyntax.ParenthesesExpr{Expression: *slot, SrcRange: (*slot).Range()}, d.Has(dialect.Refinements)}
			}
		}
		return nil
	})
}

// BackdateExpression is Backdate for an expression by itself.
func BackdateExpression(expr hclsyntax.Expression, d dialect.Dialect) hclsyntax.Expression {
	holder := &hclsyntax.ParenthesesExpr{Expression: expr}
	Backdate(holder, d)
	return holder.Expression
}

// losesMarks reports whether an expression is of a kind that used to keep fewer marks.
func losesMarks(expr hclsyntax.Expression) bool {
	switch e := expr.(type) {
	case *hclsyntax.BinaryOpExpr:
		return e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual
	case *hclsyntax.ConditionalExpr, *hclsyntax.SplatExpr, *Loop:
		return true
	default:
		return false
	}
}

// A Dated is its Expression under a release without [dialect.ConditionalMarks].
type Dated struct {
	hclsyntax.ParenthesesExpr
	refines bool
}

// StartRange is that of the expression.
func (e *Dated) StartRange() hcl.Range { return e.Expression.StartRange() }

// Value evaluates the expression. A result that is unknown is not sensitive.
func (e *Dated) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if choice, ok := e.Expression.(*hclsyntax.ConditionalExpr); ok {
		return e.choose(*choice, ctx)
	}
	value, diags := e.Expression.Value(ctx)
	if !value.IsKnown() {
		value = marks.WithoutSecrecy(value)
	}
	return value, diags
}

// choose evaluates a conditional, whose result is as sensitive as the part that it picks.
func (e *Dated) choose(choice hclsyntax.ConditionalExpr, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	test, yes, no := precompute(choice.Condition, ctx), precompute(choice.TrueResult, ctx), precompute(choice.FalseResult, ctx)
	choice.Condition, choice.TrueResult, choice.FalseResult = test, yes, no
	if !test.value.IsKnown() {
		if !e.refines { // nothing at all is known of the result but its type
			yes.value, no.value = withoutContent(yes.value), withoutContent(no.value)
			test.value = marks.WithoutSecrecy(test.value)
		}
		return choice.Value(ctx)
	}
	test.value = marks.WithoutSecrecy(test.value)
	if plain, _ := test.value.Unmark(); plain.RawEquals(cty.True) || plain.RawEquals(cty.StringVal("true")) {
		no.value = marks.WithoutSecrecy(no.value)
	} else {
		yes.value = marks.WithoutSecrecy(yes.value)
	}
	return choice.Value(ctx)
}

func withoutContent(v cty.Value) cty.Value {
	if v.Type() == cty.DynamicPseudoType {
		return marks.WithoutSecrecy(v)
	}
	return marks.WithoutSecrecy(cty.UnknownVal(v.Type()).WithSameMarks(v))
}

// An evaluated stands for an expression whose value has been found already.
type evaluated struct {
	hclsyntax.Expression
	value cty.Value
	diags hcl.Diagnostics
}

func precompute(expr hclsyntax.Expression, ctx *hcl.EvalContext) *evaluated {
	value, diags := expr.Value(ctx)
	return &evaluated{expr, value, diags}
}

func (e *evaluated) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) { return e.value, e.diags }

// Unrefined returns an unknown value without what is known of its range, and any other as it is.
func Unrefined(v cty.Value) cty.Value {
	if v.IsKnown() {
		return v
	}
	return cty.UnknownVal(v.Type()).WithSameMarks(v)
}

type operatorRules struct{ shortCircuit, shallowNullTest, refinements bool }

// datedOperators holds, for each set of rules, the operators that differ from HCL's. An operator is
// compared by its address, so there is one of each.
var datedOperators = func() map[operatorRules]map[*hclsyntax.Operation]*hclsyntax.Operation {
	all := map[operatorRules]map[*hclsyntax.Operation]*hclsyntax.Operation{}
	for bits := range 8 {
		rules := operatorRules{bits&1 != 0, bits&2 != 0, bits&4 != 0}
		all[rules] = rules.operators()
	}
	return all
}()

func (r operatorRules) operators() map[*hclsyntax.Operation]*hclsyntax.Operation {
	operators := map[*hclsyntax.Operation]*hclsyntax.Operation{}
	if !r.shortCircuit {
		for _, op := range []*hclsyntax.Operation{hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr} {
			operators[op] = &hclsyntax.Operation{Impl: op.Impl, Type: op.Type}
		}
	}
	var comparisons []*hclsyntax.Operation
	if r.shallowNullTest || !r.refinements {
		comparisons = append(comparisons, hclsyntax.OpEqual, hclsyntax.OpNotEqual)
	}
	if !r.refinements {
		comparisons = append(comparisons,
			hclsyntax.OpLessThan, hclsyntax.OpLessThanOrEqual, hclsyntax.OpGreaterThan, hclsyntax.OpGreaterThanOrEqual)
	}
	for _, op := range comparisons {
		operators[op] = around(op, func(args []cty.Value) (cty.Value, error) { return r.compare(op, args[0], args[1]) })
	}
	return operators
}

func (r operatorRules) compare(op *hclsyntax.Operation, a, b cty.Value) (cty.Value, error) {
	if !r.refinements {
		a, b = Unrefined(a), Unrefined(b)
	}
	result, err := op.Impl.Call([]cty.Value{a, b})
	if err == nil && r.shallowNullTest && a.IsNull() != b.IsNull() {
		result = marks.WithoutSecrecy(result) // HCL puts back the marks of each operand as a whole
	}
	return result, err
}

// around returns an operator like op, whose operands go unchecked to compute.
func around(op *hclsyntax.Operation, compute func(args []cty.Value) (cty.Value, error)) *hclsyntax.Operation {
	params := op.Impl.Params()
	for i := range params { // the original deals with all of these
		p := &params[i]
		p.AllowNull, p.AllowUnknown, p.AllowDynamicType, p.AllowMarked = true, true, true, true
	}
	return &hclsyntax.Operation{Type: op.Type, Impl: function.New(&function.Spec{
		Params: params,
		Type:   function.StaticReturnType(op.Type),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return compute(args) },
	})}
}

// Original returns the operator of HCL's that op stands for.
func Original(op *hclsyntax.Operation) *hclsyntax.Operation {
	for _, operators := range datedOperators {
		for original, dated := range operators {
			if dated == op {
				return original
			}
		}
	}
	return op
}
