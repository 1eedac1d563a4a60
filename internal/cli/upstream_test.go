package cli_test

import (
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestWhatIsPrintedUpstreamOfASecretIsShownInASavedPlan(t *testing.T) {
	t.Parallel()
	const main = `variable "age" {}
		module "net" {
		  source = "./net"
		  cidr   = "10.${var.age}.0.0/16"
		}
		resource "terraform_data" "parameter" { triggers_replace = sensitive(module.net.cidr) }
		resource "terraform_data" "password" { input = sensitive("hush-${var.age}") }
		resource "terraform_data" "copy" { input = terraform_data.password.output }
		output "cidr" {
		  value     = module.net.cidr
		  sensitive = true
		}`
	dir := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": main, "net/main.tf": `variable "cidr" {}
		resource "terraform_data" "vpc" { triggers_replace = var.cidr }
		output "cidr" { value = terraform_data.vpc.triggers_replace }`})
	terraform := func(args ...string) string { return lab.Run(t, dialect.Terraform, dir, args...) }
	shows := func(want string, args ...string) {
		if got := runIn(t, dir, lab.Env(t), args...); !strings.Contains(got.stdout, want) || strings.Contains(got.stdout, "hush") {
			t.Errorf("%q lacks %s, or shows the password:\n%s%s", args, want, got.stdout, got.stderr)
		}
	}
	save := func(age string) {
		terraform("plan", "-out=saved", "-var=age="+age)
		lab.Check(t, lab.WriteFiles(dir, map[string]string{"saved.json": terraform("show", "-json", "saved")}))
	}
	save("1")
	shows(`"10.1.0.0/16"`, "show", "-format=clear", "saved.json")
	terraform("apply", "saved")
	save("2")
	shows(`"10.1.0.0/16" -> "10.2.0.0/16"`, "show", "-format=clear", "saved.json")
}
