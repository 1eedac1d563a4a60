package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestVerifyFindsADeletedFile(t *testing.T) {
	const encryption = `
		variable "passphrase" {}
		terraform {
			encryption {
				key_provider "pbkdf2" "k" {
					passphrase = var.passphrase
					iterations = 200000
				}
				method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
				plan { method = method.aes_gcm.m }
			}
		}`
	for d, more := range map[dialect.Dialect]string{dialect.Terraform: `variable "passphrase" {}`, dialect.OpenTofu: encryption} {
		t.Run(d.Command(), func(t *testing.T) {
			scratch := t.TempDir()
			file := func(name string) string {
				return "resource \"local_file\" \"" + name + "\" {\n  filename = \"motd.txt\"\n  content = \"hello\"\n}\n"
			}
			s := newShell(t, map[string]string{"main.tf": file("motd") + more}, lab.EnvWithCLIs(t, "TMPDIR="+scratch)...)
			lab.Check(t, lab.QuickInit(d, s.dir))
			const flag = "-var=passphrase=sixteen-or-more-letters"
			lab.Run(t, d, s.dir, "apply", "-auto-approve", flag)
			s.want("plan -verify -detailed-exitcode "+flag, 0, "No changes", "Nothing that bears on the plan has changed outside")

			lab.Check(t, os.Remove(filepath.Join(s.dir, "motd.txt")))
			lab.Check(t, lab.WriteFiles(s.dir, map[string]string{
				"main.tf": file("greeting") + more + "\nmoved {\n from = local_file.motd\n to = local_file.greeting\n}",
			}))
			s.want("plan "+flag, 0, "Plan: 0 to add", "")
			s.want("plan -verify -detailed-exitcode -format=annotated "+flag, 2, `"greeting" {  + create`, strings.ReplaceAll(
				"main.tf:1:1: Warning: Changed outside CLI: local_file.greeting has been deleted\n"+
					"1 object has changed outside CLI. CLI and planls agree.\n", "CLI", d.String()))
			s.want("plan -verify", 1, "", "Nothing was verified.")
			if left, _ := filepath.Glob(filepath.Join(scratch, "planls-*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestVerifyPassesThePlansFlagsOn(t *testing.T) {
	files := exampleFiles(t)
	files["other.tfstate"], files["terraform.tfstate"] = files["terraform.tfstate"], ""
	s := newShell(t, files, lab.EnvWithCLIs(t)...)
	const verify, agree = "plan -verify -state=other.tfstate ", "Terraform and planls agree."
	s.want(verify, 0, "Plan: 2 to add, 1 to change, 2 to destroy.", agree)
	s.want(verify+"-destroy", 0, "Plan: 0 to add, 0 to change, 4 to destroy.", agree)
	s.want(verify+"-target=terraform_data.network -replace=terraform_data.network", 0, "Plan: 1 to add, 0 to change, 1 to destroy.", agree)
}

func TestVerifyAsksBeforeARemoteRun(t *testing.T) {
	s := newShell(t, map[string]string{
		"main.tf":                      "terraform {\n cloud { organization = \"o\" }\n}",
		".terraform/terraform.tfstate": `{"backend": {"type": "cloud", "config": {"organization": "o"}}}`,
	})
	for typed, want := range map[string]string{"": "not confirmed", "y\n": "not confirmed", "yes\n": "terraform is not on PATH"} {
		var errs strings.Builder
		code := Run(t.Context(), []string{"plan", "-verify"}, Process{Dir: s.dir, Env: s.env, Stdin: strings.NewReader(typed), Stdout: &errs, Stderr: &errs})
		if code != 1 || !strings.Contains(errs.String(), "may start a run on the server") || !strings.Contains(errs.String(), want) {
			t.Errorf("%q: exit %d\n%s", typed, code, &errs)
		}
	}
}

func TestVerifyPlansTheChosenEnvironment(t *testing.T) {
	s := newShell(t, map[string]string{
		"main.tf":     "variable \"size\" {}\nresource \"terraform_data\" \"a\" { input = \"${terraform.workspace}-${var.size}\" }",
		"prod.tfvars": `size = "large"`,
		".planls.hcl": "environment \"prod\" {\n workspace = \"live\"\n var_files = [\"prod.tfvars\"]\n}\nenvironment \"typo\" { workspace = \"lvie\" }",
	}, lab.EnvWithCLIs(t)...)
	lab.Run(t, dialect.Terraform, s.dir, "workspace", "new", "live")
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve", "-var=size=small")
	lab.Run(t, dialect.Terraform, s.dir, "workspace", "select", "default")
	s.want("plan -verify -env=prod", 0, `"live-small" -> "live-large"`, "Terraform and planls agree.")
	s.want("plan -verify -env=typo", 1, "", `there is no workspace "lvie"`)
	if _, err := os.Stat(filepath.Join(s.dir, "terraform.tfstate.d", "lvie")); err == nil {
		t.Error("a workspace was created")
	}
}

func TestVerifyOfADestroyFindsWhatIsAlreadyGone(t *testing.T) {
	files := func(name string) string {
		return `resource "local_file" "` + name + `" {
			for_each = toset(["kept", "lost"])
			filename = each.key
			content  = "hello"
		}`
	}
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		t.Run(d.Command(), func(t *testing.T) {
			s := newShell(t, map[string]string{"main.tf": files("old")}, lab.EnvWithCLIs(t)...)
			lab.Check(t, lab.QuickInit(d, s.dir))
			lab.Run(t, d, s.dir, "apply", "-auto-approve")
			lab.Check(t, os.Remove(filepath.Join(s.dir, "lost")))
			lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"main.tf": files("new") + "\nmoved {\n from = local_file.old\n to = local_file.new\n}"}))
			s.want("plan -verify -destroy", 0, "0 to add, 0 to change, 1 to destroy.", strings.ReplaceAll(
				`main.tf:1:1: Note: Changed outside CLI: local_file.new["lost"] has been deleted`+"\n"+
					"1 object has changed outside CLI. CLI and planls agree.\n", "CLI", d.String()))
		})
	}
}

func TestTheCLIsExtraArgumentsDoNotReachShow(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": `resource "terraform_data" "a" {}`}, lab.EnvWithCLIs(t, "TF_CLI_ARGS=-lock=false")...)
	lab.Run(t, dialect.Terraform, s.dir, "plan", "-out=saved")
	s.want("show saved", 0, "1 to add", "")
}
