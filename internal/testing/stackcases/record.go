package stackcases

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/testing/rpcapi"
)

// Record applies before/, or migrates unstacked/, then plans after/ with the real Terraform, and
// stores its answer in the case. It works in the folder scratch.
func (c *Case) Record(ctx context.Context, scratch string) (err error) {
	server, err := rpcapi.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	r := recorder{Case: c, server: server, scratch: scratch}
	stack, err := r.open(ctx, "after")
	if err != nil {
		return err
	}
	switch {
	case len(lab.FilesBelow(c.archive, "before")) > 0:
		err = r.apply(ctx)
	case len(lab.FilesBelow(c.archive, "unstacked")) > 0:
		err = r.migrate(ctx, stack)
	}
	if err != nil {
		return err
	}
	r.keep(wantState, oneLineEach(r.state))
	found := &rpcapi.Plan{}
	if stack.Diagnostics.Err() == nil {
		if found, err = stack.Plan(ctx, r.state, c.after); err != nil {
			return err
		}
	}
	found.Diagnostics = slices.Concat(stack.Diagnostics, r.migration, found.Diagnostics)
	r.keep(wantAnswer, oneLineEach(answerOf(found)))
	given := slices.DeleteFunc(c.archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
	c.archive.Files = slices.Concat(given, r.kept)
	return nil
}

type recorder struct {
	*Case
	server    *rpcapi.Server
	scratch   string
	state     rpcapi.State
	migration rpcapi.Diagnostics
	kept      []txtar.File
}

func (r *recorder) keep(name, text string) {
	r.kept = append(r.kept, txtar.File{Name: name, Data: []byte(text)})
}

func (r *recorder) open(ctx context.Context, side string) (*rpcapi.Stack, error) {
	dir := filepath.Join(r.scratch, side)
	if err := r.layOut(dir, side); err != nil {
		return nil, err
	}
	return r.server.Open(ctx, dir)
}

func (r *recorder) apply(ctx context.Context) error {
	stack, err := r.open(ctx, "before")
	switch {
	case err != nil:
	case r.applyOnce:
		r.state, _, err = stack.Round(ctx, nil, r.before)
	default:
		r.state, err = stack.Converge(ctx, r.before)
	}
	if err != nil {
		return fmt.Errorf("before/: %w", err)
	}
	return nil
}

// migrate applies unstacked/ with the ordinary CLI, and converts its state.
func (r *recorder) migrate(ctx context.Context, stack *rpcapi.Stack) error {
	if err := stack.Diagnostics.Err(); err != nil {
		return fmt.Errorf("reading after/: %w", err)
	}
	shell := lab.Shell{Dialect: dialect.Terraform, Dir: filepath.Join(r.scratch, "unstacked")}
	if err := r.layOut(shell.Dir, "unstacked"); err != nil {
		return err
	}
	if _, err := shell.Run(ctx, "apply", "-auto-approve", "-no-color"); err != nil {
		return err
	}
	stateFile, err := os.ReadFile(filepath.Join(shell.Dir, "terraform.tfstate"))
	if err != nil {
		return err
	}
	r.keep(wantUnstacked, lab.JSON(json.RawMessage(stateFile))+"\n")
	r.state, r.migration, err = stack.Migrate(ctx, stateFile, r.mapping)
	return err
}
