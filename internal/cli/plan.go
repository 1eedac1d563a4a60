package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"

	"planls/internal/eval/config"
	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/unit"
	"planls/internal/unit/target"
	"planls/internal/view/render"
)

var planCommand = command{
	name: "plan", operands: "[DIR | FILE...]", maxOperands: math.MaxInt,
	summary: "print the plan of a root module or a stack, or of many",
	about: `Prints what "terraform plan -refresh=false" would do in DIR, or in the working folder.
It runs the providers that init installed there, offline. Problems go to standard error.
With -all or -affected it plans several units, each with the planned outputs of those that it reads.
Given files, as pre-commit passes them, it plans the units that they reach.
The exit code is 0, or 1 on an error or if a unit is not planned.`,
	define: definePlan,
}

// planFlags are all that the plan command takes.
type planFlags struct {
	target targetFlags
	output outputFlags
	exit   exitFlags
	// options gets its Choices from target, once the folder is known.
	options                  unit.Flags
	base                     string
	verifying, all, affected bool
}

func definePlan(flags *flag.FlagSet, p Process) action {
	var f planFlags
	f.target.define(flags)
	f.output.define(flags)
	f.exit.define(flags)
	definePlanOptions(flags, &f.options)
	defineBase(flags, &f.base)
	defineRedundantFlags(flags)
	flags.BoolVar(&f.verifying, "verify", false, "run the real CLI with a refresh, print its plan, and report drift and any disagreement")
	flags.BoolVar(&f.all, "all", false, "plan every unit at or below DIR")
	flags.BoolVar(&f.affected, "affected", false, "plan those of them whose plan differs from the base's")
	return func(ctx context.Context, operands []string) error { return p.plan(ctx, f, operands) }
}

// checkForSeveral refuses the flags that make sense for one unit alone.
func (f planFlags) checkForSeveral() error {
	choices := f.target.choices
	switch {
	case f.all && f.affected:
		return errors.New("-all and -affected cannot be used together")
	case f.verifying || choices.State != "" || len(f.options.Targets)+len(f.options.Replace) > 0:
		return errors.New("-verify, -state, -target and -replace are for one unit, and cannot be used with -all, -affected or files")
	case slices.ContainsFunc(choices.Vars, func(v config.VarArg) bool { return v.File != "" }):
		return errors.New("-var-file is for one unit; for several, name each environment's files in " + target.SettingsFile)
	}
	return nil
}

func (p Process) plan(ctx context.Context, f planFlags, operands []string) error {
	if err := cmp.Or(f.output.check(), checkPlanOptions(f.options)); err != nil {
		return err
	}
	files, err := p.namedFiles(operands)
	if err != nil {
		return err
	}
	refusal := f.checkForSeveral()
	// With a flag that is for one unit, a lone operand was meant as its folder.
	if len(files) > 1 || len(files) == 1 && refusal == nil {
		operands = nil
	}
	id, choices, err := f.target.resolve(p, operands)
	if err != nil {
		return err
	}
	f.options.Choices = choices
	switch {
	case f.options.AssumeApplied && (f.verifying || choices.State != ""):
		return errors.New("-assume-applied reads no state, so it cannot be used with -state or -verify")
	case !f.all && !f.affected && files == nil:
		return p.planOne(ctx, f, id)
	case refusal != nil:
		return refusal
	case files != nil:
		return p.planSeveral(ctx, f, query.OfFiles(p.Dir, files))
	}
	return p.planSeveral(ctx, f, query.Scope{Dir: id.Dir, WorkingDir: p.Dir})
}

// namedFiles returns the operands as paths, or nil if they name a folder. Whether one that is missing was a file, the project decides.
func (p Process) namedFiles(operands []string) (files []string, err error) {
	for _, name := range operands {
		_, notAFolder := p.folder([]string{name})
		switch {
		case notAFolder != nil:
			files = append(files, p.path(name))
		case len(operands) > 1:
			return nil, fmt.Errorf("%s is a folder: name one folder, or any number of files", name)
		}
	}
	return files, nil
}

// planSeveral plans the units of a scope. An environment among the flags leaves out those of all others.
func (p Process) planSeveral(ctx context.Context, f planFlags, scope query.Scope) error {
	scope.Environment, scope.Affected, scope.Compared = f.options.Choices.Environment, f.affected, f.base != ""
	opened, err := p.openWithBase(project.Options{Flags: f.options, IsAsked: scope.Includes, Base: f.base}, scope.Dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	show, erase := p.progressLine()
	found, err := query.PlanUnits(ctx, opened, scope, func(done, total int) { show(fmt.Sprintf("Planned %d of %d units", done, total)) })
	erase()
	if err != nil {
		return err
	}
	if err := query.WriteUnits(p.Stdout, found, f.output.chosen(), p.style(p.Stdout, f.output.noColor)); err != nil {
		return err
	}
	if err := render.UnitProblems(p.Stderr, p.Dir, found.Units, p.style(p.Stderr, f.output.noColor)); err != nil {
		return err
	}
	if err := p.reportListProblems(found, f.output.noColor); err != nil {
		return err
	}
	return f.exit.verdict(p, found.Units)
}

func (p Process) planOne(ctx context.Context, f planFlags, id unit.ID) error {
	// A verify fetches the state by itself.
	opened, err := p.openWithBase(project.Options{Flags: f.options, Base: f.base, Offline: f.verifying}, id.Dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	member := opened.View(id, nil)
	snapshot, err := member.Wait(ctx)
	if err != nil {
		return err
	}
	made, err := p.makePlan(ctx, member, snapshot, f.verifying)
	if err != nil {
		return err
	}
	scope := query.Scope{Dir: id.Dir, WorkingDir: p.Dir}
	// The CLI's plan rests on a refresh, and so on another state than a plan of the base would.
	if made.Plan != nil && f.base != "" && !f.verifying {
		group, err := query.WithPending(ctx, opened, member, scope)
		if err != nil {
			return err
		}
		made.Plan = group.Parts[0].Unit.Plan
	}
	found := query.Alone(member, snapshot, made, scope)
	if err := query.WriteAlone(p.Stdout, found, f.output.chosen(), p.style(p.Stdout, f.output.noColor)); err != nil {
		return err
	}
	if err := render.Problems(p.Stderr, id.Dir, made.Problems, p.style(p.Stderr, f.output.noColor)); err != nil {
		return err
	}
	if made.Summary != "" {
		fmt.Fprintln(p.Stderr, made.Summary)
	}
	return f.exit.verdict(p, []*plan.Unit{{Plan: made.Plan, Problems: made.Problems}})
}

// makePlan returns planls's own plan, which has no summary, or the real CLI's.
func (p Process) makePlan(ctx context.Context, member *project.Member, snapshot *project.Snapshot, verifying bool) (*unit.Outcome, error) {
	// The target is named before a fetch is waited for.
	if snapshot.NamesTarget {
		fmt.Fprintln(p.Stderr, "Target:", render.Printable(snapshot.Target))
	}
	if verifying {
		return p.verify(ctx, member, snapshot)
	}
	snapshot, err := member.Settle(ctx)
	if err != nil {
		return nil, err
	}
	return &unit.Outcome{Plan: snapshot.Plan, Problems: snapshot.Problems}, nil
}

// defineRedundantFlags accepts those of Terraform's flags that say what planls does anyway, so that a command line can be reused.
func defineRedundantFlags(flags *flag.FlagSet) {
	for name, why := range map[string]string{
		"refresh": "planls never refreshes, and -verify has the real CLI do so",
		"lock":    "planls never locks",
		"input":   "planls never asks for a variable",
	} {
		flags.BoolFunc(name, "may be given as false: "+why, func(text string) error {
			if on, err := strconv.ParseBool(text); on || err != nil {
				return errors.New(why)
			}
			return nil
		})
	}
}
