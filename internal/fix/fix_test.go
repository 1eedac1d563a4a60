package fix_test

// Each kind of fix is tested as an editor sees it, by the scenarios in testdata/lsp.

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"planls/internal/dialect"
	"planls/internal/fix"
	"planls/internal/plan"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
	"planls/internal/workspace"
)

var seeds = flag.Int("seeds", 4, "how many generated configurations are fixed")

var (
	movedBlocks = regexp.MustCompile(`(?ms)^(moved|removed) \{.*?^\}\n`)
	headers     = regexp.MustCompile(`(?m)^(resource "\w+"|module) "`)
)

// TestTheCLIConfirmsEachFixOfGeneratedEdits applies a generated configuration, edits it without the moved
// and removed blocks that the edits bring, and has the real CLI plan each fix and a rename in each file.
func TestTheCLIConfirmsEachFixOfGeneratedEdits(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			d := dialect.Dialect(seed % 2)
			versions := generate.Versions(seed, d, 3)
			lab.Need(t, lab.CLI(d))
			applied := lab.Folder(t, d, versions[0])
			_, _ = lab.Shell{Dialect: d, Dir: applied}.Run(t.Context(), "apply", "-auto-approve") // what a failure leaves is as good a state as any
			files := maps.Clone(versions[len(versions)-1])
			for name, text := range files {
				files[name] = movedBlocks.ReplaceAllString(text, "")
			}
			if state, err := os.ReadFile(filepath.Join(applied, "terraform.tfstate")); err == nil {
				files["terraform.tfstate"] = string(state)
			}
			dir := lab.Folder(t, d, files)
			options := workspace.FolderOptions{Dir: dir, Env: lab.Env(t, "XDG_CACHE_HOME="+t.TempDir()), Trusted: true}
			options.Choices.Dialect = &d
			folder := workspace.OpenFolder(options)
			defer folder.Close()
			snapshot, err := folder.Plan(t.Context())
			if lab.Check(t, err); snapshot.Plan.Failed() {
				return // the generator's deliberate errors leave nothing for the CLI to confirm
			}

			confirm := func(title string, edits []fix.Edit) {
				edited := maps.Clone(files)
				for path, text := range fix.Apply(edits) {
					edited[filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))] = text
				}
				printed, err := lab.Shell{Dialect: d, Dir: lab.Folder(t, d, edited)}.Run(t.Context(), "plan", "-refresh=false", "-no-color")
				if err != nil || !maps.Equal(numbers(title), numbers(summary(printed))) {
					t.Errorf("%s: but the CLI says %q, %v\n%v", title, summary(printed), err, fix.Apply(edits))
				}
			}
			offered := map[string]bool{}
			for _, name := range slices.Sorted(maps.Keys(files)) {
				path := filepath.Join(dir, name)
				fixes, err := snapshot.Fixer.At(t.Context(), path, 0, len(files[name]))
				lab.Check(t, err)
				starts := headers.FindAllStringIndex(files[name], -1)
				for _, at := range starts {
					more, err := snapshot.Fixer.At(t.Context(), path, at[1], at[1])
					lab.Check(t, err)
					fixes = append(fixes, more...)
				}
				for _, f := range fixes {
					if kind := strings.Join(strings.Fields(f.Title)[:3], " "); !offered[kind] {
						offered[kind] = true
						confirm(f.Title, f.Edits)
					}
				}
				if len(starts) > 0 {
					edits, err := snapshot.Fixer.Rename(t.Context(), path, starts[0][1], "renamed")
					lab.Check(t, err)
					confirm("Rename: "+unchanged(snapshot.Plan.Counts), edits)
				}
			}
		})
	}
}

func unchanged(c plan.Counts) string {
	return fmt.Sprintf("%d to add, %d to change, %d to destroy", c.Create+c.Replace, c.Update, c.Delete+c.Replace)
}

func summary(printed string) string { return regexp.MustCompile(`(?m)^Plan: .*`).FindString(printed) }

// numbers returns the counts in a text that are not zero.
func numbers(text string) map[string]string {
	found := map[string]string{}
	for _, match := range regexp.MustCompile(`\b([1-9]\d*) to (add|change|destroy)`).FindAllStringSubmatch(text, -1) {
		found[match[2]] = match[1]
	}
	return found
}
