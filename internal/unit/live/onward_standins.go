package live

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/standin"
	"planls/internal/model/plan"
	"planls/internal/unit"
)

// reopened returns a value of an upstream unit's output in which each stand-in is missing. A reader tells missing values
// apart by their gaps, so one that is not as the upstream's state has it gets another gap.
func reopened(upstream *unit.Upstream, name string, value cty.Value) cty.Value {
	if value == cty.NilVal || plan.IfApplied(upstream.Plan.Gaps) == "" {
		return value
	}
	applied := cty.NullVal(cty.DynamicPseudoType)
	if stored, exists := upstream.Applied[name]; exists {
		applied = standin.Shown(stored.Value)
	}
	return standin.Reopen(standin.Shown(value), func(at cty.Path, text string) any {
		gap := plan.Gap{Subject: "output." + name + " of " + upstream.ID, Reason: "has a value that only an apply gives"}
		if was, err := at.Apply(applied); err != nil || !was.RawEquals(cty.StringVal(text)) {
			gap.Subject = "the new " + gap.Subject
		}
		return gap
	})
}
