package lsp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

// unitsStatus is the part of a root's status that is about its units.
type unitsStatus struct {
	Level, Summary, Base string
	Units                []struct{ ID, NotPlanned string }
}

// awaitSummary returns the first status whose summary holds a text.
func awaitSummary(editor *lsptest.Editor, text string) (found unitsStatus) {
	editor.Await("a status with "+text, 0, func(m lsptest.Message) bool {
		var status struct{ Roots []unitsStatus }
		if m.Method == "planls/status" {
			editor.Decode(m.Params, &status)
		}
		if len(status.Roots) > 0 {
			found = status.Roots[0]
		}
		return strings.Contains(found.Summary, text)
	})
	return found
}

func TestStatesPastTheLimitAreFetchedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	fetched := map[string]bool{}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		fetched[strings.TrimPrefix(r.URL.Path, "/")] = true
		fmt.Fprint(w, `{"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "l", "outputs": {}, "resources": []}`)
	}))
	t.Cleanup(backend.Close)

	// One is in view, 25 are fetched unasked, and three are left.
	files := map[string]string{"mod/main.tf": oneBlock}
	var roots []string
	for i := range 29 {
		root := fmt.Sprintf("root%02d", i)
		roots = append(roots, root)
		files[root+"/main.tf"] = fmt.Sprintf(
			"terraform {\n  backend \"http\" { address = \"%s/%s\" }\n}\nmodule \"m\" { source = \"../mod\" }\n", backend.URL, root)
	}
	dir := folder(t, files, roots...)
	editor := lsptest.Initialize(serveIn(t, lab.EnvWithCLIs).connect(t), lsptest.Settings{Folder: dir, Trusted: true, Status: true})
	path := filepath.Join(dir, "mod", "main.tf")
	unfetched := func() []string {
		editor.PlanText(path) // it waits for every fetch
		mu.Lock()
		defer mu.Unlock()
		return slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return fetched[root] })
	}
	ask := func(id string) {
		editor.Call("workspace/executeCommand", lsptest.Object{"command": "planls.planUnit", "arguments": []string{lsptest.URI(path), id}}, nil)
	}

	editor.Open(path, oneBlock)
	var listed []string
	for _, u := range awaitSummary(editor, "26 to add in 26 of 29 units · 3 not planned").Units {
		if u.NotPlanned == "The state has not been fetched" {
			listed = append(listed, u.ID)
		}
	}
	slices.Sort(listed)
	editor.Replace(path, "start", "typed")
	left := unfetched()
	if len(left) != 3 || !slices.Equal(listed, left) {
		t.Fatalf("%v were not fetched, and the status names %v", left, listed)
	}

	ask(left[0])
	if got := unfetched(); !slices.Equal(got, left[1:]) {
		t.Errorf("after asking for %s, %v were not fetched", left[0], got)
	}
	ask("")
	if got := unfetched(); len(got) > 0 {
		t.Errorf("after asking for all, %v were not fetched", got)
	}
	awaitSummary(editor, "29 to add in 29 units")
}

func TestTheStatusWarnsOfAnOutputThatBreaksItsReader(t *testing.T) {
	t.Parallel()
	const output = `output "id" { value = "one" }`
	dir := folder(t, map[string]string{
		"net/main.tf":           output,
		"net/terraform.tfstate": `{"version": 4, "outputs": {"id": {"value": "one", "type": "string"}}}`,
		"app/terraform.tfstate": `{"version": 4}`,
		"app/main.tf": `data "terraform_remote_state" "net" {
			backend = "local"
			config  = { path = "../net/terraform.tfstate" }
		}
		resource "terraform_data" "a" { input = data.terraform_remote_state.net.outputs.id }`,
	})
	editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true, Status: true})
	path := filepath.Join(dir, "net", "main.tf")
	editor.Open(path, output)
	if got := awaitSummary(editor, "No changes"); got.Level != "info" {
		t.Errorf("before the edit: %+v", got)
	}
	editor.Replace(path, `"id"`, `"renamed"`)
	if got := awaitSummary(editor, "error"); got.Level != "warning" {
		t.Errorf("after the edit: %+v", got)
	}
}
