package lab

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"planls/internal/model/source"
)

// Snapshot returns the regular files of a folder as they are now, apart from providers.
func Snapshot(t testing.TB, dir string) source.FS {
	t.Helper()
	files := fstest.MapFS{}
	Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".terraform/providers" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return snapshot{dir, files}
}

type snapshot struct {
	dir   string
	files fstest.MapFS
}

func (s snapshot) name(path string) string {
	name, _ := filepath.Rel(s.dir, path) // what is outside has no valid name, and so does not exist
	return filepath.ToSlash(name)
}

func (s snapshot) ReadFile(path string) (string, error) {
	data, err := s.files.ReadFile(s.name(path))
	return string(data), err
}

func (s snapshot) ReadDir(path string) ([]source.Entry, error) {
	found, err := s.files.ReadDir(s.name(path))
	entries := make([]source.Entry, len(found))
	for i, entry := range found {
		entries[i].Name = entry.Name()
		if entry.IsDir() {
			entries[i].Kind = source.Folder
		}
	}
	return entries, err
}

func (s snapshot) Stat(path string) (source.Kind, error) {
	info, err := s.files.Stat(s.name(path))
	if err == nil && info.IsDir() {
		return source.Folder, nil
	}
	return source.Regular, err
}

func (snapshot) Stamp(string) string { return "" }
