package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

func TestAffectedSeesAFileByAComputedPath(t *testing.T) {
	for name, expression := range map[string]string{
		"config/app-prod.yaml": `file("${path.module}/../config/app-${lower("PROD")}.yaml")`,
		"shared/t.txt":         `file(format("%s/%s/shared/t.txt", path.module, ".."))`,
		"r/docs/a.md":          `join("", [for f in fileset(path.module, "docs/*.md") : file(f)])`,
		"elsewhere/t.tpl":      `file("${path.module}/linked.tpl")`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t, map[string]string{
				"r/main.tf": `resource "terraform_data" "a" { triggers_replace = ` + expression + " }", "r/terraform.tfstate": stored("v1", ""), name: "v1",
			})
			lab.Check(t, os.Symlink("../elsewhere/t.tpl", filepath.Join(s.dir, "r", "linked.tpl")))
			lab.Commit(t, s.dir)
			s.replace(name, "v1", "v2")
			s.wantUnits("plan -affected", 0, "r delete/create")
		})
	}
}

func TestAffectedSeesADeletedVarFile(t *testing.T) {
	s := newShell(t, map[string]string{
		"r/main.tf":          "variable \"v\" { default = \"\" }\nresource \"terraform_data\" \"a\" { triggers_replace = var.v }\n",
		"r/prod.auto.tfvars": `v = "v1"`, "r/terraform.tfstate": stored("v1", ""),
	})
	lab.Commit(t, s.dir)
	lab.Git(t, s.dir, "rm", "-q", "r/prod.auto.tfvars")
	s.wantUnits("plan -affected", 0, "r delete/create")
}

func TestAffectedFollowsAStateThatAnotherNames(t *testing.T) {
	files := chain()
	const where = `"where": {"value": "../net/terraform.tfstate", "type": "string"}`
	files["apart/main.tf"] += `output "where" { value = "../net/terraform.tfstate" }`
	files["apart/terraform.tfstate"] = stored("v1", where)
	files["app/main.tf"] = strings.Replace(reading("apart"), `"up"`, `"first"`, 1) + followsID + declaresID +
		strings.Replace(reading("net"), `"../net/terraform.tfstate"`, "data.terraform_remote_state.first.outputs.where", 1)
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.replace("net/main.tf", "v1", "v2")
	s.wantUnits("plan -affected app", 0, "app <apart <net delete/create planned [net]")
}

func TestAffectedKeepsABrokenUpstream(t *testing.T) {
	s := newShell(t, chain())
	lab.Commit(t, s.dir)
	s.replace("net/main.tf", "terraform_data.a.id", "var.nope")
	s.want("plan -affected -format=clear web", 1, "has errors", "net/main.tf")
}

func TestAffectedNamesARootThatIsGone(t *testing.T) {
	s := newShell(t, chain())
	lab.Commit(t, s.dir)
	lab.Git(t, s.dir, "rm", "-q", "apart/main.tf")
	s.want("plan -affected", 0, "No units", "The root apart is gone")
}

func TestAffectedSeesAnotherState(t *testing.T) {
	s := newShell(t, map[string]string{
		"r/main.tf":   "terraform {\n  backend \"local\" { path = \"a.tfstate\" }\n}\n" + `resource "terraform_data" "a" { triggers_replace = "v1" }`,
		"r/a.tfstate": stored("v1", ""),
	})
	lab.Commit(t, s.dir)
	s.replace("r/main.tf", "a.tfstate", "b.tfstate")
	s.wantUnits("plan -affected", 0, "r create")
}

func TestWhatIsDerivedFromASensitiveOutputIsMasked(t *testing.T) {
	files := chain()
	files["net/main.tf"] = "output \"id\" {\n  value     = \"new-hunter2\"\n  sensitive = true\n}\n"
	files["net/terraform.tfstate"] = `{"version": 4, "outputs": {"id": {"value": "old-hunter2", "type": "string", "sensitive": true}}}`
	files["app/main.tf"] = reading("net") + `resource "terraform_data" "a" { triggers_replace = upper(data.terraform_remote_state.up.outputs.id) }`
	files["app/terraform.tfstate"] = stored("OLD-HUNTER2", "")
	delete(files, "web/main.tf")
	s := newShell(t, files)
	for _, format := range []string{"clear", "markdown", "terraform"} {
		_, stdout, stderr := s.run(t.Context(), "plan -all -format="+format)
		if !strings.Contains(stdout, "triggers_replace") || strings.Contains(stdout+stderr, "HUNTER2") {
			t.Errorf("%s:\n%s%s", format, stdout, stderr)
		}
	}
}

func TestAffectedNamesEditsThatNoUnitReads(t *testing.T) {
	s := newShell(t, chain())
	lab.Commit(t, s.dir)
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"new/main.tf": `resource "terraform_data" "a" {}`}))
	s.want("plan -affected", 0, "No units", "No unit is known to read the edited files in new")
	s.want("units -affected", 0, "", "No unit is known to read the edited files in new")
}

func TestWhyWithABaseSaysWhatIsPending(t *testing.T) {
	s := newShell(t, chain())
	s.replace("net/main.tf", "v1", "v2")
	lab.Commit(t, s.dir)
	s.want("why -base=HEAD terraform_data.a net", 0, "terraform_data.a is replaced (pending)\n", "")
	s.want("why -base=HEAD -json terraform_data.a net", 0, `"pending":true`, "")
	s.want("why terraform_data.a net", 0, "terraform_data.a is replaced\n", "")
}
