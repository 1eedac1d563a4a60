package workspace

import (
	"maps"
)

// A bufferSet is every open file at one moment. It is immutable: an edit makes a new one.
type bufferSet struct {
	// open is keyed by the editor's path.
	open map[string]openFile
	// texts is keyed by openFile.resolved. Of two names for one file, the last edited counts.
	texts map[string]string
}

type openFile struct {
	resolved string // the path, free of links
	text     string
	version  int32
}

func (b *bufferSet) with(path string, file openFile) *bufferSet {
	next := &bufferSet{make(map[string]openFile, len(b.open)+1), make(map[string]string, len(b.texts)+1)}
	maps.Copy(next.open, b.open)
	maps.Copy(next.texts, b.texts)
	next.open[path], next.texts[file.resolved] = file, file.text
	return next
}

func (b *bufferSet) without(path string) *bufferSet {
	next := &bufferSet{maps.Clone(b.open), maps.Clone(b.texts)}
	closed := b.open[path].resolved
	delete(next.open, path)
	delete(next.texts, closed)
	for _, file := range next.open {
		if file.resolved == closed {
			next.texts[closed] = file.text
		}
	}
	return next
}

// versions describes the buffers that a plan read, given as by files.Overlay.Used.
func (b *bufferSet) versions(used map[string]string) (buffers map[string]Buffer, editorPaths map[string]string) {
	buffers, editorPaths = make(map[string]Buffer, len(used)), make(map[string]string, len(used))
	for path, file := range b.open {
		name, read := used[file.resolved]
		if !read || file.text != b.texts[file.resolved] {
			continue
		}
		buffers[path] = Buffer{name, file.text, file.version}
		if editorPaths[name] != name {
			editorPaths[name] = path
		}
	}
	return buffers, editorPaths
}
