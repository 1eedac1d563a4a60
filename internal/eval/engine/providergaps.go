package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/symbolic"
	"planls/internal/model/plan"
)

// A provider that lacks part of its settings plans changes that the real one would not. Unknown default
// tags update everything, and an unknown region replaces it.

// discountProvider takes back a change that only the provider's missing settings account for.
func (s *resourceEval) discountProvider(c *plan.Change) {
	before := unmarked(c.Before)
	if before.IsNull() || c.Reason != plan.NoReason && c.Reason != plan.ReplaceBecauseCannotUpdate {
		return
	}
	changes := func(name string) bool { return !equal(s.inPlace.GetAttr(name), before.GetAttr(name)) }
	differing := slices.DeleteFunc(s.differing(before), func(name string) bool { return !changes(name) })
	edited := s.unappliedSettings(before)
	switch {
	case c.LegacySDK && slices.Equal(differing, []string{timeouts}):
		c.Maybe = c.Maybe || s.mayFollowFromSettings(c, changes)
	case len(differing) > 0:
		forcesReplacement := func(name string) bool { return isForcedBy(c, name) }
		c.Maybe = c.Maybe || c.Action.IsReplace() && !slices.ContainsFunc(differing, forcesReplacement)
	case c.Action == plan.NoOp:
	case len(edited) > 0 || s.mayDifferUnseen() || !s.mayFollowFromSettings(c, changes):
		c.Maybe = true
	default:
		c.Action, c.Reason, c.ReplacePaths, c.After = plan.NoOp, plan.NoReason, nil, c.Before
	}
	if c.Action != plan.NoOp {
		s.forgetMergedMaps(c, before)
	}
	if !c.Action.IsReplace() {
		s.doubtInherited(c, edited)
	}
}

// withUnknown returns an object in which one attribute is unknown, and keeps its marks.
func withUnknown(object cty.Value, name string) cty.Value {
	object, outer := object.Unmark()
	attributes := object.AsValueMap()
	attributes[name] = cty.UnknownVal(attributes[name].Type()).WithSameMarks(attributes[name])
	return cty.ObjectVal(attributes).WithMarks(outer)
}

func isForcedBy(c *plan.Change, attribute string) bool {
	return slices.ContainsFunc(c.ReplacePaths, func(path cty.Path) bool { return path.HasPrefix(cty.GetAttrPath(attribute)) })
}

// mayFollowFromSettings reports whether a change starts in an attribute that the block leaves to the provider.
// Otherwise it is most likely one that the provider plans after every apply.
func (s *resourceEval) mayFollowFromSettings(c *plan.Change, changes func(attribute string) bool) bool {
	found := false
	for name, configured := range s.config.AsValueMap() {
		if !configured.IsNull() && isForcedBy(c, name) {
			return false
		}
		found = found || configured.IsNull() && changes(name)
	}
	return found
}

// mayDifferUnseen reports whether something could cause a change that differing does not find, such as
// a null that becomes zero, or a default that follows from the provider's settings.
func (s *resourceEval) mayDifferUnseen() bool {
	if s.hasOtherProvider() || s.prior != nil && s.prior.Addr.Resource.Type != s.addr.Resource.Type {
		return true
	}
	b := s.versions()
	return b.base != nil && slices.ContainsFunc(b.now.names(b.base), func(name string) bool {
		return !symbolic.MayBeNew(b.now.argument(name)) && s.isEdited(name) // differing finds what is unknown, unless it is ignored
	})
}

// hasOtherProvider reports whether the object was last applied through another provider block.
func (s *resourceEval) hasOtherProvider() bool {
	_, known := s.ownProvider()
	return known && s.prior != nil && !s.isOwnProvider(s.prior.Provider)
}

// forgetMergedMaps makes unknown each map that the provider computes and changes. It may have merged that from
// its settings, and the plan would then show the loss of every default tag.
func (s *resourceEval) forgetMergedMaps(c *plan.Change, before cty.Value) {
	planned := unmarked(c.After)
	for name := range c.Schema.Attributes {
		if old := before.GetAttr(name); old.Type().IsMapType() && s.inherits(name) && !equal(planned.GetAttr(name), old) {
			c.After = withUnknown(c.After, name)
		}
	}
}
