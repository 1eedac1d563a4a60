package states

import (
	"context"
	"reflect"

	"planls/internal/unit/backend"
)

// Workspaces holds the names of the workspaces that a remote backend has.
type Workspaces struct {
	fetcher *Fetcher
	// request is the last that was asked, or nil.
	request *backend.Request
	pending *Fetch[[]string]
	names   []string
}

// NewWorkspaces returns a list that has not been asked for.
func NewWorkspaces(fetcher *Fetcher) *Workspaces { return &Workspaces{fetcher: fetcher} }

// Ask starts to fetch the list, unless it has been asked of the same backend before.
func (w *Workspaces) Ask(request *backend.Request) {
	if w.request != nil && reflect.DeepEqual(request.Backend, w.request.Backend) || !w.fetcher.Gate.Admits() {
		return
	}
	w.request, w.names = request, nil
	w.Refresh()
}

// Refresh fetches the list again, if it has been asked for.
func (w *Workspaces) Refresh() {
	if w.request == nil {
		return
	}
	w.Stop()
	request := *w.request
	w.pending = Start(w.fetcher, func(ctx context.Context) ([]string, error) { return backend.Workspaces(ctx, request) })
}

// Receive takes the result of a fetch, and reports whether there was one. A failure keeps the last list,
// and is left for the fetch of the state to report.
func (w *Workspaces) Receive() bool {
	if w.pending == nil || !w.pending.Done() {
		return false
	}
	if names, err := w.pending.Result(); err == nil {
		w.names = names
	}
	w.pending = nil
	return true
}

// Names returns nil until a list has come.
func (w *Workspaces) Names() []string { return w.names }

// Pending reports whether a list is on its way.
func (w *Workspaces) Pending() bool { return w.pending != nil }

// Stop abandons the fetch under way.
func (w *Workspaces) Stop() {
	if w.pending != nil {
		w.pending.Cancel()
		w.pending = nil
	}
}
