package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

var (
	canary     = regexp.MustCompile(`(?i)zq7|qz5|918273`)
	base64Like = regexp.MustCompile(`[A-Za-z0-9+/]{8,}`)
	word       = regexp.MustCompile(`[\w.]+`)
)

// leaks returns the places in text that hold a canary, plainly or in base64, which may be of gzip.
func leaks(text string) []string {
	var found []string
	for _, at := range canary.FindAllStringIndex(text, -1) {
		found = append(found, text[max(at[0]-100, 0):min(at[1]+30, len(text))])
	}
	for _, run := range base64Like.FindAllString(text, -1) {
		for skip := range 4 { // the run may be the end of a longer one
			plain, _ := base64.RawStdEncoding.DecodeString(run[skip:])
			if reader, err := gzip.NewReader(bytes.NewReader(plain)); err == nil {
				plain, _ = io.ReadAll(reader)
			}
			if bytes.Contains(plain, []byte("zq7-")) || bytes.Contains(plain, []byte("zq7 ")) {
				found = append(found, run)
			}
		}
	}
	return found
}

// A canaryRun is a root full of secrets, with folders of its own for all that planls may write.
type canaryRun struct {
	shell
	files   map[string]string
	written string
	seen    map[string]bool
}

func (c *canaryRun) search(where, text string) {
	for _, leak := range leaks(text) {
		if !c.seen[leak] {
			c.seen[leak] = true
			c.Errorf("%s: %s", where, leak)
		}
	}
}

// TestNoSecretIsShownOrKept plants the secrets of testdata/canary.txtar, asks every question at every word, and
// searches all that planls says or writes. canary_stack.txtar does the same for a stack.
// The search leaves out only what is in Terraform's own formats, which reveal what Terraform's do.
func TestNoSecretIsShownOrKept(t *testing.T) {
	t.Parallel()
	c := newCanaryRun(t)
	for _, line := range []string{
		"plan -format=clear -destroy", "plan -format=clear -verify", "diff terraform.tfstate empty.tfstate", "diff terraform.tfstate next.tfstate",
		"show -format=clear plan.json", "show -format=markdown plan.json", "why -json terraform_data.keyed",
		"why terraform_data.keyed", "why module.keyed", "why var.password",
	} {
		c.command(line, 0)
	}
	c.formats(0)
	t.Run("mcp", c.askAsAgent)

	var log bytes.Buffer
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- Run(t.Context(), []string{"serve"}, Process{Dir: c.dir, Env: c.env, Stdin: serverIn, Stdout: serverOut, Stderr: &log})
	}()
	e := lsptest.Initialize(lsptest.Connect(t, in, out), lsptest.Settings{Folder: c.dir, Trusted: true, Status: true})
	main := filepath.Join(c.dir, "main.tf")
	c.open(e, "main.tf", "child/main.tf", "terraform.tfvars")
	c.askAll(e, "main.tf", "child/main.tf", "terraform.tfvars")

	// The secret that an edit takes away is still in state, and a rename brings fixes that name keys.
	e.Replace(filepath.Join(c.dir, "terraform.tfvars"), "<new>", "<newer>")
	e.Replace(main, `"terraform_data" "keyed"`, `"terraform_data" "renamed"`)
	e.Replace(filepath.Join(c.dir, "terraform.tfvars"), "<newer>", "<old>")
	c.askAll(e, "main.tf")
	e.Replace(main, `variable "password" { sensitive = true }`, `variable "password" { sensitive = true`)
	c.askAll(e, "terraform.tfvars")
	c.open(e, "main.tf", "terraform.tfvars")

	execute(e, "planls.loadPlan", main, "plan.json")
	c.askAll(e, "main.tf")
	execute(e, "planls.loadPlan", main, "")
	execute(e, "planls.verify", main)
	c.askAll(e, "main.tf")

	c.write("new", "errors.tf", "errors.auto.tfvars", "typed/main.tf")
	lab.Check(t, lab.QuickInit(dialect.Terraform, c.dir))
	c.open(e, "errors.tf", "errors.auto.tfvars")
	e.Start("workspace/executeCommand", lsptest.Command{Command: "planls.verify", Arguments: []any{lsptest.URI(main)}}).Response()
	c.askAll(e, "errors.tf", "errors.auto.tfvars")
	c.formats(1)
	c.command("plan -format=clear -verify", 1)
	e.Quit()
	<-ended

	masked := 0
	for _, m := range e.Received() {
		text := string(m.Params) + string(m.Result)
		if m.Error != nil {
			text = m.Error.Message
		}
		c.search("the message "+m.Method+string(m.ID), text)
		masked += strings.Count(text, "(sensitive value)")
	}
	if masked < 100 {
		t.Errorf("only %d values were masked, so the questions cannot have reached the secrets", masked)
	}
	c.search("the log", log.String())
	if store, err := os.ReadFile(filepath.Join(c.written, "planls", "unchanged")); err != nil || len(bytes.Trim(store, "\x00")) == 0 {
		t.Errorf("nothing was kept between runs, so the search of the disk proves too little (%v)", err)
	}
	lab.Check(t, filepath.WalkDir(c.written, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			c.search(path, strings.Join(regexp.MustCompile(`(zq7|qz5)[- ].{5}`).FindAllString(string(data), -1), "\n"))
		}
		return err
	}))
}

func newCanaryRun(t *testing.T) *canaryRun {
	archive, err := txtar.ParseFile("testdata/canary.txtar")
	lab.Check(t, err)
	written, err := os.MkdirTemp("", "c") // short, since it will hold sockets
	lab.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(written) })
	env := lab.EnvWithCLIs(t, "XDG_CONFIG_HOME="+written, "XDG_CACHE_HOME="+written, "TMPDIR="+written, "TF_VAR_from_env=zq7-env-new-zq7",
		"PLANLS_STORE=")
	c := &canaryRun{shell{t, lab.Folder(t, dialect.Terraform, nil), env}, map[string]string{}, written, map[string]bool{}}
	for _, file := range archive.Files {
		c.files[file.Name] = string(file.Data)
	}
	terraform := func(args ...string) string { return lab.Run(t, dialect.Terraform, c.dir, args...) }

	c.write("old", "main.tf", "child/main.tf", "terraform.tfvars", "later.auto.tfvars", "gone.tf")
	lab.Check(t, lab.QuickInit(dialect.Terraform, c.dir))
	terraform("apply", "-auto-approve", "-var=from_env=zq7-env-old-zq7")
	c.write("new", "main.tf", "terraform.tfvars")
	lab.Check(t, os.Remove(filepath.Join(c.dir, "gone.tf")))
	terraform("plan", "-out=plan", "-var=from_env=zq7-env-new-zq7")
	lab.Check(t, lab.WriteFiles(c.dir, map[string]string{"plan.json": terraform("show", "-json", "plan"), "empty.tfstate": `{"version": 4}`}))
	terraform("apply", "-auto-approve", "-state-out=next.tfstate", "-var=from_env=zq7-env-new-zq7")
	c.want("trust", 0, c.dir, "")
	return c
}

func (c *canaryRun) write(age string, names ...string) {
	for _, name := range names {
		lab.Check(c.T, lab.WriteFiles(c.dir, map[string]string{name: strings.ReplaceAll(c.files[name], "AGE", age)}))
	}
}

func (c *canaryRun) command(line string, want int) {
	code, stdout, stderr := c.run(c.Context(), line)
	if code != want {
		c.Errorf("planls %s: exit %d\n%s", line, code, stderr)
	}
	if strings.Contains(line, "-destroy") || strings.Contains(line, "empty.tfstate") {
		// Only a new text beside the old one tells which part of that was the secret.
		stdout = strings.ReplaceAll(stdout, "pg://app:qz5-old-qz5\"", "")
	}
	if line != "plan" {
		c.search("planls "+line, stdout)
	}
	c.search("planls "+line, stderr)
}

func (c *canaryRun) formats(code int) {
	for _, line := range []string{
		"plan", "plan -format=clear", "plan -format=markdown", "plan -format=annotated", "plan -format=sarif",
		"doctor", "doctor -json", "why terraform_data.marked", "why -json terraform_data.marked",
	} {
		c.command(line, code)
	}
	if code == 0 {
		return
	}
	// The rest of a JSON plan holds secrets, as the CLI's does.
	var doc struct {
		Planls struct{ Diagnostics json.RawMessage }
	}
	if c.decode("plan -json", code, &doc); !bytes.Contains(doc.Planls.Diagnostics, []byte("(sensitive value)")) {
		c.Errorf("the diagnostics cannot have reached the secrets: %s", doc.Planls.Diagnostics)
	}
	c.search("the diagnostics of planls plan -json", string(doc.Planls.Diagnostics))
}

func (c *canaryRun) open(e *lsptest.Editor, names ...string) {
	for _, name := range names {
		e.Open(filepath.Join(c.dir, name), strings.ReplaceAll(c.files[name], "AGE", "new"))
	}
}

func execute(e *lsptest.Editor, command, path string, more ...any) {
	e.Call("workspace/executeCommand", lsptest.Command{Command: command, Arguments: append([]any{lsptest.URI(path)}, more...)}, nil)
}

type treeItem struct {
	ID       string
	Children []treeItem
}

// askAll asks every question that the server answers, at every line and word of the files.
func (c *canaryRun) askAll(e *lsptest.Editor, names ...string) {
	for _, name := range names {
		path := filepath.Join(c.dir, name)
		execute(e, "planls.why", path, "") // it waits for the plan
		e.Hints(path)
		e.Lenses(path)
		text, _ := e.Text(path)
		for i, line := range strings.Split(text, "\n") {
			params := lsptest.Document(path)
			for _, at := range word.FindAllStringIndex(line, -1) {
				params["position"] = lsptest.Position{Line: i, Character: at[1] - 1}
				e.Call("textDocument/hover", params, nil)
			}
			whole := lsptest.Range{Start: lsptest.Position{Line: i}, End: lsptest.Position{Line: i, Character: len(line)}}
			maps.Copy(params, lsptest.Object{"range": whole, "context": lsptest.Object{}})
			e.Call("textDocument/codeAction", params, nil)
			execute(e, "planls.why", path, strconv.Itoa(i)+":2")
		}
	}
	root := lsptest.Object{"uri": lsptest.URI(c.dir)}
	for _, method := range []string{"planls/document", "planls/markdown", "planls/doctor"} {
		e.Call(method, root, nil)
	}
	var items []treeItem
	for e.Call("planls/changes", root, &items); len(items) > 0; items = slices.Concat(items[1:], items[0].Children) {
		root["id"] = items[0].ID
		e.Call("planls/change", root, nil)
	}
}
