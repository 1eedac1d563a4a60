package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"planls/internal/ingest/statediff"
	"planls/internal/model/dialect"
	"planls/internal/model/state"
	"planls/internal/unit/saved"
	"planls/internal/view/render"
)

var diffCommand = command{
	name: "diff", operands: "OLD NEW", minOperands: 2, maxOperands: 2,
	summary: "compare two state files",
	about: `Compares two states, such as those before and after an import or a refresh, and sets
apart the noise of providers that do not tell null from empty. One file may be - for standard input.
Schemas come from the providers that init installed in the working folder, if any.`,
	define: defineDiff,
}

func defineDiff(flags *flag.FlagSet, p Process) action {
	var noColor bool
	defineNoColor(flags, &noColor)
	detailed := flags.Bool("detailed-exitcode", false, "exit 2 if there are real differences")

	return func(ctx context.Context, operands []string) error {
		if operands[0] == "-" && operands[1] == "-" {
			return errors.New("only one state can come from standard input")
		}
		var states [2]*state.State
		for i, name := range operands {
			data, err := p.read(name)
			if err != nil {
				return err
			}
			if states[i], err = state.Parse(data); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		providers := saved.InstalledProviders(p.Dir, p.Env, dialect.Terraform)
		defer providers.Close()
		result, notes, err := statediff.Compare(ctx, states[0], states[1], providers)
		if err != nil {
			return err
		}
		if err := render.Comparison(p.Stdout, result, p.style(p.Stdout, noColor)); err != nil {
			return err
		}
		if err := render.Problems(p.Stderr, p.Dir, notes, p.style(p.Stderr, noColor)); err != nil {
			return err
		}
		if *detailed && result.Differs() {
			return exitChanges
		}
		return nil
	}
}
