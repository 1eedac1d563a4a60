package cli

import (
	"context"
	"flag"
	"log/slog"

	"planls/internal/mcp"
)

var mcpCommand = command{
	name: "mcp", operands: "[DIR]", maxOperands: 1,
	summary: "run the server for coding agents",
	about: `Runs a server of the Model Context Protocol on standard input and output, for the units at or below DIR
or the working folder. An agent starts this for you. Its tools write nothing, and plan only in a trusted folder.`,
	define: func(_ *flag.FlagSet, p Process) action {
		return func(ctx context.Context, operands []string) error {
			dir, err := p.folder(operands)
			if err != nil {
				return err
			}
			log := slog.New(slog.NewTextHandler(p.Stderr, nil))
			return mcp.Serve(ctx, p.Stdin, p.Stdout, mcp.Options{Dir: dir, Env: p.Env, Log: log, Version: version()})
		}
	},
}
