// Package watch reports changes inside a set of folders.
//
// It watches folders and never files, so that a file that is saved by renaming, or that does not
// exist yet, is seen. While the system has watches to give, an idle Watcher does no work; once it
// has none, the Watcher asks at intervals for everything to be checked.
package watch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"planls/internal/model/source"

	"github.com/fsnotify/fsnotify"
)

const (
	// maxFolders leaves most of the user's allowance of watches to other programs.
	maxFolders = 4096
	// maxDescriptors is for macOS and the BSDs, where a watch holds each file of its folder open. It leaves
	// most of macOS's smallest allowance, 10,240, for reading files and talking to providers.
	maxDescriptors = 4096
	// maxPending bounds the paths held for a busy reader.
	maxPending   = 1024
	pollInterval = 2 * time.Second
)

// A Watcher is safe for concurrent use.
type Watcher struct {
	system *fsnotify.Watcher // nil if the system has none to give
	// limit bounds the sum of the costs of the watched folders.
	limit    int
	cost     func(dir string) int
	interval time.Duration
	ready    chan struct{}
	stopped  sync.WaitGroup
	retrying atomic.Bool

	// clientsMu guards claims, which counts the clients that want each folder. It is taken before foldersMu.
	clientsMu sync.Mutex
	claims    map[string]int

	// foldersMu guards the fields below it. It is held across calls to system.
	foldersMu sync.Mutex
	watched   map[string]int // the cost of each
	spent     int
	polled    map[string]bool
	poll      *time.Timer // pending while polled is not empty

	// pendingMu guards pending. It is all that the goroutine that drains system takes, since a call
	// to system can wait for that goroutine.
	pendingMu sync.Mutex
	pending   Changes
	gone      []string // paths removed or renamed, whose watches are void
}

// New returns a Watcher of no folders.
func New() *Watcher {
	if runtime.GOOS == "linux" || runtime.GOOS == "windows" {
		return newWatcher(maxFolders, pollInterval)
	}
	w := newWatcher(maxDescriptors, pollInterval)
	w.cost = descriptors
	return w
}

// descriptors returns how many kqueue needs to watch a folder.
func descriptors(dir string) int {
	entries, _ := os.ReadDir(dir)
	return 1 + len(entries)
}

func newWatcher(limit int, interval time.Duration) *Watcher {
	w := &Watcher{
		limit: limit, interval: interval, ready: make(chan struct{}, 1),
		claims: map[string]int{}, watched: map[string]int{}, polled: map[string]bool{},
	}
	w.cost = func(string) int { return 1 }
	if system, err := fsnotify.NewWatcher(); err == nil {
		w.system = system
		w.stopped.Go(w.drain)
	}
	return w
}

// Add makes sure that a folder, free of links, is watched by the time that it returns.
func (w *Watcher) Add(dir string) {
	w.foldersMu.Lock()
	defer w.foldersMu.Unlock()
	if w.watched[dir] > 0 || w.polled[dir] {
		return
	}
	if cost := w.cost(dir); w.system != nil && w.spent+cost <= w.limit {
		err := w.system.Add(dir)
		if err == nil {
			w.watched[dir] = cost
			w.spent += cost
			return
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fsnotify.ErrClosed) {
			return // the watch on its parent reports a folder that has just gone
		}
	}
	w.polled[dir] = true
	w.schedulePoll()
}

func (w *Watcher) schedulePoll() {
	if w.poll != nil || len(w.polled) == 0 {
		return
	}
	w.poll = time.AfterFunc(w.interval, func() {
		w.report(func() { w.pending.Unknown = true })
		w.foldersMu.Lock()
		defer w.foldersMu.Unlock()
		w.poll = nil
		w.schedulePoll()
	})
}

// Retry asks, after an interval, for everything to be checked once.
func (w *Watcher) Retry() {
	if w.retrying.CompareAndSwap(false, true) {
		time.AfterFunc(w.interval, func() {
			w.retrying.Store(false)
			w.report(func() { w.pending.Unknown = true })
		})
	}
}

// Keep stops watching every folder but the given ones.
func (w *Watcher) Keep(dirs map[string]bool) {
	w.drop(func(dir string) bool { return !dirs[dir] })
}

func (w *Watcher) drop(unwanted func(dir string) bool) {
	w.foldersMu.Lock()
	defer w.foldersMu.Unlock()
	for dir := range w.watched {
		if unwanted(dir) {
			_ = w.system.Remove(dir) // fails if the system has dropped it already
			w.spent -= w.watched[dir]
			delete(w.watched, dir)
		}
	}
	for dir := range w.polled {
		if unwanted(dir) {
			delete(w.polled, dir)
		}
	}
	if len(w.polled) == 0 && w.poll != nil && w.poll.Stop() {
		w.poll = nil
	}
}

// Ready receives when Take has something to return.
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

// Take returns the changes since it was last called. A folder that went away, or that lies below
// one that did, is no longer watched: the caller adds it again when it looks at what changed.
func (w *Watcher) Take() Changes {
	w.pendingMu.Lock()
	changes, gone := w.pending, w.gone
	w.pending, w.gone = Changes{}, nil
	w.pendingMu.Unlock()
	for _, path := range gone {
		w.drop(func(dir string) bool { return path == everything || source.Within(dir, path) })
	}
	return changes
}

func (w *Watcher) drain() {
	for {
		select {
		case event, open := <-w.system.Events:
			if !open {
				return
			}
			w.report(func() { w.note(event) })
		case _, open := <-w.system.Errors:
			if !open {
				return
			}
			w.report(w.overflow)
		}
	}
}

func (w *Watcher) note(event fsnotify.Event) {
	if len(w.pending.Paths) >= maxPending || len(w.gone) >= maxPending {
		w.overflow()
		return
	}
	if w.pending.Paths == nil {
		w.pending.Paths = map[string]bool{}
	}
	path := filepath.Clean(event.Name)
	w.pending.Paths[path] = true
	// A folder can also be replaced by renaming another over it, which shows as a creation.
	if event.Has(fsnotify.Remove | fsnotify.Rename | fsnotify.Create) {
		w.gone = append(w.gone, path)
	}
}

// overflow records that events were lost, so that no watch can be relied on.
func (w *Watcher) overflow() {
	w.pending.Unknown, w.gone = true, []string{everything}
}

// everything stands for all folders in Watcher.gone.
const everything = ""

func (w *Watcher) report(record func()) {
	w.pendingMu.Lock()
	record()
	w.pendingMu.Unlock()
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// Close stops watching.
func (w *Watcher) Close() {
	w.Keep(nil)
	if w.system != nil {
		_ = w.system.Close() // nothing is lost if this fails
	}
	w.stopped.Wait()
}
