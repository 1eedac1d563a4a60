package engine

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
)

// An expression such as element(aws_subnet.a[*].id, count.index) costs each of n instances a splat
// over n others. So the instances of a block within one module instance share a copy of its syntax,
// in which each part that is the same for all of them is evaluated once.

// minSharing is the fewest instances for which making that copy pays.
const minSharing = 4

// A hoister makes such a copy. It holds, by the offset at which they start, the references that read
// the same for every instance. A name that it lacks may be bound by a for expression or a dynamic block.
type hoister map[int]bool

func newHoister(refs []*config.Ref) hoister {
	h := hoister{}
	shared, _ := byInstance(refs)
	for _, ref := range shared {
		h[ref.Range.Start.Byte] = ref.Kind.IsDeclared()
	}
	return h
}

// sharedBody returns a function that gives a resource's body, the same copy each time.
func sharedBody(decl *config.Resource, instances int) func() hcl.Body {
	return sync.OnceValue(func() hcl.Body {
		if native, ok := decl.Body.(*hclsyntax.Body); ok && instances >= minSharing {
			return newHoister(decl.Refs).body(native)
		}
		return decl.Body
	})
}

// sharedExpr is sharedBody for an argument of a module.
func sharedExpr(expr *config.Expr) func() *config.Expr {
	return sync.OnceValue(func() *config.Expr {
		if native, ok := expr.Expression.(hclsyntax.Expression); ok {
			return &config.Expr{Expression: newHoister(expr.Refs).expr(native), Refs: expr.Refs}
		}
		return expr
	})
}

// canShare reports whether the cell's scope is like that of others. Gaps give it marks of its own.
func (v *eval) canShare() bool { return len(v.reading.gaps) == 0 }

func (h hoister) body(original *hclsyntax.Body) *hclsyntax.Body {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: original.SrcRange, EndRange: original.EndRange}
	for name, attr := range original.Attributes {
		body.Attributes[name] = changed(attr, func(a *hclsyntax.Attribute) { a.Expr = h.expr(a.Expr) })
	}
	for _, block := range original.Blocks {
		body.Blocks = append(body.Blocks, changed(block, func(b *hclsyntax.Block) { b.Body = h.body(b.Body) }))
	}
	return body
}

// changed returns a shallow copy with a change made to it.
func changed[T any](original *T, change func(*T)) *T {
	duplicate := *original
	change(&duplicate)
	return &duplicate
}

func (h hoister) exprs(original []hclsyntax.Expression) []hclsyntax.Expression {
	exprs := make([]hclsyntax.Expression, len(original))
	for i, expr := range original {
		exprs[i] = h.expr(expr)
	}
	return exprs
}

func (h hoister) expr(original hclsyntax.Expression) hclsyntax.Expression {
	if _, plain := original.(*hclsyntax.ScopeTraversalExpr); plain || original == nil {
		return original
	}
	switch names := original.Variables(); {
	case len(names) == 0:
		return original
	case !slices.ContainsFunc(names, func(name hcl.Traversal) bool { return !h[name.SourceRange().Start.Byte] }) && isPure(original):
		return &hoisted{ParenthesesExpr: hclsyntax.ParenthesesExpr{Expression: original, SrcRange: original.Range()}}
	}
	switch e := original.(type) {
	case *hclsyntax.FunctionCallExpr:
		args := h.exprs(e.Args)
		if strings.TrimPrefix(e.Name, "core::") == "templatestring" && len(args) > 0 { // it looks at how its template is written
			args[0] = e.Args[0]
		}
		return changed(e, func(e *hclsyntax.FunctionCallExpr) { e.Args = args })
	case *hclsyntax.IndexExpr:
		return changed(e, func(e *hclsyntax.IndexExpr) {
			e.Collection = h.expr(e.Collection)
			e.Key = h.expr(e.Key)
		})
	case *hclsyntax.RelativeTraversalExpr:
		return changed(e, func(e *hclsyntax.RelativeTraversalExpr) { e.Source = h.expr(e.Source) })
	case *hclsyntax.SplatExpr:
		return changed(e, func(e *hclsyntax.SplatExpr) { e.Source = h.expr(e.Source) })
	case *hclsyntax.ParenthesesExpr:
		return changed(e, func(e *hclsyntax.ParenthesesExpr) { e.Expression = h.expr(e.Expression) })
	case *hclsyntax.UnaryOpExpr:
		return changed(e, func(e *hclsyntax.UnaryOpExpr) { e.Val = h.expr(e.Val) })
	case *hclsyntax.BinaryOpExpr:
		return changed(e, func(e *hclsyntax.BinaryOpExpr) {
			e.LHS = h.expr(e.LHS)
			e.RHS = h.expr(e.RHS)
		})
	case *hclsyntax.ConditionalExpr:
		return changed(e, func(e *hclsyntax.ConditionalExpr) {
			e.Condition = h.expr(e.Condition)
			e.TrueResult = h.expr(e.TrueResult)
			e.FalseResult = h.expr(e.FalseResult)
		})
	case *bounded.Loop:
		return changed(e, func(e *bounded.Loop) { e.Expression = h.expr(e.Expression) })
	case *bounded.Dated:
		return changed(e, func(e *bounded.Dated) { e.Expression = h.expr(e.Expression) })
	case *hclsyntax.ForExpr:
		return changed(e, func(e *hclsyntax.ForExpr) {
			e.CollExpr = h.expr(e.CollExpr)
			e.KeyExpr = h.expr(e.KeyExpr)
			e.ValExpr = h.expr(e.ValExpr)
			e.CondExpr = h.expr(e.CondExpr)
		})
	case *hclsyntax.TupleConsExpr:
		return changed(e, func(e *hclsyntax.TupleConsExpr) { e.Exprs = h.exprs(e.Exprs) })
	case *hclsyntax.TemplateExpr:
		return changed(e, func(e *hclsyntax.TemplateExpr) { e.Parts = h.exprs(e.Parts) })
	case *hclsyntax.TemplateWrapExpr:
		return changed(e, func(e *hclsyntax.TemplateWrapExpr) { e.Wrapped = h.expr(e.Wrapped) })
	case *hclsyntax.ObjectConsExpr:
		return changed(e, func(e *hclsyntax.ObjectConsExpr) {
			e.Items = slices.Clone(e.Items)
			for i := range e.Items {
				e.Items[i].ValueExpr = h.expr(e.Items[i].ValueExpr)
			}
		})
	default:
		return original
	}
}

// isPure reports whether an expression calls nothing that a cell has to take note of.
func isPure(expr hclsyntax.Expression) bool {
	pure := true
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok &&
			(funcs.NeedsHost(call.Name) || strings.HasPrefix(call.Name, "provider::")) {
			pure = false
		}
		return nil
	})
	return pure
}

// A hoisted is an expression that is evaluated in the first scope that asks for it.
type hoisted struct {
	hclsyntax.ParenthesesExpr

	mu    sync.Mutex
	value cty.Value
	diags hcl.Diagnostics
}

// Value gives each caller diagnostics of its own, since HCL adds to them on the way up.
func (h *hoisted) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.value == cty.NilVal {
		h.value, h.diags = h.Expression.Value(ctx)
		// A splat or a for expression repeats one mistake for each element.
		h.diags = slices.CompactFunc(h.diags, func(a, b *hcl.Diagnostic) bool { return a.Error() == b.Error() })
	}
	var diags hcl.Diagnostics
	for _, diag := range h.diags {
		diags = append(diags, new(*diag))
	}
	return h.value, diags
}

// UnwrapExpression lets HCL see the syntax, as it must for the labels of a dynamic block.
func (h *hoisted) UnwrapExpression() hcl.Expression { return h.Expression }
