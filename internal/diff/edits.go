package diff

import (
	"slices"
	"sort"
	"strings"

	"planls/internal/model/source"
)

// Edits are the stretches in which two versions of a text differ, in order.
type Edits []textEdit

type textEdit struct{ old, now span }

// EditsBetween compares two texts by line, and then within the lines that differ.
func EditsBetween(before, after string) Edits {
	olds, news := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var edits Edits
	oldAt, newAt := 0, 0
	for _, m := range weave(quickCommon(olds, news), len(olds), len(news), func(gone, come span) []match {
		return pairLines(olds, news, gone, come)
	}) {
		var old, now string
		if m.from >= 0 {
			old = olds[m.from]
		}
		if m.to >= 0 {
			now = news[m.to]
		}
		if old != now {
			e := source.Between(old, now)
			edits = append(edits, textEdit{span{oldAt + e.Start, oldAt + e.OldEnd}, span{newAt + e.Start, newAt + e.NewEnd}})
		}
		oldAt, newAt = oldAt+len(old), newAt+len(now)
	}
	return edits
}

// pairLines matches the lines of a changed stretch: by position if their number is the same, and
// otherwise those that begin alike.
func pairLines(olds, news []string, gone, come span) []match {
	if gone.len() == come.len() {
		return inStep(gone, come)
	}
	starts := func(lines []string) []string {
		all := make([]string, len(lines))
		for i, line := range lines {
			all[i], _, _ = strings.Cut(strings.TrimSpace(line), ",")
			all[i], _, _ = strings.Cut(all[i], ":")
		}
		return all
	}
	alike := quickCommon(starts(olds[gone.start:gone.end]), starts(news[come.start:come.end]))
	return shifted(weave(alike, gone.len(), come.len(), unpaired), gone.start, come.start)
}

// Follow returns where a stretch of the old text stands in the new, and whether it is untouched.
func (edits Edits) Follow(start, end int) (newStart, newEnd int, kept bool) {
	first := sort.Search(len(edits), func(i int) bool { return edits[i].old.end > start })
	beyond := sort.Search(len(edits), func(i int) bool { return edits[i].old.start >= end })
	moved := func(offset, past int) int {
		if past == 0 {
			return offset
		}
		e := edits[past-1]
		return e.now.end + max(offset-e.old.end, 0)
	}
	newStart = moved(start, first)
	if first < len(edits) {
		newStart = min(newStart, edits[first].now.start)
	}
	return newStart, max(newStart, moved(end, beyond)), first >= beyond
}
