package query

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/project/index"
	"planls/internal/vfs"
)

// checkFiles refuses a name that is more likely a slip than a deleted file, since it would reach nothing and pass a gate.
func (s Scope) checkFiles(p *project.Project, x *index.Index) error {
	for _, path := range s.Files {
		_, missing := os.Lstat(path)
		_, folderMissing := os.Stat(filepath.Dir(path))
		switch {
		case missing != nil && (folderMissing != nil || !isConfiguration(x, path)) && !p.HadFile(s.Dir, path):
			return fmt.Errorf("there is no folder %s, nor such a file", s.spell(path))
		case !source.Within(path, s.Dir) && !source.Within(vfs.Real(path), vfs.Real(s.Dir)):
			return fmt.Errorf("%s is outside %s, where units are looked for: run planls in its repository", s.spell(path), s.Dir)
		}
	}
	return nil
}

func isConfiguration(x *index.Index, path string) bool {
	file := x.File(path)
	return file.IsSource() || file.IsVarFile()
}

// spell returns a path as the user would type it.
func (s Scope) spell(path string) string {
	return filepath.FromSlash(source.Relative(s.WorkingDir, path))
}

// chooser returns what picks the units to plan. Delta may be nil.
func (s Scope) chooser(x *index.Index, delta *project.Delta) func(*index.Unit) bool {
	if s.Files == nil {
		return s.holds
	}
	files := s.Files
	if s.Affected { // pre-commit names no deleted file, and those are what destroys
		files = slices.Concat(files, delta.Deleted())
	}
	reached := project.Reached(x, files)
	return func(u *index.Unit) bool {
		// A workspace that a backend tells of is in no index until then.
		isNew := x.Unit(u.ID) == nil
		return s.holds(u) && slices.ContainsFunc(reached, func(r *index.Unit) bool { return r.ID == u.ID || isNew && r.ID.Dir == u.ID.Dir })
	}
}

// unreadFiles warns of configuration that is named and that no unit reads, since no plan says what it does.
func (s Scope) unreadFiles(x *index.Index) []source.Problem {
	var unread []string
	for _, path := range s.Files {
		if isConfiguration(x, path) && len(project.Reached(x, []string{path})) == 0 {
			unread = append(unread, s.spell(path))
		}
	}
	if unread == nil {
		return nil
	}
	summary := "No unit reads " + unread[0]
	if len(unread) > 1 {
		summary += fmt.Sprintf(", nor %d more of these files", len(unread)-1)
	}
	return []source.Problem{{Severity: source.Warning, Summary: summary, Detail: "A root is a unit if it has " + signsOfAUnit + "."}}
}
