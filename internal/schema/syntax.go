package schema

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// A syntax is what a Block's body may hold, in one of the two dialects of a schema.
type syntax struct {
	// strict takes attributes as arguments only.
	strict *hcl.BodySchema
	// lenient is for schemas of the legacy SDK, where a list or set of objects may also be written
	// as blocks. It has those names both as arguments and as block types.
	lenient *hcl.BodySchema
	// asBlocks gives the content of such blocks, by the attribute's name.
	asBlocks map[string]*Block
}

var mapLabels = []string{"key"}

func (b *Block) syntax() *syntax {
	return b.cachedSyntax.get(func() *syntax {
		s := &syntax{strict: &hcl.BodySchema{}, lenient: &hcl.BodySchema{}, asBlocks: map[string]*Block{}}
		for _, m := range b.layout().members {
			if m.attr == nil {
				header := hcl.BlockHeaderSchema{Type: m.name}
				if m.nesting == Map {
					header.LabelNames = mapLabels
				}
				s.strict.Blocks = append(s.strict.Blocks, header)
				s.lenient.Blocks = append(s.lenient.Blocks, header)
				continue
			}
			argument := hcl.AttributeSchema{Name: m.name, Required: m.attr.Required}
			s.strict.Attributes = append(s.strict.Attributes, argument)
			if (m.typ.IsListType() || m.typ.IsSetType()) && m.typ.ElementType().IsObjectType() && m.inner == nil {
				content := &Block{Attributes: map[string]*Attribute{}}
				for name, typ := range m.typ.ElementType().AttributeTypes() {
					content.Attributes[name] = &Attribute{Type: typ, Optional: true}
				}
				s.asBlocks[m.name] = content
				s.lenient.Blocks = append(s.lenient.Blocks, hcl.BlockHeaderSchema{Type: m.name})
				argument.Required = false // HCL would not count the blocks; see checkSpelling
			}
			s.lenient.Attributes = append(s.lenient.Attributes, argument)
		}
		return s
	})
}

func (s *syntax) body(legacy bool) *hcl.BodySchema {
	if legacy {
		return s.lenient
	}
	return s.strict
}

// checkSpelling checks that an attribute which may be written as blocks is written one way only,
// and at all if it is required.
func checkSpelling(m *member, content *hcl.BodyContent, blocks hcl.Blocks) hcl.Diagnostics {
	isArgument := content.Attributes[m.name] != nil
	switch {
	case isArgument && len(blocks) > 0:
		return unsupportedBlock(m.name, blocks[0].TypeRange)
	case !isArgument && len(blocks) == 0 && m.attr.Required:
		return problem(content.MissingItemRange, "Missing required argument", "%q must be set.", m.name)
	}
	return nil
}

// Check returns the errors in the structure of body: arguments and blocks that are unsupported or
// missing. It evaluates nothing, and looks into dynamic blocks whatever their for_each.
func (b *Block) Check(body hcl.Body) hcl.Diagnostics {
	return b.check(body, !b.has(modernType))
}

func (b *Block) check(body hcl.Body, legacy bool) hcl.Diagnostics {
	s := b.syntax()
	allowed := s.body(legacy)
	content, diags := body.Content(&hcl.BodySchema{
		Attributes: allowed.Attributes,
		Blocks:     append(slices.Clip(allowed.Blocks), hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}}),
	})
	written := map[string]hcl.Blocks{}
	for _, block := range content.Blocks {
		if block.Type == "dynamic" {
			var more hcl.Diagnostics
			block, more = template(block, allowed)
			if diags = append(diags, more...); block == nil {
				continue
			}
		}
		written[block.Type] = append(written[block.Type], block)
		if nested := b.Blocks[block.Type]; nested != nil {
			diags = append(diags, nested.Block.check(block.Body, legacy)...)
		} else {
			diags = append(diags, s.asBlocks[block.Type].Check(block.Body)...)
		}
	}
	if legacy && len(s.asBlocks) > 0 {
		members := b.layout().members
		for i := range members {
			if m := &members[i]; s.asBlocks[m.name] != nil {
				diags = append(diags, checkSpelling(m, content, written[m.name])...)
			}
		}
	}
	return diags
}

// template returns the block that a dynamic block repeats, or nil if it has none.
func template(dynamic *hcl.Block, allowed *hcl.BodySchema) (*hcl.Block, hcl.Diagnostics) {
	name := dynamic.Labels[0]
	at := slices.IndexFunc(allowed.Blocks, func(header hcl.BlockHeaderSchema) bool { return header.Type == name })
	if at < 0 {
		return nil, unsupportedBlock(name, dynamic.LabelRanges[0])
	}
	arguments := []hcl.AttributeSchema{{Name: "for_each", Required: true}, {Name: "iterator"}}
	if len(allowed.Blocks[at].LabelNames) > 0 {
		arguments = append(arguments, hcl.AttributeSchema{Name: "labels", Required: true})
	}
	content, diags := dynamic.Body.Content(&hcl.BodySchema{Attributes: arguments, Blocks: []hcl.BlockHeaderSchema{{Type: "content"}}})
	switch {
	case diags.HasErrors():
		return nil, diags
	case len(content.Blocks) == 0:
		return nil, problem(content.MissingItemRange, "Missing dynamic content block",
			`A dynamic block needs a "content" block, which it repeats.`)
	case len(content.Blocks) > 1:
		return nil, problem(content.Blocks[1].DefRange, "Extraneous dynamic content block",
			`A dynamic block has only one "content" block.`)
	}
	return &hcl.Block{Type: name, TypeRange: dynamic.LabelRanges[0], Body: content.Blocks[0].Body}, diags
}

func unsupportedBlock(name string, at hcl.Range) hcl.Diagnostics {
	return problem(at, "Unsupported block type", "A %q block does not belong here.", name)
}

func problem(at hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at}}
}
