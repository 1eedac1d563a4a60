package lsp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

func wantLabels(t *testing.T, editor *lsptest.Editor, path string, want ...string) {
	t.Helper()
	editor.PlanText(path)
	var got []string
	for _, h := range editor.Hints(path) {
		got = append(got, h.Label)
	}
	same(t, "the hints", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestTheBaseStandsInUntilTheStateArrives(t *testing.T) {
	t.Parallel()
	var loggedIn atomic.Bool
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !loggedIn.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, stateOf("", "db", `, "triggers_replace": {"value": "zero", "type": "string"}`))
	}))
	t.Cleanup(backend.Close)
	text := fmt.Sprintf("resource \"terraform_data\" \"db\" {\n  triggers_replace = \"one\"\n}\n\n"+
		"terraform {\n  backend \"http\" { address = %q }\n}\n", backend.URL)
	dir := folder(t, map[string]string{"main.tf": text})
	lab.Commit(t, dir)
	editor := lsptest.Initialize(serveIn(t, lab.EnvWithCLIs).connect(t), lsptest.Settings{Folder: dir, Trusted: true, Status: true})
	path := filepath.Join(dir, "main.tf")
	editor.Open(path, text)

	if got := awaitSummary(editor, "if main is applied"); got.Summary != "No known changes · if main is applied" || got.Level != "info" {
		t.Errorf("status = %+v", got)
	}
	wantLabels(t, editor, path)
	shown := editor.Diagnostics()[lsptest.URI(path)]
	if len(shown) != 1 || shown[0].Severity != 2 || !strings.Contains(shown[0].Message, "requires auth") ||
		!strings.Contains(shown[0].Message, "if main is applied") {
		t.Errorf("diagnostics = %+v", shown)
	}
	editor.Replace(path, "one", "two")
	wantLabels(t, editor, path, "? -/+ replace · if main is applied", `forces replacement · was "one"`)

	loggedIn.Store(true)
	editor.Call("workspace/executeCommand", editor.Lenses(path)[1].Command, nil)
	planHolds(t, editor, path, `"zero" -> "two"`)
	if plan := editor.PlanText(path); strings.Contains(plan, "is applied") {
		t.Errorf("with the state:\n%s", plan)
	}
}

func TestARenameInALibraryIsADestroyWithAFix(t *testing.T) {
	t.Parallel()
	const library = `variable "names" { type = set(string) }

resource "terraform_data" "net" {}

resource "terraform_data" "queue" {
  for_each         = var.names
  triggers_replace = terraform_data.net.id
}
`
	for name, files := range map[string]map[string]string{
		"with its variables missing": {"modules/queue/main.tf": library},
		"through an example": {
			"modules/queue/main.tf":  library,
			"examples/basic/main.tf": "module \"this\" {\n  source = \"../../modules/queue\"\n  names  = [\"a\"]\n}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := openBranch(t, files, "modules/queue/main.tf")
			awaitSummary(b.Editor, "No known changes · if main is applied")
			b.Replace(b.path, `"queue"`, `"jobs"`)
			awaitSummary(b.Editor, "1 to destroy, 1 to add · if main is applied")
			fixes := b.Fixes(b.path, `"jobs"`)
			at := slices.IndexFunc(fixes, func(f lsptest.Fix) bool { return strings.Contains(f.Title, "moved") })
			if at < 0 || !strings.HasSuffix(fixes[at].Title, "0 to destroy (if main is applied)") {
				t.Fatalf("fixes = %+v", fixes)
			}
			b.Apply(fixes[at].Edit)
			awaitSummary(b.Editor, "1 to move · if main is applied")

			// No fix may write a stand-in into the source.
			b.Replace(b.path, "terraform_data.net.id", `"fixed"`)
			planHolds(t, b.Editor, b.path, "(stand-in for ")
			for _, f := range b.Fixes(b.path, `"fixed"`) {
				if strings.Contains(fmt.Sprint(f), "stand-in") {
					t.Errorf("fix = %+v", f)
				}
			}
		})
	}
}

func TestAStackThatIsGivenNoStateSaysSo(t *testing.T) {
	t.Parallel()
	b := openBranch(t, map[string]string{
		"main.tfcomponent.hcl": `required_providers {
		  terraform = { source = "terraform.io/builtin/terraform" }
		}
		provider "terraform" "this" {}
		component "net" {
		  source    = "./part"
		  providers = { terraform = provider.terraform.this }
		}`,
		"part/main.tf": oneBlock,
	}, "main.tfcomponent.hcl")
	awaitSummary(b.Editor, "No known changes · if main is applied")
	b.PlanText(b.path)
	if shown := b.Diagnostics()[lsptest.URI(b.path)]; len(shown) != 1 || !strings.Contains(shown[0].Message, "state is not given") {
		t.Errorf("diagnostics = %+v", shown)
	}
}

func TestARootThatWasNeverAppliedCreatesEverything(t *testing.T) {
	t.Parallel()
	b := openBranch(t, map[string]string{"main.tf": oneBlock, ".terraform/environment": "default"}, "main.tf")
	if got := awaitSummary(b.Editor, "to add"); got.Summary != "1 to add" {
		t.Errorf("status = %+v", got)
	}
}
