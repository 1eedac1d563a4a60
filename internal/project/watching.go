package project

import (
	"time"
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
		select {
		case <-p.life.Done():
			return
		case <-time.After(restTime):
		}
		changes := p.watcher.Take()
		if !changes.Any() {
			continue
		}
		p.mu.Lock()
		for _, m := range p.members {
			m.changes.Merge(changes)
		}
		p.reindex(changes)
		p.dispatch()
		p.mu.Unlock()
	}
}
