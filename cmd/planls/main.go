// Command planls shows what `terraform plan` would do, in an editor as you type and in a terminal.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"planls/internal/cli"
)

func main() {
	dir, err := os.Getwd()
	if err != nil {
		fmt.Fprintln(os.Stderr, "planls:", err)
		os.Exit(1)
	}
	// A plan that is made once keeps most of what it allocates, so collecting as often as a server does is wasted.
	if len(os.Args) > 1 && os.Args[1] == "plan" && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(250)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	// A closed pipe must be an error like any other, so that providers are still ended.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Process{Dir: dir, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}))
}
