package cli

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	tfjson "github.com/hashicorp/terraform-json"

	"planls/internal/model/planjson"
	"planls/internal/testing/lab"
)

// decode runs a command that prints JSON, and returns what it printed.
func (s shell) decode(line string, code int, into any) string {
	s.Helper()
	got, stdout, stderr := s.run(s.Context(), line)
	if err := json.Unmarshal([]byte(stdout), into); err != nil || got != code {
		s.Fatalf("planls %s: exit %d, want %d: %v\n%s%s", line, got, code, err, stdout, stderr)
	}
	return stdout
}

// policy needs the references, the module calls and the prior state, none of which the changes have.
const policy = `package review

deny contains sprintf("%s is set from the secret %s", [resource.address, reference]) if {
	some resource in input.configuration.root_module.resources
	some reference in resource.expressions.input.references
	input.configuration.root_module.variables[trim_prefix(reference, "var.")].sensitive
}

deny contains sprintf("module.%s runs %s", [name, provisioner.expressions.command.constant_value]) if {
	some name, call in input.configuration.root_module.module_calls
	some provisioner in call.module.resources[_].provisioners
}

deny contains sprintf("%s loses %s", [change.address, object.values.id]) if {
	some change in input.resource_changes
	"delete" in change.change.actions
	some object in input.prior_state.values.root_module.resources
	object.address == change.address
}
`

func TestOtherToolsReadTheJSON(t *testing.T) {
	s := newShell(t, map[string]string{
		"main.tf": `
			variable "token" {
			  sensitive = true
			  default   = "t"
			}
			variable "plain" { default = "p" }
			resource "terraform_data" "secret" { input = "x-${var.token}" }
			resource "terraform_data" "plain" { input = var.plain }
			module "m" { source = "./m" }`,
		"m/main.tf":         "resource \"terraform_data\" \"r\" {\n  provisioner \"local-exec\" { command = \"true\" }\n}\n",
		"terraform.tfstate": stored("v1", idOutput),
		"policy.rego":       policy,
	})
	var read tfjson.Plan
	printed := s.decode("plan -json", 0, &read)
	lab.Check(t, read.Validate())
	lab.Check(t, read.Config.Validate())
	lab.Check(t, read.PriorState.Validate())
	if got := read.Config.RootModule.Resources[1].Expressions["input"].References; !cmp.Equal(got, []string{"var.token"}) {
		t.Errorf("terraform-json reads the references %q", got)
	}

	args := strings.Fields("eval --stdin-input --format=raw --data=policy.rego data.review.deny")
	opa := exec.CommandContext(t.Context(), lab.Need(t, lab.OPA), args...)
	opa.Dir, opa.Env, opa.Stdin = s.dir, s.env, strings.NewReader(printed)
	denied, err := opa.CombinedOutput()
	want := `["module.m runs true","terraform_data.a loses id-1","terraform_data.secret is set from the secret var.token"]` + "\n"
	if err != nil || string(denied) != want {
		t.Errorf("the policy gives %s (%v), want %s", denied, err, want)
	}

	// A saved plan keeps both parts.
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"plan.json": printed}))
	var before, after map[string]any
	lab.Check(t, json.Unmarshal([]byte(printed), &before))
	s.decode("show -json plan.json", 0, &after)
	for _, key := range []string{"configuration", "prior_state"} {
		if diff := cmp.Diff(before[key], after[key]); diff != "" {
			t.Errorf("show changes %s:\n%s", key, diff)
		}
	}
}

func TestTheJSONOfAnErroredPlanSaysWhy(t *testing.T) {
	files := chain()
	files["net/main.tf"] = "# é\n" + `resource "terraform_data" "é" { input = var.nope }`
	files["apart/terraform.tfstate"] = "{"
	s := newShell(t, files)
	var doc planjson.Plan
	s.decode("plan -json net", 1, &doc)
	want := &planjson.Range{
		Filename: "main.tf", Start: planjson.Position{Line: 2, Column: 41, Byte: 46}, End: planjson.Position{Line: 2, Column: 49, Byte: 54},
	}
	found := doc.Planls.Diagnostics
	if !doc.Errored || len(found) != 1 || found[0].Severity != "error" || !cmp.Equal(found[0].Range, want) {
		t.Errorf("errored is %t, with %s", doc.Errored, cmp.Diff(nil, found))
	}
	// Its object cannot be planned, and is in the state all the same.
	if objects := doc.PriorState.Values.Root.Resources; len(objects) != 1 || objects[0].Address != "terraform_data.a" {
		t.Errorf("the prior state has %v", objects)
	}

	var all struct {
		Units []struct{ Diagnostics []planjson.Diagnostic }
	}
	s.decode("plan -json -all apart", 1, &all)
	if len(all.Units) != 1 || len(all.Units[0].Diagnostics) != 1 || all.Units[0].Diagnostics[0].Severity != "error" {
		t.Errorf("a unit whose state cannot be read has %+v", all.Units)
	}
}

func TestWhyAsJSON(t *testing.T) {
	s := newShell(t, map[string]string{
		"main.tf":           "locals { v = \"v1\" }\nresource \"terraform_data\" \"a\" { triggers_replace = local.v }\n",
		"terraform.tfstate": stored("v1", ""),
	})
	lab.Commit(t, s.dir)
	type node struct {
		Label, Action string
		Source        bool
		Range         struct {
			Filename string
			Start    struct{ Line int }
		}
	}
	var got struct {
		Text  string
		Chain struct {
			Nodes []node
			Edges []struct {
				From, To int
				Label    string
			}
		}
	}
	s.decode("why -json terraform_data.a", 0, &got)
	if got.Text != "terraform_data.a does not change.\n" || got.Chain.Nodes == nil {
		t.Errorf("with no change: %+v", got)
	}

	s.replace("main.tf", "v1", "v2")
	s.decode("why -json terraform_data.a", 0, &got)
	if _, text, _ := s.run(t.Context(), "why terraform_data.a"); got.Text != text || len(got.Chain.Edges) != 1 {
		t.Fatalf("got %+v", got)
	}
	edge := got.Chain.Edges[0]
	from, to := got.Chain.Nodes[edge.From], got.Chain.Nodes[edge.To]
	if from.Label != "local.v" || !from.Source || from.Range.Filename != "main.tf" || from.Range.Start.Line != 1 ||
		edge.Label != "triggers_replace" || to.Action != "replace" || to.Range.Start.Line != 2 {
		t.Errorf("%+v leads by %s to %+v", from, edge.Label, to)
	}
	s.want("why -json terraform_data.b", 1, "", "there is no terraform_data.b")
}

func TestDoctorAsJSON(t *testing.T) {
	s := newShell(t, map[string]string{
		"main.tf": "variable \"v\" {}\noutput \"o\" { value = var.nope }\n", "terraform.tfstate": stored("v1", ""),
	})
	var got struct {
		Findings []struct {
			Topic, Text string
			Remedies    []string
		}
		Diagnostics []planjson.Diagnostic
	}
	s.decode("doctor -json", 1, &got)
	_, text, _ := s.run(t.Context(), "doctor")
	lines := 0
	for _, f := range got.Findings {
		for _, said := range append(f.Remedies, f.Text) {
			if lines++; !strings.Contains(text, said+"\n") {
				t.Errorf("the text lacks %q", said)
			}
		}
	}
	if lines != strings.Count(text, "\n") || got.Findings[0].Topic != "Next" ||
		filepath.Base(got.Findings[1].Text) != filepath.Base(s.dir) {
		t.Errorf("got %+v for\n%s", got.Findings, text)
	}
	if len(got.Diagnostics) != 1 || got.Diagnostics[0].Range.Start.Line != 2 {
		t.Errorf("got the diagnostics %+v", got.Diagnostics)
	}
}
