package cli

import (
	"context"
	"flag"

	"planls/internal/query"
	"planls/internal/unit"
)

var doctorCommand = command{
	name: "doctor", operands: "[DIR]", maxOperands: 1,
	summary: "say what was found, and what is missing",
	about: `Gives the one next step. Then reports the root, its target, its state, how each provider is run and
all that is assumed, with the remedy for each.
Like the language server, it runs programs only in a trusted folder.
At the top of a repository, it also lists the units and what each lacks.
The exit code is 1 if there is an error, or if a state, a provider or a module cannot be had.`,
	define: func(flags *flag.FlagSet, p Process) action {
		var chosen targetFlags
		chosen.define(flags)
		asJSON := flags.Bool("json", false, "print as JSON")
		return func(ctx context.Context, operands []string) error {
			id, choices, err := chosen.resolve(p, operands)
			if err != nil {
				return err
			}
			report, err := query.Doctor(ctx, query.DoctorOptions{
				ID: id, Env: p.Env, Flags: unit.Flags{Choices: choices}, WorkingDir: p.Dir,
				ListsUnits: id.Environment == "" && choices.State == "" && len(choices.Vars) == 0,
			})
			if err != nil {
				return err
			}
			if *asJSON {
				err = report.WriteJSON(p.Stdout)
			} else {
				err = report.Write(p.Stdout, p.Stderr, p.style(p.Stderr, false))
			}
			if err != nil {
				return err
			}
			if report.Fails {
				return exitFailed
			}
			return nil
		}
	},
}
