package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/plan"
)

// lifecycle offers the settings that prevent a replacement, or soften it, if the changes are one block's.
func (o *offer) lifecycle(found finding, all []finding) {
	f := found.unit.Fixer
	changes := slices.DeleteFunc(slices.Clone(found.own), func(c *plan.Change) bool { return !c.Action.IsReplace() })
	if len(changes) == 0 {
		return
	}
	blockOf := func(c *plan.Change) (*syntax, *hclsyntax.Block) {
		return f.block(c.Addr.Module.Static(), c.Addr.Resource.String())
	}
	s, b := blockOf(changes[0])
	if b == nil || slices.ContainsFunc(changes[1:], func(c *plan.Change) bool {
		return c.Addr.Resource != changes[0].Addr.Resource || f.Config.ModuleAt(c.Addr.Module) != f.Config.ModuleAt(changes[0].Addr.Module)
	}) {
		return
	}
	var ignored []string
	for _, argument := range f.forcing(changes) {
		name := strings.FieldsFunc(argument.Name, func(r rune) bool { return r == '.' || r == '[' })[0]
		if !slices.Contains(ignored, name) {
			ignored = append(ignored, name)
		}
	}
	if len(ignored) > 0 && !slices.ContainsFunc(all, finding.hasFault) {
		d := f.draft()
		d.ignore(s, b, strings.Join(ignored, ", "))
		if trial := o.try(found.unit, d, f.spares); trial != nil {
			o.add("Add "+strings.Join(ignored, ", ")+" to ignore_changes", trial, false)
		}
	}
	if changes[0].Action == plan.DeleteThenCreate {
		d := f.draft()
		d.setLifecycle(s, b, "create_before_destroy", "true")
		createsFirst := func(p *plan.Plan) bool {
			c := p.Change(changes[0].Addr)
			return c != nil && c.Action == plan.CreateThenDelete
		}
		if trial := o.try(found.unit, d, createsFirst); trial != nil {
			o.add("Add create_before_destroy, to create the new object first", trial, false)
		}
	}
}

// hasFault reports whether a replacement follows an ID that is going away, or is for the arguments of a
// neighbour. To ignore those would only hide it.
func (found finding) hasFault() bool {
	f := found.unit.Fixer
	return slices.ContainsFunc(f.forcing(found.own), func(argument *plan.Cause) bool {
		return followsReplacement(argument, map[*plan.Cause]bool{}) || f.Plan.Causes.Of(argument.Change).Shifted != nil
	})
}

func followsReplacement(c *plan.Cause, seen map[*plan.Cause]bool) bool {
	if seen[c] {
		return false
	}
	seen[c] = true
	if c.Kind == plan.ObjectCause {
		return c.Change.Action.Destroys()
	}
	return slices.ContainsFunc(c.Because, func(next *plan.Cause) bool { return followsReplacement(next, seen) })
}

func lifecycleOf(b *hclsyntax.Block) *hclsyntax.Block {
	if i := slices.IndexFunc(b.Body.Blocks, func(nested *hclsyntax.Block) bool { return nested.Type == "lifecycle" }); i >= 0 {
		return b.Body.Blocks[i]
	}
	return nil
}

func (d *draft) setLifecycle(s *syntax, b *hclsyntax.Block, name, value string) {
	switch lifecycle := lifecycleOf(b); {
	case lifecycle == nil:
		d.addToBlock(s, b, "lifecycle {\n  "+name+" = "+value+"\n}", true)
	case lifecycle.Body.Attributes[name] == nil:
		d.addToBlock(s, lifecycle, name+" = "+value, len(lifecycle.Body.Blocks) > 0)
	default:
		d.replace(s, lifecycle.Body.Attributes[name].Expr.Range(), value)
	}
}

// ignore adds names to ignore_changes, in the layout that the list has.
func (d *draft) ignore(s *syntax, b *hclsyntax.Block, names string) {
	var list *hclsyntax.TupleConsExpr
	if lifecycle := lifecycleOf(b); lifecycle != nil && lifecycle.Body.Attributes["ignore_changes"] != nil {
		if list, _ = lifecycle.Body.Attributes["ignore_changes"].Expr.(*hclsyntax.TupleConsExpr); list == nil {
			d.failed = true
			return
		}
	}
	switch {
	case list == nil:
		d.setLifecycle(s, b, "ignore_changes", "["+names+"]")
	case len(list.Exprs) == 0:
		d.insert(s, list.OpenRange.End.Byte, names)
	case list.Exprs[0].Range().Start.Line > list.OpenRange.Start.Line:
		// At the top, it needs no comma after an element that may have a comment behind it.
		d.insert(s, s.LineEnd(list.OpenRange.End.Byte), "\n"+s.indentOf(list.Exprs[0].Range().Start.Byte)+names+",")
	default:
		d.insert(s, list.Exprs[len(list.Exprs)-1].Range().End.Byte, ", "+names)
	}
}
