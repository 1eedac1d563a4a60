package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"planls/internal/view/render"
	"planls/internal/workspace"
)

// commandPreview runs `pulumi preview` for a project.
const commandPreview = "planls.preview"

const runPreview = "run pulumi preview"

// previewTokens numbers the progress tokens of previews.
var previewTokens atomic.Int64

// preview answers with one line on the result. A preview that failed is an error.
func (s *server) preview(ctx context.Context, call invocation) (any, error) {
	token := fmt.Sprint("planls-preview-", previewTokens.Add(1))
	work, done := s.track(jsonrpc2.NewStringID(token)) // so that cancelling the progress ends it too
	defer done()
	defer context.AfterFunc(ctx, done)()
	_, end := s.beginProgress(work, token, "pulumi preview")
	defer end()

	snapshot, err := call.root.Preview(work)
	s.publishDiagnostics()
	switch {
	case errors.Is(err, workspace.ErrSuperseded):
		return "A newer preview was started.", nil
	case err != nil && work.Err() != nil:
		return "The preview was cancelled.", nil
	case err != nil:
		return nil, errors.New(render.Printable(err.Error()))
	}
	if i := slices.IndexFunc(snapshot.Problems, isError); i >= 0 {
		return nil, errors.New("pulumi preview failed: " + render.Printable(snapshot.Problems[i].Summary))
	}
	_, summary := verdictOf(snapshot, false)
	return render.Printable(summary), nil
}

// previewAfterSave does what the setting previewOnSave asks for. It leaves a loaded preview in place,
// and its failures show as diagnostics.
func (s *server) previewAfterSave(doc *document) {
	root := s.rootOf(doc)
	if !s.previewOnSave || root == nil {
		return
	}
	go s.survive(commandPreview, func() {
		if snapshot, err := root.Wait(s.ctx); err == nil && snapshot.Pulumi != nil && snapshot.Untrusted == "" && !showsSaved(snapshot) {
			_, _ = s.preview(s.ctx, invocation{root: root})
		}
	})
}

// pulumiLabels says what a project's plan is of, and how old it is.
func pulumiLabels(info *workspace.PulumiInfo) (stack, age string) {
	if stack = "the selected stack"; info.Stack != "" {
		stack = "stack " + render.Printable(info.Stack)
	}
	switch {
	case info.Running:
		age = "previewing…"
	case !info.AsOf.IsZero():
		age = "previewed " + workspace.Span(time.Since(info.AsOf)) + " ago"
	}
	return stack, age
}

// addPulumiLens adds the lens that follows a project's summary.
func (s *server) addPulumiLens(snapshot *workspace.Snapshot, add func(title, command string, choice ...string)) {
	switch stack, age := pulumiLabels(snapshot.Pulumi); {
	case showsSaved(snapshot):
		add(closeSaved, commandLoadPlan, "")
	case snapshot.Untrusted != "":
	case snapshot.Pulumi.Running:
		add(stack+" · "+age, commandPreview)
	case age == "":
		add(runPreview, commandPreview)
	default:
		add(stack+" · "+age+" · run again", commandPreview)
		s.updates.inAMinute()
	}
}

// fitToPulumi corrects what a status says of targets and states, which a project does not have.
func (status *rootStatus) fitToPulumi(snapshot *workspace.Snapshot) {
	status.Pulumi = true
	if !status.Saved {
		status.Target, status.State = pulumiLabels(snapshot.Pulumi)
	}
	if snapshot.Pulumi.Running {
		status.Activity = "Previewing"
	}
}

// offerPulumi offers a project's commands as code actions.
func offerPulumi(snapshot *workspace.Snapshot, offer func(kind protocol.CodeActionKind, title, name string, choice ...string)) {
	if snapshot.Untrusted != "" {
		// Unlike in Terraform's files, it is no quick fix, or a bulb would light on every line of code.
		offer(protocol.CodeActionKindSource, "trust "+snapshot.Untrusted, commandTrust)
	} else {
		offer(protocol.CodeActionKindSource, runPreview, commandPreview)
	}
	if showsSaved(snapshot) {
		offer(protocol.CodeActionKindSource, closeSaved, commandLoadPlan, "")
		return
	}
	for _, name := range snapshot.Target.Environments {
		if name != cmp.Or(snapshot.Target.Environment, snapshot.Pulumi.Stack) {
			offer(protocol.CodeActionKindSource, "select the stack "+name, commandSelectEnvironment, name)
		}
	}
}

const closeSaved = "close the saved preview"
