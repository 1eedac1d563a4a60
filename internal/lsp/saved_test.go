package lsp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

const savedSource = `variable "size" { default = 1 }
variable "password" {
  default   = "SECRET"
  sensitive = true
}
resource "terraform_data" "a" {
  input = var.size
}
resource "terraform_data" "b" {
  input            = var.password
  triggers_replace = var.size
}
resource "terraform_data" "c" {}
`

// withSavedPlan returns a root with no live changes, and a plan for another size, as ci.tfplan and ci.json.
func withSavedPlan(t *testing.T) (dir string) {
	t.Helper()
	dir = newRoot(t, savedSource)
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
	elsewhere := t.TempDir()
	lab.Check(t, lab.WriteFiles(elsewhere, map[string]string{"ci.tfvars": "size = 2\n"}))
	lab.Run(t, dialect.Terraform, dir, "plan", "-var-file="+filepath.Join(elsewhere, "ci.tfvars"), "-out=ci.tfplan")
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"ci.json": lab.Run(t, dialect.Terraform, dir, "show", "-json", "ci.tfplan")}))
	return dir
}

func loadPlan(path, plan string) map[string]any {
	return map[string]any{"command": "planls.loadPlan", "arguments": []string{lsptest.URI(path), plan}}
}

// wantShown compares the lenses, hints and diagnostics of a document, one to a line.
func wantShown(t *testing.T, editor *lsptest.Editor, path string, want ...string) {
	t.Helper()
	editor.PlanText(path)
	var got []string
	for _, lens := range editor.Lenses(path) {
		got = append(got, age.ReplaceAllString(lens.Command.Title, "state"))
	}
	for _, h := range editor.Hints(path) {
		got = append(got, fmt.Sprint(h.Position.Line+1, " ", h.Label))
	}
	for _, d := range editor.Diagnostics()[lsptest.URI(path)] {
		got = append(got, fmt.Sprint(d.Range.Start.Line+1, " ! ", d.Message))
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
}

func TestASavedPlanIsLaidOverTheSource(t *testing.T) {
	t.Parallel()
	dir := withSavedPlan(t)
	path := filepath.Join(dir, "main.tf")
	editor := lsptest.Initialize(serveIn(t, lab.EnvWithCLIs).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	editor.Open(path, savedSource)

	const warning = "9 ! terraform_data.b will be replaced: forced by triggers_replace (saved)\nFrom the saved plan "
	for _, name := range []string{"ci.tfplan", filepath.Join(dir, "ci.json")} {
		editor.Call("workspace/executeCommand", loadPlan(path, name), nil)
		editor.Replace(path, "input = var.size", "input =  var.size") // layout is no edit
		wantShown(t, editor, path,
			"Saved plan "+filepath.Base(name)+": 1 to replace, 1 to change", "back to the live plan",
			"6 ~ update (saved)", "7 1 → 2 (saved)", "9 -/+ replace (saved)", "11 forces replacement · was 1 (saved)",
			warning+filepath.Base(name)+".")
		editor.Replace(path, "input =  var.size", "input = var.size")
	}

	// Edits that come quickly are planned as one, and c must keep its place within that.
	editor.Replace(path, "= var.size\n}\n"+`resource "terraform_data" "c"`, "= 1\n}\n"+`resource "terraform_data" "d"`)
	wantShown(t, editor, path,
		"Saved plan ci.json: 1 to replace, 1 to change · 3 declarations edited since", "back to the live plan",
		"6 ~ update (saved)", "7 1 → 2 (saved)", "9 -/+ replace (saved) · edited since the plan was loaded",
		"13 edited since the plan was loaded", "13 terraform_data.c removed since the plan was loaded",
		warning+"ci.json. This block was edited after it was loaded.")
	hover := editor.Hover(path, `"terraform_data" "b"`)
	if !strings.HasPrefix(hover, "*From the saved plan ci.json. This block was edited") || !strings.Contains(hover, "1 -> 2") || strings.Contains(hover, "SECRET") {
		t.Errorf("hover:\n%s", hover)
	}
	if text := editor.PlanText(path); !strings.Contains(text, "This is the saved plan ci.json") || !strings.Contains(text, "must be replaced") {
		t.Errorf("plan text:\n%s", text)
	}

	verify := map[string]any{"command": "planls.verify", "arguments": []string{lsptest.URI(path)}}
	if err := editor.Start("workspace/executeCommand", verify).Response().Error; err == nil || !strings.Contains(err.Message, "a saved plan is shown") {
		t.Errorf("a verify, whose result would not be seen: %v", err)
	}

	editor.Replace(path, `"terraform_data" "d"`, `"terraform_data" "c"`)
	editor.Call("workspace/executeCommand", editor.Lenses(path)[1].Command, nil)
	if hints, lens := editor.Hints(path), editor.Lenses(path)[0].Command.Title; len(hints) > 0 || lens != "No changes" {
		t.Errorf("back at the live plan: %q, %v", lens, hints)
	}
}

func TestASavedPlanNeedsNeitherStateNorTrust(t *testing.T) {
	t.Parallel()
	made := withSavedPlan(t)
	source := strings.Replace(savedSource, `"terraform_data" "b"`, `"terraform_data" "other"`, 1)
	dir := folder(t, map[string]string{"main.tf": source})
	path := filepath.Join(dir, "main.tf")
	editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir})
	editor.Open(path, source)
	editor.Call("workspace/executeCommand", loadPlan(path, filepath.Join(made, "ci.json")), nil)

	lab.Check(t, os.WriteFile(filepath.Join(dir, "empty.json"), nil, 0o600))
	for name, want := range map[string]string{
		filepath.Join(made, "ci.tfplan"):         "not trusted",
		filepath.Join(made, "terraform.tfstate"): "it is a state",
		"empty.json":                             "it is empty",
		"absent.json":                            "cannot load absent.json",
	} {
		if err := editor.Start("workspace/executeCommand", loadPlan(path, name)).Response().Error; err == nil || !strings.Contains(err.Message, want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	wantShown(t, editor, path,
		"Saved plan ci.json: 1 to replace, 1 to change", "back to the live plan", "6 ~ update (saved)", "7 1 → 2 (saved)",
		"1 ! The saved plan changes blocks that are not in this source\nThey are terraform_data.b. "+
			"It was made from another version or root, or their module is not installed.",
		"1 ! terraform_data.b will be replaced: forced by triggers_replace (saved)\nFrom the saved plan ci.json.")
}
