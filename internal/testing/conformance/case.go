// Package conformance holds planls to answers recorded from the real CLIs.
//
// A case is a txtar archive: a configuration before and after an edit, the state that the CLI left
// after applying the first, and its plan for the second. Only Record writes the files under want/,
// and it never runs planls. Never edit those files.
//
// The CLI applies before/, and runs `plan -refresh=false` on after/. Files under both/ go to both sides, and
// given/state.json is a state to use in place of before/. A case that uses AWS is recorded against a moto of
// its own. The description may have these lines, whose values are quoted as in a shell:
//
//	cli: tofu           use OpenTofu
//	release: 1.5.7      use that release; unless it is the pinned one, the printed plan is not compared
//	args: FLAGS         for the plan
//	env: NAME=value     for the plan
//	before-args: FLAGS  for the apply
//	setup: taint a.b    a subcommand to run after the apply
//	apply-fails: yes    keep the state even if the apply fails
//
// Each address's actions, reason, previous address, replace paths and values must be equal, and so must the printed
// plan from its first resource to its last output. Where the CLI fails, planls must exit 1 and name the file and
// line of each error. It may report more.
package conformance

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/moby/sys/atomicwriter"
	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

const (
	givenState  = "given/state.json"
	wantState   = "want/state.json"
	wantChanges = "want/changes.json"
	wantText    = "want/plan.txt"
	wantErrors  = "want/errors.json"
)

// A Case is one archive, with the settings from its header.
type Case struct {
	archive    *txtar.Archive
	dialect    dialect.Dialect
	args       []string
	beforeArgs []string
	env        []string
	setup      [][]string
	applyFails bool
}

// Parse reads a case.
func Parse(data []byte) (*Case, error) {
	c := &Case{archive: txtar.Parse(data)}
	var release *dialect.Release
	for line := range strings.Lines(string(c.archive.Comment)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		words, err := shellquote.Split(value)
		switch name {
		case "cli":
			c.dialect, err = dialect.Parse(value)
		case "release":
			r, ok := dialect.ParseRelease(value)
			if !ok {
				return nil, fmt.Errorf("the release line: %q is no release", value)
			}
			release = &r
		case "args":
			c.args = append(c.args, words...)
		case "before-args":
			c.beforeArgs = append(c.beforeArgs, words...)
		case "env":
			c.env = append(c.env, words...)
		case "setup":
			c.setup = append(c.setup, words)
		case "apply-fails":
			c.applyFails = true
		default:
			continue // prose
		}
		if err != nil {
			return nil, fmt.Errorf("the %s line: %w", name, err)
		}
	}
	if release != nil {
		c.dialect = c.dialect.At(*release)
	}
	return c, nil
}

// Dialect returns the CLI and the release that answer the case.
func (c *Case) Dialect() dialect.Dialect { return c.dialect }

var releaseLine = regexp.MustCompile(`(?m)^release: .*\n`)

// At returns the same case for another release of its CLI, with no answer yet.
func (c *Case) At(r dialect.Release) *Case {
	other := *c
	other.dialect = c.dialect.At(r)
	header := fmt.Appendf(releaseLine.ReplaceAll(c.archive.Comment, nil), "release: %s\n", r)
	other.archive = &txtar.Archive{Comment: header, Files: slices.Clone(c.archive.Files)}
	other.setAnswer(nil)
	return &other
}

// Load reads a case from a file.
func Load(path string) (*Case, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Save writes the case to a file, in one step.
func (c *Case) Save(path string) error {
	return atomicwriter.WriteFile(path, txtar.Format(c.archive), 0o644)
}

// Find lists the cases in and below a folder. A file stands for itself.
func Find(root string) (paths []string, err error) {
	err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".txtar" {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// Fails reports whether the recorded answer is a failure.
func (c *Case) Fails() bool {
	_, ok := c.file(wantErrors)
	return ok
}

// Summary gives the recorded answer in one line.
func (c *Case) Summary() string {
	if text, ok := c.file(wantErrors); ok {
		return "errors " + strings.Join(strings.Fields(text), " ")
	}
	text, _ := c.file(wantText)
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "Plan: ") {
			return strings.TrimSpace(line)
		}
	}
	return "no resource changes"
}

func (c *Case) file(name string) (text string, ok bool) {
	for _, f := range c.archive.Files {
		if f.Name == name {
			return string(f.Data), true
		}
	}
	return "", false
}

// writeAfter lays out the edited configuration beside a state, which may be empty.
func (c *Case) writeAfter(dir, state string) error {
	files := lab.FilesBelow(c.archive, "both", "after")
	if state != "" {
		files["terraform.tfstate"] = state
	}
	if c.dialect.Confirmed() { // planls gets no CLI to ask
		files["."+strings.ToLower(c.dialect.String())+"-version"] = c.dialect.Version() + "\n"
	}
	return lab.WriteFiles(dir, files)
}

// setAnswer replaces everything under want/.
func (c *Case) setAnswer(answer map[string]string) {
	c.archive.Files = slices.DeleteFunc(c.archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
	order := []string{wantState, wantErrors, wantChanges, wantText}
	byOrder := func(a, b string) int { return cmp.Compare(slices.Index(order, a), slices.Index(order, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(answer), byOrder) {
		c.archive.Files = append(c.archive.Files, txtar.File{Name: name, Data: []byte(answer[name])})
	}
}

// inScratch runs work in a new folder, which it then removes.
func inScratch(work func(dir string) error) error {
	parent, err := os.MkdirTemp("", "planls-case")
	if err != nil {
		return err
	}
	defer os.RemoveAll(parent)
	dir := filepath.Join(parent, "root") // a constant, for configurations that use the folder's name
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return work(dir)
}
