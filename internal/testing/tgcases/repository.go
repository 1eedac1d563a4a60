package tgcases

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// A Repository is a git repository in which the real Terragrunt can be run, offline.
type Repository struct {
	Dir     string
	Dialect dialect.Dialect
	// Env is added to that of the lab.
	Env []string
}

// Commit replaces all tracked files with some others, and tags the commit.
func (r Repository) Commit(ctx context.Context, tag string, files map[string]string) error {
	env, err := lab.Offline("GIT_CONFIG_NOSYSTEM=1")
	git := func(args ...string) {
		if err == nil {
			identity := []string{"-c", "user.name=case", "-c", "user.email=case@example.com"}
			_, _, err = run(ctx, r.Dir, env, "git", append(identity, args...)...)
		}
	}
	git("init", "-b", "main")
	git("rm", "-r", "--ignore-unmatch", ".")
	if err == nil {
		err = lab.WriteFiles(r.Dir, files)
	}
	git("add", "--all", "--force")
	git("commit", "--allow-empty", "-m", tag)
	git("tag", tag)
	return err
}

// Environment returns that in which Terragrunt runs. It and both CLIs are on its PATH.
func (r Repository) Environment() ([]string, error) {
	terragrunt, err := lab.Terragrunt.Path()
	if err != nil {
		return nil, err
	}
	cli, err := lab.CLI(r.Dialect).Path()
	if err != nil {
		return nil, err
	}
	return lab.OfflineWithCLIs(slices.Concat([]string{
		"PATH=" + filepath.Dir(cli) + ":" + filepath.Dir(terragrunt) + ":/usr/bin:/bin",
		"TG_TF_PATH=" + r.Dialect.Command(), "TG_NON_INTERACTIVE=true", "TG_NO_COLOR=true", "TG_PARALLELISM=1",
	}, r.Env)...)
}

// Terragrunt runs it in a folder of the repository. The error of a run that fails quotes what it said.
func (r Repository) Terragrunt(ctx context.Context, dir string, args ...string) (stdout, stderr string, err error) {
	env, err := r.Environment()
	if err != nil {
		return "", "", err
	}
	terragrunt, _ := lab.Terragrunt.Path() // Environment has found it
	return run(ctx, filepath.Join(r.Dir, dir), env, terragrunt, args...)
}

// Plan has Terragrunt plan a unit without a refresh, and returns what `show` prints with -json and without.
func (r Repository) Plan(ctx context.Context, unit string) (planJSON, printed string, err error) {
	saved := filepath.Join(r.Dir, ".git", "recorded.tfplan")
	events, log, err := r.Terragrunt(ctx, unit, "run", "--log-format=json", "--tf-forward-stdout", "--",
		"plan", "-refresh=false", "-lock=false", "-json", "-out="+saved)
	if err != nil {
		return "", "", &Failure{Events: events, Log: log, err: err}
	}
	if planJSON, _, err = r.Terragrunt(ctx, unit, "run", "--tf-forward-stdout", "--", "show", "-json", saved); err != nil {
		return "", "", err
	}
	printed, _, err = r.Terragrunt(ctx, unit, "run", "--tf-forward-stdout", "--", "show", "-no-color", saved)
	return planJSON, printed, err
}

// A Failure is the error of a plan that Terragrunt did not make.
type Failure struct {
	// Events are those of the CLI, and Log is Terragrunt's own. Both are lines of JSON.
	Events, Log string
	err         error
}

func (f *Failure) Error() string { return f.err.Error() }

func (f *Failure) Unwrap() error { return f.err }

func run(ctx context.Context, dir string, env []string, program string, args ...string) (stdout, stderr string, err error) {
	var out, said strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &out, &said
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, &said)
	}
	return out.String(), said.String(), err
}
