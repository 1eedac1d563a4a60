package cli

import (
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestMistypedSettingsAreNamed(t *testing.T) {
	const settings = "connect = [\"hlem\"]\nstand_in \"data.terraform_remote_state.nte\" {}\n"
	const main = "resource \"terraform_data\" \"a\" {}\n"
	s := newShell(t, map[string]string{
		".git/HEAD": "", "own/.planls.hcl": settings, "own/main.tf": main,
		".planls.hcl": settings, "shared/main.tf": main,
	})
	s.want("plan own", 0, "1 to add", ".planls.hcl:1:11: Warning: Nothing to connect\n  The configuration has no provider hlem.")
	s.want("plan own", 0, "1 to add", ".planls.hcl:2:10: Warning: Unused stand-in")
	s.want("plan shared", 0, "1 to add", "") // another root may have them
}

const sized = "variable \"n\" { default = 1 }\nresource \"terraform_data\" \"u\" { count = var.n }\n"

func TestFlagsOfTheEnvironmentShapeThePlan(t *testing.T) {
	for _, c := range []struct {
		env             []string
		args            string
		code            int
		stdout, problem string
	}{
		{env: []string{"TF_CLI_ARGS_plan=-lock=false -var-file=big.vars"}, stdout: "3 to add"},
		{env: []string{"TF_CLI_ARGS=--var 'n=4'"}, stdout: "4 to add"},
		{env: []string{"TF_CLI_ARGS=-var n=4", "TF_CLI_ARGS_plan=-var n=5"}, stdout: "4 to add"},
		{env: []string{"TF_CLI_ARGS=-var n=4"}, args: " -var n=2", stdout: "2 to add"},
		{env: []string{"TF_CLI_ARGS_plan=-var n=4 -target=terraform_data.u[1]"}, stdout: "1 to add", problem: "target"},
		{env: []string{"TF_CLI_ARGS_plan=-destroy"}, stdout: "No changes"},
		{env: []string{"TF_CLI_ARGS_plan=-parallelism=30 -out destroy"}, stdout: "1 to add"},
		{env: []string{"TF_CLI_ARGS_apply=-var-file=big.vars"}, stdout: "1 to add"},
		{env: []string{"TF_CLI_ARGS_plan=-refresh-only"}, code: 1, problem: "Cannot follow -refresh-only in TF_CLI_ARGS_plan"},
		{env: []string{"TF_CLI_ARGS=-var 'n=4"}, code: 1, problem: "Cannot read TF_CLI_ARGS"},
	} {
		t.Run(strings.Join(c.env, " ")+c.args, func(t *testing.T) {
			s := newShell(t, map[string]string{"main.tf": sized, "big.vars": "n = 3\n"}, c.env...)
			s.want("plan"+c.args, c.code, c.stdout, c.problem)
		})
	}
}

func TestVariablesOfAnEnvironmentThatIsNotChosenAreMissing(t *testing.T) {
	s := newShell(t, map[string]string{
		"main.tf": sized, "dev.tfvars": "n = 2\n", "prod.tfvars": "n = 3\n", "terraform.tfvars": "n = 5\n",
		".planls.hcl": "environment \"dev\" { var_files = [\"dev.tfvars\"] }\nenvironment \"prod\" { var_files = [\"prod.tfvars\"] }\n",
	})
	s.want("plan", 0, "var.n depends on the environment", "No environment is selected")
	s.want("plan -json", 0, `"certain":false`, "No environment is selected")
	s.want("plan -var n=4", 0, "4 to add", "")
	s.want("plan -var-file=prod.tfvars", 0, "3 to add", "")
	s.want("plan -env=dev", 0, "2 to add", "environment dev")
}

func TestACaveatIsInEveryFormat(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": sized})
	for _, format := range []string{"clear", "terraform", "markdown"} {
		s.want("plan -state=gone.tfstate -format="+format, 0, "The state file does not exist", "The state file does not exist")
	}
	s.want("plan -state=gone.tfstate -json", 0, `"certain":false`, "The state file does not exist")
}

func TestAVariableThatEveryRunGetsIsNoEdit(t *testing.T) {
	s := newShell(t, map[string]string{
		".planls.hcl": `environment "prod" { vars = { salt = "s" } }`,
		"main.tf": `
			variable "pw" {}
			variable "salt" { default = "none" }
			resource "terraform_data" "a" { triggers_replace = md5("${var.salt}${var.pw}") }`,
	})
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve", "-var=pw=x", "-var=salt=s")
	s.want("plan -env=prod", 0, "No known changes", "var.pw")

	s.want("plan -env=prod -var=salt=t", 0, "? may replace: terraform_data.", "var.pw")
	s.want("plan -env=prod -var=salt=t -format=clear", 0, "# may force replacement", "var.pw")
}
