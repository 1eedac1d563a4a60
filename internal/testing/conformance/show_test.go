package conformance_test

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/conformance"
	"planls/internal/testing/lab"
)

var (
	showAWS   = flag.Bool("aws", false, "have TestShow take the cases that use AWS too, which are slow")
	showWhole = flag.Bool("whole", false, "have TestShow compare the whole JSON of the cases in render too, which differ only in values")
)

// TestShow holds `planls show` to the real CLI's, on the plan of every case that has one, and with it the
// configuration and the prior state of `planls plan -json`. Deferred changes are not compared, since only
// experimental builds make them.
func TestShow(t *testing.T) {
	paths, err := conformance.Find(filepath.FromSlash(casesDir))
	lab.Check(t, err)
	cache := t.TempDir()
	var mock []string
	if *showAWS {
		mock = lab.Moto(t)
	}
	for _, path := range paths {
		c, err := conformance.Load(path)
		lab.Check(t, err)
		pinned := c.Dialect().Release() == c.Dialect().Pinned().Release() || c.Dialect() == lab.OldestDialect
		if !pinned || c.Fails() || c.UsesAWS() && !*showAWS {
			continue
		}
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), casesDir+"/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			whole := *showWhole || filepath.Base(filepath.Dir(path)) != "render"
			difference, err := c.CompareShow(t.Context(), inProcess, cache, mock, whole)
			lab.Check(t, err)
			if difference != nil {
				t.Error(difference)
			}
		})
	}
}
