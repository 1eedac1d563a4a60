package tgcases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/testing/tgcases"
)

// These tests need a cache that Terragrunt has used, which a recorded case cannot hold.

func terragruntMustSay(t *testing.T, r tgcases.Repository, unit, text string) {
	t.Helper()
	printed, _, err := r.Terragrunt(t.Context(), unit, "plan", "-no-color")
	if err != nil || !strings.Contains(printed, text) {
		t.Errorf("want %q from Terragrunt, got %v and:\n%s", text, err, printed)
	}
}

func TestWhatIsLeftInTheCacheIsPlanned(t *testing.T) {
	t.Parallel()
	block := generating("extra.tf", `resource "terraform_data" "extra" {}`)
	r := committed(t, "-- modules/app/old.tf --\nresource \"terraform_data\" \"old\" {}\n"+
		"-- live/app/own.tf --\nresource \"terraform_data\" \"own\" {}\n"+oneValue+localApp+block)
	apply(t, r, "live/app")
	rewrite(t, r, "live/app/terragrunt.hcl", block, "")
	mustSay(t, r, "plan -affected -format=clear", 0, "extra.tf is still in Terragrunt's cache")
	lab.Check(t, os.Remove(filepath.Join(r.Dir, "modules/app/old.tf")))
	lab.Check(t, os.Remove(filepath.Join(r.Dir, "live/app/own.tf")))
	mustSay(t, r, "plan -format=clear live/app", 0, "2 to destroy", "extra.tf is still in Terragrunt's cache")
	terragruntMustSay(t, r, "live/app", "0 to add, 0 to change, 2 to destroy")
}

func TestACacheThatTerragruntDoesNotRenewIsNamed(t *testing.T) {
	t.Parallel()
	replacing := generating("main.tf", "")
	skipping := strings.NewReplacer("one", "two", "overwrite", "skip").Replace(generating("extra.tf", "# first"))
	r := committed(t, "-- modules/app/other.tf --\n"+oneValue+localApp+replacing+skipping)
	initialise(t, r)
	mustSay(t, r, "plan -detailed-exitcode live/app", 0, "No changes")
	rewrite(t, r, "live/app/terragrunt.hcl", replacing, "")
	rewrite(t, r, "live/app/terragrunt.hcl", "first", "second")
	mustSay(t, r, "plan -format=clear live/app", 0, "1 to add", "main.tf is not in Terragrunt's cache", "extra.tf has older contents")
	terragruntMustSay(t, r, "live/app", "No changes")
}

func TestAStateThatIsCopiedToTheCache(t *testing.T) {
	t.Parallel()
	const warning = "The newest state is only in Terragrunt's cache"
	r := committed(t, `
-- app/terragrunt.hcl --
-- app/main.tf --
resource "terraform_data" "server" {}
-- app/terraform.tfstate --
{"version": 4, "serial": 1, "lineage": "copied", "terraform_version": "1.15.5", "outputs": {}, "resources": []}
`)
	apply(t, r, "app")
	mustSay(t, r, "plan -format=clear app", 0, warning, "once any file in . changes", "No known changes")
	terragruntMustSay(t, r, "app", "No changes")

	rewrite(t, r, "app/main.tf", "{}", "{ input = 1 }")
	mustSay(t, r, "plan -format=clear app", 0, warning, "on its next run", "1 to add")
	mustSay(t, r, "plan -verify app", 1, "running Terragrunt may lose it")
	terragruntMustSay(t, r, "app", "1 to add")

	apply(t, r, "app")
	lab.Check(t, os.Remove(filepath.Join(r.Dir, "app/terraform.tfstate")))
	mustSay(t, r, "plan -format=clear app", 0, warning, "deletes it on its next run", "1 to add")
	terragruntMustSay(t, r, "app", "1 to add")
}

const readsFiles = localState + `
-- modules/app/note.txt --
first
-- modules/app/code/index.js --
first
-- modules/app/code/lib/old.js --
-- modules/app/main.tf --
data "local_file" "note" { filename = "${path.module}/note.txt" }
data "local_file" "generated" { filename = "generated.txt" }
data "archive_file" "code" {
  type        = "zip"
  source_dir  = "${path.module}/code"
  output_path = "code.zip"
}
output "read" { value = [data.local_file.note.content, data.local_file.generated.content, data.archive_file.code.output_sha] }
-- live/app/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
` + localApp

func TestAProviderReadsWhatTerragruntWouldCopy(t *testing.T) {
	t.Parallel()
	r := committed(t, readsFiles+generating("generated.txt", "first"))
	apply(t, r, ".")
	mustSay(t, r, "plan -detailed-exitcode live/app", 0, "No changes")

	for _, name := range []string{"modules/app/note.txt", "modules/app/code/index.js", "live/app/terragrunt.hcl"} {
		rewrite(t, r, name, "first", "second")
	}
	lab.Check(t, os.Remove(filepath.Join(r.Dir, "modules/app/code/lib/old.js")))
	lab.Check(t, os.WriteFile(filepath.Join(r.Dir, "modules/app/code/lib/new.sh"), nil, 0o755))
	mustSay(t, r, "plan -assume-applied -format=clear live/app", 0, "read")
	type outputs struct {
		Changes map[string]struct{ After []string } `json:"output_changes"`
	}
	shown := succeed(t, r, "plan", "-json", "live/app")
	planJSON, _, err := r.Plan(t.Context(), "live/app")
	lab.Check(t, err)
	if d := cmp.Diff(decode[outputs](t, planJSON), decode[outputs](t, shown)); d != "" || strings.Contains(shown, "out of date") {
		t.Errorf("-Terragrunt +planls:\n%s\nin %s", d, shown)
	}

	lab.Check(t, os.Remove(filepath.Join(r.Dir, "modules/app/note.txt")))
	mustSay(t, r, "plan live/app", 1, "./note.txt")
}

func TestARelativePathStartsInTheCacheBeforeThereIsOne(t *testing.T) {
	t.Parallel()
	r := committed(t, `
-- net.tfstate --
{"version": 4, "serial": 1, "lineage": "l", "outputs": {"name": {"value": "blue", "type": "string"}}}
-- app/terragrunt.hcl --
-- app/main.tf --
data "terraform_remote_state" "net" {
  backend = "local"
  config  = { path = "../../../../net.tfstate" }
}
output "name" { value = data.terraform_remote_state.net.outputs.name }
`)
	mustSay(t, r, "plan app", 0, `"blue"`)
	terragruntMustSay(t, r, "app", `"blue"`)
}

func TestTerragruntAddsTheChecksumOfThisPlatform(t *testing.T) {
	t.Parallel()
	r := committed(t, "-- modules/app/main.tf --\nresource \"null_resource\" \"a\" {}\n-- live/app/terragrunt.hcl --\n"+localApp)
	initialise(t, r)
	locks, err := filepath.Glob(filepath.Join(r.Dir, "live/app/.terragrunt-cache/*/*/app/.terraform.lock.hcl"))
	if err != nil || len(locks) != 1 {
		t.Fatalf("the cache has the lock files %v (%v)", locks, err)
	}
	// A run that fails leaves a colleague's lock file in the cache. After the next edit, Terragrunt runs init again.
	rewrite(t, r, source.Relative(r.Dir, locks[0]), `"h1:`, `"h1:other`)
	rewrite(t, r, "modules/app/main.tf", `"a"`, `"b"`)
	mustSay(t, r, "plan live/app", 0, "1 to add")
	terragruntMustSay(t, r, "live/app", "1 to add")
}
