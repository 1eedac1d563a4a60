package project

import (
	"slices"
	"time"

	"planls/internal/unit"
)

// restTime lets a program that empties or renames a file, in order to save it, finish before the
// file is read. Edits of buffers never wait.
const restTime = 25 * time.Millisecond

// watch passes the changes on disk to the index and to each member, until the project ends.
func (p *Project) watch() {
	for {
		select {
		case <-p.life.Done():
			return
		case <-p.watcher.Ready():
		}
		// The rest comes after git's work too, so that the last of its events are in.
		p.awaitGit()
		for p.rest() {
			if !p.awaitGit() {
				break
			}
		}
		changes := p.watcher.Take()
		if !changes.Any() {
			continue
		}
		p.diskVersion.Add(1)
		p.mu.Lock()
		for _, m := range p.members {
			m.changes.Merge(changes)
		}
		p.reindex(changes)
		p.dispatch()
		p.mu.Unlock()
	}
}

// rest waits for restTime, and reports whether the project still lives.
func (p *Project) rest() bool {
	select {
	case <-p.life.Done():
		return false
	case <-time.After(restTime):
		return true
	}
}

// awaitGit waits while git is rewriting a work tree, and reports whether it was. Halfway through a switch of
// branch, a block that moves between files is in neither, and would be planned as destroyed.
func (p *Project) awaitGit() (waited bool) {
	checkouts := p.allCheckouts()
	for slices.ContainsFunc(checkouts, func(c *checkout) bool { return c.repository.Busy() }) && p.rest() {
		waited = true
	}
	return waited
}

// watchTime tells the members that have kept their engines that time has passed, until the project ends.
// For the others that would cost a whole plan, so they wait for the user to return.
func (p *Project) watchTime() {
	ticker := time.NewTicker(p.opts.TimeStep)
	defer ticker.Stop()
	for {
		select {
		case <-p.life.Done():
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		for _, m := range p.members {
			hasEngine := m.latest != nil && m.latest.Plan != nil && (m.views > 0 || m.kept > 0)
			if hasEngine && m.cancel == nil { // a plan that outlasts a step must still get to its end
				m.signal(unit.TimePassed)
			}
		}
		p.dispatch()
		p.mu.Unlock()
	}
}
