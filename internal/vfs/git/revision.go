package git

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"planls/internal/model/source"
	"planls/internal/vfs"
)

// maxLinks bounds the links followed for one path, as the kernel does.
const maxLinks = 40

// The modes of a tree's entries, but for those of regular files.
const (
	folderMode    = "40000"
	linkMode      = "120000"
	submoduleMode = "160000"
)

type entry struct{ mode, id string }

// A Revision is one commit. It remembers all that git has said of it, and is safe for concurrent use.
type Revision struct {
	repository *Repository
	commit     string

	// trees and blobs are keyed by object id, and the others by a path from the top.
	trees       memo[map[string]entry]
	blobs       memo[string]
	ignored     memo[bool]
	conversions memo[conversion]
}

// A memo holds results by key. It keeps no failure.
type memo[T any] struct {
	mu    sync.Mutex
	known map[string]T
}

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.known[key]; ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		if m.known == nil {
			m.known = map[string]T{}
		}
		m.known[key] = value
	}
	return value, err
}

// Revision returns the files of a commit, given by its id. It reads nothing yet.
func (r *Repository) Revision(commit string) *Revision {
	r.ignores.reset()
	return &Revision{repository: r, commit: commit}
}

// Commit returns the revision's id.
func (v *Revision) Commit() string { return v.commit }

func (v *Revision) tree(id string) (map[string]entry, error) {
	return v.trees.get(id, func() (map[string]entry, error) {
		content, idSize, err := v.repository.object(id)
		if err != nil {
			return nil, err
		}
		return parseTree(content, idSize)
	})
}

// parseTree reads entries of the form "MODE NAME\x00ID", where the id is raw bytes.
func parseTree(content string, idSize int) (map[string]entry, error) {
	entries := map[string]entry{}
	for content != "" {
		head, rest, _ := strings.Cut(content, "\x00")
		mode, name, found := strings.Cut(head, " ")
		if !found || len(rest) < idSize {
			return nil, errors.New("git gave a damaged tree")
		}
		entries[name] = entry{mode, hex.EncodeToString([]byte(rest[:idSize]))}
		content = rest[idSize:]
	}
	return entries, nil
}

func (v *Revision) blob(id string) (string, error) {
	return v.blobs.get(id, func() (string, error) {
		content, _, err := v.repository.object(id)
		return content, err
	})
}

// A place is where a path leads in a revision.
type place struct {
	// path is the same place in the work tree, and name is that from the top, with slashes.
	path, name string
	// entry is zero if the revision has nothing there.
	entry
	// foreign says that no commit of this repository could have it: it lies outside, or in a submodule.
	foreign bool
}

// find follows the revision's own links.
func (v *Revision) find(path string) (place, error) {
	top := v.repository.top
	if spelled := Top(path); !source.Within(path, top) && spelled != "" && vfs.Real(spelled) == top {
		path = filepath.Join(top, path[len(spelled):])
	}
	for range maxLinks {
		if !source.Within(path, top) {
			return place{path: path, foreign: true}, nil
		}
		found, next, err := v.descend(path)
		if next == "" {
			return found, err
		}
		path = next
	}
	return place{}, errors.New("too many links")
}

// descend goes down from the top until it arrives, or meets a link. It then returns the path that the link makes.
func (v *Revision) descend(path string) (found place, next string, err error) {
	at := v.repository.top
	names := strings.FieldsFunc(path[len(at):], func(c rune) bool { return c == filepath.Separator })
	found = place{path: path, name: strings.Join(names, "/"), entry: entry{folderMode, v.commit + "^{tree}"}}
	for i, name := range names {
		if found.mode != folderMode {
			found.entry = entry{}
			break
		}
		entries, err := v.tree(found.id)
		if err != nil {
			return place{}, "", err
		}
		found.entry = entries[name]
		switch found.mode {
		case submoduleMode:
			return place{path: path, foreign: true}, "", nil
		case linkMode:
			target, err := v.blob(found.id)
			if err != nil {
				return place{}, "", err
			}
			return place{}, filepath.Join(source.Resolve(at, target), filepath.Join(names[i+1:]...)), nil
		}
		at = filepath.Join(at, name)
	}
	return found, "", nil
}

// IsReadable reports whether the revision can tell what a file was. It cannot if git keeps the file in another form.
func (v *Revision) IsReadable(path string) bool {
	at, err := v.find(path)
	switch {
	case err != nil || at.foreign:
		return false
	case at.mode == "":
		return true
	}
	how, err := v.conversionOf(at.name)
	return err == nil && how != filtered
}

func (v *Revision) conversionOf(name string) (conversion, error) {
	return v.conversions.get(name, func() (conversion, error) { return v.repository.conversionOf(name) })
}

// Over returns the revision as a checkout of it would be. A file that it lacks does not exist, unless git
// ignores that file or could not have it. Those, such as installed modules and private var files, come from rest.
func (v *Revision) Over(rest source.FS) source.FS { return checkout{v, rest} }

type checkout struct {
	revision *Revision
	rest     source.FS
}

// locate is find, which also counts as foreign what git ignores.
func (c checkout) locate(path string) (place, error) {
	v := c.revision
	at, err := v.find(path)
	switch {
	case err != nil:
		return at, &fs.PathError{Op: "open", Path: path, Err: err}
	case at.foreign || at.mode != "":
		return at, nil
	}
	if _, err := c.rest.Stat(at.path); err == nil {
		at.foreign, err = v.ignored.get(at.name, func() (bool, error) { return v.repository.isIgnored(at.name) })
		if err != nil {
			return at, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
	if !at.foreign {
		return at, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return at, nil
}

func (c checkout) ReadFile(path string) (string, error) {
	v := c.revision
	at, err := c.locate(path)
	switch {
	case err != nil:
		return "", err
	case at.foreign:
		return c.rest.ReadFile(path)
	case at.mode == folderMode:
		return "", &fs.PathError{Op: "open", Path: path, Err: errors.New("is a directory")}
	}
	stored, err := v.blob(at.id)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	present, presentErr := c.rest.ReadFile(path)
	if present == stored && presentErr == nil {
		return present, nil
	}
	switch how, err := v.conversionOf(at.name); {
	case err != nil:
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	case how == filtered:
		return present, presentErr
	case how == lineEndings && strings.Contains(present, "\r\n") && !strings.Contains(stored, "\r"):
		return v.blobs.get(at.id+" crlf", func() (string, error) { return strings.ReplaceAll(stored, "\n", "\r\n"), nil })
	}
	return stored, nil
}

func (c checkout) Stat(path string) (source.Kind, error) {
	switch at, err := c.locate(path); {
	case err != nil:
		return source.Special, err
	case at.foreign:
		return c.rest.Stat(path)
	case at.mode == folderMode:
		return source.Folder, nil
	}
	return source.Regular, nil
}

func (c checkout) ReadDir(dir string) ([]source.Entry, error) {
	at, err := c.locate(dir)
	switch {
	case err != nil:
		return nil, err
	case at.foreign:
		return c.rest.ReadDir(dir)
	case at.mode != folderMode:
		return nil, &fs.PathError{Op: "open", Path: dir, Err: errors.New("is not a directory")}
	}
	committed, err := c.revision.tree(at.id)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	var entries []source.Entry
	for _, name := range slices.Sorted(maps.Keys(committed)) {
		kind, _ := c.Stat(filepath.Join(dir, name)) // a link that leads nowhere is Special
		entries = append(entries, source.Entry{Name: name, Kind: kind})
	}
	present, _ := c.rest.ReadDir(dir)
	for _, e := range present {
		if _, tracked := committed[e.Name]; tracked || e.Name == ".git" {
			continue
		}
		if _, err := c.locate(filepath.Join(dir, e.Name)); err == nil {
			entries = vfs.WithEntry(entries, e)
		}
	}
	return entries, nil
}

// Stamp stands for what a provider reads by itself, which is always the work tree.
func (c checkout) Stamp(path string) string { return c.rest.Stamp(path) }
