package workspace

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/unit/target"
	"planls/internal/unit/verify"
)

// VerifyOptions say how a verify deals with the user.
type VerifyOptions struct {
	// Confirm is asked before a plan that may start a remote run. If it is nil, the answer is no.
	Confirm func(ctx context.Context, question string) bool
	// Progress, if set, is told what is being done, on any goroutine but one call at a time.
	Progress func(activity string)
}

// ErrDeclined is the error of a verify that the user did not confirm.
var ErrDeclined = errors.New("the remote run was not confirmed, so nothing was verified")

var errUntrustedVerify = errors.New("verifying runs a program, which needs a trusted folder")

// A Verification is the outcome of a verify.
type Verification struct {
	// Plan is the CLI's, laid over the source.
	Plan *plan.Plan
	// Problems holds the target's, the CLI's warnings, the drift and the disagreements.
	Problems []source.Problem
	// Summary says in one line what was found.
	Summary string
}

// verified is what a session keeps of the last verify.
type verified struct {
	// place and environment are those of the target. The facts say nothing about any other.
	place       statePlace
	environment string
	facts       *verify.Facts
	// overlay is nil until the plans have been compared.
	overlay *verify.Overlay
}

// facts returns those of the last verify, unless the target or its state has changed since.
func (s *session) facts() *verify.Facts {
	if s.verifiedHolds {
		return s.verified.facts
	}
	return nil
}

func (s *session) checkVerified() {
	v := s.verified
	s.verifiedHolds = v != nil && v.environment == s.target.Environment && v.facts.Covers(s.state.good) && reflect.DeepEqual(v.place, s.state.place)
}

// priorState returns the state that plans start from.
func (s *session) priorState() *state.State {
	if facts := s.facts(); facts != nil {
		return facts.State
	}
	return s.state.good
}

// applyVerdict holds a snapshot's plan to the last verify, and returns the plan's problems with its.
func (s *session) applyVerdict(snapshot *Snapshot) []source.Problem {
	var problems []source.Problem
	if s.verifiedHolds && s.verified.overlay != nil {
		overlay := s.verified.overlay
		snapshot.Plan, snapshot.State.Verified = overlay.Apply(snapshot.Plan), overlay.At
		problems = overlay.Problems(snapshot.Plan, snapshot.DataDir)
	}
	// An error for which the CLI refused to plan stands until its file is edited.
	for _, p := range s.refused {
		file := snapshot.Plan.Source.File(p.Range.File.Path)
		if file != nil && file.Text == p.Range.File.Text && !slices.ContainsFunc(snapshot.Plan.Problems, func(own source.Problem) bool {
			return own.Severity == source.Error && own.Range.File == file && own.Range.Start <= p.Range.End && p.Range.Start <= own.Range.End
		}) {
			p.Range.File = file
			p.Detail = strings.TrimSpace(fmt.Sprintf("%s\n%s said so at the last verify.", p.Detail, s.target.Dialect))
			problems = append(problems, p)
		}
	}
	if len(problems) == 0 {
		return snapshot.Plan.Problems
	}
	return slices.Concat(snapshot.Plan.Problems, problems)
}

// Verify has the user's CLI plan the saved files with a refresh, and compares. If the CLI makes no
// plan, the error is a *verify.Refusal. Later calls of Plan start from what the CLI found.
func (f *Folder) Verify(ctx context.Context, opts VerifyOptions) (*Verification, error) {
	s, t := f.session, f.session.target
	report := func(format string, args ...any) {
		if opts.Progress != nil {
			opts.Progress(fmt.Sprintf(format, args...))
		}
	}
	if s.untrusted != "" {
		return nil, errUntrustedVerify
	}
	if t.Stack != nil {
		return nil, errors.New("a stack cannot be verified here, since only HCP Terraform plans one")
	}
	if !t.Failed() {
		if err := verify.Check(s.setup, t); err != nil {
			return nil, err
		}
		if t.Backend.OnServer() && (opts.Confirm == nil || !opts.Confirm(ctx, remoteQuestion(t))) {
			return nil, ErrDeclined
		}
	}
	// This also reads every file that the plan rests on. A Folder never reads one again, so a save
	// while the CLI runs cannot pass for a disagreement.
	report("Reading the state and the saved files")
	before, err := f.Plan(ctx)
	if err != nil {
		return nil, err
	}
	if before.Plan == nil {
		return nil, &verify.Refusal{Dialect: t.Dialect, Problems: before.Problems}
	}

	report("Running %s plan", t.Dialect.Command())
	out, err := verify.Run(ctx, verify.Request{
		Target: t, Flags: s.options.flags(), Own: before.Plan,
		Progress: func(done int) { report("Running %s plan: %d refreshed", t.Dialect.Command(), done) },
	})
	if err != nil {
		return nil, err
	}
	report("Comparing the plans")
	facts, err := verify.Learn(ctx, out.JSON, s.state.good, before.Plan, s.providers)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan that %s made: %w", t.Dialect, err)
	}
	s.verified = &verified{place: s.state.place, environment: t.Environment, facts: facts}
	s.saves.saved()
	after, err := f.Plan(ctx)
	if err != nil {
		return nil, err
	}
	verdict := verify.Judge(facts.Pin(s.pipeline.planner.asked()), after.Plan)
	s.verified.facts, s.verified.overlay = verdict.Facts, &verify.Overlay{Verdict: verdict}

	shown := *facts.Plan
	shown.Dir, shown.Source, shown.Secrets = t.Dir, after.Plan.Source, secret.Join(shown.Secrets, after.Plan.Secrets)
	shown.Destroy, shown.Targeted = after.Plan.Destroy, after.Plan.Targeted
	overruled := slices.DeleteFunc(slices.Clone(after.Plan.Problems), func(p source.Problem) bool { return p.Severity != source.Error })
	problems := slices.Concat(t.Problems, out.Warnings, verdict.Overrule(overruled), verdict.Problems(&shown, t.DataDir))
	return &Verification{&shown, problems, verdict.Summary()}, nil
}

func remoteQuestion(t *target.Target) string {
	return fmt.Sprintf("Verifying %s may start a run on the server, with your saved files. Your team can see that run, "+
		"and it is kept there as a saved plan until it is discarded. Start it?", t.Backend.Label())
}

// flags spells the options for the CLI.
func (o PlanOptions) flags() (flags []string) {
	for _, target := range o.Targets {
		flags = append(flags, "-target="+target.String())
	}
	for _, instance := range o.Replace {
		flags = append(flags, "-replace="+instance.String())
	}
	if o.Destroy {
		flags = append(flags, "-destroy")
	}
	return flags
}
