package engine_test

import (
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

func TestSecretsInStateAreKnownThoughTheirBlockIsNotPlanned(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `resource "terraform_data" "a" { input = local.absent }`, map[string]string{"terraform.tfstate": `{
		"version": 4, "serial": 1, "lineage": "l", "resources": [{
			"mode": "managed", "type": "terraform_data", "name": "a", "provider": "provider[\"terraform.io/builtin/terraform\"]",
			"instances": [{
				"attributes": {
					"id": "plain", "output": null,
					"input": {"value": {"key": "nested", "other": "open"}, "type": ["object", {"key": "string", "other": "string"}]},
					"triggers_replace": {"value": "whole", "type": "string"}
				},
				"sensitive_attributes": [
					[{"type": "get_attr", "value": "input"}, {"type": "get_attr", "value": "key"}],
					[{"type": "get_attr", "value": "triggers_replace"}]
				]
			}]
		}]
	}`})
	secrets := e.plan().Secrets
	for text, want := range map[string]bool{"nested": true, "whole": true, "open": false, "plain": false, "string": false} {
		if secrets.Has(text) != want {
			t.Errorf("%q is a secret: %t, want %t", text, !want, want)
		}
	}
}

func TestALongSensitiveNumberIsASecret(t *testing.T) {
	t.Parallel()
	secrets := newEditor(t, `locals { a = sensitive([48151623, 3]) }`, nil).plan().Secrets
	if !secrets.Has("48151623") || secrets.Has("3") {
		t.Errorf("the long number is a secret: %t; the short one: %t", secrets.Has("48151623"), secrets.Has("3"))
	}
}

func TestADuplicateKeyIsQuotedUnlessItIsSensitive(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `locals {
		a = { for i in [1, 2] : upper(sensitive("hidden")) => i }
		b = { for i in [1, 2] : upper("shown") => i }
	}`, nil)
	got := e.describe(e.plan(), true)
	if strings.Count(got, "Duplicate object key") != 2 || strings.Contains(got, "HIDDEN") || !strings.Contains(got, "SHOWN") {
		t.Error(got)
	}
}

func TestAnEarlyPlanKeepsTheSecretsOfWhatItHasNotReached(t *testing.T) {
	t.Parallel()
	const seen = `resource "terraform_data" "seen" { input = "hunter2" }` + "\n"
	e := newEditor(t, seen+`locals { old = sensitive("hunter2") }`, nil)
	e.plan()
	e.write(map[string]string{"main.tf": seen + `locals { new = sensitive("hunter2") }`})

	disk := vfs.NewDisk(vfs.Options{})
	cfg := e.loader.Load(disk, config.Options{Dir: e.dir, DataDir: filepath.Join(e.dir, ".terraform"), Dialect: e.dialect})
	var early *plan.Plan
	_, err := e.engine.PlanWithPriority(t.Context(),
		engine.Inputs{Config: cfg, Files: disk, State: e.currentState(), Providers: e.providers, Baseline: e.baseline},
		engine.Priority{
			First: []source.Declaration{{Name: "terraform_data.seen", Modules: []addr.Module{addr.Root}}},
			Early: func(partial func() *plan.Plan) { early = partial() },
		})
	lab.Check(t, err)
	if early == nil || !early.Secrets.Has("hunter2") {
		t.Errorf("there is no early plan, or it has lost the secret: %+v", early)
	}
}

func TestTheOldValueOfARotatedSecretIsOne(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `
		locals { password = sensitive("old-password") }
		resource "terraform_data" "a" { input = "pg://user:${local.password}@first-host" }`, nil)
	lab.Run(t, e.dialect, e.dir, "apply", "-auto-approve")
	e.replace("old-password", "new-password")
	for _, host := range []string{"first-host", "second-host"} {
		p, _ := e.replace("first-host", host)
		if got := p.Secrets.Mask("pg://user:old-password first-host"); got != "pg://user:(sensitive value) first-host" {
			t.Errorf("with %s: got %q", host, got)
		}
	}
}

func TestWhatIsPrintedUpstreamOfASecretIsNone(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `
		locals { password = sensitive("marked-first") }
		resource "framework_thing" "server" {
			name   = "plain-name"
			text   = nonsensitive(local.password)
			tags   = { region = "west-europe" }
			secret = "by-schema"
		}
		resource "framework_thing" "parameter" {
			name   = "parameter"
			secret = framework_thing.server.name
		}
		output "server" {
			value     = framework_thing.server
			sensitive = true
		}`, nil)
	for _, when := range []string{"before the apply", "after it"} {
		secrets := e.plan().Secrets
		for text, want := range map[string]bool{"plain-name": false, "west-europe": false, "marked-first": true, "by-schema": true} {
			if secrets.Has(text) != want {
				t.Errorf("%s, %q is a secret: %t", when, text, !want)
			}
		}
		lab.Run(t, e.dialect, e.dir, "apply", "-auto-approve")
	}
}

func TestAKeyThatIsPassedToASensitiveArgumentIsNoSecret(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `
		locals { password = sensitive("marked-first") }
		resource "framework_thing" "user" {
			for_each = toset(["plain-key", nonsensitive(local.password)])
			name     = "user"
			secret   = each.key
		}`, nil)
	for _, when := range []string{"before the apply", "after it"} {
		if secrets := e.plan().Secrets; secrets.Has("plain-key") || !secrets.Has("marked-first") {
			t.Errorf("%s, only the key that was marked is to be a secret", when)
		}
		lab.Run(t, e.dialect, e.dir, "apply", "-auto-approve")
	}
}

func TestAnInputThatReachesOnlySecretsIsHiddenInTheSource(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `
		variable "password" { default = "only-secret" }
		variable "user" { default = "also-shown" }
		locals { login = "${var.user}:${var.password}" }
		resource "framework_thing" "a" {
			name   = var.user
			secret = "login=${local.login}"
		}`, nil)
	secrets := e.plan().Secrets
	if !secrets.InSource().Has("only-secret") || secrets.InSource().Has("also-shown") || secrets.Has("only-secret") {
		t.Error("only the password is to be hidden, and only in the source")
	}
	if p, _ := e.replace("name   = var.user", "name = var.password"); p.Secrets.InSource().Has("only-secret") {
		t.Error("the password is hidden although the CLI prints it")
	}
}
