package hint

import (
	"sync"

	"planls/internal/model/source"
)

// A version is a file as one plan read it.
type version struct {
	file *source.File
	// source is nil if the file's declarations are not known.
	source source.Map

	index  sync.Once
	byName map[string]source.Range
}

// whole returns the text of the declaration of that name.
func (v *version) whole(name string) (source.Range, bool) {
	v.index.Do(func() {
		v.byName = map[string]source.Range{}
		for _, d := range v.source.Declarations(v.file.Path) {
			v.byName[d.Name] = d.Whole
		}
	})
	at, found := v.byName[name]
	return at, found
}

// A remap moves places from one version of a file to another.
type remap struct {
	from, to *version
	edit     source.Edit
}

func remapBetween(from, to *version) *remap {
	d := &remap{from: from, to: to}
	if from.file.Text != to.file.Text {
		d.edit = source.Between(from.file.Text, to.file.Text)
	}
	return d
}

func (d *remap) reversed() *remap {
	return &remap{d.to, d.from, source.Edit{Start: d.edit.Start, OldEnd: d.edit.NewEnd, NewEnd: d.edit.OldEnd}}
}

// follow returns where a range stands in the other version, and whether its text was kept.
func (d *remap) follow(r source.Range) (source.Range, bool) {
	start, end, kept := moved(d.edit, r.Start, r.End)
	if kept || d.from.source == nil || d.to.source == nil {
		return source.Range{File: d.to.file, Start: start, End: end}, kept
	}
	// Two edits far apart count as one, so a place between them is looked for in its own declaration.
	for _, declared := range d.from.source.DeclarationsIn(d.from.file.Path, r.Start, r.Start) {
		old := declared.Whole
		if now, found := d.to.whole(declared.Name); found && old.Start <= r.Start && r.End <= old.End {
			edit := source.Between(d.from.file.Text[old.Start:old.End], d.to.file.Text[now.Start:now.End])
			start, end, kept = moved(edit, r.Start-old.Start, r.End-old.Start)
			return source.Range{File: d.to.file, Start: now.Start + start, End: now.Start + end}, kept
		}
	}
	return source.Range{File: d.to.file, Start: start, End: end}, false
}

func moved(edit source.Edit, from, to int) (start, end int, kept bool) {
	if to <= edit.Start {
		return from, to, true
	}
	start, _ = edit.Move(from)
	end, _ = edit.Move(to)
	return start, max(start, end), from >= edit.OldEnd
}

// back is follow for an offset, in the other direction.
func (d *remap) back(offset int) (int, bool) {
	at, kept := d.reversed().follow(source.Range{Start: offset, End: offset})
	return at.Start, kept
}

// cover returns the stretch of the first version that covers one of the other.
func (d *remap) cover(from, to int) (int, int) {
	back := d.reversed().edit
	from, _ = back.Move(from)
	if end, lost := back.Move(to); !lost {
		return from, end
	}
	return from, d.edit.OldEnd
}
