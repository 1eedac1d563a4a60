// Package states holds a unit's state, and the outputs of the states that it reads, and fetches them
// in the background.
//
// A Keeper and a Links belong to one planner. A fetch leaves its result where the planner's next call
// of Receive finds it, and wakes the planner.
package states

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"time"

	"planls/internal/eval/config"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/sys/bug"
	"planls/internal/unit"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// The ages from which a remote state is fetched again when the user returns to the editor or switches
// branch. One who leaves a plan that has changes has often gone to apply them.
const (
	StaleAfter            = 5 * time.Minute
	StaleAfterWithChanges = time.Minute
)

// Stored is a state that has been read. It is immutable.
type Stored struct {
	// State is nil until a read succeeds. Text is what it was parsed from.
	State *state.State
	Text  string
	AsOf  time.Time
	// Foreign says that it is in another kind's format, and has yet to be migrated.
	Foreign bool
}

// A Reader reads a state that is never fetched. It may return the last one again. With an error, it
// names the file that is at fault.
type Reader func(disk *vfs.Disk, t *target.Target, last Stored) (next Stored, file string, err error)

// A Place identifies a state. The last good state of one place never stands in for another's.
type Place struct {
	path, workspace string
	backend         backend.Settings
	environment     string // which may bring other credentials, and so another account
	parts           map[string]string
}

// Equal reports whether two places are the same.
func (p Place) Equal(other Place) bool { return reflect.DeepEqual(p, other) }

// A Keeper holds the last good state of one target.
type Keeper struct {
	fetcher *Fetcher
	// read, if set, stands in for the backend.
	read Reader

	place Place
	good  Stored
	err   error  // why the last read failed
	file  string // the one that err is about

	// request is the fetch that applies, or nil if the state is a plain file or may not be fetched.
	request *backend.Request
	// tried is when the last fetch began.
	tried time.Time
	// pending is the fetch under way, or nil.
	pending *Fetch[string]
	// recentRequest gave recentText at recentTime, and was the last fetch to succeed. A target that changes
	// and changes back, as when a file is emptied in order to be saved, needs no other.
	recentRequest *backend.Request
	recentText    string
	recentTime    time.Time
}

var (
	errUntrusted     = errors.New("fetching the state runs a program, which needs a trusted folder")
	errUninitialised = errors.New("the backend cannot be opened before init")
	errNotAdmitted   = errors.New("too many states have been fetched unasked")
)

// NewKeeper returns a keeper with no state. Read may be nil.
func NewKeeper(fetcher *Fetcher, read Reader) *Keeper { return &Keeper{fetcher: fetcher, read: read} }

// Good returns the last state that could be read.
func (k *Keeper) Good() Stored { return k.good }

// Place says which state that is.
func (k *Keeper) Place() Place { return k.place }

// Follow brings the keeper up to date with a target and the disk. It starts a fetch only if what
// would be fetched has changed.
func (k *Keeper) Follow(disk *vfs.Disk, t *target.Target, trusted bool) {
	if place := placeOf(t); !place.Equal(k.place) {
		k.Stop()
		k.place, k.good, k.err = place, Stored{}, nil
	}
	k.file = t.StatePath
	if k.read != nil {
		next, file, err := k.read(disk, t, k.good)
		k.file, k.err = file, err
		if err == nil {
			k.good = next
		}
		return
	}
	sealed := "" // the text of a local state that is encrypted
	if t.StatePath != "" {
		text, err := ReadFile(disk, t.StatePath, k.good)
		if err == nil && !t.StateNamed && hasByteOrderMark(text) { // a file that is named may be an export, which no CLI reads
			err = fmt.Errorf("it has a byte order mark or is in UTF-16, which %s refuses; save it as plain UTF-8", t.Dialect)
		}
		if err != nil || !backend.IsEncrypted(text) {
			k.Stop()
			k.accept(text, err, disk.ModTime(t.StatePath))
			return
		}
		sealed = text
	}
	switch {
	case !trusted:
		k.refuse(errUntrusted)
	case sealed == "" && !t.Backend.CanOpen():
		k.refuse(errUninitialised)
	case !k.fetcher.Gate.Admits():
		k.refuse(errNotAdmitted)
	default:
		k.followRequest(RequestFor(disk, t, sealed))
	}
}

func hasByteOrderMark(text string) bool {
	start := text[:min(len(text), 4)]
	return string(source.UTF8([]byte(start))) != start
}

func placeOf(t *target.Target) Place {
	if t.StatePath != "" {
		return Place{path: t.StatePath}
	}
	return Place{workspace: t.Workspace, backend: t.Backend.Settings, environment: t.Environment, parts: t.StateParts()}
}

func (k *Keeper) refuse(why error) {
	k.Stop()
	k.good, k.err = Stored{}, why
}

func (k *Keeper) followRequest(request *backend.Request) {
	if reflect.DeepEqual(request, k.request) {
		return
	}
	k.Stop()
	k.request, k.err, k.tried = request, nil, time.Time{}
	if reflect.DeepEqual(request, k.recentRequest) {
		k.accept(k.recentText, nil, k.recentTime)
		k.tried = k.recentTime
	}
	k.Fetch(StaleAfter)
}

// ReadFile returns the text of a state file, which is "" only if the state is known not to exist.
func ReadFile(disk source.FS, path string, last Stored) (string, error) {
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
		if backup, _ := disk.ReadFile(path + ".backup"); backup != "" || last.Text != "" {
			return "", errors.New("it is empty, though it held a state before")
		}
	}
	return text, err
}

// RequestFor returns the fetch of a target's state. Sealed is as in backend.Request.
func RequestFor(disk source.FS, t *target.Target, sealed string) *backend.Request {
	request := &backend.Request{
		Dir: t.WorkDir, Dialect: t.Dialect, Env: t.Env, Wrapper: t.Wrapper,
		Backend: t.Backend, Workspace: t.Workspace, Sealed: sealed, Encryption: t.Encryption,
	}
	if t.Encryption == nil {
		return request
	}
	// The private folder has none of the var files that the CLI would load by itself.
	for _, path := range target.AutomaticVarFiles(disk, t.ModuleDir) {
		request.Vars = append(request.Vars, config.VarArg{File: path})
	}
	request.Vars = append(request.Vars, t.Vars...)
	return request
}

// Fetch fetches the state again if it was last tried at least so long ago, unless it needs no fetch or
// one is under way.
func (k *Keeper) Fetch(age time.Duration) {
	if k.request == nil || k.pending != nil || k.fetcher.since(k.tried) < age {
		return
	}
	request, pulls, wanted := *k.request, k.fetcher.Gate.Pulls(), time.Now()
	k.tried = k.fetcher.Now()
	k.pending = Start(k.fetcher, func(ctx context.Context) (string, error) { return pulls.Pull(ctx, request, wanted, age) })
}

// Receive takes the result of a fetch, and reports whether there was one.
func (k *Keeper) Receive() bool {
	if k.pending == nil || !k.pending.Done() {
		return false
	}
	text, err := k.pending.Result()
	k.pending = nil
	k.accept(text, err, k.fetcher.Now())
	if k.err == nil {
		k.recentRequest, k.recentText, k.recentTime = k.request, k.good.Text, k.good.AsOf
	}
	return true
}

func (k *Keeper) accept(text string, err error, asOf time.Time) {
	parsed := k.good.State
	if err == nil && (parsed == nil || text != k.good.Text) {
		parsed, err = bug.Try(func() (*state.State, error) { return state.Parse([]byte(text)) })
	}
	k.err = err
	if err == nil {
		k.good = Stored{State: parsed, Text: text, AsOf: asOf}
	}
}

// Stop abandons the fetch that applies.
func (k *Keeper) Stop() {
	if k.pending != nil {
		k.pending.Cancel()
	}
	k.request, k.pending = nil, nil
}

// Info describes the state.
func (k *Keeper) Info() unit.StateInfo {
	if errors.Is(k.err, errUninitialised) {
		return unit.StateInfo{Remote: true, Uninitialised: true}
	}
	info := unit.StateInfo{AsOf: k.good.AsOf, Remote: k.request != nil, Fetching: k.pending != nil, Failed: k.err != nil}
	if k.good.State != nil {
		info.Objects = len(k.good.State.Objects)
	}
	return info
}

// Problems says why the state is missing or not the latest.
func (k *Keeper) Problems(t *target.Target) []source.Problem {
	var problem source.Problem
	switch {
	case errors.Is(k.err, errUntrusted), errors.Is(k.err, errUninitialised):
		return nil // each has a notice of its own
	case errors.Is(k.err, errNotAdmitted):
		detail := "planls fetches only so many states unasked. Plan the units that are left to fetch the rest."
		return []source.Problem{{Severity: source.Note, Summary: unit.SummaryNotFetched, Detail: detail}}
	case k.err != nil && k.request != nil:
		problem.Summary, problem.Detail = unit.SummaryFetchFailed, k.err.Error()
		if k.request.Sealed != "" {
			problem.Detail = t.Relative(t.StatePath) + " is encrypted, and OpenTofu could not read it: " + problem.Detail
		}
		if k.good.State != nil {
			problem.Severity = source.Warning
		}
	case k.err != nil:
		cause := k.err
		if inner, ok := errors.AsType[*fs.PathError](cause); ok {
			cause = inner.Err
		}
		problem.Summary, problem.Detail = "Cannot read the state", fmt.Sprintf("%s: %v.", t.Relative(k.file), cause)
	case k.good.State == nil:
		return []source.Problem{{Severity: source.Note, Summary: "Fetching the state", Detail: t.String()}}
	default:
		return nil
	}
	if k.good.State != nil {
		problem.Detail += "\nThe plan is of the last state that could be read."
	}
	return []source.Problem{problem}
}

// Forget drops the state, for a target whose place is not known yet.
func (k *Keeper) Forget() { k.refuse(nil) }
