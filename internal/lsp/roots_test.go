package lsp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

func TestTheURIOfARootNeverLeadsToAnother(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"main.tf": `resource "terraform_data" "outer" {}`, "terraform.tfstate": stateOf(""),
		"inner/main.tf": `resource "terraform_data" "inner" {}`, "inner/terraform.tfstate": stateOf(""),
	}
	b := openBranch(t, files, "main.tf")
	inner := filepath.Join(b.dir, "inner")
	b.PlanText(b.path)
	if answer := b.Start("planls/markdown", lsptest.Object{"uri": lsptest.URI(inner)}).Response(); answer.Error == nil {
		t.Errorf("a root that is not open has the plan of another: %s", answer.Result)
	}
	b.Open(filepath.Join(inner, "main.tf"), files["inner/main.tf"])
	if text := b.PlanText(inner); !strings.Contains(text, "terraform_data.inner") {
		t.Errorf("the plan of the inner root:\n%s", text)
	}
}

func TestTheDoctorReadsTheSettingsThatTheEditorDoes(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		".planls.hcl":  "environment \"above\" {\n  workspace = \"default\"\n}\n",
		"root/main.tf": `resource "terraform_data" "a" {}`, "root/terraform.tfstate": stateOf(""),
	}
	dir := folder(t, files)
	lab.Commit(t, dir)
	root := filepath.Join(dir, "root")
	path := filepath.Join(root, "main.tf")
	// Settings can name a program, and only the root is trusted.
	editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: root})
	editor.Open(path, files["root/main.tf"])
	editor.PlanText(path)
	editor.Call("workspace/executeCommand", lsptest.Command{Command: "planls.trust", Arguments: []any{lsptest.URI(path)}}, nil)
	editor.PlanText(path)
	var report string
	editor.Call("planls/doctor", lsptest.Object{"uri": lsptest.URI(path)}, &report)
	if !strings.Contains(report, "trusted, as part of "+root) || strings.Contains(report, "above") {
		t.Errorf("the report:\n%s", report)
	}
}

func TestTheWholePlanSaysThatAnUpstreamIsBroken(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"net/main.tf": `output "id" { value = var.nope }`, "net/terraform.tfstate": stateOf(`"id": {"value": "one", "type": "string"}`),
		"app/terraform.tfstate": stateOf(""),
		"app/main.tf": `data "terraform_remote_state" "net" {
			backend = "local"
			config  = { path = "../net/terraform.tfstate" }
		}`,
	}
	b := openBranch(t, files, "app/main.tf")
	b.Open(filepath.Join(b.dir, "net/main.tf"), files["net/main.tf"])
	b.PlanText(b.path)
	var document struct{ Text string }
	var markdown string
	b.Call("planls/document", lsptest.Object{"uri": lsptest.URI(b.path)}, &document)
	b.Call("planls/markdown", lsptest.Object{"uri": lsptest.URI(b.path)}, &markdown)
	for _, text := range []string{document.Text, markdown} {
		if !strings.Contains(text, "reads from net, which has errors") {
			t.Errorf("a plan that seems whole:\n%s", text)
		}
	}
}

func TestTheCascadeOfAVarFileOutlivesItsBuffer(t *testing.T) {
	t.Parallel()
	state := stateOf("", "db", `, "triggers_replace": {"value": "one", "type": "string"}`)
	files := map[string]string{
		"main.tf":    "variable \"v\" {}\n" + `resource "terraform_data" "db" { triggers_replace = var.v }`,
		"dev.tfvars": `v = "one"`, "terraform.tfstate.d/dev/terraform.tfstate": state,
		"prod.tfvars": `v = "one"`, "terraform.tfstate.d/prod/terraform.tfstate": state,
	}
	b := openBranch(t, files, "prod.tfvars")
	b.Replace(b.path, "one", "two")
	lab.Check(t, lab.WriteFiles(b.dir, map[string]string{"prod.tfvars": `v = "two"`}))
	b.PlanText(b.path)
	first, main := whyAt(b.Editor, b.path, "v ="), filepath.Join(b.dir, "main.tf")
	b.Open(main, files["main.tf"])
	b.Close(b.path)
	b.PlanText(main)
	var again explanation
	b.Call("workspace/executeCommand", lsptest.Command{Command: "planls.why", Arguments: []any{lsptest.URI(b.dir) + "#prod", first.Subject}}, &again)
	if len(again.Cascade.Nodes) != 2 || !strings.Contains(again.Text, "prod.tfvars:1") {
		t.Errorf("%q now gives %+v", first.Subject, again)
	}
}
