package lsp_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"planls/internal/lsp/lsptest"
)

func TestARenameNamesTheUnitsThatItCouldNotCheck(t *testing.T) {
	t.Parallel()
	const call, shared = `module "m" { source = "../mod" }`, `resource "terraform_data" "old" {}`
	dir := folder(t, map[string]string{
		"mod/main.tf": shared, "dev/main.tf": call, "prod/main.tf": call,
		"dev/terraform.tfstate": `{"version": 4}`, "prod/terraform.tfstate": `{"version": 4, "cut`,
	})
	editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	path := filepath.Join(dir, "mod", "main.tf")
	editor.Open(path, shared)
	params := editor.At(path, "old")
	params["newName"] = "new"
	var edit lsptest.WorkspaceEdit
	if editor.Call("textDocument/rename", params, &edit); len(edit.Changes) != 1 {
		t.Fatalf("edit = %+v", edit)
	}
	editor.Await("a warning", 0, func(m lsptest.Message) bool {
		return m.Method == "window/showMessage" && bytes.Contains(m.Params, []byte("the rename is not checked in prod,"))
	})
}
