package tgcases_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
	"planls/internal/testing/tgcases"
)

// sharedSource has two units of one module. One adds a file of its own to that, and the other a generated one.
const sharedSource = localState + `
-- modules/app/main.tf --
variable "image" { type = string }

resource "terraform_data" "server" {
  triggers_replace = var.image
}

resource "terraform_data" "disk" {}

resource "terraform_data" "queue" {}
-- live/dev/extra.tf --
locals { watched = terraform_data.server.id }
-- live/dev/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "../../modules//app"
}
inputs = { image = "new" }
-- live/prod/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "../../modules//app"
}
generate "backup" {
  path      = "backup.tf"
  if_exists = "overwrite"
  contents  = "locals { backed_up = terraform_data.disk.id }"
}
inputs = { image = "old" }
`

// save makes an edit and saves it, and returns the names of its files.
func save(t *testing.T, e *lsptest.Editor, r tgcases.Repository, edit lsptest.WorkspaceEdit) string {
	t.Helper()
	var names []string
	for _, path := range e.Apply(edit) {
		text, _ := e.Text(path)
		lab.Check(t, os.WriteFile(path, []byte(text), 0o644))
		names = append(names, strings.TrimPrefix(path, r.Dir+"/"))
		e.PlanText(path)
	}
	return strings.Join(names, " ")
}

func fixTitled(t *testing.T, e *lsptest.Editor, path, at, title string) lsptest.WorkspaceEdit {
	t.Helper()
	e.PlanText(path)
	e.Start("textDocument/prepareRename", e.At(path, at)).Response() // it waits longer for the other units
	fixes := e.Fixes(path, at)
	i := slices.IndexFunc(fixes, func(f lsptest.Fix) bool { return strings.Contains(f.Title, title) })
	if i < 0 {
		t.Fatalf("no fix %q is among %+v", title, fixes)
	}
	return fixes[i].Edit
}

func TestFixesAndRenamesInALocalSourceSpareEveryUnit(t *testing.T) {
	t.Parallel()
	r := committed(t, sharedSource)
	apply(t, r, ".")
	e, module, prod := edit(t, r.Dir, true), filepath.Join(r.Dir, "modules/app/main.tf"), filepath.Join(r.Dir, "live/prod/terragrunt.hcl")
	e.Open(module, read(t, module))
	e.PlanText(module)

	rename := func(at, name string) lsptest.Object {
		params := e.At(module, at)
		params["newName"] = name
		return params
	}
	if refusal := e.Start("textDocument/rename", rename(`"disk"`, "volume")).Response().Error; refusal == nil ||
		!strings.Contains(refusal.Message, "in prod, backup.tf refers to terraform_data.disk, but is generated") {
		t.Errorf("a rename of what a generated file refers to gives %+v", refusal)
	}
	var renamed lsptest.WorkspaceEdit
	e.Call("textDocument/rename", rename(`"server"`, "web"), &renamed)
	if files := save(t, e, r, renamed); files != "live/dev/extra.tf modules/app/main.tf" {
		t.Errorf("the rename edits %s", files)
	}

	e.Replace(module, `"queue"`, `"jobs"`)
	if files := save(t, e, r, fixTitled(t, e, module, `"jobs"`, "0 to destroy in dev and prod")); files != "modules/app/main.tf" {
		t.Errorf("the moved block is in %s", files)
	}

	e.Open(prod, read(t, prod))
	e.Replace(prod, `"old"`, `"newer"`)
	if files := save(t, e, r, fixTitled(t, e, prod, "image", `to "old"`)); files != "live/prod/terragrunt.hcl" {
		t.Errorf("the value is restored in %s", files)
	}

	for _, unit := range []string{"live/dev", "live/prod"} {
		_, printed, err := r.Plan(t.Context(), unit)
		lab.Check(t, err)
		if strings.Count(printed, "has moved to") != 2 || !strings.Contains(printed, "0 to add, 0 to change, 0 to destroy") {
			t.Errorf("in %s, Terragrunt then plans:\n%s", unit, printed)
		}
	}
}

func TestAStandInIsOfferedInTheModuleAndInTheUnit(t *testing.T) {
	t.Parallel()
	r := committed(t, `
-- live/.planls.hcl --
-- modules/app/main.tf --
data "external" "image" { program = ["find-image"] }
resource "terraform_data" "server" { input = data.external.image.result.id }
-- live/app/terragrunt.hcl --
`+localApp)
	initialise(t, r)
	e := edit(t, r.Dir, true)
	module, unit := filepath.Join(r.Dir, "modules/app/main.tf"), filepath.Join(r.Dir, "live/app/terragrunt.hcl")
	e.Open(module, read(t, module))
	fixTitled(t, e, module, `"server"`, "Write a stand-in")
	e.Open(unit, read(t, unit))
	if files := save(t, e, r, fixTitled(t, e, unit, "terraform", "Write a stand-in")); files != "live/.planls.hcl" {
		t.Errorf("the stand-in is in %s", files)
	}
	rewrite(t, r, "live/.planls.hcl", "  # Uncomment", "  result = { id = \"ami-1\" }\n  # Uncomment")
	mustSay(t, r, "plan -format=clear live/app", 0, "ami-1")
}
