package cli

import (
	"os/exec"
	"strings"
	"testing"

	"planls/internal/dialect"
	"planls/internal/testing/lab"
)

const cascade = `locals {
  cidr = "10.0.0.0/16"
}

resource "terraform_data" "subnet" {
  triggers_replace = local.cidr
}

resource "terraform_data" "host" {
  count            = 2
  triggers_replace = terraform_data.subnet.id
}

resource "terraform_data" "quiet" {}
`

func TestWhy(t *testing.T) {
	s := newShell(t, map[string]string{"infra/main.tf": cascade})
	lab.Run(t, dialect.Terraform, s.dir, "-chdir=infra", "apply", "-auto-approve")
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = s.dir, s.env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	git("init", "-q")
	git("add", "infra/main.tf")
	git("commit", "-qm", "first")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"infra/main.tf": strings.Replace(cascade, "10.0.", "10.1.", 1)}))

	const chain = `main.tf:9   terraform_data.host[1] is replaced
main.tf:11  because triggers_replace is known after apply
main.tf:5   because terraform_data.subnet is replaced
main.tf:6   because triggers_replace changes: "10.0.0.0/16" → "10.1.0.0/16"
main.tf:2   which comes from local.cidr`
	s.want("why terraform_data.host[1] infra", 0, chain+`, which is edited: "10.0.0.0/16" → "10.1.0.0/16"`+"\n", "")
	s.want("why terraform_data.host infra", 0, "terraform_data.host[0] and 1 more are replaced\n", "")
	s.want("why local.cidr infra", 0, "main.tf:2  The edit of local.cidr replaces 3\nmain.tf:9    -/+ replace terraform_data.host ×2\n", "")
	s.want("plan -format=annotated infra", 0, `  cidr = "10.1.0.0/16"  replaces 3`+"\n", "")

	git("commit", "-qam", "second")
	s.want("why terraform_data.host[1] infra", 0, chain+` = "10.1.0.0/16"`+"\n\nWhere no step is edited", "")
	s.want("why local.cidr infra", 0, "local.cidr has no edit that causes a change.\n", "")

	s.want("why terraform_data.quiet infra", 0, "terraform_data.quiet does not change.\n", "")
	s.want("why -replace=terraform_data.quiet terraform_data.quiet infra", 0, "main.tf:14  terraform_data.quiet is replaced: -replace asks for it\n", "")
	s.want("why -destroy terraform_data.quiet infra", 0, "terraform_data.quiet is destroyed: -destroy asks for it\n", "")
	s.want("why terraform_data.host[7] infra", 0, "terraform_data.host[7] has no instance", "")
	s.want("why terraform_data.hots infra", 1, "", "there is no terraform_data.hots in the configuration or in state; did you mean terraform_data.host?")
	s.want("why infra", 1, "", `"infra" is not the address of a resource`)
	s.want("why", 1, "", "why needs ADDRESS")
}

func TestWhyKeepsDoubtAndErrors(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": "variable \"size\" {}\nresource \"terraform_data\" \"a\" {\n  input = var.size\n}\n"})
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve", "-var=size=1")
	s.want("why terraform_data.a", 0, "terraform_data.a has no known change.\nAssumed: var.size is not set.", "var.size is not set")
	s.want("why -var=size=2 terraform_data.a", 0, `main.tf:1  which comes from var.size = "2"`, "")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"more.tf": "locals {\n  broken = nothing.here\n}\n"}))
	s.want("why -var=size=2 terraform_data.a", 1, "terraform_data.a is updated", "more.tf:2:12: Error")
}
