package environ

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"planls/internal/sys/scratch"
	"planls/internal/sys/tether"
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
// terminal, so it cannot prompt. It ends, with its children, when ctx or this process does.
func (e Env) Run(ctx context.Context, dir, program string, args ...string) (string, error) {
	cmd, err := e.command(ctx, dir, program, args)
	if err != nil {
		return "", err
	}
	var stdout strings.Builder
	if err := finish(ctx, cmd, &stdout); err != nil {
		return "", err
	}
	return stdout.String(), nil
}

// grace is how long an interrupted program has to clear up.
const grace = 5 * time.Second

// Stream is like Run, for a program that takes long: its output goes to stdout as it comes, and when
// ctx ends it is interrupted, and killed only if that does not end it.
func (e Env) Stream(ctx context.Context, stdout io.Writer, dir, program string, args ...string) error {
	cmd, err := e.command(ctx, dir, program, args)
	if err != nil {
		return err
	}
	kill := interruptFirst(cmd)
	cmd.WaitDelay = grace
	if err = finish(ctx, cmd, stdout); ctx.Err() != nil && cmd.Process != nil {
		kill()
	}
	return err
}

func (e Env) command(ctx context.Context, dir, program string, args []string) (*exec.Cmd, error) {
	switch {
	case filepath.IsAbs(program):
	case filepath.Base(program) != program:
		program = filepath.Join(dir, program)
	default:
		var err error
		if program, err = e.LookPath(program); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, e.With(map[string]string{"PWD": dir})
	// An agent that a login helper leaves running keeps the pipes open.
	cmd.WaitDelay = time.Second
	detach(cmd)
	return cmd, nil
}

func finish(ctx context.Context, cmd *exec.Cmd, stdout io.Writer) error {
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	err := cmd.Start()
	if err == nil {
		release := tether.Tie(cmd.Process)
		err = cmd.Wait()
		release()
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return &Failure{stderr.String(), err}
	}
	return nil
}

// PrivateFolder makes a temporary folder for secrets, which goes even if this process is killed. The
// caller removes it.
func (e Env) PrivateFolder(purpose string) (*scratch.Folder, error) {
	parent := e.Get("TMPDIR")
	if !filepath.IsAbs(parent) {
		parent = ""
	}
	return scratch.NewSecret(parent, purpose)
}

// Converse starts a program that answers requests for as long as its input is open. It ends when ctx
// or this process does, and wait returns once it has.
func (e Env) Converse(ctx context.Context, dir, program string, args ...string) (in io.Writer, out io.Reader, wait func(), err error) {
	cmd, err := e.command(ctx, dir, program, args)
	if err != nil {
		return nil, nil, nil, err
	}
	if in, err = cmd.StdinPipe(); err != nil {
		return nil, nil, nil, err
	}
	if out, err = cmd.StdoutPipe(); err != nil {
		return nil, nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, nil, err
	}
	release := tether.Tie(cmd.Process)
	return in, out, func() {
		_ = cmd.Wait() // it ends by being killed
		release()
	}, nil
}
