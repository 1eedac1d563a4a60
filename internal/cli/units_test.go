package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

// stored returns a state in which terraform_data.a has a string as its trigger, with some outputs.
func stored(trigger, outputs string) string {
	return fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "l", "outputs": {%s}, "resources": [{
		"mode": "managed", "type": "terraform_data", "name": "a", "provider": "provider[\"terraform.io/builtin/terraform\"]",
		"instances": [{"attributes": {"id": "id-1", "input": null, "output": null, "triggers_replace": {"value": %q, "type": "string"}}}]}]}`, outputs, trigger)
}

func reading(upstream string) string {
	return fmt.Sprintf("data \"terraform_remote_state\" \"up\" {\n  backend = \"local\"\n  config  = { path = \"../%s/terraform.tfstate\" }\n}\n", upstream)
}

const (
	idOutput   = `"id": {"value": "id-1", "type": "string"}`
	declaresID = "output \"id\" { value = terraform_data.a.id }\n"
	followsID  = "resource \"terraform_data\" \"a\" { triggers_replace = data.terraform_remote_state.up.outputs.id }\n"
)

// chain is an applied repository in which web reads app, which reads net. Nothing reads apart.
func chain() map[string]string {
	return map[string]string{
		".gitignore":            "*.tfstate\n",
		"net/main.tf":           "resource \"terraform_data\" \"a\" { triggers_replace = \"v1\" }\n" + declaresID,
		"net/terraform.tfstate": stored("v1", idOutput),
		"app/main.tf":           reading("net") + followsID + declaresID, "app/terraform.tfstate": stored("id-1", idOutput),
		"web/main.tf": reading("app") + followsID, "web/terraform.tfstate": stored("id-1", ""),
		"apart/main.tf": "resource \"terraform_data\" \"a\" { triggers_replace = \"v1\" }\n", "apart/terraform.tfstate": stored("v1", ""),
	}
}

func (s shell) replace(name, old, with string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if lab.Check(s, err); !strings.Contains(string(text), old) {
		s.Fatalf("%s has no %q", name, old)
	}
	lab.Check(s, lab.WriteFiles(s.dir, map[string]string{name: strings.Replace(string(text), old, with, 1)}))
}

// wantUnits checks the exit code, and a line for each unit of the JSON: what it reads, does and awaits.
func (s shell) wantUnits(line string, code int, want ...string) {
	s.Helper()
	gotCode, stdout, stderr := s.run(s.Context(), line+" -json")
	var doc struct {
		Units []struct {
			ID         string
			Reads      []string
			NotPlanned string `json:"not_planned"`
			Plan       struct {
				Changes []struct{ Change struct{ Actions []string } } `json:"resource_changes"`
				Planls  struct {
					Changes []struct {
						Address, Certainty string
						After              []string
					}
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		s.Fatalf("planls %s: %v\n%s", line, err, stderr)
	}
	var got []string
	for _, u := range doc.Units {
		reason, _, _ := strings.Cut(u.NotPlanned, ".")
		words := []string{u.ID, reason}
		for _, id := range u.Reads {
			words = append(words, "<"+id)
		}
		for _, c := range u.Plan.Changes {
			words = append(words, strings.Join(c.Change.Actions, "/"))
		}
		for _, c := range u.Plan.Planls.Changes {
			if c.Address == "terraform_data.a" {
				words = append(words, c.Certainty, fmt.Sprint(c.After))
			}
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if gotCode != code || strings.Join(got, "\n") != strings.Join(want, "\n") {
		s.Errorf("planls %s: got exit %d and\n%s\nwant exit %d and\n%s\n%s", line, gotCode, strings.Join(got, "\n"), code, strings.Join(want, "\n"), stderr)
	}
}

func TestPlannedOutputsFlowThroughAChain(t *testing.T) {
	s := newShell(t, chain())
	s.wantUnits("units", 0, "apart", "app <net", "net", "web <app")
	s.wantUnits("plan -all -detailed-exitcode", 0, "apart no-op", "net no-op", "app <net no-op", "web <app no-op")
	s.replace("net/main.tf", "v1", "v2")
	s.wantUnits("plan -all -detailed-exitcode", 2,
		"apart no-op", "net delete/create", "app <net delete/create planned [net]", "web <app delete/create planned [app net]")
	s.want("plan -all -format=clear", 0, "once app, net are applied", "")
	s.want("plan -detailed-exitcode app", 0, "No changes", "")
	s.wantUnits("plan -all app", 0, "app <net delete/create planned [net]")
}

func TestADownstreamChangeIsNoSurerThanItsOutput(t *testing.T) {
	s := newShell(t, chain())
	lab.Commit(t, s.dir)
	s.replace("net/main.tf", "value = terraform_data.a.id }", "value = \"x-${var.unset}\" }\nvariable \"unset\" {}")
	s.wantUnits("plan -affected", 0, "net no-op", "app <net delete/create assumed [net]", "web <app delete/create assumed [app net]")
}

func TestRemovingAnOutputThatIsReadIsAnErrorDownstream(t *testing.T) {
	s := newShell(t, chain())
	s.replace("net/main.tf", `output "id"`, `output "renamed"`)
	s.want("plan -all -format=clear", 1, "has errors", "app/main.tf:5:")
}

func TestASensitiveOutputStaysMaskedDownstream(t *testing.T) {
	files := chain()
	files["net/main.tf"] = "output \"id\" {\n  value     = \"new-hunter2\"\n  sensitive = true\n}\n"
	files["net/terraform.tfstate"] = `{"version": 4, "outputs": {"id": {"value": "old-hunter2", "type": "string", "sensitive": true}}}`
	files["app/terraform.tfstate"] = stored("old-hunter2", idOutput)
	s := newShell(t, files)
	for _, format := range []string{"clear", "markdown", "terraform"} {
		_, stdout, stderr := s.run(t.Context(), "plan -all -format="+format)
		if !strings.Contains(stdout, "triggers_replace") || strings.Contains(stdout+stderr, "hunter2") {
			t.Errorf("%s:\n%s%s", format, stdout, stderr)
		}
	}
}

func TestACycleBetweenUnitsIsReported(t *testing.T) {
	files := chain()
	files["net/main.tf"] += reading("app")
	s := newShell(t, files)
	s.replace("net/main.tf", "v1", "v2")
	const cycle = "These units read each other's outputs: app, net"
	s.want("units", 0, "net", cycle)
	s.want("plan -all -format=clear", 0, "1 to replace", cycle)
}

func TestAffectedIsWhatDiffersFromTheBase(t *testing.T) {
	s := newShell(t, chain())
	s.want("plan -affected", 1, "", "no git repository")
	s.replace("apart/main.tf", "v1", "pending")
	lab.Commit(t, s.dir)
	lab.Git(t, s.dir, "switch", "-qc", "work")
	s.wantUnits("plan -affected -detailed-exitcode", 0)

	s.replace("apart/main.tf", "resource", "# only a comment\nresource")
	s.wantUnits("units -affected", 0, "apart")
	s.wantUnits("plan -affected", 0)

	s.replace("app/main.tf", "outputs.id", "outputs.id == \"\" ? \"\" : \"other\"")
	lab.Commit(t, s.dir)
	s.wantUnits("units -affected", 0, "apart", "app <net", "web <app")
	s.wantUnits("plan -affected", 0, "app <net delete/create", "web <app delete/create planned [app]")
	s.wantUnits("plan -affected web", 0, "web <app delete/create planned [app]")
	s.wantUnits("plan -affected -base=HEAD", 0)
	s.want("plan -affected -base=nowhere", 1, "", `no revision "nowhere"`)
}

func TestAffectedSeesEveryKindOfFile(t *testing.T) {
	const text = "variable \"v\" { default = \"v1\" }\nmodule \"m\" { source = \"../m\" }\n" +
		"resource \"terraform_data\" \"a\" { triggers_replace = \"${var.v}${module.m.text}${file(\"../texts/t\")}\" }\n"
	for name, edited := range map[string]string{
		"m/main.tf": `output "text" { value = "x" }`, "texts/t": "x", "r/new.auto.tfvars": `v = "x"`,
		"r/.planls.hcl": "environment \"e\" { vars = { v = \"x\" } }",
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t, map[string]string{
				"r/main.tf": text, "r/terraform.tfstate": stored("v1", ""), "m/main.tf": `output "text" { value = "" }`, "texts/t": "",
				"apart/main.tf": "", "apart/terraform.tfstate": stored("v1", ""),
			})
			lab.Commit(t, s.dir)
			lab.Check(t, lab.WriteFiles(s.dir, map[string]string{name: edited}))
			id := map[bool]string{false: "r", true: "r@e"}[name == "r/.planls.hcl"]
			s.wantUnits("plan -affected", 0, id+" delete/create")
		})
	}
}

func TestOneFailedLoginGivesOneMessage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(server.Close)
	files := map[string]string{"local/main.tf": `resource "terraform_data" "a" {}`, "local/terraform.tfstate": ""}
	for _, name := range []string{"one", "two"} {
		files[name+"/main.tf"] = fmt.Sprintf("terraform {\n backend \"http\" { address = \"%s/%s\" }\n}\n", server.URL, name)
	}
	s := newShell(t, files)
	s.env = lab.EnvWithCLIs(t)
	s.wantUnits("plan -all", 1, "local create", "one Cannot fetch the state", "two Cannot fetch the state")
	if _, stdout, stderr := s.run(t.Context(), "plan -all"); strings.Count(stdout, "requires auth") != 1 || strings.Count(stderr, "requires auth") != 1 {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
}

func TestFlagsForSeveralUnits(t *testing.T) {
	s := newShell(t, map[string]string{
		"r/main.tf": `resource "terraform_data" "a" { triggers_replace = terraform.workspace }`, "empty/README": "",
		"r/terraform.tfstate.d/dev/terraform.tfstate": stored("dev", ""), "r/terraform.tfstate.d/prod/terraform.tfstate": stored("old", ""),
	})
	s.wantUnits("plan -all", 0, "r@dev no-op", "r@prod delete/create")
	s.wantUnits("plan -all -env=dev", 0, "r@dev no-op")
	s.want("plan -all -env=qa", 1, "", `has the environment "qa"`)
	s.want("plan -all empty", 1, "", "there is no unit at or below")
	s.want("plan -all -state=x", 1, "", "for one unit")
	s.want("plan -all -affected", 1, "", "cannot be used together")
	s.want("plan -env=prod -format=markdown r", 0, "`r@prod`", "Target:")
}

func TestDoctorAtTheTopListsTheUnits(t *testing.T) {
	files := chain()
	files["app/main.tf"] += "variable \"size\" {}\nresource \"terraform_data\" \"b\" { input = var.size }\n"
	files["fresh/main.tf"] = "terraform {\n backend \"gcs\" { bucket = \"b\" }\n}\n"
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.want("trust", 0, "Trusted", "")
	for _, want := range []string{"net: No changes", "var.size is not set", "fresh: not planned · This folder is not initialised", "`terraform init` would add"} {
		s.want("doctor", 1, want, "")
	}
}

func TestADownstreamBlockThatChangesIsStillIncomplete(t *testing.T) {
	files := chain()
	files["app/main.tf"] = reading("net") + `variable "more" {}
resource "terraform_data" "a" {
  count            = 1
  triggers_replace = data.terraform_remote_state.up.outputs.id
}
`
	files["app/terraform.tfstate"] = strings.Replace(stored("id-1", ""), `{"attributes"`, `{"index_key": 0, "attributes"`, 1)
	delete(files, "web/main.tf")
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.replace("app/main.tf", "= 1", "= 1 + var.more")
	const incomplete = "incomplete: instances of 1 block not known"
	s.want("plan -all -format=clear", 0, incomplete, "var.more")
	s.replace("net/main.tf", "v1", "v2")
	s.want("plan -all -format=clear", 0, incomplete, "var.more")
}
