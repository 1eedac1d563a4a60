package stackcases

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/testing/conformance"
	"planls/internal/testing/lab"
)

var update = flag.Bool("update", false, "record the selected cases' answers from the real Terraform first")

const casesDir = "../../../testdata/stacks"

// forEachCase runs a test of each case, named GROUP/NAME.
func forEachCase(t *testing.T, test func(*testing.T, *Case)) {
	paths, err := conformance.Find(filepath.FromSlash(casesDir))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no case: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), casesDir+"/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c, err := Load(path)
			lab.Check(t, err)
			if *update {
				lab.Check(t, c.Record(t.Context(), t.TempDir()))
				lab.Check(t, c.Save(path))
			}
			test(t, c)
		})
	}
}

func TestEveryCaseIsRecorded(t *testing.T) {
	forEachCase(t, func(t *testing.T, c *Case) {
		if _, ok := c.file(wantAnswer); !ok {
			t.Error("the case has no answer; record it with -update")
		}
	})
}

// These cases use only the test providers, whose ids are the same on each apply.
func TestTerraformStillGivesTheRecordedAnswers(t *testing.T) {
	for _, name := range []string{"defer/component-for-each-existing", "migrate/modules", "errors/unclaimed-component"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, err := Load(filepath.Join(casesDir, name+".txtar"))
			lab.Check(t, err)
			want, _ := c.file(wantAnswer)
			lab.Check(t, c.Record(t.Context(), t.TempDir()))
			if got, _ := c.file(wantAnswer); got != want {
				t.Errorf("- recorded, + now:\n%s", cmp.Diff(want, got))
			}
		})
	}
}
