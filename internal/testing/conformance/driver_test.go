package conformance_test

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/cli"
	"planls/internal/model/dialect"
	"planls/internal/testing/conformance"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
)

var update = flag.Bool("update", false, "record the selected cases' answers from the real CLI first")

const casesDir = "../../../testdata/conformance"

func inProcess(ctx context.Context, dir string, env, args []string) (string, string, int) {
	var stdout, stderr strings.Builder
	exit := cli.Run(ctx, args, cli.Process{Dir: dir, Env: env, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr})
	return stdout.String(), stderr.String(), exit
}

func TestCases(t *testing.T) {
	paths, err := conformance.Find(filepath.FromSlash(casesDir))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no case: %v", err)
	}
	cache := t.TempDir()
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), casesDir+"/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c, err := conformance.Load(path)
			lab.Check(t, err)
			if *update {
				lab.Check(t, c.Record(t.Context(), conformance.RealInit))
				lab.Check(t, c.Save(path))
				t.Log("recorded:", c.Summary())
			}
			mustAgree(t, c, cache)
		})
	}
}

func TestGenerated(t *testing.T) {
	cache := t.TempDir()
	for d, seeds := range map[dialect.Dialect]uint64{dialect.Terraform: 25, dialect.OpenTofu: 10, lab.OldestDialect: 10} {
		for seed := uint64(1); seed <= seeds; seed++ {
			t.Run(fmt.Sprintf("%s-%s/%d", d.Command(), d.Version(), seed), func(t *testing.T) {
				t.Parallel()
				generated := generate.Generate(seed, d)
				if seed%5 == 0 {
					generated = generate.Nested(seed, d)
				}
				c, err := conformance.Parse(generated.Archive())
				lab.Check(t, err)
				lab.Check(t, c.Record(t.Context(), conformance.QuickInit))
				mustAgree(t, c, cache)
			})
		}
	}
}

func mustAgree(t *testing.T, c *conformance.Case, cache string) {
	t.Helper()
	level := conformance.Text
	if c.Dialect().Release() != c.Dialect().Pinned().Release() { // it may lay the same change out in another way
		level = conformance.Values
	}
	difference, err := c.CompareUpTo(t.Context(), level, inProcess, cache)
	lab.Check(t, err)
	if difference != nil {
		t.Error(difference)
	}
}
