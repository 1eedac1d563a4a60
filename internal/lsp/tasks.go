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

	"planls/internal/project"
	"planls/internal/unit"
	"planls/internal/view/render"
	"planls/internal/workspace"
)

// progressPace is the least time between two reports of a task's progress.
const progressPace = 200 * time.Millisecond

// errCancelled is the error of a task that the user has called off.
var errCancelled = errors.New("cancelled")

// runTask carries out a slow command under a report of progress, which the user can cancel.
func (s *server) runTask(ctx context.Context, root *workspace.Root, command unit.Command, title string) (*unit.Outcome, error) {
	token := fmt.Sprintf("planls-%s-%d", command, s.tasks.Add(1))
	work, done := s.track(jsonrpc2.NewStringID(token)) // so that cancelling the progress ends it too
	defer done()
	defer context.AfterFunc(ctx, done)()
	report, end := s.beginProgress(work, token, title)
	defer end()

	outcome, err := root.Run(work, command, unit.Dialog{Confirm: s.confirm, Progress: report})
	s.publishDiagnostics()
	switch {
	case err == nil || errors.Is(err, unit.ErrSuperseded):
		return outcome, err
	case errors.Is(err, unit.ErrDeclined) || work.Err() != nil:
		return nil, errCancelled
	}
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = render.Printable(line)
	}
	return nil, errors.New(strings.Join(lines, "\n"))
}

// verify runs the user's CLI, and answers with one line on what it found.
func (s *server) verify(ctx context.Context, call invocation) (any, error) {
	switch outcome, err := s.runTask(ctx, call.root, unit.CommandVerify, "verify"); {
	case errors.Is(err, errCancelled):
		return "The verify was cancelled.", nil
	case err != nil:
		return nil, err
	default:
		return outcome.Summary, nil
	}
}

// preview answers with one line on the result. A preview that failed is an error.
func (s *server) preview(ctx context.Context, call invocation) (any, error) {
	switch _, err := s.runTask(ctx, call.root, unit.CommandPreview, "pulumi preview"); {
	case errors.Is(err, unit.ErrSuperseded):
		return "A newer preview was started.", nil
	case errors.Is(err, errCancelled):
		return "The preview was cancelled.", nil
	case err != nil:
		return nil, err
	}
	q := s.ask(ctx, call.root, "", lensWait, (*project.Member).Wait)
	if failure := q.FirstError(); failure != "" {
		return nil, errors.New("pulumi preview failed: " + failure)
	}
	return q.Summary(), nil
}

// previewAfterSave does what the setting previewOnSave asks for, wherever a preview is on offer. It leaves a
// loaded one in place, and its failures show as diagnostics.
func (s *server) previewAfterSave(doc *document) {
	root := s.rootOf(doc)
	if !s.previewOnSave || root == nil {
		return
	}
	go s.survive(commandName(unit.CommandPreview), func() {
		q := s.ask(s.ctx, root, "", lensWait, (*project.Member).Wait)
		if !q.ShowsSaved() && q.IsOffered(unit.CommandPreview) {
			_, _ = s.preview(s.ctx, invocation{root: root})
		}
	})
}

// beginProgress shows a report that the user can cancel. A slow client only sees fewer updates.
func (s *server) beginProgress(ctx context.Context, token, title string) (report func(activity string), end func()) {
	if !s.client.showsProgress {
		return nil, func() {}
	}
	send := func(value map[string]any) { s.sendProgress(protocol.String(token), value) }
	if err := s.createProgress(ctx, protocol.String(token)); err != nil {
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
	if token, ok := params.Token.(string); ok {
		s.cancel(jsonrpc2.NewStringID(token))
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
