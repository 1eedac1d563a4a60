//go:build unix

package cliversion

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/lab"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

func resolve(t *testing.T, bin string, files map[string]string) *target.Target {
	t.Helper()
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, files))
	env := lab.Env(t, "PATH="+bin, "TF_CLI_ARGS=-nonsense")
	return target.Resolve(vfs.NewDisk(vfs.Options{}), dir, []string{dir}, env, target.Choices{})
}

func TestTheRealCLIIsAsked(t *testing.T) {
	bin := filepath.Dir(lab.Need(t, lab.CLI(lab.OldestDialect)))
	if got := Confirm(resolve(t, bin, nil)).Dialect; got != lab.OldestDialect {
		t.Errorf("got %#v", got)
	}
}

func TestAnExecutableIsRunOnceForEachSettingOfAShim(t *testing.T) {
	for _, answer := range []string{`{"terraform_version": "1.9.8"}`, "no such version is installed"} {
		bin := t.TempDir()
		log := filepath.Join(bin, "log")
		lab.Check(t, os.WriteFile(filepath.Join(bin, "terraform"), []byte("#!/bin/sh\necho run >>"+log+"\necho '"+answer+"'\n"), 0o755))
		for _, step := range []struct {
			files map[string]string
			runs  int
		}{
			{map[string]string{".terraform-version": "1.5.7"}, 0},
			{map[string]string{target.SettingsFile: `environment "e" { command = ["vault"] }`}, 0},
			{nil, 1},
			{nil, 1},
			{map[string]string{"mise.toml": ""}, 2},
		} {
			got := Confirm(resolve(t, bin, step.files))
			text, _ := os.ReadFile(log)
			asked := step.runs > 0 && strings.Contains(answer, "1.9.8")
			if runs := strings.Count(string(text), "run"); runs != step.runs || asked != (got.Dialect.Version() == "1.9.8") {
				t.Errorf("%s, %v: %d runs gave %s", answer, step.files, runs, got)
			}
		}
	}
}
