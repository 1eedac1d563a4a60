package cli

import (
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestWithNoStateAnEditedConstraintIsACaveat(t *testing.T) {
	s := cloned(t, map[string]string{"main.tf": `
		terraform {
		  required_providers {
		    framework = { source = "planls/framework", version = "< 0.0.1" }
		  }
		}
		resource "framework_thing" "a" { name = "a" }`})
	s.replace("main.tf", "< 0.0.1", ">= 0.0.1")
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	const caveat = "The constraints on planls/framework are edited"
	s.want("plan -assume-applied -affected -format=clear", 0, caveat, "")
	s.want("plan -assume-applied -format=clear", 0, "No known changes · if main is applied · 1 caveat", "")

	lab.Commit(t, s.dir)
	s.replace("main.tf", `name = "a"`, `name = "b"`)
	if _, stdout, _ := s.run(t.Context(), "plan -assume-applied -format=clear"); strings.Contains(stdout, "caveat") {
		t.Errorf("with the base's constraint:\n%s", stdout)
	}
}
