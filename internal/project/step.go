package project

import (
	"context"
	"maps"
	"slices"

	"planls/internal/model/source"
	"planls/internal/sys/bug"
	"planls/internal/unit"
	"planls/internal/unit/kinds"
	"planls/internal/vfs"
	"planls/internal/vfs/watch"
)

// A job is a member's newest inputs, taken at one moment.
type job struct {
	// wanted is zero if the step is only to look at the disk.
	wanted     uint64
	buffers    *vfs.Buffers
	news       unit.News
	changes    watch.Changes
	upstreams  map[unit.StateID]*unit.Upstream
	workspaces []string
	viewed     bool
	viewport   viewport
	// base is as in comparing. It stays the member's until the job has ended.
	base *basePlan
}

// A worker is all of a member that only its steps may touch.
type worker struct {
	member *Member
	// watcher is nil outside an editor.
	watcher *watch.Client
	// outer holds what says whether and as what the unit may be planned. It may lie outside the unit's confinement.
	outer  *vfs.Disk
	access Access

	// These are nil before the first plan, and after a panic.
	kind          unit.Kind
	planner       unit.Planner
	setup, inputs *vfs.Disk

	// checkout is nil outside a repository, and where git may not be run. base is made from it.
	checkout *checkout
	base     *baseFiles
	// read maps each buffer that a plan has read to a path by which it did.
	read map[string]string
}

func newWorker(m *Member) *worker {
	w := &worker{member: m, read: map[string]string{}}
	if m.project.watcher != nil {
		w.watcher = m.project.watcher.Client()
	}
	return w
}

func (w *worker) diskOptions(base string) vfs.Options {
	opts := vfs.Options{Base: base}
	if w.watcher != nil {
		opts.Watch, opts.Retry = w.watcher.Add, w.member.project.watcher.Retry
	}
	return opts
}

func (w *worker) close() {
	w.endPlanner()
	if w.watcher != nil {
		w.watcher.Keep(nil)
	}
}

func (w *worker) endPlanner() {
	if w.planner != nil {
		w.planner.Close()
	}
	w.kind, w.planner, w.setup, w.inputs, w.base = nil, nil, nil, nil, nil
}

// step does one job, and publishes the result unless newer inputs have come first.
func (m *Member) step(ctx context.Context, j job) {
	p, w := m.project, m.worker
	var snapshot *Snapshot
	if j.wanted == 0 {
		j.news = w.refresh(j.changes)
	} else if fault := bug.Catch(func() { snapshot = w.plan(ctx, &j) }); fault != nil {
		snapshot = w.survive(fault, j.buffers)
	}

	p.mu.Lock()
	m.cancel, m.disk = nil, w.inputs
	m.comparing.outdated = m.comparing.outdated || j.news&^unit.Returned != 0
	shrinks := snapshot != nil && m.publish(snapshot, j.wanted)
	if j.wanted == 0 && j.news != 0 {
		m.signal(j.news)
	}
	p.mu.Unlock()

	if snapshot != nil {
		if p.opts.Published != nil {
			p.opts.Published(m, snapshot)
		}
		w.tidy(shrinks, j.news)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	m.stepping = false
	m.closeOnceIdle()
	p.dispatch()
	p.announce()
}

// refresh looks at what has changed on disk, and returns the news in it.
func (w *worker) refresh(changes watch.Changes) (news unit.News) {
	if !changes.Any() || w.planner == nil { // after a panic, only the user's next step is worth another try
		return 0
	}
	if w.checkout != nil {
		if w.member.project.awaitGit() {
			changes.Unknown = true
		}
		w.member.project.refreshCheckout(w.checkout, changes)
	}
	outerChanged := refresh(w.outer, changes)
	if refresh(w.setup, changes) || outerChanged {
		news |= unit.SetupChanged
	}
	if refresh(w.inputs, changes) {
		news |= unit.FilesSaved
	}
	return news
}

// refresh reports whether any of a disk's answers has changed.
func refresh(disk *vfs.Disk, changes watch.Changes) bool {
	if changes.Unknown {
		return disk.Recheck()
	}
	return disk.Refresh(changes.Paths)
}

// plan returns nil if it was cancelled. It adds to the job's news what it finds on disk.
func (w *worker) plan(ctx context.Context, j *job) *Snapshot {
	j.news |= w.refresh(j.changes)
	if w.planner == nil || j.news.Has(unit.SetupChanged) {
		j.news |= unit.SetupChanged
		w.prepare()
	}
	if w.checkout == nil && w.access.Untrusted == "" && j.news != 0 { // the folder may have become a repository
		w.checkout = w.member.project.checkoutOf(w.member.id.Dir)
	}
	files, kind := j.buffers.Over(w.inputs), w.kind.Name()
	world := unit.World{
		Files: files, Saved: w.inputs, Unsaved: func() bool { return w.unsaved(j.buffers, files) },
		Base: w.currentBase(), FirstRead: w.inputs.AsFirstRead(), Scope: w.access.Scope, Workspaces: j.workspaces,
		News: j.news, Upstreams: j.upstreams, BaseName: w.baseName,
	}
	if j.viewed && w.member.project.opts.Editor {
		var stop func()
		world.Viewer, stop = w.member.newViewer(*j, kind, world)
		defer stop()
	}
	result, err := w.planner.Plan(ctx, world)
	used := files.Used()
	maps.Copy(w.read, used)
	if err != nil {
		return nil
	}
	snapshot := newSnapshot(result, kind, j.buffers, used)
	if w.member.project.opts.Editor {
		snapshot.checkout, snapshot.baseFiles = w.checkout, world.Base
	}
	return snapshot.comparedWith(j.base)
}

// prepare gives the worker a planner of the kind, and with the trust, that the folder has now.
func (w *worker) prepare() {
	m, p := w.member, w.member.project
	if w.outer == nil {
		w.outer = vfs.NewDisk(w.diskOptions(p.opts.Env.ConfigDir()))
	}
	access := p.opts.Access(w.outer, m.id.Dir)
	if access.Untrusted != w.access.Untrusted || !slices.Equal(access.Confinement, w.access.Confinement) {
		w.endPlanner()
	}
	w.access = access
	if w.setup == nil {
		opts := w.diskOptions(m.id.Dir)
		if access.Untrusted != "" {
			opts.Allow = func(path string) bool {
				return slices.ContainsFunc(access.Confinement, func(folder string) bool { return source.Within(path, folder) })
			}
		}
		forSetup, forInputs := opts, opts
		forSetup.Limit, forInputs.KeepFirst = unit.StateLimit, true
		w.setup, w.inputs, w.checkout = vfs.NewDisk(forSetup), vfs.NewDisk(forInputs), nil
	}

	kind := m.kind
	if kind == nil {
		kind = kinds.For(w.setup, m.id.Dir)
	}
	if w.planner != nil && kind.Name() == w.kind.Name() {
		return
	}
	if w.planner != nil {
		w.planner.Close()
	}
	spec := unit.Spec{
		ID: m.id, Env: p.opts.Env, Flags: m.flags(), Editor: p.opts.Editor, Untrusted: access.Untrusted,
		Setup: w.setup, Providers: p.providers, Fetch: gate{m}, Now: p.opts.Now, Wake: m.wake,
	}
	if p.hasArea() {
		spec.FindsUnits, spec.Siblings = true, m.siblings
	}
	w.kind, w.planner = kind, kind.NewPlanner(spec)
}

// flags returns those of the command line that apply to the member.
func (m *Member) flags() unit.Flags {
	p := m.project
	p.mu.Lock()
	id := m.resolvedID()
	p.mu.Unlock()
	flags := p.opts.Flags
	if p.opts.IsAsked != nil && !p.opts.IsAsked(id) {
		flags.Choices.Vars, flags.Destroy = nil, false
	}
	return flags
}

// baseName implements unit.World.BaseName.
func (w *worker) baseName() string {
	if w.checkout == nil {
		return ""
	}
	if _, err := w.checkout.base(); err != nil {
		return ""
	}
	return w.checkout.info().Name
}

// unsaved implements unit.World.Unsaved.
func (w *worker) unsaved(buffers *vfs.Buffers, files *vfs.Overlay) bool {
	maps.Copy(w.read, files.Used())
	for resolved, path := range w.read {
		if buffers.Unsaved(w.inputs, resolved, path) {
			return true
		}
	}
	return false
}

// tidy does what need not hold up a plan.
func (w *worker) tidy(shrinks bool, news unit.News) {
	if w.planner == nil {
		return
	}
	if shrinks {
		w.planner.Shrink()
	}
	if w.watcher == nil {
		return
	}
	if w.checkout != nil {
		_, _ = w.checkout.base() // so that a commit or a branch switch is noticed
	}
	if w.inputs.Sweep() || news.Has(unit.SetupChanged) {
		dirs := map[string]bool{}
		for _, disk := range []*vfs.Disk{w.outer, w.setup, w.inputs} {
			disk.Watched(dirs)
		}
		w.watcher.Keep(dirs)
	}
}

// survive drops all that a panic may have left half done, and says so in place of a plan.
func (w *worker) survive(fault error, buffers *vfs.Buffers) *Snapshot {
	m := w.member
	m.project.opts.Log.Error("planning panicked", "root", m.id.Dir, "error", fault)
	problem := source.Problem{
		Summary: "Internal error in planls",
		Detail:  "Planning failed, and starts afresh on the next change. The server's log has the details.",
	}
	result := &unit.Result{
		ID: m.id, Untrusted: w.access.Untrusted, Details: unit.NoDetails{},
		Problems: []source.Problem{problem}, Printed: []source.Problem{problem},
	}
	// An editor shows a problem only in a file.
	for path, buffer := range buffers.All() {
		if shown := &result.Problems[0].Range; source.Within(path, m.id.Dir) || w.read[buffer.Real] != "" {
			if shown.File == nil || path < shown.File.Path {
				shown.File = &source.File{Path: path, Text: buffer.Text}
				shown.End = shown.File.LineEnd(0)
			}
		}
	}
	w.endPlanner()
	return newSnapshot(result, "", buffers, nil)
}
