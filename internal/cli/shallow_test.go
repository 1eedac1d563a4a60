package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"planls/internal/testing/lab"
)

// origin returns a repository whose branch work replaces an object, while main has moved on. Its URL allows a shallow clone.
func origin(t *testing.T) (s shell, url string) {
	s = newShell(t, map[string]string{
		"main.tf": `resource "terraform_data" "a" { triggers_replace = "v1" }`, "terraform.tfstate": stored("v1", ""),
	})
	lab.Commit(t, s.dir)
	lab.Git(t, s.dir, "switch", "-qc", "work")
	s.replace("main.tf", "v1", "v2")
	lab.Commit(t, s.dir)
	lab.Git(t, s.dir, "update-ref", "refs/pull/1/head", "HEAD")
	lab.Git(t, s.dir, "switch", "-q", "main")
	lab.Git(t, s.dir, "commit", "-q", "--allow-empty", "-m", "later")
	return s, "file://" + filepath.ToSlash(s.dir)
}

var advice = regexp.MustCompile("run `git (fetch [^`]*)`")

func TestACloneThatLacksTheBaseSaysWhatToFetch(t *testing.T) {
	s, url := origin(t)
	for name, commands := range map[string][]string{
		"one branch":      {"clone -q --depth=1 --branch=work URL ."},
		"every branch":    {"clone -q --depth=1 --no-single-branch --branch=work URL ."},
		"one deep branch": {"clone -q --single-branch --branch=work URL ."},
		"another remote":  {"clone -q --depth=1 --branch=work --origin=upstream URL ."},
		"a pull request": {
			"init -q", "remote add origin URL", "fetch -q --depth=1 origin +refs/pull/1/head:refs/remotes/pull/1", "checkout -q pull/1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			clone := shell{t, t.TempDir(), s.env}
			for _, command := range commands {
				lab.Git(t, clone.dir, strings.Fields(strings.Replace(command, "URL", url, 1))...)
			}
			base := " -base=" + lab.Git(t, clone.dir, "remote") + "/main"
			gates := []string{"plan -fail-on=replace -affected", "plan -fail-on=replace -affected" + base, "plan -fail-on=replace" + base}
			var fetch []string
			for _, line := range append(gates, "units -affected", "plan -affected main.tf") {
				code, stdout, stderr := clone.run(t.Context(), line)
				if fetch = advice.FindStringSubmatch(stderr); code != 1 || stdout != "" || fetch == nil {
					t.Fatalf("planls %s: exit %d\n%s%s", line, code, stdout, stderr)
				}
			}
			clone.want("plan -fail-on=replace", 3, "1 to destroy", "replace: terraform_data.a")

			words, err := shellquote.Split(fetch[1])
			lab.Check(t, err)
			lab.Git(t, clone.dir, words...)
			if name == "another remote" { // only origin's branches are taken for the default
				clone.want(gates[0], 1, "", "-base")
				gates = gates[1:]
			}
			for _, line := range gates {
				clone.want(line, 3, "1 to destroy", "replace: terraform_data.a")
			}
		})
	}
}

func TestHEADIsNeverTheBaseInSilence(t *testing.T) {
	s, _ := origin(t)
	s.want("plan -affected -fail-on=replace", 0, "No units", "Warning: The base is HEAD")
	s.want("plan -affected -fail-on=replace -base=HEAD", 0, "No units", "")

	lab.Git(t, s.dir, "switch", "-q", "work")
	lab.Git(t, s.dir, "branch", "-m", "main", "trunk")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"notes.md": ""}))
	s.want("plan -affected -fail-on=replace", 0, "No units", "Warning: The base is HEAD")
	s.want("plan -affected -fail-on=replace -base=trunk", 3, "1 to destroy", "replace: terraform_data.a")
}
