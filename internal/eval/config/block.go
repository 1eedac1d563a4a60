package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

// A block is a top-level block, or one local value, in either syntax.
type block struct {
	*hcl.Block
	piece *piece
	// local is set, in place of a body, for a local value.
	local   *hcl.Attribute
	members []member
	// base and override are set on a block that was merged from those two.
	base, override *block

	// Exactly one of these is set once the block is decoded.
	decl     Declaration
	settings *Settings
}

// A member is all that a body says under one name: an argument, or the nested blocks of one type.
// It is the unit that an override file replaces.
type member struct {
	name string
	// text is the member without its layout, and without comments that lie outside expressions.
	text  string
	exprs []scopedExpr
}

// A scopedExpr is an expression with the iterators of the dynamic blocks around it.
type scopedExpr struct {
	expr      hcl.Expression
	iterators []string
	// dynamic is the for_each of the innermost of those blocks. It is zero in JSON, which does not show them.
	dynamic hcl.Range
}

func newBlock(p *piece, raw *hcl.Block) *block {
	return &block{Block: raw, piece: p, members: p.members(raw.Body, nil)}
}

// splitLocals makes a block of each argument of a locals block.
func splitLocals(p *piece, raw *hcl.Block) ([]*block, hcl.Diagnostics) {
	attrs, diags := raw.Body.JustAttributes()
	members := p.members(raw.Body, nil)
	var blocks []*block
	for _, attr := range inSourceOrder(attrs) {
		header := &hcl.Block{Type: "local", Labels: []string{attr.Name}, DefRange: attr.NameRange}
		m := findMember(members, attr.Name)
		if p.table(attr.Name) != nil {
			m.exprs = nil // its rows know their own
		}
		blocks = append(blocks, &block{Block: header, piece: p, local: attr, members: []member{m}})
	}
	return blocks, diags
}

func inSourceOrder(attrs hcl.Attributes) []*hcl.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hcl.Attribute) int {
		return cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte)
	})
}

// findMember looks a name up in members that are sorted by name. It returns a zero member for none.
func findMember(members []member, name string) member {
	i, found := slices.BinarySearchFunc(members, name, func(m member, name string) int { return strings.Compare(m.name, name) })
	if !found {
		return member{}
	}
	return members[i]
}

// members lists what a body of this piece holds, in order of name.
func (p *piece) members(body hcl.Body, iterators []string) []member {
	byName := map[string]member{}
	add := func(name, text string, exprs ...scopedExpr) {
		m := byName[name]
		byName[name] = member{name, m.text + text, append(m.exprs, exprs...)}
	}
	native, ok := body.(*hclsyntax.Body)
	if !ok {
		attrs, diags := body.JustAttributes() // decoding reports what is wrong with the body
		for name, attr := range attrs {
			add(name, p.slice(attr.Expr.Range()), jsonExprs(name, attr.Expr, iterators)...)
			if diags.HasErrors() {
				for _, m := range p.repeatedMembers(body, name, iterators) {
					add(name, m.name+m.text, m.exprs...)
				}
			}
		}
		native = &hclsyntax.Body{}
	}
	for name, attr := range native.Attributes {
		// An expression's own range may leave out a heredoc's marker or a bracket.
		text := strings.TrimLeft(p.text[attr.EqualsRange.End.Byte:attr.SrcRange.End.Byte], " \t")
		add(name, text, scopedExpr{expr: attr.Expr, iterators: iterators})
	}
	for _, nested := range native.Blocks {
		name := schema.MadeType(nested.Type, nested.Labels)
		add(name, nested.Type+" "+strings.Join(nested.Labels, " ")+" {\n")
		for _, m := range p.nestedMembers(nested, iterators) {
			add(name, m.name+" = "+m.text+"\n", m.exprs...)
		}
		add(name, "}\n")
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b member) int { return strings.Compare(a.name, b.name) })
}

// repeatedMembers lists what is in the blocks of a type that a JSON body may have as several
// properties of one name, of which JustAttributes gives only the first.
func (p *piece) repeatedMembers(body hcl.Body, name string, iterators []string) []member {
	header := hcl.BlockHeaderSchema{Type: name}
	if name == "dynamic" {
		header.LabelNames = []string{"type"}
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{header}})
	var members []member
	for _, b := range content.Blocks {
		inner := slices.Concat(iterators, b.Labels)
		if attrs, _ := b.Body.JustAttributes(); name == "dynamic" && attrs["iterator"] != nil {
			inner = append(inner, hcl.ExprAsKeyword(attrs["iterator"].Expr))
		}
		members = append(members, p.members(b.Body, inner)...)
	}
	return members
}

func (p *piece) nestedMembers(nested *hclsyntax.Block, iterators []string) []member {
	if nested.Type != "dynamic" || len(nested.Labels) != 1 {
		return p.members(nested.Body, iterators)
	}
	iterator := nested.Labels[0]
	if attr, ok := nested.Body.Attributes["iterator"]; ok {
		iterator = hcl.ExprAsKeyword(attr.Expr)
	}
	members := p.members(nested.Body, append(slices.Clip(iterators), iterator))
	forEach, ok := nested.Body.Attributes["for_each"]
	if !ok {
		return members
	}
	for i, m := range members {
		for j := range m.exprs {
			m.exprs[j].dynamic = cmp.Or(m.exprs[j].dynamic, forEach.Expr.Range())
		}
		if m.name == "for_each" {
			members[i].exprs = []scopedExpr{{expr: forEach.Expr, iterators: iterators}}
		}
	}
	return members
}

// jsonExprs lists the expressions in the JSON value of a property. Without a schema, a nested
// block cannot be told from an object, so any property named "dynamic" may bring iterators.
func jsonExprs(name string, expr hcl.Expression, iterators []string) []scopedExpr {
	var exprs []scopedExpr
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		for _, item := range items {
			exprs = append(exprs, jsonExprs(name, item, iterators)...)
		}
		return exprs
	}
	pairs, diags := hcl.ExprMap(expr)
	if diags.HasErrors() {
		return []scopedExpr{{expr: expr, iterators: iterators}}
	}
	for _, pair := range pairs {
		if literalKey(pair) == "iterator" {
			iterators = append(slices.Clip(iterators), hcl.ExprAsKeyword(pair.Value))
		}
	}
	for _, pair := range pairs {
		inner := iterators
		if literalKey(pair) == "//" { // a comment
			continue
		}
		if name == "dynamic" {
			inner = append(slices.Clip(iterators), literalKey(pair))
		}
		exprs = append(exprs, scopedExpr{expr: pair.Key, iterators: iterators})
		exprs = append(exprs, jsonExprs(literalKey(pair), pair.Value, inner)...)
	}
	return exprs
}

// literalKey returns an item's key, or nothing if that is computed.
func literalKey(pair hcl.KeyValuePair) string {
	if key, _ := pair.Key.Value(nil); key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
		return key.AsString()
	}
	return ""
}

// callPattern finds the calls in JSON's templates, whose syntax trees HCL keeps to itself. Finding
// too many is harmless.
var callPattern = regexp.MustCompile(`([\w:-]+)\s*\(`)

// functionsOf lists the functions that members call, sorted.
func functionsOf(members []member) []string {
	var names []string
	for _, m := range members {
		inJSON := false
		for _, s := range m.exprs {
			native, ok := s.expr.(hclsyntax.Expression)
			inJSON = inJSON || !ok
			if !ok {
				continue
			}
			_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
				if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
					names = append(names, call.Name)
				}
				return nil
			})
		}
		if inJSON {
			for _, match := range callPattern.FindAllStringSubmatch(m.text, -1) {
				names = append(names, match[1])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
