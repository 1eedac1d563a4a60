package engine_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

var update = flag.Bool("update", false, "rewrite the expected plans of the scenarios")

// TestScenarios covers what no real CLI can judge: certainty, and the last good result.
//
// A scenario is a txtar file. The files before its first "plan" section are the folder as opened.
// Each "plan" section is the expected plan after the files before it are written. An "apply"
// section has the real CLI apply the folder, with the section's text as its flags. A "commit" section
// makes the folder the baseline.
func TestScenarios(t *testing.T) {
	paths, _ := filepath.Glob("../../../testdata/engine/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no scenarios")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			runScenario(t, path)
		})
	}
}

func runScenario(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	lab.Check(t, err)
	var p *planner
	texts := map[string]string{}
	for i, section := range archive.Files {
		title, isPlan := strings.CutPrefix(section.Name, "plan")
		if !isPlan && section.Name != "apply" && section.Name != "commit" {
			texts[section.Name] = string(section.Data)
			continue
		}
		if p == nil {
			p = newRoot(t, dialect.Terraform, texts).planner()
		}
		p.write(texts)
		texts = map[string]string{}
		if section.Name == "commit" {
			p.commit()
			continue
		}
		if !isPlan {
			lab.Run(t, p.dialect, p.dir, append([]string{"apply", "-auto-approve"}, strings.Fields(string(section.Data))...)...)
			continue
		}
		got := p.describe(p.plan(), false)
		if *update {
			archive.Files[i].Data = []byte(got)
		} else if diff := cmp.Diff(string(section.Data), got); diff != "" {
			t.Errorf("plan%s (-want +got):\n%s", title, diff)
		}
	}
	if *update {
		lab.Check(t, os.WriteFile(path, txtar.Format(archive), 0o644))
	}
}
