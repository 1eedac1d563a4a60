package project

import (
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// A Snapshot is one result for a unit, with the buffers that it was made from. It is immutable.
type Snapshot struct {
	*unit.Result
	// Kind is the name of the unit's kind.
	Kind string
	// buffers holds those that the plan read, by the editor's path.
	buffers map[string]Buffer
	// editorPaths maps Buffer.Path back to the key of buffers.
	editorPaths map[string]string
	// used maps the real path of each buffer that was read to Buffer.Path.
	used map[string]string

	// Unsaved says that a buffer which was read has edits.
	Unsaved bool

	// Base is set once an editor's project has planned that.
	Base BaseInfo
	// checkout and baseFiles are those of the unit, if it is to be compared.
	checkout  *checkout
	baseFiles source.FS
	// marked is the plan of Shown with what is pending marked, or nil if nothing is.
	marked *plan.Plan
}

// A Buffer is the version of an open file from which a snapshot was made.
type Buffer struct {
	// Path is the file's name in the plan, which links can make differ from the editor's.
	Path    string
	Text    string
	Version int32
}

// newSnapshot takes used as vfs.Overlay.Used gives it.
func newSnapshot(result *unit.Result, kind string, open *vfs.Buffers, used map[string]string) *Snapshot {
	s := &Snapshot{Result: result, Kind: kind, used: used}
	s.buffers, s.editorPaths = make(map[string]Buffer, len(used)), make(map[string]string, len(used))
	for path, buffer := range open.All() {
		name, read := used[buffer.Real]
		if !read {
			continue
		}
		s.Unsaved = s.Unsaved || !buffer.Unmodified
		s.buffers[path] = Buffer{name, buffer.Text, buffer.Version}
		if s.editorPaths[name] != name {
			s.editorPaths[name] = path
		}
	}
	return s
}

// Buffer returns the version that was read of an open file, if it was read. The snapshot may be nil.
func (s *Snapshot) Buffer(editorPath string) (Buffer, bool) {
	if s == nil {
		return Buffer{}, false
	}
	b, ok := s.buffers[editorPath]
	return b, ok
}

func (s *Snapshot) readsReal(resolved string) bool { return s != nil && s.used[resolved] != "" }

// EditorPath returns the name by which the editor knows a file of the plan.
func (s *Snapshot) EditorPath(planPath string) string {
	if path, open := s.editorPaths[planPath]; open {
		return path
	}
	return planPath
}

// Repository returns the top of the repository whose base the unit has, or "" if there is none.
func (s *Snapshot) Repository() string {
	if s.checkout == nil {
		return ""
	}
	return s.checkout.top
}

// IsAssumed reports whether the plan is against the state that the base would leave. The snapshot may be nil.
func (s *Snapshot) IsAssumed() bool {
	return s != nil && s.Plan != nil && plan.IfApplied(s.Plan.Gaps) != ""
}

// IsOutdated reports whether the state could not be read, and the plan, if any, is against an older one.
func (s *Snapshot) IsOutdated() bool { return s.State.Failed && !s.IsAssumed() }

// Shown returns the plan that views show, with its problems. It rests on other units' planned outputs, if any change.
func (s *Snapshot) Shown() (*plan.Plan, []source.Problem) {
	if s.Onward != nil {
		return s.Onward.Plan, s.Onward.Problems
	}
	return s.Plan, s.Problems
}

// isComparable reports whether the base is to be planned. The snapshot may be nil.
func (s *Snapshot) isComparable() bool { return s != nil && s.Try != nil && s.checkout != nil }

// comparedWith returns the snapshot with what is pending marked. The base may be nil, or one that has moved since.
func (s *Snapshot) comparedWith(base *basePlan) *Snapshot {
	if base == nil || base.files != s.baseFiles {
		return s
	}
	compared := *s
	compared.Base, compared.marked = base.info, nil
	if shown, _ := s.Shown(); shown != nil && base.marker != nil {
		compared.marked = base.marker.Mark(shown)
	}
	return &compared
}
