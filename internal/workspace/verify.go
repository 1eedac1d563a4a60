package workspace

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"planls/internal/plan"
	"planls/internal/secret"
	"planls/internal/source"
	"planls/internal/state"
	"planls/internal/workspace/target"
	"planls/internal/workspace/verify"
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
		return nil, errors.New("verifying runs a program, which needs a trusted folder")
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
	facts, err := verify.Learn(ctx, out.JSON, s.state.good, t.Dialect, s.providers)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan that %s made: %w", t.Dialect, err)
	}
	s.verified = &verified{place: s.state.place, environment: t.Environment, facts: facts}
	s.saves.saved()
	after, err := f.Plan(ctx)
	if err != nil {
		return nil, err
	}
	verdict := verify.Judge(facts.Pin(s.pipeline.engine.Asked()), after.Plan)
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

// Verify is Folder.Verify for a root, which goes on planning edits meanwhile. It returns a line for
// the user once a snapshot rests on what was found.
func (r *Root) Verify(ctx context.Context, opts VerifyOptions) (string, error) {
	snapshot, err := r.Wait(ctx)
	if err != nil {
		return "", err
	}
	w := r.w
	w.mu.Lock()
	switch {
	case snapshot.Untrusted != "":
		err = errors.New("verifying runs a program, which needs a trusted folder")
	case snapshot.Target.Absent != "":
		err = errors.New("there is no target to verify")
	case r.saved != nil:
		err = errors.New("a saved plan is shown; go back to the live plan to verify that")
	case w.roots[r.dir] != r:
		err = ErrReleased
	case r.verifying:
		err = errors.New("a verify of this root is under way")
	}
	if err != nil {
		w.mu.Unlock()
		return "", err
	}
	root := FolderOptions{Dir: r.dir, Env: w.opts.Env, Choices: target.Choices{Environment: w.environments[r.dir]}, Trusted: true, Folders: w.folders}
	r.verifying = true
	r.signal(0)
	w.loops.Add(1) // so that Close waits for the CLI to end, and for its plan file to go
	w.mu.Unlock()

	summary, err := r.verify(ctx, root, opts)
	if _, refused := errors.AsType[*verify.Refusal](err); err == nil || refused {
		if _, err := r.Settle(ctx); err != nil {
			return "", err
		}
	}
	return summary, err
}

// A delivery is what a verify leaves for a root's loop.
type delivery struct {
	// verified is nil if the CLI refused to plan. refused then holds those of its errors that have a place.
	verified *verified
	refused  []source.Problem
}

// verify works in a Folder of its own, which shares nothing with the loop.
func (r *Root) verify(ctx context.Context, root FolderOptions, opts VerifyOptions) (string, error) {
	var (
		found  *delivery
		chores chore
	)
	defer r.w.loops.Done()
	defer func() {
		r.w.mu.Lock()
		defer r.w.mu.Unlock()
		if r.verifying = false; found != nil {
			r.delivered = found
		}
		r.signal(chores)
	}()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-r.done:
			cancel(ErrReleased)
		case <-ctx.Done():
		}
	}()

	folder := OpenFolder(root)
	defer folder.Close()
	result, err := folder.Verify(ctx, opts)
	if refusal, ok := errors.AsType[*verify.Refusal](err); ok {
		found = &delivery{refused: slices.DeleteFunc(slices.Clone(refusal.Problems), func(p source.Problem) bool {
			return p.Severity != source.Error || p.Range.File == nil || folder.session.state.good == nil
		})}
	}
	if err != nil {
		return "", err
	}
	// The facts are of the state that was fetched just now, which may be newer than the loop's.
	found, chores = &delivery{verified: folder.session.verified}, recheckDisk|refetchState
	return result.Summary, nil
}

func (s *session) deliver(d *delivery) {
	if s.refused = d.refused; d.verified != nil {
		s.verified = d.verified
	}
}
