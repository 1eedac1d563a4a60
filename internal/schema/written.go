package schema

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Written returns what describe makes of each argument in a body, by name. Nested blocks are maps of the same
// kind, gathered as their nesting says. Dynamic blocks and all that the schema lacks are left out.
func (b *Block) Written(body hcl.Body, describe func(hcl.Expression) any) map[string]any {
	legacy, s := !b.has(modernType), b.syntax()
	content, _, _ := body.PartialContent(s.body(legacy)) // Check reports the errors
	blocks, members := content.Blocks.ByType(), b.layout().members
	written := map[string]any{}
	for i := range members {
		m := &members[i]
		switch argument, own := content.Attributes[m.name], blocks[m.name]; {
		case argument != nil:
			written[m.name] = describe(argument.Expr)
		case len(own) == 0:
		case m.attr != nil:
			written[m.name] = describe(blocksExpr{s.asBlocks[m.name], own})
		default:
			written[m.name] = m.written(own, describe)
		}
	}
	return written
}

func (m *member) written(blocks hcl.Blocks, describe func(hcl.Expression) any) any {
	if !m.nesting.plural() {
		return m.inner.Written(blocks[0].Body, describe)
	}
	if m.nesting == Map {
		byKey := map[string]any{}
		for _, block := range blocks {
			byKey[block.Labels[0]] = m.inner.Written(block.Body, describe)
		}
		return byKey
	}
	list := make([]any, len(blocks))
	for i, block := range blocks {
		list[i] = m.inner.Written(block.Body, describe)
	}
	return list
}

// A blocksExpr is an attribute that is written as blocks.
type blocksExpr struct {
	content *Block
	blocks  hcl.Blocks
}

// Value keeps the order of the blocks, even those of a set, as the CLIs do.
func (e blocksExpr) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	d := &decoder{ctx: ctx}
	elements := make([]cty.Value, len(e.blocks))
	for i, block := range e.blocks {
		elements[i] = d.object(e.content, block.Body, !e.content.has(modernType))
	}
	return cty.TupleVal(elements), d.diags
}

func (e blocksExpr) Variables() (all []hcl.Traversal) {
	for _, block := range e.blocks {
		e.content.Written(block.Body, func(expr hcl.Expression) any {
			all = append(all, expr.Variables()...)
			return nil
		})
	}
	return all
}

func (e blocksExpr) Range() hcl.Range      { return e.blocks[0].DefRange }
func (e blocksExpr) StartRange() hcl.Range { return e.Range() }
