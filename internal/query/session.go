package query

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/project/index"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
	"planls/internal/view/render"
	"planls/internal/workspace/trust"
)

// sessionIdleTime is how long a session keeps a unit warm that its questions no longer reach.
const sessionIdleTime = 30 * time.Minute

// A Session answers one question after another about a repository, for a program that has no buffers. Each answer is
// of the files as they are then. It obeys the trust list, and is safe for concurrent use.
type Session struct {
	env     environ.Env
	scope   Scope
	project *project.Project
	cache   Cache
	// turn is held while a question is answered, and guards base, which is as in Question.
	turn chan struct{}
	base string
}

// A Question says what is to be planned.
type Question struct {
	// Units are IDs, or folders for all their environments. With none, and without All, it is those that the work reaches.
	Units []string
	All   bool
	// Base is as project.Options has it.
	Base string
	// Files holds texts that stand in for files, by their paths from Top.
	Files map[string]string
	// Reload has the states fetched anew, however fresh they are.
	Reload bool
}

// NewSession returns a session about the units at or below a folder. The caller must close it.
func NewSession(dir string, env environ.Env, log *slog.Logger) *Session {
	s := &Session{env: env, scope: Scope{Dir: target.RootDir(dir)}, turn: make(chan struct{}, 1)}
	s.project = project.New(project.Options{
		Env: env, Log: log, Editor: true, IdleTime: sessionIdleTime, Released: s.cache.Forget,
		Access: func(disk *vfs.Disk, dir string) project.Access {
			return trust.AccessTo(dir, []string{s.Top()}, func(dir string) bool { return s.distrust(disk, dir) == nil })
		},
	})
	return s
}

// Close returns when all the session's processes have ended.
func (s *Session) Close() { s.project.Close() }

// Top returns the folder from which paths and IDs start.
func (s *Session) Top() string { return s.scope.top() }

// distrust says why no program may be run for a folder, if none may.
func (s *Session) distrust(disk *vfs.Disk, dir string) error {
	list, err := trust.Read(disk, trust.Path(s.env))
	if err == nil && list.Covering(dir) == "" {
		err = fmt.Errorf("%s is not trusted, and planning runs programs that a repository can choose. "+
			"Ask the user to run `planls trust` there; that decision is theirs", dir)
	}
	return err
}

func (s *Session) checkTrust() error { return s.distrust(vfs.NewDisk(vfs.Options{}), s.scope.Dir) }

// inTurn answers a question once those before it have been.
func inTurn[T any](ctx context.Context, s *Session, answer func() (T, error)) (none T, err error) {
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case s.turn <- struct{}{}:
	}
	defer func() { <-s.turn }()
	return answer()
}

// chooseBase needs the folder to be trusted, since it runs git.
func (s *Session) chooseBase(base string) error {
	if base == s.base {
		return nil
	}
	if err := s.project.ChooseBase(s.scope.Dir, base); err != nil {
		return err
	}
	s.base = base
	return nil
}

// Units lists the units without planning them. With affected, it lists only those that the work since a base may reach.
func (s *Session) Units(ctx context.Context, affected bool, base string) (Units, error) {
	return inTurn(ctx, s, func() (Units, error) {
		scope, untrusted := s.scope, s.checkTrust()
		scope.Affected, scope.Confined = affected, untrusted != nil
		if affected {
			if untrusted != nil {
				return Units{}, untrusted
			}
			if err := s.chooseBase(base); err != nil {
				return Units{}, err
			}
		}
		s.project.Resume(&vfs.Buffers{}, 0)
		return ListUnits(ctx, s.project, scope)
	})
}

// A survey is the outcome of planning what a question asks for.
type survey struct {
	// buffers hold the question's files.
	buffers *vfs.Buffers
	// group has all that was planned, upstream first, and shown those of them that were asked about.
	group project.Group
	shown []project.Part
	// notes say what the plans leave out.
	notes []string
}

// buffersOf returns a question's files as buffers.
func (s *Session) buffersOf(q Question) (*vfs.Buffers, error) {
	buffers := &vfs.Buffers{}
	for _, name := range slices.Sorted(maps.Keys(q.Files)) {
		path := source.Resolve(s.Top(), name)
		if !source.Within(vfs.Real(path), vfs.Real(s.Top())) {
			return nil, fmt.Errorf("%s is outside %s", name, s.Top())
		}
		buffers = buffers.With(path, vfs.Buffer{Real: vfs.Real(path), Text: q.Files[name]})
	}
	return buffers, nil
}

// survey plans what a question asks for. It needs the turn.
func (s *Session) survey(ctx context.Context, q Question) (*survey, error) {
	buffers, err := s.buffersOf(q)
	if err != nil {
		return nil, err
	}
	if err := s.checkTrust(); err != nil {
		return nil, err
	}
	if err := s.chooseBase(q.Base); err != nil {
		return nil, err
	}
	news := unit.Returned
	if q.Reload {
		news = unit.Reload
	}
	s.project.Resume(buffers, news)
	x, _, err := search(ctx, s.project, s.scope)
	if err != nil {
		return nil, err
	}
	if err := s.scope.checkAny(x); err != nil {
		return nil, err
	}

	found := &survey{buffers: buffers}
	switch noBase := s.project.CheckBase(s.scope.Dir); {
	case q.All || len(q.Units) > 0:
		err = s.planNamed(ctx, q.Units, found)
	case errors.Is(noBase, project.ErrNoRepository) || errors.Is(noBase, git.ErrNoCommit):
		found.notes = append(found.notes, "There is no commit to compare with, so this is the whole plan of every unit.")
		err = s.planNamed(ctx, nil, found)
	default:
		err = s.planReached(ctx, found)
	}
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(maps.Collect(buffers.All()))) {
		if !found.reads(path) {
			found.notes = append(found.notes, "No plan read the proposed text of "+s.relative(path)+".")
		}
	}
	return found, nil
}

// planNamed plans some units, or with none all, and those whose outputs they read.
func (s *Session) planNamed(ctx context.Context, names []string, found *survey) (err error) {
	x := s.project.Index()
	isNamed := func(label index.Label, name string) bool { return name == label.ID || name == label.Dir }
	var ids []string
	for _, u := range project.Where(x, s.scope.holds) {
		ids = append(ids, x.Label(u.ID).ID)
	}
	for _, name := range names {
		if !slices.ContainsFunc(x.Units, func(u *index.Unit) bool { return s.scope.holds(u) && isNamed(x.Label(u.ID), name) }) {
			return fmt.Errorf("there is no unit %q%s", name, render.Suggestion("", name, ids))
		}
	}
	// The index may grow while the units are planned, but an ID does not change with it.
	isWanted := func(u *index.Unit) bool {
		isThis := func(name string) bool { return isNamed(x.Label(u.ID), name) }
		return s.scope.holds(u) && (len(names) == 0 || slices.ContainsFunc(names, isThis))
	}
	found.group, err = s.project.PlanWithUpstream(ctx, isWanted, nil)
	if err != nil {
		return err
	}
	latest := s.project.Index()
	shown, upstream := withoutUpstream(latest, found.group, isWanted)
	found.shown = shown
	found.note(slices.Concat(s.scope.problems(latest, nil), upstream)...)
	return nil
}

// planReached plans the units that the work since the base reaches. Those that it leaves as they were are shown too,
// since only their plans can say how sure that is.
func (s *Session) planReached(ctx context.Context, found *survey) error {
	delta, err := s.project.DeltaOf(s.scope.Dir)
	if err != nil {
		return err
	}
	delta = delta.With(found.buffers)
	if _, err := s.project.PlanAffected(ctx, delta, s.scope.holds, nil); err != nil {
		return err
	}
	x := s.project.Index()
	found.group = s.project.Listed()
	found.shown = found.group.Parts
	found.note(s.scope.problems(x, delta)...)
	if delta.MayHideCommits(x) {
		found.notes = append(found.notes, "The base is HEAD, so only what is not committed counts. Name another to review commits.")
	}
	for _, dir := range s.scope.unreadDirs(x, delta) {
		if !found.readsIn(dir) {
			found.note(s.scope.unreadDirProblem(dir))
		}
	}
	return nil
}

// readsIn reports whether a plan read a buffer in a folder. The index knows only of the calls that are on disk.
func (found *survey) readsIn(dir string) bool {
	for path, buffer := range found.buffers.All() {
		if filepath.Dir(buffer.Real) == dir && found.reads(path) {
			return true
		}
	}
	return false
}

func (found *survey) reads(buffer string) bool {
	return slices.ContainsFunc(found.group.Parts, func(part project.Part) bool {
		_, read := part.Snapshot.Buffer(buffer)
		return read
	})
}

func (found *survey) note(problems ...source.Problem) {
	for _, problem := range problems {
		found.notes = append(found.notes, advice(problem))
	}
}

// relative returns a path from Top, with slashes.
func (s *Session) relative(path string) string {
	for _, top := range []string{s.Top(), vfs.Real(s.Top())} {
		if source.Within(path, top) {
			return source.Relative(top, path)
		}
	}
	return path
}
