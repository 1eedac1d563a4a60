package saved

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"planls/internal/ingest/tfplan"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/provider/pool"
	"planls/internal/sys/environ"
	"planls/internal/unit"
)

// Show interprets a plan that Terraform or OpenTofu saved, with no source.
func Show(ctx context.Context, file unit.PlanFile) (*plan.Plan, error) {
	if file.WantsSource {
		return nil, errors.New("a saved plan holds no source to annotate; use terraform, clear or markdown")
	}
	data, err := asJSON(ctx, file)
	if err != nil {
		return nil, err
	}
	doc, err := tfplan.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	as := *cmp.Or(file.Dialect, new(doc.Dialect()))
	providers := InstalledProviders(file.Dir, file.Env, as)
	defer providers.Close()
	result, err := doc.Plan(ctx, as, providers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return result, nil
}

func asJSON(ctx context.Context, file unit.PlanFile) ([]byte, error) {
	if !tfplan.IsBinary(file.Data) {
		return file.Data, nil
	}
	if file.Path == "" {
		return nil, errors.New("a binary plan cannot be read from standard input; give its path")
	}
	clis := []dialect.Dialect{dialect.Terraform, dialect.OpenTofu}
	if file.Dialect != nil {
		clis = []dialect.Dialect{*file.Dialect}
	}
	data, err := showJSON(ctx, file.Env, file.Dir, nil, file.Path, clis...)
	if err != nil {
		return nil, fmt.Errorf("%s is a binary plan, which only the CLI that made it can read, in its initialised folder:\n%w",
			file.Name, err)
	}
	return data, nil
}

// InstalledProviders returns those that init installed in a command's working folder. The caller closes them.
func InstalledProviders(dir string, env environ.Env, d dialect.Dialect) *pool.Pool {
	dataDir := cmp.Or(env.Get("TF_DATA_DIR"), ".terraform")
	if !filepath.IsAbs(dataDir) {
		dataDir = filepath.Join(dir, dataDir)
	}
	return pool.New(pool.Options{Dir: dir, DataDir: dataDir, CacheDir: env.CacheDir(), Trusted: true, Dialect: d, Env: env, OneOff: true})
}
