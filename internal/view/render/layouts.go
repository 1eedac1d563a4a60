package render

import (
	"fmt"
	"slices"
	"sync/atomic"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A laidChange is what one change brings to its group. It is immutable.
type laidChange struct {
	verdict, name, warning string
	// notes are for a group of one, and sharedNotes for a larger one.
	notes, sharedNotes []string
	rows               []row
	noise              diff.NoiseCount
	likeness           likeness
}

// layOut leaves the likeness out unless the change is to be compared with others.
func layOut(one unitChange, s style, compared bool) *laidChange {
	c, secrets := one.Change, one.secrets
	laid := &laidChange{
		verdict: s.verdict(c), name: Name(c, secrets), notes: notesOn(c, secrets, false), sharedNotes: notesOn(c, secrets, true),
	}
	shown := c
	if alteration := c.Alteration(); s.altered && alteration != nil {
		shown = alteration
		laid.notes, laid.sharedNotes = append(laid.notes, alterationNote(c)), append(laid.sharedNotes, alterationNote(c))
	}
	if losesData(c) && !s.past {
		laid.warning = "holds data"
	}
	tree := diff.Clear(shown, secrets)
	laid.rows, laid.noise = rowsOf(shown, tree, s.width)
	if !compared {
		return laid
	}
	rows := laid.rows
	if s.width != unbounded {
		rows, _ = rowsOf(shown, tree, unbounded) // rows that were cut may look alike without being so
	}
	laid.likeness = likenessOf(c, fmt.Sprint(laid.verdict, laid.sharedNotes), rows)
	// One edit of a provider's default tags does the same to every block.
	if c.Action == plan.Update && c.MovedFrom == nil && tree.ChangesOnlyDefaults() {
		laid.likeness.block = addr.Block{}
	}
	return laid
}

// newGroup returns a group that reads as the change does, and has no member yet.
func (laid *laidChange) newGroup() *group {
	return &group{verdict: laid.verdict, notes: slices.Clone(laid.notes), warning: laid.warning, rows: slices.Clone(laid.rows)}
}

// A HoverCache keeps the changes of its last hover laid out, since a keystroke leaves most of them as they were. They
// are known by pointer, as are their secrets. The zero HoverCache is ready, and it is safe for concurrent use.
type HoverCache struct {
	// last is never changed, only replaced.
	last atomic.Pointer[map[unitChange]*laidChange]
}

// groups is groupUnitChanges for as many of the changes as a hover looks at.
func (h *HoverCache) groups(changes []unitChange) []*group {
	changes = changes[:min(len(changes), hoverInstances)]
	s := planStyle(hoverBounds.width)
	if len(changes) < 2 {
		return groupUnitChanges(changes, s)
	}
	var known map[unitChange]*laidChange
	if last := h.last.Load(); last != nil {
		known = *last
	}
	next := make(map[unitChange]*laidChange, len(changes))
	groups := groupAlike(changes, func(one unitChange) *laidChange {
		laid := known[one]
		if laid == nil {
			laid = layOut(one, s, true)
		}
		next[one] = laid
		return laid
	})
	h.last.Store(&next)
	return groups
}
