package installed

import (
	"encoding/hex"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// copyLife is how long a copy is kept after it was last started.
const copyLife = 14 * 24 * time.Hour

// packaging matches what comes beside a provider that needs no other file.
var packaging = regexp.MustCompile(`(?i)^(\.|license|readme|changelog|notice|copying)|\.(md|txt)$`)

// NeedsCopy reports whether `init` might write over the executable, and a copy would work as well.
//
// A running executable cannot be written to, so `init` fails if it unpacks over one. It does so in
// the plugin cache whenever a root has no checksum for the provider yet.
func (e Executable) NeedsCopy(config CLIConfig) bool {
	// The file is at ROOT/HOST/NAMESPACE/TYPE/VERSION/PLATFORM/NAME.
	root := e.Path
	for range 6 {
		root = filepath.Dir(root)
	}
	isCache := slices.ContainsFunc(config.Caches, func(cache string) bool {
		resolved, err := filepath.EvalSymlinks(cache)
		return err == nil && resolved == root
	})
	// Mirrors are only read. Any other folder may be a cache that the editor's environment does not name.
	if name := filepath.Base(root); !isCache && (name == "plugins" || name == "mirror") {
		return false
	}
	entries, err := os.ReadDir(filepath.Dir(e.Path))
	return err == nil && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() != filepath.Base(e.Path) && !packaging.MatchString(entry.Name())
	})
}

// Copy returns the path of a copy in a cache folder, which any number of programs may share. It makes
// one unless an executable with the same digest has been copied before.
func (e Executable) Copy(cacheDir string, digest Digest) (string, error) {
	all := filepath.Join(cacheDir, "providers")
	folder := filepath.Join(all, hex.EncodeToString(digest[:16])+"-"+filepath.Base(e.Path))
	path := filepath.Join(folder, filepath.Base(e.Path))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	if err := os.Chtimes(folder, time.Now(), time.Now()); err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || info.Size() != e.Size {
		RemoveOld(all, copyLife)
		RemoveOld(folder, time.Hour) // A kill may have left half a copy.
		if err := e.copyTo(path); err != nil {
			return "", err
		}
	}
	return exec.LookPath(path) // The cache may be where nothing can be run.
}

func (e Executable) copyTo(path string) error {
	from, err := os.Open(e.Path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(to.Name())
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Close(), os.Chmod(to.Name(), 0o700)); err != nil {
		return err
	}
	// A child that is being forked still has the file open for writing, which would keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if !e.Current() {
		return ErrReplaced
	}
	return os.Rename(to.Name(), path)
}

// RemoveOld removes what has been in a folder, untouched, for too long.
func RemoveOld(folder string, life time.Duration) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > life {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}
