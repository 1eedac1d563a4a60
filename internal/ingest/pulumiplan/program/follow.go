package program

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/source"
)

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
	moved := &Moved{Map: &Map{files: m.withAdded(files)}, edits: map[*source.File]diff.Edits{}}
	for path, file := range moved.files {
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
	var declarations []Declaration
	for _, d := range m.all {
		var kept bool
		d.Header, d.Whole, kept = moved.site(d.Header, d.Whole)
		if !kept {
			continue
		}
		if outline := d.Outline; outline != nil {
			d.Outline = func() []source.Part { return moved.parts(outline(), d.Whole) }
		}
		d.Stale = moved.Edited != nil
		declarations = append(declarations, d)
	}
	top, _ := moved.Range(m.top)
	moved.Map = newMap(m.dir, moved.files, top, declarations)
	return moved
}

// withAdded returns the map's files, and an empty one for each that has since appeared beside them. A
// new file of Go, or a stack's first settings, changes the program with no edit to any other.
func (m *Map) withAdded(files source.FS) map[string]*source.File {
	all := maps.Clone(m.files)
	for dir, known := range m.listed {
		entries, _ := files.ReadDir(dir)
		for _, name := range sourcesAmong(entries) {
			if _, found := slices.BinarySearch(known, name); !found {
				path := filepath.Join(dir, name)
				all[path] = &source.File{Path: path}
			}
		}
	}
	return all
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

// site follows a declaration. Resources have many lines alike, so a comparison of lines may take one's
// for another's; what sets them apart is a call's name, and the indentation of YAML.
func (m *Moved) site(oldHeader, oldWhole source.Range) (header, whole source.Range, kept bool) {
	if _, edited := m.edits[oldHeader.File]; !edited {
		return oldHeader, oldWhole, true
	}
	if isCode(oldHeader.File.Path) {
		header, kept = m.call(oldHeader)
		return header, wholeCall(header), kept
	}
	header, kept = m.Range(oldHeader)
	whole, _ = m.Range(oldWhole)
	whole.End = min(whole.End, indentedUntil(header))
	return header, whole, kept
}

func (m *Moved) call(old source.Range) (header source.Range, kept bool) {
	header, kept = m.Range(old)
	oldName, _ := nameOf(old)
	if name, _ := nameOf(header); kept && textOf(name) == textOf(oldName) {
		return header, true
	}
	if oldName.File == nil {
		return header, false
	}
	name, kept := m.Range(oldName)
	lead := old.File.Text[old.Start:oldName.Start]
	if !kept || !strings.HasSuffix(name.File.Text[:name.Start], lead) {
		return header, false
	}
	header.Start = name.Start - len(lead)
	header.End = header.Start + old.End - old.Start
	return header, true
}

// indentedUntil returns the end of the lines that are indented under a key.
func indentedUntil(key source.Range) int {
	text := key.File.Text
	_, start := key.File.Line(key.Start)
	end, depth := start, -1
	for line := range strings.Lines(text[start:]) {
		content := strings.TrimLeft(line, " \t")
		if indent := len(line) - len(content); depth < 0 {
			depth = indent
		} else if indent <= depth && strings.TrimSpace(content) != "" && content[0] != '#' {
			break
		}
		end += len(line)
	}
	return end
}

// parts follows those of a declaration, and drops any that would land outside it.
func (m *Moved) parts(old []source.Part, within source.Range) []source.Part {
	var all []source.Part
	for _, part := range old {
		var kept bool
		part.Header, kept = m.Range(part.Header)
		if kept = kept && part.Header.End <= within.End; !kept && part.Kind == source.Element {
			return nil // the others would be counted wrongly
		}
		if kept {
			part.Whole, _ = m.Range(part.Whole)
			part.Parts = m.parts(part.Parts, within)
			all = append(all, part)
		}
	}
	return all
}
