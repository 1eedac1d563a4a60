package lsp

import (
	"context"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
)

// replyWait is how long the server waits for the client to answer a request.
const replyWait = time.Second

// A signal asks for something to be done soon. Asking many times meanwhile has it done once more,
// so a slow client costs neither memory nor the planner's time.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// updates is what the server sends unasked.
type updates struct {
	diagnostics, hints, lenses, progress, status signal
	// ageing says that the timer of inAMinute is running.
	ageing atomic.Bool
}

func newUpdates() *updates {
	return &updates{
		diagnostics: make(signal, 1), hints: make(signal, 1), lenses: make(signal, 1), progress: make(signal, 1), status: make(signal, 1),
	}
}

// inAMinute has what gives the age of the state refreshed. Asking again does not put that off.
func (u *updates) inAMinute() {
	if !u.ageing.Swap(true) {
		time.AfterFunc(time.Minute, func() {
			u.ageing.Store(false)
			u.lenses.raise()
			u.status.raise()
		})
	}
}

func (u *updates) all() {
	u.diagnostics.raise()
	u.hints.raise()
	u.lenses.raise()
	u.progress.raise()
	u.status.raise()
}

// sendUpdates starts a goroutine for each kind of update, so that none waits for another.
func (s *server) sendUpdates() {
	go s.whenRaised(s.updates.diagnostics, protocol.MethodTextDocumentPublishDiagnostics, s.publishDiagnostics)
	if s.client.showsProgress {
		var shown progress
		go s.whenRaised(s.updates.progress, protocol.MethodProgress, func() { s.reportProgress(&shown) })
	}
	if s.client.showsStatus {
		var told statuses
		go s.whenRaised(s.updates.status, methodStatus, func() { s.reportStatus(&told) })
	}
	if s.client.refreshesHints {
		go s.refreshWhenRaised(s.updates.hints, protocol.MethodWorkspaceInlayHintRefresh)
	}
	if s.client.refreshesLenses {
		go s.refreshWhenRaised(s.updates.lenses, protocol.MethodWorkspaceCodeLensRefresh)
	}
}

func (s *server) refreshWhenRaised(raised signal, method string) {
	s.whenRaised(raised, method, func() {
		ctx, cancel := context.WithTimeout(s.ctx, replyWait)
		defer cancel()
		// The reply only paces these requests: nothing can be done about a refusal.
		_, _ = s.conn.Call(ctx, method, nil, nil)
	})
}

func (s *server) whenRaised(raised signal, name string, do func()) {
	for {
		select {
		case <-raised:
			s.survive(name, do)
		case <-s.ctx.Done():
			return
		}
	}
}
