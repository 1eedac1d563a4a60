package symbolic

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

// Argument returns the value of an argument, or of the nested blocks of one type, and null if there is
// none. The bodies are those of one block, overrides first. It needs no schema: blocks give a tuple of
// objects or, if they have labels, an object of them.
func (s Scope) Argument(bodies []hcl.Body, name string) cty.Value {
	for _, body := range bodies {
		if slices.Contains(Names(body), name) {
			return withinLimits(s.frame().argument(body, name))
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// Names is schema.MemberNames with the types that the dynamic blocks of JSON make.
func Names(bodies ...hcl.Body) []string {
	names := schema.MemberNames(bodies...)
	for _, body := range bodies {
		if _, native := body.(*hclsyntax.Body); native {
			continue
		}
		attrs, _ := body.JustAttributes()
		if dynamic := attrs["dynamic"]; dynamic != nil {
			pairs, _ := hcl.ExprMap(dynamic.Expr)
			for _, pair := range pairs {
				names = append(names, hcl.ExprAsKeyword(pair.Key))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f frame) argument(body hcl.Body, name string) cty.Value {
	attrs, _ := body.JustAttributes()
	native, ok := body.(*hclsyntax.Body)
	switch {
	case attrs[name] != nil:
		return f.value(attrs[name].Expr)
	case !ok: // JSON's dynamic blocks are not expanded, so all that they say counts
		return Symbol("dynamic", f.value(attrs["dynamic"].Expr))
	}
	var rows []cty.Value
	for _, b := range native.Blocks {
		if schema.MadeType(b.Type, b.Labels) == name {
			rows = append(rows, f.blockRows(b))
		}
	}
	return joinBlocks(rows)
}

// blockRows returns a tuple with the labels and the body of each block that a block makes, or a symbol.
func (f frame) blockRows(b *hclsyntax.Block) cty.Value {
	forEach := b.Body.Attributes["for_each"]
	if b.Type != "dynamic" || forEach == nil || len(b.Body.Blocks) != 1 {
		labels := make([]cty.Value, len(b.Labels))
		for i, label := range b.Labels {
			labels[i] = cty.StringVal(label)
		}
		return cty.TupleVal([]cty.Value{cty.TupleVal([]cty.Value{cty.TupleVal(labels), f.object(b.Body)})})
	}
	iterator := schema.MadeType(b.Type, b.Labels)
	if attr := b.Body.Attributes["iterator"]; attr != nil {
		iterator = hcl.ExprAsKeyword(attr.Expr)
	}
	return f.iterate(f.value(forEach.Expr), func(inner frame, key, element cty.Value) cty.Value {
		inner = inner.with(iterator, cty.ObjectVal(map[string]cty.Value{"key": key, "value": element}))
		labels := cty.EmptyTupleVal
		if attr := b.Body.Attributes["labels"]; attr != nil {
			labels = inner.value(attr.Expr)
		}
		return cty.TupleVal([]cty.Value{labels, inner.object(b.Body.Blocks[0].Body)})
	})
}

func (f frame) object(body hcl.Body) cty.Value {
	attrs := map[string]cty.Value{}
	for _, name := range Names(body) {
		attrs[name] = f.argument(body, name)
	}
	return cty.ObjectVal(attrs)
}

func joinBlocks(groups []cty.Value) cty.Value {
	var blocks []cty.Value
	labelled := map[string]cty.Value{}
	for _, rows := range groups {
		if isSymbol(rows) {
			return Symbol("blocks", groups...)
		}
		for _, row := range rows.Elements() {
			labels, body := row.Index(cty.Zero), row.Index(cty.NumberIntVal(1))
			if isCollection(labels) && labels.LengthInt() == 0 {
				blocks = append(blocks, body)
				continue
			}
			label, ok := textOf(Index(labels, cty.Zero))
			if !ok {
				return Failed
			}
			labelled[label] = body
		}
	}
	if len(labelled) > 0 {
		return cty.ObjectVal(labelled)
	}
	return cty.TupleVal(blocks)
}
