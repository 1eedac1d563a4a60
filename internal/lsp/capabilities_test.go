package lsp_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

const oneApplied = `{"version": 4, "resources": [{"mode": "managed", "type": "terraform_data", "name": "a_b",
	"provider": "provider[\"terraform.io/builtin/terraform\"]",
	"instances": [{"attributes": {"id": "1", "triggers_replace": {"type": "string", "value": "old"}}}]}]}`

func TestAClientGetsOnlyWhatItSupports(t *testing.T) {
	t.Parallel()
	const text = "resource \"terraform_data\" \"a_b\" { triggers_replace = local.v }\nlocals { v = \"new\" }\n"
	const markdown, literal, versioned = `"kind":"markdown","value":"**`, `"kind":"quickfix"`, `"version":7},"edits":[{"range"`
	for _, c := range []struct {
		capabilities string
		want, never  []string
	}{
		{
			`{}`,
			[]string{`"renameProvider":true`, `"kind":"plaintext","value":"-/+ replace terraform_data.a_b`, `"changes":{`, `"command":"planls.verify"`},
			[]string{"```", literal, `"kind":"source"`, `"edit":`, "relatedInformation", "documentChanges", "/refresh", "rogress", "planls/status"},
		},
		{ // Lua sends an empty table as a list
			`{"window": [], "textDocument": {"hover": {"contentFormat": ["plaintext", "markdown"]}, "codeAction": {"codeActionLiteralSupport": {}}}}`,
			[]string{`"kind":"plaintext"`, literal},
			[]string{"isPreferred"},
		},
		{
			`{"workspace": {"workspaceEdit": {"documentChanges": true}}, "textDocument": {
				"hover": {"contentFormat": ["markdown", "plaintext"]}, "rename": {"prepareSupport": true}, "publishDiagnostics": {"relatedInformation": true},
				"codeAction": {"codeActionLiteralSupport": {}, "isPreferredSupport": true}}}`,
			[]string{`"renameProvider":{"prepareProvider":true}`, markdown, literal, "isPreferred", "relatedInformation", versioned},
			[]string{`"changes":{`},
		},
	} {
		dir := newRoot(t, text)
		lab.Check(t, lab.WriteFiles(dir, map[string]string{"terraform.tfstate": oneApplied}))
		conn, path := serve(t).connect(t), filepath.Join(dir, "main.tf")
		conn.Call("initialize", object{"capabilities": json.RawMessage(c.capabilities), "initializationOptions": object{"trusted": true}}, nil)
		conn.Notify("textDocument/didOpen", object{"textDocument": object{"uri": lsptest.URI(path), "text": text, "version": 7}})
		params, name := lsptest.Document(path), lsptest.Position{Character: 28}
		params["position"], params["range"], params["newName"] = name, lsptest.Range{Start: name, End: name}, "c"
		for _, method := range []string{"hover", "codeAction", "rename"} {
			conn.Call("workspace/executeCommand", lsptest.Command{Command: "planls.planText", Arguments: []any{lsptest.URI(path)}}, nil)
			conn.Call("textDocument/"+method, params, nil)
		}
		var said string
		for _, m := range conn.Received() {
			said += m.Method + string(m.Params) + string(m.Result) + "\n"
		}
		for _, part := range c.want {
			if !strings.Contains(said, part) {
				t.Errorf("a client with %s was not sent %s:\n%s", c.capabilities, part, said)
			}
		}
		for _, part := range c.never {
			if strings.Contains(said, part) {
				t.Errorf("a client with %s was sent %s:\n%s", c.capabilities, part, said)
			}
		}
	}
}

func TestARenameThatIsNotMadeIsAnError(t *testing.T) {
	t.Parallel()
	editor, path := editing(t, oneBlock)
	params := lsptest.Document(filepath.Join(filepath.Dir(path), "unopened.tf"))
	params["position"], params["newName"] = lsptest.Position{}, "b"
	editor.Call("textDocument/prepareRename", params, nil)
	refuses(t, editor.Conn, "textDocument/rename", params, requestFailed)
}

func TestAnErrorHoldsNoLink(t *testing.T) {
	t.Parallel()
	editor, path := editing(t, oneBlock)
	failure := editor.Start("workspace/executeCommand", loadPlan(path, "[click](command:quit)")).Response().Error
	if failure == nil || failure.Code != requestFailed || !strings.Contains(failure.Message, "[click] (command:quit)") {
		t.Errorf("got %+v", failure)
	}
}
