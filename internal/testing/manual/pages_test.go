// Package manual_test holds the README and the manual to the product: their commands run, their
// settings are read, and their links lead somewhere.
package manual_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"planls/internal/testing/lab"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// A page is a Markdown file, taken apart.
type page struct {
	path   string // absolute
	prose  string
	blocks []block
}

type block struct{ language, text string }

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func checkout(t *testing.T) string {
	dir, err := lab.Checkout()
	lab.Check(t, err)
	return dir
}

func read(t *testing.T, path string) page {
	text, err := os.ReadFile(path)
	lab.Check(t, err)
	p := page{path: path, prose: fence.ReplaceAllString(string(text), "")}
	for _, match := range fence.FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, block{match[1], match[2]})
	}
	return p
}

func pages(t *testing.T) (all []page) {
	top := checkout(t)
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/guides/*.md"} {
		names, err := fs.Glob(os.DirFS(top), pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no page matches %s (%v)", pattern, err)
		}
		for _, name := range names {
			all = append(all, read(t, filepath.Join(top, name)))
		}
	}
	return all
}

var (
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w\- ]`)
)

// anchors names the page's headings as GitHub does.
func (p page) anchors() (names []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	linked := map[string]bool{}
	for _, p := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			to, anchor := p.path, match[2]
			if match[1] != "" {
				to = filepath.Join(filepath.Dir(p.path), match[1])
			}
			if _, err := os.Stat(to); err != nil || anchor != "" && !slices.Contains(read(t, to).anchors(), anchor) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(p.path), match[0][1:])
			}
			linked[to] = linked[to] || filepath.Base(p.path) == "README.md"
		}
	}
	for _, p := range pages(t) {
		if name := filepath.Base(p.path); !linked[p.path] && name != "README.md" {
			t.Errorf("the README does not list %s", name)
		}
	}
}

var setting = regexp.MustCompile(`(?m)^(environment "|stand_in "|connect +=)`)

func TestExamplesOfSettingsAreValid(t *testing.T) {
	seen := 0
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			if b.language != "hcl" || !setting.MatchString(b.text) {
				continue
			}
			seen++
			dir := t.TempDir()
			lab.Check(t, lab.WriteFiles(dir, map[string]string{target.SettingsFile: b.text}))
			for _, problem := range target.Resolve(vfs.NewDisk(vfs.Options{}), dir, []string{dir}, nil, target.Choices{}).Problems {
				if problem.Range.File != nil {
					t.Errorf("%s: %s: %s\n%s", filepath.Base(p.path), problem.Summary, problem.Detail, b.text)
				}
			}
		}
	}
	if seen == 0 {
		t.Error("no page has an example of settings")
	}
}

func TestEveryCommandAndFlagIsListed(t *testing.T) {
	text := read(t, filepath.Join(checkout(t), "docs", "cli.md")).prose
	env := lab.Env(t, "PATH="+filepath.Dir(lab.Planls(t)))
	commands := regexp.MustCompile(`(?m)^  ([a-z]+) `).FindAllStringSubmatch(shell(t, t.TempDir(), env, "planls -h"), -1)
	if len(commands) == 0 {
		t.Fatal("the help lists no command")
	}
	for _, command := range commands {
		if !strings.Contains(text, "`planls "+command[1]) {
			t.Errorf("cli.md lacks the command %s", command[1])
		}
		for _, flag := range regexp.MustCompile(`(?m)^  (-[\w-]+)`).FindAllStringSubmatch(shell(t, t.TempDir(), env, "planls "+command[1]+" -h"), -1) {
			if !regexp.MustCompile(`\W` + flag[1] + `[^\w-]`).MatchString(text) {
				t.Errorf("cli.md lacks %s of %s", flag[1], command[1])
			}
		}
	}
}
