package cli

import (
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestOpenTofuComputesTheArgumentsOfABackend(t *testing.T) {
	lab.Need(t, lab.CLI(dialect.OpenTofu))
	s := newShell(t, map[string]string{"prod.tfstate": stored("v1", ""), "main.tf": `
		variable "stage" { default = "Prod" }
		locals { name = lower(var.stage) }
		terraform {
		  backend "local" { path = format("%s.tfstate", local.name) }
		}
		resource "terraform_data" "a" { triggers_replace = "v1" }`})
	s.want("plan -cli=tofu -detailed-exitcode", 0, "No changes", "")
	s.want("plan -cli=terraform", 1, "", "not constants")

	tofu := lab.Shell{Dialect: dialect.OpenTofu, Dir: s.dir}
	_, err := tofu.Run(t.Context(), "init")
	lab.Check(t, err)
	s.want("plan -var=stage=PROD -detailed-exitcode", 0, "No changes", "")
	_, err = tofu.Run(t.Context(), "plan", "-var=stage=PROD", "-detailed-exitcode")
	lab.Check(t, err)

	s.want("plan -var=stage=dev", 1, "", "The backend has changed since init")
	if _, err := tofu.Run(t.Context(), "plan", "-var=stage=dev"); err == nil {
		t.Error("OpenTofu plans with the backend of another stage")
	}
}
