package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// A shell runs commands in one folder, for one user.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T, files map[string]string, env ...string) shell {
	t.Parallel()
	return newLoneShell(t, files, env...)
}

// newLoneShell is newShell for a test that no other may run beside.
func newLoneShell(t *testing.T, files map[string]string, env ...string) shell {
	s := shell{t, t.TempDir(), lab.Env(t, append(env, "XDG_CONFIG_HOME="+t.TempDir())...)}
	lab.Check(t, lab.WriteFiles(s.dir, files))
	return s
}

func (s shell) run(ctx context.Context, line string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = Run(ctx, strings.Fields(line), Process{Dir: s.dir, Env: s.env, Stdout: &out, Stderr: &errs})
	return code, out.String(), errs.String()
}

// want checks the exit code, and that each stream holds the given text, or with "" nothing at all.
func (s shell) want(line string, code int, stdout, stderr string) {
	s.Helper()
	gotCode, gotOut, gotErr := s.run(s.Context(), line)
	holds := func(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }
	if gotCode != code || !holds(gotOut, stdout) || !holds(gotErr, stderr) {
		s.Errorf("planls %s: want exit %d, %q and %q; got exit %d\nstdout:\n%s\nstderr:\n%s", line, code, stdout, stderr, gotCode, gotOut, gotErr)
	}
}

func exampleFiles(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, name := range []string{"main.tf", "terraform.tfstate"} {
		text, err := os.ReadFile(filepath.Join("../../examples/basic", name))
		lab.Check(t, err)
		files[name] = string(text)
	}
	return files
}

func TestExample(t *testing.T) {
	s := newShell(t, exampleFiles(t))
	_, out, _ := s.run(t.Context(), "plan -json")
	var got struct {
		Changes []struct {
			Name   string
			Change struct{ Actions []string }
		} `json:"resource_changes"`
	}
	lab.Check(t, json.Unmarshal([]byte(out), &got))
	actions := map[string]string{}
	for _, c := range got.Changes {
		actions[c.Name] = strings.Join(c.Change.Actions, " ")
	}
	want := map[string]string{"bastion": "delete", "cache": "create", "database": "delete create", "network": "no-op", "web": "update"}
	if diff := cmp.Diff(want, actions); diff != "" {
		t.Error(diff)
	}
	s.want("plan", 0, "Plan: 2 to add, 1 to change, 2 to destroy.", "")
	s.want("plan -detailed-exitcode", 2, "Plan:", "")
	s.want("plan -format=annotated", 0, "forces replacement", "")
	s.want("plan -format=clear", 0, "postgres-17", "")
	s.want("plan -format markdown", 0, "```", "")
	s.want("plan -destroy", 0, "Plan: 0 to add, 0 to change, 4 to destroy.", "")
	s.want("plan -target=terraform_data.network -replace=terraform_data.network", 0, "Plan: 1 to add, 0 to change, 1 to destroy.", "Warning")
	if entries, _ := os.ReadDir(s.dir); len(entries) != 2 {
		t.Errorf("planning left files behind: %v", entries)
	}
}

func TestExampleIsPrintedAsTerraformDoes(t *testing.T) {
	s := newShell(t, exampleFiles(t))
	want, _, _ := strings.Cut(lab.Run(t, dialect.Terraform, s.dir, "plan", "-refresh=false", "-no-color"), "\n─")
	_, want, found := strings.Cut(want, "the following actions:")
	if !found {
		t.Fatal("Terraform plans no change")
	}
	s.want("plan", 0, want, "")
}

func TestUsage(t *testing.T) {
	s := newShell(t, map[string]string{"file": ""})
	s.want("", 1, "", "Usage: planls COMMAND")
	s.want("-h", 0, "plan [DIR | FILE...]", "")
	s.want("help plan", 0, "-var-file=FILE", "")
	s.want("serve -h", 0, "-stdio", "")
	s.want("--version", 0, "planls ", "")
	for line, complaint := range map[string]string{
		"paln":                       `no command "paln"; did you mean plan?`,
		"plan -refresh=true":         "planls never refreshes",
		"plan -env=a -env=b":         "only one environment can be named",
		"plan -var-fil=x":            "no flag -var-fil; did you mean -var-file?",
		"units a b":                  `unexpected argument "b"`,
		"plan . file":                ". is a folder: name one folder, or any number of files",
		"show -format=sarif file":    "only `planls plan` prints SARIF",
		"plan -- -json":              "there is no folder -json",
		"plan -state=x file":         "file is not a folder",
		"plan -var secret":           "planls: -var takes NAME=VALUE\n",
		"plan -cli=pulumi":           "want terraform or tofu",
		"plan -format=yaml":          "want terraform, clear, annotated, markdown or sarif",
		"plan -json -format=clear":   "cannot be used together",
		"plan -target=[":             "-target",
		"plan -replace=data.a.b":     "only a managed resource",
		"plan -destroy -replace=a.b": "cannot be used together",
		"plan -env=prod":             `no environment "prod"`,
		"plan \x1b[2J":               `\x1b[2J`,
	} {
		s.want(line, 1, "", complaint)
	}
	if code, out, errs := s.run(t.Context(), "plan"); code != 1 || !strings.Contains(errs, "No configuration files") || strings.Contains(out, "No changes") {
		t.Errorf("an empty folder gave exit %d:\n%s%s", code, out, errs)
	}
}

func TestDestroyIsSuggestedOnlyForAStateWithObjects(t *testing.T) {
	s := newShell(t, map[string]string{"emptied/terraform.tfstate": exampleFiles(t)["terraform.tfstate"]})
	for line, suggests := range map[string]bool{"plan": false, "plan emptied": true} {
		if code, _, errs := s.run(t.Context(), line); code != 1 || strings.Contains(errs, "-destroy") != suggests {
			t.Errorf("%s gave exit %d:\n%s", line, code, errs)
		}
	}
}

func TestVariablesKeepTheirOrder(t *testing.T) {
	s := newShell(t, map[string]string{
		"root/main.tf":     "variable \"v\" {}\noutput \"o\" { value = var.v }",
		"root/file.tfvars": `v = "file"`,
		"file.tfvars":      `v = "beside the root"`,
	}, "TF_VAR_v=env")
	for line, value := range map[string]string{
		"plan root":            "env",
		"plan -var v=a=b root": "a=b",
		"plan -var v=flag -var-file=file.tfvars root": "file",
		"plan -var-file=file.tfvars root -var v=flag": "flag",
		"plan -var-file=root/file.tfvars root":        "file",
		"plan -env=file root":                         "file",
	} {
		if code, out, errs := s.run(t.Context(), line); code != 0 || !strings.Contains(out, `o = "`+value+`"`) {
			t.Errorf("%s: want %q, got exit %d\n%s%s", line, value, code, out, errs)
		}
	}
}

func TestExitCodes(t *testing.T) {
	example := exampleFiles(t)
	s := newShell(t, map[string]string{
		"quiet/main.tf":                    "locals {}",
		"unset/main.tf":                    "variable \"v\" {}\nlocals { l = var.v }",
		"broken/main.tf":                   "resource \"terraform_data\" \"good\" {}\nresource \"terraform_data\" \"bad\" { input = var.nope }",
		"cut/main.tf":                      example["main.tf"],
		"cut/terraform.tfstate":            example["terraform.tfstate"][:200],
		"emptied/main.tf":                  example["main.tf"],
		"emptied/terraform.tfstate":        "",
		"emptied/terraform.tfstate.backup": example["terraform.tfstate"],
		"remote/main.tf":                   "terraform {\n backend \"http\" {}\n}\n" + example["main.tf"],
	})
	s.want("plan -detailed-exitcode quiet", 0, "No changes", "")
	s.want("plan unset", 0, "var.v", "Note:")
	s.want("plan -detailed-exitcode unset", 2, "var.v", "Note:")
	s.want("plan -detailed-exitcode broken", 1, "terraform_data.good will be created", "main.tf:2:")
	s.want("plan cut", 1, "", "Error: Cannot read the state")
	s.want("plan -json emptied", 1, "", "it is empty")
	s.want("plan remote", 1, "", "terraform is not on PATH")
	s.want("plan -state=../emptied/terraform.tfstate.backup remote", 0, "2 to destroy", "")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if code, out, errs := s.run(ctx, "plan broken"); code != 1 || out != "" || errs != "planls: interrupted\n" {
		t.Errorf("an interrupted plan gave exit %d:\n%s%s", code, out, errs)
	}
}

func TestTrustAndDoctor(t *testing.T) {
	s := newShell(t, map[string]string{"sub/x": "", "main.tf": `
		terraform {
			required_providers {
				legacy = { source = "planls/legacy" }
				absent = { source = "planls/absent" }
			}
		}
		variable "v" {}
		resource "legacy_thing" "t" { name = var.v }`})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	report := func(wanted ...string) {
		t.Helper()
		_, out, errs := s.run(t.Context(), "doctor")
		if slices.ContainsFunc(wanted, func(want string) bool { return !strings.Contains(out, want) }) {
			t.Errorf("want %q in:\n%s%s", wanted, out, errs)
		}
	}
	report("not on your trust list", "Run `planls trust`", "untrusted folder")
	s.want("trust", 0, "Trusted ", "")
	report("trusted, as part of", "no state yet", "local, and configured as written", "Run `terraform init`", "var.v is not set", "TF_VAR_v")
	s.want("trust -remove sub", 1, "", "still trusted")
	s.want("trust -remove", 0, "No longer trusted", "")
	report("not on your trust list")
}

func TestReplaceWithoutAKeyWarns(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": `resource "terraform_data" "a" { count = 1 }`})
	s.want("plan -replace=terraform_data.a", 0, "1 to add", "until you add an instance's key")
	s.want("plan -replace=terraform_data.a[0]", 0, "1 to add", "")
	s.want("why -destroy -replace=terraform_data.a[0] terraform_data.a", 1, "", "cannot be used together")
}
