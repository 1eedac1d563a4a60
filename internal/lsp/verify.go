package lsp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"planls/internal/view/render"
	"planls/internal/workspace"
)

const commandVerify = "planls.verify"

// progressPace is the least time between two reports of a verify's progress.
const progressPace = 200 * time.Millisecond

// verifies numbers the progress tokens of verifies.
var verifies atomic.Int64

// verify runs the user's CLI, and answers with one line on what it found.
func (s *server) verify(ctx context.Context, call invocation) (any, error) {
	token := fmt.Sprint("planls-verify-", verifies.Add(1))
	work, done := s.track(jsonrpc2.NewStringID(token)) // so that cancelling the progress ends it too
	defer done()
	defer context.AfterFunc(ctx, done)()
	report, end := s.beginProgress(work, token, "verify")
	defer end()

	summary, err := call.root.Verify(work, workspace.VerifyOptions{Confirm: s.confirm, Progress: report})
	s.publishDiagnostics()
	switch {
	case errors.Is(err, workspace.ErrDeclined) || err != nil && work.Err() != nil:
		return "The verify was cancelled.", nil
	case err != nil:
		lines := strings.Split(err.Error(), "\n")
		for i, line := range lines {
			lines[i] = render.Printable(line)
		}
		return nil, errors.New(strings.Join(lines, "\n"))
	}
	return summary, nil
}

// beginProgress shows a report that the user can cancel. A slow client only sees fewer updates.
func (s *server) beginProgress(ctx context.Context, token, title string) (report func(activity string), end func()) {
	if !s.client.showsProgress {
		return nil, func() {}
	}
	send := func(value map[string]any) {
		_ = s.conn.Notify(s.ctx, protocol.MethodProgress, &protocol.ProgressParams{Token: protocol.String(token), Value: jsonValue(value)}) // a failed write ends the server
	}
	if _, err := s.conn.Call(ctx, protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: protocol.String(token)}, nil); err != nil {
		return nil, func() {}
	}
	send(map[string]any{"kind": "begin", "title": "planls: " + title, "cancellable": true})

	var latest atomic.Pointer[string]
	changed, ending, ended := make(signal, 1), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		defer send(map[string]any{"kind": "end"})
		for pause := time.After(0); ; pause = time.After(progressPace) {
			select {
			case <-pause:
			case <-ending:
				return
			}
			select {
			case <-changed:
				send(map[string]any{"kind": "report", "message": *latest.Load(), "cancellable": true})
			case <-ending:
				return
			}
		}
	}()
	report = func(activity string) {
		latest.Store(&activity)
		changed.raise()
	}
	return report, func() {
		close(ending)
		<-ended
	}
}

// cancelProgress ends the work behind a progress report.
func (s *server) cancelProgress(raw []byte) error {
	var params struct{ Token any }
	if err := decode(raw, &params); err != nil {
		return err
	}
	s.runningMu.Lock()
	defer s.runningMu.Unlock()
	if token, ok := params.Token.(string); ok && s.running[jsonrpc2.NewStringID(token)] != nil {
		s.running[jsonrpc2.NewStringID(token)]()
	}
	return nil
}

// confirm asks the user. A client that cannot ask says no.
func (s *server) confirm(ctx context.Context, question string) bool {
	const yes = "Start the run"
	var chosen *struct {
		Title string `json:"title"`
	}
	question = unlinked(render.Printable(question))
	_, err := s.conn.Call(ctx, protocol.MethodWindowShowMessageRequest, jsonValue(map[string]any{
		"type": protocol.MessageTypeWarning, "message": "planls: " + question,
		"actions": []map[string]string{{"title": yes}, {"title": "Cancel"}},
	}), &chosen)
	return err == nil && chosen != nil && chosen.Title == yes
}
