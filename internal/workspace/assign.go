package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"planls/internal/project/index"
	"planls/internal/unit"
)

// A rootKey names a root. Pinned is the environment of a file that belongs to one, and is otherwise empty.
type rootKey struct{ dir, pinned string }

// RootOf returns the root that shows an open file, or nil. A file that is no configuration, such as
// a template, belongs to a root that reads it, else to that of a file beside it, else to one above it.
func (w *Workspace) RootOf(path string) *Root {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.rootOf(path)
}

func (w *Workspace) rootOf(path string) *Root {
	if key := w.shownBy(path); key.dir != "" {
		return w.roots[key]
	}
	for _, r := range w.sortedRoots() {
		if r.reads(path) {
			return r
		}
	}
	dir := filepath.Dir(path)
	for _, open := range slices.Sorted(maps.Keys(w.files)) {
		if key := w.shownBy(open); filepath.Dir(open) == dir && key.dir != "" {
			return w.roots[key]
		}
	}
	// A template that has just been opened is in no snapshot yet.
	for w.files[path] != nil && w.roots[rootKey{dir: dir}] == nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return w.roots[rootKey{dir: dir}]
}

// Root returns the root that is being planned in a folder, or nil. Pinned is as Root.Pinned gives it.
func (w *Workspace) Root(dir, pinned string) *Root {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r := w.roots[rootKey{dir, pinned}]; r != nil || pinned != "" {
		return r
	}
	// The folder's only open file may be one environment's.
	roots := w.sortedRoots()
	if at := slices.IndexFunc(roots, func(r *Root) bool { return r.key.dir == dir }); at >= 0 {
		return roots[at]
	}
	return nil
}

// RootAt returns the root that a path leads to, which is that of its folder or of a file, or nil. Pinned is as for Root.
// Once that environment's var file is closed, the folder's own root stands in, since its units include that one.
func (w *Workspace) RootAt(path, pinned string) *Root {
	if r := cmp.Or(w.Root(path, pinned), w.Root(path, "")); r != nil {
		return r
	}
	// A folder must not be taken for a file of the root above it.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	return w.RootOf(path)
}

// Roots returns the roots that are being planned, in order of folder.
func (w *Workspace) Roots() []*Root {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sortedRoots()
}

func (w *Workspace) sortedRoots() []*Root {
	return slices.SortedFunc(maps.Values(w.roots), func(a, b *Root) int {
		return cmp.Or(cmp.Compare(a.key.dir, b.key.dir), cmp.Compare(a.key.pinned, b.key.pinned))
	})
}

// RootsOf returns the folders of the roots that could show an open file, best first.
func (w *Workspace) RootsOf(path string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if file := w.files[path]; file != nil {
		return slices.Clone(file.candidates)
	}
	return nil
}

// ChooseRoot has one of RootsOf show a file, and the other files of its folder.
func (w *Workspace) ChooseRoot(path, dir string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if file := w.files[path]; file == nil || !slices.Contains(file.candidates, dir) {
		return fmt.Errorf("%s is not a root that uses %s", dir, path)
	}
	w.chosen[filepath.Dir(path)] = dir
	w.reconsider()
	w.assignRoots()
	return nil
}

// ChooseUnit has a file shown in a unit that reads it, given by its ID as plan.Unit has it.
func (w *Workspace) ChooseUnit(path, id string) error {
	x := w.project.Index()
	at := -1
	if x != nil {
		at = slices.IndexFunc(x.Units, func(u *index.Unit) bool { return x.Label(u.ID).ID == id })
	}
	if at < 0 {
		return fmt.Errorf("there is no unit %q", id)
	}
	chosen := x.Units[at]
	if err := w.ChooseRoot(path, chosen.ID.Dir); err != nil {
		return err
	}
	environment := chosen.ID.Environment
	if chosen.Automatic {
		environment = ""
	}
	w.selectEnvironment(chosen.ID.Dir, environment)
	return nil
}

// ChooseUnit is Workspace.ChooseUnit for each of the root's files. It fails only if the unit reads none of them.
func (r *Root) ChooseUnit(id string) error {
	failure, chosen := fmt.Errorf("no file of %s is open", r.key.dir), false
	for _, path := range r.Files() {
		if err := r.w.ChooseUnit(path, id); err != nil {
			failure = err
		} else {
			chosen = true
		}
	}
	if chosen {
		return nil
	}
	return failure
}

// The methods below need w.mu held.

// shownBy returns the root of an open file, whose folder is empty if it has none.
func (w *Workspace) shownBy(path string) rootKey {
	file := w.files[path]
	switch {
	case file == nil || len(file.candidates) == 0:
		return rootKey{}
	case len(file.candidates) > 1 && slices.Contains(file.candidates, w.chosen[filepath.Dir(path)]):
		return rootKey{w.chosen[filepath.Dir(path)], file.pinned}
	}
	return rootKey{file.candidates[0], file.pinned}
}

// takeFromIndex adds to a file's candidates the roots that the search near it has missed.
func (w *Workspace) takeFromIndex(path string) {
	x, file := w.project.Index(), w.files[path]
	if x == nil {
		return
	}
	buffer, _ := w.buffers.Get(path)
	asked := x.File(buffer.Real)
	var dirs []string
	for _, u := range x.Reaching(asked) {
		// A template is shown by a root that is open, if there is one.
		if u.Reads(asked) || len(file.candidates) == 0 && w.rootOf(path) == nil {
			dirs = append(dirs, u.ID.Dir)
		}
	}
	for _, dir := range slices.Compact(dirs) {
		if !slices.Contains(file.candidates, dir) {
			file.candidates = append(file.candidates, dir)
		}
	}
	// The search settles for the file's own folder if it finds no root, or may take a var file for another's.
	if len(dirs) > 0 && !slices.Contains(dirs, file.candidates[0]) && (len(x.In(file.candidates[0])) == 0 || !asked.IsSource()) {
		at := slices.Index(file.candidates, dirs[0])
		file.candidates[0], file.candidates[at] = file.candidates[at], file.candidates[0]
	}
}

// reconsider moves each file to a better root, if the plans so far show one.
func (w *Workspace) reconsider() {
	moved := false
	for path, file := range w.files {
		before := w.shownBy(path)
		if before.dir == "" {
			continue
		}
		w.adopt(path, file)
		file.pinned = w.environmentOf(path, w.shownBy(path).dir)
		moved = moved || w.shownBy(path) != before
	}
	if moved {
		w.assignRoots()
	}
}

// adopt adds to a file's candidates the roots whose plans turn out to read it. They go before a folder that has no target.
func (w *Workspace) adopt(path string, file *openFile) {
	if len(w.roots) == 1 && w.roots[w.shownBy(path)] != nil {
		return
	}
	plans := func(dir string) bool {
		r := w.roots[rootKey{dir: dir}]
		return r != nil && r.reads(path) && r.latest().Plan != nil
	}
	for key := range w.roots {
		if !slices.Contains(file.candidates, key.dir) && plans(key.dir) {
			file.candidates = append(file.candidates, key.dir)
		}
	}
	first := w.roots[rootKey{dir: file.candidates[0]}]
	if first == nil || first.latest() == nil || !first.latest().Absent {
		return
	}
	if at := slices.IndexFunc(file.candidates, plans); at > 0 {
		file.candidates[0], file.candidates[at] = file.candidates[at], file.candidates[0]
	}
}

// environmentOf returns the environment of a root that a file belongs to, unless the selected one reads it too.
func (w *Workspace) environmentOf(path, dir string) string {
	x := w.project.Index()
	if r := w.roots[rootKey{dir: dir}]; x == nil || len(x.In(dir)) == 0 || r != nil && r.reads(path) {
		return ""
	}
	buffer, _ := w.buffers.Get(path)
	file := x.File(buffer.Real)
	selected := x.Unit(unit.ID{Dir: dir, Environment: w.environments[dir]})
	if !file.IsVarFile() || selected != nil && selected.Reads(file) {
		return ""
	}
	readers := slices.DeleteFunc(slices.Clone(x.In(dir)), func(u *index.Unit) bool { return !u.Reads(file) })
	if len(readers) == 0 || len(readers) > 1 && len(readers) == len(x.In(dir)) { // the CLI loads that one by itself
		return ""
	}
	return readers[0].ID.Environment
}

// assignRoots starts the roots that open files need, and lets the others go idle.
func (w *Workspace) assignRoots() {
	if w.closed {
		return
	}
	needed := map[rootKey]bool{}
	for path := range w.files {
		if key := w.shownBy(path); key.dir != "" {
			needed[key] = true
			if w.roots[key] == nil {
				w.roots[key] = w.newRoot(key)
			}
		}
	}
	for key, r := range w.roots {
		switch {
		case needed[key]:
			r.idle.Stop()
		case key.pinned != "": // the project keeps its unit warm
			w.release(r)
		case !r.idle.Running():
			r.idle.Start(w.opts.IdleTime, &w.mu, func() { w.release(r) })
		}
	}
}

func (w *Workspace) release(r *Root) {
	r.idle.Stop()
	delete(w.roots, r.key)
	r.show(nil)
	r.live.Leave(r.key.pinned == "")
}
