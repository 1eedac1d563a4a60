package cli

import "testing"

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

func TestExtraArgumentsThatShapeAPlanAreNotIgnoredInSilence(t *testing.T) {
	for setting, want := range map[string]string{
		"TF_CLI_ARGS_plan=-lock=false -var-file=prod.tfvars": "Warning: TF_CLI_ARGS_plan is not read\n  It gives -var-file to your own plans",
		"TF_CLI_ARGS=--var 'password=hunter2'":               "Warning: TF_CLI_ARGS is not read\n  It gives -var to your own plans",
		"TF_CLI_ARGS_plan=-parallelism=30 -out=my-state":     "",
		"TF_CLI_ARGS_apply=-var-file=prod.tfvars":            "",
	} {
		t.Run(setting, func(t *testing.T) {
			newShell(t, map[string]string{"main.tf": `resource "terraform_data" "a" {}`}, setting).want("plan", 0, "1 to add", want)
		})
	}
}
