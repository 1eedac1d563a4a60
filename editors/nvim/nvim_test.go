// Package nvim_test drives the Neovim configuration in real, headless Neovim.
package nvim_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/dialect"
	"planls/internal/testing/lab"
)

const configuration = `resource "random_string" "suffix" {
  length  = 4
  special = false
}
`

func TestLivePlanInNeovim(t *testing.T) {
	nvim := lab.Need(t, lab.Neovim)
	lab.Provider(t, "hashicorp/random")
	dir, home := t.TempDir(), t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": configuration}))
	lab.Run(t, dialect.Terraform, dir, "init")
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")

	// A colleague applies the same edit elsewhere. The script later moves that state into place.
	elsewhere := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": strings.Replace(configuration, "4", "6", 1)})
	lab.Run(t, dialect.Terraform, elsewhere, "apply", "-auto-approve")

	plugin, err := os.Getwd()
	lab.Check(t, err)
	env := []string{"PATH=" + filepath.Dir(lab.Planls(t)) + string(filepath.ListSeparator) + "/usr/bin:/bin"}
	for _, kind := range []string{"CONFIG", "DATA", "STATE", "CACHE"} {
		env = append(env, "XDG_"+kind+"_HOME="+filepath.Join(home, kind))
	}
	cmd := exec.Command(nvim, "--headless", "-n", "-i", "NONE", "-u", "NORC",
		"-l", filepath.Join(plugin, "testdata", "live_plan.lua"), plugin, filepath.Join(elsewhere, "terraform.tfstate"))
	cmd.Dir, cmd.Env = dir, lab.Env(t, env...)
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "all steps passed") {
		log, _ := os.ReadFile(filepath.Join(home, "STATE", "nvim", "lsp.log"))
		t.Fatalf("Neovim: %v\n%s\n%s", err, output, log)
	}
	if saved, err := os.ReadFile(filepath.Join(dir, "main.tf")); err != nil || string(saved) != configuration {
		t.Errorf("the buffer was saved, so the test proves nothing: %v\n%s", err, saved)
	}
}
