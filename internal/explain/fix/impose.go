package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
)

// imposesValue reports whether a trial may give other units a value from the state of one. It costs
// them no object if they were to lose it anyway, so no count shows that.
func (o *offer) imposesValue(from *Unit, t *trial) bool {
	imposed := slices.ContainsFunc(o.sharers(from, t.edits), func(u *Unit) bool {
		return !u.isChecked() || !u.Fixer.onlyRestores(t.of(u))
	})
	return imposed && !from.Fixer.takesBack(t.edits)
}

// takesBack reports whether some edits write only lines that their files had in the base.
func (f *Fixer) takesBack(edits []Edit) bool {
	if f.Base == nil {
		return false
	}
	compact := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	for path, text := range Apply(edits) {
		base, err := f.Base.ReadFile(path)
		if err != nil {
			return false
		}
		known := map[string]bool{}
		for line := range strings.Lines(base) {
			known[compact(line)] = true
		}
		now := edits[slices.IndexFunc(edits, func(e Edit) bool { return e.File.Path == path })].File.Text
		untouched := map[string]int{}
		for line := range strings.Lines(now) {
			untouched[compact(line)]++
		}
		for line := range strings.Lines(text) {
			if untouched[compact(line)]--; untouched[compact(line)] < 0 && !known[compact(line)] {
				return false
			}
		}
	}
	return true
}

// onlyRestores reports whether every value of a trial is either the plan's or the one in state.
func (f *Fixer) onlyRestores(trial *plan.Plan) bool {
	for _, c := range trial.Changes() {
		planned := cty.NullVal(cty.DynamicPseudoType)
		if was := changeOf(f.Plan, c.Addr); was != nil {
			planned = was.After
		}
		if !isMixOf(c.After, planned, c.Before) {
			return false
		}
	}
	for _, output := range trial.Outputs {
		i := slices.IndexFunc(f.Plan.Outputs, func(was *plan.Output) bool { return was.Name == output.Name })
		if i >= 0 && !isMixOf(output.After, f.Plan.Outputs[i].After, output.Before) {
			return false
		}
	}
	return true
}

// isMixOf reports whether each known part of a value is that part of one of two others.
func isMixOf(v, a, b cty.Value) bool {
	v, _ = v.Unmark()
	if !v.IsKnown() || v.IsNull() {
		return true
	}
	if !v.CanIterateElements() {
		a, _ = a.Unmark()
		b, _ = b.Unmark()
		return v.RawEquals(a) || v.RawEquals(b)
	}
	for key, element := range v.Elements() {
		if !isMixOf(element, elementOf(a, key), elementOf(b, key)) {
			return false
		}
	}
	return true
}

// elementOf returns what a value has under a key, or null. In a set, an element is its own key.
func elementOf(v, key cty.Value) cty.Value {
	v, _ = v.Unmark()
	none := cty.NullVal(cty.DynamicPseudoType)
	if !v.IsKnown() || v.IsNull() {
		return none
	}
	if v.Type().IsSetType() {
		if slices.ContainsFunc(v.AsValueSlice(), key.RawEquals) {
			return key
		}
		return none
	}
	element, diags := hcl.Index(v, key, nil)
	if diags.HasErrors() {
		return none
	}
	return element
}
