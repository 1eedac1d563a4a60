package cli

import (
	"context"
	"errors"
	"flag"

	"planls/internal/model/dialect"
	"planls/internal/query"
	"planls/internal/unit"
	"planls/internal/unit/kinds"
	"planls/internal/view/render"
)

var showCommand = command{
	name: "show", operands: "FILE", minOperands: 1, maxOperands: 1,
	summary: "print a saved plan",
	about: `Prints a plan that Terraform or OpenTofu saved: the output of "show -json", or the file
from "plan -out", which is read through that CLI. FILE may be - for standard input.
Schemas come from the providers that init installed in the working folder, if any.

Also prints the output of "pulumi preview --json", a Pulumi event log or a saved Pulumi
plan, by default in the clear format. Annotated marks the program in the working folder.`,
	define: defineShow,
}

func defineShow(flags *flag.FlagSet, p Process) action {
	var (
		output outputFlags
		chosen *dialect.Dialect
	)
	output.define(flags)
	flags.Func("cli", "the CLI that made the plan, `terraform|tofu` (default: detected)", func(name string) error {
		d, err := dialect.Parse(name)
		chosen = &d
		return err
	})
	detailed := flags.Bool("detailed-exitcode", false, "exit 2 if the plan has changes")

	return func(ctx context.Context, operands []string) error {
		if err := output.check(); err != nil {
			return err
		}
		if output.format == query.SARIF {
			return errors.New("a saved plan does not say where its blocks stand, so only `planls plan` prints SARIF")
		}
		data, err := p.read(operands[0])
		if err != nil {
			return err
		}
		file := unit.PlanFile{
			Name: operands[0], Data: data, Dir: p.Dir, Env: p.Env, Dialect: chosen,
			WantsTerraformForm: output.json || output.format == query.Terraform, WantsSource: output.format == query.Annotated,
		}
		if file.Name != "-" {
			file.Path = p.path(file.Name)
		}
		result, err := kinds.Show(ctx, file)
		if err != nil {
			return err
		}
		if err := query.Write(p.Stdout, result, "", output.chosen(), p.style(p.Stdout, output.noColor)); err != nil {
			return err
		}
		if err := render.Problems(p.Stderr, p.Dir, result.Problems, p.style(p.Stderr, output.noColor)); err != nil {
			return err
		}
		switch {
		case *detailed && result.Failed():
			return exitFailed
		case *detailed && render.SavedNeedsAttention(result):
			return exitChanges
		}
		return nil
	}
}
