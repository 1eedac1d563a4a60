package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
)

// An action is in doubt while something missing may have changed. It is certain all the same if what is
// not missing is enough to cause it.

// timeouts names the block of which the legacy SDK may plan a change only beside another. That makes nothing certain.
const timeouts = "timeouts"

// isCertain reports whether the action is taken whatever the missing values are.
func (s *resourceEval) isCertain(c *plan.Change, prior cty.Value) bool {
	if s.maybe || s.replacesSample || c.After == cty.NilVal {
		return false
	}
	contradicted := s.contradicted
	if c.LegacySDK { // it may take a value for equal to another in ways that planls cannot know
		contradicted = nil
	}
	planned, _ := c.After.UnmarkDeep()
	switch {
	case c.Action == plan.Update:
		return len(contradicted) > 0 || s.surelyDiffers(c, nil, prior, planned)
	case !c.Action.IsReplace():
		return false
	case c.Reason != plan.ReplaceBecauseCannotUpdate:
		return true
	}
	return slices.ContainsFunc(c.ReplacePaths, func(path cty.Path) bool {
		return s.surelyDiffers(c, path, prior, planned) ||
			slices.ContainsFunc(contradicted, func(at cty.Path) bool { return at.HasPrefix(path) })
	})
}

// surelyDiffers reports whether some part of the body at a path rests on nothing missing, and is planned
// otherwise than it is stored. What is known only after apply counts, as it does for the CLIs.
func (s *resourceEval) surelyDiffers(c *plan.Change, path cty.Path, prior, planned cty.Value) bool {
	whole, isSet := valueAt(s.config, path)
	if !isSet {
		return false
	}
	block, gaps, found := s.node.schema().Block, gapPaths(s.marked), false
	config := s.withoutWriteOnly(s.ignoreChanges(prior, s.config, true))
	_ = cty.Walk(whole, func(within cty.Path, _ cty.Value) (bool, error) {
		at := slices.Concat(path, within)
		configured, isSet := valueAt(config, at)
		old, isStored := valueAt(prior, at)
		now, isPlanned := valueAt(planned, at)
		switch attr := block.AttributeAt(at); {
		case found || !isSet || !isStored || !isPlanned || slices.ContainsFunc(gaps, at.HasPrefix):
		case c.LegacySDK && at.Equals(cty.GetAttrPath(timeouts)):
		case configured.IsNull(): // a computed attribute may follow from one that is missing
			found = attr != nil && !attr.Computed && isBlank(now) && !isBlank(old)
		case slices.ContainsFunc(gaps, func(gap cty.Path) bool { return gap.HasPrefix(at) }) || len(at) == 0:
			return !configured.Type().IsSetType(), nil
		case isBlank(configured):
			found = attr != nil && isBlank(now) && !isBlank(old)
		default:
			found = !agrees(configured, old) && !equal(now, old)
		}
		return false, nil
	})
	return found
}

// showDoubted makes unknown each missing part that may differ, and that the provider has left as it is stored. The legacy
// SDK does that to an unknown set of blocks, such as the rules of a security group.
func (s *resourceEval) showDoubted(c *plan.Change) {
	if len(s.doubted) == 0 || c.Action != plan.NoOp && c.Action != plan.Update {
		return
	}
	c.After, _ = cty.Transform(c.After, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if !v.IsKnown() || !slices.ContainsFunc(s.doubted, path.Equals) {
			return v, nil
		}
		if configured, isSet := valueAt(s.config, path); !isSet || configured.IsKnown() {
			return v, nil
		}
		c.Action = plan.Update
		_, within := v.UnmarkDeep()
		return cty.UnknownVal(v.Type()).WithMarks(within), nil
	})
}

// doubtUnknowns marks the attributes of a planned object that may be unknown only for want of something, in its own body
// or in its provider's. What follows from those is in doubt, as is all that follows from a change that may not happen.
func (s *resourceEval) doubtUnknowns(c *plan.Change, planned cty.Value) cty.Value {
	lacks := c.Action != plan.NoOp && len(s.provider.gaps)+len(openGapPaths(s.config, s.marked)) > 0
	if c.MayReplace {
		planned = s.withoutComputed(planned)
	}
	if c.Maybe || c.MayReplace || lacks && c.Action == plan.Update {
		return markUnknowns(planned, c.Gaps)
	}
	object, outer := planned.Unmark()
	if !lacks || !c.Action.IsReplace() || !object.IsKnown() {
		return planned
	}
	// A new object gets a new id in any case, while a default or a map of merged tags is often known in advance.
	// So is an attribute that forces the replacement although the block does not set it.
	attributes := object.AsValueMap()
	for name, attr := range c.Schema.Attributes {
		if name != "id" && attr.Computed && (attr.Optional || attributes[name].Type().IsMapType() || isForcedBy(c, name)) {
			attributes[name] = markUnknowns(attributes[name], c.Gaps)
		}
	}
	return cty.ObjectVal(attributes).WithMarks(outer)
}

// withoutComputed makes unknown what the provider would compute for a new object.
func (s *resourceEval) withoutComputed(planned cty.Value) cty.Value {
	for name, attr := range s.node.schema().Block.Attributes {
		if attr.Computed && s.config.GetAttr(name).IsNull() {
			planned = withUnknown(planned, name)
		}
	}
	return planned
}
