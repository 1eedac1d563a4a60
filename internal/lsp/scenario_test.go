package lsp_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

var update = flag.Bool("update", false, "rewrite each scenario's output, and record its state if it has none")

// TestScenarios plays each archive in testdata/lsp.
//
// An archive is a folder and a file named "session". The session's lines that start with ">" are
// steps (see play, show and explain), those that start with "//" are comments, and the others are what the editor must
// then show. The archive's description may end with these settings:
//
//	roots: a b       the root modules, if not the top folder
//	workspaces: a b  each root has these, and plans each with the var file of its name
//	init: no         they are left as they are
//	record: a: ARGS  a command of the real CLI's that makes a root's state, in place of a plain apply
//	record: none     there is no state
//	encoding: utf-8  what the editor offers
//	trusted: no
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/lsp/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			lab.Check(t, err)
			if *update {
				record(t, archive)
			}
			session := &archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "session" })]
			got := start(t, archive).run(string(session.Data))
			if *update {
				session.Data = []byte(got)
				lab.Check(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			} else if d := cmp.Diff(strings.Split(string(session.Data), "\n"), strings.Split(got, "\n")); d != "" {
				t.Errorf("-want +got:\n%s", d)
			}
		})
	}
}

func setting(archive *txtar.Archive, name string) (values []string) {
	for line := range strings.Lines(string(archive.Comment)) {
		if value, ok := strings.CutPrefix(line, name+":"); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func unpack(t *testing.T, archive *txtar.Archive) (dir string, roots []string) {
	files := map[string]string{}
	for _, f := range archive.Files {
		// An archive cannot hold these as they are without confusing editors and git.
		files[f.Name] = strings.NewReplacer("␍", "\r", "<BOM>", "\uFEFF").Replace(string(f.Data))
	}
	roots = []string{"."}
	if given := setting(archive, "roots"); given != nil {
		roots = strings.Fields(given[0])
	}
	if setting(archive, "init") != nil {
		return folder(t, files), roots
	}
	return folder(t, files, roots...), roots
}

// record has the real CLI make the state of an archive that has none.
func record(t *testing.T, archive *txtar.Archive) {
	steps := setting(archive, "record")
	if slices.Contains(steps, "none") || slices.ContainsFunc(archive.Files, func(f txtar.File) bool { return strings.HasSuffix(f.Name, ".tfstate") }) {
		return
	}
	dir, roots := unpack(t, archive)
	workspaces := workspacesOf(archive)
	for _, root := range roots {
		for _, workspace := range workspaces {
			if steps == nil {
				runIn(t, filepath.Join(dir, root), workspace, "apply", "-auto-approve")
			}
		}
	}
	for _, step := range steps {
		root, args, _ := strings.Cut(step, ":")
		lab.Run(t, dialect.Terraform, filepath.Join(dir, root), strings.Fields(args)...)
	}
	for _, root := range roots {
		for _, workspace := range workspaces {
			name := filepath.Join(root, "terraform.tfstate")
			if workspace != "" {
				name = filepath.Join(root, "terraform.tfstate.d", workspace, "terraform.tfstate")
			}
			var compact bytes.Buffer
			lab.Check(t, json.Compact(&compact, []byte(read(t, filepath.Join(dir, name)))))
			archive.Files = append(archive.Files, txtar.File{Name: filepath.ToSlash(name), Data: compact.Bytes()})
		}
	}
}

// workspacesOf gives one empty name if the archive has only the default workspace.
func workspacesOf(archive *txtar.Archive) []string {
	if given := setting(archive, "workspaces"); given != nil {
		return strings.Fields(given[0])
	}
	return []string{""}
}

// runIn has the real CLI plan or apply one of workspacesOf.
func runIn(t *testing.T, dir, workspace string, args ...string) string {
	shell := lab.Shell{Dialect: dialect.Terraform, Dir: dir}
	if workspace != "" {
		lab.Check(t, os.MkdirAll(filepath.Join(dir, "terraform.tfstate.d", workspace), 0o755))
		shell.Env, args = []string{"TF_WORKSPACE=" + workspace}, append(args, "-var-file="+workspace+".tfvars")
	}
	stdout, err := shell.Run(t.Context(), args...)
	lab.Check(t, err)
	return stdout
}

// A player plays one session.
type player struct {
	*lsptest.Editor
	t      *testing.T
	server *served
	dir    string
	// Each of the roots has each of the workspaces.
	roots, workspaces []string
	open              []string // the last is the current buffer
	out               strings.Builder
	// undone holds the buffers as they were before the last fix or rename.
	undone map[string]string
}

func start(t *testing.T, archive *txtar.Archive) *player {
	p := &player{t: t, server: serve(t)}
	p.dir, p.roots = unpack(t, archive)
	p.workspaces = workspacesOf(archive)
	p.Editor = lsptest.Initialize(p.server.connect(t), lsptest.Settings{
		Folder:    p.dir,
		Trusted:   setting(archive, "trusted") == nil,
		Encodings: setting(archive, "encoding"),
	})
	return p
}

func (p *player) run(session string) string {
	for line := range strings.Lines(session) {
		if step, ok := strings.CutPrefix(line, "> "); ok {
			p.out.WriteString(line)
			words := p.split(step)
			p.play(words[0], words[1:])
		} else if strings.HasPrefix(line, "//") || line == "\n" {
			p.out.WriteString(line)
		}
	}
	p.Quit()
	lab.Check(p.t, p.server.result())
	return p.out.String()
}

// split splits a step into words, which may be quoted as in Go.
func (p *player) split(step string) (words []string) {
	for step = strings.TrimSpace(step); step != ""; step = strings.TrimSpace(step) {
		if quoted, err := strconv.QuotedPrefix(step); err == nil {
			word, _ := strconv.Unquote(quoted)
			words, step = append(words, word), step[len(quoted):]
		} else {
			word, rest, _ := strings.Cut(step, " ")
			words, step = append(words, word), rest
		}
	}
	return words
}

func (p *player) path(name string) string { return filepath.Join(p.dir, name) }

func (p *player) print(format string, args ...any) {
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), p.dir, "$DIR")
	for line := range strings.Lines(text) {
		p.out.WriteString(strings.TrimRight("| "+line, " \r\n") + "\n")
	}
}

// settle waits until every edit and every change on disk has been planned and published.
func (p *player) settle() {
	for _, path := range p.open {
		p.PlanText(path)
	}
}

func (p *player) play(step string, args []string) {
	var current string
	if len(p.open) > 0 {
		current = p.open[len(p.open)-1]
	}
	switch step {
	case "open": // or go back to a buffer
		path := p.path(args[0])
		if _, open := p.Text(path); !open {
			p.Open(path, strings.TrimPrefix(read(p.t, path), "\uFEFF"))
		}
		p.open = append(slices.DeleteFunc(p.open, func(other string) bool { return other == path }), path)
		p.settle()
	case "close":
		p.Close(current)
		p.open = p.open[:len(p.open)-1]
	case "edit": // OLD NEW
		p.Replace(current, args[0], args[1])
		p.PlanText(current) // edits that are planned together leave a deleted block another place
	case "type": // AFTER TEXT, with a plan after each character
		for i, r := range args[1] {
			p.Replace(current, args[0]+args[1][:i], args[0]+args[1][:i]+string(r))
			p.settle()
			p.Hints(current)
		}
	case "write": // FILE OLD NEW, on disk
		lab.Check(p.t, os.WriteFile(p.path(args[0]), []byte(strings.Replace(read(p.t, p.path(args[0])), args[1], args[2], 1)), 0o644))
	case "rename": // FROM TO, on disk
		lab.Check(p.t, os.Rename(p.path(args[0]), p.path(args[1])))
	case "do": // the code action whose title holds a text
		p.settle()
		actions := p.Actions(current)
		i := slices.IndexFunc(actions, func(c lsptest.Command) bool { return strings.Contains(c.Title, args[0]) })
		if i < 0 {
			p.t.Fatalf("no action %q among %v", args[0], actions)
		}
		p.Call("workspace/executeCommand", actions[i], nil)
	case "never": // no hint, hover, lens, diagnostic or log has held a text
		p.settle()
		p.never(args[0])
	default:
		p.settle()
		p.show(step, current, args)
	}
}

func (p *player) never(text string) {
	for _, m := range p.Received() {
		isPlanText := bytes.HasPrefix(m.Result, []byte(`"`)) // it reveals what the real CLI does
		if said := string(m.Params) + string(m.Result); !isPlanText && strings.Contains(said, text) {
			p.t.Errorf("the server said %q: %s", text, said)
		}
	}
	if log := read(p.t, p.server.log); strings.Contains(log, text) {
		p.t.Errorf("the server logged %q: %s", text, log)
	}
}

var age = regexp.MustCompile(`state [^·«]* old`)

func (p *player) show(what, current string, args []string) {
	switch what {
	case "hints": // [FIRST LAST], lines counted from one
		hints := p.Hints(current)
		if len(args) == 2 {
			first, _ := strconv.Atoi(args[0])
			last, _ := strconv.Atoi(args[1])
			hints = p.HintsIn(current, lsptest.Range{Start: lsptest.Position{Line: first - 1}, End: lsptest.Position{Line: last - 1}})
		}
		text, _ := p.Text(current)
		for _, h := range hints {
			before := text[:p.Offset(text, h.Position)]
			p.print("%2d %s  «%s»  %s %s", h.Position.Line+1, before[strings.LastIndex(before, "\n")+1:], h.Label, h.Data.Action, h.Data.Certainty)
		}
	case "hover": // TEXT
		p.print("%s", p.Hover(current, args[0]))
	case "lenses":
		for _, lens := range p.Lenses(current) {
			text := lens.Command.Title
			if lens.Command.Tooltip != "" {
				text += "  «" + lens.Command.Tooltip + "»"
			}
			p.print("%s", age.ReplaceAllString(text, "state $$AGE old"))
		}
	case "actions":
		for _, action := range p.Actions(current) {
			p.print("%s", action.Title)
		}
	case "plan":
		p.print("%s", p.PlanText(current))
	case "diagnostics":
		p.showDiagnostics()
	default:
		p.explain(what, current, args)
	}
}

func (p *player) showDiagnostics() {
	shown := p.Diagnostics()
	for _, uri := range slices.Sorted(maps.Keys(shown)) {
		name, ok := strings.CutPrefix(uri, lsptest.URI(p.dir)+"/")
		if !ok {
			p.t.Fatalf("%s is not spelled as the editor spells %s", uri, lsptest.URI(p.dir))
		}
		text, open := p.Text(p.path(name))
		if !open {
			text = strings.TrimPrefix(read(p.t, p.path(name)), "\uFEFF")
		}
		for _, d := range shown[uri] {
			p.print("%s:%d «%s» %s: %s", name, d.Range.Start.Line+1,
				strings.ReplaceAll(text[p.Offset(text, d.Range.Start):p.Offset(text, d.Range.End)], "\n", "⏎"),
				[]string{1: "error", "warning", "information"}[d.Severity], strings.ReplaceAll(d.Message, "\n", "\n    "))
		}
	}
}
