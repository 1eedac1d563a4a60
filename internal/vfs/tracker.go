package vfs

import (
	"sync"

	"planls/internal/model/source"
)

// A Tracker is a source.FS that passes questions on to a Disk, and can tell later whether any of
// the answers has changed. It lets a result be kept for as long as all that it was read from holds.
type Tracker struct {
	disk *Disk

	mu sync.Mutex
	// answers has the first that each question got. It is guarded by mu.
	answers map[question]*answer
}

// Track returns a tracker that has asked nothing yet.
func (d *Disk) Track() *Tracker { return &Tracker{disk: d, answers: map[question]*answer{}} }

func (t *Tracker) ask(q question) *answer {
	a := t.disk.ask(q)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.answers[q] == nil { // A result that was made from two versions of a file must not hold.
		t.answers[q] = a
	}
	return a
}

// Holds reports whether the disk would give every answer again.
func (t *Tracker) Holds() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for q, old := range t.answers {
		if now := t.disk.ask(q); now != old && !now.equal(old) {
			return false
		}
	}
	return true
}

// ReadFile implements source.FS.
func (t *Tracker) ReadFile(path string) (string, error) {
	a := t.ask(question{readFile, path})
	return a.text, a.err
}

// ReadDir implements source.FS.
func (t *Tracker) ReadDir(path string) ([]source.Entry, error) {
	a := t.ask(question{readDir, path})
	return a.entries, a.err
}

// Stat implements source.FS.
func (t *Tracker) Stat(path string) (source.Kind, error) {
	a := t.ask(question{stat, path})
	return a.kind, a.err
}

// Stamp implements source.FS.
func (t *Tracker) Stamp(path string) string { return t.ask(question{stamp, path}).text }

// Real is the package's Real, from what the tracker's disk remembers of a file.
func (t *Tracker) Real(path string) string { return t.ask(question{readFile, path}).real }

// RealFolder is Real for a folder.
func (t *Tracker) RealFolder(dir string) string { return t.ask(question{readDir, dir}).real }
