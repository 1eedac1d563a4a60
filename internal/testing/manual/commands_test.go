package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// elsewhere lists the commands of installation, which tests with more time to spend run.
var elsewhere = []string{
	"micromamba create", "GOBIN=/tmp/pulumi", // for TestRealPulumi
	"go install ./cmd/planls",                        // tools/release
	"cd editors/vscode", "npm ci && npm run package", // editors/vscode
	"code --install-extension",
}

// A command is one line of an sh block, or one after "$ " in a console block with what it prints.
type command struct{ line, prints string }

func (p page) commands() (all []command) {
	for _, b := range p.blocks {
		for line := range strings.Lines(b.text) {
			typed, prompted := strings.CutPrefix(line, "$ ")
			switch {
			case b.language == "sh" || b.language == "console" && prompted:
				all = append(all, command{line: strings.TrimSpace(typed)})
			case b.language == "console":
				all[len(all)-1].prints += line
			}
		}
	}
	return all
}

// TestCommands runs each page's commands in order, in a reader's folder. Those that run the project's
// own tests and tools would take hours, so they are only checked for names and flags that exist.
func TestCommands(t *testing.T) {
	for _, p := range pages(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			var dir string
			var env []string
			for _, c := range p.commands() {
				line := strings.Replace(c.line, "go run ./cmd/planls", "planls", 1)
				switch {
				case slices.ContainsFunc(elsewhere, func(start string) bool { return strings.HasPrefix(line, start) }):
					continue
				case strings.HasPrefix(line, "go "):
					checkNames(t, line)
					continue
				case dir == "":
					dir, env = readersFolder(t, filepath.Base(p.path))
				}
				got := shell(t, dir, env, line)
				want := strings.ReplaceAll(regexp.QuoteMeta(c.prints), `\.\.\.`+"\n", `(?s:.*)`)
				if c.prints != "" && !regexp.MustCompile(`\A`+want+`\z`).MatchString(got) {
					t.Errorf("%s prints:\n%s\nbut the page has:\n%s", line, got, c.prints)
				}
			}
		})
	}
}

// shell returns all that a command line prints. Exit status 2 stands for changes.
func shell(t *testing.T, dir string, env []string, line string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", line)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	if err != nil && (cmd.ProcessState.ExitCode() != 2 || !strings.Contains(line, "-detailed-exitcode")) {
		t.Errorf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// readersFolder returns an applied and then edited root, with the examples and the files that the
// manual's commands name, and an environment whose home holds it.
func readersFolder(t *testing.T, page string) (dir string, env []string) {
	home := t.TempDir()
	dir = filepath.Join(home, "src", "infra")
	path := []string{filepath.Dir(lab.Planls(t)), "/usr/bin", "/bin"}
	if page == "review.md" || page == "many-roots.md" {
		lab.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout(t), "examples", "repository"))))
	} else {
		lab.Check(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(checkout(t), "examples"))))
	}
	if slices.Contains([]string{"review.md", "many-roots.md", "modules.md"}, page) { // these start from a commit
		lab.Commit(t, dir)
		return dir, lab.Env(t, "HOME="+home, "PATH="+strings.Join(path, ":"))
	}
	if page == "pulumi.md" {
		recorded := filepath.Join(checkout(t), "internal", "ingest", "pulumiplan", "testdata", "javascript")
		lab.Check(t, os.CopyFS(dir, os.DirFS(recorded)))
		lab.Check(t, os.WriteFile(filepath.Join(home, "pulumi"), []byte("#!/bin/sh\ncat preview.json\n"), 0o755))
		path = append(path, home)
	}
	if slices.Contains([]string{"README.md", "first-plan.md", "stacks.md", "terragrunt.md", "pulumi.md"}, page) { // these promise to need no Terraform
		return dir, lab.Env(t, "HOME="+home, "PATH="+strings.Join(path, ":"))
	}
	path = append(path, filepath.Dir(lab.Need(t, lab.Terraform)))
	env = lab.EnvWithCLIs(t, "HOME="+home, "PATH="+strings.Join(path, ":"))

	source := "testdata/reader.txtar"
	if page == "why.md" {
		source = filepath.Join(checkout(t), "testdata", "conformance", "aws", "vpc-cidr-cascade.txtar")
	}
	archive, err := txtar.ParseFile(source)
	lab.Check(t, err)
	sides := map[string]map[string]string{"both": {}, "before": {}, "after": {}, "want": {}}
	for _, f := range archive.Files {
		side, name, _ := strings.Cut(f.Name, "/")
		sides[side][name] = string(f.Data)
	}
	lab.Check(t, lab.WriteFiles(dir, sides["both"]))
	lab.Check(t, lab.WriteFiles(dir, sides["before"]))
	lab.Check(t, lab.QuickInit(dialect.Terraform, dir))
	shell(t, dir, env, "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm Before")
	if state, recorded := sides["want"]["state.json"]; recorded {
		sides["after"]["terraform.tfstate"] = state
		lab.Check(t, lab.WriteFiles(dir, sides["after"]))
		return dir, env
	}
	shell(t, dir, env, "terraform apply -auto-approve && cp terraform.tfstate before.tfstate")
	lab.Check(t, lab.WriteFiles(dir, sides["after"]))
	shell(t, dir, env, "terraform plan -out=tfplan && terraform show -json tfplan > plan.json && terraform apply -state-out=after.tfstate -auto-approve")
	return dir, env
}

var (
	goFlags  = []string{"-run", "-bench", "-fuzz", "-list", "-v", "-timeout", "-benchtime", "-fuzztime", "-fuzzminimizetime", "-count"}
	testName = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Fuzz)\w+)\(`)
)

// checkNames checks a go command's package, its flags, and the tests that it selects.
func checkNames(t *testing.T, line string) {
	t.Helper()
	line, _, _ = strings.Cut(line, " #")
	words, err := shellquote.Split(line)
	lab.Check(t, err)
	var code strings.Builder
	for _, word := range words {
		folder, below := strings.CutSuffix(word, "/...")
		if !strings.HasPrefix(word, "./") {
			continue
		} else if below {
			folder += "/*"
		}
		paths, _ := filepath.Glob(filepath.Join(checkout(t), folder, "*.go"))
		if len(paths) == 0 {
			t.Errorf("%s: there is no package %s", line, word)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			lab.Check(t, err)
			code.Write(text)
		}
	}
	for i, word := range words {
		name, _, _ := strings.Cut(word, "=")
		switch {
		case slices.Contains(goFlags[:4], name) && words[i+1] != "^$":
			selected, _, _ := strings.Cut(words[i+1], "/")
			if !slices.ContainsFunc(testName.FindAllStringSubmatch(code.String(), -1), func(test []string) bool {
				return regexp.MustCompile(selected).MatchString(test[1])
			}) {
				t.Errorf("%s: no test matches %s", line, selected)
			}
		case strings.HasPrefix(name, "-") && !slices.Contains(goFlags, name) && !strings.Contains(code.String(), `"`+name[1:]+`", `):
			t.Errorf("%s: there is no flag %s", line, name)
		}
	}
}
