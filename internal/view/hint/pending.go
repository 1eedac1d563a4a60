package hint

import (
	"cmp"
	"fmt"
	"slices"

	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// notesOf returns the notes of one instance. Where the work alters a pending change, those on the lines that it
// leaves alone are pending.
func notesOf(d source.Declaration, outline []source.Part, c *plan.Change, secrets *secret.Set) []note {
	notes := match(d, outline, c, diff.Clear(c, secrets))
	var atBase, altered []note
	if alteration := c.Alteration(); alteration != nil {
		atBase = match(d, outline, c.AtBase, diff.Clear(c.AtBase, secrets))
		altered = match(d, outline, alteration, diff.Clear(alteration, secrets))
	}
	for i, n := range notes {
		// Two labels may be alike only because their values are cut short.
		isAltered := slices.ContainsFunc(altered, func(other note) bool { return other.line == n.line })
		notes[i].pending = c.Pending || slices.Contains(atBase, n) && !isAltered
	}
	return notes
}

// isPending reports whether a tally has changes, and the base has them all.
func (t tally) isPending() bool {
	return len(t.groups) > 0 && t.deferred == "" && !slices.ContainsFunc(t.groups, func(g verdictCount) bool { return !g.pending })
}

// qualifier follows the verdict and the count of a group. A hint that is pending as a whole says so only once, at its end.
func (g verdictCount) qualifier(allPending bool) string {
	if g.pending && !allPending {
		return " pending"
	}
	return ""
}

func (s *spot) isPending() bool {
	return !slices.ContainsFunc(s.parts, func(p part) bool { return !p.Pending })
}

// A pendingShare says how many of some changes the base's plan has too.
type pendingShare struct{ pending, all int }

func (s *pendingShare) add(p *plan.Plan, changes ...*plan.Change) {
	for _, c := range changes {
		s.all++
		if p.IsPending(c) {
			s.pending++
		}
	}
}

func (s pendingShare) isWhole() bool { return s.pending > 0 && s.pending == s.all }

// partial is empty unless some are pending, and others not.
func (s pendingShare) partial() string {
	if s.pending == 0 || s.isWhole() {
		return ""
	}
	return fmt.Sprintf("%d pending", s.pending)
}

// suffix follows a sentence about the changes.
func (s pendingShare) suffix() string {
	if s.pending == 0 {
		return ""
	}
	return " (" + cmp.Or(s.partial(), "pending") + ")"
}

const pendingNote = "*Pending: the plan of the base has this too.*"

// pendingHover goes before the hover of some changes, and says how they stand to the base's plan.
func (v *View) pendingHover(changes []*plan.Change) string {
	var s pendingCounts
	alterations := s.add(changes)
	return s.hover(render.Hover(v.plan, alterations))
}

// pendingUnitsHover is pendingHover for several units.
func pendingUnitsHover(units []render.UnitChanges) string {
	var s pendingCounts
	var altered []render.UnitChanges
	for _, u := range units {
		if alterations := s.add(u.Changes); len(alterations) > 0 {
			altered = append(altered, render.UnitChanges{Unit: u.Unit, Changes: alterations})
		}
	}
	return s.hover(render.UnitsHover(altered))
}

// pendingCounts counts some changes, those that the base's plan has too, and those that it has in another form.
type pendingCounts struct{ all, pending, altered int }

// add counts some changes, and returns the alterations among them.
func (s *pendingCounts) add(changes []*plan.Change) (alterations []*plan.Change) {
	for _, c := range changes {
		if render.Verdict(c) == "" {
			continue
		}
		s.all++
		if c.Pending {
			s.pending++
		} else if alteration := c.Alteration(); alteration != nil {
			s.altered++
			alterations = append(alterations, alteration)
		}
	}
	return alterations
}

// hover is given the Markdown of the alterations.
func (s *pendingCounts) hover(alterations string) string {
	switch {
	case s.altered > 0:
		return paragraphs("*What this work alters in a pending change:*", alterations, "*With what is pending:*")
	case s.pending == 0:
		return ""
	case s.pending == s.all:
		return pendingNote
	}
	return fmt.Sprintf("*Pending: the plan of the base has %d of these %d changes too.*", s.pending, s.all)
}
