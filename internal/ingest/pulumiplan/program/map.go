package program

import (
	"cmp"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// A Map is the source.Map of a preview.
type Map struct {
	dir   string
	files map[string]*source.File
	// listed is that of the Program. A map that has followed its files has none.
	listed map[string][]string
	top    source.Range
	// declared is by path, in source order. byName has a declaration under each resource that it makes.
	declared map[string][]source.Declaration
	byName   map[string]source.Declaration
	all      []Declaration
}

// A Declaration is a site, with the resources that have their place there.
type Declaration struct {
	source.Declaration
	// Within lists those of a component that have another place. The site's hint counts them too.
	Within []addr.Block
}

// NewMap returns the map of some declarations in a program.
func NewMap(p *Program, declarations []Declaration) *Map {
	m := newMap(p.Dir, p.files, p.Top(), declarations)
	m.listed = p.listed
	return m
}

func newMap(dir string, files map[string]*source.File, top source.Range, declarations []Declaration) *Map {
	m := &Map{dir, files, nil, top, map[string][]source.Declaration{}, map[string]source.Declaration{}, declarations}
	slices.SortStableFunc(declarations, func(a, b Declaration) int { return cmp.Compare(a.Header.Start, b.Header.Start) })
	for _, made := range declarations {
		d := made.Declaration
		d.Blocks = slices.Concat(made.Blocks, made.Within)
		if d.Outline == nil {
			d.Outline = func() []source.Part { return nil }
		}
		path := d.Header.File.Path
		m.declared[path], m.byName[d.Name] = append(m.declared[path], d), d
		for _, block := range made.Blocks {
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
	return slices.DeleteFunc(slices.Clone(m.declared[path]),
		func(d source.Declaration) bool { return d.Whole.End < from || d.Whole.Start > to })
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
