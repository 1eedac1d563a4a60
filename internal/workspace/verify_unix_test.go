//go:build unix

package workspace

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/project"
	"planls/internal/sys/environ"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/unit/verify"
	"planls/internal/view/render"
)

// verified runs a verify that must succeed, and checks what it says.
func (e *editor) verified(r *Root, want string) {
	e.Helper()
	outcome, err := r.Run(e.Context(), unit.CommandVerify, unit.Dialog{})
	lab.Check(e, err)
	if summary := outcome.Summary; summary != want {
		s, _ := r.Shown().Latest()
		e.Fatalf("\n got %s\nwant %s\n%+v", summary, want, s.Problems)
	}
}

const allQuiet = "Nothing that bears on the plan has changed outside Terraform. Terraform and planls agree."

// lineOf returns the line of source on which a snapshot's problem stands.
func lineOf(s *project.Snapshot, problem int) string {
	at := s.Problems[problem].Range
	_, start := at.File.Line(at.Start)
	return strings.Join(strings.Fields(at.File.Text[start:at.File.LineEnd(at.Start)]), " ")
}

// ec2 calls the mock of AWS as someone at the console would.
func ec2(t *testing.T, moto environ.Env, form url.Values) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, moto.Get("AWS_ENDPOINT_URL"), strings.NewReader(form.Encode()))
	lab.Check(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	lab.Check(t, err)
	if lab.Check(t, response.Body.Close()); response.StatusCode != http.StatusOK {
		t.Fatal(response.Status)
	}
}

func TestVerifyGivesLivePlansTheRealWorld(t *testing.T) {
	const vpc = `provider "aws" { region = "us-east-1" }
		resource "aws_vpc" "main" {
			cidr_block = "10.0.0.0/16"
			tags = {
				Name = "main"
				Team = "net"
			}
		}
		output "id" { value = aws_vpc.main.id }
	`
	const added = `
		data "aws_vpc" "other" { default = true }
		import {
			to = aws_vpc.adopted
			id = data.aws_vpc.other.id
		}
		resource "aws_vpc" "adopted" {
			cidr_block           = data.aws_vpc.other.cidr_block
			enable_dns_hostnames = true
			tags                 = { Name = "adopted" }
		}
	`
	moto := lab.Moto(t)
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t, moto...)}, tree{"main.tf": vpc})
	lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
	shell := lab.Shell{Dialect: dialect.Terraform, Dir: e.dir, Env: moto}
	_, err := shell.Run(t.Context(), "apply", "-auto-approve")
	lab.Check(t, err)
	id, err := shell.Run(t.Context(), "output", "-raw", "id")
	lab.Check(t, err)
	ec2(t, moto, url.Values{"Action": {"CreateTags"}, "ResourceId.1": {id}, "Tag.1.Key": {"Team"}, "Tag.1.Value": {"ops"}})
	stored, _ := os.ReadFile(e.path("terraform.tfstate"))

	e.write("main.tf", vpc+added)
	r := e.open("main.tf")
	if s := e.settled(r, "aws_vpc.adopted ← import"); len(s.Plan.Gaps) == 0 {
		t.Error("nothing is assumed before the verify")
	}
	e.verified(r, "1 object has changed outside Terraform. Terraform and planls agree.")
	const drift = `Changed outside Terraform: aws_vpc.main: tags.Team was "net" and is now "ops"`
	s := e.settled(r, "aws_vpc.adopted ~ update; aws_vpc.main ~ update; Warning: "+drift)
	if line := lineOf(s, 0); line != `Team = "net"` {
		t.Errorf("the drift is on %q", line)
	}
	if got, want := render.PlanSummary(s.Plan), "2 to change, 1 to import · 1 data source as of the last verify"; got != want || s.State.Verified.IsZero() {
		t.Errorf("summary %q, want %q; state %+v", got, want, s.State)
	}
	if now, _ := os.ReadFile(e.path("terraform.tfstate")); string(now) != string(stored) {
		t.Error("the state was written")
	}

	// Edits are planned against the refreshed tag and the imported object.
	accepted := strings.Replace(vpc, `"net"`, `"ops"`, 1)
	e.edit("main.tf", accepted+strings.Replace(added, "data.aws_vpc.other.cidr_block", `"10.9.0.0/16"`, 1))
	if s := e.want(r, "aws_vpc.adopted -/+ replace; Note: "+drift); len(s.Plan.Gaps) > 0 {
		t.Errorf("gaps: %v", s.Plan.Gaps)
	}
	e.edit("main.tf", accepted+strings.Replace(added, "default = true", "", 1))
	if s := e.want(r, "aws_vpc.adopted ← import; Note: "+drift); !strings.Contains(fmt.Sprint(s.Plan.Gaps), "has changed since it was last read") {
		t.Errorf("a result was kept for other arguments: %v", s.Plan.Gaps)
	}

	e.edit("main.tf", vpc)
	e.write("terraform.tfstate", strings.Replace(string(stored), `"serial": `, `"serial": 1`, 1))
	if s := e.settled(r, ""); !s.State.Verified.IsZero() {
		t.Error("the verify outlasted the serial")
	}
}

func TestTheCLIWinsADisagreementUntilTheBlockIsEdited(t *testing.T) {
	server := newRemote(t) // which fails the test on a lock or a write
	server.state.Store(new(applied("1")))
	const variable = `variable "n" { default = "1" }` + "\n"
	backend := strings.Replace(server.block, "address", fmt.Sprintf("lock_address = %q\naddress", server.url), 1)
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{
		"main.tf":     backend + variable + resource("var.n"),
		".planls.hcl": `environment "e" { command = ["env", "TF_VAR_n=2"] }`, // as direnv might
	})
	r := e.open("main.tf")
	e.settled(r, unchanged)
	if _, err := r.Run(t.Context(), unit.CommandVerify, unit.Dialog{}); err == nil || !strings.Contains(err.Error(), "run `terraform init`") {
		t.Fatalf("before init: %v", err)
	}
	lab.Run(t, dialect.Terraform, e.dir, "init")

	e.edit("main.tf", backend+variable+resource(`"unsaved"`))
	e.verified(r, "Nothing that bears on the plan has changed outside Terraform. Terraform and planls disagree; go by Terraform."+
		" That is for the saved files, without your unsaved edits.")
	const warning = "Warning: Terraform and planls disagree about terraform_data.a"
	e.edit("main.tf", backend+variable+`locals { unrelated = 1 }`+"\n"+resource("var.n"))
	s := e.want(r, updated+"; "+warning)
	if !strings.Contains(s.Problems[0].Detail, "Terraform would update it, where planls would leave it alone") || s.Plan.Counts.Update != 1 {
		t.Errorf("detail %q, counts %+v", s.Problems[0].Detail, s.Plan.Counts)
	}
	e.edit("main.tf", backend+variable+resource(`"1"`))
	e.want(r, warning)
}

func TestTheCLIsErrorsStandUntilTheirFileIsEdited(t *testing.T) {
	const text = `variable "token" {
			default   = "hunter2-hunter2"
			sensitive = true
		}
		data "external" "a" { program = ["sh", "-c", "echo ${nonsensitive(var.token)} is expired >&2; exit 1"] }`
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{"main.tf": text})
	lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
	r := e.open("main.tf")
	_, err := r.Run(t.Context(), unit.CommandVerify, unit.Dialog{})
	if _, refused := errors.AsType[*verify.Refusal](err); !refused || !strings.Contains(err.Error(), "(sensitive value) is expired") {
		t.Fatalf("error = %v", err)
	}
	if s := e.want(r, "Error: External Program Execution Failed"); !strings.HasPrefix(lineOf(s, 0), "data") || strings.Contains(s.Problems[0].Detail, "hunter2") {
		t.Errorf("problem = %+v", s.Problems[0])
	}
	e.edit("main.tf", strings.Replace(text, "exit 1", "exit 0", 1))
	e.want(r, "")
}

func TestVerifyReadsADataSourceThatHasAStandIn(t *testing.T) {
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{
		"main.tf":           `data "external" "a" { program = ["echo", "{\"k\": \"1\"}"] }` + "\n" + resource("data.external.a.result.k"),
		".planls.hcl":       `stand_in "data.external.a" { result = { k = "2" } }`,
		"terraform.tfstate": applied("1"),
	})
	lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
	r := e.open("main.tf")
	e.want(r, updated)
	e.verified(r, allQuiet)
	if s := e.want(r, unchanged); len(s.Plan.Gaps) > 0 {
		t.Errorf("gaps: %v", s.Plan.Gaps)
	}
}

func TestCancellingAVerifyInterruptsTheCLIAndRemovesItsFolder(t *testing.T) {
	for _, how := range []string{"cancel", "close"} {
		t.Run(how, func(t *testing.T) {
			started := make(chan struct{})
			start := sync.OnceFunc(func() { close(started) })
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				start()
				<-r.Context().Done()
			}))
			t.Cleanup(server.Close)
			scratch := t.TempDir()
			e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t, "TMPDIR="+scratch)}, tree{
				"terraform.tfstate": applied("1"),
				"main.tf": resource(`"1"`) + `variable "address" {} # which only the CLI is given
					data "terraform_remote_state" "slow" {
						backend = "http"
						config  = { address = var.address }
					}`,
				".planls.hcl": fmt.Sprintf(`environment "e" { command = ["env", "TF_VAR_address=%s"] }`, server.URL),
			})
			r := e.open("main.tf")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error)
			go func() {
				_, err := r.Run(ctx, unit.CommandVerify, unit.Dialog{})
				ended <- err
			}()
			<-started

			e.edit("main.tf", resource(`"2"`))
			if s := e.want(r, updated); !s.State.Verifying {
				t.Error("the snapshot does not say that a verify is under way")
			}
			if _, err := r.Run(t.Context(), unit.CommandVerify, unit.Dialog{}); err == nil || !strings.Contains(err.Error(), "under way") {
				t.Errorf("a second verify: %v", err)
			}
			want := context.Canceled
			if how == "cancel" {
				cancel()
			} else {
				want = project.ErrReleased
				e.Close()
			}
			if err := <-ended; !errors.Is(err, want) {
				t.Errorf("error = %v", err)
			}
			if left, _ := filepath.Glob(filepath.Join(scratch, "planls-*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestVerifyNeedsTrustAndAsksBeforeARemoteRun(t *testing.T) {
	e := newEditor(t, Options{}, tree{
		"main.tf":                      "terraform {\n cloud { organization = \"o\" }\n}",
		".terraform/terraform.tfstate": `{"backend": {"type": "cloud", "config": {"organization": "o"}}}`,
		".planls.hcl":                  `environment "e" { command = ["sh", "cli.sh"] }`,
		"cli.sh":                       `case "$*" in *"state pull"*) ;; *) touch planned; echo "Error: no server" >&2; exit 1 ;; esac`,
	})
	r := e.open("main.tf")
	answering := func(yes bool) unit.Dialog {
		return unit.Dialog{Confirm: func(context.Context, string) bool { return yes }}
	}
	if _, err := r.Run(t.Context(), unit.CommandVerify, answering(true)); err == nil || !strings.Contains(err.Error(), "trusted") {
		t.Errorf("untrusted: %v", err)
	}
	lab.Check(t, e.Trust(e.dir))
	for _, opts := range []unit.Dialog{{}, answering(false)} {
		if _, err := r.Run(t.Context(), unit.CommandVerify, opts); !errors.Is(err, unit.ErrDeclined) {
			t.Errorf("declined: %v", err)
		}
	}
	if _, err := os.Stat(e.path("planned")); err == nil {
		t.Error("the plan ran without consent")
	}
	if _, err := r.Run(t.Context(), unit.CommandVerify, answering(true)); err == nil || !strings.Contains(err.Error(), "no server") {
		t.Errorf("confirmed: %v", err)
	}
}

func TestVerifyComparesOnlyTheFilesThatTheCLIRead(t *testing.T) {
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, splitRoot())
	r := e.open("a.tf")
	e.settled(r, unchanged)
	_, err := r.Run(t.Context(), unit.CommandVerify, unit.Dialog{Progress: func(activity string) {
		if activity == "Running terraform plan" {
			lab.Check(t, os.Remove(e.path("a.tf")))
		}
	}})
	if err == nil || !strings.Contains(err.Error(), "the files changed") {
		t.Fatalf("error = %v", err)
	}
	e.verified(r, allQuiet)
	e.settled(r, destroyed)
}

func TestVerifyGivesNoVerdictIfATemplateChangesMeanwhile(t *testing.T) {
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{
		"main.tf": `resource "terraform_data" "a" { input = templatefile("motd.tftpl", {}) }`, "motd.tftpl": "one",
		"terraform.tfstate": `{"version": 4, "serial": 1, "lineage": "l"}`,
	})
	r := e.open("main.tf")
	_, err := r.Run(t.Context(), unit.CommandVerify, unit.Dialog{Progress: func(activity string) {
		if activity == "Running terraform plan" {
			lab.Check(t, os.WriteFile(e.path("motd.tftpl"), []byte("another"), 0o600))
		}
	}})
	if err == nil || !strings.Contains(err.Error(), "the files changed") {
		t.Fatalf("error = %v", err)
	}
	e.verified(r, allQuiet)
}

func TestVariablesOnTheServerAreACaveatOnlyIfTheyCouldOverrideOne(t *testing.T) {
	for declared, want := range map[string]int{"": 0, `variable "a" {}`: 0, `variable "a" { default = 1 }`: 1} {
		t.Run(declared, func(t *testing.T) {
			e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{
				"main.tf":                      "terraform {\n cloud { organization = \"o\" }\n}\n" + declared,
				".terraform/terraform.tfstate": `{"backend": {"type": "cloud", "config": {"organization": "o"}}}`,
				".planls.hcl":                  `environment "e" { command = ["sh", "cli.sh"] }`,
				"cli.sh":                       `echo '{"version": 4, "serial": 1, "lineage": "l"}'`,
			})
			s, err := e.open("main.tf").Settle(t.Context())
			lab.Check(t, err)
			if s.Plan == nil || len(s.Plan.Caveats) != want {
				t.Errorf("with %q: plan %+v; problems %v", declared, s.Plan, s.Problems)
			}
		})
	}
}
