package cli

import (
	"crypto/sha1"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/model/dialect"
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

func (s shell) git(args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = s.dir, s.env
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func TestWhy(t *testing.T) {
	s := newShell(t, map[string]string{"infra/main.tf": cascade})
	lab.Run(t, dialect.Terraform, s.dir, "-chdir=infra", "apply", "-auto-approve")
	s.git("init", "-q")
	s.git("add", "infra/main.tf")
	s.git("commit", "-qm", "first")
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

	s.git("commit", "-qam", "second")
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

// What git stores is not always what it checks out.
func TestWhyBlamesNeitherLineEndingsNorAFilter(t *testing.T) {
	main := strings.ReplaceAll(`locals {
  size   = 1
  script = <<EOT
echo
EOT
}
resource "terraform_data" "a" {
  input = "${file("notes.txt")}${file("sealed.bin")}${local.script}${local.size}"
}
`, "\n", "\r\n")
	s := newShell(t, map[string]string{
		"main.tf": main, "notes.txt": "one\r\n", "sealed.bin": "plain", ".gitattributes": "*.tf eol=crlf\n*.txt eol=crlf\n*.bin filter=seal\n",
	})
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve")
	s.git("init", "-q")
	s.git("config", "filter.seal.clean", "tr a-z A-Z")
	s.git("add", ".")
	s.git("commit", "-qm", "first")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"main.tf": strings.Replace(main, "= 1", "= 2", 1)}))
	s.want("why terraform_data.a", 0, ")\nmain.tf:2  which comes from local.size, which is edited: 1 → 2\n", "")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"notes.txt": "two\r\n"}))
	s.want("why terraform_data.a", 0, "the file notes.txt, which is edited", "")
}

func TestLineEndingsAreAnEditOnlyIfGitWouldCommitThem(t *testing.T) {
	const main = `locals { size = 1 }
resource "terraform_data" "a" { input = "${file("notes.txt")}${local.size}" }
`
	for _, c := range []struct {
		autocrlf, applied, now string
		edited                 bool
	}{
		{"true", "one\r\n", "one\r\n", false},
		{"true", "one\n", "one\n", false},
		{"input", "one\r\n", "one\r\n", false},
		{"false", "one\n", "one\r\n", true},
		{"false", "one\r\n", "one\n", true},
	} {
		t.Run(fmt.Sprintf("%s %q %q", c.autocrlf, c.applied, c.now), func(t *testing.T) {
			s := newShell(t, map[string]string{"main.tf": main, "notes.txt": c.applied})
			lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve")
			s.git("init", "-q")
			s.git("config", "core.autocrlf", c.autocrlf)
			s.git("add", ".")
			s.git("commit", "-qm", "first")
			lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"main.tf": strings.Replace(main, "= 1", "= 2", 1), "notes.txt": c.now}))
			_, out, _ := s.run(t.Context(), "why terraform_data.a")
			if strings.Contains(out, "notes.txt, which is edited") != c.edited || !strings.Contains(out, "local.size, which is edited") {
				t.Errorf("want the file edited = %v; got\n%s", c.edited, out)
			}
		})
	}
}

func TestTheBaselineRunsNothingThatARepositoryNames(t *testing.T) {
	const main = `locals { size = 1 }
resource "terraform_data" "a" { input = [local.size, file("a.txt"), file("b.txt"), file("c.txt"), file("absent.txt")] }
`
	files := map[string]string{"main.tf": main, ".gitattributes": "a.txt filter=seal\nb.txt filter=unspecified\nc.txt filter=unset\n*.tf diff=seal\n"}
	texts := []string{"a.txt", "b.txt", "c.txt", "absent.txt"}
	for _, name := range texts {
		files[name] = name
	}
	s := newShell(t, files)
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve")
	s.git("init", "-q")
	s.git("add", ".")
	s.git("commit", "-qm", "first")
	// As in a partial clone, one object is only promised.
	object := fmt.Sprintf("%x", sha1.Sum([]byte("blob 10\x00absent.txt")))
	lab.Check(t, os.Remove(filepath.Join(s.dir, ".git", "objects", object[:2], object[2:])))
	s.git("config", "remote.origin.url", s.dir)
	s.git("config", "remote.origin.promisor", "true")
	for _, key := range []string{
		"filter.seal.smudge", "filter.seal.clean", "filter.unspecified.smudge", "filter.unset.smudge", "diff.seal.textconv",
		"core.pager", "remote.origin.uploadpack", "core.fsmonitor",
	} {
		s.git("config", key, "touch ran-"+key+"; false")
	}

	files["main.tf"] = strings.Replace(main, "= 1", "= 2", 1)
	for _, name := range texts {
		files[name] = "edited"
	}
	lab.Check(t, lab.WriteFiles(s.dir, files))
	s.want("why terraform_data.a", 0, "local.size, which is edited: 1 → 2", "")
	if ran, _ := filepath.Glob(filepath.Join(s.dir, "ran-*")); len(ran) > 0 {
		t.Errorf("git ran %v", ran)
	}
}

func TestWhyInAGitHook(t *testing.T) {
	s := newShell(t, map[string]string{"infra/main.tf": cascade})
	lab.Run(t, dialect.Terraform, s.dir, "-chdir=infra", "apply", "-auto-approve")
	s.git("init", "-q")
	s.git("add", "infra/main.tf")
	s.git("commit", "-qm", "first")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"infra/main.tf": strings.Replace(cascade, "10.0.", "10.1.", 1)}))
	s.env = append(s.env, "GIT_DIR="+filepath.Join(s.dir, ".git"), "GIT_INDEX_FILE=.git/index")
	s.want("why local.cidr infra", 0, "The edit of local.cidr replaces 3", "")
}

func TestTheBaselineHasTheFilesThatWereDeleted(t *testing.T) {
	const guarded = "resource \"terraform_data\" \"db\" {\n  lifecycle { prevent_destroy = true }\n}\n"
	const user = `resource "terraform_data" "a" { input = "${local.name}${local.size}" }` + "\n"
	s := newShell(t, map[string]string{
		"main.tf": user + "locals { size = 1 }\nmodule \"m\" { source = \"./modules/m\" }\n",
		"name.tf": `locals { name = "n" }`, "db.tf": guarded, "modules/m/main.tf": guarded,
	})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve")
	s.git("init", "-q")
	s.git("add", ".")
	s.git("commit", "-qm", "first")
	s.git("rm", "-qr", "name.tf", "db.tf", "modules")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"main.tf": user + "locals { size = 2 }\nlocals { name = \"n\" }\n"}))
	s.want("why terraform_data.a", 0, `"n2"`+"\nmain.tf:2  which comes from local.size, which is edited: 1 → 2\n", "")
	for _, address := range []string{"terraform_data.db", "module.m.terraform_data.db"} {
		s.want("why "+address, 0, "its block is deleted, and with it the prevent_destroy", "")
	}
}
