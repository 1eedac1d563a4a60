package render

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/schema"
)

// withOpenSets returns a change as the CLI's own formats have it: in each of its OpenSets only the
// sensitive attributes are marked. A set cannot hold marks, so it becomes a tuple.
func withOpenSets(c *plan.Change) *plan.Change {
	if len(c.OpenSets) == 0 {
		return c
	}
	opened := *c
	opened.After = opener(c.OpenSets).object(c.After, c.Schema.Attributes, c.Schema.Blocks, nil)
	return &opened
}

// An opener is the paths of the sets to open.
type opener []cty.Path

// concerns reports whether a path leads to one of the sets, or into one.
func (o opener) concerns(path cty.Path) bool {
	return slices.ContainsFunc(o, func(set cty.Path) bool { return set.HasPrefix(path) || path.HasPrefix(set) })
}

func (o opener) object(v cty.Value, attributes map[string]*schema.Attribute, blocks map[string]*schema.NestedBlock, at cty.Path) cty.Value {
	if v.IsMarked() || v.IsNull() || !v.IsKnown() {
		return v
	}
	members := v.AsValueMap()
	for name, member := range members {
		switch a, b, path := attributes[name], blocks[name], at.GetAttr(name); {
		case !o.concerns(path):
		case b != nil:
			members[name] = o.nested(member, b.Nesting, b.Block.Attributes, b.Block.Blocks, path)
		case a.Sensitive:
			members[name] = member.Mark(marks.Sensitive)
		case a.Nested != nil:
			members[name] = o.nested(member, a.Nested.Nesting, a.Nested.Attributes, nil, path)
		}
	}
	return cty.ObjectVal(members)
}

func (o opener) nested(
	v cty.Value, nesting schema.Nesting, attributes map[string]*schema.Attribute, blocks map[string]*schema.NestedBlock, at cty.Path,
) cty.Value {
	if slices.ContainsFunc(o, at.Equals) {
		v, _ = v.Unmark()
	}
	if v.IsMarked() || v.IsNull() || !v.IsKnown() || nesting == schema.Single || nesting == schema.Group {
		return o.object(v, attributes, blocks, at)
	}
	var inOrder []cty.Value
	byKey := map[string]cty.Value{}
	for key, element := range v.Elements() {
		element = o.object(element, attributes, blocks, at.Index(key))
		inOrder = append(inOrder, element)
		if nesting == schema.Map {
			byKey[key.AsString()] = element
		}
	}
	if nesting == schema.Map {
		return cty.ObjectVal(byKey)
	}
	return cty.TupleVal(inOrder)
}
