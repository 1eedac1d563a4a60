package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"planls/internal/provider"
	"planls/internal/provider/offline"
	"planls/internal/provider/plugin"
	"planls/internal/provider/wire"
)

// schemaDeadline is the least time allowed for a schema, which can be tens of megabytes.
const schemaDeadline = 2 * time.Minute

// A Reply is a provider's answer.
type Reply struct {
	wire.Response
	Protocol int
	// Refused lists what this call, and no other, asked of the network.
	Refused []string
}

// A subject is what a crash or a hang is blamed on.
type subject struct {
	method wire.Method
	name   string
}

var (
	errHung = errors.New("did not answer in time")
	// errRetired says that a call was lost with its process, through no fault of its own.
	errRetired = errors.New("was restarted")
	// errCrowded says that what happened during a call may have been another call's doing.
	errCrowded = errors.New("was not alone")
)

// Call sends a request to a process configured with setup, or to any process if setup is nil. For
// wire.Configure it sends nothing more, and returns the answer to the configuration. The caller may be nil.
//
// The end of ctx drops a call that is waiting its turn, but one that has been sent runs to its end.
//
// When calls overlap, a crash or a use of the network could be the work of any of them, so each is
// repeated alone. A type that crashes or hangs then is tried less and less often.
func (h *Host) Call(ctx context.Context, caller *Caller, setup *offline.Setup, request wire.Request) (Reply, error) {
	if request.Err != nil {
		return Reply{}, request.Err
	}
	about := subject{request.Method, request.Subject}
	alone := false
	for {
		suspect, err := h.lastFault(about)
		if err != nil {
			return Reply{}, err
		}
		alone = alone || suspect
		reply, err := h.attempt(ctx, caller, setup, request, alone)
		switch {
		case errors.Is(err, errRetired):
		case errors.Is(err, errCrowded), errors.Is(err, plugin.ErrCrashed) && !alone:
			// Even with no other call under way, the process may have been killed from outside.
			alone = true
		default:
			return reply, err
		}
	}
}

// lastFault reports whether a subject's last call was at fault, with the error if that was too recent.
func (h *Host) lastFault(about subject) (suspect bool, err error) {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	if fault := h.faults[about]; fault != nil {
		return true, fault.holding()
	}
	return false, nil
}

// blame records how a call ended.
func (h *Host) blame(about subject, err error) {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	if err == nil {
		delete(h.faults, about)
		return
	}
	if h.faults[about] == nil {
		h.faults[about] = &backoff{}
	}
	if errors.Is(err, plugin.ErrCrashed) {
		h.faults[about].fail(err, afterCrash)
	} else {
		h.faults[about].fail(err, afterHang)
	}
}

func (h *Host) attempt(ctx context.Context, caller *Caller, setup *offline.Setup, request wire.Request, alone bool) (Reply, error) {
	w, err := h.lease(ctx, caller, setup)
	if err != nil {
		return Reply{}, err
	}
	defer h.fleet.release(w, setup)

	if request.Method != wire.GetSchema {
		if err := w.describe(ctx); err != nil {
			return Reply{}, err
		}
	}
	if setup != nil {
		reply, err := w.configure(ctx, setup)
		switch {
		case err != nil || request.Method == wire.Configure:
			return reply, err
		case reply.Diagnostics().HasErrors():
			return Reply{}, errors.New("no longer accepts its configuration")
		}
	}

	leave, err := w.enter(ctx, alone)
	if err != nil {
		return Reply{}, err
	}
	defer leave()
	return w.send(request, alone)
}

// describe asks for the schema if the provider needs that before any other call.
func (w *worker) describe(ctx context.Context) error {
	if w.described.Load() || w.host.program.SchemaOptional() {
		return nil
	}
	leave, err := w.enter(ctx, true)
	if err != nil {
		return err
	}
	defer leave()
	if !w.described.Load() {
		_, err = w.send(wire.Request{Method: wire.GetSchema}, true)
	}
	return err
}

// configure configures the process, unless it has its setup already. One that rejects its setup is discarded.
func (w *worker) configure(ctx context.Context, setup *offline.Setup) (Reply, error) {
	if reply := w.configured.Load(); reply != nil {
		return *reply, nil
	}
	leave, err := w.enter(ctx, true)
	if err != nil {
		return Reply{}, err
	}
	defer leave()
	if reply := w.configured.Load(); reply != nil {
		return *reply, nil
	}
	f := w.host.fleet
	reply, err := w.send(wire.ConfigureRequest(w.host.program.CLIVersion, setup.Config(w.sandbox.Adopt(setup))), true)
	if err != nil {
		return Reply{}, err
	}
	w.configured.Store(&reply)
	if reply.Diagnostics().HasErrors() {
		f.discard(w)
	}
	return reply, nil
}

// enter waits until a call may be sent.
func (w *worker) enter(ctx context.Context, alone bool) (leave func(), err error) {
	units := int64(1)
	if alone {
		units = maxCalls
	}
	if err := w.gate.Acquire(ctx, units); err != nil {
		return nil, err
	}
	slots := w.host.fleet.slots
	if err := slots.Acquire(ctx, 1); err != nil {
		w.gate.Release(units)
		return nil, err
	}
	return func() {
		slots.Release(1)
		w.gate.Release(units)
	}, nil
}

// send makes a call that has entered, and discards the worker if the call ruins it.
func (w *worker) send(request wire.Request, alone bool) (Reply, error) {
	h, f := w.host, w.host.fleet
	about := subject{request.Method, request.Subject}
	if w.life.Err() != nil {
		return Reply{}, errRetired
	}
	if _, err := h.lastFault(about); err != nil {
		return Reply{}, err
	}
	f.mu.Lock()
	f.counts[request.Method.String()]++
	f.mu.Unlock()

	deadline := f.opts.Deadline
	if request.Method == wire.GetSchema {
		deadline = max(deadline, schemaDeadline)
	}
	// Not a context's deadline, which gRPC would pass on. The provider could then give up just before
	// this does, and its error would be taken for a verdict.
	ctx, cancel := context.WithCancelCause(w.life)
	defer cancel(nil)
	timer := time.AfterFunc(deadline, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()

	if h.program.Deferral {
		request = request.AllowingDeferral()
	}
	ended := w.ended.Load()
	w.begun.Add(1)
	before := w.sandbox.Now()
	response, err := w.process.Invoke(ctx, request)
	reply := Reply{response, w.process.Protocol(), w.sandbox.RefusedSince(before)}
	overlapped := w.begun.Load() != ended+1
	w.ended.Add(1)

	switch {
	case err == nil && overlapped && len(reply.Refused) > 0:
		return Reply{}, errCrowded
	case err == nil:
		h.blame(about, nil)
		if request.Method == wire.GetSchema {
			w.described.Store(true)
		}
		return reply, nil
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("%w (%s)", errHung, deadline)
		if !overlapped && len(reply.Refused) > 0 {
			err = fmt.Errorf("%w, and %w", provider.ErrOffline, err)
		}
		h.blame(about, err)
		f.discard(w)
	case w.life.Err() != nil && !alone:
		err = errCrowded
	case errors.Is(err, plugin.ErrCrashed), w.life.Err() != nil:
		err = plugin.ErrCrashed
		if alone {
			h.blame(about, err)
		}
		f.discard(w)
	}
	return Reply{}, err
}
