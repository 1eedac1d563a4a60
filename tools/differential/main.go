// Command differential compares planls with the real CLIs on cases, written or generated.
// docs/testing.md shows how to use it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const usage = `Usage: go run ./tools/differential COMMAND

  record CASE...
        Record each case's answer from the real CLI.
  copy -release=X.Y.Z [-cli=tofu] CASES DIR
        Record another release's answer to each of one CLI's cases into DIR, skipping those already there.
  generate [-terraform=N] [-tofu=N] [-from=SEED] [-nested] [-release=X.Y.Z] DIR
        Record N seeds for each CLI into DIR/terraform and DIR/tofu, skipping those already there.
        With -nested, every case has a module within a module.
  compare [-v] [-level=actions|values|text] [-planls=PATH] CASE_OR_DIR...
        Run planls on recorded cases, and group those that differ.
  shrink [-planls=PATH] [-match=REGEXP] CASE SMALL_CASE
        Remove what a differing case can do without, and write the rest.
`

func main() {
	commands := map[string]func(context.Context, *flag.FlagSet) error{
		"record": record, "copy": recordCopies, "generate": recordSeeds, "compare": compare, "shrink": shrink,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		exitWithUsage()
	}
	flags := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	flags.Usage = exitWithUsage
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := commands[os.Args[1]](ctx, flags)
	err = errors.Join(err, context.Cause(ctx))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func exitWithUsage() {
	fmt.Fprint(os.Stderr, usage)
	os.Exit(2)
}

// parse returns a command's arguments, of which there must be at least one.
func parse(flags *flag.FlagSet) []string {
	if flags.Parse(os.Args[2:]) != nil || flags.NArg() == 0 {
		exitWithUsage()
	}
	return flags.Args()
}
