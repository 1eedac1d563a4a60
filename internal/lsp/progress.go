package lsp

import (
	"context"
	"fmt"

	"go.lsp.dev/protocol"
)

// progress is the one report of background work that the client may be showing. Only the goroutine
// that sends it touches it.
type progress struct {
	activity string // empty when none is shown
	reports  int
}

func (p *progress) token() protocol.ProgressToken {
	return protocol.String(fmt.Sprint("planls-", p.reports))
}

// activity names the work that leaves a root without a current plan for long. Plans after an edit
// are left out: they are quick, and their hints say when they are not.
func (s *server) activity() string {
	activity := ""
	for _, root := range s.workspace.Roots() {
		switch snapshot, _ := root.Latest(); {
		case snapshot == nil:
			activity = "Making the first plan"
		case snapshot.State.Fetching:
			return "Fetching state"
		}
	}
	return activity
}

func (s *server) reportProgress(p *progress) {
	activity := s.activity()
	if activity == p.activity {
		return
	}
	send := func(value map[string]string) {
		_ = s.conn.Notify(s.ctx, protocol.MethodProgress, &protocol.ProgressParams{Token: p.token(), Value: jsonValue(value)}) // a failed write ends the server
	}
	if p.activity != "" {
		send(map[string]string{"kind": "end"})
	}
	if p.activity = ""; activity == "" {
		return
	}
	p.reports++
	ctx, cancel := context.WithTimeout(s.ctx, replyWait)
	defer cancel()
	if _, err := s.conn.Call(ctx, protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: p.token()}, nil); err == nil {
		p.activity = activity
		send(map[string]string{"kind": "begin", "title": "planls", "message": activity})
	}
}
