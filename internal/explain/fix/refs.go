package fix

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
)

// A use is a reference in a file, with the syntax around it.
type use struct {
	*config.Ref
	expr *hclsyntax.ScopeTraversalExpr
	// top is the top-level block, and attr the innermost argument, that hold the reference.
	top  *hclsyntax.Block
	attr *hclsyntax.Attribute
	// parent is the node directly around expr.
	parent hclsyntax.Node
}

// uses lists the references in a file, but not the names that for expressions bind, nor those in
// arguments that hold other things.
func (s *syntax) uses() []use {
	var all []use
	for _, top := range s.body.Blocks {
		w := &useFinder{syntax: s, top: top}
		_ = hclsyntax.Walk(top.Body, w) // it reports nothing
		all = append(all, w.found...)
	}
	slices.SortFunc(all, func(a, b use) int { return a.Range.Start.Byte - b.Range.Start.Byte })
	return all
}

type useFinder struct {
	*syntax
	top   *hclsyntax.Block
	stack []hclsyntax.Node
	attr  *hclsyntax.Attribute
	// free holds the offsets of the references in attr that no for expression binds.
	free  map[int]bool
	found []use
}

func (w *useFinder) Enter(node hclsyntax.Node) hcl.Diagnostics {
	switch node := node.(type) {
	case *hclsyntax.Attribute:
		w.attr, w.free = node, map[int]bool{}
		if !w.namesOtherThings(node) {
			for _, traversal := range node.Expr.Variables() {
				w.free[traversal.SourceRange().Start.Byte] = true
			}
		}
	case *hclsyntax.TemplateExpr:
		if (w.attr.Name == "depends_on" || w.attr.Name == "replace_triggered_by") && node.IsStringLiteral() {
			w.noteQuoted(node)
		}
	case *hclsyntax.ScopeTraversalExpr:
		if ref := config.RefOf(node.Traversal); ref != nil && w.free[node.SrcRange.Start.Byte] {
			w.found = append(w.found, use{ref, node, w.top, w.attr, w.parent()})
		}
	}
	w.stack = append(w.stack, node)
	return nil
}

// namesOtherThings reports whether an argument lists providers or attributes. The same names are
// ordinary ones for a local value or a module's variable.
func (w *useFinder) namesOtherThings(attr *hclsyntax.Attribute) bool {
	if lifecycle := lifecycleOf(w.top); attr.Name == "ignore_changes" {
		return lifecycle != nil && lifecycle.Body.Attributes[attr.Name] == attr
	}
	meta := "provider"
	if w.top.Type == "module" {
		meta = "providers"
	}
	return w.top.Type != "locals" && w.top.Body.Attributes[meta] == attr
}

// noteQuoted takes a reference in quotes, as Terraform 0.11 required it.
func (w *useFinder) noteQuoted(quoted *hclsyntax.TemplateExpr) {
	inner := quoted.Parts[0].Range()
	parsed, _ := bounded.ParseExpression([]byte(w.text(inner)), inner.Filename, inner.Start)
	if expr, ok := parsed.(*hclsyntax.ScopeTraversalExpr); ok {
		if ref := config.RefOf(expr.Traversal); ref != nil {
			w.found = append(w.found, use{ref, expr, w.top, w.attr, w.parent()})
		}
	}
}

func (w *useFinder) parent() hclsyntax.Node { return w.stack[len(w.stack)-1] }

func (w *useFinder) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.stack = w.stack[:len(w.stack)-1]
	return nil
}

// isHistory reports whether a reference is an address in state, and not a use of a block.
func (u use) isHistory() bool { return u.top.Type == "moved" || u.top.Type == "removed" }
