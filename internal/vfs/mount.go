package vfs

import "planls/internal/model/source"

// A Mount is a source.FS that takes one folder, with all below it, from another.
type Mount struct {
	Dir             string
	Inside, Outside source.FS
}

func (m Mount) at(path string) source.FS {
	if source.Within(path, m.Dir) {
		return m.Inside
	}
	return m.Outside
}

// ReadFile implements source.FS.
func (m Mount) ReadFile(path string) (string, error) { return m.at(path).ReadFile(path) }

// ReadDir implements source.FS.
func (m Mount) ReadDir(path string) ([]source.Entry, error) { return m.at(path).ReadDir(path) }

// Stat implements source.FS.
func (m Mount) Stat(path string) (source.Kind, error) { return m.at(path).Stat(path) }

// Stamp implements source.FS.
func (m Mount) Stamp(path string) string { return m.at(path).Stamp(path) }
