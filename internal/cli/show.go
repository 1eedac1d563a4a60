package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/ingest/tfplan"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/provider/pool"
	"planls/internal/view/render"
	"planls/internal/workspace"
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
		data, err := p.read(operands[0])
		var result *plan.Plan
		switch {
		case err != nil:
		case pulumiplan.Detect(data):
			result, err = p.readPreview(operands[0], data, &output)
		case output.format == "annotated":
			err = errors.New("a saved plan holds no source to annotate; use terraform, clear or markdown")
		default:
			result, err = p.readPlan(ctx, operands[0], data, chosen)
		}
		if err != nil {
			return err
		}
		if err := output.print(p, result); err != nil {
			return err
		}
		if err := render.Problems(p.Stderr, p.Dir, result.Problems, p.style(p.Stderr, output.noColor)); err != nil {
			return err
		}
		switch {
		case *detailed && result.Failed():
			return exitFailed
		case *detailed && (render.HasChanges(result) || result.Saved.RefreshOnly || result.Preview != nil && result.Saved.Incomplete || len(result.Gaps)+result.Counts.Deferred > 0):
			return exitChanges
		}
		return nil
	}
}

func (p Process) readPlan(ctx context.Context, name string, data []byte, chosen *dialect.Dialect) (*plan.Plan, error) {
	var err error
	if tfplan.IsBinary(data) {
		if name == "-" {
			return nil, errors.New("a binary plan cannot be read from standard input; give its path")
		}
		clis := []dialect.Dialect{dialect.Terraform, dialect.OpenTofu}
		if chosen != nil {
			clis = []dialect.Dialect{*chosen}
		}
		if data, err = workspace.ShowJSON(ctx, p.Env, p.Dir, nil, p.path(name), clis...); err != nil {
			return nil, fmt.Errorf("%s is a binary plan, which only the CLI that made it can read, in its initialised folder:\n%w", name, err)
		}
	}
	doc, err := tfplan.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	as := doc.Dialect()
	if chosen != nil {
		as = *chosen
	}
	providers := p.installedProviders(as)
	defer providers.Close()
	result, err := doc.Plan(ctx, as, providers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

// read returns the content of a file that the user named, where "-" is standard input.
func (p Process) read(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(p.Stdin)
	}
	data, err := os.ReadFile(p.path(name))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", name, failure.Err)
	}
	return data, err
}

// installedProviders returns those of the working folder. The caller closes them.
func (p Process) installedProviders(d dialect.Dialect) *pool.Pool {
	dataDir := filepath.Join(p.Dir, ".terraform")
	if given := p.Env.Get("TF_DATA_DIR"); given != "" {
		dataDir = p.path(given)
	}
	return pool.New(pool.Options{Dir: p.Dir, DataDir: dataDir, CacheDir: p.Env.CacheDir(), Trusted: true, Dialect: d, Env: p.Env})
}
