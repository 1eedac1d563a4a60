package lsp_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

const viewed = `variable "colour" { default = "red" }
variable "unset" {}
variable "password" {
  default   = "hunter2-hunter2"
  sensitive = true
}
resource "terraform_data" "kept" {
  input = { colour = var.colour, token = var.password }
}
resource "terraform_data" "é" {
  triggers_replace = 2
}
resource "terraform_data" "doubtful" {
  input = var.unset
}
module "net" { source = "./net" }
output "colour" { value = var.colour }
`

// viewing opens a root in which something is destroyed, replaced, updated and created.
func viewing(t *testing.T) (editor *lsptest.Editor, path string) {
	t.Helper()
	object := func(name, attributes string) string {
		return fmt.Sprintf(`{"mode":"managed","type":"terraform_data","name":%q,"provider":"provider[\"terraform.io/builtin/terraform\"]",
			"instances":[{"schema_version":0,"attributes":{"id":"1",%s}}]}`, name, attributes)
	}
	const held = `{"value":{"colour":"blue","token":"hunter2-hunter2"},"type":["object",{"colour":"string","token":"string"}]}`
	dir := folder(t, map[string]string{
		"main.tf":     viewed,
		"net/main.tf": "\nresource \"terraform_data\" \"subnet\" {\n  count = 2\n}\n",
		".planls.hcl": "environment \"prod\" {\n  vars = { unset = 1 }\n}\nenvironment \"test\" {}\n",
		"terraform.tfstate": `{"version":4,"serial":1,"lineage":"l","resources":[` + strings.Join([]string{
			object("gone", `"input":null`), object("kept", `"input":`+held+`,"output":`+held),
			object("é", `"triggers_replace":{"value":1,"type":"number"}`),
		}, ",") + "]}",
	}, ".")
	editor = lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true, Status: true})
	path = filepath.Join(dir, "main.tf")
	editor.Open(path, viewed)
	editor.PlanText(path)
	return editor, path
}

type location struct {
	URI   string
	Range lsptest.Range
}

func (l *location) in(dir string) string {
	if l == nil {
		return ""
	}
	return fmt.Sprintf(" @%s:%d", strings.TrimPrefix(l.URI, lsptest.URI(dir)+"/"), l.Range.Start.Line+1)
}

type treeItem struct {
	ID, Label, Detail string
	Location          *location
	Children          []treeItem
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func TestChangesAreATreeWithDestroysFirst(t *testing.T) {
	editor, path := viewing(t)
	var tree []treeItem
	editor.Call("planls/changes", object{"uri": lsptest.URI(filepath.Dir(path))}, &tree)
	var text strings.Builder
	var list func(items []treeItem, indent string)
	list = func(items []treeItem, indent string) {
		for _, item := range items {
			fmt.Fprintf(&text, "%s%s (%s)%s\n", indent, item.Label, item.Detail, item.Location.in(filepath.Dir(path)))
			list(item.Children, indent+"  ")
		}
	}
	list(tree, "")
	same(t, "the tree", text.String(), `Destroy (1)
  terraform_data.gone (not in the configuration) @main.tf:1
Replace (1)
  terraform_data.é (by triggers_replace) @main.tf:10
Update (1)
  terraform_data.kept () @main.tf:7
Create (3 · 1 assumed)
  terraform_data.doubtful (? assumed) @main.tf:13
  module.net (2) @main.tf:16
    terraform_data.subnet[0] () @net/main.tf:2
    terraform_data.subnet[1] () @net/main.tf:2
Outputs (1)
  colour () @main.tf:17
`)
}

func TestChangeGivesBothSidesMasked(t *testing.T) {
	editor, path := viewing(t)
	sides := func(id string) (c *struct{ Before, After, Hover string }) {
		editor.Call("planls/change", object{"uri": lsptest.URI(path), "id": id}, &c)
		return c
	}
	kept := sides("terraform_data.kept")
	same(t, "before", kept.Before, `resource "terraform_data" "kept" {
  id     = "1"
  input  = {
    colour = "blue"
    token  = (sensitive value)
  }
  output = {
    colour = "blue"
    token  = (sensitive value)
  }
}
`)
	same(t, "after", kept.After, `resource "terraform_data" "kept" {
  id     = "1"
  input  = {
    colour = "red"
    token  = (sensitive value) # becomes sensitive; the value is unchanged
  }
  output = (known after apply)
}
`)
	if gone := sides("terraform_data.gone"); gone.After != "" || !strings.Contains(gone.Before, `id = "1"`) {
		t.Errorf("a destroyed object: %+v", gone)
	}
	if after := sides("terraform_data.é").After; !strings.Contains(after, "= 2 # forces replacement") {
		t.Errorf("a replaced object:\n%s", after)
	}
	if doubtful := sides("terraform_data.doubtful"); doubtful.Before != "" || !strings.HasPrefix(doubtful.After, "# Not certain") {
		t.Errorf("an assumed object: %+v", doubtful)
	}
	same(t, "an output", sides("output.colour").After, "colour = \"red\"\n")
	if unknown := sides("terraform_data.other"); unknown != nil {
		t.Errorf("an object that does not change: %+v", unknown)
	}
}

func TestDocumentIsColouredAndLinked(t *testing.T) {
	editor, path := viewing(t)
	editor.Replace(path, "output \"colour\" { value = var.colour }", "output \"colour\" { value = local.\u001b }")
	editor.PlanText(path)
	var doc struct {
		Text  string
		Spans []struct {
			Range    lsptest.Range
			Style    string
			Location *location
		}
	}
	editor.Call("planls/document", object{"uri": lsptest.URI(path)}, &doc)
	var spans []string
	for _, span := range doc.Spans {
		text := doc.Text[editor.Offset(doc.Text, span.Range.Start):editor.Offset(doc.Text, span.Range.End)]
		spans = append(spans, span.Style+": "+text+span.Location.in(filepath.Dir(path)))
	}
	for _, want := range []string{
		"removed: - destroy", "replaced: -/+ replace", "added: + create", "strong: terraform_data.é @main.tf:10",
		"strong: module.net.terraform_data.subnet ×2 @net/main.tf:2", "strong: main.tf:17:33: @main.tf:17",
	} {
		if !slices.Contains(spans, want) {
			t.Errorf("no span %q among %q", want, spans)
		}
	}
	if strings.Contains(doc.Text, "\x1b") || strings.Contains(doc.Text, "hunter2") {
		t.Errorf("the document holds an escape or a secret:\n%q", doc.Text)
	}
}

func TestMarkdownIsOfTheUnsavedPlanOrRefused(t *testing.T) {
	editor, path := viewing(t)
	editor.Replace(path, `"red"`, `"green"`)
	editor.PlanText(path)
	var text string
	editor.Call("planls/markdown", object{"uri": lsptest.URI(path)}, &text)
	if !strings.HasPrefix(text, "### 1 to destroy") || !strings.Contains(text, `"blue" -> "green"`) {
		t.Errorf("Markdown:\n%s", text)
	}

	lab.Check(t, lab.WriteFiles(filepath.Dir(path), map[string]string{".planls.hcl": "environment {"}))
	editor.PlanText(path)
	refuses(t, editor.Conn, "planls/markdown", object{"uri": lsptest.URI(path)}, requestFailed)
	refuses(t, editor.Conn, "planls/changes", object{"uri": "untitled:1"}, invalidParams)
}

func TestStatusFollowsEditsAndTheEnvironment(t *testing.T) {
	editor, path := viewing(t)
	type status struct {
		URI, Brief, Level, Activity string
		Documents, Environments     []string
		Revision                    int
	}
	await := func(brief string) (found status) {
		t.Helper()
		editor.Await("the status "+brief, 0, func(m lsptest.Message) bool {
			var params struct{ Roots []status }
			if m.Method != "planls/status" || json.Unmarshal(m.Params, &params) != nil || len(params.Roots) != 1 {
				return false
			}
			found = params.Roots[0]
			return found.Brief == brief && found.Activity == ""
		})
		return found
	}
	first := await("é @infra+1  +3 ~1 ±1 -1 ?")
	if first.Level != "warning" || !slices.Equal(first.Documents, []string{lsptest.URI(path)}) || !slices.Equal(first.Environments, []string{"prod", "test"}) {
		t.Errorf("status = %+v", first)
	}
	editor.Call("workspace/executeCommand", lsptest.Command{Command: "planls.selectEnvironment", Arguments: []any{first.URI, "prod"}}, nil)
	if await("prod  +3 ~1 ±1 -1").Revision == first.Revision {
		t.Error("a new plan has the old revision")
	}
	editor.Replace(path, "triggers_replace = 2", "triggers_replace = ")
	if half := await("prod  +3 ~1 ±1 -1 · errors · stale"); half.Level == "error" {
		t.Errorf("a half-typed line alarms: %+v", half)
	}
}
