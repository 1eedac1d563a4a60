package index

import (
	"cmp"
	"path/filepath"
	"slices"

	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/unit/kinds"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

const (
	// nearBudget is how many folders one search may look at.
	nearBudget = 1000
	// nearDepth is how far below each ancestor of the file the search goes.
	nearDepth = 4
	// looseAncestors is how far it climbs from a file that is in no repository or editor's folder.
	looseAncestors = 2
)

// A Search finds a root to show a file in at once, so that the unit in view need not wait for the index. A folder
// that is plainly a root costs a look at that folder. For any other, the search spreads outwards up to a budget.
type Search struct {
	// Folders are those that the editor has open, and Open the roots that it is planning.
	Folders, Open []string
	Env           environ.Env
	// Confined says that nothing may be read outside Folders and the file's own folder.
	Confined bool
}

// Find returns the roots in which a file takes effect, best first. A file that a kind knows always has
// one: its own folder, if nothing calls that. Other files have none.
func (s Search) Find(path string) []string {
	f := s.newFinder(filepath.Dir(path))
	site := unit.Site{Files: f.disk.Track(), Dir: f.ancestors[0], Scope: f.ancestors, Env: s.Env}
	for _, kind := range kinds.All {
		home := kind.Home(site, filepath.Base(path))
		if home == "" {
			continue
		}
		// A folder is of one kind, so the source of another that lies in it belongs to no unit.
		owner := kinds.Of(site.Files, home)
		if owner != nil && owner.Name() != kind.Name() && surveyAs(kind, f.site(site.Files, home)).Opaque {
			return nil
		}
		return s.newFinder(home).roots()
	}
	return nil
}

// Edge returns the outermost folder in which the callers of a file's module are looked for.
func (s Search) Edge(path string) string {
	ancestors := s.newFinder(filepath.Dir(path)).ancestors
	return ancestors[len(ancestors)-1]
}

type finder struct {
	Search
	*surveyor
	// ancestors runs from the folder in question to the edge of the search.
	ancestors []string
	// seen and callers are keyed by folders free of links.
	seen    map[string]bool
	callers map[string][]*folder
}

func (s Search) newFinder(dir string) *finder {
	home := target.RootDir(dir)
	inside, inEditor := confinedTo(append([]string{home}, s.Folders...)), confinedTo(s.Folders)
	var opts vfs.Options
	if s.Confined {
		opts.Allow = inside
	}
	f := &finder{
		Search: s, surveyor: &surveyor{disk: vfs.NewDisk(opts), env: s.Env, editorFolders: s.Folders},
		ancestors: []string{home}, seen: map[string]bool{}, callers: map[string][]*folder{},
	}
	repository := git.Top(home)
	loose := repository == "" && !inEditor(vfs.Real(home))
	for at := home; at != repository && at != filepath.Dir(at); {
		at = filepath.Dir(at)
		tooFar := loose && len(f.ancestors) > looseAncestors || !loose && repository == "" && !inside(vfs.Real(at))
		if tooFar || target.IsShared(at) {
			break
		}
		f.ancestors = append(f.ancestors, at)
	}
	return f
}

func (f *finder) roots() []string {
	home := f.survey(f.ancestors[0])
	if home.Role == unit.Stateful {
		return home.unitDirs()
	}
	for _, dir := range f.Open {
		f.scan(dir)
	}
	for _, dir := range f.ancestors {
		f.walk(dir, 0)
	}
	for _, dir := range f.Folders {
		f.walk(target.RootDir(dir), 0)
	}

	var found []*folder
	for queue, at := []*folder{home}, 0; at < len(queue); at++ {
		callers := f.callers[queue[at].real]
		if queue[at].isRoot(len(callers) > 0) {
			found = append(found, queue[at])
		}
		for _, caller := range callers {
			if !slices.ContainsFunc(queue, func(queued *folder) bool { return queued.real == caller.real }) {
				queue = append(queue, caller)
			}
		}
	}
	if len(found) == 0 {
		return []string{home.dir}
	}
	slices.SortFunc(found, func(a, b *folder) int {
		return cmp.Or(slices.Compare(f.rank(a, home), f.rank(b, home)), cmp.Compare(a.dir, b.dir))
	})
	var dirs []string
	for _, root := range found {
		dirs = append(dirs, root.unitDirs()...)
	}
	return dirs
}

// rank puts first a root that is being planned, and then one that is ready to be.
func (f *finder) rank(root, home *folder) (rank []int) {
	isOpen := root != home && slices.Contains(f.Open, root.dir)
	for _, merit := range []bool{isOpen, root.Role == unit.Stateful, root == home, root.Prepared} {
		if merit {
			rank = append(rank, 0)
		} else {
			rank = append(rank, 1)
		}
	}
	return rank
}

func (f *finder) walk(dir string, depth int) {
	if len(f.seen) >= nearBudget {
		return
	}
	f.scan(dir)
	if depth < nearDepth {
		folders, _ := f.subfolders(dir) // the index says what cannot be read
		for _, below := range folders {
			f.walk(below, depth+1)
		}
	}
}

// scan records what a folder uses, and what those folders use in turn.
func (f *finder) scan(dir string) {
	found := f.survey(dir)
	if f.seen[found.real] {
		return
	}
	f.seen[found.real] = true
	for _, used := range found.uses() {
		f.callers[used] = append(f.callers[used], found)
		f.scan(used)
	}
}
