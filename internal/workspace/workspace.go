// Package workspace is an editor's side of a project: its buffers, the unit that each file is shown in, and trust.
//
// An edit only compares a buffer with its file, replaces it and signals. The target, the state and trust
// come from saved files alone, so typing fetches nothing. The package knows no editor protocol.
package workspace

import (
	"cmp"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/project/index"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// Options configure a Workspace. The callbacks are called on any goroutine, several at once, and with no lock held.
type Options struct {
	Env environ.Env
	// Folders are those that the editor has open.
	Folders []string
	// Trusted says that the editor vouches for every folder. Otherwise the user's trust list decides.
	Trusted bool
	Log     *slog.Logger
	// Published is called with each snapshot of any unit.
	Published func(*project.Snapshot)
	// Rearranged is called when the units that the open files reach, or are shown in, may be others.
	Rearranged func()
	// Progressed is as in project.Options.
	Progressed func()
	// Released is called after a unit's last Published.
	Released func(*project.Member)
	// IdleTime is how long a root stays warm after its last file is closed. Zero means two minutes.
	IdleTime time.Duration
	// Now is as in project.Options.
	Now func() time.Time
}

// A Workspace is an editor's open files and their roots. It is safe for concurrent use, but calls
// about one file must be made in order. Paths are absolute and clean, as the editor spells them.
type Workspace struct {
	opts    Options
	project *project.Project

	// mu guards the fields below and the mutable fields of each Root. It is never held across I/O, and is
	// taken before the project's own lock.
	mu      sync.Mutex
	closed  bool
	folders []string // replaced whole, never edited
	buffers *vfs.Buffers
	files   map[string]*openFile
	roots   map[rootKey]*Root
	// chosen maps a module's folder to the root that the user picked for it, and environments maps a
	// root to the environment picked. Both outlast the roots.
	chosen, environments map[string]string
}

// An openFile is what is known of where a file takes effect.
type openFile struct {
	// candidates are the folders of the roots that could show it. The best is first.
	candidates []string
	// pinned is the environment that it belongs to, if it is not read by the one that its root has selected.
	pinned string
	// edge is the outermost folder in which its units are looked for, and confined says that it is not trusted.
	edge     string
	confined bool
	// saved is the last text of its buffer that was seen on disk.
	saved string
}

// New returns a workspace with no open file.
func New(opts Options) *Workspace {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.IdleTime = cmp.Or(opts.IdleTime, 2*time.Minute)
	w := &Workspace{
		opts: opts, folders: slices.Clone(opts.Folders), buffers: &vfs.Buffers{}, files: map[string]*openFile{},
		roots: map[rootKey]*Root{}, chosen: map[string]string{}, environments: map[string]string{},
	}
	w.project = project.New(project.Options{
		Env: opts.Env, Log: opts.Log, Editor: true, Access: w.access, IdleTime: opts.IdleTime, Now: opts.Now,
		Published: w.published, Indexed: w.indexed, Progressed: opts.Progressed, Released: opts.Released,
	})
	return w
}

// Project returns the project that plans for the workspace.
func (w *Workspace) Project() *project.Project { return w.project }

func (w *Workspace) published(_ *project.Member, snapshot *project.Snapshot) {
	w.mu.Lock()
	w.reconsider()
	w.mu.Unlock()
	if w.opts.Published != nil {
		w.opts.Published(snapshot)
	}
}

func (w *Workspace) indexed() {
	w.mu.Lock()
	for path := range w.files {
		w.takeFromIndex(path)
	}
	w.reconsider()
	w.assignRoots()
	w.mu.Unlock()
	if w.opts.Rearranged != nil {
		w.opts.Rearranged()
	}
}

// Open starts to use a buffer in place of a file, and to plan the file's root. It looks at nearby
// folders to find that root, and waits for nothing else.
func (w *Workspace) Open(path, text string, version int32) {
	resolved, search := vfs.Real(path), w.searchFor(path)
	file := &openFile{candidates: search.Find(path), edge: search.Edge(path), confined: search.Confined}
	unmodified := vfs.IsSaved(resolved, text)
	if unmodified {
		file.saved = text
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffers = w.buffers.With(path, vfs.Buffer{Real: resolved, Text: text, Version: version, Unmodified: unmodified})
	w.files[path] = file
	w.takeFromIndex(path)
	w.project.SetArea(w.area())
	w.project.Reopen(w.buffers, resolved)
	w.reconsider()
	w.assignRoots()
}

func (w *Workspace) searchFor(path string) index.Search {
	search := index.Search{Env: w.opts.Env, Confined: !w.trusts(vfs.NewDisk(vfs.Options{}), filepath.Dir(path))}
	w.mu.Lock()
	defer w.mu.Unlock()
	search.Folders = w.folders
	for _, r := range w.sortedRoots() {
		search.Open = append(search.Open, r.key.dir)
	}
	return search
}

// area covers the editor's folders, and the repository of each trusted file. The caller holds w.mu.
func (w *Workspace) area() index.Area {
	area := index.Area{EditorFolders: w.folders}
	tops := slices.Clone(w.folders)
	for path, file := range w.files {
		if file.confined {
			area.Confined, tops = true, append(tops, filepath.Dir(path))
		} else {
			tops = append(tops, file.edge)
		}
	}
	slices.Sort(tops)
	for _, top := range tops {
		if !slices.ContainsFunc(area.Tops, func(outer string) bool { return source.Within(top, outer) }) {
			area.Tops = append(area.Tops, top)
		}
	}
	return area
}

// Change replaces the whole text of an open file.
func (w *Workspace) Change(path, text string, version int32) {
	// An editor reports it as an edit when it reloads a file, or undoes all that was unsaved.
	unmodified := vfs.IsSaved(path, text)
	w.mu.Lock()
	defer w.mu.Unlock()
	buffer, open := w.buffers.Get(path)
	if !open {
		return
	}
	if file := w.files[path]; unmodified && file.saved != text {
		file.saved = text
		w.project.Recheck(0) // the watcher may not have told yet, and what has changed this file may have changed others
	}
	w.buffers = w.buffers.With(path, vfs.Buffer{Real: buffer.Real, Text: text, Version: version, Unmodified: unmodified})
	w.project.Edit(w.buffers, path)
}

// Save says that a file was written. Each buffer that is now on disk counts as unmodified.
func (w *Workspace) Save() {
	w.mu.Lock()
	buffers := w.buffers
	w.mu.Unlock()
	saved := maps.Collect(buffers.All())
	maps.DeleteFunc(saved, func(_ string, b vfs.Buffer) bool { return b.Unmodified || !vfs.IsSaved(b.Real, b.Text) })

	w.mu.Lock()
	defer w.mu.Unlock()
	for path, buffer := range saved {
		if now, _ := w.buffers.Get(path); now == buffer {
			buffer.Unmodified = true
			w.buffers, w.files[path].saved = w.buffers.With(path, buffer), buffer.Text
		}
	}
	w.project.Save(w.buffers)
}

// CloseFile goes back to the file on disk.
func (w *Workspace) CloseFile(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if buffer, open := w.buffers.Get(path); open {
		w.buffers = w.buffers.Without(path)
		delete(w.files, path)
		w.project.Reopen(w.buffers, buffer.Real)
		w.assignRoots()
	}
}

// Folders returns those that the editor has open. The caller must not change them.
func (w *Workspace) Folders() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.folders
}

// SetFolders replaces Options.Folders.
func (w *Workspace) SetFolders(folders []string) {
	w.mu.Lock()
	w.folders = slices.Clone(folders)
	w.mu.Unlock()
	w.reopen()
}

// reopen looks again at what may be searched and read, since the folders or the trust list have changed.
func (w *Workspace) reopen() {
	w.mu.Lock()
	files := maps.Clone(w.files)
	w.mu.Unlock()
	for path, file := range files {
		search := w.searchFor(path)
		edge := search.Edge(path)
		w.mu.Lock()
		file.edge, file.confined = edge, search.Confined
		w.project.SetArea(w.area())
		w.mu.Unlock()
	}
	w.project.Recheck(unit.SetupChanged)
}

// Focus says that the user has come back to the editor, so that old remote state is fetched again.
func (w *Workspace) Focus() { w.project.Recheck(unit.Returned) }

// Close releases every root, and returns when their processes have ended.
func (w *Workspace) Close() {
	w.mu.Lock()
	w.closed = true
	for _, r := range w.roots {
		r.idle.Stop()
	}
	w.mu.Unlock()
	w.project.Close()
}
