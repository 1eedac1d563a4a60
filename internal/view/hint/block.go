package hint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// A line gathers the notes that a block's instances have for one line of its text.
type line struct {
	first     note // the most severe
	instances int
	forcing   int
	differs   bool // the instances do not all say the same
	own       bool // not all of it is pending
}

func (l *line) add(n note) {
	l.differs = l.differs || l.instances > 0 && n.text != l.first.text
	if l.instances == 0 || n.weight() > l.first.weight() {
		l.first = n
	}
	l.instances++
	l.own = l.own || !n.pending
	if n.forces {
		l.forcing++
	}
}

// label says what happens on the line, in a block of so many instances.
func (l *line) label(instances int) string {
	share := func(n int) string {
		if n == instances {
			return fmt.Sprintf("all %d", n)
		}
		return fmt.Sprintf("%d of %d", n, instances)
	}
	switch {
	case l.differs && l.first.forces:
		return join(forcing(l.first.assumed), share(l.forcing))
	case l.differs:
		return withDoubt("changes in "+share(l.instances), l.first.assumed)
	case l.instances < instances:
		return join(l.first.text, share(l.instances))
	default:
		return l.first.text
	}
}

// blockHints returns the hints of a resource block: its header's, then its attributes'.
func (v *View) blockHints(d source.Declaration, resources []*plan.Resource) []Hint {
	lines := map[int]*line{} // by distance from the header
	var circumstances []string
	var destroyed []*plan.Change
	kept := 0 // the instances that the block's text still describes
	for _, r := range resources {
		notes := v.cache.notes(d, r, v.plan.Secrets)
		for _, c := range r.Changes {
			if c.Action != plan.Delete && c.Action != plan.Forget {
				kept++
			} else if len(destroyed) < 2 {
				destroyed = append(destroyed, c)
			}
			if render.Verdict(c) != "" && len(circumstances) < 2 {
				circumstances = slices.Compact(append(circumstances, v.circumstance(c)))
			}
			for _, n := range notes[c] {
				if lines[n.line] == nil {
					lines[n.line] = &line{}
				}
				lines[n.line].add(n)
			}
		}
	}

	t := v.tally(resources)
	var detail string
	if len(circumstances) == 1 {
		detail = circumstances[0]
	}
	if len(destroyed) == 1 {
		t.destroyed = v.identity(destroyed[0])
	}
	if header := lines[0]; header != nil && header.first.forces {
		detail = header.first.text
	} else if header != nil && !header.differs {
		detail = cmp.Or(detail, header.first.text)
	}
	hints := t.hints(d, detail)

	delete(lines, 0)
	for _, distance := range slices.Sorted(maps.Keys(lines)) {
		l := lines[distance]
		h := Hint{
			At:        source.Range{File: d.Whole.File, Start: d.Whole.Start + l.first.start, End: d.Whole.Start + l.first.end},
			Action:    Update,
			Certainty: certainty(l.first.assumed, t.stale || d.Stale),
			Pending:   !l.own,
			label:     fit(l.label(kept)),
		}
		if !l.differs {
			h.basis = &basis{detail: fit(l.first.text)}
		}
		if l.first.forces {
			h.Action = Replace
		}
		hints = append(hints, h)
	}
	return hints
}
