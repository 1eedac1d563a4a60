package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"planls/internal/project"
	"planls/internal/unit"
	"planls/internal/unit/verify"
	"planls/internal/view/render"
)

// verify has the real CLI plan a unit. A CLI that makes no plan gives an outcome with only problems.
func (p Process) verify(ctx context.Context, member *project.Member, snapshot *project.Snapshot) (*unit.Outcome, error) {
	task, err := snapshot.Details.Task(unit.CommandVerify)
	if err != nil {
		return nil, err
	}
	dialog := unit.Dialog{Confirm: p.confirm}
	var done func()
	dialog.Progress, done = p.progressLine()
	defer done()
	outcome, err := member.Run(ctx, task, dialog)
	if refusal, ok := errors.AsType[*verify.Refusal](err); ok {
		return &unit.Outcome{Problems: refusal.Problems, Summary: "Nothing was verified."}, nil
	}
	return outcome, err
}

// progressLine returns what rewrites a line on a terminal, and what erases that. Elsewhere it shows nothing.
func (p Process) progressLine() (show func(activity string), erase func()) {
	if file, ok := p.Stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func(string) {}, func() {}
	}
	shown := 0
	show = func(activity string) {
		activity = render.Printable(activity)
		fmt.Fprintf(p.Stderr, "\r%-*s", shown, activity)
		shown = len(activity)
	}
	return show, func() { fmt.Fprintf(p.Stderr, "\r%*s\r", shown, "") }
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
