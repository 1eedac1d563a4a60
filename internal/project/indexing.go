package project

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"planls/internal/project/index"
	"planls/internal/vfs"
	"planls/internal/vfs/watch"
)

// An indexer keeps the index current. Its fields are guarded by Project.mu, but for the last three.
type indexer struct {
	area index.Area
	// index is nil until the first is built.
	index *index.Index
	// workspaces holds unit.Site.Workspaces by folder. It is replaced whole, never edited.
	workspaces map[string][]string
	// changes and outdated are what the next build has to take in. busy says that one is under way or due.
	changes        watch.Changes
	outdated, busy bool

	// These belong to the goroutine that builds.
	builder   *index.Builder
	builtArea index.Area
	watcher   *watch.Client
}

// indexWatches is how many folders the index may have watched. It finds changes in others when a file is
// opened or saved, and when the user returns. Where a watch takes a descriptor for each file, it has none.
func indexWatches() int {
	if runtime.GOOS == "linux" || runtime.GOOS == "windows" {
		return 2000
	}
	return 0
}

// SetArea says where units are looked for. Without one, the project has only the units in view.
func (p *Project) SetArea(area index.Area) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !area.Equal(p.indexer.area) {
		p.indexer.area, p.indexer.outdated = area, true
		p.reindex(watch.Changes{})
	}
}

func (p *Project) hasArea() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.indexer.area.Tops) > 0
}

// Index returns the latest index, which is nil before the first.
func (p *Project) Index() *index.Index {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.indexer.index
}

// AwaitIndex returns the index once it is up to date. It is nil if there is no area.
func (p *Project) AwaitIndex(ctx context.Context) (x *index.Index, err error) {
	err = p.await(ctx, p.life, func() bool {
		x = p.indexer.index
		return !p.indexer.busy
	})
	return x, err
}

// reindex has the index brought up to date. The caller holds p.mu.
func (p *Project) reindex(changes watch.Changes) {
	x := &p.indexer
	if len(x.area.Tops) == 0 || p.life.Err() != nil {
		return
	}
	x.changes.Merge(changes)
	if !x.busy {
		x.busy = true
		p.running.Go(p.buildIndex)
	}
}

// learnWorkspaces takes what a backend has said of its workspaces. The caller holds p.mu.
func (p *Project) learnWorkspaces(dir string, names []string) {
	x := &p.indexer
	if known := x.workspaces[dir]; known != nil && slices.Equal(known, names) {
		return
	}
	next := map[string][]string{}
	maps.Copy(next, x.workspaces)
	next[dir] = names
	x.workspaces, x.outdated = next, true
	p.reindex(watch.Changes{})
}

func (p *Project) buildIndex() {
	x := &p.indexer
	for {
		p.mu.Lock()
		area, changes, outdated, workspaces := x.area, x.changes, x.outdated, x.workspaces
		x.changes, x.outdated = watch.Changes{}, false
		if !changes.Any() && !outdated || len(area.Tops) == 0 || p.life.Err() != nil {
			x.busy = false
			p.announce()
			p.mu.Unlock()
			return
		}
		p.mu.Unlock()

		if x.builder == nil || !area.Equal(x.builtArea) {
			x.builder, x.builtArea = index.NewBuilder(area, p.opts.Env, p.indexDiskOptions(area.Tops[0])), area
		} else if !refresh(x.builder.Disk(), changes) && !outdated {
			continue
		}
		if built, err := x.builder.Build(p.life, workspaces); err == nil {
			built.Unreadable = slices.DeleteFunc(built.Unreadable, p.isIgnored)
			p.adoptIndex(built)
		}
	}
}

// isIgnored reports whether git leaves a folder out, as it does a container's data that belongs to another user.
func (p *Project) isIgnored(dir string) bool {
	c := p.checkoutOf(filepath.Dir(dir))
	return c != nil && c.repository.Ignores(dir)
}

func (p *Project) indexDiskOptions(top string) (opts vfs.Options) {
	x := &p.indexer
	if p.watcher == nil {
		return opts
	}
	if x.watcher == nil {
		x.watcher = p.watcher.Client()
	}
	opts.Watch = func(dir string) { x.watcher.AddWithin(indexWatches(), dir) }
	opts.Base = top
	return opts
}

func (p *Project) adoptIndex(built *index.Index) {
	x := &p.indexer
	if x.watcher != nil {
		dirs := map[string]bool{}
		x.builder.Disk().Watched(dirs)
		x.watcher.Keep(dirs)
	}
	p.mu.Lock()
	x.index = built
	p.demand()
	p.announce()
	p.mu.Unlock()
	if p.opts.Indexed != nil {
		p.opts.Indexed()
	}
}

// siblings implements unit.Spec.Siblings. Only a unit that lacks a provider asks, so it may as well wait for the index.
func (m *Member) siblings() (dataDirs []string) {
	p := m.project
	var x *index.Index
	if p.await(m.life, m.life, func() bool { x = p.indexer.index; return x != nil }) != nil {
		return nil
	}
	disk := vfs.NewDisk(vfs.Options{})
	for _, u := range x.Units {
		if u.DataDir != "" && !slices.Contains(dataDirs, u.DataDir) && p.opts.Access(disk, u.ID.Dir).Untrusted == "" {
			dataDirs = append(dataDirs, u.DataDir)
		}
	}
	return dataDirs
}
