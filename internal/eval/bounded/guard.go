package bounded

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// guard puts the limits on evaluation into a tree that has just been parsed. It refuses only a literal
// number that is too long.
func guard(root hclsyntax.Node) hcl.Diagnostics {
	return hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.LiteralValueExpr:
			return checkLiteral(e.Val, e.SrcRange)
		case *hclsyntax.ScopeTraversalExpr:
			return checkIndexes(e.Traversal)
		case *hclsyntax.RelativeTraversalExpr:
			wrap(&e.Source)
			return checkIndexes(e.Traversal)
		case *hclsyntax.UnaryOpExpr:
			e.Op = checked(e.Op)
			wrap(&e.Val)
		case *hclsyntax.BinaryOpExpr:
			e.Op = checked(e.Op)
			wrap(&e.LHS, &e.RHS)
		case *hclsyntax.Attribute:
			wrap(&e.Expr)
		case *hclsyntax.ParenthesesExpr:
			wrap(&e.Expression)
		case *hclsyntax.ConditionalExpr:
			wrap(&e.Condition, &e.TrueResult, &e.FalseResult)
		case *hclsyntax.IndexExpr:
			wrap(&e.Collection, &e.Key)
		case *hclsyntax.SplatExpr:
			wrap(&e.Source)
		case *hclsyntax.ForExpr:
			wrap(&e.CollExpr, &e.KeyExpr, &e.ValExpr, &e.CondExpr)
		case *hclsyntax.FunctionCallExpr:
			wrapAll(e.Args)
		case *hclsyntax.TupleConsExpr:
			wrapAll(e.Exprs)
		case *hclsyntax.ObjectConsExpr:
			for i := range e.Items {
				wrap(&e.Items[i].ValueExpr)
			}
		case *hclsyntax.ObjectConsKeyExpr:
			wrap(&e.Wrapped)
		case *hclsyntax.TemplateExpr:
			wrapAll(e.Parts)
		case *hclsyntax.TemplateWrapExpr:
			wrap(&e.Wrapped)
		case *hclsyntax.TemplateJoinExpr:
			wrap(&e.Tuple)
		}
		return nil
	})
}

func wrap(slots ...*hclsyntax.Expression) {
	for _, slot := range slots {
		if loop, ok := (*slot).(*hclsyntax.ForExpr); ok {
			*slot = &Loop{hclsyntax.ParenthesesExpr{Expression: loop, SrcRange: loop.SrcRange}}
		}
	}
}

func wrapAll(exprs []hclsyntax.Expression) {
	for i := range exprs {
		wrap(&exprs[i])
	}
}

func checkLiteral(v cty.Value, at hcl.Range) hcl.Diagnostics {
	if err := CheckNumber(v); err != nil {
		return hcl.Diagnostics{Refusal(err, new(at))}
	}
	return nil
}

func checkIndexes(traversal hcl.Traversal) (diags hcl.Diagnostics) {
	for _, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); ok {
			diags = append(diags, checkLiteral(index.Key, index.SrcRange)...)
		}
	}
	return diags
}

// arithmetic maps each operator that gives a number to one that refuses to give a long one.
var arithmetic = func() map[*hclsyntax.Operation]*hclsyntax.Operation {
	all := map[*hclsyntax.Operation]*hclsyntax.Operation{}
	for _, op := range []*hclsyntax.Operation{
		hclsyntax.OpAdd, hclsyntax.OpSubtract, hclsyntax.OpMultiply, hclsyntax.OpDivide, hclsyntax.OpModulo, hclsyntax.OpNegate,
	} {
		params := op.Impl.Params()
		for i := range params { // the original deals with all of these
			p := &params[i]
			p.AllowNull, p.AllowUnknown, p.AllowDynamicType, p.AllowMarked = true, true, true, true
		}
		all[op] = &hclsyntax.Operation{Type: op.Type, Impl: function.New(&function.Spec{
			Params: params,
			Type:   function.StaticReturnType(op.Type),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				result, err := op.Impl.Call(args)
				if err != nil {
					return cty.NilVal, err
				}
				return result, CheckNumber(result)
			},
		})}
	}
	return all
}()

func checked(op *hclsyntax.Operation) *hclsyntax.Operation {
	if replacement := arithmetic[op]; replacement != nil {
		return replacement
	}
	return op
}
