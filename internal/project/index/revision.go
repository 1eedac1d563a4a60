package index

import (
	"slices"

	"planls/internal/model/source"
	"planls/internal/sys/bug"
	"planls/internal/unit"
	"planls/internal/unit/kinds"
	"planls/internal/vfs"
)

// A Past answers what the index would have said of other files, such as a revision's. It is for one goroutine.
type Past struct {
	index *Index
	files pastFiles
	found map[string][]unit.Found
}

type pastFiles struct{ source.FS }

func (pastFiles) Real(path string) string { return vfs.Real(path) }

// At returns the index's view of other files.
func (x *Index) At(files source.FS) *Past {
	return &Past{index: x, files: pastFiles{files}, found: map[string][]unit.Found{}}
}

// HadSameState reports whether a unit was there, with the state that it has now.
func (p *Past) HadSameState(u *Unit) bool {
	found, asked := p.found[u.site.Dir]
	if kind := kinds.Of(p.files, u.site.Dir); !asked && kind != nil {
		site := u.site
		site.Files, site.ReadsOutputs = p.files, false
		found, _ = bug.Try(func() ([]unit.Found, error) { return kind.Discover(site), nil })
		p.found[site.Dir] = found
	}
	return slices.ContainsFunc(found, func(was unit.Found) bool { return was.ID == u.ID && slices.Equal(was.States, u.States) })
}

// StatefulUnits lists the folders of the units that a folder had, if it was a root that had a state or said where that was.
func (p *Past) StatefulUnits(dir string) []string {
	kind := kinds.Of(p.files, dir)
	if kind == nil {
		return nil
	}
	was := folder{dir: dir, Folder: surveyAs(kind, p.index.siteOf(p.files, dir))}
	if was.Role != unit.Stateful {
		return nil
	}
	return was.unitDirs()
}
