package cli

import (
	"context"
	"flag"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/query"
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

func defineBase(flags *flag.FlagSet, base *string) {
	flags.StringVar(base, "base", "", "take the merge base with `REV` as the base (default: the default branch)")
}

func defineUnits(flags *flag.FlagSet, p Process) action {
	var base string
	defineBase(flags, &base)
	asJSON := flags.Bool("json", false, "print as JSON")
	affected := flags.Bool("affected", false, "list only those that read a file which differs from the base, and those downstream")

	return func(ctx context.Context, operands []string) error {
		dir, err := p.folder(operands)
		if err != nil {
			return err
		}
		opened := p.open(project.Options{Base: base})
		defer opened.Close()
		scope := query.Scope{Dir: target.RootDir(dir), WorkingDir: p.Dir, Affected: *affected}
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
