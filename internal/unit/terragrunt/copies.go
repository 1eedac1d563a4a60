package terragrunt

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// A provider that reads a file, as for an archive, finds the copy that Terragrunt last made, and planls
// makes none. copies notices when that is out of date. It is safe for concurrent use.
type copies struct {
	mu sync.Mutex
	// now and last hold what this plan and the one before have found, by path.
	now, last map[string]copyCheck
}

type copyCheck struct {
	stamp    string
	outdated bool
	// name is the path as the module has it.
	name string
}

// watchedFiles is a module's files. The engine asks for a stamp of whatever a provider reads.
type watchedFiles struct {
	source.FS
	copies *copies
	module *tg.Module
	disk   source.FS
}

// watch starts a plan.
func (c *copies) watch(m *tg.Module, disk source.FS) source.FS {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now, c.last = map[string]copyCheck{}, c.now
	return watchedFiles{m.Files, c, m, disk}
}

func (w watchedFiles) Stamp(path string) string {
	stamp := w.FS.Stamp(path)
	if !source.Within(path, w.module.Root) {
		return stamp
	}
	w.copies.mu.Lock()
	defer w.copies.mu.Unlock()
	check, known := w.copies.last[path]
	if !known || check.stamp != stamp {
		check = copyCheck{stamp: stamp, outdated: w.differs(path), name: source.Relative(w.module.Dir, path)}
	}
	w.copies.now[path] = check
	return stamp
}

// differs reports whether the disk has something else at a path than a new copy would.
func (w watchedFiles) differs(path string) bool {
	kind, err := w.Stat(path)
	if err != nil {
		return false // it is made by the plan, if by anything
	}
	if kind != source.Folder {
		want, _ := w.ReadFile(path)
		copied, err := w.disk.ReadFile(path)
		return err != nil || copied != want
	}
	want, _ := w.ReadDir(path)
	copied, _ := w.disk.ReadDir(path)
	return !slices.Equal(want, copied) || slices.ContainsFunc(want, func(entry source.Entry) bool {
		return !strings.HasPrefix(entry.Name, ".terra") && w.differs(filepath.Join(path, entry.Name))
	})
}

// gaps names what the plan has read from a copy that is out of date.
func (c *copies) gaps() (found []plan.Gap) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(c.now)) {
		if check := c.now[path]; check.outdated {
			found = append(found, plan.Gap{
				Subject: check.name, Reason: "is read by a provider from Terragrunt's copy, which is out of date",
				Remedy: "Run `terragrunt init` to copy it again.",
			})
		}
	}
	return found
}
