package untyped

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

// samples are the values that stand at one place of a schema: those before, those after, and the
// trees of unknowns for those after.
type samples struct{ before, after, unknown []any }

func infer(before, after, unknown any) *schema.Block {
	all := samples{[]any{before}, []any{after}, []any{unknown}}
	block := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	for _, name := range all.keys() {
		part := all.each(func(doc any) []any { return []any{get(doc, name)} })
		block.Attributes[name] = &schema.Attribute{Type: part.attributeType(), Optional: true, Computed: get(unknown, name) == true}
	}
	return block
}

func (s samples) each(parts func(any) []any) samples {
	expand := func(docs []any) []any {
		var all []any
		for _, doc := range docs {
			all = append(all, parts(doc)...)
		}
		return all
	}
	return samples{expand(s.before), expand(s.after), expand(s.unknown)}
}

func (s samples) keys() []string {
	var keys []string
	for _, doc := range slices.Concat(s.before, s.after, s.unknown) {
		object, _ := doc.(map[string]any)
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func elementsOf(doc any) []any {
	if object, ok := doc.(map[string]any); ok {
		return slices.Collect(maps.Values(object))
	}
	array, _ := doc.([]any)
	return array
}

// attributeType takes a JSON object for a map, so that a key that comes or goes is never noise.
// Objects in an array are taken for blocks.
func (s samples) attributeType() cty.Type {
	switch ty := s.commonType(); {
	case ty.IsObjectType():
		return cty.Map(s.each(elementsOf).attributeType())
	case ty.IsTupleType():
		elements := s.each(elementsOf)
		if !elements.commonType().IsObjectType() {
			return cty.List(elements.attributeType())
		}
		types := map[string]cty.Type{}
		for _, name := range elements.keys() {
			types[name] = elements.each(func(doc any) []any { return []any{get(doc, name)} }).attributeType()
		}
		if elements.sameButForZeros() {
			return cty.Set(cty.Object(types))
		}
		return cty.List(cty.Object(types))
	default:
		return ty
	}
}

// commonType returns the primitive type that the samples share, an empty object or tuple type for
// containers, or else the dynamic type.
func (s samples) commonType() cty.Type {
	common := cty.NilType
	for _, doc := range slices.Concat(s.before, s.after) {
		var ty cty.Type
		switch doc.(type) {
		case nil:
			continue
		case []any:
			ty = cty.EmptyTuple
		case map[string]any:
			ty = cty.EmptyObject
		default:
			ty = cty.String // a diff treats all primitives alike
		}
		if common != cty.NilType && !common.Equals(ty) {
			return cty.DynamicPseudoType
		}
		common = ty
	}
	if common == cty.NilType {
		return cty.String
	}
	return common
}

// sameButForZeros reports whether the elements differ, but only between null and zero values. A set is
// stored in order of content, so such noise shuffles it, and the order is then no change.
func (s samples) sameButForZeros() bool {
	same := func(describe func(any) any) bool {
		texts := func(docs []any) []string {
			all := make([]string, len(docs))
			for i, doc := range docs {
				all[i] = fmt.Sprintf("%#v", describe(doc))
			}
			return slices.Sorted(slices.Values(all))
		}
		return slices.Equal(texts(s.before), texts(s.after))
	}
	return !same(func(doc any) any { return doc }) && same(withoutZeros)
}

func withoutZeros(doc any) any {
	switch doc := doc.(type) {
	case []any:
		var all []string
		for _, element := range doc {
			all = append(all, fmt.Sprintf("%#v", withoutZeros(element)))
		}
		slices.Sort(all)
		if len(all) > 0 {
			return all
		}
	case map[string]any:
		kept := map[string]any{}
		for key, element := range doc {
			if rest := withoutZeros(element); rest != nil {
				kept[key] = rest
			}
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if doc != "" && doc != false && doc != json.Number("0") {
			return doc
		}
	}
	return nil
}
