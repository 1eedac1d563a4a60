package lsp

import (
	"context"

	"planls/internal/workspace"
)

// commandLoadPlan takes the path of a saved plan after the URI, or "" to go back to the live one.
const commandLoadPlan = "planls.loadPlan"

const backToLive = "back to the live plan"

func (s *server) loadPlan(ctx context.Context, call invocation) (any, error) {
	err := call.root.LoadPlan(ctx, call.choice)
	s.publishDiagnostics()
	return nil, err
}

func showsSaved(snapshot *workspace.Snapshot) bool {
	return snapshot.Plan != nil && snapshot.Plan.Overlay != nil
}
