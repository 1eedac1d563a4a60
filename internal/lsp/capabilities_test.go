package lsp_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"planls/internal/lsp/lsptest"
)

func TestAClientGetsOnlyWhatItSupports(t *testing.T) {
	t.Parallel()
	const text = `resource "terraform_data" "a" {}`
	for _, c := range []struct{ capabilities, rename, hover string }{
		{`{"hover": {"contentFormat": ["plaintext"]}}`, "true", "plaintext"},
		{`{"hover": {"contentFormat": ["plaintext", "markdown"]}, "rename": {"prepareSupport": true}}`, `{"prepareProvider":true}`, "markdown"},
	} {
		conn, path := serve(t).connect(t), filepath.Join(newRoot(t, text), "main.tf")
		var server struct {
			Capabilities struct{ RenameProvider json.RawMessage }
		}
		conn.Call("initialize", lsptest.Object{"capabilities": lsptest.Object{"textDocument": json.RawMessage(c.capabilities)}}, &server)
		conn.Notify("textDocument/didOpen", lsptest.Object{"textDocument": lsptest.Object{"uri": lsptest.URI(path), "text": text}})
		conn.Call("workspace/executeCommand", lsptest.Command{Command: "planls.why", Arguments: []any{lsptest.URI(path), ""}}, nil) // it waits for the plan
		params := lsptest.Document(path)
		params["position"] = lsptest.Position{Character: 12}
		var hover struct{ Contents struct{ Kind string } }
		conn.Call("textDocument/hover", params, &hover)
		if got := string(server.Capabilities.RenameProvider); got != c.rename || hover.Contents.Kind != c.hover {
			t.Errorf("%s: renameProvider is %s, and a hover is %q", c.capabilities, got, hover.Contents.Kind)
		}
	}
}
