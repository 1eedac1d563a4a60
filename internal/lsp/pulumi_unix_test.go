//go:build unix

package lsp_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"planls/internal/ingest/pulumiplan/pulumitest"
	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

// A project is an editor with one file of pulumitest.Repository open.
type project struct {
	*lsptest.Editor
	t         *testing.T
	dir, path string
}

func openProject(t *testing.T, file string, settings lsptest.Settings) project {
	t.Helper()
	t.Parallel()
	settings.Folder = pulumitest.Repository(t)
	server := serveIn(t, func(t testing.TB, extra ...string) []string {
		return lab.Env(t, append(extra, "PATH="+filepath.Join(settings.Folder, "bin")+":/usr/bin:/bin", "PULUMI_OPTION_SHOW_SECRETS=true")...)
	})
	path := filepath.Join(settings.Folder, file)
	p := project{lsptest.Initialize(server.connect(t), settings), t, filepath.Dir(path), path}
	p.Open(path, read(t, path))
	return p
}

func (p project) command(name string, arguments ...any) lsptest.Pending {
	return p.Start("workspace/executeCommand", lsptest.Command{Command: name, Arguments: append([]any{lsptest.URI(p.path)}, arguments...)})
}

// want checks a command's result, or its error.
func (p project) want(pending lsptest.Pending, want string) {
	p.t.Helper()
	response := pending.Response()
	if got := fmt.Sprintf("%s %+v", response.Result, response.Error); !strings.Contains(got, want) {
		p.t.Errorf("got %s, want %s", got, want)
	}
}

func (p project) write(name, text string) {
	p.t.Helper()
	lab.Check(p.t, lab.WriteFiles(p.dir, map[string]string{name: text}))
}

// runs returns the arguments of each run so far.
func (p project) runs() string {
	data, _ := os.ReadFile(filepath.Join(p.dir, "runs"))
	return string(data)
}

func (p project) save() {
	text, _ := p.Text(p.path)
	p.write(filepath.Base(p.path), text)
	p.Notify("textDocument/didSave", lsptest.Document(p.path))
}

// block starts a preview that never ends, and returns the process that its program has started.
func (p project) block() (pending lsptest.Pending, child int) {
	p.t.Helper()
	pipe := filepath.Join(p.dir, "started")
	lab.Check(p.t, syscall.Mkfifo(pipe, 0o600))
	p.write("instead", "rm instead; sh -c 'echo $$ > started; exec sleep 3600'\n")
	pending = p.command("planls.preview")
	child, err := strconv.Atoi(strings.TrimSpace(read(p.t, pipe)))
	lab.Check(p.t, errors.Join(err, os.Remove(pipe)))
	return pending, child
}

const previewArguments = "preview --json --non-interactive --show-replacement-steps --show-sames"

func TestAPreviewIsShownOnTheProgram(t *testing.T) {
	p := openProject(t, "shop/index.js", lsptest.Settings{Trusted: true})
	p.save()
	wantShown(t, p.Editor, p.path, "run pulumi preview")
	if p.runs() != "" {
		t.Fatal("the program was run unasked")
	}

	p.write("instead", `[ -z "$PULUMI_OPTION_SHOW_SECRETS" ] || exit 9`+"\n")
	p.want(p.command("planls.preview"), `"1 to destroy, 1 to replace, 2 to change, 1 to add"`)
	fresh := []string{
		"1 to destroy, 1 to replace, 2 to change, 1 to add", "stack dev · previewed under 1 min ago · run again",
		`4 +/- replace · forced by zone: "a" → "b"`, "6 ~ update · password: sensitive value changes · 1 more", "13 + create 1 of 3",
		`16 ~ update 1 of 2 · note: "first edition" → "second edition"`, "4 ! lab:index:Thing::db will be replaced: forced by zone",
	}
	wantShown(t, p.Editor, p.path, fresh...)
	if hover := p.Hover(p.path, `lab.Thing("web"`); !strings.Contains(hover, "spec.replicas = 1 -> 3") {
		t.Errorf("hover:\n%s", hover)
	}
	if shown := p.Diagnostics()[lsptest.URI(filepath.Join(p.dir, "Pulumi.yaml"))]; len(shown) != 1 || shown[0].Message != "lab:index:Thing::old will be destroyed" {
		t.Errorf("on the project file: %+v", shown)
	}

	p.Replace(p.path, "const db", "// new\nconst db")
	wantShown(t, p.Editor, p.path, "1 to destroy, 1 to replace … · stale", fresh[1],
		`5 +/- replace · forced by zone: "a" → "b" (stale)`, "7 ~ update · password: sensitive value changes · 1 more (stale)", "14 + create 1 of 3 (stale)",
		`17 ~ update 1 of 2 · note: "first edition" → "second edition" (stale)`, "5 ! lab:index:Thing::db will be replaced: forced by zone (stale)")
	p.Replace(p.path, "// new\n", "")
	wantShown(t, p.Editor, p.path, fresh...)
	p.write("Pulumi.yaml", "name: shop\nruntime: nodejs\nconfig: {}\n")
	planHolds(t, p.Editor, p.path, "Stale: edited since the preview: Pulumi.yaml.")
	if p.runs() != previewArguments+"\n" {
		t.Errorf("runs:\n%s", p.runs())
	}
}

func TestWhatIsSavedDuringAPreviewMakesItStale(t *testing.T) {
	p := openProject(t, "shop/Pulumi.yaml", lsptest.Settings{Trusted: true})
	p.write("instead", "echo >> index.js '// late'\n")
	p.want(p.command("planls.preview"), `1 to add · stale"`)
}

func TestAPreviewIsOfTheSelectedStack(t *testing.T) {
	p := openProject(t, "demo/Pulumi.yaml", lsptest.Settings{Trusted: true})
	p.want(p.command("planls.preview"), "2 to replace")
	if actions := fmt.Sprint(p.Actions(p.path)); !strings.Contains(actions, "select the stack prod") || strings.Contains(actions, "stack dev") {
		t.Errorf("actions: %s", actions)
	}
	p.want(p.command("planls.selectEnvironment", "prod"), "null")
	wantShown(t, p.Editor, p.path, "run pulumi preview")
	p.want(p.command("planls.preview"), "2 to replace")
	if !strings.HasSuffix(p.runs(), previewArguments+" --stack=prod\n") {
		t.Errorf("runs:\n%s", p.runs())
	}
}

func TestAFailedPreviewSaysSo(t *testing.T) {
	p := openProject(t, "demo/Pulumi.yaml", lsptest.Settings{Trusted: true})
	const incomplete = "3 ! The preview failed, so it is incomplete\nIt lists only the steps before the error. An update would do more."
	const head, again = "No known changes · has errors", "stack dev · previewed under 1 min ago · run again"
	p.write("instead", "cat preview.json; printf 'error: \\033[31mout of luck\\n' >&2; exit 1\n")
	p.write("preview.json", pulumitest.Sample(t, "output/3-check-failure.preview.json"))
	p.want(p.command("planls.preview"), "pulumi preview failed: lab:index:Thing resource 'main-db'")
	wantShown(t, p.Editor, p.path, head, again,
		"17 ! lab:index:Thing resource 'main-db': property zone value {nowhere} has a problem: no such zone (lab:index:Thing::main-db)", incomplete)

	p.write("preview.json", pulumitest.Sample(t, "output/1-noop.preview.json")) // only the exit status tells
	p.want(p.command("planls.preview"), "pulumi preview failed: out of luck")
	wantShown(t, p.Editor, p.path, head, again, "3 ! out of luck", incomplete)

	p.write("preview.json", "")
	p.want(p.command("planls.preview"), "pulumi preview failed: out of luck")
	wantShown(t, p.Editor, p.path, "run pulumi preview", "1 ! out of luck")

	lab.Check(t, os.Remove(filepath.Join(p.dir, "../bin/pulumi")))
	p.want(p.command("planls.preview"), "pulumi is not on PATH")
}

func TestAPreviewIsCancelledOrSupersededWithItsProgram(t *testing.T) {
	p := openProject(t, "demo/Pulumi.yaml", lsptest.Settings{Trusted: true})
	ended := func(child int) {
		t.Helper()
		// It may linger as a zombie, in a container that reaps no orphans.
		if state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child)); bytes.Contains(state, []byte("(sleep) S")) {
			t.Error("the program is still running")
		}
	}
	first, child := p.block()
	if lenses := fmt.Sprint(p.Lenses(p.path)); !strings.Contains(lenses, "previewing…") {
		t.Errorf("lenses: %s", lenses)
	}
	p.want(p.command("planls.preview"), "2 to replace")
	p.want(first, "A newer preview was started.")
	ended(child)

	since := len(p.Received())
	pending, child := p.block()
	var progress struct{ Token string }
	p.Decode(p.Await("progress", since, func(m lsptest.Message) bool {
		return m.Method == "$/progress" && bytes.Contains(m.Params, []byte("planls: pulumi preview")) && bytes.Contains(m.Params, []byte(`"cancellable":true`))
	}).Params, &progress)
	p.Notify("window/workDoneProgress/cancel", lsptest.Object{"token": progress.Token})
	p.want(pending, "The preview was cancelled.")
	ended(child)
	planHolds(t, p.Editor, p.path, "2 to replace") // the last result stays
}

func TestAPreviewRunsOnSaveIfAskedTo(t *testing.T) {
	p := openProject(t, "shop/index.js", lsptest.Settings{Trusted: true, PreviewOnSave: true})
	p.Replace(p.path, "steady", "stable")
	if p.PlanText(p.path); p.runs() != "" {
		t.Fatal("typing ran the program")
	}
	p.save()
	p.Await("a warning", 0, func(m lsptest.Message) bool { return bytes.Contains(m.Params, []byte("will be replaced")) })
	if text := p.PlanText(p.path); strings.Contains(text, "stale") || p.runs() != previewArguments+"\n" {
		t.Errorf("%s\nruns:\n%s", text, p.runs())
	}
}

func TestAnUntrustedProjectLoadsAPreviewButRunsNone(t *testing.T) {
	p := openProject(t, "demo/Pulumi.yaml", lsptest.Settings{PreviewOnSave: true})
	p.save()
	p.want(p.command("planls.preview"), "this folder is not trusted")
	p.want(p.command("planls.verify"), "nothing to verify")
	wantShown(t, p.Editor, p.path)

	p.write("export.json", pulumitest.Sample(t, "output/1-export.json"))
	p.want(p.command("planls.loadPlan", "export.json"), "cannot load export.json: it is the export of a Pulumi stack")
	p.want(p.command("planls.loadPlan", "preview.json"), "null")
	if lens, hints := p.Lenses(p.path)[0].Command.Title, fmt.Sprint(p.Hints(p.path)); !strings.HasPrefix(lens, "Saved plan preview.json: 1 to destroy") ||
		!strings.Contains(hints, `forces replacement · was "a" (saved)`) {
		t.Errorf("%s\n%s", lens, hints)
	}
	p.want(p.Start("textDocument/prepareRename", p.At(p.path, "web")), "null <nil>")
	p.Replace(p.path, "zone: b", "zone: c")
	if hints := fmt.Sprint(p.Hints(p.path)); !strings.Contains(hints, "+/- replace (saved, stale)") {
		t.Error(hints)
	}
	p.Call("workspace/executeCommand", p.Lenses(p.path)[1].Command, nil)
	if wantShown(t, p.Editor, p.path); p.runs() != "" {
		t.Error("the program was run")
	}
}

// The preview has a copy of a secret that the program spells out, and one that only it spells out.
func TestNoSecretOfAPreviewIsShown(t *testing.T) {
	p := openProject(t, "demo/Pulumi.yaml", lsptest.Settings{Trusted: true, Status: true})
	const shown = `{"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "\"not-a-real-token\""}`
	p.write("preview.json", strings.NewReplacer(`"core"`, `"x not-a-real-password-2"`, `"site"`, shown, `"goes away"`, `"not-a-real-token"`,
		`"duration"`, `"diagnostics": [{"severity": "warning", "message": "weak: not-a-real-password-2"}], "duration"`).Replace(read(t, filepath.Join(p.dir, "preview.json"))))
	p.want(p.command("planls.preview"), "2 to replace")
	text, _ := p.Text(p.path)
	for word := range strings.FieldsSeq(text) {
		p.Hover(p.path, word)
	}
	p.Hints(p.path)
	p.Lenses(p.path)
	p.Actions(p.path)
	p.PlanText(p.path)
	p.command("planls.why", "").Response()
	for _, method := range []string{"planls/changes", "planls/change", "planls/document", "planls/markdown"} {
		p.Call(method, lsptest.Object{"uri": lsptest.URI(p.path), "id": "lab:index:Thing::web"}, nil)
	}
	said, err := json.Marshal(p.Received())
	lab.Check(t, err)
	if bytes.Contains(said, []byte("not-a-real")) || !bytes.Contains(said, []byte("x (sensitive value)")) || !bytes.Contains(said, []byte("weak: (sensitive value)")) {
		t.Errorf("%s", said)
	}
}
