package lsp_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

const (
	// The old result in state is of another program, so it does not hold.
	unreadState = `{"version": 4, "resources": [{"module": "module.m[\"a\"]", "mode": "data", "type": "external", "name": "tool",
		"provider": "provider[\"registry.terraform.io/hashicorp/external\"]",
		"instances": [{"attributes": {"id": "-", "program": ["old"], "result": {"size": "stored-token"}}}]}]}`
	unreadModule = `data "external" "tool" { program = ["tool"] }
locals { hidden = sensitive("hush-hush") }
resource "terraform_data" "a" {
  input = [data.external.tool.result.size, data.external.tool.result["}\n$${x}"], data.external.tool.result["hush-hush"]]
}
resource "terraform_data" "b" { input = terraform_data.a.input }
resource "terraform_data" "apart" {}
`
	wantStandIn = `stand_in "module.m.data.external.tool" {
  # Uncomment and fill in what you know, and save. The rest stays missing.
  # result = {
  #   size       = ""
  #   "}\n$${x}" = ""
  # }
}
`
	createsFiles = `{"documentChanges": true, "resourceOperations": ["create"]}`
)

type standInAction struct {
	Title string
	Edit  struct {
		DocumentChanges []struct {
			Kind, URI    string
			TextDocument struct{ URI string }
			Edits        []lsptest.TextEdit
		}
	}
}

// An unreadRoot is an editor on a module whose data source has no result.
type unreadRoot struct {
	*lsptest.Conn
	dir, path string
}

func openUnread(t *testing.T, workspaceEdit string, more map[string]string) unreadRoot {
	files := map[string]string{
		"main.tf": "module \"m\" {\n  source   = \"./m\"\n  for_each = { a = 1 }\n}\n", "m/main.tf": unreadModule, "terraform.tfstate": unreadState,
	}
	r := unreadRoot{Conn: serve(t).connect(t), dir: folder(t, files, ".")}
	r.path = filepath.Join(r.dir, "m", "main.tf")
	lab.Check(t, lab.WriteFiles(r.dir, more))
	can := `{"workspace": {"workspaceEdit": ` + workspaceEdit + `}, "textDocument": {"codeAction": {"codeActionLiteralSupport": {}}}}`
	r.Call("initialize", object{
		"capabilities": json.RawMessage(can), "rootUri": lsptest.URI(r.dir), "initializationOptions": object{"trusted": true},
	}, nil)
	r.Notify("textDocument/didOpen", object{"textDocument": object{"uri": lsptest.URI(r.path), "text": unreadModule, "version": 1}})
	return r
}

func (r unreadRoot) planText() (text string) {
	r.Call("workspace/executeCommand", lsptest.Command{Command: "planls.planText", Arguments: []any{lsptest.URI(r.path)}}, &text)
	return text
}

// standIns returns the actions that write one, at the start of a line.
func (r unreadRoot) standIns(line int) (found []standInAction) {
	r.planText()
	params, at := lsptest.Document(r.path), lsptest.Position{Line: line, Character: 2}
	params["range"] = lsptest.Range{Start: at, End: at}
	var actions []standInAction
	r.Call("textDocument/codeAction", params, &actions)
	for _, action := range actions {
		if action.Title == "Write a stand-in for module.m.data.external.tool" {
			found = append(found, action)
		}
	}
	return found
}

func TestAStandInIsWrittenToANewSettingsFile(t *testing.T) {
	t.Parallel()
	r := openUnread(t, createsFiles, nil)
	for line, want := range map[int]int{0: 1, 1: 0, 3: 1, 5: 1, 6: 0} {
		if got := len(r.standIns(line)); got != want {
			t.Fatalf("line %d has %d such actions, want %d", line+1, got, want)
		}
	}
	changes, settings := r.standIns(0)[0].Edit.DocumentChanges, lsptest.URI(filepath.Join(r.dir, ".planls.hcl"))
	if len(changes) != 2 || changes[0].Kind != "create" || changes[0].URI != settings || changes[1].TextDocument.URI != settings {
		t.Fatalf("changes = %+v", changes)
	}
	if d := cmp.Diff([]lsptest.TextEdit{{NewText: wantStandIn}}, changes[1].Edits); d != "" {
		t.Fatal(d)
	}

	asWritten := openUnread(t, createsFiles, map[string]string{".planls.hcl": wantStandIn})
	if got, want := asWritten.planText(), r.planText(); got != want || len(asWritten.standIns(0)) > 0 {
		t.Errorf("with the stand-in as written, another is offered, or the plan differs:\n%s", cmp.Diff(want, got))
	}
	filled := strings.NewReplacer("# Unc", "# Unc", "# ", "", `size       = ""`, `size = "large", hush-hush = "x"`).Replace(wantStandIn)
	if text := openUnread(t, createsFiles, map[string]string{".planls.hcl": filled}).planText(); !strings.Contains(text, `"large"`) {
		t.Errorf("with the stand-in filled in:\n%s", text)
	}
}

func TestAStandInIsAddedToTheSettingsAsTheyAreSaved(t *testing.T) {
	t.Parallel()
	const cannotCreate = `{"documentChanges": true}`
	if actions := openUnread(t, cannotCreate, nil).standIns(0); len(actions) > 0 {
		t.Errorf("a client that cannot create the file is offered %+v", actions)
	}
	actions := openUnread(t, cannotCreate, map[string]string{".planls.hcl": "\uFEFF# Ours.\r\nconnect = [] # none"}).standIns(0)
	if len(actions) != 1 || len(actions[0].Edit.DocumentChanges) != 1 {
		t.Fatalf("actions = %+v", actions)
	}
	end := lsptest.Position{Line: 1, Character: len("connect = [] # none")}
	want := []lsptest.TextEdit{{Range: lsptest.Range{Start: end, End: end}, NewText: strings.ReplaceAll("\n\n"+wantStandIn, "\n", "\r\n")}}
	if d := cmp.Diff(want, actions[0].Edit.DocumentChanges[0].Edits); d != "" {
		t.Error(d)
	}
}
