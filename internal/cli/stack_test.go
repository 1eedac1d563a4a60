package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// stackShell is in a copy of examples/stack, with other texts for some files. No CLI is on its PATH.
func stackShell(t *testing.T, files map[string]string) shell {
	s := newShell(t, nil)
	lab.Check(t, os.CopyFS(s.dir, os.DirFS("../../examples/stack")))
	lab.Check(t, lab.WriteFiles(s.dir, files))
	return s
}

func TestExampleStack(t *testing.T) {
	s := stackShell(t, nil)
	const target = "Target: deployment dev · state/dev.json"
	for line, want := range map[string]string{
		"plan":                   "Plan: 2 to add, 1 to change, 0 to destroy.\n\nComponents:\n  component.app         +1 ~1\n  component.monitoring  1 deferred (",
		"plan -format=terraform": "# component.monitoring.terraform_data.alarm[*] was deferred\n  # (because the number of resource instances is unknown)",
		"plan -format=clear":     "Deferred to a later plan:\n\n+ create component.monitoring.terraform_data.alarm[*] · deferred because",
		"plan -format=markdown":  "#### Components\n\n- `component.app` +1 \\~1\n",
		"plan -format=annotated": `component "network" {  +1`,
		"plan -destroy":          "Plan: 0 to add, 0 to change, 4 to destroy.",
	} {
		s.want(line, 0, want, target)
	}
	s.want("plan -detailed-exitcode", 2, "Plan: ", target)
	s.want("plan -env=prod -detailed-exitcode", 0, "No changes.", "Target: deployment prod")
	s.want("plan -env=prod -var size=huge", 0, "0 to add, 3 to change", "Target: deployment prod")
	s.want("doctor", 0, "Environments dev, prod\n", "")
	s.want("why component.app.terraform_data.server[0]", 0, "deployments.tfdeploy.hcl:4  which comes from var.size", "")
	s.want("why -var size=huge component.app.terraform_data.server[0]", 0, "main.tfcomponent.hcl:11  which comes from var.size", "")
	s.want("why component.app", 0, "component.app.terraform_data.server[1] is created", "")
	s.want("why component.monitoring", 0, "component.monitoring has no known change.\nDeferred: ", "")
	s.want("why -env=prod component.network", 0, "component.network does not change.", "")
	s.want("why component.nope", 1, "", "there is no component.nope")
}

func TestStackAsJSON(t *testing.T) {
	s := stackShell(t, nil)
	_, out, _ := s.run(t.Context(), "plan -json")
	type change struct {
		Address string
		Change  struct{ Actions []string }
	}
	var doc struct {
		Complete bool
		Changes  []change `json:"resource_changes"`
		Deferred []struct {
			Reason string
			Change change `json:"resource_change"`
		} `json:"deferred_changes"`
		Planls struct {
			Stack struct {
				Deployment string
				Components []struct {
					Address  string
					Complete bool
				}
			}
		}
	}
	lab.Check(t, json.Unmarshal([]byte(out), &doc))
	got := []string{fmt.Sprint(doc.Complete, doc.Planls.Stack), fmt.Sprint(doc.Deferred)}
	for _, c := range doc.Changes {
		got = append(got, fmt.Sprint(c.Address, c.Change.Actions))
	}
	if diff := cmp.Diff([]string{
		"false {dev [{component.app true} {component.monitoring false} {component.network true}]}",
		"[{instance_count_unknown {component.monitoring.terraform_data.alarm[*] {[create]}}}]",
		"component.app.terraform_data.server[0][update]",
		"component.app.terraform_data.server[1][create]",
		"component.network.terraform_data.network[no-op]",
		"component.network.terraform_data.subnet[0][no-op]",
		"component.network.terraform_data.subnet[1][create]",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAStackRefusesWhatDoesNotApply(t *testing.T) {
	s := stackShell(t, map[string]string{"cut.json": `{"CMPTcomponent.app": `})
	s.want("plan -env=test", 1, "", `no environment "test", only dev, prod`)
	s.want("plan -state=state/prod.json", 1, "", "choose one of dev, prod with -env")
	s.want("plan -env=dev -state=cut.json", 1, "", "Cannot read the state")
	s.want("plan -env=dev -state=app", 1, "", "holds no state named after a component")
	s.want("plan -cli=tofu", 1, "", "a stack, which OpenTofu cannot plan")
	s.want("plan -verify", 1, "", "a stack cannot be verified")
}

func TestAStackWithNoStateIsAssumed(t *testing.T) {
	s := stackShell(t, map[string]string{".planls.hcl": ""})
	s.want("plan", 0, "component.network     ? +3\n\nAssumed: ", "Target: deployment dev")
	s.want("plan -env=dev -state=absent.json", 0, "? +3", "The state file does not exist")
	s.want("plan -destroy", 0, "this plan to destroy everything finds nothing", "Target: ")
	s.want("doctor", 0, "State        none given", "")
}

func TestWhatOnlyTheServiceHasIsMissing(t *testing.T) {
	s := stackShell(t, map[string]string{"deployments.tfdeploy.hcl": `
store "varset" "sizes" { id = "varset-1" }
deployment "dev" { inputs = { zones = 1, size = "small", sise = "typo" } }
deployment "prod" { inputs = { zones = 3, size = store.varset.sizes.stable.prod } }
deployment "old" {
  inputs  = { zones = 1, size = "small" }
  destroy = true
}
`, ".planls.hcl": `
environment "prod" { state = "state/prod.json" }
environment "old" { state = "state/dev.json" }
`})
	s.want("plan -env=prod -detailed-exitcode", 2, "Assumed: store.varset.sizes is kept by HCP Terraform. This affects component.app.terraform_data.server.", "Target: ")
	s.want("plan -env=prod -var size=large -detailed-exitcode", 0, "No changes.", "Target: ")
	s.want("plan -env=old", 0, "4 to destroy", "Target: ")
	s.want("plan", 0, "Plan: ", "deployments.tfdeploy.hcl:3:58: Warning: Value for undeclared variable")
}

// ordinaryState has a terraform_data at each address, which may be in a module.
func ordinaryState(addresses ...string) string {
	var resources []string
	for _, address := range addresses {
		module, name, _ := strings.Cut(address, "terraform_data.")
		resources = append(resources, fmt.Sprintf(`{"module": %q, "mode": "managed", "type": "terraform_data", "name": %q,
			"provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"attributes": {"id": "1"}}]}`, strings.TrimSuffix(module, "."), name))
	}
	return `{"version": 4, "resources": [` + strings.Join(resources, ",") + `]}`
}

func twoComponents(t *testing.T, files map[string]string) shell {
	const component = "component %q {\n  source = \"./m\"\n  providers = { terraform = provider.terraform.this }\n}\n"
	files["m/main.tf"] = `resource "terraform_data" "this" {}`
	files["main.tfcomponent.hcl"] = "required_providers {\n  terraform = { source = \"terraform.io/builtin/terraform\" }\n}\nprovider \"terraform\" \"this\" {}\n" +
		fmt.Sprintf(component, "a") + fmt.Sprintf(component, "b")
	return newShell(t, files)
}

func TestAStateForEachComponent(t *testing.T) {
	s := twoComponents(t, map[string]string{
		"states/a.tfstate": ordinaryState("terraform_data.this", "terraform_data.gone"),
		"b.tfstate":        ordinaryState("terraform_data.this"),
		".planls.hcl": `
environment "both" { state = { a = "states/a.tfstate", "component.b" = "b.tfstate" } }
environment "lost" { state = { a = "states/a.tfstate", b = "lost.tfstate" } }
`})
	s.want("plan -env=both", 0, "component.a  -1\n  component.b  no changes", "a state per component")
	s.want("plan -env=both -state=states", 0, "component.a  -1\n  component.b  +1", "a state per component")
	s.want("plan -env=lost", 1, "", "lost.tfstate: ")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{".planls.hcl": `environment "x" { state = { "a.b.c" = "b.tfstate" } }`}))
	s.want("plan", 1, "", "a state must be named after a component")
}

func TestMigrationPreview(t *testing.T) {
	old := ordinaryState("module.a.terraform_data.this", "module.old.terraform_data.this", "terraform_data.loose")
	s := twoComponents(t, map[string]string{"old.tfstate": old})
	s.want("plan -state=old.tfstate", 1, "Unclaimed: module.old.terraform_data.this: the stack has no component.old.", "Error: ")
	s.want("plan -state=old.tfstate -json", 1, `"migration":true,"unclaimed":[{"address":"terraform_data.loose"`, "Error: ")

	settle := func(mapping string) {
		lab.Check(t, lab.WriteFiles(s.dir, map[string]string{".planls.hcl": "environment \"move\" {\n  state = \"old.tfstate\"\n  migrate = " + mapping + "\n}"}))
	}
	settle(`{ "module.old" = "component.b" }`)
	s.want("plan", 1, "component.b  no changes\n\nMigration preview: ", "leave out terraform_data.loose")
	settle(`{ "terraform_data.loose" = "b.terraform_data.this" }`)
	s.want("plan", 1, "component.b  no changes", "leave out module.old.terraform_data.this")
	settle(`{ "module.old[0]" = "component.b" }`)
	s.want("plan", 1, "", ".planls.hcl:3:13: Error: Invalid value for migrate")

	if now, err := os.ReadFile(filepath.Join(s.dir, "old.tfstate")); err != nil || string(now) != old {
		t.Errorf("the state was written: %v", err)
	}
}

func TestARootWithStateIsNotYetAStack(t *testing.T) {
	s := twoComponents(t, map[string]string{"main.tf": `resource "terraform_data" "own" {}`, "terraform.tfstate": ordinaryState("terraform_data.own")})
	s.want("plan", 0, "No changes.", "")
}

func TestAStandInNamesItsComponent(t *testing.T) {
	s := twoComponents(t, map[string]string{
		"m/net.tf": `
data "terraform_remote_state" "net" {
  backend = "s3"
  config  = { bucket = "b" }
}
resource "terraform_data" "reader" { input = data.terraform_remote_state.net.outputs.id }
`,
		".planls.hcl": `stand_in "component.b.data.terraform_remote_state.net" { outputs = { id = "vpc-1" } }`,
	})
	_, out, _ := s.run(t.Context(), "plan -format=clear")
	if !strings.Contains(out, "input = \"vpc-1\"") || strings.Count(out, "vpc-1") != 1 || strings.Index(out, "vpc-1") < strings.Index(out, "component.b") {
		t.Errorf("only component.b should have the stand-in:\n%s", out)
	}
}

func TestATokenCountsAsMissingOnlyIfSomethingRestsOnIt(t *testing.T) {
	for setting, want := range map[string]string{"region": "Assumed: identity_token.aws is issued", "token": "\n1 to add\n"} {
		t.Run(setting, func(t *testing.T) {
			s := newShell(t, map[string]string{
				"s.json":         "{}",
				"a.tfdeploy.hcl": "identity_token \"aws\" {}\ndeployment \"dev\" { inputs = { token = identity_token.aws.jwt } }",
				"m/main.tf":      `resource "aws_sqs_queue" "this" { name = "q" }`,
				"a.tfcomponent.hcl": `
required_providers {
  aws = { source = "hashicorp/aws", version = "~> 6.0" }
}
variable "token" {
  type      = string
  ephemeral = true
}
provider "aws" "this" {
  config {
    ` + map[string]string{"region": "region = var.token", "token": "region = \"us-east-1\"\ntoken = var.token"}[setting] + `
  }
}
component "queue" {
  source    = "./m"
  providers = { aws = provider.aws.this }
}`,
			})
			lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
			s.want("plan -state=s.json -format=clear", 0, want, "Target: ")
			if _, out, _ := s.run(t.Context(), "plan -format=clear"); !strings.Contains(out, "1 to add") || strings.Contains(out, "identity_token") != (setting == "region") {
				t.Errorf("with no state:\n%s", out)
			}
			lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"m/read.tf": `data "aws_sqs_queue" "other" { name = "other" }`}))
			s.want("plan -state=s.json -format=clear", 0, "It needs the network. Give it a stand_in", "Target: ")
		})
	}
}
