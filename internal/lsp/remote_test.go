package lsp_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestRemoteStateIsFetchedOnOpenAndOnCommand(t *testing.T) {
	applied := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": oneBlock})
	lab.Run(t, dialect.Terraform, applied, "apply", "-auto-approve")
	state := read(t, filepath.Join(applied, "terraform.tfstate"))

	var refusing atomic.Bool
	var fetches atomic.Int32
	var held atomic.Pointer[chan struct{}]
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		if release := held.Load(); release != nil {
			select {
			case <-*release:
			case <-r.Context().Done():
			}
		}
		if refusing.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, state)
	}))
	t.Cleanup(backend.Close)
	text := fmt.Sprintf("terraform {\n  backend \"http\" {\n    address = %q\n  }\n}\n", backend.URL) + oneBlock
	dir := folder(t, map[string]string{"main.tf": text})
	lab.Run(t, dialect.Terraform, dir, "init")

	release := make(chan struct{})
	held.Store(&release)
	editor := lsptest.Initialize(serveIn(t, lab.EnvWithCLIs).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	path := filepath.Join(dir, "main.tf")
	progress := func(since int, text string) {
		editor.Await("progress: "+text, since, func(m lsptest.Message) bool {
			return m.Method == "$/progress" && bytes.Contains(m.Params, []byte(text))
		})
	}
	lensesHold := func(parts ...string) {
		t.Helper()
		lenses := editor.Lenses(path)
		for i, part := range parts {
			if len(lenses) != len(parts) || !strings.Contains(lenses[i].Command.Title+lenses[i].Command.Tooltip, part) {
				t.Fatalf("lenses = %+v, want %q", lenses, parts)
			}
		}
	}
	editor.Open(path, text)
	progress(0, "Fetching state")
	lensesHold("fetching state")
	if hints := editor.Hints(path); len(hints) > 0 {
		t.Errorf("hints before the state is known: %+v", hints)
	}
	since := len(editor.Received())
	close(release)
	progress(since, `"end"`)
	editor.PlanText(path)
	lensesHold("No changes", "http backend")

	before := fetches.Load()
	editor.Replace(path, "start", "typed")
	editor.Notify("planls/focus", nil)
	planHolds(t, editor, path, `"start" -> "typed"`)
	if fetches.Load() != before {
		t.Error("typing, or coming back to fresh state, fetched it")
	}

	refusing.Store(true)
	editor.Call("workspace/executeCommand", editor.Lenses(path)[1].Command, nil)
	planHolds(t, editor, path, `"start" -> "typed"`)
	lensesHold("1 to change", "could not read state")
	if shown := editor.Diagnostics()[lsptest.URI(path)]; len(shown) != 1 || !strings.Contains(shown[0].Message, "requires auth") {
		t.Errorf("diagnostics after a failed fetch: %+v", shown)
	}

	refusing.Store(false)
	editor.Call("workspace/executeCommand", editor.Actions(path)[0], nil)
	editor.PlanText(path)
	if shown := editor.Diagnostics(); len(shown) > 0 {
		t.Errorf("diagnostics after the retry: %+v", shown)
	}
}
