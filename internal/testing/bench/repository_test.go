package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

var (
	commandRoots = flag.Int("roots", 60, "how many roots BenchmarkPlanAll has")
	editorRoots  = flag.Int("editor-roots", 200, "how many roots BenchmarkSharedModule has")
	cliSample    = flag.Int("cli-sample", 0, "run the CLIs on only this many of the roots, and scale their time up; 0 runs them on all")
)

const (
	// rootSize is the number of instances in each root of a repository.
	rootSize     = 20
	sharedModule = "modules/service/main.tf"
)

// A repository is roots that share a module. No two have the same provider block.
type repository struct {
	dir   string
	roots []string
	// module is the text of the shared module.
	module string
}

func regionOf(root int) string { return []string{"eu-west-1", "us-east-1", "ap-south-1"}[root%3] }

func providerBlock(root int) string {
	return fmt.Sprintf("region = %q\ndefault_tags {\n  tags = { Root = \"root-%03d\" }\n}\n", regionOf(root), root)
}

func newRepository(t testing.TB, d dialect.Dialect, roots int) *repository {
	t.Helper()
	lab.Provider(t, "hashicorp/aws")
	r := &repository{dir: lab.Folder(t, d, nil), module: fmt.Sprintf(`variable "name" { type = string }

locals {
  release = %[2]q
}

resource %[1]q "probe" {
  name = "/${var.name}/probe"
  tags = { Note = %[3]q, Release = local.release }
}

resource %[1]q "main" {
  count = %[4]d
  name  = "/${var.name}/${count.index}"
  tags  = { Release = local.release }
}
`, groupType, allValue, oneValue, rootSize-1)}
	lab.Check(t, lab.WriteFiles(r.dir, map[string]string{sharedModule: r.module, ".gitignore": ".terraform\n*.tfstate\n"}))
	for i := range roots {
		dir := filepath.Join(r.dir, "live", fmt.Sprintf("root-%03d", i))
		lab.Check(t, lab.WriteFiles(dir, rootFiles(d, i)))
		lab.Check(t, lab.QuickInit(d, dir))
		r.roots = append(r.roots, dir)
	}
	lab.Commit(t, r.dir)
	return r
}

func rootFiles(d dialect.Dialect, i int) map[string]string {
	name, stored := fmt.Sprintf("root-%03d", i), &root{}
	stored.block("module.service", "probe").add(nil, "/"+name+"/probe", tags{"Note": oneValue})
	main := stored.block("module.service", "main")
	for j := range rootSize - 1 {
		main.add(j, fmt.Sprintf("/%s/%d", name, j), nil)
	}
	for _, block := range stored.resources {
		for _, instance := range block.Instances {
			attributes := instance["attributes"].(map[string]any)
			all := tags{"Root": name}
			maps.Copy(all, attributes["tags"].(tags))
			attributes["tags_all"] = all
		}
	}
	state := strings.NewReplacer("eu-west-1", regionOf(i), dialect.Terraform.Registry(), d.Registry()).Replace(stateOf(stored.resources))
	text := fmt.Sprintf("provider \"aws\" {\n%s}\n\nmodule \"service\" {\n  source = \"../../modules/service\"\n  name   = %q\n}\n",
		providerBlock(i), name)
	return map[string]string{"main.tf": text, "offline_override.tf": lab.OfflineAWS, "terraform.tfstate": state}
}

func stateOf(resources []*storedResource) string {
	state, _ := json.Marshal(map[string]any{ // plain data
		"version": 4, "terraform_version": "1.11.5", "serial": 1, "lineage": "bench", "outputs": struct{}{}, "resources": resources,
	})
	return string(state)
}

// BenchmarkPlanAll times `planls plan -all` with an empty store and again, against a CLI on each root in turn.
func BenchmarkPlanAll(b *testing.B) {
	r, env := newRepository(b, dialect.Terraform, *commandRoots), newEnv(b)
	took := timePlans(b, env, "-all", r.dir)
	took["plan-floor"] = newFloor(b, r.roots[0], env).timeRoots(len(r.roots), rootSize, true)
	sample := len(r.roots)
	if *cliSample > 0 {
		sample = min(sample, *cliSample)
	}
	for _, d := range comparedCLIs() {
		roots := newRepository(b, d, sample).roots
		runCLI(b, d, roots[0]) // to warm the file cache
		var total time.Duration
		before := reapedTicks()
		for _, dir := range roots {
			total += runCLI(b, d, dir)
		}
		b.ReportMetric(float64((reapedTicks()-before)*10*len(r.roots)/sample), d.Command()+"-cpu-ms")
		took[d.Command()] = total * time.Duration(len(r.roots)) / time.Duration(sample)
	}
	reportAll(b, took)
}

// BenchmarkSharedModule edits one resource of a module that all roots call, and that of a root that is alone.
func BenchmarkSharedModule(b *testing.B) {
	env, took := newEnv(b), map[string]time.Duration{}
	alone := newRepository(b, dialect.Terraform, 1).open(b, env)
	took["alone"] = alone.typeOver(b, "alone", oneValue, keystrokes)
	alone.Quit()

	r := newRepository(b, dialect.Terraform, *editorRoots)
	s := r.open(b, env)
	took["in-view"] = s.typeOver(b, "in-view", oneValue, keystrokes)
	s.PlanText(s.path)
	took["all"] = median(3, func() time.Duration {
		begin := time.Now()
		s.retype(oneValue)
		s.PlanText(s.path) // It waits for every unit.
		return time.Since(begin)
	})
	if lens := s.Lenses(s.path)[0].Command.Title; !strings.Contains(lens, fmt.Sprint(len(r.roots), " to change")) {
		b.Fatalf("not every root has the edit: %s", lens)
	}
	b.ReportMetric(proportionalMegabytes(s.Process), "PSS-MB")
	b.ReportMetric(float64(len(providersOf(s.Process))), "providers")
	// Until the first pause, the other units have no change to show. Now each has one.
	took["in-view-changed"] = s.typeOver(b, "in-view-changed", oneValue, keystrokes)
	s.Quit()
	calls := newFloor(b, r.roots[0], env)
	calls.timeRoots(runtime.GOMAXPROCS(0), rootSize, false) // It starts the processes.
	took["all-floor"] = calls.timeRoots(len(r.roots), 1, false)
	b.ReportMetric(float64(took["in-view"])/float64(took["alone"]), "in-view/alone")
	reportAll(b, took)
}

// open has the shared module open in an editor.
func (r *repository) open(t testing.TB, env []string) *session {
	return start(t, r.dir, env, sharedModule, r.module)
}
