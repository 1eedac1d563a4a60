// Package query answers what a front end asks about a group of units: its status, its changes, why they
// happen, how to avoid them, and what is missing.
//
// Every text in an answer is masked, and places are byte offsets in the plan's own version of a file. A front
// end only encodes. The package knows no protocol, and no kind of unit.
package query

import (
	"cmp"
	"path/filepath"
	"sync"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// A Cache carries work over from one plan of each unit to the next. The zero Cache is ready, and it is safe
// for concurrent use.
type Cache struct {
	mu    sync.Mutex
	hints map[*project.Member]*hint.Cache
}

func (c *Cache) view(m *project.Member, p *plan.Plan) *hint.View {
	c.mu.Lock()
	if c.hints == nil {
		c.hints = map[*project.Member]*hint.Cache{}
	}
	cache := cmp.Or(c.hints[m], &hint.Cache{})
	if !m.IsReleased() { // a request may outlast its unit, and Forget is not called twice
		c.hints[m] = cache
	}
	c.mu.Unlock()
	return cache.View(p)
}

// Forget drops what is kept for a unit that is no longer planned.
func (c *Cache) Forget(m *project.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.hints, m)
}

// A Query answers from one group, whose first unit is the one in view. It is safe for concurrent use.
type Query struct {
	group project.Group
	// path is the editor's name for the file in question, if there is one.
	path  string
	hints func() *hint.Group
}

// Of returns the query about a group. Path may be empty.
func (c *Cache) Of(group project.Group, path string) *Query {
	q := &Query{group: group, path: path}
	q.hints = sync.OnceValue(func() *hint.Group {
		members := make([]hint.Member, len(group.Parts))
		for i, part := range group.Parts {
			members[i] = hint.Member{Unit: part.Unit, Path: q.pathIn(part)}
			if part.Unit.Plan != nil {
				members[i].View = c.view(part.Member, part.Unit.Plan)
			}
		}
		return hint.NewGroup(members)
	})
	return q
}

// pathIn returns the name that the file in question has in a unit's plan, or "" if it is none of that unit's.
func (q *Query) pathIn(part project.Part) string {
	if buffer, read := part.Snapshot.Buffer(q.path); read {
		return buffer.Path
	}
	if part.Unit.Downstream {
		return ""
	}
	return q.path
}

// Snapshot returns that of the unit in view, which is nil before its first.
func (q *Query) Snapshot() *project.Snapshot { return q.group.Parts[0].Snapshot }

// Snapshots returns that of each unit. While they are the same, so is every answer, but for what is stale.
func (q *Query) Snapshots() []*project.Snapshot {
	snapshots := make([]*project.Snapshot, len(q.group.Parts))
	for i, part := range q.group.Parts {
		snapshots[i] = part.Snapshot
	}
	return snapshots
}

// first returns the unit in view.
func (q *Query) first() *plan.Unit { return q.group.Parts[0].Unit }

// dir returns the folder of the unit in view.
func (q *Query) dir() string { return q.group.Parts[0].Member.ID().Dir }

// isAlone reports whether the unit in view is the only one that counts.
func (q *Query) isAlone() bool {
	return len(q.group.Parts) == 1 || len(render.Counted(q.group.Units())) == 1
}

// Behind reports whether a newer plan of the unit in view is due.
func (q *Query) Behind() bool { return q.first().Behind }

// EditorPath returns the name by which the editor knows a file of any unit's plan.
func (q *Query) EditorPath(planPath string) string {
	for _, part := range q.group.Parts {
		if part.Snapshot != nil && part.Snapshot.EditorPath(planPath) != planPath {
			return part.Snapshot.EditorPath(planPath)
		}
	}
	return planPath
}

// File returns the version of the file in question that offsets count in, or nil if no plan has it.
func (q *Query) File() *source.File { return q.hints().File() }

// Hints returns the hints of a stretch of File, in order.
func (q *Query) Hints(from, to int) []hint.Hint { return q.hints().Hints(from, to) }

// Hover returns Markdown for an offset in File, and the text that it is about.
func (q *Query) Hover(offset int) (markdown string, at source.Range) { return q.hints().Hover(offset) }

// Findings returns what the user should see without opening a file. Those of a unit that has no file have no place.
func (q *Query) Findings() []hint.Finding {
	if len(q.group.Parts) == 0 {
		return nil
	}
	findings := q.hints().Findings()
	if len(q.group.Parts) > 1 {
		return findings
	}
	// A group names its units by itself, but a lone one is named here, where a file lies outside it.
	named := make([]hint.Finding, len(findings))
	for i, f := range findings {
		named[i] = f
		if f.At.File != nil && !source.Within(f.At.File.Path, q.dir()) {
			named[i].Message = render.AfterHeadline(f.Message, " (in "+render.Printable(filepath.Base(q.dir()))+")")
		}
	}
	return named
}
