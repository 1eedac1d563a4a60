package untyped

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/provider"
	"planls/internal/schema"
)

// Schemas finds the schemas of objects. The zero value infers them all. It is not concurrent.
type Schemas struct {
	// Providers may be nil.
	Providers provider.Set

	// loaded holds the answer of each provider that was asked, failures too.
	loaded map[addr.Provider]loadedSchema
	// lacking says, by provider, why a schema was first inferred.
	lacking map[string]error
}

type loadedSchema struct {
	schema provider.Schema
	err    error
}

// A Description is the schema of one object.
type Description struct {
	Block *schema.Block
	// Inferred says that Block is a guess from the values, which has no nested blocks and calls
	// nothing sensitive.
	Inferred bool
	// LegacySDK says that the provider probably confuses null with empty values. Only planning
	// would tell for sure.
	LegacySDK bool
}

// Describe returns a schema that covers both sides of an object, given as decoded JSON. unknown is
// the after side's tree of unknowns.
func (s *Schemas) Describe(ctx context.Context, from addr.Provider, r addr.Resource, before, after, unknown any) Description {
	block, err := s.find(ctx, from, r)
	if err == nil && (!fits(block.Type(), before) || !fits(block.Type(), after) || !fitsNames(block, unknown)) {
		err = fmt.Errorf("the installed version does not match this %s", r.Type)
	}
	if err == nil {
		// The legacy SDK adds this very attribute to every resource.
		id := block.Attributes["id"]
		return Description{Block: block, LegacySDK: id != nil && id.Optional && id.Computed}
	}
	if s.lacking == nil {
		s.lacking = map[string]error{}
	}
	if s.lacking[from.Short()] == nil {
		s.lacking[from.Short()] = err
	}
	return Description{Block: infer(before, after, unknown), Inferred: true, LegacySDK: from != addr.Builtin}
}

func (s *Schemas) find(ctx context.Context, from addr.Provider, r addr.Resource) (*schema.Block, error) {
	if s.Providers == nil {
		return nil, provider.ErrNotInstalled
	}
	loaded, asked := s.loaded[from]
	if !asked {
		var p provider.Provider
		p, loaded.err = s.Providers.Provider(from)
		if loaded.err == nil {
			loaded.schema, loaded.err = p.Schema(ctx)
		}
		if s.loaded == nil {
			s.loaded = map[addr.Provider]loadedSchema{}
		}
		s.loaded[from] = loaded
	}
	if loaded.err != nil {
		return nil, loaded.err
	}
	if found := loaded.schema.Resource(r.Mode, r.Type); found != nil {
		return found.Block, nil
	}
	return nil, errors.New("the installed version has no " + r.Type)
}

// Notes says which providers' schemas were inferred, and why. consequence is a sentence on what that
// means for the reader.
func (s *Schemas) Notes(consequence string) []source.Problem {
	var notes []source.Problem
	for _, name := range slices.Sorted(maps.Keys(s.lacking)) {
		notes = append(notes, source.Problem{
			Severity: source.Note,
			Summary:  fmt.Sprintf("No schema for %s: %v", name, s.lacking[name]),
			Detail:   consequence,
		})
	}
	return notes
}

// fits reports whether a schema of that type leaves no part of doc out of a diff.
func fits(ty cty.Type, doc any) bool {
	if doc == nil || ty == cty.DynamicPseudoType {
		return true
	}
	switch doc := doc.(type) {
	case []any:
		if ty.IsTupleType() {
			return slices.EqualFunc(ty.TupleElementTypes(), doc, fits)
		}
		return (ty.IsListType() || ty.IsSetType()) &&
			!slices.ContainsFunc(doc, func(element any) bool { return !fits(ty.ElementType(), element) })
	case map[string]any:
		for key, element := range doc {
			covered := ty.IsMapType() && fits(ty.ElementType(), element) ||
				ty.IsObjectType() && ty.HasAttribute(key) && fits(ty.AttributeType(key), element)
			if !covered {
				return false
			}
		}
		return ty.IsMapType() || ty.IsObjectType()
	}
	return ty.IsPrimitiveType()
}

func fitsNames(block *schema.Block, unknown any) bool {
	names, _ := unknown.(map[string]any)
	for name := range names {
		if !block.Type().HasAttribute(name) {
			return false
		}
	}
	return true
}

// FlagSensitive returns tree with true at each attribute of doc that the block calls sensitive.
func FlagSensitive(tree, doc any, block *schema.Block) any {
	return FlagAll(tree, doc, sensitivePaths(doc, block.Attributes, block.Blocks, nil))
}

func sensitivePaths(doc any, attributes map[string]*schema.Attribute, blocks map[string]*schema.NestedBlock, path cty.Path) []cty.Path {
	var all []cty.Path
	object, _ := doc.(map[string]any)
	for name, part := range object {
		a, b := attributes[name], blocks[name]
		switch {
		case a != nil && a.Sensitive:
			all = append(all, path.GetAttr(name))
		case a != nil && a.Nested != nil:
			eachObject(part, a.Nested.Nesting, path.GetAttr(name), func(element any, path cty.Path) {
				all = append(all, sensitivePaths(element, a.Nested.Attributes, nil, path)...)
			})
		case b != nil:
			eachObject(part, b.Nesting, path.GetAttr(name), func(element any, path cty.Path) {
				all = append(all, sensitivePaths(element, b.Block.Attributes, b.Block.Blocks, path)...)
			})
		}
	}
	return all
}

func eachObject(doc any, nesting schema.Nesting, path cty.Path, visit func(any, cty.Path)) {
	switch doc := doc.(type) {
	case []any:
		for i, element := range doc {
			visit(element, path.IndexInt(i))
		}
	case map[string]any:
		if nesting != schema.Map {
			visit(doc, path)
			return
		}
		for key, element := range doc {
			visit(element, path.IndexString(key))
		}
	}
}
