package tgcases_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planls/internal/testing/lab"
	"planls/internal/testing/tgcases"
)

// oneValue is a repository whose unit is still to be written, after its include.
const oneValue = localState + `
-- .gitignore --
.terragrunt-cache
-- modules/app/main.tf --
variable "v" { default = "none" }
resource "terraform_data" "server" { input = var.v }
-- modules/reader/main.tf --
variable "v" {}
resource "terraform_data" "server" { input = file(var.v) }
-- data/a.txt --
first
-- data/a.tfvars --
v = "first"
-- env.hcl --
locals { v = "outer" }
-- live/env.hcl --
locals { v = "inner" }
-- live/app/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
`

const (
	localApp = "terraform {\n  source = \"../../modules//app\"\n}\n"
	// topByCommand was usual before there was get_repo_root.
	topByCommand = `${run_cmd("--terragrunt-quiet", "git", "rev-parse", "--show-toplevel")}`
	// keyByCommand is a backend that cannot be known from the files alone.
	keyByCommand = "remote_state {\n  backend = \"local\"\n  generate = { path = \"backend.tf\", if_exists = \"overwrite\" }\n" +
		"  config = { path = \"${run_cmd(\"pwd\")}/first.tfstate\" }\n}\n"
)

func pinned(module string) string {
	return fmt.Sprintf("terraform {\n  source = \"git::file://${get_repo_root()}//modules/%s?ref=before\"\n}\n", module)
}

func withVarFile(kind string) string {
	return "terraform {\n  source = \"../../modules//app\"\n  extra_arguments \"vars\" {\n    commands = [\"plan\"]\n    " +
		kind + "_var_files = [\"${get_repo_root()}/data/a.tfvars\"]\n  }\n}\n"
}

func generating(name, contents string) string {
	return fmt.Sprintf("generate \"one\" {\n  path = %q\n  if_exists = \"overwrite\"\n  contents = %q\n}\n", name, contents)
}

func affected(t *testing.T, r tgcases.Repository) (ids []string) {
	t.Helper()
	for _, u := range decode[struct{ Units []struct{ ID string } }](t, succeed(t, r, "plan", "-json", "-affected")).Units {
		ids = append(ids, u.ID)
	}
	return ids
}

func initialise(t *testing.T, r tgcases.Repository) {
	t.Helper()
	_, _, err := r.Terragrunt(t.Context(), "live/app", "init")
	lab.Check(t, err)
}

func TestEveryWayToReadAFileAffectsTheUnit(t *testing.T) {
	t.Parallel()
	input := func(expression string) string { return localApp + "inputs = { v = " + expression + " }\n" }
	const otherModule = "variable \"v\" { default = 0 }\nresource \"terraform_data\" \"other\" {}\n"
	// A file with no text is deleted.
	for name, c := range map[string]struct{ unit, file, text string }{
		"a nearer file is deleted":   {input(`read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.v`), "live/env.hcl", ""},
		"a listed file is deleted":   {input(`join(",", fileset("../../data", "*.txt"))`), "data/a.txt", ""},
		"a listed file is added":     {input(`join(",", fileset("../../data", "*.txt"))`), "data/b.txt", "new"},
		"a sought file is added":     {input(`fileexists("../../data/flag")`), "data/flag", "new"},
		"a command names the file":   {input(`run_cmd("sh", "-c", "cat ../../data/a.txt")`), "data/a.txt", "second"},
		"a command finds the file":   {input(`file("` + topByCommand + `/data/a.txt")`), "data/a.txt", "second"},
		"a var file is deleted":      {withVarFile("optional"), "data/a.tfvars", ""},
		"the backend is not known":   {withVarFile("required") + keyByCommand, "data/a.tfvars", `v = "second"`},
		"a command finds the source": {"terraform {\n  source = \"" + topByCommand + "/modules//app\"\n}\n", "modules/app/main.tf", otherModule},
		"a generated file calls it": {
			generating("main.tf", `module "m" { source = "../../../../../modules/app" }`), "modules/app/main.tf", otherModule,
		},
		"a download is given it": {pinned("reader") + `inputs = { v = "${get_repo_root()}/data/a.txt" }`, "data/a.txt", "second"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := committed(t, oneValue+c.unit)
			if strings.Contains(c.unit, "git::") {
				initialise(t, r)
			}
			if c.text == "" {
				lab.Check(t, os.Remove(filepath.Join(r.Dir, c.file)))
			} else {
				lab.Check(t, lab.WriteFiles(r.Dir, map[string]string{c.file: c.text}))
			}
			if got := affected(t, r); !slices.Equal(got, []string{"live/app"}) {
				t.Errorf("the affected units are %q", got)
			}
		})
	}
}

func TestAStateThatACommandLocatesIsComparedWithTheBases(t *testing.T) {
	t.Parallel()
	r := committed(t, oneValue+localApp+keyByCommand)
	rewrite(t, r, "live/app/terragrunt.hcl", "terraform {", "# This changes nothing.\nterraform {")
	if got := affected(t, r); got != nil {
		t.Errorf("a comment affects %q", got)
	}
	rewrite(t, r, "live/app/terragrunt.hcl", "first.tfstate", "second.tfstate")
	if got := affected(t, r); len(got) != 1 {
		t.Errorf("another state affects %q", got)
	}
}

func TestWhatIsGeneratedIntoADownloadIsNotItsSource(t *testing.T) {
	t.Parallel()
	r := committed(t, oneValue+pinned("app"))
	block := generating("extra.tf", `resource "terraform_data" "extra" {}`)
	rewrite(t, r, "live/app/terragrunt.hcl", "terraform {", block+"terraform {")
	initialise(t, r)
	if got := affected(t, r); len(got) != 1 {
		t.Errorf("a new generate block affects %q", got)
	}
	rewrite(t, r, "live/app/terragrunt.hcl", block, "")
	mustSay(t, r, "plan -format=clear live/app", 0, "terraform_data.extra", "extra.tf is still in Terragrunt's cache")
	_, remedy, _ := strings.Cut(succeed(t, r, "plan", "-format=clear", "live/app"), "Delete ")
	leftover, _, _ := strings.Cut(remedy, " ")
	lab.Check(t, os.Remove(filepath.Join(r.Dir, "live/app", leftover)))
	if shown := succeed(t, r, "plan", "-format=clear", "live/app"); strings.Contains(shown, "extra") {
		t.Errorf("after the remedy, the plan is:\n%s", shown)
	}
}

// Nothing has been applied, so the server is pending on the base.
func TestAnEditOfASharedFileLeavesPendingChangesPending(t *testing.T) {
	t.Parallel()
	r := committed(t, oneValue+localApp+`inputs = { v = read_terragrunt_config("../env.hcl").locals.v }`)
	rewrite(t, r, "live/root.hcl", "remote_state", "# This changes nothing.\nremote_state")
	rewrite(t, r, "live/env.hcl", "locals", "# Nor does this.\nlocals")
	mustSay(t, r, "plan -affected -format=clear -fail-on=create", 0, "No units")

	const region = "terraform {\n  extra_arguments \"region\" {\n    commands = [\"plan\"]\n    env_vars = { AWS_REGION = \"x\" }\n  }\n}\n"
	for _, edit := range [][3]string{
		{"live/env.hcl", "inner", "other"},
		{"live/root.hcl", "unit.tfstate", "other.tfstate"},
		{"live/root.hcl", "# This", region + "# This"},
	} {
		rewrite(t, r, edit[0], edit[1], edit[2])
		if got := affected(t, r); len(got) != 1 {
			t.Errorf("%q affects %q", edit, got)
		}
		rewrite(t, r, edit[0], edit[2], edit[1])
	}
}

func TestAUnitThatIsTakenOutOfAStackIsReported(t *testing.T) {
	t.Parallel()
	block := func(name string) string {
		return fmt.Sprintf("unit %[1]q {\n  source = \"../units/app\"\n  path = %[1]q\n  values = { v = 1 }\n}\n", name)
	}
	r := committed(t, "-- units/app/main.tf --\nvariable \"v\" {}\n-- units/app/terragrunt.hcl --\ninputs = { v = values.v }\n"+
		"-- live/terragrunt.stack.hcl --\n"+block("kept")+block("gone"))
	rewrite(t, r, "live/terragrunt.stack.hcl", block("gone"), "")
	if shown := succeed(t, r, "plan", "-affected"); !strings.Contains(shown, "stack/gone is gone") || strings.Contains(shown, "kept is gone") {
		t.Errorf("the plan is:\n%s", shown)
	}
}
