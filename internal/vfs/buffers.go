package vfs

import (
	"iter"
	"maps"
	"strings"
)

// Buffers is every open file at one moment. It is immutable: an edit makes a new one. The zero value
// has no file.
type Buffers struct {
	// open is keyed by the editor's path.
	open map[string]Buffer
	// texts is keyed by Buffer.Real. Of two names for one file, the last edited counts.
	texts map[string]string
}

// A Buffer is one version of an open file.
type Buffer struct {
	// Real is its path, free of links.
	Real    string
	Text    string
	Version int32
}

// With returns the buffers with another version of a file.
func (b *Buffers) With(path string, buffer Buffer) *Buffers {
	next := &Buffers{make(map[string]Buffer, len(b.open)+1), make(map[string]string, len(b.texts)+1)}
	maps.Copy(next.open, b.open)
	maps.Copy(next.texts, b.texts)
	next.open[path], next.texts[buffer.Real] = buffer, buffer.Text
	return next
}

// Without returns the buffers after a file is closed.
func (b *Buffers) Without(path string) *Buffers {
	next := &Buffers{maps.Clone(b.open), maps.Clone(b.texts)}
	closed := b.open[path].Real
	delete(next.open, path)
	delete(next.texts, closed)
	for _, buffer := range next.open {
		if buffer.Real == closed {
			next.texts[closed] = buffer.Text
		}
	}
	return next
}

// Get returns the buffer that the editor knows by a path.
func (b *Buffers) Get(path string) (Buffer, bool) {
	buffer, open := b.open[path]
	return buffer, open
}

// All yields each buffer that stands in for its file, with the editor's path.
func (b *Buffers) All() iter.Seq2[string, Buffer] {
	return func(yield func(string, Buffer) bool) {
		for path, buffer := range b.open {
			if buffer.Text == b.texts[buffer.Real] && !yield(path, buffer) {
				return
			}
		}
	}
}

// Over lays the buffers over a disk.
func (b *Buffers) Over(disk *Disk) *Overlay { return NewOverlay(disk, b.texts) }

// Unsaved reports whether a file is open, and differs from what is on a disk. It is given by its real
// path, and by one that the disk may be asked for.
func (b *Buffers) Unsaved(disk *Disk, resolved, path string) bool {
	text, open := b.texts[resolved]
	if !open {
		return false
	}
	saved, err := disk.ReadFile(path)
	return err != nil || bare(saved) != bare(text)
}

// bare leaves out what editors differ on: they drop a byte order mark, and may add a last newline.
func bare(text string) string { return strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\r\n") }
