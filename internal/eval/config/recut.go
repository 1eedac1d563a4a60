package config

import "planls/internal/model/source"

// A cut is how the pieces of some text follow from those that it had before an edit.
type cut struct {
	// before and after are the old pieces that stay. The spans take the place of those touched.
	before, touched, after []placedPiece
	spans                  []span
}

// recut splits text from an offset on. A piece that parses was scanned without a look past its end,
// so those that lie outside the edit need no second scan.
func recut(text string, from int, old []placedPiece, edit source.Edit) cut {
	unsound := func(p placedPiece) bool { return p.stale || p.broken() }
	first, last := 0, len(old)
	for ; first < len(old) && !unsound(old[first]) && old[first].end < edit.Start; first++ {
		from = old[first].end
	}
	for last > first && !unsound(old[last-1]) && old[last-1].start >= edit.OldEnd {
		last--
	}
	spans, stop := splitFrom(text, from, func(start int) bool {
		for start -= edit.NewEnd - edit.OldEnd; last < len(old) && old[last].start < start; {
			last++
		}
		return last < len(old) && old[last].start == start
	})
	if stop == len(text) {
		last = len(old)
	}
	return cut{old[:first], old[first:last], old[last:], spans}
}

// assemble lists the pieces in order, at their places after the edit.
func (c cut) assemble(edit source.Edit, parse func(span) *piece) []placedPiece {
	all := append(make([]placedPiece, 0, len(c.before)+len(c.spans)+len(c.after)), c.before...)
	for _, s := range c.spans {
		all = append(all, placedPiece{piece: parse(s), start: s.start, end: s.end})
	}
	shift := edit.NewEnd - edit.OldEnd
	for _, p := range c.after {
		all = append(all, placedPiece{piece: p.piece, start: p.start + shift, end: p.end + shift})
	}
	return all
}
