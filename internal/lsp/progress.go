package lsp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"planls/internal/query"
	"planls/internal/view/render"
)

// progress is the one report of background work that the client may be showing. Only the goroutine
// that sends it touches it.
type progress struct {
	activity string // empty when none is shown
	message  string // the last that was sent
	reports  int
}

func (p *progress) token() protocol.ProgressToken {
	return protocol.String(fmt.Sprint("planls-", p.reports))
}

const (
	planning       = "Planning"
	planningOthers = "Planning the units that the open files reach"
)

// activity names the work that leaves a root without a current plan for long, and says how far a
// plan has come. It waits for a plan that follows an edit, since most are too quick to mention.
func (s *server) activity() (activity, detail string) {
	ctx, cancel := context.WithTimeout(s.ctx, busyAfter) // for all roots together
	defer cancel()
	evaluated := 0
	for _, root := range s.workspace.Roots() {
		shown := root.Shown()
		snapshot, current := shown.Latest()
		if snapshot != nil && !current {
			if next, err := shown.Wait(ctx); err == nil {
				snapshot, current = next, true
			}
		}
		done, at := shown.Progress()
		switch {
		case snapshot == nil:
			activity, detail = query.FirstPlan, cmp.Or(detail, at)
		case snapshot.State.Fetching:
			return "Fetching state", ""
		case !current:
			activity, detail, evaluated = planning, cmp.Or(detail, at), evaluated+done
		}
	}
	if activity == "" {
		if done, total := s.workspace.Project().AwaitBackground(ctx); done < total {
			return planningOthers, fmt.Sprintf("%d of %d", done, total)
		}
	}
	if activity == planning && detail == "" {
		detail = fmt.Sprintf("%d instances and values done", evaluated)
	}
	return activity, detail
}

func (s *server) reportProgress(p *progress) {
	activity, detail := s.activity()
	message := strings.TrimSuffix(activity+": "+render.Printable(detail), ": ")
	send := func(value map[string]string) { s.sendProgress(p.token(), value) }
	if activity == planning || activity == planningOthers {
		s.updates.progress.raise() // the wait in activity paces these
	}
	if activity == p.activity {
		if detail != "" && (activity == planning || message != p.message) {
			p.message = message
			send(map[string]string{"kind": "report", "message": message})
		}
		return
	}
	if p.activity != "" {
		send(map[string]string{"kind": "end"})
	}
	p.activity = ""
	if activity == "" {
		return
	}
	p.reports++
	ctx, cancel := context.WithTimeout(s.ctx, replyWait)
	defer cancel()
	if s.createProgress(ctx, p.token()) == nil {
		p.activity, p.message = activity, activity
		s.updates.progress.raise() // for the detail
		send(map[string]string{"kind": "begin", "title": "planls", "message": activity})
	}
}

// createProgress asks the client to accept reports under a token.
func (s *server) createProgress(ctx context.Context, token protocol.ProgressToken) error {
	_, err := s.conn.Call(ctx, protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: token}, nil)
	return err
}

// sendProgress returns no error, since a failed write ends the server.
func (s *server) sendProgress(token protocol.ProgressToken, value any) {
	_ = s.conn.Notify(s.ctx, protocol.MethodProgress, &protocol.ProgressParams{Token: token, Value: jsonValue(value)})
}
