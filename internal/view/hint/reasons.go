package hint

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
)

// A change that no argument explains has a reason, which is worded at three lengths: a few words after a hint's
// verdict, a phrase in a finding, and a clause in a chain of causes.

// circumstance says what about a change neither its verdict nor any attribute shows.
func (v *View) circumstance(c *plan.Change) string {
	switch {
	case c.Deposed != "":
		return "deposed object"
	case c.Reason == plan.ReplaceBecauseTainted, c.Reason == plan.ReplaceByTriggers, c.Reason == plan.ReplaceByRequest:
		return reasons[c.Reason]
	case c.Reason == plan.ReadBecauseConfigUnknown, c.Reason == plan.ReadBecauseDependencyPending:
		return "during apply"
	case c.Importing != nil && actionOf(c) != Import:
		return "after import"
	case c.MovedFrom != nil && actionOf(c) != Move:
		return "moved from " + v.address(*c.MovedFrom)
	case c.MovedFrom != nil:
		return "from " + v.address(*c.MovedFrom)
	case c.AtBase != nil && c.AtBase.Action == c.Action:
		return "alters a pending change"
	}
	return ""
}

var reasons = map[plan.Reason]string{
	plan.ReplaceBecauseTainted:         "tainted",
	plan.ReplaceByRequest:              "as requested",
	plan.ReplaceByTriggers:             "replace_triggered_by",
	plan.DeleteBecauseNoResourceConfig: "not in the configuration",
	plan.DeleteBecauseWrongRepetition:  "count or for_each was added or removed",
	plan.DeleteBecauseCountIndex:       "out of range for count",
	plan.DeleteBecauseEachKey:          "no longer in for_each",
	plan.DeleteBecauseNoModule:         "the module instance is not in the configuration",
	plan.DeleteBecauseNoMoveTarget:     "moved to an address that is not in the configuration",
	plan.DeleteBecauseEnabledFalse:     "not enabled",
}

// because returns the causes of some changes. It names only attributes, since a key may be a secret.
func because(changes []*plan.Change) string {
	var causes, attributes []string
	add := func(to *[]string, text string) {
		if text != "" && !slices.Contains(*to, text) {
			*to = append(*to, text)
		}
	}
	for _, c := range changes {
		add(&causes, reasons[c.Reason])
		if c.Deposed != "" {
			add(&causes, "a deposed object")
		}
		for _, path := range c.ReplacePaths {
			if len(path) > 0 {
				step, _ := path[0].(cty.GetAttrStep)
				add(&attributes, step.Name)
			}
		}
	}
	if len(attributes) > 0 {
		slices.Sort(attributes)
		causes = append(causes, "forced by "+listFirst(attributes, maxNamed))
	}
	return strings.Join(causes, "; ")
}

// reason says what about an action none of its causes does.
func (v *View) reason(c *plan.Cause) string {
	switch change := c.Change; {
	case change.Deposed != "":
		return "it is a deposed object, left over from a replacement that failed"
	case change.Reason == plan.ReplaceBecauseTainted:
		return "it is tainted"
	case change.Reason == plan.ReplaceByRequest:
		return "-replace asks for it"
	case change.Reason == plan.ReadBecauseCheckNested:
		return "it is in a check block"
	case c.Shifted != nil:
		return "the counted list has shifted, and " + v.shift(change, c.Shifted)
	case c.Protected:
		return "its block is deleted, and with it the prevent_destroy that protected it"
	case change.Importing != nil:
		return "it is imported"
	case len(c.Because) > 0:
		return ""
	case v.leavesWithComponent(change) && v.plan.Destroy:
		return "the whole deployment is"
	case v.leavesWithComponent(change):
		return "a removed block claims its component"
	case change.Action == plan.Delete && v.plan.Destroy:
		return "-destroy asks for it"
	case change.Action == plan.Delete:
		return "its block is not in the configuration"
	case change.Action == plan.Forget:
		return "a removed block says so"
	case c.Added:
		return "its block is new"
	case change.Action == plan.Create && v.plan.Verified:
		return "it did not exist at the last verify"
	case change.Action == plan.Create:
		return "state does not have it"
	}
	return ""
}

// shift says whose arguments an instance gets. Within one module instance, their keys tell them apart.
func (v *View) shift(c, from *plan.Change) string {
	if c.Addr.Module == from.Addr.Module {
		return c.Addr.Key.String() + " gets the arguments of " + from.Addr.Key.String()
	}
	return v.mask(c.Addr.Module.String() + " gets the arguments of " + from.Addr.Module.String())
}
