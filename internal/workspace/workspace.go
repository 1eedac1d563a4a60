// Package workspace turns folders and an editor's buffers into plans.
//
// Each root that has an open file is planned by one goroutine, which takes the newest inputs, drops
// those in between and publishes an immutable Snapshot. An edit only replaces a buffer and signals.
// The target, the state and trust come from saved files alone, so typing fetches nothing. Roots are
// found when a file is opened, never by indexing. The package knows no editor protocol.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"planls/internal/sys/environ"
	"planls/internal/vfs"
	"planls/internal/workspace/roots"
	"planls/internal/workspace/trust"
)

// Options configure a Workspace.
type Options struct {
	Env environ.Env
	// Folders are those that the editor has open.
	Folders []string
	// Trusted says that the editor vouches for every folder. Otherwise the user's trust list decides.
	Trusted bool
	Log     *slog.Logger
	// Published is called with each snapshot of a root, in order, on that root's goroutine and with no
	// lock held. The root plans nothing until it returns.
	Published func(*Snapshot)
	// Progressed is called, on any goroutine, when a Root's Component may have changed. It must not block.
	Progressed func()
	// Released is called after a root's last Published, and before any of a new root in that folder.
	Released func(dir string)
	// IdleTime is how long a root stays warm after its last file is closed. Zero means two minutes.
	IdleTime time.Duration
}

// A Workspace is an editor's open files and their roots. It is safe for concurrent use, but calls
// about one file must be made in order. Paths are absolute and clean, as the editor spells them.
type Workspace struct {
	opts  Options
	loops sync.WaitGroup

	// mu guards the fields below and the mutable fields of each Root. It is never held across I/O.
	mu      sync.Mutex
	closed  bool
	folders []string // replaced whole, never edited
	buffers *bufferSet
	roots   map[string]*Root
	// ending holds the done channel of the last root released in each folder.
	ending map[string]chan struct{}
	// candidates lists, for each open file, the roots that could show it. The best is first.
	candidates map[string][]string
	// chosen maps a module's folder to the root that the user picked for it, and environments maps a
	// root to the environment picked. Both outlast the roots.
	chosen, environments map[string]string
}

// New returns a workspace with no open file.
func New(opts Options) *Workspace {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	opts.IdleTime = cmp.Or(opts.IdleTime, 2*time.Minute)
	return &Workspace{
		opts: opts, folders: slices.Clone(opts.Folders), buffers: &bufferSet{},
		roots: map[string]*Root{}, ending: map[string]chan struct{}{},
		candidates: map[string][]string{}, chosen: map[string]string{}, environments: map[string]string{},
	}
}

// Open starts to use a buffer in place of a file, and to plan the file's root. It looks at nearby
// folders to find that root, and waits for nothing else.
func (w *Workspace) Open(path, text string, version int32) {
	resolved, candidates := vfs.Real(path), w.findRoots(path)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffers = w.buffers.with(path, openFile{resolved, text, version})
	w.candidates[path] = candidates
	w.signalAll(0)
	w.assignRoots()
}

func (w *Workspace) findRoots(path string) []string {
	w.mu.Lock()
	search := roots.Search{Folders: w.folders, Open: slices.Sorted(maps.Keys(w.roots)), DataDir: w.opts.Env.Get("TF_DATA_DIR")}
	w.mu.Unlock()
	search.Confined = !w.trusts(vfs.NewDisk(vfs.Options{}), filepath.Dir(path))
	return search.Find(path)
}

// Change replaces the whole text of an open file.
func (w *Workspace) Change(path, text string, version int32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	file, open := w.buffers.open[path]
	if !open {
		return
	}
	twin := len(w.buffers.texts) < len(w.buffers.open) // some file is open by two names
	w.buffers = w.buffers.with(path, openFile{file.resolved, text, version})
	own := w.roots[w.shownBy(path)]
	for _, r := range w.roots {
		// A plan under way may be reading the file for the first time.
		if r == own || r.reads(path) || r.planned != r.wanted || twin {
			r.signal(0)
		}
	}
}

// Save says that a file was written. It matters where the file system reports no changes.
func (w *Workspace) Save(path string) {
	if r := w.RootOf(path); r != nil {
		r.request(recheckDisk)
	}
}

// CloseFile goes back to the file on disk.
func (w *Workspace) CloseFile(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, open := w.buffers.open[path]; open {
		w.buffers = w.buffers.without(path)
		delete(w.candidates, path)
		// The editor may have saved the file just now, and the watcher not have told yet.
		w.signalAll(recheckDisk)
		w.assignRoots()
	}
}

// SetFolders replaces Options.Folders.
func (w *Workspace) SetFolders(folders []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.folders = slices.Clone(folders)
	w.signalAll(0)
}

// Focus says that the user has come back to the editor, so that old remote state is fetched again.
func (w *Workspace) Focus() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.signalAll(recheckDisk | refetchOldState)
}

// Trust adds a folder to the user's trust list.
func (w *Workspace) Trust(dir string) error {
	if err := trust.Add(trust.Path(w.opts.Env), dir); err != nil {
		return fmt.Errorf("cannot trust %s: %w", dir, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.signalAll(recheckDisk)
	return nil
}

func (w *Workspace) trusts(disk *vfs.Disk, dir string) bool {
	if w.opts.Trusted {
		return true
	}
	list, err := trust.Read(disk, trust.Path(w.opts.Env))
	if err != nil {
		w.opts.Log.Warn("cannot read the trust list", "error", err)
	}
	return list.Covering(dir) != ""
}

// Close releases every root, and returns when their processes have ended.
func (w *Workspace) Close() {
	w.mu.Lock()
	w.closed = true
	for _, r := range w.roots {
		w.release(r)
	}
	w.mu.Unlock()
	w.loops.Wait()
}

func (w *Workspace) signalAll(chores chore) {
	for _, r := range w.roots {
		r.signal(chores)
	}
}

// start begins to plan a root. The caller holds w.mu.
func (w *Workspace) start(dir string) {
	ctx, stop := context.WithCancel(context.Background())
	r := &Root{w: w, dir: dir, wake: make(chan struct{}, 1), stop: stop, done: make(chan struct{}), published: make(chan struct{})}
	w.roots[dir] = r
	r.signal(0)
	previous := w.ending[dir]
	delete(w.ending, dir)
	w.loops.Go(func() {
		defer close(r.done)
		if previous != nil {
			<-previous
		}
		newLoop(r).run(ctx)
		if w.opts.Released != nil {
			w.opts.Released(dir)
		}
	})
}

// release ends a root's loop. The caller holds w.mu.
func (w *Workspace) release(r *Root) {
	if r.idle != nil {
		r.idle.Stop()
		r.idle = nil
	}
	r.stop()
	delete(w.roots, r.dir)
	w.ending[r.dir] = r.done
}
