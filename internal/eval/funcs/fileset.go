package funcs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	firstdoublestar "github.com/bmatcuk/doublestar"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/source"
)

// Links that lead back up make a tree endless, so a search is bounded both ways.
const (
	maxLookups = 200_000
	maxLevels  = 64
)

var errLongSearch = fmt.Errorf("%w: the pattern leads to more than %d places or %d levels of directories; a link may form a loop",
	ErrLimit, maxLookups, maxLevels)

func (h *Host) fileSet() builtin {
	return h.onPath(returning(cty.Set(cty.String), stringParams("path", "pattern"), func(args []cty.Value) (cty.Value, error) {
		dir, pattern := args[0].AsString(), args[1].AsString()
		// The CLIs join the two first, so the directory may hold wildcards as well.
		matches, err := h.glob(filepath.ToSlash(filepath.Join(filepath.Clean(dir), pattern)))
		if err != nil || len(matches) == 0 {
			return cty.SetValEmpty(cty.String), err
		}
		names := make([]cty.Value, len(matches))
		for i, match := range matches {
			name, err := filepath.Rel(source.Resolve(h.Dir, dir), match)
			if err != nil {
				return cty.NilVal, err
			}
			names[i] = cty.StringVal(filepath.ToSlash(name))
		}
		return cty.SetVal(names), nil
	}))
}

// glob returns the absolute paths of the regular files that match.
func (h *Host) glob(pattern string) ([]string, error) {
	base, rest := doublestar.SplitPattern(pattern)
	if rest == "" || rest == "." || rest == ".." {
		return nil, nil // a directory
	}
	tree := &globTree{files: h.Files, root: source.Resolve(h.Dir, filepath.FromSlash(base))}
	var matches []string
	var err error
	if h.Dialect.IsTofu() {
		matches, err = doublestar.Glob(tree, rest, doublestar.WithFilesOnly())
	} else {
		err = tree.descend(".", strings.Split(rest, "/"), &matches)
	}
	if tree.refusal != nil {
		return nil, tree.refusal
	}
	if err != nil {
		return nil, fmt.Errorf("invalid pattern %q: %w", pattern, err)
	}
	var files []string
	for _, match := range matches {
		kind, err := h.Files.Stat(tree.path(match))
		if err != nil {
			return nil, failedTo("examine", match, err)
		}
		if kind == source.Regular {
			files = append(files, tree.path(match))
		}
	}
	return files, nil
}

// A globTree is the part of a source.FS that one pattern searches. As an fs.FS it only lists and examines.
type globTree struct {
	files   source.FS
	root    string
	lookups int
	refusal error // once set, every question fails and the search unwinds
}

func (t *globTree) admits(name string) bool {
	t.lookups++
	if t.lookups > maxLookups || strings.Count(name, "/") >= maxLevels {
		t.refusal = errLongSearch
	}
	return t.refusal == nil
}

// noting passes on an error of the files. Any but a refusal only means that nothing matches there.
func (t *globTree) noting(err error) error {
	if refusal, ok := errors.AsType[source.Refusal](err); ok {
		t.refusal = overLimit(refusal)
	}
	return err
}

func (t *globTree) path(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// descend collects what matches steps below dir, as Terraform does. Its patterns are those of the
// first doublestar, which cannot search a source.FS: each step is matched by itself, and is found
// to be malformed only when a name gets as far as the fault.
func (t *globTree) descend(dir string, steps []string, matches *[]string) error {
	entries, _ := t.list(dir) // what cannot be listed holds no match
	step, last := steps[0], len(steps) == 1
	if step == "**" && !last {
		if err := t.descend(dir, steps[1:], matches); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		matched, err := firstdoublestar.Match(step, entry.Name)
		switch {
		case !matched:
		case step == "**" && entry.Kind == source.Folder:
			err = t.descend(name, steps, matches)
		case last && (step != "**" || entry.Kind == source.Regular):
			*matches = append(*matches, name)
		case !last && entry.Kind == source.Folder:
			err = t.descend(name, steps[1:], matches)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *globTree) list(name string) ([]source.Entry, error) {
	if !t.admits(name) {
		return nil, t.refusal
	}
	entries, err := t.files.ReadDir(t.path(name))
	return entries, t.noting(err)
}

func (t *globTree) Open(string) (fs.File, error) { return nil, fs.ErrInvalid }

func (t *globTree) Stat(name string) (fs.FileInfo, error) {
	if !t.admits(name) {
		return nil, t.refusal
	}
	kind, err := t.files.Stat(t.path(name))
	return entryInfo{source.Entry{Name: filepath.Base(name), Kind: kind}}, t.noting(err)
}

func (t *globTree) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := t.list(name)
	listed := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		listed[i] = fs.FileInfoToDirEntry(entryInfo{entry})
	}
	return listed, err
}

// An entryInfo is an fs.FileInfo that knows only a name and a kind.
type entryInfo struct{ entry source.Entry }

func (e entryInfo) Name() string       { return e.entry.Name }
func (e entryInfo) IsDir() bool        { return e.entry.Kind == source.Folder }
func (e entryInfo) Size() int64        { return 0 }
func (e entryInfo) ModTime() time.Time { return time.Time{} }
func (e entryInfo) Sys() any           { return nil }

func (e entryInfo) Mode() fs.FileMode {
	if e.IsDir() {
		return fs.ModeDir
	}
	return 0
}
