// Package mcp is the server for coding agents: it offers what a query.Session answers as tools of the
// Model Context Protocol. It evaluates nothing, and no tool writes.
package mcp

import (
	"context"
	"errors"
	"io"
	"log/slog"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"planls/internal/query"
	"planls/internal/sys/bug"
	"planls/internal/sys/environ"
)

// Options are what a server takes from its process.
type Options struct {
	// Dir holds the units that it answers about.
	Dir     string
	Env     environ.Env
	Log     *slog.Logger
	Version string
}

const instructions = `planls says what "terraform plan" would do, in milliseconds, and never applies anything.
Call plan after each edit of Terraform, OpenTofu or Terragrunt files. If it destroys or replaces what you did not mean to,
call why for the cause and fixes for a way around it. Pending changes were there before your work; leave them alone.
Tell the user of each destroy or replacement that remains, and of what is assumed or not planned.
Paths and unit ids start from `

// Serve speaks the protocol until the client hangs up or ctx ends. All the processes that it started have ended by then.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	t := tools{query.NewSession(opts.Dir, opts.Env, opts.Log)}
	defer t.session.Close()
	server := sdk.NewServer(
		&sdk.Implementation{Name: "planls", Version: opts.Version},
		&sdk.ServerOptions{Instructions: instructions + t.session.Top(), Capabilities: &sdk.ServerCapabilities{}},
	)
	add(server, "units", unitsDescription, t.units)
	add(server, "plan", planDescription, t.plan)
	add(server, "why", whyDescription, t.why)
	add(server, "fixes", fixesDescription, t.fixes)

	err := server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}})
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// add makes a tool whose schemas are those of its types. A bug in it fails one call.
func add[In, Out any](server *sdk.Server, name, description string, answer func(context.Context, In) (Out, error)) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := bug.Try(func() (Out, error) { return answer(ctx, in) })
		return nil, out, err
	})
}

// unclosed keeps the transport from closing a stream that is the caller's.
type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
