// Package vfs implements source.FS: the disk as a cache that changes only when it is told to, and an
// editor's buffers over it. Package git adds a revision.
//
// A Disk remembers every answer, failures included, so one plan sees one version of each file. It
// names each folder to its watcher before it looks inside, so no change falls between a read and
// the start of its watch. It never opens a device or a pipe.
package vfs

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"planls/internal/model/source"
)

// ErrOutside is the error for a path that Options.Allow refuses.
const ErrOutside = source.Refusal("is outside the workspace, which is not trusted")

// DefaultLimit is the size in bytes of the largest file that a Disk reads, unless told otherwise.
const DefaultLimit = 64 << 20

// Options configure a Disk. The zero value reads anything and watches nothing.
type Options struct {
	// Watch is called with each folder, free of links, on which an answer is about to depend.
	Watch func(dir string)
	// Retry is called when a file that is there cannot be read, for a cause whose end no event will
	// announce. On Windows the CLI's lock on a local state is one.
	Retry func()
	// Base is a folder whose ancestors are taken to stay where they are, and so are not watched.
	Base string
	// Allow, if set, says whether a path, free of links, may be read.
	Allow func(path string) bool
	// Limit replaces DefaultLimit.
	Limit int64
	// KeepFirst has the disk remember each file as it first read it, for AsFirstRead.
	KeepFirst bool
}

// A Disk is a source.FS that answers a repeated question from memory until Refresh or Recheck.
type Disk struct {
	opts Options
	// fixed holds the paths that lead to opts.Base. It is immutable.
	fixed map[string]bool

	mu sync.RWMutex
	// answers is guarded by mu. An answer is replaced whole, never edited.
	answers map[question]*answer
	// first maps a path to the text that it had when it was first read. It is guarded by mu, and only grows.
	first map[string]string
}

type operation int

const (
	readFile operation = iota
	readDir
	stat
	stamp
)

type question struct {
	op   operation
	path string
}

// An answer is immutable apart from asked.
type answer struct {
	route
	text    string // a file's content, or a stamp
	entries []source.Entry
	kind    source.Kind
	err     error
	version version

	// asked says that the answer was wanted since the last Sweep.
	asked atomic.Bool
}

// NewDisk returns an empty cache.
func NewDisk(opts Options) *Disk {
	if opts.Limit == 0 {
		opts.Limit = DefaultLimit
	}
	d := &Disk{opts: opts, fixed: map[string]bool{}, answers: map[question]*answer{}, first: map[string]string{}}
	if opts.Base != "" {
		for _, path := range new(Disk).follow(opts.Base).steps {
			d.fixed[path] = true
		}
	}
	return d
}

// ReadFile implements source.FS.
func (d *Disk) ReadFile(path string) (string, error) {
	a := d.ask(question{readFile, path})
	return a.text, a.err
}

// ReadDir implements source.FS. The caller must not modify the result.
func (d *Disk) ReadDir(path string) ([]source.Entry, error) {
	a := d.ask(question{readDir, path})
	return a.entries, a.err
}

// Stat implements source.FS.
func (d *Disk) Stat(path string) (source.Kind, error) {
	a := d.ask(question{stat, path})
	return a.kind, a.err
}

// Stamp implements source.FS.
func (d *Disk) Stamp(path string) string {
	return d.ask(question{stamp, path}).text
}

func (d *Disk) ask(q question) *answer {
	d.mu.RLock()
	a := d.answers[q]
	d.mu.RUnlock()
	if a == nil {
		fresh := d.look(q, nil)
		d.mu.Lock()
		// Of two callers that miss together, both must get the same answer.
		if a = d.answers[q]; a == nil {
			a = fresh
			d.keep(q, a)
		}
		d.mu.Unlock()
	}
	a.asked.Store(true)
	return a
}

// keep remembers an answer. The caller holds d.mu.
func (d *Disk) keep(q question, a *answer) {
	d.answers[q] = a
	if _, seen := d.first[q.path]; d.opts.KeepFirst && !seen && q.op == readFile && a.err == nil {
		d.first[q.path] = a.text
	}
}

// DependsOn reports whether a change at a path, which is free of links, could change an answer.
func (d *Disk) DependsOn(path string) bool {
	changed := map[string]bool{path: true}
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, a := range d.answers {
		if a.dependsOn(changed) {
			return true
		}
	}
	return false
}

// Refresh looks again at whatever depends on the given paths, which are free of links, and reports
// whether any answer changed. Call it between plans.
func (d *Disk) Refresh(changed map[string]bool) bool {
	return d.renew(func(q question, old *answer) *answer {
		if !old.dependsOn(changed) {
			return old
		}
		return d.look(q, nil)
	})
}

// Recheck is Refresh for when anything may have changed. It reads a file again only if its size,
// time or identity suggests so.
func (d *Disk) Recheck() bool {
	return d.renew(d.look)
}

// Outdated lists the paths whose content, entries or kind are no longer as remembered. It changes no answer.
func (d *Disk) Outdated() (paths []string) {
	d.mu.RLock()
	answers := maps.Clone(d.answers)
	d.mu.RUnlock()
	for q, old := range answers {
		if q.op != stamp && !d.look(q, old).equal(old) {
			paths = append(paths, q.path)
		}
	}
	return paths
}

func (d *Disk) renew(next func(question, *answer) *answer) (changed bool) {
	d.mu.RLock()
	answers := maps.Clone(d.answers)
	d.mu.RUnlock()
	for q, old := range answers {
		fresh := next(q, old)
		if fresh == old {
			continue
		}
		if fresh.text == old.text {
			fresh.text = old.text // callers compare strings, which is instant for the same one
		}
		changed = changed || !fresh.equal(old)
		fresh.asked.Store(old.asked.Load())
		d.mu.Lock()
		d.keep(q, fresh)
		d.mu.Unlock()
	}
	return changed
}

func (a *answer) equal(b *answer) bool {
	if (a.err == nil) != (b.err == nil) || a.err != nil && a.err.Error() != b.err.Error() {
		return false
	}
	return a.real == b.real && a.text == b.text && a.kind == b.kind && slices.Equal(a.entries, b.entries)
}

// Sweep forgets each answer that was not asked for since the last Sweep, and reports whether there
// was one.
func (d *Disk) Sweep() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := len(d.answers)
	maps.DeleteFunc(d.answers, func(_ question, a *answer) bool { return !a.asked.Swap(false) })
	return len(d.answers) < before
}

// Watched adds to dirs each folder on which a remembered answer depends.
func (d *Disk) Watched(dirs map[string]bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, a := range d.answers {
		for _, dir := range a.watched {
			dirs[dir] = true
		}
	}
}
