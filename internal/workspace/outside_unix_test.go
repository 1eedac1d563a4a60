//go:build unix

package workspace

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/tools/txtar"

	"planls/internal/diff"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// saveMain types a text into main.tf and saves it.
func (e *editor) saveMain(text string) {
	e.edit("main.tf", text)
	e.write("main.tf", text)
	e.Save()
}

func withOutput(name, value string) *string {
	return new(fmt.Sprintf(`{"version": 4, "terraform_version": "1.11.0", "serial": 1, "lineage": "l", "resources": [], "outputs": {
		%q: {"value": %q, "type": "string"}, "key": {"value": "hunter2-hunter2", "type": "string", "sensitive": true}}}`, name, value))
}

func linkTo(name, address string) string {
	return fmt.Sprintf("data \"terraform_remote_state\" %q {\n  backend = \"http\"\n  config = { address = %s }\n}\n", name, address)
}

func TestLinkedStatesAreFetchedForSavedFilesOnly(t *testing.T) {
	index, net, other := newRemote(t), newRemote(t), newRemote(t)
	index.state.Store(withOutput("address", net.url))
	net.state.Store(withOutput("id", "1"))
	other.state.Store(withOutput("id", "2"))
	text := func(address string) string {
		return linkTo("index", `"`+index.url+`"`) + linkTo("net", address) + resource("data.terraform_remote_state.net.outputs.id")
	}
	const chained = "data.terraform_remote_state.index.outputs.address"
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{"main.tf": text(chained), "terraform.tfstate": applied("1")})
	r := e.open("main.tf")
	e.edit("main.tf", text(`"`+other.url+`"`)) // before the first fetch has ended
	e.settled(r, "a ? may change")
	e.edit("main.tf", text(chained))
	s := e.settled(r, unchanged)
	if len(s.Plan.Gaps) > 0 || !s.Plan.Secrets.Has("hunter2-hunter2") || !s.State.Remote {
		t.Errorf("gaps %v, state %+v, or the sensitive output is no secret", s.Plan.Gaps, s.State)
	}

	before := index.requests.Load() + net.requests.Load()
	e.edit("main.tf", text(`"`+other.url+`"`))
	e.Focus()
	if e.settled(r, "a ? may change"); other.requests.Load() > 0 || index.requests.Load()+net.requests.Load() != before {
		t.Error("typing fetched a state")
	}
	e.saveMain(text(`"` + other.url + `"`))
	e.settled(r, updated)

	index.state.Store(nil)
	other.state.Store(nil)
	r.RefreshState()
	if s := e.settled(r, updated+"; Warning: "+unit.SummaryFetchFailed); !strings.Contains(s.Problems[0].Detail, "requires auth") || !strings.Contains(lineOf(s, 0), `"index"`) {
		t.Errorf("problem = %+v", s.Problems[0])
	}
}

func TestLinkedStateThatCannotBeFetchedComesFromState(t *testing.T) {
	net := newRemote(t)
	net.state.Store(withOutput("id", "1"))
	text := linkTo("net", `"`+net.url+`"`) + resource("data.terraform_remote_state.net.outputs.id")
	e := newEditor(t, Options{Env: lab.EnvWithCLIs(t)}, tree{"main.tf": text})
	lab.Run(t, dialect.Terraform, e.dir, "apply", "-auto-approve")
	net.state.Store(nil)
	before := net.requests.Load()
	r := e.open("main.tf")
	if e.settled(r, untrusted); net.requests.Load() != before {
		t.Error("a state was fetched in an untrusted folder")
	}
	lab.Check(t, e.Trust(e.dir))
	if s := e.settled(r, "Warning: "+unit.SummaryFetchFailed); render.PlanSummary(s.Plan) != "No changes · 1 data source as of the last apply" {
		t.Error(render.PlanSummary(s.Plan))
	}
}

func TestABackendThatOpeningWouldWriteToIsFetchedOnlyOnceRead(t *testing.T) {
	text := func(schema string) string {
		return "data \"terraform_remote_state\" \"net\" {\n  backend = \"pg\"\n  config = { schema_name = \"" + schema + "\" }\n}\n"
	}
	e := newEditor(t, Options{Trusted: true}, tree{
		"main.tf":     text("typo"),
		".planls.hcl": `environment "e" { command = ["sh", "cli.sh"] }`,
		"cli.sh":      "touch opened; cat pulled.json",
		"pulled.json": *withOutput("id", "1"),
		"terraform.tfstate": `{"version": 4, "resources": [{"mode": "data", "type": "terraform_remote_state", "name": "net",
			"provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"attributes": {"backend": "pg", "workspace": null,
			"config": {"value": {"schema_name": "net"}, "type": ["object", {"schema_name": "string"}]}}}]}]}`,
	})
	r := e.open("main.tf")
	for _, schema := range []string{"typo", "net"} {
		e.saveMain(text(schema))
		e.settled(r, "")
		if _, err := os.Stat(e.path("opened")); (err == nil) != (schema == "net") {
			t.Errorf("%s: opened = %v", schema, err == nil)
		}
	}
}

func TestUnsetVariableAndUnreadDataSourceShowNoCertainChange(t *testing.T) {
	const text = `variable "size" {}
		data "external" "image" { program = ["false"] }
	`
	e := newEditor(t, Options{Trusted: true}, tree{
		"main.tf": text + resource(`"${var.size}-${data.external.image.result.id}"`), "terraform.tfstate": applied("large-7"),
	})
	lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
	r := e.open("main.tf")
	s := e.settled(r, "a ? may change") // since the state has never seen the data source
	printed, err := planText(t.Context(), r)
	lab.Check(t, err)
	for _, want := range []string{
		"? may change: terraform_data.a", "Assumed: var.size is not set", "Assumed: data.external.image has not been read yet",
		"This affects terraform_data.a",
	} {
		if !strings.Contains(printed, want) {
			t.Errorf("no %q in:\n%s", want, printed)
		}
	}
	if c := s.Plan.Counts; c.Assumed != 1 || c.Update != 1 || c.Maybe.Update != 1 || c.Replace+c.Create+c.Delete > 0 {
		t.Errorf("counts = %+v", s.Plan.Counts)
	}

	// What follows from a stand-in is worked out, and is still assumed.
	e.write(".planls.hcl", `stand_in "data.external.image" { result = { id = "7" } }
		environment "same" { vars = { size = "large" } }
		environment "newer" {
			vars = { size = "large" }
			stand_in "data.external.image" { result = { id = 8 } }
		}
		environment "wrong" {
			stand_in "data.external.image" {
				results = {}
				id      = []
			}
		}`)
	r.SelectEnvironment("same")
	e.settled(r, unchanged)
	r.SelectEnvironment("newer")
	c := e.settled(r, updated).Plan.Changes()[0]
	if !c.After.GetAttr("input").RawEquals(cty.StringVal("large-8")) || c.Certainty != plan.Assumed || !strings.HasSuffix(fmt.Sprint(c.Gaps), "so its stand-in is used]") {
		t.Errorf("change = %+v", c)
	}
	r.SelectEnvironment("wrong")
	e.settled(r, "a ? may change; Warning: Invalid stand-in; Warning: Invalid stand-in")
}

func TestConnectedProviderIsAskedOnSaveOnly(t *testing.T) {
	text := func(names ...string) string {
		text := "terraform {\n required_providers {\n framework = { source = \"example/framework\" }\n}\n}\nprovider \"framework\" { zone = \"north\" }\n"
		for i, name := range names {
			text += fmt.Sprintf("resource \"framework_thing\" \"t%d\" { name = %q }\n", i, name)
		}
		return text
	}
	e := newEditor(t, Options{Trusted: true}, tree{
		"main.tf": text("a"), ".terraform.lock.hcl": `provider "registry.terraform.io/example/framework" { version = "1.0.0" }`,
	})
	// By this name planls has no profile for it, and leaves it unconfigured.
	installed := e.path(".terraform/providers/registry.terraform.io/example/framework/1.0.0")
	lab.Check(t, os.MkdirAll(installed, 0o755))
	lab.Check(t, os.Symlink(filepath.Dir(lab.Provider(t, "planls/framework")), filepath.Join(installed, runtime.GOOS+"_"+runtime.GOARCH)))
	r := e.open("main.tf")
	wantZones := func(want string) {
		t.Helper()
		s, err := r.Settle(t.Context())
		lab.Check(t, err)
		var zones []string
		for _, c := range s.Plan.Changes() {
			zones = append(zones, c.After.GetAttr("zone").AsString())
		}
		if got := strings.Join(zones, " "); got != want || len(s.Problems) > 0 {
			t.Fatalf("zones %q, want %q; problems %+v", got, want, s.Problems)
		}
	}
	wantZones("unconfigured")
	e.write(".planls.hcl", `connect = ["framework"]`)
	wantZones("north")
	e.edit("main.tf", text("a", "b"))
	wantZones("north unconfigured")
	e.saveMain(text("a", "b"))
	wantZones("north north")
	e.edit("main.tf", strings.Replace(text("a", "b"), "north", "south", 1))
	wantZones("unconfigured unconfigured")
}

func TestHelmAndKubernetesWithNoCluster(t *testing.T) {
	var requests atomic.Int32
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(cluster.Close)
	archive, err := txtar.ParseFile("testdata/cluster.txtar")
	lab.Check(t, err)
	content := tree{"terraform.tfvars": fmt.Sprintf("cluster = %q", cluster.URL)}
	for _, file := range archive.Files {
		content[file.Name] = string(file.Data)
	}
	e := newEditor(t, Options{Trusted: true}, content)
	lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
	r, text := e.open("main.tf"), content["main.tf"]

	var annotated strings.Builder
	lab.Check(t, hint.Annotate(&annotated, e.settled(r, unchanged).Plan, false))
	if strings.Contains(annotated.String(), "? may") {
		t.Errorf("the unchanged root has hints:\n%s", &annotated)
	}
	for _, edit := range []struct{ old, with, want string }{
		{`tag = "1.0"`, `tag = "1.1"`, "helm_release.web ~ update"},
		{`"blue"`, `"green"`, "helm_release.web ~ update"},
		{"replicas = 3", "replicas = 4", "kubernetes_manifest.worker ? may replace"},
		{`"worker:7"`, `"worker:8"`, "kubernetes_manifest.worker ? may replace"},
	} {
		e.edit("main.tf", strings.Replace(text, edit.old, edit.with, 1))
		for _, c := range e.want(r, edit.want).Plan.Changes() {
			tree := diff.Clear(c, nil)
			got := changedValues(tree)
			if c.Addr.Resource.Type == "helm_release" && c.Action != plan.NoOp {
				got -= changedValues(tree.Child("metadata")) + changedValues(tree.Child("id")) // the provider computes these anew
			}
			if c.Action != plan.NoOp && got != 1 {
				t.Errorf("%s shows as %d changes", edit.with, got)
			}
		}
	}
	e.edit("main.tf", text)
	e.write("chart/Chart.yaml", strings.Replace(content["chart/Chart.yaml"], "0.1.0", "0.10.0", 1))
	e.settled(r, "helm_release.web ~ update")
	e.write("chart/Chart.yaml", content["chart/Chart.yaml"])
	if requests.Load() > 0 {
		t.Fatal("the cluster was called")
	}

	// Once connected, they call it on save. That it refuses them is a reason to assume, not an error.
	e.edit("main.tf", text)
	e.write(".planls.hcl", `connect = ["hashicorp/kubernetes"]`)
	if s := e.settled(r, unchanged); requests.Load() == 0 || !strings.Contains(fmt.Sprint(s.Plan.Gaps), "failed when connected") {
		t.Errorf("%d requests, gaps %v", requests.Load(), s.Plan.Gaps)
	}
	before := requests.Load()
	e.edit("main.tf", strings.Replace(text, "replicas = 3", "replicas = 5", 1))
	if e.settled(r, "kubernetes_manifest.worker ? may replace"); requests.Load() != before {
		t.Error("typing called the cluster")
	}
}

func changedValues(n *diff.Node) (count int) {
	if n.Changed() && len(n.Children) == 0 {
		return 1
	}
	for _, child := range n.Children {
		count += changedValues(child)
	}
	return count
}
