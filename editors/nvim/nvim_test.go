// Package nvim_test drives the plugin in real, headless Neovim.
package nvim_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/ingest/pulumiplan/pulumitest"
	"planls/internal/model/dialect"
	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

const configuration = `resource "random_string" "suffix" {
  length  = 4
  special = false
}
`

func TestLivePlanFollowsEditsAndState(t *testing.T) {
	inEachNeovim(t, func(t *testing.T, nvim string) {
		lab.Provider(t, "hashicorp/random")
		dir := t.TempDir()
		lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": configuration}))
		lab.Run(t, dialect.Terraform, dir, "init")
		lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")

		// A colleague applies the same edit elsewhere. The script later moves that state into place.
		elsewhere := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": strings.Replace(configuration, "4", "6", 1)})
		lab.Run(t, dialect.Terraform, elsewhere, "apply", "-auto-approve")

		drive(t, nvim, dir, "live_plan.lua", filepath.Join(elsewhere, "terraform.tfstate"))
		if saved, err := os.ReadFile(filepath.Join(dir, "main.tf")); err != nil || string(saved) != configuration {
			t.Errorf("the buffer was saved, so the test proves nothing: %v\n%s", err, saved)
		}
	})
}

func TestStory(t *testing.T) {
	inEachNeovim(t, func(t *testing.T, nvim string) { drive(t, nvim, editors.Story(t), "story.lua") })
}

func TestUnits(t *testing.T) {
	inEachNeovim(t, func(t *testing.T, nvim string) { drive(t, nvim, editors.Units(t), "units.lua") })
}

func TestJSONFormsAndTemplatesArePlannedUnsaved(t *testing.T) {
	inEachNeovim(t, func(t *testing.T, nvim string) {
		top := t.TempDir()
		lab.Check(t, lab.WriteFiles(top, map[string]string{
			"infra/main.tf": `variable "size" {}
resource "terraform_data" "a" { input = templatefile("templates/a.tftpl", { size = var.size }) }
resource "terraform_data" "b" { input = templatefile("templates/b.tpl", {}) }
`,
			"infra/more.tf.json":          `{"resource": {"terraform_data": {"c": {"input": "old"}}}}`,
			"infra/terraform.tfvars.json": `{"size": "old"}`,
			"infra/templates/a.tftpl":     "old ${size}",
			"infra/templates/b.tpl":       "old",
			"infra/templates/c.tftpl":     "#!/bin/sh\n",
			"infra/package.json":          "{}",
			"chart/_helpers.tpl":          "helm",
		}))
		dir := filepath.Join(top, "infra")
		lab.Run(t, dialect.Terraform, dir, "init")
		lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
		drive(t, nvim, dir, "files.lua")
	})
}

func TestPulumi(t *testing.T) {
	inEachNeovim(t, func(t *testing.T, nvim string) { drive(t, nvim, pulumitest.Repository(t), "pulumi.lua") })
}

func inEachNeovim(t *testing.T, test func(t *testing.T, nvim string)) {
	for name, tool := range map[string]lab.Tool{"newest": lab.Neovim, "oldest": lab.OldestNeovim} {
		t.Run(name, func(t *testing.T) { test(t, lab.Need(t, tool)) })
	}
}

// drive installs the whole checkout as a plugin manager would, and runs a script of testdata in dir.
func drive(t *testing.T, nvim, dir, script string, args ...string) {
	t.Helper()
	checkout, err := lab.Checkout()
	lab.Check(t, err)
	home := t.TempDir()
	packages := filepath.Join(home, "DATA", "nvim", "site", "pack", "test", "start")
	lab.Check(t, os.MkdirAll(packages, 0o755))
	lab.Check(t, os.Symlink(checkout, filepath.Join(packages, "planls")))

	path := []string{filepath.Dir(lab.Planls(t)), filepath.Dir(lab.Need(t, lab.Terraform)), "/usr/bin", "/bin"}
	env := []string{"PATH=" + strings.Join(path, string(filepath.ListSeparator))}
	for _, kind := range []string{"CONFIG", "DATA", "STATE", "CACHE"} {
		env = append(env, "XDG_"+kind+"_HOME="+filepath.Join(home, kind))
	}
	args = append([]string{"--headless", "-n", "-i", "NONE", "-u", "NORC", "-l", filepath.Join(checkout, "editors", "nvim", "testdata", script)}, args...)
	cmd := exec.CommandContext(t.Context(), nvim, args...)
	cmd.Dir, cmd.Env = dir, lab.EnvWithCLIs(t, env...)
	// Neovim prints an error in a callback, with its traceback, and goes on.
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "all steps passed") || strings.Contains(string(output), "traceback") {
		log, _ := os.ReadFile(filepath.Join(home, "STATE", "nvim", "lsp.log"))
		t.Fatalf("Neovim: %v\n%s\n%s", err, output, log)
	}
}
