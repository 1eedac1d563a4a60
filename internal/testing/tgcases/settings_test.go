package tgcases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/lab"
	"planls/internal/testing/tgcases"
)

// mustSay runs planls with no CLI to lean on, and looks for some texts in all that it prints.
func mustSay(t *testing.T, r tgcases.Repository, command string, wantExit int, texts ...string) {
	t.Helper()
	env := lab.Env(t, append(r.Env, "XDG_CACHE_HOME="+t.TempDir())...)
	stdout, stderr, exit := inProcess(t.Context(), r.Dir, env, strings.Fields(command))
	for _, text := range texts {
		if exit != wantExit || !strings.Contains(stdout+stderr, text) {
			t.Errorf("planls %s: want exit %d and %q, got exit %d and:\n%s%s", command, wantExit, text, exit, stdout, stderr)
		}
	}
}

const oneServer = `
-- live/app/main.tf --
variable "stage" { type = string }
resource "terraform_data" "server" { input = var.stage }
`

func TestTheBinaryIsChosenAsTerragruntDoes(t *testing.T) {
	t.Parallel()
	bin := scratch(t)
	lab.Check(t, os.WriteFile(filepath.Join(bin, "tofu"), nil, 0o755))
	for _, c := range []struct{ unit, env, want string }{
		{"", "A=", "Terraform 1."},
		{"", "PATH=" + bin, "OpenTofu 1."},
		{`terraform_binary = "/opt/terraform-1.9"`, "PATH=" + bin, "Terraform 1."},
		{`terraform_binary = "terraform"`, "TG_TF_PATH=tofu", "OpenTofu 1."},
	} {
		mustSay(t, committed(t, oneServer+"-- live/app/terragrunt.hcl --\n"+c.unit+"\n", c.env), "doctor live/app", 0, c.want)
	}
}

func TestEnvironmentsSetVariablesAndNameStates(t *testing.T) {
	t.Parallel()
	r := committed(t, oneServer+`
-- live/app/terragrunt.hcl --
inputs = { stage = get_env("STAGE") }
-- exported.json --
{"version": 4, "resources": [{"mode": "managed", "type": "terraform_data", "name": "old",
  "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"schema_version": 0, "attributes": {"id": "1"}}]}]}
-- live/app/.planls.hcl --
environment "dev" {
  env = { STAGE = "development" }
}
environment "prod" {
  state = "../../exported.json"
}
`)
	mustSay(t, r, "units", 0, "live/app@dev", "live/app@prod")
	mustSay(t, r, "plan -format=clear -env=dev live/app", 0, `"development"`)
	mustSay(t, r, "plan -format=clear -env=prod live/app", 0, "1 to destroy", "the environment variable STAGE is not set")
}

func TestBadInputCostsOnlyItsUnit(t *testing.T) {
	t.Parallel()
	r := committed(t, oneServer+`
-- live/terragrunt.hcl --
inputs = { stage = "dev" }
-- live/app/terragrunt.hcl --
include {
  path = find_in_parent_folders()
}
terraform {
  before_hook "rewrite" {
    commands = ["plan"]
    execute  = ["false"]
  }
}
dependency "new" {
  config_path  = "../remote"
  skip_outputs = true
  mock_outputs = { id = "mock" }
}
inputs = { stage = dependency.new.outputs.id }
-- live/lost/terragrunt.hcl --
include {
  path = "../absent.hcl"
}
-- live/stray/terragrunt.hcl --
include {
  path = "../other.hcl"
}
-- live/remote/terragrunt.hcl --
terraform {
  source = "tfr:///acme/vpc/aws?version=1.0.0"
}
-- live/unbacked/main.tf --
-- live/unbacked/terragrunt.hcl --
remote_state {
  backend = "local"
  config  = {}
}
-- live/app/.terragrunt-cache/a/b/main.tf --
`)
	mustSay(t, r, "plan -all -format=clear", 1, "1 to add", "mock_outputs stand in", "The hook is not run",
		"lost/terragrunt.hcl:2", "There is no file ../absent.hcl", "stray/terragrunt.hcl:2",
		"remote/terragrunt.hcl:2", "The source is not downloaded", "no block for the local")
	mustSay(t, r, "plan live", 1, "This folder is no unit")
	mustSay(t, r, "plan live/app/.terragrunt-cache/a/b", 1, "This folder is no unit")
}

func TestWhyEndsAtTheEditedLine(t *testing.T) {
	t.Parallel()
	r := committed(t, localState+"locals {\n  stage = \"dev\"\n}\ninputs = { stage = \"in-${local.stage}\" }\n"+oneServer+`
-- live/app/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
`)
	apply(t, r, ".")
	rewrite(t, r, "live/root.hcl", `"dev"`, `"prod"`)
	mustSay(t, r, "why terraform_data.server live/app", 0, "root.hcl:7")
}

func TestAnExcludedUnitIsLeftOutOfSeveral(t *testing.T) {
	t.Parallel()
	const exclude = "exclude {\n  if = true\n  actions = [\"plan\"]\n"
	const module = "resource \"terraform_data\" \"other\" {}\n"
	r := committed(t, oneServer+"-- live/app/terragrunt.hcl --\ninputs = { stage = \"dev\" }\n"+
		"-- live/off/main.tf --\n"+module+"-- live/off/terragrunt.hcl --\n"+exclude+"}\n"+
		"-- live/never/main.tf --\n"+module+"-- live/never/terragrunt.hcl --\n"+exclude+"  no_run = true\n}\n")
	mustSay(t, r, "plan -all -format=clear", 0, "\n1 to add")
	mustSay(t, r, "plan -format=clear live/off", 0, "1 to add", "The unit is excluded")
	mustSay(t, r, "plan live/never", 1, "The unit is excluded")
}

func TestWhatAffectsAUnit(t *testing.T) {
	t.Parallel()
	r := committed(t, localState+oneServer+`
-- .gitignore --
*.tfstate*
.terragrunt-cache
-- live/stage.sh --
echo dev
-- live/app/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
inputs = { stage = run_cmd("sh", "../stage.sh") }
-- modules/db/main.tf --
resource "terraform_data" "db" { input = "first" }
-- live/db/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "git::file://${get_repo_root()}//modules/db?ref=before"
}
`)
	apply(t, r, ".")
	mustSay(t, r, "plan -affected -detailed-exitcode", 0, "")

	rewrite(t, r, "live/stage.sh", "dev", "prod")
	mustSay(t, r, "plan -affected -format=clear", 0, `"dev" -> "prod"`)
	rewrite(t, r, "live/stage.sh", "prod", "dev")

	rewrite(t, r, "live/db/terragrunt.hcl", "ref=before", "ref=main")
	mustSay(t, r, "plan -affected -format=clear", 1, "The source is not downloaded")
	_, _, err := r.Terragrunt(t.Context(), "live/db", "init")
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(r.Dir, map[string]string{
		"live/db/extra.tf": `resource "terraform_data" "extra" {}`, "live/new/terragrunt.hcl": "",
		"live/new/main.tf": `resource "terraform_data" "new" {}`,
	}))
	mustSay(t, r, "plan -affected -format=clear", 0, "terraform_data.extra", "terraform_data.new")
}

func TestTerragruntsOlderVariablesStillCount(t *testing.T) {
	t.Parallel()
	r := committed(t, oneValue+localApp+"feature \"size\" { default = \"small\" }\ninputs = { v = feature.size.value }\n")
	for _, c := range []struct {
		env, want string
		exit      int
	}{
		{"TERRAGRUNT_FEATURE=size=large", `"large"`, 0},
		{"TERRAGRUNT_SOURCE=../../modules//absent", "Source not found", 1},
		{"TG_CONFIG=other.hcl", "TG_CONFIG names another file", 1},
		{"TG_CONFIG=terragrunt.hcl", `"small"`, 0},
	} {
		r.Env = []string{c.env}
		mustSay(t, r, "plan -format=clear live/app", c.exit, c.want)
	}
}

func TestAUnitIsNotTakenForASharedFile(t *testing.T) {
	t.Parallel()
	r := committed(t, oneValue+localApp+"inputs = { v = try(values.v, 1), w = local.typo }\n"+
		"-- live/generated/terragrunt.hcl --\n"+generating("main.tf", `resource "terraform_data" "generated" {}`))
	mustSay(t, r, "plan -all -format=clear", 1, "app/terragrunt.hcl:7", "create terraform_data.generated")
}

func TestAHookThatSelectsAWorkspaceLeavesTheStateInDoubt(t *testing.T) {
	t.Parallel()
	r := committed(t, oneValue+`terraform {
  source = "../../modules//app"
  before_hook "workspace" {
    commands = ["plan"]
    execute  = ["sh", "-c", "terraform workspace select prod || terraform workspace new prod"]
  }
}
`)
	mustSay(t, r, "plan -format=clear -fail-on=assumed live/app", 3, "may select another workspace than default")
	r.Env = []string{"TF_WORKSPACE=prod"}
	mustSay(t, r, "plan -format=clear -fail-on=assumed live/app", 0, "1 to add")
}

func TestTheVersionConstraintIsHeldToTheRelease(t *testing.T) {
	t.Parallel()
	r := committed(t, oneServer+`-- .terraform-version --
1.15.5
-- live/app/terragrunt.hcl --
terraform_version_constraint = "~> 1.15.0"
inputs = { stage = "dev" }
`)
	mustSay(t, r, "plan live/app", 0, "1 to add")
	rewrite(t, r, "live/app/terragrunt.hcl", "1.15.0", "1.9.0")
	mustSay(t, r, "plan live/app", 1, "terragrunt.hcl:1", "does not meet this constraint")
	if _, _, err := r.Plan(t.Context(), "live/app"); err == nil {
		t.Error("Terragrunt accepts it")
	}
}

func TestARelativeDownloadDirIsRefused(t *testing.T) {
	t.Parallel()
	r := committed(t, oneServer+"-- live/app/terragrunt.hcl --\ndownload_dir = \".cache\"\ninputs = { stage = \"dev\" }\n")
	mustSay(t, r, "plan live/app", 1, "terragrunt.hcl:1", "needs an absolute path")
	if _, _, err := r.Plan(t.Context(), "live/app"); err == nil {
		t.Error("Terragrunt accepts it")
	}
	r.Env = []string{"TG_DOWNLOAD_DIR=.cache"}
	mustSay(t, r, "plan live/app", 0, "1 to add")
	terragruntMustSay(t, r, "live/app", "1 to add")
}
