package bounded

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// guard puts the limits on evaluation into a tree that has just been parsed. It refuses only a literal
// number that is too long.
func guard(root hclsyntax.Node) hcl.Diagnostics {
	return hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		for _, slot := range slotsOf(node) {
			if loop, ok := (*slot).(*hclsyntax.ForExpr); ok {
				*slot = &Loop{hclsyntax.ParenthesesExpr{Expression: loop, SrcRange: loop.SrcRange}}
			}
		}
		switch e := node.(type) {
		case *hclsyntax.LiteralValueExpr:
			return checkLiteral(e.Val, e.SrcRange)
		case *hclsyntax.ScopeTraversalExpr:
			return checkIndexes(e.Traversal)
		case *hclsyntax.RelativeTraversalExpr:
			return checkIndexes(e.Traversal)
		case *hclsyntax.UnaryOpExpr:
			e.Op = checked(e.Op)
		case *hclsyntax.BinaryOpExpr:
			e.Op = checked(e.Op)
		}
		return nil
	})
}

type slots = []*hclsyntax.Expression

// slotsOf returns the places in a node that hold an expression, some of which may be nil.
func slotsOf(node hclsyntax.Node) slots {
	switch e := node.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return slots{&e.Source}
	case *hclsyntax.UnaryOpExpr:
		return slots{&e.Val}
	case *hclsyntax.BinaryOpExpr:
		return slots{&e.LHS, &e.RHS}
	case *hclsyntax.Attribute:
		return slots{&e.Expr}
	case *hclsyntax.ParenthesesExpr:
		return slots{&e.Expression}
	case *hclsyntax.ConditionalExpr:
		return slots{&e.Condition, &e.TrueResult, &e.FalseResult}
	case *hclsyntax.IndexExpr:
		return slots{&e.Collection, &e.Key}
	case *hclsyntax.SplatExpr:
		return slots{&e.Source}
	case *hclsyntax.ForExpr:
		return slots{&e.CollExpr, &e.KeyExpr, &e.ValExpr, &e.CondExpr}
	case *hclsyntax.FunctionCallExpr:
		return slotsIn(e.Args)
	case *hclsyntax.TupleConsExpr:
		return slotsIn(e.Exprs)
	case *hclsyntax.ObjectConsExpr:
		all := make(slots, len(e.Items))
		for i := range e.Items {
			all[i] = &e.Items[i].ValueExpr
		}
		return all
	case *hclsyntax.ObjectConsKeyExpr:
		return slots{&e.Wrapped}
	case *hclsyntax.TemplateExpr:
		return slotsIn(e.Parts)
	case *hclsyntax.TemplateWrapExpr:
		return slots{&e.Wrapped}
	case *hclsyntax.TemplateJoinExpr:
		return slots{&e.Tuple}
	default:
		return nil
	}
}

func slotsIn(exprs []hclsyntax.Expression) slots {
	all := make(slots, len(exprs))
	for i := range exprs {
		all[i] = &exprs[i]
	}
	return all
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
		all[op] = around(op, func(args []cty.Value) (cty.Value, error) {
			result, err := op.Impl.Call(args)
			if err != nil {
				return cty.NilVal, err
			}
			return result, CheckNumber(result)
		})
	}
	return all
}()

func checked(op *hclsyntax.Operation) *hclsyntax.Operation {
	if replacement := arithmetic[op]; replacement != nil {
		return replacement
	}
	return op
}
