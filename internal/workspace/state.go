package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"planls/internal/eval/config"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/sys/bug"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// A stateKeeper holds the last good state of one target. Only its root's goroutine may use it.
type stateKeeper struct {
	// place identifies the state. The last good state of one place never stands in for another's.
	place statePlace
	good  *state.State // nil until a read succeeds
	text  string       // what good was parsed from
	asOf  time.Time
	err   error     // why the last read failed
	file  string    // the one that err is about
	kind  stateKind // in a stack

	// request is the fetch that applies, or nil if the state is a plain file or may not be fetched.
	request *backend.Request
	// tried is when the last fetch began.
	tried time.Time
	// hasChanges says that the last plan would change the state.
	hasChanges bool
	// fetched receives the result of the fetch under way, and is nil when there is none.
	fetched chan fetchResult
	cancel  context.CancelFunc
	running sync.WaitGroup
	// recent is the last successful fetch. A target that changes and changes back, as when a file is
	// emptied in order to be saved, needs no other.
	recent struct {
		request *backend.Request
		text    string
		asOf    time.Time
	}
}

type statePlace struct {
	path, workspace string
	backend         backend.Settings
	environment     string // which may bring other credentials, and so another account
	components      map[string]string
}

type fetchResult struct {
	text string
	err  error
}

var (
	errUntrustedFetch = errors.New("fetching the state runs a program, which needs a trusted folder")
	errUninitialised  = errors.New("the backend cannot be opened before init")
)

// follow brings the keeper up to date with a target and the disk. It starts a fetch only if what
// would be fetched has changed.
func (k *stateKeeper) follow(disk *vfs.Disk, t *target.Target, trusted bool) {
	place := statePlace{path: t.StatePath}
	if t.StatePath == "" {
		place = statePlace{workspace: t.Workspace, backend: t.Backend.Settings, environment: t.Environment}
	}
	if t.Stack != nil {
		place.components = t.Stack.ComponentStates
	}
	if !reflect.DeepEqual(place, k.place) {
		k.stop()
		k.place, k.good, k.text, k.asOf, k.err = place, nil, "", time.Time{}, nil
	}
	if k.file = t.StatePath; t.Stack != nil {
		k.stop()
		k.readStack(disk, t)
		return
	}
	sealed := ""
	if t.StatePath != "" {
		text, err := k.readFile(disk, t.StatePath)
		if err != nil || !backend.IsEncrypted(text) {
			k.stop()
			k.accept(text, err, disk.ModTime(t.StatePath))
			return
		}
		sealed = text
	}
	if !trusted || sealed == "" && !t.Backend.CanOpen() {
		k.stop()
		k.good, k.text, k.asOf, k.err = nil, "", time.Time{}, errUntrustedFetch
		if trusted {
			k.err = errUninitialised
		}
		return
	}
	if request := fetchRequest(disk, t, sealed); !reflect.DeepEqual(request, k.request) {
		k.stop()
		k.request, k.err, k.tried = request, nil, time.Time{}
		if reflect.DeepEqual(request, k.recent.request) {
			k.accept(k.recent.text, nil, k.recent.asOf)
			k.tried = k.recent.asOf
		}
		k.fetchIfOld()
	}
}

// readFile returns "" only if the state is known not to exist.
func (k *stateKeeper) readFile(disk source.FS, path string) (string, error) {
	text, err := disk.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		entries, _ := disk.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			if entry.Name == filepath.Base(path) {
				return "", errors.New("it is a link that leads nowhere")
			}
		}
		return "", nil
	}
	if err == nil && text == "" {
		// The CLIs take an empty file for no state, and leave one while they first apply. But they
		// also empty the file to rewrite it, so it counts only where there never was a state.
		if backup, _ := disk.ReadFile(path + ".backup"); backup != "" || k.text != "" {
			return "", errors.New("it is empty, though it held a state before")
		}
	}
	return text, err
}

func fetchRequest(disk source.FS, t *target.Target, sealed string) *backend.Request {
	request := &backend.Request{
		Dir: t.Dir, Dialect: t.Dialect, Env: t.Env, Wrapper: t.Wrapper,
		Backend: t.Backend, Workspace: t.Workspace, Sealed: sealed, Encryption: t.Encryption,
	}
	if t.Encryption == nil {
		return request
	}
	// The private folder has none of the var files that the CLI would load by itself.
	entries, _ := disk.ReadDir(t.Dir)
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == "terraform.tfvars" },
		func(name string) bool { return strings.HasSuffix(name, ".auto.tfvars") },
	} {
		for _, entry := range entries {
			if matches(strings.TrimSuffix(entry.Name, ".json")) {
				request.Vars = append(request.Vars, config.VarArg{File: filepath.Join(t.Dir, entry.Name)})
			}
		}
	}
	request.Vars = append(request.Vars, t.Vars...)
	return request
}

// fetch starts a fetch, unless the state needs none or one is under way.
func (k *stateKeeper) fetch() {
	if k.request == nil || k.fetched != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	request, fetched := *k.request, make(chan fetchResult, 1)
	k.fetched, k.cancel, k.tried = fetched, cancel, time.Now()
	k.running.Go(func() {
		defer cancel()
		text, err := bug.Try(func() (string, error) { return backend.Pull(ctx, request) })
		fetched <- fetchResult{text, err}
	})
}

// receive takes what came from k.fetched.
func (k *stateKeeper) receive(result fetchResult) {
	k.fetched = nil
	if k.accept(result.text, result.err, time.Now()); k.err == nil {
		k.recent.request, k.recent.text, k.recent.asOf = k.request, k.text, k.asOf
	}
}

func (k *stateKeeper) accept(text string, err error, asOf time.Time) {
	parsed := k.good
	if err == nil && (parsed == nil || text != k.text) {
		parsed, err = bug.Try(func() (*state.State, error) { return state.Parse([]byte(text)) })
	}
	if k.err = err; err == nil {
		k.good, k.text, k.asOf = parsed, text, asOf
	}
}

// stop abandons the fetch that applies.
func (k *stateKeeper) stop() {
	if k.fetched != nil {
		k.cancel()
	}
	k.request, k.fetched = nil, nil
}

// close returns once no fetch has a process or a private folder left.
func (k *stateKeeper) close() {
	k.stop()
	k.running.Wait()
}

func (k *stateKeeper) info() StateInfo {
	info := StateInfo{AsOf: k.asOf, Remote: k.request != nil, Fetching: k.fetched != nil, Failed: k.err != nil}
	if errors.Is(k.err, errUninitialised) {
		return StateInfo{Remote: true, Uninitialised: true}
	}
	if k.good != nil {
		info.Objects = len(k.good.Objects)
	}
	return info
}

// problems says why the state is missing or not the latest.
func (k *stateKeeper) problems(t *target.Target) []source.Problem {
	var problem source.Problem
	switch {
	case errors.Is(k.err, errUntrustedFetch), errors.Is(k.err, errUninitialised):
		return nil // each has a notice of its own
	case k.err != nil && k.request != nil:
		problem.Summary, problem.Detail = SummaryFetchFailed, k.err.Error()
		if k.request.Sealed != "" {
			problem.Detail = t.Relative(t.StatePath) + " is encrypted, and OpenTofu could not read it: " + problem.Detail
		}
		if k.good != nil {
			problem.Severity = source.Warning
		}
	case k.err != nil:
		cause := k.err
		if inner, ok := errors.AsType[*fs.PathError](cause); ok {
			cause = inner.Err
		}
		problem.Summary, problem.Detail = "Cannot read the state", fmt.Sprintf("%s: %v.", t.Relative(k.file), cause)
	case k.good == nil:
		return []source.Problem{{Severity: source.Note, Summary: "Fetching the state", Detail: t.String()}}
	default:
		return nil
	}
	if k.good != nil {
		problem.Detail += "\nThe plan is of the last state that could be read."
	}
	return []source.Problem{problem}
}

// The ages from which a remote state is fetched again when the user returns to the editor or switches
// branch. One who leaves a plan that has changes has often gone to apply them.
const (
	staleAfter            = 5 * time.Minute
	staleAfterWithChanges = time.Minute
)

func (k *stateKeeper) fetchIfOld() {
	if age := time.Since(k.tried); age >= staleAfter || k.hasChanges && age >= staleAfterWithChanges {
		k.fetch()
	}
}
