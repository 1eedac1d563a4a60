package terragrunt

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/source"
)

// maxCopied is the most bytes that are copied for one argument.
const maxCopied = 250 << 20

// A renewal implements pool.Copies: it gives providers the files that Terragrunt would copy to its cache before a plan.
// Like any others, these providers see only what is saved.
type renewal struct {
	// module returns that of the saved files, or nil. It is evaluated only if a provider is about to read something.
	module atomic.Pointer[func() *tg.Module]
	// served holds the paths that providers have been sure to find as they will be.
	served sync.Map
}

// follow starts a plan.
func (r *renewal) follow(saved func() *tg.Module) { r.module.Store(new(sync.OnceValue(saved))) }

func (r *renewal) current() *tg.Module {
	if saved := r.module.Load(); saved != nil {
		return (*saved)()
	}
	return nil
}

// Outdated implements pool.Copies.
func (r *renewal) Outdated(argument string) (string, bool) {
	m := r.current()
	if m == nil || argument == "" {
		return "", false
	}
	path := source.Resolve(m.Dir, argument)
	if !source.Within(path, m.Root) {
		// With no cache, providers start in a folder above it, from which the path leads elsewhere.
		_, err := os.Stat(m.Dir)
		return path, err != nil && !filepath.IsAbs(argument) && exists(m.Files, path)
	}
	r.served.Store(path, true)
	return path, isOutdated(m, path)
}

// serves reports whether a provider has been given a path, or a folder above it.
func (r *renewal) serves(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, found := r.served.Load(path); found {
			return true
		}
	}
	return false
}

// isOutdated reports whether the disk has something else at a path than a new copy would.
func isOutdated(m *tg.Module, path string) bool {
	kind, err := m.Files.Stat(path)
	info, diskErr := os.Stat(path)
	switch {
	case err != nil || diskErr != nil:
		return err == nil || errors.Is(err, fs.ErrNotExist) && diskErr == nil
	case kind == source.Folder:
		want, _ := m.Files.ReadDir(path)
		copied, _ := os.ReadDir(path)
		return len(want) != len(copied) || slices.ContainsFunc(want, func(entry source.Entry) bool {
			return isOutdated(m, filepath.Join(path, entry.Name))
		})
	case kind != source.Regular || m.IsLeftAlone(path):
		return false
	}
	want, mode, err := contentOf(m, path)
	if err != nil || int64(len(want)) != info.Size() || mode != 0 && mode != info.Mode().Perm() {
		return true
	}
	copied, err := os.ReadFile(path)
	return err != nil || string(copied) != string(want)
}

// contentOf returns a file of a new copy with its permissions, which an archive keeps. They are zero for one that Terragrunt writes.
func contentOf(m *tg.Module, path string) ([]byte, fs.FileMode, error) {
	original := m.Origin(path)
	if original == path && !m.IsLeftAlone(path) {
		text, err := m.Files.ReadFile(path)
		return []byte(text), 0, err
	}
	info, err := os.Stat(original)
	if err != nil {
		return nil, 0, err
	}
	if info.Size() > maxCopied {
		return nil, 0, errTooLarge
	}
	content, err := os.ReadFile(original)
	return content, info.Mode().Perm(), err
}

var errTooLarge = errors.New("it is larger than 250 MiB (a limit of planls)")

// Write implements pool.Copies.
func (r *renewal) Write(path, to string) error {
	m := r.current()
	if m == nil {
		return errors.New("the unit's files have changed")
	}
	return (&copier{module: m, left: maxCopied}).copy(path, to)
}

type copier struct {
	module *tg.Module
	// left counts down the bytes that may still be written.
	left int
}

func (c *copier) copy(path, to string) error {
	kind, err := c.module.Files.Stat(path)
	if err != nil || kind != source.Folder && kind != source.Regular {
		return nil // the provider says that it is not there
	}
	if kind == source.Regular {
		return c.copyFile(path, to)
	}
	entries, err := c.module.Files.ReadDir(path)
	if err := errors.Join(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := c.copy(filepath.Join(path, entry.Name), filepath.Join(to, entry.Name)); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyFile(path, to string) error {
	content, mode, err := contentOf(c.module, path)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
		return err
	}
	c.left -= len(content)
	if c.left < 0 {
		return errTooLarge
	}
	if err := os.WriteFile(to, content, 0o644); err != nil || mode == 0 {
		return err
	}
	return os.Chmod(to, mode)
}
