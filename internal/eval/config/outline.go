package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// declaration describes where a block of one of the file's pieces stands.
func (f *file) declaration(p placedPiece, b *block, modules []addr.Module) source.Declaration {
	o := outliner{f, p}
	decl := source.Declaration{Name: b.decl.Common().Name, Modules: modules, Stale: p.stale}
	decl.Header, _ = f.locate(p, b.DefRange)
	if b.local != nil {
		decl.Whole, _ = f.locate(p, b.local.Range)
		decl.Outline = func() []source.Part { return o.items(b.local.Expr) }
	} else {
		decl.Whole, _ = f.locate(p, wholeRange(b.Block))
		decl.Outline = func() []source.Part { return o.body(b.Body) }
	}
	return decl
}

// An outliner lists the parts of one placed piece.
type outliner struct {
	file *file
	at   placedPiece
}

// add appends a part, unless it is in a stale piece and its name was edited.
func (o outliner) add(parts []source.Part, part source.Part, header, whole hcl.Range) []source.Part {
	var intact bool
	part.Header, intact = o.file.locate(o.at, header)
	if !intact {
		return parts
	}
	part.Whole, _ = o.file.locate(o.at, whole)
	return append(parts, part)
}

func (o outliner) body(body hcl.Body) []source.Part {
	var parts []source.Part
	attrs, _ := body.JustAttributes() // it objects to nested blocks, and still lists the arguments
	for name, attr := range attrs {
		parts = o.add(parts, source.Part{Kind: source.Argument, Name: name, Parts: o.items(attr.Expr)}, attr.NameRange, attr.Range)
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, b := range native.Blocks {
			parts = o.add(parts, o.nested(b), b.DefRange(), b.Range())
		}
	}
	slices.SortFunc(parts, func(a, b source.Part) int { return a.Header.Start - b.Header.Start })
	return parts
}

func (o outliner) nested(b *hclsyntax.Block) source.Part {
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		part := source.Part{Kind: source.Dynamic, Name: b.Labels[0]}
		for _, content := range b.Body.Blocks {
			part.Parts = append(part.Parts, o.body(content.Body)...)
		}
		return part
	}
	part := source.Part{Kind: source.Nested, Name: b.Type, Parts: o.body(b.Body)}
	if len(b.Labels) > 0 {
		part.Label = b.Labels[0]
	}
	return part
}

// items lists the parts of a literal object or tuple.
func (o outliner) items(expr hcl.Expression) []source.Part {
	var parts []source.Part
	elements, _ := hcl.ExprList(expr)
	for _, element := range elements {
		parts = o.add(parts, source.Part{Kind: source.Element, Parts: o.items(element)}, element.StartRange(), element.Range())
	}
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		part := source.Part{Kind: source.Argument, Name: literalKey(pair), Parts: o.items(pair.Value)}
		parts = o.add(parts, part, pair.Key.Range(), hcl.RangeBetween(pair.Key.Range(), pair.Value.Range()))
	}
	return parts
}
