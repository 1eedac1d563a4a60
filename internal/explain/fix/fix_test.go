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

	"golang.org/x/tools/txtar"

	"planls/internal/explain/fix"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
	"planls/internal/unit"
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
			d := []dialect.Dialect{dialect.Terraform, dialect.OpenTofu}[seed%2]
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
			options := project.Options{Env: lab.Env(t, "XDG_CACHE_HOME="+t.TempDir())}
			options.Flags.Choices.Dialect = &d
			folder := project.New(options)
			defer folder.Close()
			snapshot, err := folder.Plan(t.Context(), unit.ID{Dir: dir})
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

// The subnets of this case take their zone from count.index, so for_each would not spare them.
func TestOnlyTheBlocksThatForEachSparesAreConverted(t *testing.T) {
	lab.Provider(t, "hashicorp/aws")
	archive, err := txtar.ParseFile("../../../testdata/conformance/aws/count-middle-element-removed.txtar")
	lab.Check(t, err)
	files := map[string]string{"offline_override.tf": lab.OfflineAWS}
	for _, f := range archive.Files {
		if side, name, _ := strings.Cut(f.Name, "/"); side == "both" || side == "after" {
			files[name] = string(f.Data)
		} else if f.Name == "want/state.json" {
			files["terraform.tfstate"] = string(f.Data)
		}
	}
	dir := lab.Folder(t, dialect.Terraform, files)
	folder := project.New(project.Options{Env: lab.Env(t, "XDG_CACHE_HOME="+t.TempDir())})
	defer folder.Close()
	snapshot, err := folder.Plan(t.Context(), unit.ID{Dir: dir})
	lab.Check(t, err)
	conversions := func(header string) []fix.Fix {
		at := strings.Index(files["main.tf"], header)
		fixes, err := snapshot.Fixer.At(t.Context(), filepath.Join(dir, "main.tf"), at, at)
		lab.Check(t, err)
		return slices.DeleteFunc(fixes, func(f fix.Fix) bool { return !strings.HasPrefix(f.Title, "Convert") })
	}
	if fixes := conversions(`"aws_subnet"`); len(fixes) > 0 {
		t.Errorf("the subnets are offered %q", fixes[0].Title)
	}
	fixes := conversions(`"aws_cloudwatch_log_group"`)
	const title = "Convert aws_cloudwatch_log_group.team to for_each by name, with 3 moved blocks: 9 to destroy, 4 to add, 2 to change"
	if len(fixes) == 0 || fixes[0].Title != title {
		t.Fatalf("the log groups are offered %+v", fixes)
	}
	files["main.tf"] = fix.Apply(fixes[0].Edits)[filepath.Join(dir, "main.tf")]
	printed := lab.Run(t, dialect.Terraform, lab.Folder(t, dialect.Terraform, files), "plan", "-refresh=false", "-no-color")
	if !maps.Equal(numbers(title), numbers(summary(printed))) {
		t.Errorf("%s: but terraform says %q", title, summary(printed))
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

// Until init runs again, the module is installed only under its old name.
func TestTheCallOfAnInstalledModuleIsRenamed(t *testing.T) {
	t.Parallel()
	library := t.TempDir()
	lab.Check(t, lab.WriteFiles(library, map[string]string{
		"main.tf":       `module "inner" { source = "./inner" }` + "\n" + `output "id" { value = module.inner.id }`,
		"inner/main.tf": `resource "terraform_data" "a" {}` + "\n" + `output "id" { value = terraform_data.a.id }`,
	}))
	text := fmt.Sprintf("module \"old\" { source = %q }\n", filepath.ToSlash(library)) +
		`resource "terraform_data" "user" { triggers_replace = module.old.id }`
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": text}))
	lab.Run(t, dialect.Terraform, dir, "init")
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
	folder := project.New(project.Options{Env: lab.Env(t)})
	defer folder.Close()
	snapshot, err := folder.Plan(t.Context(), unit.ID{Dir: dir})
	lab.Check(t, err)
	path := filepath.Join(dir, "main.tf")
	edits, err := snapshot.Fixer.Rename(t.Context(), path, strings.Index(text, "old"), "new")
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": fix.Apply(edits)[path]}))
	lab.Run(t, dialect.Terraform, dir, "init")
	printed := lab.Run(t, dialect.Terraform, dir, "plan", "-refresh=false", "-no-color")
	if len(numbers(summary(printed))) > 0 || !strings.Contains(printed, "has moved to module.new.module.inner.terraform_data.a") {
		t.Errorf("after the rename, terraform plans:\n%s", printed)
	}
}
