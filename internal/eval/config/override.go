package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/dialect"
	"planls/internal/schema"
)

// overridden returns a block as a block of an override file changes it.
func overridden(base, override *block, d dialect.Dialect) *block {
	if base.local != nil {
		return override
	}
	header := *base.Block
	header.Body = mergedBody{base.Body, override.Body}
	merged := &block{Block: &header, piece: base.piece, members: slices.Clone(override.members), base: base, override: override}
	for _, m := range base.members {
		i := slices.IndexFunc(merged.members, func(other member) bool { return other.name == m.name })
		switch {
		case i < 0:
			merged.members = append(merged.members, m)
		case m.name == "lifecycle":
			merged.members[i].text += m.text
			merged.members[i].exprs = slices.Concat(merged.members[i].exprs, m.exprs)
		}
	}
	slices.SortFunc(merged.members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	merged.decode(d)
	return merged
}

// finishOverride applies the rules for a merged block that go beyond replacing its members.
func (d *decoder) finishOverride(merged Declaration) {
	var conditions []*Condition
	var dependsOn []*Ref
	switch override := d.override.decl.(type) {
	case *Variable:
		conditions = override.Validations
	case *Output:
		conditions, dependsOn = override.Preconditions, override.DependsOn
	case *Call:
		dependsOn = override.DependsOn
	case *Resource:
		conditions = slices.Concat(override.Preconditions, override.Postconditions)
		dependsOn = override.DependsOn
		r, _ := merged.(*Resource)
		base, _ := d.base.decl.(*Resource)
		r.IgnoreAll = r.IgnoreAll || base.IgnoreAll
		if len(r.Ignore) == 0 {
			r.Ignore = base.Ignore
		}
	}
	for _, c := range conditions {
		d.fail(c.Header, "Can't override conditions", "Validations, preconditions and postconditions belong in an ordinary file.")
	}
	if len(dependsOn) > 0 {
		d.fail(dependsOn[0].Range, "Unsupported override", "depends_on belongs in an ordinary file.")
	}
}

// A mergedBody is a body with an override. An argument of the override replaces the base's, and so
// do its nested blocks of one type, as a group. Only lifecycle blocks merge in turn.
type mergedBody struct {
	base, override hcl.Body
}

func (b mergedBody) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	lenient := allOptional(schema)
	base, diags := b.base.Content(lenient)
	override, more := b.override.Content(lenient)
	content, missing := mergeContent(schema, base, override)
	return content, slices.Concat(diags, more, missing)
}

func (b mergedBody) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	lenient := allOptional(schema)
	base, baseRest, diags := b.base.PartialContent(lenient)
	override, overrideRest, more := b.override.PartialContent(lenient)
	content, missing := mergeContent(schema, base, override)
	return content, mergedBody{baseRest, overrideRest}, slices.Concat(diags, more, missing)
}

func (b mergedBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	attrs := hcl.Attributes{}
	base, diags := b.base.JustAttributes()
	override, more := b.override.JustAttributes()
	maps.Copy(attrs, base)
	maps.Copy(attrs, override)
	return attrs, slices.Concat(diags, more)
}

func (b mergedBody) MissingItemRange() hcl.Range { return b.base.MissingItemRange() }

func allOptional(schema *hcl.BodySchema) *hcl.BodySchema {
	lenient := &hcl.BodySchema{Blocks: schema.Blocks}
	for _, attr := range schema.Attributes {
		lenient.Attributes = append(lenient.Attributes, hcl.AttributeSchema{Name: attr.Name})
	}
	return lenient
}

func mergeContent(wanted *hcl.BodySchema, base, override *hcl.BodyContent) (*hcl.BodyContent, hcl.Diagnostics) {
	content := &hcl.BodyContent{Attributes: hcl.Attributes{}, MissingItemRange: base.MissingItemRange}
	maps.Copy(content.Attributes, base.Attributes)
	maps.Copy(content.Attributes, override.Attributes)
	overriding := slices.Clone(override.Blocks)
	for _, b := range base.Blocks {
		made := schema.MadeType(b.Type, b.Labels)
		i := slices.IndexFunc(overriding, func(other *hcl.Block) bool { return schema.MadeType(other.Type, other.Labels) == made })
		switch {
		case i < 0:
			content.Blocks = append(content.Blocks, b)
		case b.Type == "lifecycle":
			merged := *b
			merged.Body = mergedBody{b.Body, overriding[i].Body}
			overriding[i] = &merged
		}
	}
	content.Blocks = append(content.Blocks, overriding...)
	var diags hcl.Diagnostics
	for _, attr := range wanted.Attributes {
		if attr.Required && content.Attributes[attr.Name] == nil {
			diags = append(diags, errorAt(base.MissingItemRange, "Missing required argument",
				"%q must be set.", attr.Name))
		}
	}
	return content, diags
}
