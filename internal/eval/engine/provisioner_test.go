package engine_test

import (
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// The CLI gives no line for these errors, or gives it only in init, so they cannot be conformance cases.
func TestFaultsOfProvisionersAndOfALocalBackend(t *testing.T) {
	provisioner := func(kind, arguments string) string {
		return "resource \"terraform_data\" \"a\" {\n  provisioner \"" + kind + "\" {\n" + arguments + "\n  }\n}\n"
	}
	backend := func(argument string) string { return "terraform {\n  backend \"local\" { " + argument + " }\n}\n" }
	for name, text := range map[string]string{
		"no plugin":        provisioner("local_exec", ""),
		"no script":        provisioner("remote-exec", ""),
		"a null variable":  provisioner("file", "destination = 1\ncontent = 1\nsource = var.v") + `variable "v" { default = null }`,
		"another argument": backend(`pth = "a"`),
		"an empty path":    backend(`path = ""`),
	} {
		r := newRoot(t, dialect.Terraform, map[string]string{"main.tf": text})
		problems := r.planner().plan().Problems
		if len(problems) != 1 {
			t.Fatalf("%s: problems = %v", name, problems)
		}
		if line, _ := problems[0].Range.Position(); line != 2 {
			t.Errorf("%s: the error is on line %d", name, line)
		}
		lab.Need(t, lab.Terraform)
		if _, err := (lab.Shell{Dir: r.dir}).Run(t.Context(), "init"); err != nil {
			continue
		}
		if _, err := (lab.Shell{Dir: r.dir}).Run(t.Context(), "plan"); err == nil {
			t.Errorf("%s: the CLI accepts it", name)
		}
	}

	r := newRoot(t, dialect.Terraform, map[string]string{
		"main.tf": provisioner("own", "play = 1"), "terraform.d/plugins/terraform-provisioner-own_v1.0.0": "",
	})
	if result := r.planner().plan(); result.Failed() {
		t.Errorf("with a plugin: %v", result.Problems)
	}
}
