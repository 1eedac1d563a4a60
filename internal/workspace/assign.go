package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

// RootOf returns the root that shows an open file, or nil. A file that is no configuration, such as
// a template, belongs to a root that reads it, else to that of a file beside it, else to one above it.
func (w *Workspace) RootOf(path string) *Root {
	w.mu.Lock()
	defer w.mu.Unlock()
	if dir := w.shownBy(path); dir != "" {
		return w.roots[dir]
	}
	for _, r := range w.sortedRoots() {
		if r.reads(path) {
			return r
		}
	}
	dir := filepath.Dir(path)
	for _, open := range slices.Sorted(maps.Keys(w.candidates)) {
		if filepath.Dir(open) == dir && w.shownBy(open) != "" {
			return w.roots[w.shownBy(open)]
		}
	}
	// A template that has just been opened is in no snapshot yet.
	for _, open := w.buffers.open[path]; open && w.roots[dir] == nil && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
	}
	return w.roots[dir]
}

// Root returns the root that is being planned in a folder, or nil.
func (w *Workspace) Root(dir string) *Root {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.roots[dir]
}

// Roots returns the roots that are being planned, in order of folder.
func (w *Workspace) Roots() []*Root {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sortedRoots()
}

func (w *Workspace) sortedRoots() []*Root {
	return slices.SortedFunc(maps.Values(w.roots), func(a, b *Root) int { return cmp.Compare(a.dir, b.dir) })
}

// RootsOf returns the folders of the roots that could show an open file, best first.
func (w *Workspace) RootsOf(path string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.candidates[path])
}

// ChooseRoot has one of RootsOf show a file, and the other files of its folder.
func (w *Workspace) ChooseRoot(path, dir string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.candidates[path], dir) {
		return fmt.Errorf("%s is not a root that uses %s", dir, path)
	}
	w.chosen[filepath.Dir(path)] = dir
	w.signalAll(0) // the old root and the new both have something else to show
	w.assignRoots()
	return nil
}

// shownBy returns the folder of an open file's root, or "". The caller holds w.mu.
func (w *Workspace) shownBy(path string) string {
	candidates := w.candidates[path]
	switch {
	case len(candidates) == 0:
		return ""
	case len(candidates) > 1 && slices.Contains(candidates, w.chosen[filepath.Dir(path)]):
		return w.chosen[filepath.Dir(path)]
	}
	return candidates[0]
}

// adopt adds to the candidates of each open file the roots whose plans turn out to read it, which
// the search may have missed. They go before a folder that has no target. The caller holds w.mu.
func (w *Workspace) adopt() {
	for path, candidates := range w.candidates {
		if len(candidates) == 0 {
			continue
		}
		for dir, r := range w.roots {
			if r.reads(path) && r.latest.Plan != nil && !slices.Contains(w.candidates[path], dir) {
				w.candidates[path] = append(w.candidates[path], dir)
			}
		}
		candidates = w.candidates[path]
		first := w.roots[candidates[0]]
		if len(candidates) == 1 || first == nil || first.latest == nil || first.latest.Target.Absent == "" {
			continue
		}
		if at := slices.IndexFunc(candidates, func(dir string) bool {
			r := w.roots[dir]
			return r != nil && r.reads(path) && r.latest.Plan != nil
		}); at > 0 {
			candidates[0], candidates[at] = candidates[at], candidates[0]
			w.assignRoots()
		}
	}
}

// assignRoots starts the roots that open files need, and lets the others go idle. The caller holds w.mu.
func (w *Workspace) assignRoots() {
	if w.closed {
		return
	}
	needed := map[string]bool{}
	for path := range w.candidates {
		if dir := w.shownBy(path); dir != "" {
			needed[dir] = true
			if w.roots[dir] == nil {
				w.start(dir)
			}
		}
	}
	for dir, r := range w.roots {
		switch {
		case needed[dir] && r.idle != nil:
			r.idle.Stop()
			r.idle = nil
		case !needed[dir] && r.idle == nil:
			var idle *time.Timer
			idle = time.AfterFunc(w.opts.IdleTime, func() {
				w.mu.Lock()
				defer w.mu.Unlock()
				if r.idle == idle {
					w.release(r)
				}
			})
			r.idle = idle
		}
	}
}
