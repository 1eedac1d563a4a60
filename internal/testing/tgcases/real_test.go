package tgcases_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"planls/internal/testing/lab"
	"planls/internal/testing/tgcases"
)

const localState = `
-- live/root.hcl --
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/unit.tfstate" }
}
`

// twoUnits has an app that reads a network's outputs, one of which is known only after apply and one sensitive.
const twoUnits = `
-- .gitignore --
*.tfstate*
.terragrunt-cache
-- modules/net/main.tf --
variable "name" { type = string }
resource "terraform_data" "net" { triggers_replace = var.name }
output "id" { value = terraform_data.net.id }
output "zones" { value = ["shared", var.name] }
output "token" {
  value     = "hunter2-${var.name}"
  sensitive = true
}
-- modules/app/main.tf --
variable "net" { type = object({ id = string, zones = set(string) }) }
variable "token" { type = string }
variable "size" { type = number }
resource "terraform_data" "attached" { triggers_replace = var.net.id }
resource "terraform_data" "login" { input = var.token }
resource "terraform_data" "own" { input = var.size }
resource "terraform_data" "zone" {
  for_each = var.net.zones
  input    = each.key
}
-- live/net/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "../../modules//net"
}
inputs = { name = "blue" }
-- live/app/terragrunt.hcl --
include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "../../modules//app"
}
dependency "net" {
  config_path = "../net"
}
inputs = {
  net   = { id = dependency.net.outputs.id, zones = dependency.net.outputs.zones }
  token = dependency.net.outputs.token
  size  = 1
}
`

// committed returns a new repository that holds an archive.
func committed(t testing.TB, archive string, env ...string) tgcases.Repository {
	t.Helper()
	files := map[string]string{}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		files[f.Name] = string(f.Data)
	}
	r := tgcases.Repository{Dir: scratch(t), Env: env}
	lab.Check(t, r.Commit(t.Context(), "before", files))
	return r
}

func apply(t testing.TB, r tgcases.Repository, dir string) {
	t.Helper()
	_, _, err := r.Terragrunt(t.Context(), dir, "run", "--all", "apply")
	lab.Check(t, err)
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	lab.Check(t, err)
	return string(text)
}

func rewrite(t testing.TB, r tgcases.Repository, name, old, with string) {
	t.Helper()
	path := filepath.Join(r.Dir, name)
	lab.Check(t, os.WriteFile(path, []byte(strings.Replace(read(t, path), old, with, 1)), 0o644))
}

// succeed runs planls with Terragrunt and the CLIs on its PATH.
func succeed(t *testing.T, r tgcases.Repository, args ...string) string {
	t.Helper()
	env, err := r.Environment()
	lab.Check(t, err)
	stdout, stderr, exit := inProcess(t.Context(), r.Dir, append(env, "XDG_CACHE_HOME="+t.TempDir()), args)
	if exit != 0 {
		t.Fatalf("planls %s: exit %d\n%s%s", args, exit, stdout, stderr)
	}
	return stdout + stderr
}

type jsonPlan struct {
	Changes []struct {
		Address string
		Change  struct{ Actions []string }
	} `json:"resource_changes"`
}

func (p jsonPlan) actions() map[string]string {
	all := map[string]string{}
	for _, c := range p.Changes {
		all[c.Address] = strings.Join(c.Change.Actions, "+")
	}
	return all
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func mustMatchTerragrunt(t *testing.T, r tgcases.Repository, unit string, got jsonPlan) {
	t.Helper()
	planJSON, _, err := r.Plan(t.Context(), unit)
	lab.Check(t, err)
	if d := cmp.Diff(decode[jsonPlan](t, planJSON).actions(), got.actions()); d != "" {
		t.Errorf("%s: -Terragrunt +planls:\n%s", unit, d)
	}
}

func TestDownstreamPlanIsTerragruntsOnceTheUpstreamIsApplied(t *testing.T) {
	t.Parallel()
	r := committed(t, localState+twoUnits)
	apply(t, r, ".")
	rewrite(t, r, "live/net/terragrunt.hcl", "blue", "green")
	mustMatchTerragrunt(t, r, "live/app", decode[jsonPlan](t, succeed(t, r, "plan", "-json", "live/app")))

	type units struct {
		Units []struct {
			ID    string
			Reads []string
			Plan  jsonPlan
		}
	}
	var foreseen []jsonPlan
	for _, scope := range []string{"-all", "-affected"} {
		for _, u := range decode[units](t, succeed(t, r, "plan", "-json", scope)).Units {
			if u.ID == "live/app" && slices.Equal(u.Reads, []string{"live/net"}) {
				foreseen = append(foreseen, u.Plan)
			}
		}
		if shown := succeed(t, r, "plan", "-format=clear", scope); strings.Contains(shown, "hunter2") {
			t.Errorf("%s shows a secret:\n%s", scope, shown)
		}
	}
	if len(foreseen) != 2 || foreseen[0].actions()["terraform_data.attached"] != "delete+create" {
		t.Fatalf("the app's plans are %+v", foreseen)
	}
	apply(t, r, "live/net")
	for _, got := range foreseen {
		mustMatchTerragrunt(t, r, "live/app", got)
	}
}

func TestVerifyRunsTerragrunt(t *testing.T) {
	t.Parallel()
	const hook = "terraform {\n  after_hook \"mark\" {\n    commands = [\"plan\"]\n" +
		"    execute = [\"touch\", \"${get_repo_root()}/ran\"]\n  }\n}\n"
	r := committed(t, localState+hook+twoUnits)
	apply(t, r, ".")
	rewrite(t, r, "live/app/terragrunt.hcl", "size  = 1", "size  = 2")
	ran := filepath.Join(r.Dir, "ran")
	succeed(t, r, "plan", "live/app")
	if _, err := os.Stat(ran); err == nil {
		t.Error("a plan ran the hook")
	}
	shown := succeed(t, r, "plan", "-verify", "-format=clear", "live/app")
	if _, err := os.Stat(ran); err != nil || !strings.Contains(shown, "1 to change") || strings.Contains(shown, "hunter2") {
		t.Errorf("the hook's mark: %v\n%s", err, shown)
	}
}

func TestStateInS3(t *testing.T) {
	t.Parallel()
	env := lab.Moto(t)
	endpoint := strings.TrimPrefix(env[0], "AWS_ENDPOINT_URL=")
	s3 := func(method, bucket string) int {
		request, err := http.NewRequestWithContext(t.Context(), method, endpoint+"/"+bucket, nil)
		lab.Check(t, err)
		response, err := http.DefaultClient.Do(request)
		lab.Check(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	s3(http.MethodPut, "states")
	r := committed(t, fmt.Sprintf(`
-- live/root.hcl --
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
    bucket         = "states"
    key            = "${path_relative_to_include()}/state"
    region         = "us-east-1"
    use_path_style = true
    endpoints      = { s3 = %q }
    s3_bucket_tags = { team = "core" }
  }
}
`, endpoint)+twoUnits, env...)
	apply(t, r, ".")
	rewrite(t, r, "live/app/terragrunt.hcl", "size  = 1", "size  = 2")
	initialised := decode[jsonPlan](t, succeed(t, r, "plan", "-json", "live/app"))
	mustMatchTerragrunt(t, r, "live/app", initialised)

	caches, _ := filepath.Glob(filepath.Join(r.Dir, "live", "*", ".terragrunt-cache"))
	for _, cache := range caches {
		lab.Check(t, os.RemoveAll(cache))
	}
	if fresh := decode[jsonPlan](t, succeed(t, r, "plan", "-json", "live/app")); !maps.Equal(fresh.actions(), initialised.actions()) {
		t.Errorf("with no cache, the plan is %v", fresh.actions())
	}
	if left, _ := filepath.Glob(filepath.Join(r.Dir, "live", "*", ".*")); len(caches) != 2 || left != nil {
		t.Errorf("there were the caches %q, and planls has written %q", caches, left)
	}

	rewrite(t, r, "live/root.hcl", `"states"`, `"absent"`)
	all, err := r.Environment()
	lab.Check(t, err)
	for _, args := range [][]string{{"plan", "live/net"}, {"plan", "-verify", "live/net"}} {
		stdout, stderr, exit := inProcess(t.Context(), r.Dir, append(all, "TG_BACKEND_BOOTSTRAP=true"), args)
		if status := s3(http.MethodHead, "absent"); exit != 1 || status != http.StatusNotFound {
			t.Errorf("%s: exit %d, and the bucket's status is %d\n%s%s", args, exit, status, stdout, stderr)
		}
	}
}
