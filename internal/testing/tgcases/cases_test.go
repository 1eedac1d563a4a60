package tgcases_test

import (
	"context"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/cli"
	"planls/internal/testing/conformance"
	"planls/internal/testing/lab"
	"planls/internal/testing/tgcases"
)

var update = flag.Bool("update", false, "record the selected cases' answers from the real Terragrunt first")

const casesDir = "../../../testdata/terragrunt"

func inProcess(ctx context.Context, dir string, env, args []string) (string, string, int) {
	var stdout, stderr strings.Builder
	exit := cli.Run(ctx, args, cli.Process{Dir: dir, Env: env, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr})
	return stdout.String(), stderr.String(), exit
}

func scratch(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	return dir
}

func mustAgree(t *testing.T, c *tgcases.Case, cache string) {
	t.Helper()
	difference, err := c.Compare(t.Context(), inProcess, scratch(t), cache)
	lab.Check(t, err)
	if difference != nil {
		t.Error(difference)
	}
}

func TestCases(t *testing.T) {
	paths, err := conformance.Find(filepath.FromSlash(casesDir))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no case: %v", err)
	}
	cache := t.TempDir()
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c, err := tgcases.Load(path)
			lab.Check(t, err)
			if *update {
				lab.Check(t, c.Record(t.Context(), scratch(t), scratch(t)))
				lab.Check(t, c.Save(path))
			}
			mustAgree(t, c, cache)
		})
	}
}

func TestRecorderStillWorks(t *testing.T) {
	for _, name := range []string{"input-edit", "error-in-root"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, err := tgcases.Load(filepath.Join(casesDir, name+".txtar"))
			lab.Check(t, err)
			failed := c.Fails()
			lab.Check(t, c.Record(t.Context(), scratch(t), scratch(t)))
			if c.Fails() != failed {
				t.Fatalf("the new answer is %s", c.Summary())
			}
			mustAgree(t, c, t.TempDir())
		})
	}
}
