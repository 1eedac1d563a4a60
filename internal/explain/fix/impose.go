package fix

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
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
			line = compact(line)
			untouched[line]--
			if untouched[line] < 0 && !known[line] {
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
		if was := f.Plan.Change(c.Addr); was != nil {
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

// imposesKeys reports whether a move would be read by a unit that cannot be checked, though its keys
// are made of values that this unit is not given, such as those in another environment's var file.
func (o *offer) imposesKeys(p proposal) bool {
	f := p.unit.Fixer
	s, _ := f.spotFor(addr.Root, p.move().near())
	if p.whole || s == nil {
		return false
	}
	keys := keysOf(p.to.at)
	return slices.ContainsFunc(o.others(p.unit), func(u *Unit) bool {
		return !u.isChecked() && u.reads(s.Path) &&
			slices.ContainsFunc(f.stringsHiddenFrom(u), func(text string) bool { return text != "" && strings.Contains(keys, text) })
	})
}

// stringsHiddenFrom lists the strings and keys that a root is given from where another unit does not read.
func (f *Fixer) stringsHiddenFrom(u *Unit) []string {
	found := []string{f.Config.Options.Workspace}
	for name, given := range f.Config.Given {
		var at source.Range
		if given.Range != nil {
			at = f.Config.Locate(addr.Root, "var."+name, *given.Range)
		}
		if at.File == nil || !u.reads(at.File.Path) {
			found = append(found, stringsIn(given.Value)...)
		}
	}
	return found
}
