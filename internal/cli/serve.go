package cli

import (
	"context"
	"flag"

	"planls/internal/lsp"
)

var serveCommand = command{
	name:    "serve",
	summary: "run the language server",
	about:   "Runs the language server on standard input and output. An editor starts this for you.",
	define: func(flags *flag.FlagSet, p Process) action {
		flags.Bool("stdio", true, "accepted because editors pass it; there is no other transport")
		return func(ctx context.Context, _ []string) error {
			ending := make(chan struct{})
			opts := lsp.Options{Env: p.Env, Log: p.Stderr, Version: version(), Ending: ending}
			return withGracePeriod(ending, func() error { return lsp.Serve(ctx, p.Stdin, p.Stdout, opts) })
		}
	},
}
