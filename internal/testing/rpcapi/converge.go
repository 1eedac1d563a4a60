package rpcapi

import (
	"context"
	"fmt"
	"slices"
)

// maxRounds bounds the applies that a stack may need before nothing is deferred.
const maxRounds = 5

// Terraform 1.15.5 reports this after applying a plan in which a component's keys are unknown. The
// state is sound, and the next round goes on from it.
const spuriousError = "Component instance apply not scheduled"

// Converge applies a new stack until a plan is complete, as HCP Terraform does, and returns its state.
func (s *Stack) Converge(ctx context.Context, options Options) (state State, err error) {
	for range maxRounds {
		var complete bool
		if state, complete, err = s.Round(ctx, state, options); err != nil || complete {
			return state, err
		}
	}
	return nil, fmt.Errorf("the stack is still incomplete after %d applies", maxRounds)
}

// Round plans and applies once. Terraform's own errors are errors here.
func (s *Stack) Round(ctx context.Context, state State, options Options) (next State, complete bool, err error) {
	if err := s.Diagnostics.Err(); err != nil {
		return nil, false, fmt.Errorf("reading the stack: %w", err)
	}
	p, err := s.Plan(ctx, state, options)
	if err != nil {
		return nil, false, err
	}
	if err := p.Diagnostics.Err(); err != nil {
		return nil, false, fmt.Errorf("planning: %w", err)
	}
	next, diagnostics, err := s.Apply(ctx, state, p)
	if err != nil {
		return nil, false, err
	}
	if err := slices.DeleteFunc(diagnostics, func(d Diagnostic) bool { return d.Summary == spuriousError }).Err(); err != nil {
		return nil, false, fmt.Errorf("applying: %w", err)
	}
	return next, p.Complete(), nil
}
