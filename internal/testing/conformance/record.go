package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/testing/lab"
)

// An Init is a way to initialise the folders of a recording.
type Init int

const (
	// RealInit runs `init`, as a case about an error that `init` reports needs.
	RealInit Init = iota
	// QuickInit uses lab.QuickInit.
	QuickInit
)

// The CLIs are short-lived, and spend much of their time on plugin certificates and on garbage
// collection. Neither changes an answer.
var frugal = []string{"TF_DISABLE_PLUGIN_TLS=1", "GOGC=400"}

var (
	usesAWS = regexp.MustCompile(`(?m)^\s*(provider "aws"|(resource|data) "aws_)`)
	// moto's user id looks like an access key to secret scanners.
	motoUser = regexp.MustCompile(`"user_id":"AKIA\w+"`)
)

// Record applies before/ and plans after/ with the real CLI, and stores its answer in the case.
// A case that uses AWS gets a mock of its own.
func (c *Case) Record(ctx context.Context, how Init) error {
	r := recorder{Case: c, how: how, shell: lab.Shell{Dialect: c.dialect, Env: frugal}}
	if c.UsesAWS() {
		env, stop, err := lab.StartMoto()
		if err != nil {
			return err
		}
		defer stop()
		r.shell.Env = slices.Concat(frugal, env)
	}
	answer := map[string]string{}
	if state, ok := c.file(givenState); ok {
		answer[wantState] = state
	}
	if len(lab.FilesBelow(c.archive, "before")) > 0 {
		if err := r.run(ctx, r.apply, answer); err != nil {
			return err
		}
	}
	if err := r.run(ctx, r.plan, answer); err != nil {
		return err
	}
	c.setAnswer(answer)
	return nil
}

type recorder struct {
	*Case
	how   Init
	shell lab.Shell
}

// run lets a step add to the answer from a folder of its own.
func (r recorder) run(ctx context.Context, step func(context.Context, lab.Shell, map[string]string) error, answer map[string]string) error {
	return inScratch(func(dir string) error {
		r.shell.Dir = dir
		if err := step(ctx, r.shell, answer); err != nil {
			return err
		}
		for name, text := range answer {
			if strings.Contains(text, dir) {
				return fmt.Errorf("%s holds the scratch folder's path, so it cannot be compared elsewhere", name)
			}
		}
		return ctx.Err()
	})
}

func (r recorder) apply(ctx context.Context, shell lab.Shell, answer map[string]string) error {
	if err := lab.WriteFiles(shell.Dir, lab.FilesBelow(r.archive, "both", "before")); err != nil {
		return err
	}
	if err := initialise(ctx, shell, r.how); err != nil {
		return err
	}
	_, failure := shell.Run(ctx, slices.Concat([]string{"apply", "-auto-approve", "-no-color"}, r.beforeArgs)...)
	if failure != nil && (!r.applyFails || !exited(failure)) {
		return failure
	}
	for _, command := range r.setup {
		if _, err := shell.Run(ctx, command...); err != nil {
			return errors.Join(failure, err)
		}
	}
	state, err := os.ReadFile(filepath.Join(shell.Dir, "terraform.tfstate"))
	if err != nil {
		return errors.Join(failure, err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, state); err != nil {
		return errors.Join(failure, fmt.Errorf("the state: %w", err))
	}
	answer[wantState] = motoUser.ReplaceAllString(compact.String(), `"user_id":"example-user"`) + "\n"
	return nil
}

func (r recorder) plan(ctx context.Context, shell lab.Shell, answer map[string]string) error {
	if err := r.writeAfter(shell.Dir, answer[wantState]); err != nil {
		return err
	}
	shell.Env = slices.Concat(shell.Env, r.env)
	// A case may be about an error that init reports too.
	if err := initialise(ctx, shell, r.how); err != nil && !exited(err) {
		return err
	}
	plan := slices.Concat([]string{"plan", "-refresh=false", "-lock=false", "-no-color", "-out=saved"}, r.args)
	printed, failure := shell.Run(ctx, plan...)
	if failure != nil {
		events, _ := shell.Run(ctx, append(plan, "-json")...)
		problems := problemsOf(events)
		if len(problems) == 0 {
			return failure
		}
		text, err := json.MarshalIndent(problems, "", " ")
		answer[wantErrors] = string(text) + "\n"
		return err
	}
	planJSON, err := shell.Run(ctx, "show", "-json", "saved")
	if err != nil {
		return err
	}
	found, err := changesOf(planJSON)
	answer[wantChanges], answer[wantText] = found.record(), body(printed)
	return err
}

func initialise(ctx context.Context, shell lab.Shell, how Init) error {
	if how == QuickInit {
		if err := lab.QuickInit(shell.Dialect, shell.Dir); !errors.Is(err, lab.ErrNeedsInit) {
			return err
		}
	}
	_, err := shell.Run(ctx, "init", "-no-color")
	return err
}

// exited tells a CLI that ran and said no from one that could not be run.
func exited(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Exited() && !errors.Is(err, lab.ErrMissing)
}
