// Package cli is planls's command line.
//
// Run takes its folder, environment and streams as arguments and touches nothing global, so any
// number of commands can run in one process at once.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"planls/internal/view/render"
)

// A command is one of planls's subcommands.
type command struct {
	name, operands, summary string
	// minOperands and maxOperands bound the arguments that are not flags.
	minOperands, maxOperands int
	// about is the body of its help.
	about string
	// define declares its flags, and returns what runs once they are parsed.
	define func(flags *flag.FlagSet, p Process) action
}

type action func(ctx context.Context, operands []string) error

// An exitCode is the error of a command that has already said all there is to say.
type exitCode int

const (
	exitFailed  exitCode = 1
	exitChanges exitCode = 2
	exitStopped exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

var commands = []command{
	planCommand,
	unitsCommand,
	whyCommand,
	serveCommand,
	mcpCommand,
	showCommand,
	diffCommand,
	doctorCommand,
	trustCommand,
	versionCommand,
}

// Run runs the command line, given without the program's name, and returns the exit code.
func Run(ctx context.Context, args []string, p Process) int {
	err := withGracePeriod(ctx.Done(), func() error { return dispatch(ctx, args, p) })
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = errors.New("interrupted")
	}
	prefix := "planls: "
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(p.Stderr, prefix+render.Printable(line))
		prefix = ""
	}
	return int(exitFailed)
}

func dispatch(ctx context.Context, args []string, p Process) error {
	if len(args) == 0 {
		printOverview(p.Stderr)
		return exitFailed
	}
	name, args := args[0], args[1:]
	switch name {
	case "help", "-h", "-help", "--help":
		if len(args) == 0 {
			printOverview(p.Stdout)
			return nil
		}
		name, args = args[0], []string{"-h"}
	case "-v", "-version", "--version":
		name = "version"
	}
	var names []string
	for _, c := range commands {
		if c.name == name {
			return c.run(ctx, args, p)
		}
		names = append(names, c.name)
	}
	return fmt.Errorf("there is no command %q%s\nRun `planls -h` for the commands", name, render.Suggestion("", name, names))
}

func (c command) run(ctx context.Context, args []string, p Process) error {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := c.define(flags, p)
	operands, err := parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.printHelp(p.Stdout, flags)
		return nil
	case err != nil:
	case len(operands) > c.maxOperands:
		err = fmt.Errorf("unexpected argument %q", operands[c.maxOperands])
	case len(operands) < c.minOperands:
		err = fmt.Errorf("%s needs %s", c.name, c.operands)
	default:
		return act(ctx, operands)
	}
	return fmt.Errorf("%w\nRun `planls %s -h` for help", err, c.name)
}

// parse accepts flags before, between and after the operands, up to "--".
func parse(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, explainFlag(flags, err)
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(operands, rest...), nil
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
	return operands, nil
}

func explainFlag(flags *flag.FlagSet, err error) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return err
	}
	if name == "out" { // which comes along when Terraform's command line is reused
		return fmt.Errorf("%s has no flag -out: a plan of planls's cannot be applied", flags.Name())
	}
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	return fmt.Errorf("%s has no flag -%s%s", flags.Name(), name, render.Suggestion("-", name, names))
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "planls shows what `terraform plan` would do, in your editor as you type, and here.\n"+
		"It never applies, locks or writes state.\n\nUsage: planls COMMAND [flags] [arguments]\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-20s %s\n", c.name+" "+c.operands, c.summary)
	}
	fmt.Fprint(w, "\nRun `planls COMMAND -h` for a command's flags.\n")
}

func (c command) printHelp(w io.Writer, flags *flag.FlagSet) {
	var list strings.Builder
	flags.VisitAll(func(f *flag.Flag) {
		name := "-" + f.Name
		value, usage := flag.UnquoteUsage(f)
		if value != "" {
			name += "=" + value
		}
		fmt.Fprintf(&list, "  %-20s %s\n", name, usage)
	})
	usage, heading := "planls "+c.name, ""
	if list.Len() > 0 {
		usage, heading = usage+" [flags]", "\nFlags:\n"
	}
	fmt.Fprintf(w, "Usage: %s\n\n%s\n%s%s", strings.TrimSpace(usage+" "+c.operands), c.about, heading, &list)
}
