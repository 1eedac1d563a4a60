package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/unit"
	"planls/internal/unit/target"
	"planls/internal/view/render"
)

var unitsCommand = command{
	name: "units", operands: "[DIR]", maxOperands: 1,
	summary: "list the roots and environments of a repository",
	about: `Lists the units at or below DIR, or the working folder, and whose outputs each reads. A unit is one
state's worth of plan, such as a root module in one environment. It reads no state and starts no provider.`,
	define: defineUnits,
}

// unitsFlags are the flags that choose among the units of a repository.
type unitsFlags struct {
	all, affected bool
	base          string
	// needsBase says that there can be no plan without one.
	needsBase bool
}

func (u *unitsFlags) defineBase(flags *flag.FlagSet) {
	flags.StringVar(&u.base, "base", "", "take the merge base with `REV` as the base (default: the default branch)")
}

// checkBase refuses a base that was named or is needed, and cannot be had, rather than take another.
func (u *unitsFlags) checkBase(p *project.Project, dir string) error {
	if u.base == "" && !u.needsBase {
		return nil
	}
	return p.CheckBase(dir)
}

// check refuses the flags that make sense for one unit alone.
func (u *unitsFlags) check(flags unit.Flags, verifying bool) error {
	switch {
	case u.all && u.affected:
		return errors.New("-all and -affected cannot be used together")
	case verifying || flags.Choices.State != "" || len(flags.Targets)+len(flags.Replace) > 0:
		return errors.New("-verify, -state, -target and -replace are for one unit, and cannot be used with -all, -affected or files")
	case slices.ContainsFunc(flags.Choices.Vars, func(v config.VarArg) bool { return v.File != "" }):
		return errors.New("-var-file is for one unit; for several, name each environment's files in " + target.SettingsFile)
	}
	return nil
}

func defineUnits(flags *flag.FlagSet, p Process) action {
	var chosen unitsFlags
	asJSON := flags.Bool("json", false, "print as JSON")
	flags.BoolVar(&chosen.affected, "affected", false, "list only those that read a file which differs from the base, and those downstream")
	chosen.defineBase(flags)

	return func(ctx context.Context, operands []string) error {
		dir, err := p.folder(operands)
		if err != nil {
			return err
		}
		opened := p.open(project.Options{Base: chosen.base})
		defer opened.Close()
		scope := query.Scope{Dir: target.RootDir(dir), WorkingDir: p.Dir, Affected: chosen.affected}
		found, err := query.ListUnits(ctx, opened, scope)
		if err != nil {
			return err
		}
		if err := render.UnitList(p.Stdout, found.Units, *asJSON); err != nil {
			return err
		}
		return p.reportListProblems(found, false)
	}
}

// reportListProblems prints what is wrong with a list of units as a whole, and fails if it may lack some.
func (p Process) reportListProblems(found query.Units, noColor bool) error {
	if err := render.Problems(p.Stderr, p.Dir, found.Problems, p.style(p.Stderr, noColor)); err != nil {
		return err
	}
	if source.HasErrors(found.Problems) {
		return exitFailed
	}
	return nil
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

// planUnits is the plan command for several units. An environment among the flags leaves out the units of all others.
func (p Process) planUnits(
	ctx context.Context, scope query.Scope, flags unit.Flags, chosen unitsFlags, output outputFlags, exit exitFlags,
) error {
	scope.Environment, scope.Affected, scope.Compared = flags.Choices.Environment, chosen.affected, chosen.base != ""
	opened := p.open(project.Options{Flags: flags, IsAsked: scope.Includes, Base: chosen.base})
	defer opened.Close()
	if err := chosen.checkBase(opened, scope.Dir); err != nil {
		return err
	}
	show, erase := p.progressLine()
	found, err := query.PlanUnits(ctx, opened, scope, func(done, total int) { show(fmt.Sprintf("Planned %d of %d units", done, total)) })
	erase()
	if err != nil {
		return err
	}
	if err := query.WriteUnits(p.Stdout, found, output.chosen(), p.style(p.Stdout, output.noColor)); err != nil {
		return err
	}
	if err := render.UnitProblems(p.Stderr, p.Dir, found.Units, p.style(p.Stderr, output.noColor)); err != nil {
		return err
	}
	if err := p.reportListProblems(found, output.noColor); err != nil {
		return err
	}
	return exit.verdict(p, found.Units)
}
