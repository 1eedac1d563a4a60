package lab_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

const bothProviders = `terraform {
  required_providers {
    framework = { source = "planls/framework" }
    legacy    = { source = "planls/legacy" }
  }
}
`

var nestedModules = map[string]string{
	"main.tf": bothProviders + `
resource "framework_thing" "a" { name = "a" }
module "outer" { source = "./mods/../mods/outer/" }
`,
	"mods/outer/main.tf.json": `{"module": {"inner": {"source": "../inner"}}, "resource": {"random_pet": {"b": {}}}}`,
	"mods/inner/main.tf":      bothProviders + `resource "legacy_thing" "c" { name = "c" }`,
}

func TestBothKindsOfInitSatisfyTheRealCLIs(t *testing.T) {
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		t.Run(d.Command(), func(t *testing.T) {
			t.Parallel()
			quick, slow := lab.Folder(t, d, nestedModules), t.TempDir()
			lab.Check(t, lab.WriteFiles(slow, nestedModules))
			lab.Run(t, d, slow, "init")
			want, got := lab.Run(t, d, slow, "plan", "-no-color"), lab.Run(t, d, quick, "plan", "-no-color")
			if got != want || !strings.Contains(got, "Plan: 3 to add") {
				t.Errorf("after init:\n%s\nafter QuickInit:\n%s", want, got)
			}
		})
	}
}

func TestPinnedCLIsAreTheVersionsThatPlanlsImplements(t *testing.T) {
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		if got := lab.Run(t, d, t.TempDir(), "version"); !strings.Contains(got, d.String()+" v"+d.Version()) {
			t.Errorf("want %s %s, got %s", d, d.Version(), got)
		}
	}
}

func TestQuickInitLeavesRemoteModulesToInit(t *testing.T) {
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": `module "m" { source = "git::file:///m" }`}))
	if err := lab.QuickInit(dialect.Terraform, dir); !errors.Is(err, lab.ErrNeedsInit) {
		t.Errorf("got %v, want ErrNeedsInit", err)
	}
}

func TestWriteFilesStaysInItsFolder(t *testing.T) {
	parent := t.TempDir()
	err := lab.WriteFiles(filepath.Join(parent, "root"), map[string]string{"../escaped": ""})
	if _, statErr := os.Stat(filepath.Join(parent, "escaped")); err == nil || statErr == nil {
		t.Errorf("the file was written; error: %v", err)
	}
}

func TestEnvironmentInheritsNothing(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "from the developer's shell")
	env := lab.Env(t, "HOME=/elsewhere")
	got := slices.DeleteFunc(env, func(pair string) bool {
		return !strings.HasPrefix(pair, "AWS_SECRET") && !strings.HasPrefix(pair, "HOME=")
	})
	if !slices.Equal(got, []string{"HOME=/elsewhere"}) {
		t.Errorf("got %q", got)
	}
}
