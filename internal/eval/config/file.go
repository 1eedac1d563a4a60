package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

// A file is one immutable version of a configuration or var file, cut into pieces.
type file struct {
	*source.File
	// placed lists the pieces in source order. A stale one lies over a broken one.
	placed []placedPiece
	// diags are the file's syntax errors.
	diags hcl.Diagnostics
	// deleted says where declarations stood that earlier versions had.
	deleted map[string]int
}

// A placedPiece is a piece at its place in a file.
type placedPiece struct {
	*piece
	start, end int
	// stale says that this is the last text that parsed where now there is a syntax error.
	stale bool
}

func (f *file) broken() bool { return f.diags.HasErrors() }

// covered reports whether the last good text stands in for a broken piece.
func (f *file) covered(broken placedPiece) bool {
	return slices.ContainsFunc(f.placed, func(p placedPiece) bool { return p.stale && p.start >= broken.start && p.end <= broken.end })
}

// maxDeleted bounds the memory of deleted declarations: typing a name deletes one per letter.
const maxDeleted = 4096

func isJSON(path string) bool { return strings.HasSuffix(path, ".json") }

// parseFile cuts a configuration file into pieces. It scans only what differs from previous, the last
// version of the file or nil, and parses only the pieces that previous does not have.
func parseFile(text *source.File, previous *file, d dialect.Dialect) *file {
	var old []placedPiece
	var edit source.Edit
	if previous != nil {
		old = previous.placed
		edit = source.Between(previous.Text, text.Text)
	}
	c := cut{spans: []span{{start: afterMark(text.Text), end: len(text.Text)}}, touched: old}
	if !isJSON(text.Path) && !isUTF16(text.Text) {
		c = recut(text.Text, afterMark(text.Text), old, edit)
	}
	unused := make(map[string]*piece, len(c.touched))
	for _, p := range c.touched {
		unused[p.text] = p.piece
	}
	f := &file{File: text, placed: c.assemble(edit, func(s span) *piece {
		content := text.Text[s.start:s.end]
		if p, reused := unused[content]; reused {
			delete(unused, content) // a piece stands in one place only
			return p
		}
		if s.tooDeep {
			return tooDeepPiece(content)
		}
		return parseConfig(content, text.Path, d, c.touched)
	})}
	for _, p := range f.placed {
		f.diags = append(f.diags, p.diags...)
	}
	if previous != nil {
		f.inherit(previous, edit, slices.DeleteFunc(slices.Clone(c.touched), func(p placedPiece) bool { return unused[p.text] != p.piece }))
	}
	return f
}

// inherit deals with the pieces of the previous version that are gone. One that a syntax error has
// taken the place of stays, as stale. For the others, the file remembers where they stood.
func (f *file) inherit(previous *file, edit source.Edit, gone []placedPiece) {
	f.deleted = make(map[string]int, len(previous.deleted))
	relocate := f.relocator(previous, edit)
	if len(previous.deleted) < maxDeleted {
		for name, offset := range previous.deleted {
			f.deleted[name] = relocate(offset)
		}
	}
	var broken []placedPiece
	if f.broken() {
		broken = slices.DeleteFunc(slices.Clone(f.placed), func(p placedPiece) bool { return !p.broken() })
	}
	for _, p := range gone {
		if p.broken() {
			continue
		}
		start, end := movedSpan(edit, p.start, p.end)
		if i := slices.IndexFunc(broken, func(b placedPiece) bool { return b.start < end && start < b.end }); i >= 0 {
			f.placed = append(f.placed, placedPiece{p.piece, max(start, broken[i].start), min(end, broken[i].end), true})
			continue
		}
		if p.start > edit.Start {
			start = relocate(p.start)
		}
		for _, b := range p.blocks {
			if b.decl != nil {
				f.deleted[b.decl.Common().Name] = start
			}
		}
	}
	if len(broken) > 0 {
		slices.SortStableFunc(f.placed, func(a, b placedPiece) int { return a.start - b.start })
	}
}

// movedSpan returns where a span stands after an edit. It takes in the new text if it was touched.
func movedSpan(edit source.Edit, start, end int) (int, int) {
	if start > edit.Start {
		start, _ = edit.Move(start)
	}
	end, lost := edit.Move(end)
	if lost {
		end = edit.NewEnd
	}
	return start, end
}

// locate returns where a range of a piece stands in the file, and whether its text is still there.
func (f *file) locate(p placedPiece, r hcl.Range) (source.Range, bool) {
	offset := p.offsetOf(r.Filename)
	start, end := min(offset+r.Start.Byte, len(p.text)), min(offset+r.End.Byte, len(p.text))
	intact := true
	if p.stale {
		edit := source.Between(p.text, f.Text[p.start:p.end])
		intact = end <= edit.Start || start >= edit.OldEnd
		start, end = movedSpan(edit, start, end)
	}
	return source.Range{File: f.File, Start: p.start + start, End: p.start + max(start, end)}, intact
}
