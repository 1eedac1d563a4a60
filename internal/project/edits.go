package project

import (
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/watch"
)

// These calls tell the project that its files may have changed. None waits for a plan.

// Edit replaces the buffers after the text of one open file has changed.
func (p *Project) Edit(buffers *vfs.Buffers, path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, _ := p.buffers.Get(path)
	p.buffers = buffers
	edited, _ := buffers.Get(path)
	reached := 0
	for _, m := range p.members {
		// The last plan may have read the disk in place of an unmodified buffer.
		reads := m.latest.readsReal(edited.Real) || before.Unmodified && m.disk != nil && m.disk.DependsOn(edited.Real)
		// A plan under way may be reading the file for the first time.
		if reads || m.cancel != nil || m.views > 0 && m.latest != nil && m.latest.Plan == nil {
			m.signal(0)
			reached++
		}
	}
	if reached > manyUnits {
		p.typing.Start(editPause, &p.mu, p.dispatch)
	}
	p.dispatch()
}

// Reopen replaces the buffers after a file, given by its real path, has been opened or closed.
func (p *Project) Reopen(buffers *vfs.Buffers, resolved string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers = buffers
	p.diskVersion.Add(1)
	for _, m := range p.members {
		if m.views > 0 || m.cancel != nil || m.disk != nil && m.disk.DependsOn(resolved) {
			// The editor may have saved the file just now, and the watcher not have told yet.
			m.changes.Merge(watch.Changes{Paths: map[string]bool{resolved: true}})
			m.signal(0)
		}
	}
	p.reindex(watch.Changes{Unknown: true})
	p.demand()
}

// Save replaces the buffers after some have been found on disk, and looks at the disk again.
func (p *Project) Save(buffers *vfs.Buffers) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers = buffers
	p.recheck(0)
}

// Recheck looks at the disk again, for where the file system reports no changes, and passes some news on.
func (p *Project) Recheck(news unit.News) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recheck(news)
}

// Resume is for a client that tells of no edit. It replaces the buffers, and has every plan from now on see the
// disk and the base as they are.
func (p *Project) Resume(buffers *vfs.Buffers, news unit.News) {
	p.awaitGit()
	for _, c := range p.allCheckouts() {
		c.refresh(watch.Changes{Unknown: true}) // every member is signalled below
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers = buffers
	for _, m := range p.members {
		m.signal(news)
	}
	p.recheck(0)
}

// recheck is Recheck with p.mu held. With no news, a member that is out of view is planned again only if the disk differs.
func (p *Project) recheck(news unit.News) {
	p.diskVersion.Add(1)
	for _, m := range p.members {
		m.changes.Unknown = true
		if m.views > 0 || news != 0 {
			m.signal(news)
		}
	}
	p.reindex(watch.Changes{Unknown: true})
	p.dispatch()
}
