package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// cloned returns a shell in a repository that has these files on main, and no state.
func cloned(t *testing.T, files map[string]string) shell {
	files[".gitignore"] = ".terraform*\n"
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	return s
}

// wantAssumed checks what a plan with no state does, in a line for each object or output. One that is in doubt ends in "?".
func (s shell) wantAssumed(flags string, want ...string) {
	s.Helper()
	code, stdout, stderr := s.run(s.Context(), "plan -assume-applied -json "+flags)
	type document struct {
		Changes []struct {
			Address string
			Change  struct{ Actions []string }
		} `json:"resource_changes"`
		Outputs map[string]struct{ Actions []string } `json:"output_changes"`
		Planls  struct {
			Changes []struct {
				Address, Certainty string
				Maybe, Pending     bool
			}
		}
	}
	var all struct {
		document
		Units []struct {
			ID   string
			Plan document
		}
	}
	if err := json.Unmarshal([]byte(stdout), &all); err != nil || code != 0 {
		s.Fatalf("exit %d, %v\n%s", code, err, stderr)
	}
	var got []string
	list := func(prefix string, d document) {
		add := func(address string, actions []string) {
			if actions[0] == "no-op" {
				return
			}
			line, assumed := prefix+address+" "+strings.Join(actions, "+"), false
			for _, doubt := range d.Planls.Changes {
				if doubt.Address == address {
					assumed = doubt.Certainty == "assumed"
					line += map[bool]string{true: " ?"}[doubt.Maybe] + map[bool]string{true: " pending"}[doubt.Pending]
				}
			}
			if !assumed {
				s.Errorf("%s is not assumed", line)
			}
			got = append(got, line)
		}
		for _, c := range d.Changes {
			add(c.Address, c.Change.Actions)
		}
		for name, o := range d.Outputs {
			add("output."+name, o.Actions)
		}
	}
	list("", all.document)
	for _, u := range all.Units {
		list(u.ID+": ", u.Plan)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		s.Errorf("%s\n%s", diff, stderr)
	}
}

const network = `
terraform {
  required_providers {
    framework = { source = "planls/framework" }
    legacy    = { source = "planls/legacy" }
  }
}
variable "unset" { type = bool }
resource "legacy_thing" "net" { name = "one" }
resource "legacy_thing" "other" { name = "two" }
resource "legacy_thing" "db" {
  name   = legacy_thing.net.id
  flag   = var.unset
  policy = jsonencode({ allow = ["read"], on = "${legacy_thing.net.id}/*" })
}
resource "framework_thing" "app" {
  name = "app-${substr(legacy_thing.db.id, 0, 4)}"
  size = length(legacy_thing.db.id) - 100
  text = "first"
}
output "db" { value = legacy_thing.db.id }
`

func TestAPlanWithNoState(t *testing.T) {
	const replace = " delete+create"
	for name, c := range map[string]struct {
		old, with string
		want      []string
	}{
		"no edit":          {"first", "first", nil},
		"an update":        {"first", "second", []string{"framework_thing.app update"}},
		"text in a policy": {"read", "write", []string{"legacy_thing.db update"}},
		"a cascade": {`"one"`, `"uno"`, []string{
			"legacy_thing.net" + replace, "legacy_thing.db" + replace, "framework_thing.app" + replace, "output.db update",
		}},
		"another object's id": {"= legacy_thing.net.id", "= legacy_thing.other.id", []string{
			"legacy_thing.db" + replace, "framework_thing.app" + replace, "output.db update",
		}},
		"the same id by another way":     {"= legacy_thing.net.id", `= try([legacy_thing.net][0].id, "")`, nil},
		"another function of a stand-in": {"0, 4)", "0, 5)", []string{"framework_thing.app" + replace + " ?"}},
		"a constant for a stand-in":      {"= var.unset", "= false", []string{"legacy_thing.db update ?"}},
		"what the provider chose":        {`{ name = "two" }`, "{\nname = \"two\"\npicked = \"x\"\n}", []string{"legacy_thing.other update ?"}},
		"a renamed block":                {`"other"`, `"spare"`, []string{"legacy_thing.other delete", "legacy_thing.spare create"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := cloned(t, map[string]string{"main.tf": network})
			lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
			s.replace("main.tf", c.old, c.with)
			s.wantAssumed("", c.want...)
		})
	}
}

func TestEveryFormatSaysThatThereIsNoState(t *testing.T) {
	s := cloned(t, map[string]string{"main.tf": network})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	formats := []string{"", "-format=clear", "-format=markdown", "-format=annotated", "-json", "-all", "-all -format=markdown"}
	for _, edited := range []bool{false, true} {
		if edited {
			s.replace("main.tf", "= legacy_thing.net.id", "= legacy_thing.other.id")
		}
		for _, format := range formats {
			_, out, _ := s.run(t.Context(), "plan -assume-applied "+format)
			if !strings.Contains(out, "if main is applied") || strings.Contains(out, "No changes") {
				t.Errorf("%q prints:\n%s", format, out)
			}
		}
	}
	s.want("plan -assume-applied", 0, `"(stand-in for legacy_thing.net.id)" -> "(stand-in for legacy_thing.other.id)" # forces`, "var.unset")
	s.want("plan -assume-applied -fail-on=replace", 3, "must be replaced", "replace: legacy_thing.db")
	s.want("why -assume-applied framework_thing.app", 0, "because legacy_thing.db is replaced", "var.unset")
}

func TestNoStateIsFetchedForAPlanThatAssumesIt(t *testing.T) {
	asked := make(chan string, 100)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer backend.Close()
	s := cloned(t, map[string]string{"main.tf": fmt.Sprintf(`
		terraform {
		  backend "http" { address = "%[1]s/own" }
		}
		data "terraform_remote_state" "up" {
		  backend = "http"
		  config  = { address = "%[1]s/up" }
		}
		resource "terraform_data" "a" { triggers_replace = data.terraform_remote_state.up.outputs.id }`, backend.URL)})
	s.env = lab.EnvWithCLIs(t, "XDG_CONFIG_HOME="+t.TempDir())
	s.wantAssumed("")
	s.replace("main.tf", "outputs.id", "outputs.name")
	s.wantAssumed("", "terraform_data.a delete+create ?")
	if len(asked) > 0 {
		t.Errorf("the backend was asked for %s", <-asked)
	}
	s.want("plan", 1, "", "use -assume-applied to plan against what the base would leave, or name a copy with -state")
	s.want("plan -assume-applied -verify", 1, "", "cannot be used with -state or -verify")
	s.want("why -assume-applied -state=copy.tfstate terraform_data.a", 1, "", "cannot be used with -state")
	lab.Check(t, os.RemoveAll(filepath.Join(s.dir, ".git")))
	s.want("plan -assume-applied", 1, "", "in no git repository")
}

func TestOutputsFlowWithNoState(t *testing.T) {
	const backend = "terraform {\n  backend \"local\" {}\n}\n"
	files := map[string]string{}
	for name, text := range chain() {
		if filepath.Ext(name) == ".tf" {
			files[name] = backend + text
		}
	}
	s := cloned(t, files)
	s.wantAssumed("-all")
	s.wantAssumed("-affected")
	s.replace("net/main.tf", "v1", "v2")
	for _, flag := range []string{"-all", "-affected"} {
		s.wantAssumed(flag, "net: terraform_data.a delete+create", "net: output.id update",
			"app: terraform_data.a delete+create", "app: output.id update", "web: terraform_data.a delete+create")
	}
	s.replace("net/main.tf", "v2", "v1")
	s.replace("net/main.tf", "output", "output \"more\" { value = 1 }\noutput")
	s.wantAssumed("-all", "net: output.more create")
}

func TestTerragruntWithNoState(t *testing.T) {
	s := cloned(t, map[string]string{
		"net/terragrunt.hcl": `inputs = { range = "10" }
			remote_state {
			  backend  = "s3"
			  generate = { path = "backend.tf", if_exists = "overwrite" }
			  config   = { bucket = "states-${get_aws_account_id()}", key = "net", region = "eu-west-1" }
			}`,
		"net/main.tf": `variable "range" {}
			resource "terraform_data" "a" { triggers_replace = var.range }
			resource "terraform_data" "b" {}
			output "id" { value = terraform_data.a.id }
			output "other" { value = terraform_data.b.id }`,
		"app/terragrunt.hcl": "dependency \"net\" { config_path = \"../net\" }\ninputs = { net = dependency.net.outputs.id }\n",
		"app/main.tf":        "variable \"net\" {}\nresource \"terraform_data\" \"a\" { triggers_replace = var.net }\n",
	})
	s.wantAssumed("-all")
	s.wantAssumed("app")
	s.replace("net/terragrunt.hcl", "10", "11")
	s.wantAssumed("-affected", "net: terraform_data.a delete+create", "net: output.id update", "app: terraform_data.a delete+create")
	s.replace("net/terragrunt.hcl", "11", "10")
	s.replace("app/terragrunt.hcl", "outputs.id", "outputs.other")
	s.wantAssumed("app", "terraform_data.a delete+create ?")
}

func TestAStackWithNoState(t *testing.T) {
	s := cloned(t, map[string]string{
		"main.tfcomponent.hcl": `
			required_providers {
			  terraform = { source = "terraform.io/builtin/terraform" }
			}
			provider "terraform" "this" {}
			component "net" {
			  source    = "./part"
			  inputs    = { from = "one" }
			  providers = { terraform = provider.terraform.this }
			}
			component "app" {
			  source    = "./part"
			  inputs    = { from = component.net.id }
			  providers = { terraform = provider.terraform.this }
			}`,
		"part/main.tf": "variable \"from\" {}\nresource \"terraform_data\" \"a\" { triggers_replace = var.from }\n" + declaresID,
	})
	s.wantAssumed("")
	s.replace("main.tfcomponent.hcl", `"one"`, `"two"`)
	s.wantAssumed("", "component.net.terraform_data.a delete+create", "component.app.terraform_data.a delete+create")
}

func TestALibraryWithItsVariablesMissing(t *testing.T) {
	const library = `
		variable "queues" { type = map(object({ size = number })) }
		variable "enabled" { type = bool }
		resource "terraform_data" "queue" {
		  for_each         = var.queues
		  triggers_replace = "q-${each.key}"
		  input            = each.value.size
		}
		resource "terraform_data" "alarm" {
		  count = var.enabled ? 1 : 0
		  input = [for queue in terraform_data.queue : queue.id]
		}`
	const each = `["(stand-in for var.queues)"]`
	s := cloned(t, map[string]string{"main.tf": library})
	lab.Git(t, s.dir, "tag", "v1.2.0")
	s.wantAssumed("")

	s.replace("main.tf", `"alarm"`, `"siren"`)
	lab.Commit(t, s.dir)
	s.wantAssumed("")
	s.wantAssumed("-base=v1.2.0", "terraform_data.alarm[0] delete", "terraform_data.siren[0] create")
	s.want("plan -assume-applied -base=v1.2.0", 0, "if v1.2.0 is applied", "is not set")
	s.replace("main.tf", "variable", "moved {\nfrom = terraform_data.alarm\nto = terraform_data.siren\n}\nvariable")
	s.wantAssumed("-base=v1.2.0")

	s.replace("main.tf", "var.enabled ?", "!var.enabled ?")
	s.wantAssumed("", "terraform_data.siren[0] delete ?")
	s.replace("main.tf", "!var.enabled ?", "var.enabled ?")
	s.replace("main.tf", "= var.queues", `= { for name, queue in var.queues : lower(name) => queue }`)
	s.want("plan -assume-applied -fail-on=destroy", 3, "? may destroy: terraform_data.queue"+each, "destroy: terraform_data.queue")
}

func TestWhatEveryApplyChangesIsPending(t *testing.T) {
	s := cloned(t, map[string]string{
		"main.tf": "resource \"terraform_data\" \"a\" { triggers_replace = uuid() }\nresource \"terraform_data\" \"b\" { input = 1 }\n",
	})
	s.wantAssumed("")
	s.replace("main.tf", "input = 1", "input = 2")
	s.wantAssumed("", "terraform_data.a delete+create pending", "terraform_data.b update")
}

func TestAnUpgradeOfAProviderIsNotPassedOver(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": network, ".gitignore": ".terraform/\n"})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	s.replace(".terraform.lock.hcl", `version = "`, `version = "0.0.0-`)
	lab.Commit(t, s.dir)
	s.replace(".terraform.lock.hcl", "0.0.0-", "")
	s.want("plan -assume-applied -affected", 0, "does otherwise than 0.0.0-", "var.unset")
}

func TestWhereAProviderIsMissingOnlyAnEditShows(t *testing.T) {
	s := cloned(t, map[string]string{"manifest.yaml": "one", "main.tf": `
		data "absent_thing" "a" { name = "one" }
		resource "absent_thing" "b" { from = data.absent_thing.a.id }
		resource "terraform_data" "c" { for_each = absent_thing.b.parts }
		resource "absent_thing" "d" { body = file("manifest.yaml") }`})
	s.wantAssumed("")
	s.replace("manifest.yaml", "one", "two")
	s.wantAssumed("", "absent_thing.d update ?")
	s.replace("main.tf", `"one"`, `"two"`)
	s.want("plan -assume-applied", 0, "? may replace: absent_thing.b", "")
}

func TestARowOfAFlattenedTableGoesAlone(t *testing.T) {
	s := cloned(t, map[string]string{"main.tf": `
		resource "terraform_data" "group" {}
		locals {
		  rows = flatten([for team in ["a", "b"] : [for role in ["read", "write"] : { key = "${team}-${role}", id = terraform_data.group.id }]])
		}
		resource "terraform_data" "grant" {
		  for_each         = { for row in local.rows : row.key => row }
		  triggers_replace = each.value.id
		}`})
	s.replace("main.tf", `, "b"`, "")
	s.wantAssumed("", `terraform_data.grant["b-read"] delete`, `terraform_data.grant["b-write"] delete`)
}

func TestAStandInShowsNoSecret(t *testing.T) {
	s := cloned(t, map[string]string{"main.tf": `
		variable "key" {
		  default   = "canary"
		  sensitive = true
		}
		variable "n" {}
		resource "terraform_data" "a" {}
		resource "terraform_data" "many" {
		  count            = var.n
		  triggers_replace = var.key
		}
		locals { tried = try("${upper(var.key)}-${terraform_data.a.id}", "") }
		resource "terraform_data" "b" {
		  input = {
		    marked  = "${var.key}-${terraform_data.a.id}"
		    tried   = try("${var.key}-${terraform_data.a.id}", "")
		    derived = local.tried
		    counted = "${terraform_data.many[0].triggers_replace}-${terraform_data.a.id}"
		    public  = "open-${terraform_data.a.id}"
		  }
		}
		output "tried" { value = try("${var.key}-${terraform_data.a.id}", "") }`})
	s.wantAssumed("")
	s.replace("main.tf", `"b"`, `"c"`)
	s.replace("main.tf", `output "tried"`, `output "again"`)
	for _, format := range []string{"terraform", "clear", "markdown"} {
		_, out, errs := s.run(t.Context(), "plan -assume-applied -format="+format)
		if strings.Contains(strings.ToLower(out+errs), "canary") || !strings.Contains(out, "terraform_data.b") {
			t.Errorf("%s:\n%s%s", format, out, errs)
		}
	}
}

func TestAUnitThatTheBaseLacksCreatesEverything(t *testing.T) {
	s := cloned(t, map[string]string{})
	const block = `resource "terraform_data" "a" {}`
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"root/main.tf": block, "unit/main.tf": block, "unit/terragrunt.hcl": ""}))
	for _, dir := range []string{"root", "unit"} {
		s.wantAssumed(dir, "terraform_data.a create")
		if _, out, _ := s.run(t.Context(), "plan -assume-applied "+dir); strings.Contains(out, "errors") {
			t.Errorf("%s:\n%s", dir, out)
		}
	}
}

func TestASliceOfWhatIsMissingHasItsLength(t *testing.T) {
	s := cloned(t, map[string]string{"main.tf": `
		variable "zones" { type = list(string) }
		locals { zones = slice(var.zones, 0, 3) }
		resource "terraform_data" "subnet" {
		  count            = length(local.zones)
		  triggers_replace = local.zones[count.index]
		}`})
	s.replace("main.tf", "0, 3", "0, 2")
	s.wantAssumed("", "terraform_data.subnet[2] delete")
}

func TestWhatTheBaseCannotPlanMayBeReplaced(t *testing.T) {
	s := cloned(t, map[string]string{"main.tf": "resource \"terraform_data\" \"a\" { input = 1 + \"one\" }\n"})
	s.replace("main.tf", `"one"`, "1")
	s.wantAssumed("", "terraform_data.a update ?")
	s.want("plan -assume-applied -fail-on=replace", 3, "The base has errors", "replace: terraform_data.a")
}
