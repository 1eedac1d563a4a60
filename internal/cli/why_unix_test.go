//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestAGitThatHangsIsWaitedForOnce(t *testing.T) {
	bin := t.TempDir()
	lab.Check(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\necho run >> \"$0.log\"\nexec /bin/sleep 600\n"), 0o755))
	s := newShell(t, map[string]string{
		".git/HEAD": "ref: refs/heads/main", "size.tf": `variable "size" { default = 1 }`,
		"main.tf": `resource "terraform_data" "a" { input = var.size }`,
	}, "PATH="+bin)
	lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve")
	s.want("why -var=size=2 terraform_data.a", 0, "terraform_data.a is updated", "")
	if runs, err := os.ReadFile(filepath.Join(bin, "git.log")); string(runs) != "run\n" {
		t.Errorf("want one run of git; got %q, %v", runs, err)
	}
}
