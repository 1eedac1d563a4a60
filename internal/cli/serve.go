package cli

import (
	"context"
	"errors"
	"flag"
	"strings"

	"planls/internal/lsp"
	"planls/internal/workspace"
)

var serveCommand = command{
	name:    "serve",
	summary: "run the language server",
	about:   "Runs the language server on standard input and output. An editor starts this for you.",
	define: func(flags *flag.FlagSet, p Process) action {
		flags.Bool("stdio", true, "accepted because editors pass it; there is no other transport")
		return func(ctx context.Context, _ []string) error {
			ending := make(chan struct{})
			opts := lsp.Options{Env: p.Env, Log: p.Stderr, Version: version(), Doctor: p.doctorText, Ending: ending}
			return patiently(ending, func() error { return lsp.Serve(ctx, p.Stdin, p.Stdout, opts) })
		}
	},
}

// doctorText returns all that the doctor command would print, for an editor to show.
func (p Process) doctorText(ctx context.Context, root workspace.FolderOptions) (string, error) {
	var text strings.Builder
	p.Stdout, p.Stderr = &text, &text
	if err := doctor(ctx, p, root); err != nil && !errors.Is(err, exitFailed) {
		return "", err
	}
	return text.String(), nil
}
