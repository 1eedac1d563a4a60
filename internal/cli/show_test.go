package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"planls/internal/cli"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

type shown struct {
	stdout, stderr string
	exit           int
}

func runIn(t *testing.T, dir string, env []string, args ...string) shown {
	t.Helper()
	var stdout, stderr strings.Builder
	exit := cli.Run(t.Context(), args, cli.Process{Dir: dir, Env: env, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr})
	return shown{stdout.String(), stderr.String(), exit}
}

// afterThePlan matches where the CLI goes on to its warnings.
var afterThePlan = regexp.MustCompile(`(?m)^Warning: `)

// showsAsTheCLI saves a plan with the real CLI, and compares the two ways of showing it.
func showsAsTheCLI(t *testing.T, d dialect.Dialect, dir string, planFlags ...string) string {
	t.Helper()
	lab.Run(t, d, dir, append([]string{"plan", "-out=saved"}, planFlags...)...)
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"saved.json": lab.Run(t, d, dir, "show", "-json", "saved")}))
	want := afterThePlan.Split(lab.Run(t, d, dir, "show", "-no-color", "saved"), 2)[0]
	got := runIn(t, dir, lab.Env(t), "show", "saved.json")
	if d := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(got.stdout)); d != "" || got.exit != 0 || got.stderr != "" {
		t.Errorf("exit %d, %s(-CLI +planls):\n%s", got.exit, got.stderr, d)
	}
	return got.stdout
}

func TestShowDriftAndEveryWayIn(t *testing.T) {
	t.Parallel()
	dir := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": `
		resource "local_file" "used" {
		  filename = "used.txt"
		  content  = "a"
		}
		resource "local_file" "other" {
		  filename = "other.txt"
		  content  = "b"
		}
		resource "terraform_data" "reader" { input = local_file.used.id }
	`})
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"used.txt": "edited", "other.txt": "edited"}))
	showsAsTheCLI(t, dialect.Terraform, dir, "-refresh-only")
	showsAsTheCLI(t, dialect.Terraform, dir)

	text, err := os.ReadFile(filepath.Join(dir, "saved.json"))
	lab.Check(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"wide.json": string(wide), "bom.json": "\ufeff" + string(text)}))
	want := runIn(t, dir, lab.Env(t), "show", "-format=clear", "-detailed-exitcode", "saved.json")
	if want.exit != 2 || !strings.Contains(want.stdout, "- deleted local_file.other") {
		t.Errorf("got %+v", want)
	}
	for _, name := range []string{"wide.json", "bom.json", "saved"} {
		if got := runIn(t, dir, lab.EnvWithCLIs(t), "show", "-format=clear", "-detailed-exitcode", name); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}

	var original, again map[string]any
	lab.Check(t, json.Unmarshal(text, &original))
	lab.Check(t, json.Unmarshal([]byte(runIn(t, dir, lab.Env(t), "show", "-json", "saved.json").stdout), &again))
	for _, key := range []string{"planned_values", "resource_changes", "resource_drift", "applyable", "complete", "errored"} {
		if d := cmp.Diff(original[key], again[key]); d != "" {
			t.Errorf("%s (-CLI +planls):\n%s", key, d)
		}
	}

	got := runIn(t, t.TempDir(), lab.Env(t), "show", filepath.Join(dir, "saved.json"))
	if !strings.Contains(got.stdout, `+ filename             = "used.txt"`) || !strings.Contains(got.stderr, "No schema for hashicorp/local") {
		t.Errorf("without providers: %+v", got)
	}
}

func TestShowRelevantDriftImportsAndMoves(t *testing.T) {
	t.Parallel()
	const start = `
		terraform {
		  required_providers {
		    framework = { source = "planls/framework" }
		    legacy    = { source = "planls/legacy" }
		  }
		}
		resource "legacy_thing" "used" { name = "a" }
		resource "legacy_thing" "unused" { name = "b" }
	`
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		dir := lab.Folder(t, d, map[string]string{"main.tf": start + `resource "legacy_thing" "old" { name = "c" }`})
		lab.Run(t, d, dir, "apply", "-auto-approve")
		state, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
		lab.Check(t, err)
		lab.Check(t, lab.WriteFiles(dir, map[string]string{
			// The provider fills this attribute in again when it reads the object.
			"terraform.tfstate": regexp.MustCompile(`"picked-\w+"`).ReplaceAllString(string(state), `""`),
			"main.tf": start + `
				resource "legacy_thing" "new" { name = "c" }
				resource "terraform_data" "reader" { input = [legacy_thing.used.picked, legacy_thing.new.picked] }
				moved {
				  from = legacy_thing.old
				  to   = legacy_thing.new
				}
				import {
				  to       = framework_thing.generated
				  id       = "d"
				  provider = framework
				}
			`,
		}))
		got := showsAsTheCLI(t, d, dir, "-generate-config-out=generated.tf")
		for _, want := range []string{"legacy_thing.used has changed", "has moved to", "(config will be generated)"} {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q in:\n%s", d, want, got)
			}
		}
	}
}

func TestShowActions(t *testing.T) {
	t.Parallel()
	dir := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": `
		terraform {
		  required_providers {
		    local = { source = "hashicorp/local" }
		  }
		}
		resource "terraform_data" "first" {}
		action "local_command" "a" {
		  config {
		    command   = "true"
		    arguments = ["x", sensitive("SECRET")]
		  }
		}
		action "local_command" "b" {
		  config {
		    command = "true"
		    stdin   = terraform_data.first.id
		  }
		}
		resource "terraform_data" "trigger" {
		  lifecycle {
		    action_trigger {
		      events  = [before_create, after_create]
		      actions = [action.local_command.b, action.local_command.a]
		    }
		  }
		}
	`})
	for flag, want := range map[string]string{
		"-refresh=false":                 "! invoke action.local_command.b · after terraform_data.trigger\n",
		"-invoke=action.local_command.a": "\n1 action to invoke\n",
	} {
		showsAsTheCLI(t, dialect.Terraform, dir, flag)
		got := runIn(t, dir, lab.Env(t), "show", "-format=clear", "-detailed-exitcode", "saved.json")
		if got.exit != 2 || !strings.Contains(got.stdout, want) || strings.Contains(got.stdout, "SECRET") {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
}

// Without a schema, a number and a string in one attribute are taken to share a type.
func TestShowAPrimitiveThatChangesTypeWithoutASchema(t *testing.T) {
	t.Parallel()
	values := []string{`1`, `true`, `"1"`, `"a\nb"`, `jsonencode({ k = 1 })`}
	var before, after strings.Builder
	for i, old := range values {
		for j, now := range values {
			const block = "resource \"terraform_data\" \"r%d%d\" { input = %s }\n"
			fmt.Fprintf(&before, block, i, j, old)
			fmt.Fprintf(&after, block, i, j, now)
		}
	}
	dir := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": before.String()})
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": after.String()}))
	want := showsAsTheCLI(t, dialect.Terraform, dir)

	saved, err := os.ReadFile(filepath.Join(dir, "saved.json"))
	lab.Check(t, err)
	foreign := strings.ReplaceAll(string(saved), "terraform.io/builtin/terraform", "example.com/x/absent")
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"foreign.json": foreign}))
	got := runIn(t, dir, lab.Env(t), "show", "foreign.json")
	if d := cmp.Diff(want, got.stdout); d != "" || !strings.Contains(got.stderr, "No schema") {
		t.Errorf("exit %d, %s(-CLI +planls):\n%s", got.exit, got.stderr, d)
	}
}

func TestShowNamesWhatItWasGiven(t *testing.T) {
	t.Parallel()
	const change = `"resource_change":{"address":"a.b[*]","provider_name":"x/a","change":{"actions":["create"],"after":{"k":1}}}`
	for content, want := range map[string]string{
		"":                              "it is empty",
		"{\n\"format_version\": SECRET": "invalid JSON on line 2",
		`{"format_version":"1.2"`:       "cut short",
		`{"version":4,"lineage":"l"}`:   "it is a state",
		`{"@level":"info"} {}`:          "the log of `plan -json`",
		`{}`:                            "not a plan",
		"PK\x03\x04":                    "is a binary plan",
		`{"format_version":"2.0","planned_values":{}}`:                                                                         "newer than planls knows",
		`{"format_version":"1.2","resource_changes":[{"address":"a.b","change":{"actions":["melt"]}}]}`:                        `a.b: planls does not know the action ["melt"]`,
		`{"format_version":"1.2","planned_values":{},"errored":true}`:                                                          "Planning failed.",
		`{"format_version":"1.2","planned_values":{},"deferred_changes":[{"reason":"instance_count_unknown",` + change + `}]}`: "a.b[*] was deferred",
	} {
		dir := t.TempDir()
		lab.Check(t, lab.WriteFiles(dir, map[string]string{"file": content}))
		got := runIn(t, dir, lab.Env(t), "show", "-detailed-exitcode", "file")
		if all := got.stdout + got.stderr; got.exit == 0 || !strings.Contains(all, want) || strings.Contains(all, "SECRET") {
			t.Errorf("%q: got %+v, want %q", content, got, want)
		}
	}
}

func TestDiffSetsNoiseApart(t *testing.T) {
	t.Parallel()
	state := func(inner, secret string) string {
		return `{"version":4,"lineage":"l","serial":1,"resources":[{"mode":"managed","type":"legacy_nest","name":"n",
		"provider":"provider[\"registry.terraform.io/planls/legacy\"]","instances":[{"attributes":{"id":"i","name":"n",
		"one_block":[{"secret":"` + secret + `","inner":[` + inner + `]}]}}]}]}`
	}
	states := map[string]string{
		"old":   state(`{"key":"a","size":null},{"key":"b","size":2}`, "SECRET1"),
		"noisy": state(`{"key":"b","size":2},{"key":"a","size":0}`, "SECRET1"),
		"real":  state(`{"key":"a","size":null},{"key":"b","size":3}`, "SECRET2"),
	}
	initialised := lab.Folder(t, dialect.Terraform, map[string]string{
		"main.tf": "terraform {\n required_providers {\n legacy = { source = \"planls/legacy\" }\n }\n}\n",
	})
	for _, dir := range []string{initialised, t.TempDir()} {
		lab.Check(t, lab.WriteFiles(dir, states))
		for name, want := range map[string]struct {
			exit  int
			texts []string
		}{
			"old":   {0, []string{"No real differences\n"}},
			"noisy": {0, []string{"Noise from the legacy SDK", `key = "a"`, "size = null -> 0", "No real differences · 1 object with noise only"}},
			"real":  {2, []string{"size = 2 -> 3", "secret = (sensitive value)", "1 real difference"}},
		} {
			got := runIn(t, dir, lab.Env(t), "diff", "-detailed-exitcode", "old", name)
			for _, text := range want.texts {
				if got.exit != want.exit || !strings.Contains(got.stdout, text) || strings.Contains(got.stdout, "SECRET") || (got.stderr == "") != (dir == initialised) {
					t.Errorf("%s: want %q, got %+v", name, text, got)
				}
			}
		}
	}
}
