package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/unit"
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

// outputFlags are the flags that say how a plan is printed.
type outputFlags struct {
	format        string
	json, noColor bool
}

var formats = []string{query.Terraform, query.Clear, query.Annotated, query.Markdown, query.SARIF}

func (o *outputFlags) define(flags *flag.FlagSet) {
	flags.Func("format", "print as `FORMAT`: terraform (the default), clear, annotated, markdown or sarif", func(name string) error {
		o.format = name
		if !slices.Contains(formats, name) {
			return errors.New("want terraform, clear, annotated, markdown or sarif")
		}
		return nil
	})
	flags.BoolVar(&o.json, "json", false, `print as "terraform show -json" does, sensitive values included`)
	flags.BoolVar(&o.noColor, "no-color", false, "print no colour; so does setting NO_COLOR")
}

func (o *outputFlags) check() error {
	if o.json && o.format != "" {
		return errors.New("-json and -format cannot be used together")
	}
	return nil
}

// chosen returns the format, or "" for the default.
func (o *outputFlags) chosen() string {
	if o.json {
		return query.JSON
	}
	return o.format
}

func definePlan(flags *flag.FlagSet, p Process) action {
	var (
		target  targetFlags
		output  outputFlags
		exit    exitFlags
		options unit.Flags
	)
	target.define(flags)
	output.define(flags)
	definePlanOptions(flags, &options)
	exit.define(flags)
	defineRedundantFlags(flags)
	verifying := flags.Bool("verify", false, "run the real CLI with a refresh, print its plan, and report drift and any disagreement")

	var several unitsFlags
	flags.BoolVar(&several.all, "all", false, "plan every unit at or below DIR")
	flags.BoolVar(&several.affected, "affected", false, "plan those of them whose plan differs from the base's")
	several.defineBase(flags)

	return func(ctx context.Context, operands []string) error {
		if err := output.check(); err != nil {
			return err
		}
		if err := checkPlanOptions(options); err != nil {
			return err
		}
		files, err := p.namedFiles(operands)
		if err != nil {
			return err
		}
		options.Choices = target.choices
		refusal := several.check(options, *verifying)
		// With a flag that is for one unit, a lone operand was meant as its folder.
		if len(files) > 1 || len(files) == 1 && refusal == nil {
			operands = nil
		}
		id, choices, err := target.resolve(p, operands)
		if err != nil {
			return err
		}
		options.Choices = choices
		if options.AssumeApplied && (*verifying || choices.State != "") {
			return errors.New("-assume-applied reads no state, so it cannot be used with -state or -verify")
		}
		several.needsBase = options.AssumeApplied
		scope := query.Scope{Dir: id.Dir, WorkingDir: p.Dir}
		if files != nil {
			scope = query.OfFiles(p.Dir, files)
		}
		if several.all || several.affected || files != nil {
			if refusal != nil {
				return refusal
			}
			return p.planUnits(ctx, scope, options, several, output, exit)
		}
		// A verify fetches the state by itself.
		planned := p.open(project.Options{Flags: options, Base: several.base, Offline: *verifying})
		defer planned.Close()
		if err := several.checkBase(planned, id.Dir); err != nil {
			return err
		}
		member := planned.View(id, nil)
		snapshot, err := member.Wait(ctx)
		if err != nil {
			return err
		}
		made, err := p.makePlan(ctx, member, snapshot, *verifying)
		if err != nil {
			return err
		}
		// The CLI's plan rests on a refresh, and so on another state than a plan of the base would.
		if made.Plan != nil && several.base != "" && !*verifying {
			group, err := query.WithPending(ctx, planned, member, scope)
			if err != nil {
				return err
			}
			made.Plan = group.Parts[0].Unit.Plan
		}
		found := query.Alone(member, snapshot, made, scope)
		if err := query.WriteAlone(p.Stdout, found, output.chosen(), p.style(p.Stdout, output.noColor)); err != nil {
			return err
		}
		if err := render.Problems(p.Stderr, id.Dir, made.Problems, p.style(p.Stderr, output.noColor)); err != nil {
			return err
		}
		if made.Summary != "" {
			fmt.Fprintln(p.Stderr, made.Summary)
		}
		return exit.verdict(p, []*plan.Unit{{Plan: made.Plan, Problems: made.Problems}})
	}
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

func definePlanOptions(flags *flag.FlagSet, options *unit.Flags) {
	flags.Func("target", "plan only this `ADDRESS` and what it depends on; may be repeated", func(text string) error {
		target, err := addr.ParseTarget(text)
		options.Targets = append(options.Targets, target)
		return err
	})
	flags.Func("replace", "replace the instance at `ADDRESS`; may be repeated", func(text string) error {
		instance, err := addr.ParseInstance(text)
		if err == nil && instance.Resource.Mode != addr.Managed {
			err = errors.New("only a managed resource can be replaced")
		}
		options.Replace = append(options.Replace, instance)
		return err
	})
	flags.BoolVar(&options.AssumeApplied, "assume-applied", false, "read no state, and plan against the one that the base would leave")
	flags.BoolVar(&options.Destroy, "destroy", false, "plan to destroy everything")
}

func checkPlanOptions(options unit.Flags) error {
	if options.Destroy && len(options.Replace) > 0 {
		return errors.New("-destroy and -replace cannot be used together")
	}
	return nil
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
