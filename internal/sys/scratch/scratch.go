// Package scratch makes temporary folders that do not outlive planls, however it ends. They may hold
// a backend's password or a saved plan.
//
// A folder is locked while its maker lives. If that is killed, a watcher removes the folder at once,
// where the system has one. What is left even so, as after a power cut, goes when planls next makes one.
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"planls/internal/sys/tether"
)

const (
	prefix   = "planls-"
	lockName = ".lock"
	// lockedName is made once the lock is held, so that a folder is never taken for abandoned before then.
	lockedName = ".locked"
)

// A Folder is one that only the user can enter.
type Folder struct {
	Path string

	lock    *flock.Flock
	unwatch func()
}

// swept holds the parents that this process has cleared.
var swept sync.Map

// New makes a folder in parent, or for "" in the system's temporary folder. The caller must remove it.
func New(parent, purpose string) (*Folder, error) {
	if parent == "" {
		parent = os.TempDir()
	}
	if _, done := swept.LoadOrStore(parent, true); !done {
		sweep(parent)
	}
	path, err := os.MkdirTemp(parent, prefix+purpose)
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path, lock: flock.New(filepath.Join(path, lockName)), unwatch: func() {}}
	// On a file system with no locks, the folder is never swept.
	if locked, _ := f.lock.TryLock(); locked {
		if err := os.WriteFile(filepath.Join(path, lockedName), nil, 0o600); err != nil {
			return nil, errors.Join(err, f.lock.Close(), os.RemoveAll(path))
		}
	}
	return f, nil
}

// NewSecret is New with a watcher, which costs a small process.
func NewSecret(parent, purpose string) (*Folder, error) {
	f, err := New(parent, purpose)
	if err == nil {
		f.unwatch = tether.RemoveAfterwards(f.Path)
	}
	return f, err
}

// Remove removes the folder and all in it.
func (f *Folder) Remove() {
	_ = f.lock.Close() // Windows removes no open file.
	_ = os.RemoveAll(f.Path)
	f.unwatch()
}

// sweep removes the folders whose makers have ended.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) && abandoned(path) {
			_ = os.RemoveAll(path)
		}
	}
}

func abandoned(path string) bool {
	for _, name := range []string{lockedName, lockName} {
		if info, err := os.Lstat(filepath.Join(path, name)); err != nil || !info.Mode().IsRegular() {
			return false
		}
	}
	lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDWR))
	defer func() { _ = lock.Close() }()
	free, _ := lock.TryLock()
	return free
}
