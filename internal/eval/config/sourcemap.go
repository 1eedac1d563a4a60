package config

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// A sourceMap implements source.Map for one Config.
type sourceMap struct {
	dir   string
	root  *Tree
	files map[string]*file
	// users lists the places at which each folder is called.
	users map[folder][]addr.Module
	// copies lists the other paths at which each file was loaded. See Options.Origin.
	copies map[string][]string

	index  sync.Once
	pieces map[string]pieceLocation // by id; built on first use, since most plans have no problem to place
}

type pieceLocation struct {
	file *file
	at   placedPiece
}

func (s *sourceMap) piece(id string) (pieceLocation, bool) {
	s.index.Do(func() {
		s.pieces = map[string]pieceLocation{}
		for _, f := range s.files {
			for _, p := range f.placed {
				s.pieces[p.id] = pieceLocation{f, p}
				for _, t := range p.tables {
					for _, row := range t.rows {
						s.pieces[row.id] = pieceLocation{f, p}
					}
				}
			}
		}
	})
	l, ok := s.pieces[id]
	return l, ok
}

func (s *sourceMap) resolve(r hcl.Range) source.Range {
	l, ok := s.piece(r.Filename)
	if !ok {
		return source.Range{}
	}
	resolved, _ := l.file.locate(l.at, r)
	return resolved
}

// printedRange matches an hcl.Range of a piece as it is printed within a diagnostic's text.
var printedRange = regexp.MustCompile(`(` + piecePrefix + `\d+>):(\d+),[\d,-]*\d`)

func (s *sourceMap) problem(diag *hcl.Diagnostic) source.Problem {
	p := source.Problem{Summary: diag.Summary, Echo: diag.Extra == followOnError{}}
	if diag.Severity == hcl.DiagWarning {
		p.Severity = source.Warning
	}
	if diag.Subject != nil {
		p.Range = s.resolve(*diag.Subject)
	}
	p.Detail = printedRange.ReplaceAllStringFunc(diag.Detail, func(printed string) string {
		match := printedRange.FindStringSubmatch(printed)
		l, ok := s.piece(match[1])
		if !ok {
			return "another place"
		}
		first, _ := l.file.Line(min(l.at.start+l.at.offsetOf(match[1]), len(l.file.Text)))
		line, _ := strconv.Atoi(match[2])
		name, err := filepath.Rel(s.dir, l.file.Path)
		if err != nil {
			name = l.file.Path
		}
		return fmt.Sprintf("%s:%d", filepath.ToSlash(name), first+line)
	})
	return p
}

func (s *sourceMap) File(path string) *source.File {
	if f, ok := s.files[path]; ok {
		return f.File
	}
	return nil
}

func (s *sourceMap) Declarations(path string) []source.Declaration {
	return s.DeclarationsIn(path, 0, math.MaxInt)
}

func (s *sourceMap) DeclarationsIn(path string, from, to int) []source.Declaration {
	f, ok := s.files[path]
	if !ok {
		return nil
	}
	modules := s.usersOf(path)
	var decls []source.Declaration
	for _, p := range f.placed {
		if p.end < from || p.start > to {
			continue
		}
		for _, b := range p.declaring() {
			decls = append(decls, f.declaration(p, b, modules))
		}
	}
	return slices.DeleteFunc(decls, func(d source.Declaration) bool { return d.Whole.End < from || d.Whole.Start > to })
}

// usersOf lists the places in the tree of calls that use a file.
func (s *sourceMap) usersOf(path string) []addr.Module {
	users := s.users[folder{filepath.Dir(path), hasStackSuffix(path)}]
	for _, copied := range s.copies[path] {
		users = slices.Concat(users, s.users[folder{filepath.Dir(copied), hasStackSuffix(path)}])
	}
	return users
}

// declaring lists the piece's blocks that a source.Map shows.
func (p *piece) declaring() []*block {
	var blocks []*block
	for _, b := range p.blocks {
		switch decl := b.decl.(type) {
		case *Variable, *Local, *Output, *Resource, *Call, *Provider:
			blocks = append(blocks, b)
		case *Check:
			if decl.nested != nil {
				blocks = append(blocks, decl.nested)
			}
		}
	}
	return blocks
}

func (s *sourceMap) Find(module addr.Module, name string) (source.Declaration, bool) {
	t := s.root.Find(module)
	if t == nil || t.Module == nil {
		return source.Declaration{}, false
	}
	e := t.Module.entry(name)
	if e.file == nil {
		return source.Declaration{}, false
	}
	return e.file.declaration(e.at, e.original, s.users[t.Module.folder()]), true
}

func (s *sourceMap) Anchor(module addr.Module, name string) source.Range {
	if decl, ok := s.Find(module, name); ok {
		return decl.Header
	}
	if t := s.root.Find(module); t != nil && t.Module != nil {
		if removed := t.Module.removing(name); removed != nil {
			return s.Anchor(module, removed.Name)
		}
		for _, f := range t.Module.files {
			if offset, ok := f.deleted[name]; ok {
				return lineAt(f.File, offset)
			}
		}
	}
	if !module.IsRoot() {
		return s.Anchor(module.Parent(), module.Last().Call())
	}
	files := s.root.Module.files
	for _, f := range files {
		if strings.HasPrefix(filepath.Base(f.Path), "main.") {
			return lineAt(f.File, 0)
		}
	}
	if len(files) == 0 {
		return source.Range{}
	}
	return lineAt(files[0].File, 0)
}

// lineAt returns the line that holds an offset.
func lineAt(f *source.File, offset int) source.Range {
	_, start := f.Line(min(offset, len(f.Text)))
	return source.Range{File: f, Start: start, End: f.LineEnd(start)}
}
