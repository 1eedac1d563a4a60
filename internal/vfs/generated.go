package vfs

import (
	"path/filepath"
	"strings"

	"planls/internal/model/source"
)

// Generated is a source.FS in which some files exist only in memory. It is immutable.
type Generated struct {
	Under source.FS
	// Files maps paths to text. The folders that lead to them need not exist in Under.
	Files map[string]string
}

// ReadFile implements source.FS.
func (g Generated) ReadFile(path string) (string, error) {
	if text, ok := g.Files[path]; ok {
		return text, nil
	}
	return g.Under.ReadFile(path)
}

// ReadDir implements source.FS.
func (g Generated) ReadDir(dir string) ([]source.Entry, error) {
	entries, err := g.Under.ReadDir(dir)
	for path := range g.Files {
		if path == dir || !Within(path, dir) {
			continue
		}
		const separator = string(filepath.Separator)
		name, _, deeper := strings.Cut(strings.TrimPrefix(path[len(dir):], separator), separator)
		entry := source.Entry{Name: name, Kind: source.Regular}
		if deeper {
			entry.Kind = source.Folder
		}
		entries, err = WithEntry(entries, entry), nil
	}
	return entries, err
}

// Stat implements source.FS.
func (g Generated) Stat(path string) (source.Kind, error) {
	if _, ok := g.Files[path]; ok {
		return source.Regular, nil
	}
	for file := range g.Files {
		if Within(file, path) {
			return source.Folder, nil
		}
	}
	return g.Under.Stat(path)
}

// Stamp implements source.FS. Like a buffer, a generated file is nothing that a provider can read.
func (g Generated) Stamp(path string) string { return g.Under.Stamp(path) }
