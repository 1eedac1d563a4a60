package saved

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/ingest/tfplan"
	"planls/internal/model/dialect"
	"planls/internal/provider/pool"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/unit/backend"
	"planls/internal/unit/verify"
	"planls/internal/vfs"
)

// Read returns the kind that shows the plan in a file. It starts no program in an untrusted folder, where
// the schemas are then inferred.
func Read(ctx context.Context, path string, over Source) (unit.Kind, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	if pulumiplan.Detect(data) {
		return nil, errors.New("it is from Pulumi, and this folder is not a Pulumi project")
	}
	t := over.Target
	if tfplan.IsBinary(data) {
		if !over.Trusted {
			return nil, errors.New("only the CLI can read a binary plan, and planls runs none in a folder that is not trusted")
		}
		if data, err = showJSON(ctx, t.Env, t.WorkDir, t.Wrapper, path, dialect.Terraform, dialect.OpenTofu); err != nil {
			return nil, fmt.Errorf("only the CLI that made a binary plan can read it, in its initialised folder:\n%w", err)
		}
	}
	doc, err := tfplan.Parse(data)
	if err != nil {
		return nil, err
	}
	providers := over.Providers.Open(pool.Options{
		Dir: t.WorkDir, LockDir: t.Dir, DataDir: t.DataDir, CacheDir: t.Env.CacheDir(),
		Trusted: over.Trusted, Dialect: doc.Dialect(), Env: t.Env,
	})
	defer providers.Close()
	read, err := doc.Plan(ctx, doc.Dialect(), providers)
	if err != nil {
		return nil, err
	}
	return &kind{name: filepath.Base(path), plan: read, over: over}, nil
}

// ReadFile returns a saved plan's bytes. Its error does not repeat the path.
func ReadFile(path string) ([]byte, error) {
	text, err := vfs.NewDisk(vfs.Options{Limit: unit.StateLimit}).ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	}
	return []byte(text), err
}

// showJSON has a binary plan converted by the first of the CLIs that can. Each refuses a plan from
// any other version, so the wrong one cannot succeed. Wrapper is a command to put before the CLI's.
func showJSON(ctx context.Context, env environ.Env, dir string, wrapper []string, path string, clis ...dialect.Dialect) ([]byte, error) {
	var failures []error
	env = backend.CLIEnv(env, env.Get("TF_WORKSPACE"))
	for _, d := range clis {
		argv := slices.Concat(wrapper, []string{d.Command(), "show", "-json", "-no-color", path})
		text, err := env.Run(ctx, dir, argv[0], argv[1:]...)
		if err == nil {
			return verify.PlanIn(text, d)
		}
		failures = append(failures, fmt.Errorf("%s: %w", d.Command(), err))
	}
	return nil, errors.Join(failures...)
}
