//go:build unix

package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"planls/internal/testing/lab"
)

// script runs some shell with planls, Terraform and the tools of a review on the PATH. It returns all that is printed.
func (s shell) script(text string, code int, env ...string) string {
	s.Helper()
	var path []string
	for _, program := range []string{lab.Planls(s), lab.Need(s, lab.PreCommit), lab.Need(s, lab.Terraform)} {
		path = append(path, filepath.Dir(program))
	}
	cmd := exec.CommandContext(s.Context(), "bash", "-eo", "pipefail", "-c", text)
	cmd.Dir = s.dir
	cmd.Env = append(append(s.env, "PATH="+strings.Join(path, ":")+":/usr/bin:/bin"), env...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != code {
		s.Fatalf("%s: want exit %d, got %v\n%s", text, code, err, output)
	}
	return string(output)
}

func readShipped(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", name))
	lab.Check(t, err)
	return string(text)
}

func TestPreCommitRunsTheHook(t *testing.T) {
	hooks := t.TempDir()
	lab.Check(t, lab.WriteFiles(hooks, map[string]string{".pre-commit-hooks.yaml": readShipped(t, ".pre-commit-hooks.yaml")}))
	lab.Commit(t, hooks)
	files := chain()
	files["apart/other.tf"] = ""
	revision := lab.Git(t, hooks, "rev-parse", "HEAD")
	files[".pre-commit-config.yaml"] = "repos:\n- repo: " + hooks + "\n  rev: " + revision + "\n  hooks: [{id: planls}]\n"
	s := newShell(t, files, "PRE_COMMIT_HOME="+t.TempDir())
	s.replace("web/main.tf", "data.terraform_remote_state.up.outputs.id", `"pending"`)
	lab.Commit(t, s.dir)
	s.script("git switch -qc work && git config user.name test && git config user.email test@example.com && pre-commit install", 0)

	for _, step := range []struct {
		edit string
		code int
		says string
	}{
		{`echo 'resource "terraform_data" "b" {}' >> web/main.tf; echo notes > "read me.md"`, 0, "Passed"},
		{"sed -i.old s/v1/v2/ net/main.tf; rm net/main.tf.old", 1, "replace: terraform_data.a (in app)"},
		{"git reset -q --hard; git rm -q apart/main.tf", 1, "destroy: terraform_data.a (in apart)"},
		{"echo more >> 'read me.md'", 1, "destroy: terraform_data.a (in apart)"},
	} {
		if printed := s.script(step.edit+"; git add -A; git commit -m work", step.code); !strings.Contains(printed, step.says) {
			t.Errorf("after %s, the hook does not say %q:\n%s", step.edit, step.says, printed)
		}
	}
}

func TestTheExampleWorkflow(t *testing.T) {
	text := readShipped(t, "examples/github-actions/planls.yml")
	files := chain()
	files[".github/workflows/planls.yml"], files[".gitignore"] = text, "*.tfstate\n.terraform\n"
	temp := t.TempDir()
	s := newShell(t, files, "BASE=main", "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+temp+"/output", "GITHUB_STEP_SUMMARY="+temp+"/summary")
	lab.Commit(t, s.dir)
	s.script("actionlint", 0)

	// The steps that need no GitHub run as they are written.
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	lab.Check(t, yaml.Unmarshal([]byte(text), &workflow))
	steps := map[string]string{}
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			steps[step.Name] = step.Run
		}
	}
	leaves := func(file, want string) {
		t.Helper()
		if got, _ := os.ReadFile(filepath.Join(temp, file)); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %q:\n%s", file, want, got)
		}
	}
	s.script(steps["List the affected units"], 0)
	leaves("output", "units=[]\n")

	lab.Git(t, s.dir, "switch", "-qc", "work")
	s.replace("app/main.tf", "data.terraform_remote_state.up.outputs.id", `"other"`)
	lab.Commit(t, s.dir)
	if printed := s.script(steps["Initialise the affected roots"], 0); strings.Count(printed, "successfully initialized") != 2 {
		t.Errorf("want two roots initialised:\n%s", printed)
	}
	s.script(steps["Plan"], 3)
	leaves("plan.md", "### 2 to replace")
	s.script(steps["Find the lines"], 0)
	leaves("plan.sarif", `"ruleId":"replace"`)
	s.script(steps["List the affected units"], 0)
	leaves("output", `units=[{"id":"app","dir":"app","environment":""},{"id":"web","dir":"web","environment":""}]`)
	s.script(steps["Plan the unit"], 3, "DIR=web", "ENVIRONMENT=")
	leaves("summary", "once app is applied")
}
