package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/values"
	"planls/internal/provider"
	"planls/internal/schema"
)

// A provider does not look into nested blocks whose number is unknown, so it overlooks an argument there that
// forces a replacement. Where the number is only missing, planls asks again with one block that stands for all.
// It does so too for a set whose order is not known, since the plugin framework compares its elements by position,
// and for one that the legacy SDK changes after every apply.

// pathsThatMayReplace returns the missing parts of the body within which something may force a replacement.
func (s *resourceEval) pathsThatMayReplace(from provider.Object, isLegacy bool) []cty.Path {
	sets := s.unordered
	if isLegacy {
		sets = s.unsteadySets(from.Value)
	}
	if len(s.doubted)+len(sets) == 0 {
		return nil
	}
	var shapeless []cty.Path
	sampled, _ := cty.Transform(s.config, func(path cty.Path, v cty.Value) (cty.Value, error) {
		switch within := slices.IndexFunc(s.doubted, path.HasPrefix); {
		case !values.HoldsObjects(v.Type()):
			return v, nil
		case slices.ContainsFunc(sets, path.Equals):
			shapeless = append(shapeless, path.Copy())
		case !v.IsKnown() && within >= 0:
			shapeless = append(shapeless, s.doubted[within])
		default:
			return v, nil
		}
		step, _ := path[0].(cty.GetAttrStep)
		return s.sample(path, v.Type(), writtenWithin(s.decl.Body, step.Name)), nil
	})
	if len(shapeless) == 0 {
		return nil
	}
	answer, err := s.provider.Plan(s.ctx, s.planRequest(from, sampled))
	if err != nil {
		s.noteFailedCall(s.node.source, err)
	} else if !answer.Diagnostics.HasErrors() && len(s.changedPaths(answer.RequiresReplace, from.Value, answer.Planned)) == 0 {
		return nil
	}
	return slices.CompactFunc(shapeless, cty.Path.Equals)
}

// sample returns a value of some type with one element in each collection of objects. All that may be set in it is unknown.
func (s *resourceEval) sample(at cty.Path, ty cty.Type, isWritten func(name string) bool) cty.Value {
	switch {
	case !values.HoldsObjects(ty):
		return cty.UnknownVal(ty)
	case ty.IsListType():
		return cty.ListVal([]cty.Value{s.sample(at.IndexInt(0), ty.ElementType(), isWritten)})
	case ty.IsSetType():
		return cty.SetVal([]cty.Value{s.sample(at.IndexInt(0), ty.ElementType(), isWritten)})
	case ty.IsMapType():
		return cty.MapVal(map[string]cty.Value{"sample": s.sample(at.IndexString("sample"), ty.ElementType(), isWritten)})
	}
	members := map[string]cty.Value{}
	for name, member := range ty.AttributeTypes() {
		switch attr := s.node.schema().Block.AttributeAt(at.GetAttr(name)); {
		case isWritten(name) && (attr == nil || attr.Optional || attr.Required):
			members[name] = s.sample(at.GetAttr(name), member, isWritten)
		case attr == nil && member.IsListType():
			members[name] = cty.ListValEmpty(member.ElementType())
		case attr == nil && member.IsSetType():
			members[name] = cty.SetValEmpty(member.ElementType())
		default:
			members[name] = cty.NullVal(member)
		}
	}
	return cty.ObjectVal(members)
}

// writtenWithin returns a test of whether the nested blocks of some type may set a name, at any depth. An
// argument that holds objects may set any name, and so may JSON.
func writtenWithin(body hcl.Body, blockType string) func(name string) bool {
	written, anyName := map[string]bool{}, false
	var add func(*hclsyntax.Block)
	add = func(block *hclsyntax.Block) {
		written[schema.MadeType(block.Type, block.Labels)] = true
		for name := range block.Body.Attributes {
			written[name] = true
		}
		for _, inner := range block.Body.Blocks {
			add(inner)
		}
	}
	for _, layer := range config.Layers(body) {
		native, ok := layer.(*hclsyntax.Body)
		if !ok || native.Attributes[blockType] != nil {
			anyName = true
			break
		}
		for _, block := range native.Blocks {
			if schema.MadeType(block.Type, block.Labels) == blockType {
				add(block)
			}
		}
	}
	return func(name string) bool { return anyName || written[name] }
}
