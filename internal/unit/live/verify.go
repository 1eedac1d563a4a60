package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/backend"
	"planls/internal/unit/verify"
	"planls/internal/vfs"
)

// verify has the user's CLI plan the saved files with a refresh, and compares. If the CLI makes no plan, the
// error is a *verify.Refusal. It works in a planner of its own, so that this one goes on with edits meanwhile.
func (p *Planner) verify(ctx context.Context, world unit.World, dialog unit.Dialog) (*unit.Outcome, error) {
	if !p.verifier.setRunning(true) {
		return nil, errors.New("a verify of this root is under way")
	}
	p.spec.Wake()
	defer p.spec.Wake()
	defer p.verifier.setRunning(false)

	c := newCheck(p, world, dialog)
	defer c.planner.Close()
	outcome, found, err := c.run(ctx)
	refusal, refused := errors.AsType[*verify.Refusal](err)
	switch {
	case err == nil:
		p.verifier.keep(found, c.planner)
		if world.Files.Unsaved(c.world.Saved) {
			outcome.Summary += unsavedNote
		}
	case refused:
		p.verifier.keepRefusal(slices.DeleteFunc(slices.Clone(refusal.Problems), func(problem source.Problem) bool {
			return problem.Severity != source.Error || problem.Range.File == nil || c.planner.state.Good().State == nil
		}))
	}
	return outcome, err
}

// A check is one verify. Its planner never reads a file again, so a save while the CLI runs cannot pass
// for a disagreement.
type check struct {
	planner *Planner
	world   unit.World
	dialog  unit.Dialog
	woken   chan struct{}
	// disk has all that the planner has read.
	disk *vfs.Disk
}

// alwaysAdmits is the gate of a verify. The user has asked for that, so each of its fetches goes ahead.
type alwaysAdmits struct{ backend.Gate }

func (alwaysAdmits) Admits() bool { return true }

// Pulls shares no fetch with other units, since the state has to be the one that the CLI is about to find.
func (alwaysAdmits) Pulls() *backend.Pulls { return nil }

func newCheck(of *Planner, world unit.World, dialog unit.Dialog) *check {
	c := &check{dialog: dialog, woken: make(chan struct{}, 1)}
	spec := of.spec
	spec.Editor, spec.FindsUnits, spec.Fetch = false, false, alwaysAdmits{spec.Fetch}
	spec.Setup = vfs.NewDisk(vfs.Options{Limit: unit.StateLimit})
	spec.Wake = func() {
		select {
		case c.woken <- struct{}{}:
		default:
		}
	}
	c.disk = vfs.NewDisk(vfs.Options{})
	c.planner = New(of.kind, spec)
	c.world = unit.World{
		Files: vfs.NewOverlay(c.disk, nil), Saved: c.disk, Unsaved: func() bool { return false },
		Base: world.Base, FirstRead: world.FirstRead, Scope: world.Scope, Workspaces: world.Workspaces,
	}
	return c
}

func (c *check) report(format string, args ...any) {
	if c.dialog.Progress != nil {
		c.dialog.Progress(fmt.Sprintf(format, args...))
	}
}

// settle plans until no state is on its way.
func (c *check) settle(ctx context.Context) (*unit.Result, error) {
	for {
		result, err := c.planner.Plan(ctx, c.world)
		if err != nil || !result.State.Fetching {
			return result, err
		}
		select {
		case <-c.woken:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *check) run(ctx context.Context) (*unit.Outcome, verdict, error) {
	p := c.planner
	p.takeNews(c.world)
	if err := c.confirm(ctx); err != nil {
		return nil, verdict{}, err
	}
	c.report("Reading the state and the saved files")
	before, err := c.settle(ctx)
	if err != nil {
		return nil, verdict{}, err
	}
	t := p.target
	if before.Plan == nil {
		return nil, verdict{}, &verify.Refusal{Dialect: t.Dialect, Problems: before.Problems}
	}

	c.report("Running %s plan", t.Dialect.Command())
	sameFiles := c.sameFiles()
	out, err := verify.Run(ctx, verify.Request{
		Target: t, Flags: flagArguments(p.flags()), Own: before.Plan,
		Progress: func(done int) {
			_ = sameFiles() // its answer is taken below
			c.report("Running %s plan: %d refreshed", t.Dialect.Command(), done)
		},
	})
	if err == nil {
		err = cmp.Or(sameFiles(), c.sameTemplates())
	}
	if err != nil {
		return nil, verdict{}, err
	}
	c.report("Comparing the plans")
	facts, err := verify.Learn(ctx, out.JSON, p.state.Good().State, before.Plan, p.providers.pool)
	if err != nil {
		return nil, verdict{}, fmt.Errorf("cannot read the plan that %s made: %w", t.Dialect, err)
	}
	p.verifier.keep(verdict{facts: facts}, p)
	p.mayConnect, p.mayRelink = true, true
	after, err := c.settle(ctx)
	if err != nil {
		return nil, verdict{}, err
	}
	judged := verify.Judge(facts.Pin(p.own.evaluator.Asked()), after.Plan)

	shown := *facts.Plan
	shown.Dir, shown.Source, shown.Secrets = t.Dir, after.Plan.Source, secret.Join(shown.Secrets, after.Plan.Secrets)
	shown.Destroy, shown.Targeted, shown.Caveats = after.Plan.Destroy, after.Plan.Targeted, t.Caveats
	overruled := slices.DeleteFunc(slices.Clone(after.Plan.Problems), func(p source.Problem) bool { return p.Severity != source.Error })
	problems := slices.Concat(t.Problems, out.Warnings, judged.Overrule(overruled), judged.Problems(&shown, t.DataDir))
	found := verdict{facts: judged.Facts, overlay: &verify.Overlay{Verdict: judged}}
	return &unit.Outcome{Plan: &shown, Problems: problems, Summary: judged.Summary()}, found, nil
}

// confirm says why the CLI is not to be run, if it is not.
func (c *check) confirm(ctx context.Context) error {
	t := c.planner.target
	if t.Failed() {
		return nil // the plan says why
	}
	if err := verify.Check(c.planner.spec.Setup, t); err != nil || !t.Backend.OnServer() {
		return err
	}
	question := fmt.Sprintf("Verifying %s may start a run on the server, with your saved files. Your team can see that run, "+
		"and it is kept there as a saved plan until it is discarded. Start it?", t.Backend.Label())
	if c.dialog.Confirm == nil || !c.dialog.Confirm(ctx, question) {
		return unit.ErrDeclined
	}
	return nil
}

// flagArguments returns the flags as the CLI takes them.
func flagArguments(given unit.Flags) (flags []string) {
	for _, target := range given.Targets {
		flags = append(flags, "-target="+target.String())
	}
	for _, instance := range given.Replace {
		flags = append(flags, "-replace="+instance.String())
	}
	if given.Destroy {
		flags = append(flags, "-destroy")
	}
	return flags
}
