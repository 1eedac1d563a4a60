// Package mcptest is an agent for tests, on the official Go client.
package mcptest

import (
	"context"
	"io"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Arguments are those of a tool.
type Arguments = map[string]any

// An Agent calls the tools of one server.
type Agent struct {
	t       testing.TB
	session *sdk.ClientSession
}

// Start runs a server until the test ends. It is to return once its input is closed.
func Start(t testing.TB, serve func(in io.Reader, out io.Writer)) *Agent {
	t.Helper()
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		serve(serverIn, serverOut)
		_ = serverOut.Close() // a pipe's never fails
	}()
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	session, err := client.Connect(context.Background(), &sdk.IOTransport{Reader: out, Writer: in}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = session.Close() // the server's end is what counts
		<-ended
	})
	return &Agent{t, session}
}

// Call returns the JSON of an answer, or the text of a refusal.
func (a *Agent) Call(tool string, arguments Arguments) (text string, refused bool) {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		a.t.Fatalf("%s %v: %v", tool, arguments, err)
	}
	for _, content := range result.Content {
		if part, isText := content.(*sdk.TextContent); isText {
			text += part.Text
		}
	}
	return text, result.IsError
}
