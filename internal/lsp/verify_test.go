package lsp_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func verifyCommand(path string) lsptest.Command {
	return lsptest.Command{Command: "planls.verify", Arguments: []any{lsptest.URI(path)}}
}

func TestVerifyShowsDriftAndItsAge(t *testing.T) {
	const text = "resource \"local_file\" \"motd\" {\n  filename = \"motd.txt\"\n  content  = \"hello\"\n}\n"
	dir := folder(t, map[string]string{"main.tf": text}, ".")
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
	lab.Check(t, os.Remove(filepath.Join(dir, "motd.txt")))
	editor := lsptest.Initialize(serveIn(t, lab.EnvWithCLIs).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	path := filepath.Join(dir, "main.tf")
	editor.Open(path, text)
	planHolds(t, editor, path, "No changes")

	var summary string
	editor.Call("workspace/executeCommand", verifyCommand(path), &summary)
	if summary != "1 object has changed outside Terraform. Terraform and planls agree." {
		t.Errorf("summary = %q", summary)
	}
	if shown := editor.Diagnostics()[lsptest.URI(path)]; len(shown) != 1 || !strings.Contains(shown[0].Message, "local_file.motd has been deleted") {
		t.Errorf("diagnostics = %+v", shown)
	}
	planHolds(t, editor, path, "local_file.motd will be created")
	var why struct{ Text string }
	editor.Call("workspace/executeCommand", lsptest.Command{Command: "planls.why", Arguments: []any{lsptest.URI(path), "local_file.motd"}}, &why)
	if !strings.Contains(why.Text, "is created: it did not exist at the last verify") { // state still has it
		t.Errorf("why = %q", why.Text)
	}
	if lenses := fmt.Sprint(editor.Lenses(path)); !strings.Contains(lenses, "verified under 1 min ago") {
		t.Errorf("lenses = %s", lenses)
	}
}

func TestVerifyIsCancelledThroughItsProgress(t *testing.T) {
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(stuck.Close)
	text := fmt.Sprintf("terraform {\n  backend \"http\" { address = %q }\n}\n", stuck.URL)
	dir := folder(t, map[string]string{
		"main.tf":                      text,
		".terraform/terraform.tfstate": fmt.Sprintf(`{"backend": {"type": "http", "config": {"address": %q}}}`, stuck.URL),
	})
	editor := lsptest.Initialize(serveIn(t, lab.EnvWithCLIs).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	path := filepath.Join(dir, "main.tf")
	editor.Open(path, text)

	pending := editor.Start("workspace/executeCommand", verifyCommand(path))
	var progress struct{ Token string }
	editor.Decode(editor.Await("a report", 0, func(m lsptest.Message) bool {
		return m.Method == "$/progress" && bytes.Contains(m.Params, []byte("Reading the state")) && bytes.Contains(m.Params, []byte(`"cancellable":true`))
	}).Params, &progress)
	editor.Notify("window/workDoneProgress/cancel", lsptest.Object{"token": progress.Token})
	if response := pending.Response(); string(response.Result) != `"The verify was cancelled."` {
		t.Errorf("result %s, error %+v", response.Result, response.Error)
	}
	editor.Await("the end of the progress", 0, func(m lsptest.Message) bool {
		return m.Method == "$/progress" && bytes.Contains(m.Params, []byte(progress.Token)) && bytes.Contains(m.Params, []byte(`"end"`))
	})
}

func TestVerifyAsksBeforeARemoteRun(t *testing.T) {
	const text = "terraform {\n  cloud { organization = \"o\" }\n}\n"
	dir := folder(t, map[string]string{"main.tf": text, ".terraform/terraform.tfstate": `{"backend": {"type": "cloud", "config": {"organization": "o"}}}`})
	editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	path := filepath.Join(dir, "main.tf")
	editor.Open(path, text)

	var summary string
	editor.Call("workspace/executeCommand", verifyCommand(path), &summary) // this editor dismisses every question
	if summary != "The verify was cancelled." {
		t.Errorf("summary = %q", summary)
	}
	editor.Await("the question", 0, func(m lsptest.Message) bool {
		return m.Method == "window/showMessageRequest" && bytes.Contains(m.Params, []byte("may start a run on the server"))
	})
}
