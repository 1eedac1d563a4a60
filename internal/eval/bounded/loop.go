package bounded

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	// maxSteps is how many elements a loop may visit, with all the loops inside it.
	maxSteps = 5_000_000
	// maxProduct refuses at once the nests that would take seconds to reach maxSteps. It is far higher,
	// since a condition may spare most of the inner loops.
	maxProduct = 1e9
)

var (
	errManySteps = overLimit("for expressions would visit more than %d elements", maxSteps)
	errStopped   = overLimit("the evaluation was stopped")
)

// A Loop is a for expression or directive, which is its Expression, within the limits.
type Loop struct{ hclsyntax.ParenthesesExpr }

// A budget is shared by one evaluation of an outermost loop and the loops inside it.
type budget struct {
	steps int
	// product multiplies the lengths of the loops that are under way.
	product float64
	stop    func() bool
	err     error
}

// HCL hands an expression nothing but its scope, so these travel there, under names that are no identifiers.
const (
	budgetName = "<budget>"
	stopName   = "<stop>"
)

var (
	budgetType = cty.Capsule("budget", reflect.TypeFor[budget]())
	stopType   = cty.Capsule("stop", reflect.TypeFor[func() bool]())
)

// StopWhen returns the variables of a scope below which a loop fails as soon as stop reports true.
// Nothing that is evaluated from then on means anything.
func StopWhen(stop func() bool) map[string]cty.Value {
	return map[string]cty.Value{stopName: cty.CapsuleVal(stopType, &stop)}
}

func lookUp[T any](ctx *hcl.EvalContext, name string) *T {
	for ; ctx != nil; ctx = ctx.Parent() {
		if v, ok := ctx.Variables[name]; ok {
			return v.EncapsulatedValue().(*T)
		}
	}
	return nil
}

// Value evaluates the loop. A refusal anywhere inside is the only diagnostic of the outermost.
func (l *Loop) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	original, ok := l.Expression.(*hclsyntax.ForExpr)
	if !ok { // the caller has put something in its place
		return l.Expression.Value(ctx)
	}
	collection, diags := original.CollExpr.Value(ctx)
	b := lookUp[budget](ctx, budgetName)
	if b == nil {
		b = &budget{product: 1}
		if stop := lookUp[func() bool](ctx, stopName); stop != nil {
			b.stop = *stop
		}
		ctx = ctx.NewChild()
		ctx.Variables = map[string]cty.Value{budgetName: cty.CapsuleVal(budgetType, b)}
	}
	defer func(around float64) { b.product = around }(b.product)
	b.enter(lengthOf(collection))
	if b.err == nil {
		loop, built := *original, &size{}
		loop.CollExpr = &hclsyntax.LiteralValueExpr{Val: collection, SrcRange: original.CollExpr.Range()}
		loop.KeyExpr, loop.ValExpr, loop.CondExpr = b.step(loop.KeyExpr, built), b.step(loop.ValExpr, built), b.step(loop.CondExpr, nil)
		if value, more := loop.Value(ctx); b.err == nil {
			if IsSecret(collection) || IsSecret(value) { // the latter has the marks of the keys
				Withhold(more)
			}
			return value, append(diags, more...)
		}
	}
	return cty.DynamicVal, hcl.Diagnostics{Refusal(b.err, l.SrcRange.Ptr())}
}

// StartRange is that of the for expression.
func (l *Loop) StartRange() hcl.Range { return l.Expression.StartRange() }

func lengthOf(collection cty.Value) int {
	if v, _ := collection.Unmark(); v.IsKnown() && !v.IsNull() && v.CanIterateElements() {
		return v.LengthInt()
	}
	return 1
}

func (b *budget) enter(length int) {
	b.steps += length
	b.product *= float64(max(length, 1))
	if b.err == nil && (b.steps > maxSteps || b.product >= maxProduct) {
		b.err = errManySteps
	}
}

// A step is a part of a loop that is evaluated for each element. It does nothing once the budget is spent.
type step struct {
	hclsyntax.Expression
	budget *budget
	// built measures what the loop has made so far. It is nil for a condition.
	built *size
}

func (b *budget) step(expr hclsyntax.Expression, built *size) hclsyntax.Expression {
	if expr == nil {
		return nil
	}
	return &step{expr, b, built}
}

func (s *step) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	b := s.budget
	if b.err == nil && b.stop != nil && b.stop() {
		b.err = errStopped
	}
	if b.err != nil {
		return cty.DynamicVal, nil
	}
	value, diags := s.Expression.Value(ctx)
	if b.err == nil && s.built != nil {
		b.err = s.built.add(value)
	}
	return value, diags
}
