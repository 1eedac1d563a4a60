package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/hint"
	"planls/internal/view/render"
	"planls/internal/workspace"
)

var planCommand = command{
	name: "plan", operands: "[DIR]", maxOperands: 1,
	summary: "print the plan of a root module or a stack",
	about: `Prints what "terraform plan -refresh=false" would do in DIR, or in the working folder.
It runs the providers that init installed there, offline. Problems go to standard error.
The exit code is 0, or 1 on an error.`,
	define: definePlan,
}

// outputFlags are the flags that say how a plan is printed.
type outputFlags struct {
	format        string
	json, noColor bool
}

var formats = map[string]func(io.Writer, *plan.Plan, render.Options) error{
	"terraform": render.Terraform,
	"clear":     render.Clear,
	"annotated": func(w io.Writer, p *plan.Plan, opts render.Options) error { return hint.Annotate(w, p, opts.Color) },
	"markdown":  func(w io.Writer, p *plan.Plan, _ render.Options) error { return render.Markdown(w, p) },
}

func (o *outputFlags) define(flags *flag.FlagSet) {
	flags.Func("format", "print as `FORMAT`: terraform (the default), clear, annotated or markdown", func(name string) error {
		if o.format = name; formats[name] == nil {
			return errors.New("want terraform, clear, annotated or markdown")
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

func (o *outputFlags) print(p Process, result *plan.Plan) error {
	switch {
	case o.json:
		return render.JSON(p.Stdout, result)
	case o.format == "":
		return render.Terraform(p.Stdout, result, p.style(p.Stdout, o.noColor))
	}
	return formats[o.format](p.Stdout, result, p.style(p.Stdout, o.noColor))
}

func definePlan(flags *flag.FlagSet, p Process) action {
	var (
		target  targetFlags
		output  outputFlags
		options workspace.PlanOptions
	)
	target.define(flags)
	output.define(flags)
	definePlanOptions(flags, &options)
	detailed := flags.Bool("detailed-exitcode", false, "exit 2 if there are changes, or if anything is assumed")
	verifying := flags.Bool("verify", false, "run the real CLI with a refresh, print its plan, and report drift and any disagreement")

	return func(ctx context.Context, operands []string) error {
		if err := output.check(); err != nil {
			return err
		}
		if options.Destroy && len(options.Replace) > 0 {
			return errors.New("-destroy and -replace cannot be used together")
		}
		root, err := target.resolve(p, operands)
		if err != nil {
			return err
		}
		root.Trusted, root.Plan = true, options // running the command is consent
		folder := workspace.OpenFolder(root)
		defer folder.Close()
		if t := folder.Target(); !t.Failed() && (t.Environment != "" || t.StatePath == "") {
			fmt.Fprintln(p.Stderr, "Target:", render.Printable(t.String()))
		}
		made, err := p.makePlan(ctx, folder, *verifying)
		if err != nil {
			return err
		}
		if made.Plan != nil {
			if err := output.print(p, made.Plan); err != nil {
				return err
			}
		}
		if err := render.Problems(p.Stderr, root.Dir, made.Problems, p.style(p.Stderr, output.noColor)); err != nil {
			return err
		}
		if made.Summary != "" {
			fmt.Fprintln(p.Stderr, made.Summary)
		}
		switch result := made.Plan; {
		case result == nil || hasError(made.Problems):
			return exitFailed
		case *detailed && (render.HasChanges(result) || len(result.Gaps)+result.Counts.Assumed+result.Counts.Deferred > 0):
			return exitChanges
		}
		return nil
	}
}

// makePlan returns planls's own plan, which has no summary, or the real CLI's.
func (p Process) makePlan(ctx context.Context, folder *workspace.Folder, verifying bool) (*workspace.Verification, error) {
	if verifying {
		return p.verify(ctx, folder)
	}
	snapshot, err := folder.Plan(ctx)
	if err != nil {
		return nil, err
	}
	return &workspace.Verification{Plan: snapshot.Plan, Problems: snapshot.Problems}, nil
}

func definePlanOptions(flags *flag.FlagSet, options *workspace.PlanOptions) {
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
	flags.BoolVar(&options.Destroy, "destroy", false, "plan to destroy everything")
}

func hasError(problems []source.Problem) bool {
	return slices.ContainsFunc(problems, func(problem source.Problem) bool { return problem.Severity == source.Error })
}
