package tgcases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

// computedSecrets has a module that calls none of its variables sensitive, and computes from each. Every secret holds "hush".
const computedSecrets = localState + `
-- live/db/main.tf --
output "login" {
  value     = "admin:hush-old-login"
  sensitive = true
}
-- live/db/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
-- live/app/secrets.json --
{"password": "hush-old-password", "users": {"ann": "hush-old-ann"}, "keys": {"api": "hush-old-api"}}
-- live/app/main.tf --
variable "password" { type = string }
variable "users" { type = map(string) }
variable "document" { type = string }
variable "login" { type = string }
variable "plain" { type = string }
locals { loud = upper(var.password) }
resource "terraform_data" "copy" { input = var.password }
resource "terraform_data" "loud" { input = local.loud }
resource "terraform_data" "part" { input = split(":", var.login)[1] }
resource "terraform_data" "plain" { input = var.plain }
resource "terraform_data" "user" {
  for_each = var.users
  input    = upper(each.value)
}
resource "terraform_data" "key" {
  for_each = jsondecode(var.document).keys
  input    = each.value
}
resource "terraform_data" "loud_key" {
  for_each = jsondecode(var.document).keys
  input    = upper(each.value)
}
output "title" { value = title(var.password) }
output "both" { value = { plain = var.plain, spaced = replace(var.password, "-", " ") } }
-- live/app/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
dependency "db" {
  config_path = "../db"
}
locals {
  document = file("secrets.json")
}
inputs = {
  password = jsondecode(local.document).password
  users    = jsondecode(local.document).users
  document = local.document
  login    = dependency.db.outputs.login
  plain    = "shown-old"
}
`

func TestWhatAModuleComputesFromASecretIsMasked(t *testing.T) {
	t.Parallel()
	r := committed(t, computedSecrets)
	apply(t, r, ".")
	rewrite(t, r, "live/app/terragrunt.hcl", `file("secrets`, `sops_decrypt_file("secrets`)
	rewrite(t, r, "live/app/terragrunt.hcl", "shown-old", "shown-new")
	rewrite(t, r, "live/db/unit.tfstate", "hush-old", "hush-new")
	for range 3 {
		rewrite(t, r, "live/app/secrets.json", "hush-old", "hush-new")
	}
	withSops := pathWithSops(t)

	// Without sops, state still holds the secrets.
	for _, path := range []string{withSops, "PATH=/usr/bin:/bin"} {
		for _, command := range []string{"plan -format=clear", "plan -format=annotated", "why terraform_data.loud"} {
			env := lab.Env(t, path, "XDG_CACHE_HOME="+t.TempDir())
			stdout, stderr, exit := inProcess(t.Context(), r.Dir, env, append(strings.Fields(command), "live/app"))
			shown := stdout + stderr
			if exit != 0 || strings.Contains(strings.ToLower(shown), "hush") || command[0] == 'p' && !strings.Contains(shown, "shown-old") {
				t.Errorf("with %s, planls %s exits with %d, and shows:\n%s", path, command, exit, shown)
			}
		}
	}

	e, module := edit(t, r.Dir, true, withSops), filepath.Join(r.Dir, "live/app/main.tf")
	e.Open(module, read(t, module))
	document(e, module)
	if hover := e.Hover(module, "local.loud"); !strings.Contains(hover, "sensitive") || strings.Contains(hover, "HUSH") {
		t.Errorf("the hover is %q", hover)
	}
}

// pathWithSops returns a PATH on which sops takes each file for its own decryption.
func pathWithSops(t *testing.T) string {
	t.Helper()
	bin := scratch(t)
	lab.Check(t, os.WriteFile(filepath.Join(bin, "sops"), []byte("#!/bin/sh\ncat \"$2\"\n"), 0o755))
	return "PATH=" + bin + ":/usr/bin:/bin"
}

const generatedSecrets = `
-- app/secrets.json --
{"local": "hush-old-local", "inline": "hush-old-inline", "variable": "hush-old-variable", "file": "hush-old-file"}
-- app/main.tf --
variable "written" { type = string }
resource "terraform_data" "generated" { input = [local.written, upper(local.written), upper(var.written), upper("shown")] }
resource "terraform_data" "read" { input = title(yamldecode(file("written.yaml")).value) }
-- app/terragrunt.hcl --
locals {
  document = file("secrets.json")
}
generate "locals" {
  path      = "written.tf"
  if_exists = "overwrite"
  contents  = <<-END
    locals { written = "${jsondecode(local.document).local}" }
    resource "terraform_data" "inline" { input = upper("${title(jsondecode(local.document).inline)}") }
  END
}
generate "variables" {
  path              = "written.auto.tfvars.json"
  if_exists         = "overwrite"
  disable_signature = true
  contents          = jsonencode({ written = jsondecode(local.document).variable })
}
generate "file" {
  path      = "written.yaml"
  if_exists = "overwrite"
  contents  = yamlencode({ value = jsondecode(local.document).file })
}
`

func TestWhatIsComputedFromAGeneratedSecretIsMasked(t *testing.T) {
	t.Parallel()
	r := committed(t, generatedSecrets)
	apply(t, r, "app")
	r.Env = []string{pathWithSops(t)}
	rewrite(t, r, "app/terragrunt.hcl", `file("secrets`, `sops_decrypt_file("secrets`)
	rewrite(t, r, "app/main.tf", "shown", "seen")
	for range 4 {
		rewrite(t, r, "app/secrets.json", "hush-old", "hush-new")
	}
	shown := succeed(t, r, "plan", "-format=clear", "app")
	if strings.Contains(strings.ToLower(shown), "hush") || !strings.Contains(shown, "SEEN") || !strings.Contains(shown, "3 to change") {
		t.Errorf("the plan is:\n%s", shown)
	}
}
