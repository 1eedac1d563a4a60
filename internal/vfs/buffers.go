package vfs

import (
	"bufio"
	"iter"
	"maps"
	"os"
	"strings"
)

const byteOrderMark = "\ufeff"

// Buffers is every open file at one moment. It is immutable: an edit makes a new one. The zero value
// has no file.
type Buffers struct {
	// open is keyed by the editor's path.
	open map[string]Buffer
	// texts is keyed by Buffer.Real. Of two names for one file, the last edited counts.
	texts map[string]string
	// unmodified holds Buffer.Unmodified for each of texts.
	unmodified map[string]bool
}

// A Buffer is one version of an open file.
type Buffer struct {
	// Real is its path, free of links.
	Real    string
	Text    string
	Version int32
	// Unmodified says that this version has been seen on disk. It then holds no work of the user's, and gives
	// way when the file is changed or deleted.
	Unmodified bool
}

// IsSaved reports whether a file holds a buffer's text now.
func IsSaved(path, text string) bool {
	// Every keystroke asks, and the size settles it for most.
	longest := len(byteOrderMark) + len(text) + len("\r\n")
	info, err := os.Stat(path)
	if err != nil || info.Size() < int64(len(trimmed(text))) || info.Size() > int64(longest) {
		return false
	}
	if !info.Mode().IsRegular() || !beginsWith(path, trimmed(text)) {
		return false
	}
	saved, err := NewDisk(Options{}).ReadFile(path)
	return err == nil && trimmed(saved) == trimmed(text)
}

// beginsWith passes over a byte order mark. It stops at the first difference and keeps nothing, since a copy of a long
// file on each keystroke has the collector run twice as often.
func beginsWith(path, text string) bool {
	file, err := openToRead(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	in := bufio.NewReaderSize(file, min(len(byteOrderMark)+len(text), 16<<10))
	if mark, _ := in.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		_, _ = in.Discard(len(mark))
	}
	for text != "" {
		part, err := in.Peek(min(len(text), in.Size()))
		if err != nil || string(part) != text[:len(part)] {
			return false
		}
		text = text[len(part):]
		_, _ = in.Discard(len(part))
	}
	return true
}

func (b *Buffers) clone() *Buffers {
	if b.open == nil {
		return &Buffers{map[string]Buffer{}, map[string]string{}, map[string]bool{}}
	}
	return &Buffers{maps.Clone(b.open), maps.Clone(b.texts), maps.Clone(b.unmodified)}
}

// With returns the buffers with another version of a file.
func (b *Buffers) With(path string, buffer Buffer) *Buffers {
	next := b.clone()
	next.open[path], next.texts[buffer.Real], next.unmodified[buffer.Real] = buffer, buffer.Text, buffer.Unmodified
	return next
}

// Without returns the buffers after a file is closed.
func (b *Buffers) Without(path string) *Buffers {
	next := b.clone()
	closed := b.open[path].Real
	delete(next.open, path)
	delete(next.texts, closed)
	delete(next.unmodified, closed)
	for _, buffer := range next.open {
		if buffer.Real == closed {
			next.texts[closed], next.unmodified[closed] = buffer.Text, buffer.Unmodified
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
func (b *Buffers) Over(disk *Disk) *Overlay {
	o := NewOverlay(disk, b.texts)
	o.unmodified = b.unmodified
	return o
}

// Unsaved reports whether a file has edits that are not on a disk. It is given by its real
// path, and by one that the disk may be asked for.
func (b *Buffers) Unsaved(disk *Disk, resolved, path string) bool {
	text, open := b.texts[resolved]
	if !open || b.unmodified[resolved] {
		return false
	}
	saved, err := disk.ReadFile(path)
	return err != nil || trimmed(saved) != trimmed(text)
}

// trimmed leaves out what editors differ on: they drop a byte order mark, and may add a last newline.
func trimmed(text string) string {
	return strings.TrimRight(strings.TrimPrefix(text, byteOrderMark), "\r\n")
}
