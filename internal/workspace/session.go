package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider/pool"
	"planls/internal/sys/environ"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/workspace/roots"
)

// stateLimit is the size in bytes of the largest state that is read.
const stateLimit = 2 << 30

// A setting is what a session is given, and keeps for life.
type setting struct {
	dir   string
	scope []string
	env   environ.Env
	// editor says that a folder may have no target, and that each problem needs a place.
	editor bool
	// untrusted is the folder that lacks the user's trust, if any. Only confinement is then read.
	untrusted   string
	confinement []string
	watch       func(dir string)
	retry       func()
	options     PlanOptions
}

// PlanOptions are the flags that change a plan but not its target.
type PlanOptions struct {
	Targets []addr.Target
	Replace []addr.Instance
	Destroy bool
}

// A session plans one root again and again, keeping what it can. It is not safe for concurrent use.
type session struct {
	setting
	repository string
	// setup holds what the target, the state and the providers were found from; inputs holds what
	// the last plan read. They are apart so that a keystroke asks nothing of setup.
	setup, inputs *vfs.Disk

	// These are derived from setup, by retarget.
	target    *target.Target
	state     stateKeeper
	links     *linkKeeper
	providers *pool.Pool
	// providersKey and installed say when providers must be replaced, and when rescanned.
	providersKey providersKey
	installed    string
	// providersState is the last state that providers was told of.
	providersState *state.State
	// warm says that the providers installed now have been started.
	warm   bool
	branch string

	// pulumi says that the root is a Pulumi project, which has only its previews to show.
	pulumi   bool
	previews previews

	saves saveWatch
	// verified is the last verify, and verifiedHolds says that it is of this target and this state.
	verified      *verified
	verifiedHolds bool
	// refused holds the errors for which the CLI refused the last verify.
	refused []source.Problem

	baseline  *baseline
	pipeline  pipeline
	explainer explainer
	// onlooker is nil outside an editor.
	onlooker *onlooker

	// others holds a session for each of a stack's other deployments, while their file is open. In
	// those, beside is the target of the shown one when theirs was worked out.
	others   map[string]*session
	beside   *target.Target
	lastPlan *plan.Plan
}

type providersKey struct {
	dataDir, cli, env, connect string
	stack                      bool
}

func keyOf(t *target.Target) providersKey {
	return providersKey{t.DataDir, t.Dialect.Command(), fmt.Sprintf("%q", t.Env), fmt.Sprintf("%q", t.Connect), t.Stack != nil}
}

func newSession(s setting) *session {
	opts := vfs.Options{Watch: s.watch, Retry: s.retry, Base: s.dir}
	if s.untrusted != "" {
		opts.Allow = func(path string) bool {
			return slices.ContainsFunc(s.confinement, func(folder string) bool { return vfs.Within(path, folder) })
		}
	}
	inputs := vfs.NewDisk(opts)
	opts.Limit = stateLimit
	return &session{
		setting: s, repository: target.Repository(s.dir),
		setup: vfs.NewDisk(opts), inputs: inputs, baseline: &baseline{env: s.env},
		links: newLinkKeeper(), saves: saveWatch{read: map[string]string{}},
	}
}

// retarget works out the target, its state and its providers anew.
func (s *session) retarget(choices target.Choices) {
	defer s.setup.Sweep()
	choices.Last = s.target
	if s.pulumi = roots.IsPulumi(s.setup, s.dir); s.pulumi {
		s.target = s.pulumiTarget(choices)
	} else {
		s.target = target.Resolve(s.setup, s.dir, s.scope, s.env, choices)
	}
	t := s.target
	if !s.hasTarget() {
		s.state.stop()
		s.links.follow(nil)
		return
	}
	trusted := s.untrusted == ""
	s.state.follow(s.setup, t, trusted)
	s.links.retarget(t)
	s.saves.saved()
	if trusted {
		branch, head := gitHead(s.setup, s.repository)
		s.baseline.setHead(head)
		if s.branch != "" && branch != s.branch {
			s.refetchOld()
		}
		s.branch = branch
	}

	lock, _ := s.setup.ReadFile(filepath.Join(s.dir, target.LockFile))
	installed := lock + s.setup.Stamp(filepath.Join(t.DataDir, "providers"))
	if key := keyOf(t); key != s.providersKey {
		s.closeProviders()
		s.providersKey, s.providersState, s.warm = key, nil, false
		s.providers = pool.New(pool.Options{
			Dir: t.Dir, DataDir: t.DataDir, Dialect: t.Dialect, Trusted: trusted,
			CacheDir: s.env.CacheDir(), Env: t.Env, Connect: t.Connect, Stack: t.Stack != nil,
		})
	} else if installed != s.installed {
		s.providers.Rescan()
		s.warm = false
	}
	s.installed = installed
}

// prepareProviders starts those that the configuration needs, while the state may still be on its way.
func (s *session) prepareProviders() {
	if prior := s.priorState(); prior != nil && prior != s.providersState {
		s.providersState = prior
		s.providers.SetState(prior)
	}
	if !s.warm {
		s.warm = true
		for _, needed := range s.pipeline.config.Providers() {
			s.providers.Warm(needed)
		}
	}
}

func (s *session) hasTarget() bool {
	return !s.target.Failed() && (!s.editor || s.target.Absent == "")
}

// plan returns a snapshot of the buffers over the disk. Its only error is ctx's.
func (s *session) plan(ctx context.Context, open *bufferSet) (*Snapshot, error) {
	if s.pulumi && s.editor {
		return s.showPreview(open), nil
	}
	t := s.target
	snapshot := &Snapshot{Dir: s.dir, DataDir: t.DataDir, Target: t, Untrusted: s.untrusted}
	overlay := vfs.NewOverlay(s.inputs, open.texts)
	view := notingFS{overlay, s.baseline}
	s.pipeline.load(view, t)

	var problems, notices []source.Problem
	switch {
	case s.editor && t.Absent != "":
		problems = append(problems, source.Problem{Severity: source.Note, Summary: SummaryNoTarget, Detail: t.Absent})
	case t.Failed():
		problems = slices.Clone(t.Problems)
	case s.pipeline.config.Empty() && !s.options.Destroy:
		problems = append(slices.Clone(s.pipeline.config.Problems), s.emptyNotice())
	default:
		snapshot.State = s.state.info()
		problems = slices.Concat(s.trustNotice(), t.Problems, unusedSettings(t.Extras, s.pipeline.config), s.state.problems(t))
		s.checkVerified()
		s.prepareProviders()
		if s.state.good != nil {
			found, err := s.planInto(ctx, snapshot, open, view)
			if err != nil {
				return nil, err
			}
			problems = append(problems, found...)
		}
		// A printed plan says by itself what is not installed.
		if notices = s.initNotice(snapshot); snapshot.Plan == nil {
			problems, notices = append(problems, notices...), nil
		} else if s.editor {
			notices = append(notices, s.outdatedModules(snapshot.Plan)...)
		}
	}
	s.explain(snapshot, open)
	snapshot.unplaced = append(slices.Clip(problems), unsetVariables(snapshot.Plan)...)
	if snapshot.Problems = snapshot.unplaced; s.editor {
		snapshot.Problems = s.pipeline.place(append(notices, problems...))
		snapshot.buffers, snapshot.editorPaths = open.versions(overlay.Used())
	}
	return snapshot, nil
}

// planInto gives a snapshot its plan, and returns the problems that come of that.
func (s *session) planInto(ctx context.Context, snapshot *Snapshot, open *bufferSet, view notingFS) (problems []source.Problem, err error) {
	priority := s.onlooker.priority(snapshot, s.pipeline.config.Source, open, view.Overlay)
	if s.verifiedHolds { // the CLI's word may overrule the engine's
		priority.Early = nil
	}
	if snapshot.Plan, err = s.pipeline.plan(ctx, view, s, s.providersFor(open, view.Overlay), priority); err != nil {
		return nil, err
	}
	s.state.hasChanges = snapshot.Plan.Counts.Any()
	if err := s.followLinks(ctx, open, view.Overlay); err != nil {
		return nil, err
	}
	var ofOthers []source.Problem
	if s.target.Stack != nil {
		if ofOthers, err = s.addDeployments(ctx, snapshot, view, priority); err != nil {
			return nil, err
		}
	}
	if info := &snapshot.State; len(s.links.links) > 0 {
		info.Remote, info.Fetching = true, info.Fetching || s.links.fetching()
	}
	if s.state.err == nil { // else the cause is probably the same, and has been given
		problems = s.links.problems(snapshot.Plan)
	}
	return slices.Concat(problems, s.applyVerdict(snapshot), ofOthers), nil
}

func (s *session) closeProviders() {
	if s.providers != nil {
		s.providers.Close()
	}
}

func (s *session) close() {
	s.state.close()
	s.links.close()
	s.closeProviders()
}
