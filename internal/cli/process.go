package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"golang.org/x/term"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/sys/environ"
	"planls/internal/unit/kinds"
	"planls/internal/vfs"
	"planls/internal/view/render"
)

// A Process is the surroundings of one command.
type Process struct {
	// Dir is the working folder, and is absolute.
	Dir            string
	Env            environ.Env
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// open returns a project for one command. Running the command is consent to the programs that a plan needs.
func (p Process) open(opts project.Options) *project.Project {
	opts.Env = p.Env
	opts.Log = slog.New(slog.NewTextHandler(p.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	return project.New(opts)
}

// openWithBase is open, but refuses a base that is named or needed and cannot be had, rather than take another.
func (p Process) openWithBase(opts project.Options, dir string) (*project.Project, error) {
	opened := p.open(opts)
	if opts.Base == "" && !opts.Flags.AssumeApplied {
		return opened, nil
	}
	if err := opened.CheckBase(dir); err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

// path resolves a path that the user gave.
func (p Process) path(path string) string { return source.Resolve(p.Dir, path) }

// folder returns the folder that the operands name, which is by default the working one.
func (p Process) folder(operands []string) (string, error) {
	given := "."
	if len(operands) > 0 {
		given = operands[0]
	}
	switch info, err := os.Stat(p.path(given)); {
	case errors.Is(err, os.ErrNotExist):
		if kinds.Of(vfs.NewDisk(vfs.Options{}), p.path(given)) == nil { // a unit's folder may have yet to be generated
			return "", fmt.Errorf("there is no folder %s", given)
		}
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a folder", given)
	}
	return p.path(given), nil
}

// style returns the options for writing to w, which has colour only if it is a terminal.
func (p Process) style(w io.Writer, noColor bool) render.Options {
	wanted := !noColor && p.Env.Get("NO_COLOR") == "" && p.Env.Get("TERM") != "dumb"
	return render.Options{Color: wanted && isTerminal(w)}
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// read returns the content of a file that the user named, where "-" is standard input.
func (p Process) read(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(p.Stdin)
	}
	data, err := os.ReadFile(p.path(name))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", name, failure.Err)
	}
	return data, err
}

// progressLine returns what rewrites a line on a terminal, and what erases that. Elsewhere it shows nothing.
func (p Process) progressLine() (show func(activity string), erase func()) {
	if !isTerminal(p.Stderr) {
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
