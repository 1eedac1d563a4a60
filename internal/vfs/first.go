package vfs

import (
	"path/filepath"

	"planls/internal/model/source"
)

// AsFirstRead returns the files as they were when the disk first read each, deleted ones included.
// It is the base of what git does not keep. The disk must have Options.KeepFirst.
func (d *Disk) AsFirstRead() source.FS { return firstRead{d} }

type firstRead struct{ disk *Disk }

func (f firstRead) text(path string) (string, bool) {
	f.disk.mu.RLock()
	defer f.disk.mu.RUnlock()
	text, seen := f.disk.first[path]
	return text, seen
}

func (f firstRead) ReadFile(path string) (string, error) {
	if text, seen := f.text(path); seen {
		return text, nil
	}
	return f.disk.ReadFile(path)
}

func (f firstRead) Stat(path string) (source.Kind, error) {
	if _, seen := f.text(path); seen {
		return source.Regular, nil
	}
	return f.disk.Stat(path)
}

func (f firstRead) ReadDir(dir string) ([]source.Entry, error) {
	entries, err := f.disk.ReadDir(dir)
	f.disk.mu.RLock()
	defer f.disk.mu.RUnlock()
	for path := range f.disk.first {
		if source.Within(path, dir) && filepath.Dir(path) == dir {
			entries, err = WithEntry(entries, source.Entry{Name: filepath.Base(path), Kind: source.Regular}), nil
		}
	}
	return entries, err
}

func (f firstRead) Stamp(path string) string { return f.disk.Stamp(path) }
