package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

func requiringLegacy(version string) string {
	return "terraform {\n  required_providers {\n    legacy = { source = \"planls/legacy\"" + version + " }\n  }\n}\n"
}

func TestConstraintsAreHeldToTheLockFile(t *testing.T) {
	const newer, call = `, version = "~> 2.0"`, "module \"a\" { source = \"./m\" }\nmodule \"b\" { source = \"./m\" }\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"met":         {map[string]string{"main.tf": requiringLegacy(`, version = "~> 1.0"`)}, ""},
		"in the root": {map[string]string{"main.tf": requiringLegacy(newer)}, "main.tf:3"},
		"in a module": {
			map[string]string{"main.tf": requiringLegacy(`, version = ">= 1"`) + call, "m/m.tf": requiringLegacy(newer)}, "m.tf:3",
		},
		"in a block":       {map[string]string{"main.tf": requiringLegacy("") + `provider "legacy" { version = "2.0.0" }`}, "main.tf:6"},
		"lifted elsewhere": {map[string]string{"main.tf": requiringLegacy(newer), "override.tf": requiringLegacy("")}, ""},
	} {
		r := newRoot(t, dialect.Terraform, test.files)
		var places []string
		for _, problem := range r.planner().plan().Problems {
			line, _ := problem.Range.Position()
			places = append(places, fmt.Sprintf("%s:%d", filepath.Base(problem.Range.File.Path), line))
		}
		if got := strings.Join(places, " "); got != test.want {
			t.Errorf("%s: problems at %q, want %q", name, got, test.want)
		}
		lab.Need(t, lab.Terraform)
		if _, err := (lab.Shell{Dir: r.dir}).Run(t.Context(), "plan"); (err != nil) != (test.want != "") {
			t.Errorf("%s: the CLI says %v", name, err)
		}
	}
}

func TestAnUpgradeOrAnOverrideMeetsAConstraint(t *testing.T) {
	r := newRoot(t, dialect.Terraform, map[string]string{"main.tf": requiringLegacy(`, version = "~> 2.0"`)})
	p := r.planner()
	if !p.plan().Failed() {
		t.Fatal("version 1 was accepted")
	}

	builds := filepath.Dir(lab.Provider(t, "planls/legacy"))
	r.write(map[string]string{"dev.tfrc": fmt.Sprintf("provider_installation {\ndev_overrides { \"planls/legacy\" = %q }\n}\n", builds)})
	overriding := pool.New(pool.Options{Dir: r.dir, Trusted: true, Env: []string{"TF_CLI_CONFIG_FILE=dev.tfrc"}})
	defer overriding.Close()
	developer := r.planner()
	developer.providers = overriding
	if result := developer.plan(); result.Failed() {
		t.Errorf("with dev_overrides: %v", result.Problems)
	}

	r.write(map[string]string{".terraform.lock.hcl": `provider "registry.terraform.io/planls/legacy" { version = "2.1.0" }`})
	if result := p.plan(); result.Failed() {
		t.Errorf("after the upgrade: %v", result.Problems)
	}
}

func TestALockFileWithAMergeConflictIsAnError(t *testing.T) {
	r := newRoot(t, dialect.Terraform, map[string]string{"main.tf": `resource "terraform_data" "a" {}`})
	r.write(map[string]string{".terraform.lock.hcl": "<<<<<<< HEAD\n=======\n>>>>>>> upgrade\n"})
	if result := r.planner().plan(); !result.Failed() || !strings.Contains(result.Problems[0].Detail, ".terraform.lock.hcl:1") {
		t.Errorf("problems = %v", result.Problems)
	}
	lab.Need(t, lab.Terraform)
	if _, err := (lab.Shell{Dir: r.dir}).Run(t.Context(), "plan"); err == nil {
		t.Error("the CLI accepts it")
	}
}

func TestAPackageIsHeldToTheLockFilesChecksums(t *testing.T) {
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		lab.Need(t, lab.CLI(d))
		r := newRoot(t, d, map[string]string{"main.tf": `resource "null_resource" "a" {}`})
		shell, lock := lab.Shell{Dialect: d, Dir: r.dir}, filepath.Join(r.dir, ".terraform.lock.hcl")
		_, err := shell.Run(t.Context(), "init")
		lab.Check(t, err)
		written, err := os.ReadFile(lock)
		lab.Check(t, err)
		for text, refused := range map[string]bool{
			string(written): false,
			regexp.MustCompile(`h1:.{4}`).ReplaceAllString(string(written), "h1:AAAA"): true,
			strings.ReplaceAll(string(written), "h1:", "zh:"):                          true,
			strings.ReplaceAll(string(written), "h1:", "h9:"):                          false,
		} {
			r.write(map[string]string{".terraform.lock.hcl": text})
			providers := pool.New(pool.Options{Dir: r.dir, DataDir: filepath.Join(r.dir, ".terraform"), CacheDir: t.TempDir(), Trusted: true})
			t.Cleanup(providers.Close)
			p := r.planner()
			p.providers = providers
			_, err := shell.Run(t.Context(), "plan")
			if result := p.plan(); result.Failed() != refused || (err != nil) != refused {
				t.Errorf("with the lock file\n%s\nplanls says %v, and %s says %v", text, result.Problems, d, err)
			}
		}
	}
}
