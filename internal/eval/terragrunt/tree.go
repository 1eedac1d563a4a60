package terragrunt

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"planls/internal/model/source"
)

// A tree is a source.FS in which one folder is as Terragrunt would leave it, after copying others into
// it and writing files. It asks its base again on each call, and is immutable once it is built.
type tree struct {
	source.FS
	root string
	// copies are in order, so the last wins.
	copies []folderCopy
	// written and removed are by path, and come after the copies.
	written map[string]string
	removed map[string]bool
	// keeps reports whether what an earlier run left on disk, at a path within the root, still counts.
	keeps func(path string) bool
}

// A folderCopy is one folder that is copied to another.
type folderCopy struct {
	from, to string
	// manifest is the file that Terragrunt adds to each folder of the copy.
	manifest string
	// filter is nil if everything is copied.
	filter *filter
}

// within returns a path as seen from a folder, if it is that folder or below it.
func within(path, dir string) (string, bool) {
	if path == dir {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
}

// original returns what would be copied to a path, if it exists.
func (c folderCopy) original(base source.FS, path string) (string, bool) {
	relative, ok := within(path, c.to)
	if !ok {
		return "", false
	}
	from := filepath.Join(c.from, relative)
	kind, err := base.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false
	}
	return from, relative == "." || c.filter.passes(base, c.from, filepath.ToSlash(relative), kind)
}

// find returns where in the base a path's content is, or false if it has none.
func (t *tree) find(path string) (string, bool) {
	if t.removed[path] {
		return "", false
	}
	if _, inside := within(path, t.root); !inside {
		return path, true
	}
	for _, c := range slices.Backward(t.copies) {
		if from, ok := c.original(t.FS, path); ok {
			return from, true
		}
	}
	return path, t.keeps(path)
}

// manifestAt returns the copy whose manifest is at a path, if there is one.
func (t *tree) manifestAt(path string) (folderCopy, bool) {
	for _, c := range t.copies {
		if filepath.Base(path) != c.manifest {
			continue
		}
		if _, copied := c.original(t.FS, filepath.Dir(path)); copied {
			return c, true
		}
	}
	return folderCopy{}, false
}

// origin returns the file on disk that stands at a path of some files, or else the path.
func origin(files source.FS, path string) string {
	for {
		t, ok := files.(*tree)
		if !ok {
			return path
		}
		if _, written := t.written[path]; written {
			return path
		}
		if from, found := t.find(path); found {
			path = from
		}
		files = t.FS
	}
}

func notExist(path string) error { return &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist} }

func (t *tree) ReadFile(path string) (string, error) {
	if text, ok := t.written[path]; ok {
		return text, nil
	}
	if c, ok := t.manifestAt(path); ok {
		entries, err := c.entries(t.FS, filepath.Dir(path))
		return manifestOf(filepath.Dir(path), entries), err
	}
	from, ok := t.find(path)
	if !ok {
		return "", notExist(path)
	}
	return t.FS.ReadFile(from)
}

func (t *tree) Stat(path string) (source.Kind, error) {
	_, written := t.written[path]
	if _, isManifest := t.manifestAt(path); written || isManifest {
		return source.Regular, nil
	}
	if _, above := within(t.root, path); above {
		return source.Folder, nil
	}
	from, ok := t.find(path)
	if !ok {
		return 0, notExist(path)
	}
	return t.FS.Stat(from)
}

func (t *tree) ReadDir(dir string) ([]source.Entry, error) {
	if _, inside := within(dir, t.root); !inside {
		return t.FS.ReadDir(dir)
	}
	if kind, err := t.Stat(dir); err != nil {
		return nil, err
	} else if kind != source.Folder {
		return nil, &fs.PathError{Op: "readdir", Path: dir, Err: errors.New("not a directory")}
	}
	kinds := map[string]source.Kind{}
	for _, c := range t.copies {
		copied, err := c.entries(t.FS, dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range copied {
			kinds[entry.Name] = entry.Kind
		}
		if _, ok := c.original(t.FS, dir); ok {
			kinds[c.manifest] = source.Regular
		}
	}
	left, _ := t.FS.ReadDir(dir) // Terragrunt may never have run
	for _, entry := range left {
		if _, replaced := kinds[entry.Name]; !replaced && t.keeps(filepath.Join(dir, entry.Name)) {
			kinds[entry.Name] = entry.Kind
		}
	}
	for path := range t.written {
		if filepath.Dir(path) == dir {
			kinds[filepath.Base(path)] = source.Regular
		}
	}
	entries := make([]source.Entry, 0, len(kinds))
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if !t.removed[filepath.Join(dir, name)] {
			entries = append(entries, source.Entry{Name: name, Kind: kinds[name]})
		}
	}
	return entries, nil
}

// entries returns what the copy puts in a folder, but for its manifest.
func (c folderCopy) entries(base source.FS, dir string) ([]source.Entry, error) {
	from, ok := c.original(base, dir)
	if !ok {
		return nil, nil
	}
	all, err := base.ReadDir(from)
	relative, _ := within(dir, c.to)
	return slices.DeleteFunc(slices.Clone(all), func(entry source.Entry) bool {
		return !c.filter.passes(base, c.from, filepath.ToSlash(filepath.Join(relative, entry.Name)), entry.Kind)
	}), err
}

func (t *tree) Stamp(path string) string {
	stamp := t.FS.Stamp(path)
	for _, c := range t.copies {
		if from, ok := c.original(t.FS, path); ok {
			stamp += " " + t.FS.Stamp(from)
		}
	}
	return stamp
}

// A filter is include_in_copy and exclude_from_copy.
type filter struct{ include, exclude []string }

// passes reports whether something below a folder is copied. Its name has forward slashes.
func (f *filter) passes(base source.FS, dir, name string, kind source.Kind) bool {
	steps := strings.Split(name, "/")
	switch {
	case slices.Contains(steps, CacheDir):
		return false
	case f == nil:
		return true
	case f.excludes(base, dir, name):
		return false
	}
	hidden := slices.IndexFunc(steps, func(step string) bool { return strings.HasPrefix(step, ".") })
	return hidden < 0 || hidden == len(steps)-1 && steps[hidden] == lockFile || f.includes(steps, kind)
}

// excludes goes by the start of the name, as Terragrunt does: leaving out a.tf leaves out a.tfvars too.
func (f *filter) excludes(base source.FS, dir, name string) bool {
	for _, pattern := range f.exclude {
		for n := len(name); n > 0; n-- {
			if !matches(pattern, name[:n]) {
				continue
			}
			if _, err := base.Stat(filepath.Join(dir, name[:n])); err == nil {
				return true
			}
		}
	}
	return false
}

// includes reports whether a pattern matches a hidden path or a folder above it, or could match below it.
func (f *filter) includes(steps []string, kind source.Kind) bool {
	for _, pattern := range f.include {
		for n := range steps {
			if matches(pattern, strings.Join(steps[:n+1], "/")) {
				return true
			}
		}
		parts := strings.Split(filepath.ToSlash(filepath.Clean(pattern)), "/")
		for n := range parts {
			if kind == source.Folder && matches(strings.Join(parts[:n+1], "/"), strings.Join(steps, "/")) {
				return true
			}
		}
	}
	return false
}

func matches(pattern, name string) bool {
	matched, _ := doublestar.Match(filepath.ToSlash(filepath.Clean(pattern)), name) // a bad pattern matches nothing
	return matched
}
