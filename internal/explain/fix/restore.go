package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// maxQuoted is the length of the longest value that a title spells out.
const maxQuoted = 40

// forcing lists the arguments that force the replacement of some changes.
func (f *Fixer) forcing(changes []*plan.Change) []*plan.Cause {
	var arguments []*plan.Cause
	for _, c := range changes {
		if !c.Action.IsReplace() {
			continue
		}
		for _, cause := range f.Plan.Causes.Of(c).Because {
			if cause.Kind == plan.ArgumentCause {
				arguments = append(arguments, cause)
			}
		}
	}
	return arguments
}

// restorations offers to give each argument that forces a replacement the value that state has.
func (o *offer) restorations(found []finding) {
	var tried []string
	for _, f := range found {
		fixer := f.unit.Fixer
		for _, argument := range fixer.forcing(f.all) {
			hasSecret := o.isSecret(argument.Before) || o.isSecret(argument.After)
			if hasSecret || !argument.After.IsWhollyKnown() || fixer.Plan.Causes.Of(argument.Change).Shifted != nil {
				continue
			}
			title, d := o.restore(fixer, argument)
			if d == nil || slices.Contains(tried, o.fingerprint(d.edits)) {
				continue
			}
			// The readers of any other file may not all be listed.
			if f.unit != o.units[0] && !o.units[0].isReachedBy(d.edits) {
				continue
			}
			if t := o.try(f.unit, d, fixer.spares); t != nil && !o.imposesValue(f.unit, t) {
				o.add(title, t, false)
			}
			if tried = append(tried, o.fingerprint(d.edits)); len(tried) == maxChoices {
				return
			}
		}
	}
}

// restore edits the constant that an argument's value comes from. Where the value is computed, it
// takes back the edit of an input, or else spells the value out in the block.
func (o *offer) restore(f *Fixer, argument *plan.Cause) (title string, _ *draft) {
	chain := inputsOf(argument)
	if slices.ContainsFunc(chain, func(c *plan.Cause) bool { return o.isSecret(c.After) }) {
		return "", nil
	}
	d := f.draft()
	name := func(c *plan.Cause, value cty.Value) string {
		if text := literal(value); len(text) <= maxQuoted && !strings.Contains(text, "\n") {
			return "Restore " + c.Name + " to " + text
		}
		return "Restore the earlier value of " + c.Name
	}
	for _, c := range chain {
		if !argument.Before.IsNull() && d.replaceConstant(f.Plan.Causes.Locate(c.At), argument.After, argument.Before) {
			return name(c, argument.Before), d
		}
	}
	for _, c := range chain[1:] {
		if c.Before != cty.NilVal && c.After != cty.NilVal && c.Kind == plan.ValueCause && !o.isSecret(c.Before) &&
			d.replaceConstant(f.Plan.Causes.Locate(c.At), c.After, c.Before) {
			return name(c, c.Before), d
		}
	}
	block := argument.Change.Addr.Block()
	s, b := f.block(block.Module, block.Resource.String())
	if b == nil || argument.Change.Schema.Attributes[argument.Name] == nil || len(f.Plan.Resource(block).Changes) > 1 {
		return "", nil
	}
	switch attr := b.Body.Attributes[argument.Name]; {
	case attr == nil && argument.Removed:
		d.addToBlock(s, b, argument.Name+" = "+literal(argument.Before), false)
	case attr == nil || hasComment(s.text(attr.Expr.Range())):
		return "", nil
	case argument.Before.IsNull():
		d.remove(s, attr.SrcRange)
		return "Restore " + argument.Name + " to not being set", d
	default:
		d.replace(s, attr.Expr.Range(), indented(literal(argument.Before), s.indentOf(attr.SrcRange.Start.Byte)))
	}
	return name(argument, argument.Before), d
}

// inputsOf lists an argument and then the values that it is computed from.
func inputsOf(argument *plan.Cause) []*plan.Cause {
	chain, seen := []*plan.Cause{argument}, map[*plan.Cause]bool{}
	for i := 0; i < len(chain); i++ {
		for _, c := range chain[i].Because {
			if !seen[c] && (c.Kind == plan.ValueCause || c.Kind == plan.ArgumentCause) {
				seen[c], chain = true, append(chain, c)
			}
		}
	}
	return chain
}

// replaceConstant looks in and around the argument or the expression at a place for the one constant
// that has a value, and reports whether it has put another there.
func (d *draft) replaceConstant(at source.Range, value, with cty.Value) bool {
	s := d.parse(at.File)
	if s == nil || value.ContainsMarked() {
		return false
	}
	var found []hclsyntax.Expression
	_ = hclsyntax.VisitAll(s.body, func(node hclsyntax.Node) hcl.Diagnostics {
		if attr, ok := node.(*hclsyntax.Attribute); ok && attr.NameRange.Start.Byte == at.Start {
			at.End = attr.SrcRange.End.Byte
		}
		if object, ok := node.(*hclsyntax.ObjectConsExpr); ok {
			for _, item := range object.Items {
				if item.KeyExpr.Range().Start.Byte == at.Start {
					at.End = item.ValueExpr.Range().End.Byte
				}
			}
		}
		expr, ok := node.(hclsyntax.Expression)
		if !ok {
			return nil
		}
		r := expr.Range()
		isPart := len(found) > 0 && found[len(found)-1].Range().Overlaps(r)
		inside, around := at.Start <= r.Start.Byte && r.End.Byte <= at.End, r.Start.Byte <= at.Start && at.End <= r.End.Byte
		if (inside || around) && !isPart && isConstant(expr, value) {
			found = append(found, expr)
		}
		return nil
	})
	if len(found) != 1 || d.wouldRepeat(s, found[0], with) {
		return false
	}
	part := d.draft()
	part.patch(s, found[0], with)
	if !part.failed {
		d.edits = append(d.edits, part.edits...)
	}
	return !part.failed
}

// wouldRepeat reports whether a value for a constant is one that another element of its list holds, because the
// elements have shifted. A list may still get back as many copies as the base had.
func (f *Fixer) wouldRepeat(s *syntax, constant hclsyntax.Expression, value cty.Value) bool {
	inList := false
	_ = hclsyntax.VisitAll(s.body, func(node hclsyntax.Node) hcl.Diagnostics {
		if list, ok := node.(*hclsyntax.TupleConsExpr); ok && node != constant && list.Range().ContainsPos(constant.Range().Start) {
			inList = inList || countConstants(list, value) > 0
		}
		return nil
	})
	if !inList || f.Base == nil {
		return inList
	}
	text, _ := f.Base.ReadFile(s.Path) // a file that the base lacks has no copies
	base, _ := bounded.ParseConfig([]byte(text), s.Path, hcl.InitialPos)
	body, ok := base.Body.(*hclsyntax.Body)
	return !ok || countConstants(body, value) <= countConstants(s.body, value)
}

func countConstants(within hclsyntax.Node, value cty.Value) (count int) {
	_ = hclsyntax.VisitAll(within, func(node hclsyntax.Node) hcl.Diagnostics {
		if expr, ok := node.(hclsyntax.Expression); ok && isConstant(expr, value) {
			count++
		}
		return nil
	})
	return count
}

func isConstant(expr hcl.Expression, value cty.Value) bool {
	if len(expr.Variables()) > 0 {
		return false
	}
	written, diags := expr.Value(nil)
	written, err := convert.Convert(written, value.Type())
	return !diags.HasErrors() && err == nil && written.RawEquals(value)
}

// patch gives a constant another value. Where a constructor has the same keys, only the items that
// differ are rewritten, so that its layout and comments stay.
func (d *draft) patch(s *syntax, expr hclsyntax.Expression, with cty.Value) {
	if isConstant(expr, with) {
		return
	}
	var items []hclsyntax.Expression
	var values []cty.Value
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		if !with.IsNull() && (with.Type().IsListType() || with.Type().IsTupleType()) {
			items, values = expr.Exprs, with.AsValueSlice()
		}
	case *hclsyntax.ObjectConsExpr:
		if with.IsNull() || !with.Type().IsObjectType() && !with.Type().IsMapType() || with.LengthInt() != len(expr.Items) {
			break
		}
		for _, item := range expr.Items {
			key, _ := item.KeyExpr.Value(nil)
			if value, diags := hcl.Index(with, key, nil); !diags.HasErrors() {
				values = append(values, value)
			}
			items = append(items, item.ValueExpr)
		}
	}
	switch {
	case len(items) > 0 && len(items) == len(values):
		for i, item := range items {
			d.patch(s, item, values[i])
		}
	case hasComment(s.text(expr.Range())):
		d.failed = true
	default:
		d.replace(s, expr.Range(), indented(literal(with), s.indentOf(expr.Range().Start.Byte)))
	}
}

func literal(v cty.Value) string { return string(hclwrite.TokensForValue(v).Bytes()) }

func indented(text, indent string) string { return strings.ReplaceAll(text, "\n", "\n"+indent) }

func hasComment(text string) bool {
	tokens, _ := hclsyntax.LexExpression([]byte(text), "", hcl.InitialPos)
	return slices.ContainsFunc(tokens, func(t hclsyntax.Token) bool { return t.Type == hclsyntax.TokenComment })
}
