// Package verify has the user's own CLI make a real plan, and holds live plans to what it found.
//
// The CLI takes no lock and applies nothing. Its plan file stays in a private folder, which is gone
// when Run returns. What was learnt is kept in memory only.
package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
)

// A Request says which plan the CLI is to make.
type Request struct {
	Target *target.Target
	// Flags are more flags for `plan`, such as -target.
	Flags []string
	// Own is planls's plan of the same files. It places the CLI's messages, and masks them.
	Own *plan.Plan
	// Progress, if set, is told how many objects have been refreshed or read so far.
	Progress func(done int)
}

// An Output is what the CLI said.
type Output struct {
	// JSON is the plan, as `show -json` prints it.
	JSON     []byte
	Warnings []source.Problem
}

// A Refusal is the error of a CLI that ran and made no plan.
type Refusal struct {
	Dialect dialect.Dialect
	// Problems holds at least one error.
	Problems []source.Problem
}

func (r *Refusal) Error() string {
	text := r.Dialect.String() + " could not make a plan:"
	for _, p := range r.Problems {
		if p.Severity == source.Error {
			text += "\n" + strings.TrimSpace(p.Summary+"\n"+p.Detail)
		}
	}
	return text
}

// Check returns an error if the CLI, run in the root, would plan against another state than the
// target's, or would create something in order to plan.
func Check(disk source.FS, t *target.Target) error {
	cli := t.Dialect.Command()
	declared := backend.ReadDeclared(disk, t.Dir, t.Dialect).Type
	switch {
	case t.Driver != nil && t.Driver.Unverifiable != "":
		return errors.New(t.Driver.Unverifiable)
	case t.Driver != nil: // it runs init by itself, and no plan is verified whose state could not be read
	case t.StateNamed && declared != "" && declared != "local":
		return fmt.Errorf("%s cannot plan against a state file in a folder that declares the %s backend", cli, declared)
	case !t.StateNamed && declared != "" && !t.Backend.Initialised:
		return fmt.Errorf("the folder is not initialised for this target (%s): run `%s init` with its backend settings", t, cli)
	case t.StatePath != "" && t.Workspace != backend.DefaultWorkspace:
		if _, err := disk.Stat(filepath.Dir(t.Backend.LocalPath(t.Dir, t.Workspace))); err != nil {
			return fmt.Errorf("there is no workspace %q, and %s would create it", t.Workspace, cli)
		}
	}
	return nil
}

// Run has the CLI plan the saved files, with a refresh. When ctx ends, the CLI is interrupted.
func Run(ctx context.Context, r Request) (*Output, error) {
	t := r.Target
	private, err := t.Env.PrivateFolder("verify-")
	if err != nil {
		return nil, err
	}
	defer private.Remove()
	file := filepath.Join(private.Path, "plan")

	var vars []string
	for _, v := range t.Vars {
		if v.File != "" {
			vars = append(vars, "-var-file="+v.File)
		} else {
			vars = append(vars, "-var="+v.Name+"="+v.Value)
		}
	}
	args := slices.Concat([]string{"plan", "-lock=false", "-input=false", "-json", "-out=" + file}, vars, r.Flags)
	if t.StateNamed {
		args = append(args, "-state="+t.StatePath)
	}
	env := backend.CLIEnv(t.Env, t.Workspace)
	command := t.PlanCommand()
	log := &log{Request: r}
	err = env.Stream(ctx, log, t.Dir, command[0], slices.Concat(command[1:], args)...)
	if failure, ok := errors.AsType[*environ.Failure](err); ok {
		return nil, log.refusal(failure)
	} else if err != nil {
		return nil, err
	}

	args = []string{"show", "-json"}
	if t.Encryption != nil { // the key to the plan file may come from a variable
		args = append(args, vars...)
	}
	out, err := env.Run(ctx, t.Dir, command[0], slices.Concat(command[1:], args, []string{file})...)
	if failure, ok := errors.AsType[*environ.Failure](err); ok {
		return nil, fmt.Errorf("%s could not show the plan that it made: %s", t.Dialect, r.mask(failure.Error()))
	} else if err != nil {
		return nil, err
	}
	shown, err := PlanIn(out, t.Dialect)
	if err != nil {
		return nil, err
	}
	return &Output{shown, log.problems}, nil
}

// PlanIn returns the plan in the output of `show -json`, to which a wrapper may have added lines.
func PlanIn(output string, d dialect.Dialect) ([]byte, error) {
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, `{"format_version"`) {
			return []byte(line), nil
		}
	}
	return nil, fmt.Errorf("`%s show -json` printed no plan", d.Command())
}

func (r Request) mask(text string) string {
	return r.Own.Secrets.Mask(backend.Discreet(text, r.Target.Backend.Settings, r.Target.Env))
}

// A log reads what `plan -json` prints, a line at a time.
type log struct {
	Request
	partial  []byte
	done     int
	problems []source.Problem
}

type event struct {
	Type       string
	Diagnostic struct {
		Severity, Summary, Detail, Address string
		Range                              struct {
			Filename   string
			Start, End struct{ Byte int }
		}
	}
}

func (l *log) Write(data []byte) (int, error) {
	l.partial = append(l.partial, data...)
	for {
		line, rest, whole := bytes.Cut(l.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		var e event
		l.partial = rest
		if json.Unmarshal(line, &e) == nil {
			l.take(e)
		}
	}
}

func (l *log) take(e event) {
	switch d := e.Diagnostic; e.Type {
	case "refresh_complete", "apply_complete": // in a plan, the second is the read of a data source
		l.done++
		if l.Progress != nil {
			l.Progress(l.done)
		}
	case "diagnostic":
		problem := source.Problem{Summary: l.mask(d.Summary), Detail: l.mask(d.Detail), Address: l.mask(d.Address)}
		if d.Severity != "error" {
			problem.Severity = source.Warning
		}
		path := filepath.FromSlash(d.Range.Filename)
		if !filepath.IsAbs(path) {
			path = l.Target.SourceOf(path)
		}
		start, end := d.Range.Start.Byte, d.Range.End.Byte
		if file := l.Own.Source.File(path); file != nil && 0 <= start && start <= end && end <= len(file.Text) {
			problem.Range = source.Range{File: file, Start: start, End: end}
		}
		l.problems = append(l.problems, problem)
	}
}

func (l *log) refusal(failure *environ.Failure) *Refusal {
	if !source.HasErrors(l.problems) {
		summary, detail, _ := strings.Cut(l.mask(failure.Error()), "\n")
		l.problems = append(l.problems, source.Problem{Summary: summary, Detail: detail})
	}
	return &Refusal{l.Target.Dialect, l.problems}
}
