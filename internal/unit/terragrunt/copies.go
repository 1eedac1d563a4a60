package terragrunt

import (
	"maps"
	"slices"
	"sync"

	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// A provider may open a file by an argument that a renewal does not know of. It then finds the copy that
// Terragrunt last made. copies notices when that is out of date. It is safe for concurrent use.
type copies struct {
	mu sync.Mutex
	// read holds the paths in the cache that providers may have read in this plan.
	read map[string]bool
}

// watchedFiles is a module's files. The engine asks for a stamp of whatever a provider reads.
type watchedFiles struct {
	source.FS
	copies *copies
	root   string
	// saved changes with the saved files from which others are generated.
	saved string
}

// watch starts a plan.
func (c *copies) watch(m *tg.Module, saved string) source.FS {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read = map[string]bool{}
	return watchedFiles{m.Files, c, m.Root, saved}
}

func (w watchedFiles) Stamp(path string) string {
	if !source.Within(path, w.root) {
		return w.FS.Stamp(path)
	}
	w.copies.mu.Lock()
	w.copies.read[path] = true
	w.copies.mu.Unlock()
	return w.FS.Stamp(path) + w.saved
}

// gaps names what the plan has read from a copy that is out of date.
func (c *copies) gaps(r *renewal) (found []plan.Gap) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(c.read)) {
		if r.serves(path) {
			continue
		}
		if m := r.current(); m != nil && exists(m.Files, path) && isOutdated(m, path) {
			found = append(found, plan.Gap{
				Subject: source.Relative(m.Dir, path), Reason: "is read by a provider from Terragrunt's copy, which is out of date",
				Remedy: "Run `terragrunt init` to copy it again.",
			})
		}
	}
	return found
}
