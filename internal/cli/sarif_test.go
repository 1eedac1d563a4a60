package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"planls/internal/testing/lab"
)

// sarifSchema is read from go-sarif's source. That library validates only what its own types write, which would mend a fault.
var sarifSchema = sync.OnceValues(func() (*gojsonschema.Schema, error) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	if err != nil {
		return nil, err
	}
	code, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		return nil, err
	}
	_, literal, _ := strings.Cut(string(code), "`")
	return gojsonschema.NewSchema(gojsonschema.NewStringLoader(strings.TrimSuffix(strings.TrimSpace(literal), "`")))
})

// wantSARIF checks a log against the schema, and that it has a line for each result and each related location.
func (s shell) wantSARIF(line string, code int, want ...string) *sarif.Run {
	s.Helper()
	var log sarif.Report
	printed := s.decode(line+" -format=sarif", code, &log)
	schema, err := sarifSchema()
	lab.Check(s, err)
	for document, valid := range map[string]bool{printed: true, strings.Replace(printed, `"columnKind"`, `"columns"`, 1): false} {
		verdict, err := schema.Validate(gojsonschema.NewStringLoader(document))
		if lab.Check(s, err); verdict.Valid() != valid {
			s.Errorf("the schema says %v of %s", verdict.Errors(), document)
		}
	}
	place := func(l *sarif.Location) string {
		at := l.PhysicalLocation
		if at.Region == nil {
			return *at.ArtifactLocation.URI
		}
		return fmt.Sprintf("%s:%d:%d", *at.ArtifactLocation.URI, *at.Region.StartLine, *at.Region.StartColumn)
	}
	var got []string
	for _, r := range log.Runs[0].Results {
		headline, _, _ := strings.Cut(*r.Message.Text, "\n")
		got = append(got, fmt.Sprintf("%s %s %s: %s", place(r.Locations[0]), r.Level, *r.RuleID, headline))
		for _, related := range r.RelatedLocations {
			got = append(got, "  "+place(related)+" "+*related.Message.Text)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("planls %s:\n%s\ngot:\n%s", line, diff, strings.Join(got, "\n"))
	}
	return log.Runs[0]
}

func TestSARIFOfOneUnit(t *testing.T) {
	s := newShell(t, map[string]string{
		"a b#/main.tf":           "locals { v = \"v1\" }\n\nresource \"terraform_data\" \"a\" { triggers_replace = local.v }\n",
		"a b#/terraform.tfstate": stored("v1", ""),
	})
	lab.Commit(t, s.dir)
	s.dir = filepath.Join(s.dir, "a b#")
	if run := s.wantSARIF("plan", 0); run.Results == nil || !*run.Invocations[0].ExecutionSuccessful {
		t.Error("a calm plan must have an empty list of results, from a run that succeeded")
	}
	s.replace("main.tf", "v1", "v2")
	s.wantSARIF("plan -fail-on=replace", 3,
		"a%20b%23/main.tf:3:1 warning replace: terraform_data.a will be replaced: forced by triggers_replace",
		"  a%20b%23/main.tf:3:33 because triggers_replace changes",
		"  a%20b%23/main.tf:1:10 which comes from local.v, which is edited")
	s.replace("main.tf", `"a" { triggers_replace = local.v }`, `"b" { input = var.nope }`)
	run := s.wantSARIF("plan", 1,
		"a%20b%23/main.tf:3:41 error error: Reference to undeclared input variable (terraform_data.b)",
		"a%20b%23/main.tf:2:1 warning destroy: terraform_data.a will be destroyed: not in the configuration")
	if *run.Invocations[0].ExecutionSuccessful {
		t.Error("a plan with an error is a run that succeeded")
	}
	s.replace("terraform.tfstate", "{", "")
	s.wantSARIF("plan", 1, "a%20b%23 error error: Cannot read the state")
}

func TestSARIFOfManyUnits(t *testing.T) {
	files := chain()
	delete(files, "web/main.tf")
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.wantSARIF("plan -affected -base=HEAD", 0)
	s.replace("net/main.tf", "v1", "v2")
	s.replace("apart/terraform.tfstate", "{", "")
	s.wantSARIF("plan -all", 1,
		"net/main.tf:2:1 warning replace: The change of output.id replaces 1 in app, once it is applied",
		"  app/main.tf:5:52 read in app",
		"  app/main.tf:5:1 -/+ replace terraform_data.a in app",
		"net/main.tf:1:1 warning replace: terraform_data.a will be replaced: forced by triggers_replace",
		"  net/main.tf:1:33 because triggers_replace is edited",
		"app/main.tf:5:1 warning replace: terraform_data.a will be replaced once net is applied: forced by triggers_replace",
		"  app/main.tf:5:33 because triggers_replace is known after apply",
		"  app/main.tf:1:1 which comes from data.terraform_remote_state.up",
		`apart error not-planned: apart is not planned: Cannot read the state. terraform.tfstate: this is not a state: `+
			`it is not a JSON object with a numeric "version". `+
			`Without that state, use -assume-applied to plan against what the base would leave, or name a copy with -state.`)
}

func TestSARIFKeepsAKeyAsText(t *testing.T) {
	const key = `"index_key": "{0} [here](https://example.com)"`
	s := newShell(t, map[string]string{
		"main.tf":           "resource \"terraform_data\" \"a\" { for_each = {} }\n",
		"terraform.tfstate": strings.Replace(stored("v1", ""), `"attributes"`, key+`, "attributes"`, 1),
	})
	const address = `terraform_data.a["{{0}} [here\]\(https://example.com)"]`
	s.wantSARIF("plan", 0,
		"main.tf:1:1 warning destroy: "+address+" will be destroyed: no longer in for_each",
		"  main.tf:1:33 because for_each no longer makes "+address)
}

func TestSARIFPutsADeletedBlockWhereItStood(t *testing.T) {
	const (
		block     = "resource \"terraform_data\" \"a\" {\n  triggers_replace = \"v1\"\n}\n"
		above     = "variable \"v\" {\n  default = 1\n}\n"
		destroyed = " warning destroy: terraform_data.a will be destroyed: not in the configuration"
	)
	s := newShell(t, map[string]string{
		"main.tf": "locals {}\n", "db.tf": above + block + "locals {}\n", "terraform.tfstate": stored("v1", ""),
	})
	lab.Commit(t, s.dir)
	for text, place := range map[string]string{"\n\n" + above + "locals {}\n": "db.tf:6:1", above: "db.tf:3:1", "": "db.tf:1:1"} {
		lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"db.tf": text}))
		s.wantSARIF("plan", 0, place+destroyed)
	}
	lab.Git(t, s.dir, "rm", "-qf", "db.tf")
	s.wantSARIF("plan", 0, "db.tf:4:1"+destroyed)
}
