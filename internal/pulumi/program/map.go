package program

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/addr"
	"planls/internal/diff"
	"planls/internal/source"
)

// A Map is the source.Map of a preview.
type Map struct {
	dir   string
	files map[string]*source.File
	top   source.Range
	// declared is by path, in source order. byName has a declaration under each resource that it makes.
	declared map[string][]source.Declaration
	byName   map[string]source.Declaration
}

// NewMap returns the map of some declarations in a program.
func NewMap(p *Program, declarations []source.Declaration) *Map {
	return newMap(p.Dir, p.files, p.Top(), declarations)
}

func newMap(dir string, files map[string]*source.File, top source.Range, declarations []source.Declaration) *Map {
	m := &Map{dir, files, top, map[string][]source.Declaration{}, map[string]source.Declaration{}}
	slices.SortStableFunc(declarations, func(a, b source.Declaration) int { return cmp.Compare(a.Header.Start, b.Header.Start) })
	for _, d := range declarations {
		if d.Outline == nil {
			d.Outline = func() []source.Part { return nil }
		}
		path := d.Header.File.Path
		m.declared[path], m.byName[d.Name] = append(m.declared[path], d), d
		for _, block := range d.Blocks {
			m.byName[block.String()] = d
		}
	}
	return m
}

// File implements source.Map.
func (m *Map) File(path string) *source.File { return m.files[path] }

// Declarations implements source.Map.
func (m *Map) Declarations(path string) []source.Declaration { return m.declared[path] }

// DeclarationsIn implements source.Map. One call may lie within another.
func (m *Map) DeclarationsIn(path string, from, to int) []source.Declaration {
	return slices.DeleteFunc(slices.Clone(m.declared[path]), func(d source.Declaration) bool { return d.Whole.End < from || d.Whole.Start > to })
}

// Find implements source.Map.
func (m *Map) Find(_ addr.Module, name string) (source.Declaration, bool) {
	d, found := m.byName[name]
	return d, found
}

// Anchor implements source.Map. What is not declared goes on the project file.
func (m *Map) Anchor(_ addr.Module, name string) source.Range {
	return cmp.Or(m.byName[name].Header, m.top)
}

// A Moved is a Map that has followed its files to a later version.
type Moved struct {
	*Map
	// Edited names the files that differ, relative to the project.
	Edited []string
	edits  map[*source.File]diff.Edits
}

// Follow compares the map's files with their text now. A declaration or a part whose name was edited
// is dropped, since its line may now be about something else.
func (m *Map) Follow(files source.FS) *Moved {
	moved := &Moved{Map: &Map{files: maps.Clone(m.files)}, edits: map[*source.File]diff.Edits{}}
	for path, file := range m.files {
		if text, _ := files.ReadFile(path); text != file.Text { // a file that is gone has no text
			if name, _ := filepath.Rel(m.dir, path); unadorned(text) != unadorned(file.Text) {
				moved.Edited = append(moved.Edited, filepath.ToSlash(name))
			}
			moved.files[path], moved.edits[file] = &source.File{Path: path, Text: text}, diff.EditsBetween(file.Text, text)
		}
	}
	if len(moved.edits) == 0 {
		return &Moved{Map: m}
	}
	slices.Sort(moved.Edited)
	var declarations []source.Declaration
	for _, inFile := range m.declared {
		for _, d := range inFile {
			var kept bool
			if d.Header, kept = moved.Range(d.Header); kept {
				outline := d.Outline
				d.Whole, _ = moved.Range(d.Whole)
				d.Stale, d.Outline = moved.Edited != nil, func() []source.Part { return moved.parts(outline()) }
				declarations = append(declarations, d)
			}
		}
	}
	top, _ := moved.Range(m.top)
	moved.Map = newMap(m.dir, moved.files, top, declarations)
	return moved
}

// unadorned returns text without what an editor may change merely by opening it.
func unadorned(text string) string {
	return strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), "\n")
}

// Range returns where a range stands now, and whether its text is untouched.
func (m *Moved) Range(r source.Range) (source.Range, bool) {
	edits, edited := m.edits[r.File]
	if !edited {
		return r, true
	}
	start, end, kept := edits.Follow(r.Start, r.End)
	return source.Range{File: m.files[r.File.Path], Start: start, End: end}, kept
}

func (m *Moved) parts(old []source.Part) []source.Part {
	var all []source.Part
	for _, part := range old {
		var kept bool
		if part.Header, kept = m.Range(part.Header); !kept && part.Kind == source.Element {
			return nil // the others would be counted wrongly
		}
		if kept {
			part.Whole, _ = m.Range(part.Whole)
			part.Parts = m.parts(part.Parts)
			all = append(all, part)
		}
	}
	return all
}
