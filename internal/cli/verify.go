package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"planls/internal/unit/verify"
	"planls/internal/view/render"
	"planls/internal/workspace"
)

// verify has the real CLI plan a folder. A CLI that makes no plan gives a result with only problems.
func (p Process) verify(ctx context.Context, folder *workspace.Folder) (*workspace.Verification, error) {
	opts := workspace.VerifyOptions{Confirm: p.confirm}
	if file, ok := p.Stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		shown := 0
		opts.Progress = func(activity string) {
			activity = render.Printable(activity)
			fmt.Fprintf(p.Stderr, "\r%-*s", shown, activity)
			shown = len(activity)
		}
		defer func() { fmt.Fprintf(p.Stderr, "\r%*s\r", shown, "") }()
	}
	result, err := folder.Verify(ctx, opts)
	if refusal, ok := errors.AsType[*verify.Refusal](err); ok {
		return &workspace.Verification{Problems: refusal.Problems, Summary: "Nothing was verified."}, nil
	}
	return result, err
}

// confirm takes only a line that says yes, so an input that is empty or closed says no.
func (p Process) confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(p.Stderr, "%s\nType yes to go on: ", render.Printable(question))
	defer fmt.Fprintln(p.Stderr)
	if p.Stdin == nil {
		return false
	}
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(p.Stdin).ReadString('\n')
		typed <- line
	}()
	select {
	case line := <-typed:
		return strings.TrimSpace(line) == "yes"
	case <-ctx.Done():
		return false
	}
}
