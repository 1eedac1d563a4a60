package lsp

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"planls/internal/view/render"
	"planls/internal/workspace"
)

// codeLenses puts the summary of the root's plan above the first line, and beside it what the plan
// was made against.
func (s *server) codeLenses(raw []byte) (answer, error) {
	doc, err := s.documentIn(raw)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (any, error) {
		lenses := []protocol.CodeLens{}
		add := func(title, command string, choice ...string) {
			// VS Code would draw $(name) as an icon.
			title = strings.ReplaceAll(render.Printable(title), "$(", "$ (")
			lenses = append(lenses, protocol.CodeLens{Command: doc.command(title, command, choice...)})
		}
		snapshot, stale := s.latest(ctx, doc, lensWait)
		if snapshot == nil || snapshot.Plan == nil && !snapshot.State.Remote && snapshot.Pulumi == nil {
			return lenses, nil
		}
		if snapshot.Plan != nil {
			add(rootLabel(snapshot, doc.path)+render.PlanSummary(shownPlan(snapshot, stale)), commandPlanText)
		}
		if snapshot.Pulumi != nil {
			s.addPulumiLens(snapshot, add)
			return lenses, nil
		}
		if showsSaved(snapshot) {
			add(backToLive, commandLoadPlan, "")
			return lenses, nil
		}
		add(snapshot.Target.String()+" · "+stateLabel(snapshot.State), commandReloadState)
		if !snapshot.State.AsOf.IsZero() {
			s.updates.inAMinute()
		}
		return lenses, nil
	}, nil
}

// rootLabel names the root for a file that is not in its folder.
func rootLabel(snapshot *workspace.Snapshot, path string) string {
	if buffer, ok := snapshot.Buffer(path); ok {
		path = buffer.Path
	}
	if filepath.Dir(path) == snapshot.Dir {
		return ""
	}
	return filepath.Base(snapshot.Dir) + ": "
}

func stateLabel(state workspace.StateInfo) string {
	var parts []string
	if !state.AsOf.IsZero() {
		parts = append(parts, "state "+state.Age(time.Now()))
	}
	if !state.Verified.IsZero() && !state.Verifying {
		parts = append(parts, "verified "+workspace.Span(time.Since(state.Verified))+" ago")
	}
	switch {
	case state.Verifying:
		parts = append(parts, "verifying…")
	case state.Fetching:
		parts = append(parts, "fetching state…")
	case state.Uninitialised:
		parts = append(parts, "not initialised")
	case state.Failed:
		parts = append(parts, "could not read state")
	case len(parts) == 0:
		return "no state"
	}
	return strings.Join(parts, " · ")
}
