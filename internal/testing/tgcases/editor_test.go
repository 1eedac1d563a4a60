package tgcases_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

func edit(t testing.TB, dir string, trusted bool, env ...string) *lsptest.Editor {
	t.Helper()
	env = lab.Env(t, append(env, "XDG_CACHE_HOME="+t.TempDir(), "XDG_CONFIG_HOME="+t.TempDir())...)
	e := lsptest.Initialize(lsptest.Launch(t, lab.Planls(t), env), lsptest.Settings{Folder: dir, Trusted: trusted})
	t.Cleanup(e.Quit)
	return e
}

// document returns the plan that the editor shows, once nothing is under way.
func document(e *lsptest.Editor, path string) string {
	e.PlanText(path)
	var shown struct{ Text string }
	e.Call("planls/document", lsptest.Object{"uri": lsptest.URI(path)}, &shown)
	return shown.Text
}

// withPrograms has a unit that asks each kind of program for a value. Each is a script that logs its arguments.
func withPrograms(t *testing.T) (dir, unit string, runs func() string, env string) {
	t.Helper()
	r := committed(t, `
-- app/secrets.yaml --
-- app/main.tf --
variable "name" { type = string }
variable "account" { type = string }
variable "password" { type = string }
resource "terraform_data" "server" { input = [var.name, var.account, var.password] }
-- app/terragrunt.hcl --
inputs = {
  name     = run_cmd("name", "one")
  account  = get_aws_account_id()
  password = yamldecode(sops_decrypt_file("secrets.yaml")).password
}
`)
	bin := scratch(t)
	log := filepath.Join(bin, "log")
	for name, answer := range map[string]string{"name": "web-$1", "aws": "123456789012", "sops": "password: hunter2-hunter2"} {
		script := fmt.Sprintf("#!/bin/sh\necho \"%s $1\" >> %s\necho \"%s\"\n", name, log, answer)
		lab.Check(t, os.WriteFile(filepath.Join(bin, name), []byte(script), 0o755))
	}
	lab.Check(t, os.WriteFile(log, nil, 0o644))
	return r.Dir, filepath.Join(r.Dir, "app", "terragrunt.hcl"), func() string { return read(t, log) }, "PATH=" + bin + ":/usr/bin:/bin"
}

func TestTypingRunsNoCommand(t *testing.T) {
	dir, unit, runs, env := withPrograms(t)
	e := edit(t, dir, true, env)
	e.Open(unit, read(t, unit))
	shown := document(e, unit)
	if !strings.Contains(shown, "web-one") || !strings.Contains(shown, "123456789012") || strings.Contains(shown, "hunter2") {
		t.Errorf("on open, the plan is:\n%s", shown)
	}
	onOpen := runs()
	if strings.Count(onOpen, "\n") != 3 {
		t.Errorf("on open, these ran:\n%s", onOpen)
	}
	if hover := e.Hover(unit, "password ="); !strings.Contains(hover, "sensitive") || strings.Contains(hover, "hunter2") {
		t.Errorf("the hover on a secret is %q", hover)
	}

	// A pending creation would be shown beside the base's, which has the first answer.
	module := filepath.Join(dir, "app", "main.tf")
	lab.Check(t, os.WriteFile(module, []byte(strings.Replace(read(t, module), `"server"`, `"own"`, 1)), 0o644))
	for typed := "one"; len(typed) < len("onemore"); typed = "onemore"[:len(typed)+1] {
		e.Replace(unit, `"`+typed+`"`, `"`+"onemore"[:len(typed)+1]+`"`)
		shown = document(e, unit)
	}
	if runs() != onOpen || strings.Contains(shown, "web-one") || !strings.Contains(e.Hover(unit, "run_cmd"), "is not run while you type") {
		t.Errorf("after typing, these have run:\n%s\nand the plan is:\n%s", runs(), shown)
	}

	text, _ := e.Text(unit)
	lab.Check(t, os.WriteFile(unit, []byte(text), 0o644))
	if shown = document(e, unit); !strings.Contains(shown, "web-onemore") {
		t.Errorf("after a save, the plan is:\n%s", shown)
	}
}

func TestAnUntrustedFolderRunsNoCommand(t *testing.T) {
	dir, unit, runs, env := withPrograms(t)
	e := edit(t, dir, false, env)
	e.Open(unit, read(t, unit))
	document(e, unit)
	if hover := e.Hover(unit, "run_cmd"); runs() != "" || !strings.Contains(hover, "not trusted") {
		t.Errorf("these have run:\n%s\nand the hover is %q", runs(), hover)
	}
}

func TestEachUnitThatCannotBePlannedSaysSoOnItsOwnLine(t *testing.T) {
	const unit = "terraform {\n  source = \"tfr:///acme/vpc/aws?version=1.0.0\"\n}\n"
	r := committed(t, "-- a/terragrunt.hcl --\n"+unit+"-- b/terragrunt.hcl --\n"+unit)
	e := edit(t, r.Dir, true)
	for _, name := range []string{"a", "b"} {
		path := filepath.Join(r.Dir, name, "terragrunt.hcl")
		e.Open(path, unit)
		e.PlanText(path)
		shown := e.Diagnostics()[lsptest.URI(path)]
		if len(shown) != 1 || shown[0].Range.Start.Line != 1 || !strings.Contains(shown[0].Message, "not downloaded") {
			t.Errorf("%s has the diagnostics %+v", name, shown)
		}
	}
}

// BenchmarkEdit times an edit of one value until its hint is back, as an input and in a var file of the same module.
// It alternates between them, so that both meet the same load.
func BenchmarkEdit(b *testing.B) {
	for _, size := range []int{20, 500} {
		b.Run(fmt.Sprint(size, " resources"), func(b *testing.B) {
			var module, values strings.Builder
			for i := range size {
				fmt.Fprintf(&module, "resource \"terraform_data\" \"r%d\" { input = var.v%d }\n", i, i%20)
			}
			for i := range 20 {
				fmt.Fprintf(&module, "variable \"v%d\" { type = string }\n", i)
				fmt.Fprintf(&values, "v%d = \"value-%d-0\"\n", i, i)
			}
			r := committed(b, localState+"-- modules/app/main.tf --\n"+module.String()+"-- live/app/terragrunt.hcl --\n"+
				"include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\nterraform {\n  source = \"../../modules//app\"\n}\n"+
				"inputs = {\n"+values.String()+"}\n-- plain/main.tf --\n"+module.String()+"-- plain/terraform.tfvars --\n"+values.String())
			apply(b, r, "live")
			lab.Check(b, lab.WriteFiles(r.Dir, map[string]string{"plain/terraform.tfstate": read(b, filepath.Join(r.Dir, "live/app/unit.tfstate"))}))

			paths := []string{filepath.Join(r.Dir, "live/app/terragrunt.hcl"), filepath.Join(r.Dir, "plain/terraform.tfvars")}
			e := edit(b, r.Dir, true)
			for _, path := range paths {
				e.Open(path, read(b, path))
				e.PlanText(path)
			}
			times := make([][]time.Duration, len(paths))
			for n := 0; b.Loop(); n++ {
				for i, path := range paths {
					start := time.Now()
					e.Replace(path, fmt.Sprintf("\"value-7-%d\"", n), fmt.Sprintf("\"value-7-%d\"", n+1))
					if len(e.Hints(path)) != 1 {
						b.Fatalf("%s has the hints %v", path, e.Hints(path))
					}
					times[i] = append(times[i], time.Since(start))
				}
			}
			for i, unit := range []string{"ms/input", "ms/var-file"} {
				slices.Sort(times[i])
				b.ReportMetric(times[i][len(times[i])/2].Seconds()*1000, unit)
			}
		})
	}
}
