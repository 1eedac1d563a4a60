package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
	"planls/internal/view/render"
)

type tree = map[string]string

// patience bounds a wait that only a bug would exhaust.
const patience = time.Minute

// An editor drives a Workspace over a scratch folder.
type editor struct {
	*testing.T
	*Workspace
	dir     string
	version int32
	// published and released receive from the callbacks of the same names.
	published chan *project.Snapshot
	released  chan string
}

func newEditor(t *testing.T, opts Options, content tree) *editor {
	t.Parallel()
	e := &editor{T: t, dir: vfs.Real(t.TempDir()), published: make(chan *project.Snapshot, 10_000), released: make(chan string, 100)}
	lab.Check(t, lab.WriteFiles(e.dir, content))
	if opts.Env == nil {
		opts.Env = lab.Env(t)
	}
	opts.Env = opts.Env.With(map[string]string{"XDG_CONFIG_HOME": t.TempDir()})
	opts.Folders = append([]string{}, opts.Folders...)
	for i, name := range opts.Folders {
		opts.Folders[i] = e.path(name)
	}
	if len(opts.Folders) == 0 {
		opts.Folders = []string{e.dir}
	}
	opts.Published = func(s *project.Snapshot) { e.published <- s }
	opts.Released = func(m *project.Member) { e.released <- m.ID().Dir }
	e.Workspace = New(opts)
	t.Cleanup(e.Close)
	return e
}

func (e *editor) path(name string) string { return filepath.Join(e.dir, name) }

func (e *editor) write(name, text string) {
	e.Helper()
	lab.Check(e, lab.WriteFiles(e.dir, tree{name: text}))
}

func (e *editor) open(name string) *Root {
	text, _ := os.ReadFile(e.path(name)) // a new file starts empty
	e.version++
	e.Open(e.path(name), string(text), e.version)
	return e.RootOf(e.path(name))
}

func (e *editor) edit(name, text string) {
	e.version++
	e.Change(e.path(name), text, e.version)
}

// want checks the snapshot that covers every edit so far.
func (e *editor) want(r *Root, want string) *project.Snapshot {
	e.Helper()
	return e.check(r.Wait, want)
}

// settled checks the snapshot that also covers the disk and any fetch.
func (e *editor) settled(r *Root, want string) *project.Snapshot {
	e.Helper()
	return e.check(r.Settle, want)
}

func (e *editor) check(wait func(context.Context) (*project.Snapshot, error), want string) *project.Snapshot {
	e.Helper()
	ctx, cancel := context.WithTimeout(e.Context(), patience)
	defer cancel()
	s, err := wait(ctx)
	lab.Check(e, err)
	if got := describe(s); got != want {
		e.Fatalf("\n got %s\nwant %s\n%+v", got, want, s.Printed)
	}
	for len(e.published) > 0 { // so that eventually sees only what comes after
		<-e.published
	}
	return s
}

// eventually waits for a snapshot that nothing in the test asks for.
func (e *editor) eventually(want string) *project.Snapshot {
	e.Helper()
	got := "no snapshot"
	for deadline := time.After(patience); ; {
		select {
		case s := <-e.published:
			if got = describe(s); got == want {
				return s
			}
		case <-deadline:
			e.Fatalf("\n got %s\nwant %s", got, want)
		}
	}
}

// planText settles, and returns what `planls plan` would print.
func planText(ctx context.Context, r *Root) (string, error) {
	s, err := r.Settle(ctx)
	if err != nil {
		return "", err
	}
	return new(query.Cache).Of(r.Shown().Around(s, false), "").PlanText()
}

// describe lists a snapshot's changes and problems.
func describe(s *project.Snapshot) string {
	var parts []string
	if s.Plan == nil {
		parts = append(parts, "no plan")
	} else {
		for _, change := range s.Plan.Changes() {
			if verdict := render.Verdict(change); verdict != "" {
				parts = append(parts, strings.Replace(change.Addr.String(), "terraform_data.", "", 1)+" "+verdict)
			}
		}
	}
	for _, problem := range s.Problems {
		parts = append(parts, fmt.Sprintf("%s: %s", problem.Severity, problem.Summary))
	}
	return strings.Join(parts, "; ")
}

// resource declares terraform_data.a with the given expression as its input.
func resource(input string) string {
	return "resource \"terraform_data\" \"a\" {\n  input = " + input + "\n}\n"
}

// applied returns a state in which terraform_data.a has the given string as its input.
func applied(input string) string {
	return fmt.Sprintf(`{"version": 4, "terraform_version": "1.11.0", "serial": 1, "lineage": "l", "outputs": {}, "resources": [{
		"mode": "managed", "type": "terraform_data", "name": "a", "provider": "provider[\"terraform.io/builtin/terraform\"]",
		"instances": [{"schema_version": 0, "attributes": {"id": "i", "triggers_replace": null,
			"input": {"value": %[1]q, "type": "string"}, "output": {"value": %[1]q, "type": "string"}}}]}]}`, input)
}
