package vfs

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"planls/internal/model/source"
)

// An Overlay is a source.FS for one plan: a Disk with buffers over it. A buffer stands in for its
// file by whichever links the file is reached, and need not exist on disk. An unmodified buffer
// stands in only while the file has its text.
type Overlay struct {
	*Disk
	// buffers maps paths free of links to text. It is immutable.
	buffers map[string]string
	// unmodified is as in Buffers. It is immutable.
	unmodified map[string]bool

	mu sync.Mutex
	// used maps each buffer that was read to the least path by which it was. It is guarded by mu.
	used map[string]string
}

// NewOverlay lays buffers, keyed by Real path, over a disk. The map must not change afterwards.
func NewOverlay(disk *Disk, buffers map[string]string) *Overlay {
	return &Overlay{Disk: disk, buffers: buffers, used: map[string]string{}}
}

// With returns an overlay in which some more texts, by any of their paths, stand in for files.
func (o *Overlay) With(texts map[string]string) *Overlay {
	buffers := make(map[string]string, len(o.buffers)+len(texts))
	maps.Copy(buffers, o.buffers)
	next := NewOverlay(o.Disk, buffers)
	next.unmodified = maps.Clone(o.unmodified)
	for path, text := range texts {
		resolved := Real(path)
		buffers[resolved] = text
		delete(next.unmodified, resolved)
	}
	return next
}

// ReadFile implements source.FS.
func (o *Overlay) ReadFile(path string) (string, error) {
	a := o.ask(question{readFile, path})
	text, open := o.buffers[a.real]
	outdated := o.unmodified[a.real] && (errors.Is(a.err, fs.ErrNotExist) || a.err == nil && trimmed(a.text) != trimmed(text))
	if !open || outdated || errors.Is(a.err, ErrOutside) {
		return a.text, a.err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if first, ok := o.used[a.real]; !ok || path < first {
		o.used[a.real] = path
	}
	// An editor takes the mark off, and puts it back when it saves. It is part of what the function file returns.
	if isTemplate(a.real) && strings.HasPrefix(a.text, byteOrderMark) && !strings.HasPrefix(text, byteOrderMark) {
		text = byteOrderMark + text
	}
	return text, nil
}

// isTemplate tells the files that are read only as data. In all others, offsets must be the editor's.
func isTemplate(path string) bool {
	return filepath.Ext(path) == ".tftpl" || filepath.Ext(path) == ".tpl"
}

// Stat implements source.FS.
func (o *Overlay) Stat(path string) (source.Kind, error) {
	a := o.ask(question{stat, path})
	if _, open := o.buffers[a.real]; open && !o.unmodified[a.real] && errors.Is(a.err, fs.ErrNotExist) {
		return source.Regular, nil
	}
	if o.impliesFolder(a) {
		return source.Folder, nil
	}
	return a.kind, a.err
}

// impliesFolder reports whether an answer is of a path that is not on disk, but has a buffer with edits below it.
func (o *Overlay) impliesFolder(a *answer) bool {
	if !errors.Is(a.err, fs.ErrNotExist) {
		return false
	}
	for buffer := range o.buffers {
		if !o.unmodified[buffer] && buffer != a.real && source.Within(buffer, a.real) {
			return true
		}
	}
	return false
}

// ReadDir implements source.FS. The caller must not modify the result.
func (o *Overlay) ReadDir(path string) ([]source.Entry, error) {
	a := o.ask(question{readDir, path})
	if a.err != nil && !o.impliesFolder(a) {
		return nil, a.err
	}
	entries := a.entries
	for buffer := range o.buffers {
		if o.unmodified[buffer] || !source.Within(buffer, a.real) || filepath.Dir(buffer) != a.real {
			continue
		}
		entries = WithEntry(entries, source.Entry{Name: filepath.Base(buffer), Kind: source.Regular})
	}
	return entries, nil
}

// Used maps the key of each buffer that was read to a path by which it was.
func (o *Overlay) Used() map[string]string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.used)
}

// Unsaved reports whether a buffer that was read differs from what another disk has.
func (o *Overlay) Unsaved(disk *Disk) bool {
	buffers := Buffers{texts: o.buffers, unmodified: o.unmodified}
	for resolved, path := range o.Used() {
		if buffers.Unsaved(disk, resolved, path) {
			return true
		}
	}
	return false
}

// WithEntry adds an entry to a listing that has none of its name. It leaves the given slice as it is.
func WithEntry(entries []source.Entry, entry source.Entry) []source.Entry {
	at, found := slices.BinarySearchFunc(entries, entry.Name, func(e source.Entry, name string) int {
		return strings.Compare(e.Name, name)
	})
	if found {
		return entries
	}
	return slices.Insert(slices.Clip(entries), at, entry)
}
