package lsp_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

func TestTypingANewBlockRaisesNoAlarmUntilItIsSaved(t *testing.T) {
	t.Parallel()
	const start = "resource \"terraform_data\" \"main\" {}\n"
	dir := folder(t, map[string]string{"main.tf": start, "terraform.tfstate": stateOf("", "main", "")})
	editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true, Status: true})
	path := filepath.Join(dir, "main.tf")
	editor.Open(path, start)
	typed := start
	keys := []string{"resource", ` "terraform_data" "b" {`, "\n  count = 2\n  input = terraform_data", ".main", ".i", "\n}\n"}
	for _, next := range keys {
		editor.Replace(path, typed, typed+next)
		typed += next
		editor.PlanText(path)
	}
	if shown := editor.Diagnostics()[lsptest.URI(path)]; len(shown) != 1 || !strings.HasPrefix(shown[0].Message, "Unsupported attribute") {
		t.Errorf("diagnostics = %+v", shown)
	}
	awaitSummary(editor, "has errors")
	isAlarm := func(m lsptest.Message) bool {
		var status struct{ Roots []unitsStatus }
		return m.Method == "planls/status" && json.Unmarshal(m.Params, &status) == nil &&
			len(status.Roots) > 0 && status.Roots[0].Level == "error"
	}
	for _, m := range editor.Received() {
		if isAlarm(m) {
			t.Fatalf("an alarm while typing: %s", m.Params)
		}
	}
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": typed}))
	editor.Notify("textDocument/didSave", lsptest.Document(path))
	editor.Await("an alarm after saving", 0, isAlarm)
}

func TestTheSubjectOfACascadeOutlivesItsPlaceAndItsBuffer(t *testing.T) {
	t.Parallel()
	const trigger = `, "triggers_replace": {"value": "one", "type": "string"}`
	files := map[string]string{
		"locals.tf":         "locals {\n  a = \"one\"\n  b = 1\n}\n",
		"main.tf":           `resource "terraform_data" "db" { triggers_replace = local.a }`,
		"terraform.tfstate": stateOf("", "db", trigger),
	}
	b := openBranch(t, files, "locals.tf")
	b.Replace(b.path, "one", "two")
	main := filepath.Join(b.dir, "main.tf")
	b.Open(main, files["main.tf"])
	input, block := whyAt(b.Editor, b.path, "a ="), whyAt(b.Editor, main, `"db"`)

	lab.Check(t, lab.WriteFiles(b.dir, map[string]string{"locals.tf": "locals {\n  b = 1\n\n  a = \"two\"\n}\n"}))
	b.Close(b.path)
	b.PlanText(main)
	for _, first := range []explanation{input, block} {
		if again := why(b.Editor, b.dir, first.Subject); len(again.Cascade.Nodes) != 2 || !strings.Contains(again.Text, "locals.tf:4") {
			t.Errorf("%q now gives %+v", first.Subject, again)
		}
	}
}
