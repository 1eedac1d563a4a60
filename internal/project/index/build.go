package index

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"planls/internal/sys/bug"
	"planls/internal/sys/digraph"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// MaxFolders is how many folders are searched for units, the shallowest first.
const MaxFolders = 50_000

// An Area says where units are looked for.
type Area struct {
	// Tops are searched with all below them. EditorFolders is as for target.Scope.
	Tops, EditorFolders []string
	// Confined says that nothing may be read outside Tops.
	Confined bool
}

// Equal reports whether two areas are the same.
func (a Area) Equal(b Area) bool {
	return a.Confined == b.Confined && slices.Equal(a.Tops, b.Tops) && slices.Equal(a.EditorFolders, b.EditorFolders)
}

// A Builder indexes one area again and again, and looks again only at what has changed. Calls never overlap.
type Builder struct {
	area     Area
	surveyor *surveyor
	limit    int
	// discovered holds the units of each root, by its folder.
	discovered map[string]*discovery
}

// A discovery is immutable.
type discovery struct {
	units []unit.Found
	// The units hold while the site is the same, and all that read has tracked is as it was.
	site unit.Site
	read *vfs.Tracker
}

// NewBuilder returns a builder that has read nothing yet. Opts are for its disk.
func NewBuilder(area Area, env environ.Env, opts vfs.Options) *Builder {
	if area.Confined {
		opts.Allow = confinedTo(area.Tops)
	}
	s := &surveyor{disk: vfs.NewDisk(opts), env: env, tops: area.Tops, editorFolders: area.EditorFolders}
	return &Builder{area: area, limit: MaxFolders, surveyor: s}
}

// Disk returns what the builder has read. The caller refreshes it between builds.
func (b *Builder) Disk() *vfs.Disk { return b.surveyor.disk }

// Build returns the index as it is now. Its only error is ctx's. Workspaces holds unit.Site.Workspaces by folder.
func (b *Builder) Build(ctx context.Context, workspaces map[string][]string) (*Index, error) {
	x := &Index{Tops: b.area.Tops, modules: map[string]bool{}, siteOf: b.surveyor.site}
	folders := b.walk(ctx, x)
	used := map[string]bool{}
	for resolved, f := range folders {
		x.modules[resolved] = true
		for _, dir := range f.uses() {
			used[dir] = true
		}
	}
	roots := slices.DeleteFunc(slices.Collect(maps.Values(folders)), func(f *folder) bool {
		return !x.Covers(f.dir) || !f.isRoot(used[f.real]) && (f.Role != unit.Unprepared || used[f.real])
	})

	discoveries, units := make([]*discovery, len(roots)), make([][]*Unit, len(roots))
	inParallel(ctx, len(roots), func(i int) {
		discoveries[i] = b.discover(roots[i], folders, workspaces[roots[i].dir])
		units[i] = b.unitsOf(roots[i], discoveries[i], folders)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b.discovered = map[string]*discovery{}
	for i, root := range roots {
		b.discovered[root.dir] = discoveries[i]
	}
	x.Units = slices.Concat(units...)
	slices.SortFunc(x.Units, func(a, b *Unit) int { return a.ID.Compare(b.ID) })
	x.link()
	b.surveyor.disk.Sweep()
	return x, nil
}

func inParallel(ctx context.Context, n int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// walk surveys the area level by level, and the folders that it uses outside. It returns those that are
// of a kind, by their paths free of links.
func (b *Builder) walk(ctx context.Context, x *Index) map[string]*folder {
	folders, seen, asked := map[string]*folder{}, map[string]bool{}, map[string]bool{}
	var used []string
	for level, descend := b.area.Tops, true; len(level) > 0 && ctx.Err() == nil; {
		if room := b.limit - len(seen); descend && len(level) > room {
			x.Cut, level = level[room], level[:room]
		}
		found := make([]*folder, len(level))
		inParallel(ctx, len(level), func(i int) { found[i] = b.surveyor.survey(level[i]) })
		var next []string
		for i, f := range found {
			asked[level[i]] = true
			if f == nil || seen[f.real] {
				continue
			}
			seen[f.real] = true
			if f.kind != nil {
				folders[f.real], used = f, append(used, f.uses()...)
			}
			if !descend {
				continue
			}
			below, err := b.surveyor.subfolders(level[i])
			if err != nil {
				x.Unreadable = append(x.Unreadable, level[i])
			}
			next = append(next, below...)
		}
		level = next
		// Once the area is done, the folders that it uses outside follow, but not those below them.
		if len(level) == 0 {
			level, used, descend = slices.DeleteFunc(used, func(dir string) bool { return seen[dir] }), nil, false
		}
	}
	for key := range b.surveyor.known.Range {
		if dir, _ := key.(string); !asked[dir] {
			b.surveyor.known.Delete(key)
		}
	}
	return folders
}

// calledBy returns some folders with all that they call, directly or not.
func calledBy(folders map[string]*folder, start ...string) map[string]bool {
	return digraph.Reachable(start, func(dir string) []string {
		if f := folders[dir]; f != nil {
			return f.calls
		}
		return nil
	})
}

func (b *Builder) discover(root *folder, folders map[string]*folder, workspaces []string) *discovery {
	next := &discovery{read: b.surveyor.disk.Track()}
	next.site = b.surveyor.site(next.read, root.dir)
	next.site.Workspaces = workspaces
	for dir := range calledBy(folders, root.real) {
		next.site.ReadsOutputs = next.site.ReadsOutputs || folders[dir] != nil && folders[dir].ReadsOutputs
	}
	if last := b.discovered[root.dir]; last != nil && last.site.ReadsOutputs == next.site.ReadsOutputs &&
		slices.Equal(last.site.Workspaces, workspaces) && slices.Equal(last.site.Scope, next.site.Scope) && last.read.Holds() {
		return last
	}
	found, err := bug.Try(func() ([]unit.Found, error) { return root.kind.Discover(next.site), nil })
	if err != nil { // its own plan will say what is wrong
		found = []unit.Found{{ID: unit.ID{Dir: root.dir}, Automatic: true}}
	}
	next.units = found
	return next
}

func (b *Builder) unitsOf(root *folder, found *discovery, folders map[string]*folder) (units []*Unit) {
	common := b.readsOf(root.real, folders, nil)
	for _, f := range found.units {
		u := &Unit{Found: f, Kind: root.kind.Name(), Opaque: root.Opaque, reads: common, site: found.site}
		if len(f.Modules) > 0 {
			u.reads = b.readsOf(root.real, folders, f.Modules)
		}
		units = append(units, u)
	}
	return units
}

func (b *Builder) readsOf(root string, folders map[string]*folder, more []string) *reads {
	r := &reads{modules: calledBy(folders, append([]string{root}, more...)...), links: map[string]bool{}}
	disk := b.surveyor.disk.Track()
	for dir := range r.modules {
		f := folders[dir]
		if f == nil {
			continue
		}
		for _, file := range f.Links {
			r.links[file] = true
		}
		r.computesPaths = r.computesPaths || f.ComputesPaths || f.Unresolved
		r.unresolved = r.unresolved || f.Unresolved && dir == root
		for _, start := range f.Mentions {
			if !filepath.IsAbs(start) {
				start = filepath.Join(root, start)
			} else if relative, err := filepath.Rel(f.dir, start); err == nil {
				start = filepath.Join(f.real, relative)
			}
			r.mentions = append(r.mentions, start)
			if linked := disk.Real(start); linked != start {
				r.mentions = append(r.mentions, linked)
			}
		}
	}
	return r
}

// link fills in what follows from the units.
func (x *Index) link() {
	x.keepers, x.readers = map[unit.StateID][]*Unit{}, map[unit.StateID][]*Unit{}
	for _, u := range x.Units {
		for _, state := range u.States {
			x.keepers[state] = append(x.keepers[state], u)
		}
		for _, link := range u.Links {
			if !slices.Contains(x.readers[link.State], u) {
				x.readers[link.State] = append(x.readers[link.State], u)
			}
		}
	}
	x.names = namesOf(x)
}
