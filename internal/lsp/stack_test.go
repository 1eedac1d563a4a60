package lsp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/editors"
)

const slowStack = `required_providers {
  framework = { source = "planls/framework", version = "1.0.0" }
}
provider "framework" "this" {}
variable "mode" { type = string }
component "first" {
  source    = "./m"
  inputs    = { mode = "quick" }
  providers = { framework = provider.framework.this }
}
component "second" {
  source     = "./m"
  inputs     = { mode = var.mode }
  providers  = { framework = provider.framework.this }
  depends_on = [component.first]
}
`

const slowModule = `terraform {
  required_providers {
    framework = { source = "planls/framework" }
  }
}
variable "mode" { type = string }
resource "framework_fault" "this" { mode = var.mode }
`

// In the mode "block", the provider answers only a cancellation.
func editingDeployments(t *testing.T, text string) (editor *lsptest.Editor, path string) {
	t.Parallel()
	dir := folder(t, map[string]string{"main.tfcomponent.hcl": slowStack, "m/main.tf": slowModule, "all.tfdeploy.hcl": text}, ".")
	editor, path = lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true}), filepath.Join(dir, "all.tfdeploy.hcl")
	editor.Open(path, text)
	return editor, path
}

func TestProgressNamesTheComponent(t *testing.T) {
	editor, path := editingDeployments(t, `deployment "dev" { inputs = { mode = "block" } }`)
	await := func(since int, text string) {
		editor.Await(text, since, func(m lsptest.Message) bool {
			return m.Method == "$/progress" && strings.Contains(string(m.Params), text)
		})
	}
	await(0, "Making the first plan: component.second (1 done)")
	editor.Replace(path, "block", "quick")
	editor.PlanText(path)

	since := len(editor.Received())
	editor.Replace(path, "quick", "block")
	await(since, `"Planning: component.second"`)
}

func TestASlowDeploymentDoesNotHoldUpTheShownOne(t *testing.T) {
	editor, path := editingDeployments(t, "deployment \"dev\" { inputs = { mode = \"a\" } }\ndeployment \"prod\" { inputs = { mode = \"b\" } }\n")
	editor.PlanText(path)
	editor.Replace(path, `"b"`, `"block"`)
	hints := editor.Hints(path)
	for len(hints) > 0 && hints[0].Data.Certainty == "stale" {
		hints = editor.Hints(path)
	}
	if len(hints) != 2 || hints[0].Label != "? +2 · no state · selected" || hints[1].Label != "? +2 · no state (stale)" {
		t.Errorf("got %+v", hints)
	}
}

func TestRenamingInAStack(t *testing.T) {
	t.Parallel()
	dir := editors.Stack(t)
	editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	rename := func(name, text string) lsptest.Message {
		path := filepath.Join(dir, name)
		if _, open := editor.Text(path); !open {
			editor.Open(path, read(t, path))
		}
		params := editor.At(path, text)
		params["newName"] = "renamed"
		return editor.Start("textDocument/rename", params).Response()
	}
	if got := rename("app/main.tf", `server" {`); !strings.Contains(string(got.Result), "from = terraform_data.server") {
		t.Errorf("a resource got no moved block: %s %v", got.Result, got.Error)
	}
	// A stack has no moved block, so a component's new name would destroy it.
	for _, at := range [][2]string{{"main.tfcomponent.hcl", `app" {`}, {"main.tfcomponent.hcl", "app.servers"}, {"deployments.tfdeploy.hcl", `dev" {`}} {
		if got := rename(at[0], at[1]); got.Error == nil && string(got.Result) != "null" || got.Error != nil && strings.Contains(got.Error.Message, "nternal") {
			t.Errorf("renaming at %s gave %s %v", at[1], got.Result, got.Error)
		}
	}
}
