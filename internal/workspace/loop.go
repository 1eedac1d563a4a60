package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"planls/internal/model/source"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/vfs/watch"
)

// restTime lets a program that empties or renames a file, in order to save it, finish before the
// file is read. Edits of buffers never wait.
const restTime = 25 * time.Millisecond

// A loop is the one goroutine that plans a root, and all that only it may touch.
type loop struct {
	*Root
	watcher *watch.Watcher
	// trustDisk holds the trust list, which lies outside what an untrusted session may read.
	trustDisk *vfs.Disk
	// session is nil before the first plan and after a panic.
	session *session
	// stale says that the session's trust and target must be worked out again.
	stale bool
	// environment and folders are those that the session last used.
	environment string
	folders     []string
}

// A job is the newest inputs, taken at one moment.
type job struct {
	wanted      uint64
	buffers     *bufferSet
	chores      chore
	environment string
	folders     []string
	saved       *savedPlan
	previews    previews
	verifying   bool
	delivered   *delivery
	inView      stretch
}

func newLoop(r *Root) *loop {
	watcher := watch.New()
	return &loop{Root: r, watcher: watcher, trustDisk: vfs.NewDisk(vfs.Options{Watch: watcher.Add, Retry: watcher.Retry, Base: r.w.opts.Env.ConfigDir()})}
}

func (l *loop) close() {
	l.endSession()
	l.watcher.Close()
}

func (l *loop) run(ctx context.Context) {
	defer l.close()
	var rested <-chan time.Time // set from a change on disk until restTime later
	for ctx.Err() == nil {
		var (
			fetched <-chan fetchResult
			linked  <-chan linkResult
		)
		if l.session != nil {
			fetched, linked = l.session.state.fetched, l.session.links.fetched
		}
		select {
		case <-ctx.Done():
		case <-l.wake:
			l.step(ctx)
		case result := <-fetched:
			l.session.receiveState(result)
			l.request(0)
		case result := <-linked:
			l.session.receiveLink(result)
			l.request(0)
		case <-l.watcher.Ready():
			if rested == nil {
				rested = time.After(restTime)
			}
		case <-rested:
			rested = nil
			if l.refresh(l.watcher.Take()) {
				l.request(0)
			}
		}
	}
}

// refresh reports whether a change on disk touched anything that was read.
func (l *loop) refresh(changes watch.Changes) bool {
	changed := func(disk *vfs.Disk) bool {
		if changes.Unknown {
			return disk.Recheck()
		}
		return disk.Refresh(changes.Paths)
	}
	trustChanged := changed(l.trustDisk)
	if l.session == nil {
		return false // after a panic, only the user's next step is worth another try
	}
	setupChanged, inputsChanged := changed(l.session.setup), changed(l.session.inputs)
	l.stale = l.stale || trustChanged || setupChanged
	if inputsChanged {
		l.session.saves.saved()
	}
	return l.stale || inputsChanged
}

// step plans the newest inputs and publishes the result, unless newer ones come first.
func (l *loop) step(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := l.w
	w.mu.Lock()
	j := job{l.wanted, w.buffers, l.chores, w.environments[l.dir], w.folders, l.saved, l.previews, l.verifying, l.delivered, l.inView}
	needless := l.planned == l.wanted
	l.chores, l.delivered, l.cancel = 0, nil, cancel
	w.mu.Unlock()
	if needless {
		return
	}
	snapshot, retargeted := l.plan(ctx, j)
	if snapshot == nil {
		return
	}
	w.mu.Lock()
	l.latest, l.planned, l.early = snapshot, j.wanted, nil
	w.adopt()
	l.announce()
	w.mu.Unlock()
	if w.opts.Published != nil {
		w.opts.Published(snapshot)
	}
	if s := l.session; s != nil && (s.inputs.Sweep() || retargeted) {
		dirs := map[string]bool{}
		for _, disk := range []*vfs.Disk{l.trustDisk, s.setup, s.inputs} {
			disk.Watched(dirs)
		}
		l.watcher.Keep(dirs)
	}
}

// plan returns no snapshot if it was cancelled.
func (l *loop) plan(ctx context.Context, j job) (snapshot *Snapshot, retargeted bool) {
	defer func() {
		if cause := recover(); cause != nil {
			snapshot = l.survive(cause)
		}
	}()
	if j.chores&recheckDisk != 0 {
		l.refresh(watch.Changes{Unknown: true})
	}
	retargeted = l.session == nil || l.stale || j.environment != l.environment || !slices.Equal(j.folders, l.folders)
	if retargeted {
		l.retarget(j)
	}
	if j.chores&refetchState != 0 {
		l.session.refetch()
	} else if j.chores&refetchOldState != 0 {
		l.session.refetchOld()
	}
	if j.delivered != nil {
		l.session.deliver(j.delivered)
	}
	l.session.previews = j.previews
	if j.saved != nil {
		j.inView = stretch{} // the live plan is not what is shown
	}
	l.session.onlooker = l.newOnlooker(j.wanted, j.inView)
	defer l.session.onlooker.leave()
	if snapshot, _ = l.session.plan(ctx, j.buffers); snapshot != nil { // the error is that of ctx
		snapshot.State.Verifying = j.verifying
	}
	if snapshot != nil && j.saved != nil && snapshot.Pulumi == nil {
		snapshot = j.saved.over(snapshot, &l.session.pipeline)
	}
	return snapshot, retargeted
}

func (l *loop) retarget(j job) {
	s := setting{dir: l.dir, scope: target.Scope(l.dir, j.folders), env: l.w.opts.Env, editor: true, watch: l.watcher.Add, retry: l.watcher.Retry}
	if !l.w.trusts(l.trustDisk, l.dir) {
		s.untrusted, s.confinement = confine(l.dir, j.folders)
	} else { // settings can name a program, so those above the trusted folder do not count
		s.scope = slices.DeleteFunc(s.scope, func(dir string) bool { return !l.w.trusts(l.trustDisk, dir) })
	}
	if l.session == nil || s.untrusted != l.session.untrusted || !slices.Equal(s.confinement, l.session.confinement) {
		l.endSession()
		l.session = newSession(s)
	}
	l.stale, l.environment, l.folders, l.session.scope = false, j.environment, j.folders, s.scope
	l.session.retarget(target.Choices{Environment: j.environment})
}

// confine returns the folder that stands for an untrusted root, and the folders that it may read.
func confine(dir string, folders []string) (untrusted string, confinement []string) {
	untrusted = vfs.Real(dir)
	confinement = []string{untrusted}
	repository := target.Repository(untrusted)
	for _, folder := range folders {
		folder = vfs.Real(folder)
		confinement = append(confinement, folder)
		// An editor's folder may hold many repositories, which are not to be trusted all at once.
		if vfs.Within(repository, folder) {
			folder = repository
		}
		if vfs.Within(untrusted, folder) {
			untrusted = filepath.Clean(folder)
		}
	}
	return untrusted, confinement
}

// survive drops all that a panic may have left half done, and says so in place of a plan.
func (l *loop) survive(cause any) *Snapshot {
	// The panic's own text may quote a sensitive value.
	l.w.opts.Log.Error("planning panicked", "root", l.dir, "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
	problems := []source.Problem{{Summary: "Internal error in planls", Detail: "Planning failed, and starts afresh on the next change. The server's log has the details."}}
	snapshot := &Snapshot{Dir: l.dir, Target: &target.Target{Dir: l.dir}, Problems: problems, unplaced: problems}
	if l.session != nil {
		snapshot.Problems = l.session.pipeline.place(problems)
	}
	l.endSession()
	return snapshot
}

func (l *loop) endSession() {
	if l.session != nil {
		l.session.close()
		l.session = nil
	}
}
