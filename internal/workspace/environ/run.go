package environ

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Failure is the error of a program that ran and did not succeed.
type Failure struct {
	Stderr string
	Err    error
}

// Error returns what the program said, or else how it ended.
func (f *Failure) Error() string {
	if text := strings.TrimSpace(f.Stderr); text != "" {
		return text
	}
	return f.Err.Error()
}

// Run runs a program in dir and returns its standard output. The program has no input and no
// terminal, so it cannot prompt. It ends, with its children, when ctx does.
func (e Env) Run(ctx context.Context, dir, program string, args ...string) (string, error) {
	switch {
	case filepath.IsAbs(program):
	case filepath.Base(program) != program:
		program = filepath.Join(dir, program)
	default:
		var err error
		if program, err = e.LookPath(program); err != nil {
			return "", err
		}
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, e.With(map[string]string{"PWD": dir})
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// An agent that a login helper leaves running keeps the pipes open.
	cmd.WaitDelay = time.Second
	detach(cmd)
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", &Failure{stderr.String(), err}
	}
	return stdout.String(), nil
}
