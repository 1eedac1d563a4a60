package cli

import (
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// The annotated format prints whole files, which hold more than the plan has evaluated.
func TestAnnotatedHidesTheSecretsThatThePlanDoesNotUse(t *testing.T) {
	const main = `variable "size" {}
variable "zone" {
  sensitive = false
  default   = "open"
}
variable "login" {
  sensitive = true
  default = [
    "zq7",
  ]
}
variable "session" {
  ephemeral = true
  default   = null
}
resource "terraform_data" "a" { input = var.size }
`
	const backend = `terraform {
  backend "http" {
    address  = "http://127.0.0.1:9"
    password = "zq7"
  }
}
`
	files := map[string]string{
		"main.tf":            main,
		"terraform.tfvars":   "size = 1\nlogin = <<EOT\nzq7\nEOT\nsession = \"zq7\"\nzone = \"a\"\n",
		"a.auto.tfvars.json": `{"login": {"zq7": 1}, "session": "zq7", "more": 1}`,
		"more.tf.json":       `{"variable": {"more": {}, "pin": {"sensitive": true, "default": "zq7"}}, "output": {"o": {"value": "${var.more}"}}, "resource": {"terraform_data": {"b": {"input": "${var.more}"}}}}`,
	}
	s := newShell(t, files)
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve")
	s.git("init", "-q")
	s.git("add", ".")
	s.git("commit", "-qm", "first")
	files["main.tf"] += backend
	for name, text := range files {
		files[name] = strings.NewReplacer("size = 1", "size = 2", `"more": 1`, `"more": 2`).Replace(text)
	}
	lab.Check(t, lab.WriteFiles(s.dir, files))

	code, stdout, stderr := s.run(t.Context(), "plan -format=annotated -state=terraform.tfstate -var=login=other -var=session=other -var=pin=other")
	if code != 0 || strings.Contains(stdout+stderr, "zq7") {
		t.Errorf("exit %d\n%s%s", code, stdout, stderr)
	}
	for _, want := range []string{
		"  default   = \"open\"\n", "  default = (sensitive value)\n\n\n}", "  default   = null\n", `password = "(sensitive value)"`,
		"size = 2  updates 1\nlogin = (sensitive value)\n\n\nsession = (sensitive value)\nzone = \"a\"\n",
		`{"login": (sensitive value), "session": (sensitive value), "more": 2}`, `"default": (sensitive value)}`,
	} {
		if !strings.Contains(stdout, want) {
			t.Errorf("no %q in\n%s", want, stdout)
		}
	}
}
