package project

import (
	"time"

	"planls/internal/sys/bug"
	"planls/internal/unit"
)

// earlyAfter is how long the rest of a plan may take before the part in view is shown without it.
const earlyAfter = 100 * time.Millisecond

// newViewer returns what has the part in view shown early, if the plan is long, and what to call when that has ended.
func (m *Member) newViewer(j job, kind string, world unit.World) (viewer *unit.Viewer, stop func()) {
	p, files := m.project, world.Files
	m.evaluated.Store(0)
	m.activity.Store("")
	var timer *time.Timer
	viewer = &unit.Viewer{Evaluated: &m.evaluated}
	viewer.InView = func() (string, int, int) {
		buffer, _ := j.buffers.Get(j.viewport.path)
		return files.Used()[buffer.Real], j.viewport.from, j.viewport.to
	}
	viewer.Report = func(activity string) {
		m.activity.Store(activity)
		if p.opts.Progressed != nil {
			p.opts.Progressed()
		}
	}
	viewer.Early = func(partial func() *unit.Result) {
		used := files.Used()
		timer = time.AfterFunc(earlyAfter, func() {
			fault := bug.Catch(func() {
				early := newSnapshot(partial(), kind, j.buffers, used)
				early.baseFiles = world.Base
				m.publishEarly(early.comparedWith(j.base), j.wanted)
			})
			if fault != nil { // the whole plan still follows
				p.opts.Log.Error("showing the part in view panicked", "root", m.id.Dir, "error", fault)
			}
		})
	}
	return viewer, func() {
		if timer != nil {
			timer.Stop()
		}
	}
}

func (m *Member) publishEarly(early *Snapshot, wanted uint64) {
	p := m.project
	p.mu.Lock()
	overtaken := m.planned >= wanted || m.earlyFor > wanted
	if !overtaken {
		m.early, m.earlyFor = early, wanted
		p.announce()
	}
	p.mu.Unlock()
	if !overtaken && p.opts.Published != nil {
		p.opts.Published(m, early)
	}
}
