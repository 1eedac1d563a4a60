package cli

import (
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

func (s shell) wantNextStep(line string, code int, want string) (report string) {
	s.Helper()
	got, out, errs := s.run(s.Context(), line)
	if first, _, _ := strings.Cut(out, "\n"); got != code || !strings.HasPrefix(first, "Next ") || !strings.Contains(first, want) {
		s.Errorf("%s: exit %d, want %d and first %q:\n%s%s", line, got, code, want, out, errs)
	}
	return out
}

func TestDoctorLeadsAFreshCloneStepByStep(t *testing.T) {
	s := newShell(t, map[string]string{
		"remote/main.tf":   "terraform {\n backend \"gcs\" { bucket = \"b\" }\n}\n",
		"provider/main.tf": `resource "random_pet" "p" {}`, "provider/terraform.tfstate": stored("x", ""),
		"module/main.tf": `module "m" { source = "a/b/c" }`, "module/terraform.tfstate": stored("x", ""),
		"plain/main.tf": `resource "terraform_data" "a" {}`, "plain/terraform.tfstate": stored("x", ""),
	})
	lab.Commit(t, s.dir)
	for _, line := range []string{"doctor", "doctor remote", "doctor provider"} {
		if report := s.wantNextStep(line, 1, "Run `planls trust`"); !strings.Contains(report, "`planls plan` does both") {
			t.Errorf("%s does not say why plan may differ:\n%s", line, report)
		}
	}
	s.wantNextStep("doctor plain", 0, "Nothing is missing.")
	s.want("trust", 0, "Trusted", "")
	for _, line := range []string{"doctor", "doctor remote", "doctor provider", "doctor module"} {
		s.wantNextStep(line, 1, "`terraform init")
	}
}

func TestDoctorGivesTheRemedyThatFitsAVariable(t *testing.T) {
	s := newShell(t, map[string]string{
		"main.tf": `
			variable "size" {}
			variable "zone" {}
			variable "password" { sensitive = true }
			resource "terraform_data" "a" { input = [var.size, var.zone, var.password] }`,
		"dev.tfvars": "size = 1\nzone = 1", "prod.tfvars": "size = 2\nzone = 2", "terraform.tfstate": stored("x", ""),
	})
	report := s.wantNextStep("doctor", 0, "with -env")
	if strings.Contains(report, "terraform.tfvars") || strings.Count(report, "→ Select one") != 1 {
		t.Errorf("want -env advised once, and no var file:\n%s", report)
	}
	s.wantNextStep("doctor -env=dev", 0, "var.password is not set. Set TF_VAR_password where")
}
