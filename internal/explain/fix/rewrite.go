package fix

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
)

// operand returns the list in a form that an index can follow.
func (k *conversion) operand() string {
	switch k.expr.(type) {
	case *hclsyntax.ConditionalExpr, *hclsyntax.SplatExpr, *bounded.Dated:
		return "(" + k.list + ")"
	default:
		return k.list
	}
}

// suffix leads from an element to its name.
func (k *conversion) suffix() string {
	if k.field == "" {
		return ""
	}
	return "." + k.field
}

// rewrite changes the members, and every reference so that it means what it does now. If a.b counts var.list:
//
//	var.list[count.index]  each.value
//	a.b[count.index]       a.b[each.key]
//	any other count.index  index(var.list, each.key)
//	a.b[0]                 a.b[var.list[0]]
//	a.b[*].id              [for item in var.list : a.b[item].id]
func (k *conversion) rewrite() *draft {
	d := k.draft()
	for _, s := range k.files(k.module) {
		for _, b := range s.body.Blocks {
			if !k.members[nameOf(b)] {
				continue
			}
			forEach := "toset(" + k.list + ")"
			if k.field != "" {
				forEach = fmt.Sprintf("{ for item in %s : item.%s => item }", k.list, k.field)
			}
			count := b.Body.Attributes["count"]
			if count == nil { // an override of the block
				continue
			}
			d.replace(s, count.NameRange, "for_each")
			d.replace(s, count.Expr.Range(), forEach)
		}
		for _, u := range s.uses() {
			inMember := k.members[nameOf(u.top)]
			switch {
			case u.isHistory() || inMember && u.attr == u.top.Body.Attributes["count"]:
			case u.Name == "count.index" && inMember:
				k.rewriteIndex(d, s, u)
			case k.members[u.Name]:
				k.rewriteUse(d, s, u, inMember)
			}
		}
	}
	return d
}

// rewriteIndex rewrites count.index within a member.
func (k *conversion) rewriteIndex(d *draft, s *syntax, u use) {
	var collection hclsyntax.Expression
	switch parent := u.parent.(type) {
	case *hclsyntax.IndexExpr:
		if collection = parent.Collection; k.members[s.text(collection.Range())] {
			d.replace(s, u.expr.SrcRange, "each.key")
			return
		}
	case *hclsyntax.FunctionCallExpr:
		if parent.Name == "element" {
			collection = parent.Args[0]
		}
	}
	switch {
	case collection != nil && s.text(collection.Range()) == k.list:
		d.replace(s, u.parent.Range(), "each.value")
	case k.field == "":
		d.replace(s, u.expr.SrcRange, "index("+k.list+", each.key)")
	default:
		d.replace(s, u.expr.SrcRange, "index("+k.operand()+"[*]"+k.suffix()+", each.key)")
	}
}

// rewriteUse rewrites a reference to a member, which was a list and is now a map.
func (k *conversion) rewriteUse(d *draft, s *syntax, u use, inMember bool) {
	static := u.attr.Name == "depends_on" || u.attr.Name == "replace_triggered_by"
	if len(u.Rest) > 0 {
		step, key := u.Rest[0].SourceRange(), ""
		if index, ok := u.Rest[0].(hcl.TraverseIndex); ok && u.attr.Name != "depends_on" { // that one waits for the whole block anyway
			key = "[" + k.operand() + "[" + literal(index.Key) + "]" + k.suffix() + "]"
		}
		d.replace(s, step, key)
		return
	}
	item := "item"
	for strings.Contains(s.text(u.attr.SrcRange), item) {
		item += "_"
	}
	inOrder := fmt.Sprintf("[for %s in %s : %s[%s%s]", item, k.list, u.Name, item, k.suffix())
	switch parent := u.parent.(type) {
	case *hclsyntax.IndexExpr:
		if key := parent.Key.Range(); parent.Collection == u.expr {
			if !inMember || s.text(key) != "count.index" {
				d.insert(s, key.Start.Byte, k.operand()+"[")
				d.insert(s, key.End.Byte, "]"+k.suffix())
			}
			return
		}
	case *hclsyntax.SplatExpr:
		if parent.Source == u.expr {
			d.splice(s, u.Range.Start.Byte, parent.MarkerRange.End.Byte, inOrder)
			d.insert(s, parent.SrcRange.End.Byte, "]")
			return
		}
	case *hclsyntax.FunctionCallExpr:
		static = static || parent.Name == "length"
	}
	if !static {
		d.replace(s, u.expr.SrcRange, inOrder+"]")
	}
}
