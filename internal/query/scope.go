package query

import (
	"cmp"
	"fmt"
	"slices"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/project/index"
	"planls/internal/unit"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

const signsOfAUnit = "a backend, a state, or has been initialised"

// A Scope chooses among the units of a repository.
type Scope struct {
	// Dir holds them, at any depth. WorkingDir, if it holds Dir, stands for the repository where there is none.
	Dir, WorkingDir string
	// Environment, if set, leaves out the units of any other.
	Environment string
	// Files, if set, leaves out those that none of these reaches. They are absolute, and may have been deleted.
	Files []string
	// Affected leaves out those that the work since the base does not reach.
	Affected bool
	// Compared has the plans say which changes are pending, as Affected does too.
	Compared bool
	// Confined says that nothing outside the repository may be read.
	Confined bool
}

// Includes reports whether a unit is in the scope's folder and environment.
func (s Scope) Includes(id unit.ID) bool {
	return source.Within(id.Dir, s.Dir) && (s.Environment == "" || id.Environment == s.Environment)
}

func (s Scope) holds(u *index.Unit) bool { return s.Includes(u.ID) }

// checkAny fails if the scope has no unit, since planning nothing in the wrong folder must not pass for a clean plan.
func (s Scope) checkAny(x *index.Index) error {
	switch {
	case slices.ContainsFunc(x.Units, s.holds):
		return nil
	case s.Environment != "":
		return fmt.Errorf("no unit at or below %s has the environment %q", s.Dir, s.Environment)
	}
	return fmt.Errorf("there is no unit at or below %s: a root has %s", s.Dir, signsOfAUnit)
}

// top returns the folder that is searched, since units outside the scope may call or feed those in it.
func (s Scope) top() string {
	if working := target.RootDir(s.WorkingDir); s.WorkingDir != "" && source.Within(s.Dir, working) && !target.IsShared(working) {
		return cmp.Or(git.Top(s.Dir), working)
	}
	return cmp.Or(git.Top(s.Dir), s.Dir)
}

// OfFiles returns the scope of the units that some files reach, in the repository of the working folder.
func OfFiles(workingDir string, files []string) Scope {
	dir := target.RootDir(workingDir)
	return Scope{Dir: cmp.Or(git.Top(dir), dir), WorkingDir: workingDir, Files: files}
}

// problems returns what the units alone do not tell. Delta may be nil.
func (s Scope) problems(x *index.Index, delta *project.Delta) (problems []source.Problem) {
	if x.Cut != "" {
		problems = append(problems, source.Problem{Summary: "There may be more units", Detail: "The " + project.CutNotice(x) + "."})
	}
	for _, dir := range x.Unreadable {
		if source.Within(dir, s.Dir) {
			problems = append(problems, source.Problem{
				Summary: "There may be more units",
				Detail:  "The folder " + x.Label(unit.ID{Dir: dir}).ID + " cannot be read. Change its permissions, or have git ignore it.",
			})
		}
	}
	if delta == nil {
		return problems
	}
	for _, dir := range delta.RemovedRoots(x) {
		if source.Within(dir, s.Dir) {
			problems = append(problems, source.Problem{
				Severity: source.Warning, Summary: "The root " + x.Label(unit.ID{Dir: dir}).ID + " is gone",
				Detail: "Removing a root destroys nothing. " +
					"Unless it has moved or was destroyed first, no plan covers what its state holds.",
			})
		}
	}
	return problems
}

// unreadEdits warns of work that no plan covers, since it lies in a folder that no unit reads.
func (s Scope) unreadEdits(x *index.Index, delta *project.Delta) (problems []source.Problem) {
	if !s.Affected || s.Files != nil {
		return nil
	}
	for _, dir := range s.unreadDirs(x, delta) {
		problems = append(problems, s.unreadDirProblem(dir))
	}
	return problems
}

func (s Scope) unreadDirs(x *index.Index, delta *project.Delta) []string {
	return slices.DeleteFunc(delta.Unreached(x), func(dir string) bool { return !source.Within(dir, vfs.Real(s.Dir)) })
}

func (s Scope) unreadDirProblem(dir string) source.Problem {
	return source.Problem{
		Severity: source.Warning, Summary: "No unit is known to read the edited files in " + source.Relative(vfs.Real(s.top()), dir),
		Detail: "A root has " + signsOfAUnit + ".",
	}
}

// headAsBase warns where a gate may pass only because no commit is compared with anything. Delta may be nil.
func headAsBase(x *index.Index, delta *project.Delta) []source.Problem {
	if delta == nil || !delta.MayHideCommits(x) {
		return nil
	}
	return []source.Problem{{
		Severity: source.Warning, Summary: "The base is HEAD, so only what is not committed counts",
		Detail: "To review commits, name what they start from, as in -base=HEAD~1.",
	}}
}
