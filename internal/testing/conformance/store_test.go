package conformance_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/sys/environ"
	"planls/internal/testing/conformance"
	"planls/internal/testing/lab"
)

var (
	storeCases = flag.Int("store-cases", 5, "how many cases TestTheStoreNeverChangesAPlan takes")
	storeFrom  = flag.String("store-from", casesDir, "the folder of recorded cases that it takes them from")
	usesPlugin = regexp.MustCompile(`"planls/(framework|legacy)"|resource "aws_`)
	planTime   = regexp.MustCompile(`"timestamp": ?"[^"]*"`)
)

// A store is the folders of one user.
type store struct{ cache, config string }

func (s store) in(env environ.Env) []string {
	return env.With(map[string]string{"XDG_CACHE_HOME": s.cache, "XDG_CONFIG_HOME": s.config, "PLANLS_STORE": ""})
}

func (s store) table() string { return filepath.Join(s.cache, "planls", "unchanged") }

// storeCasePaths returns a seeded sample of the cases that have been applied, and use a test provider or, on request, AWS.
func storeCasePaths(t *testing.T, count int) []string {
	paths, err := conformance.Find(filepath.FromSlash(*storeFrom))
	lab.Check(t, err)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		text, err := os.ReadFile(path)
		lab.Check(t, err)
		slow := *storeFrom == casesDir && strings.Contains(string(text), `resource "aws_`)
		return slow || !usesPlugin.Match(text) || !strings.Contains(string(text), "-- want/state.json --")
	})
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	return paths[:min(count, len(paths))]
}

// asApplied returns a folder with a case's state, and the configuration that it was applied with.
func asApplied(t *testing.T, path string, d dialect.Dialect) string {
	archive, err := txtar.ParseFile(path)
	lab.Check(t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		if top, rest, _ := strings.Cut(file.Name, "/"); top == "both" || top == "before" {
			files[rest] = string(file.Data)
		} else if file.Name == "want/state.json" {
			files["terraform.tfstate"] = string(file.Data)
		}
	}
	return lab.Folder(t, d, files)
}

func whole(stdout, stderr string, exit int) string {
	return fmt.Sprintf("%s\n%s\nexit %d", planTime.ReplaceAllString(stdout, ""), stderr, exit)
}

// TestTheStoreNeverChangesAPlan has all its cases share one store, so each also meets what the others left.
func TestTheStoreNeverChangesAPlan(t *testing.T) {
	t.Parallel()
	own := store{t.TempDir(), t.TempDir()}
	for seed, path := range storeCasePaths(t, *storeCases) {
		c, err := conformance.Load(path)
		lab.Check(t, err)
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		underEach := func(ctx context.Context, dir string, env, args []string) (string, string, int) {
			stdout, stderr, exit := inProcess(ctx, dir, env, args)
			same := func(condition string, s store) {
				if got, want := whole(inProcess(ctx, dir, s.in(env), args)), whole(stdout, stderr, exit); got != want {
					t.Errorf("%s: with a %s store, the plan is\n%s\nand with none\n%s", path, condition, got, want)
				}
			}
			inProcess(ctx, asApplied(t, path, c.Dialect()), own.in(env), args)
			same("stale", own)
			same("warm", own)
			damage(t, own.table(), random)
			same("damaged", own)
			same("foreign", store{own.cache, t.TempDir()})
			return stdout, stderr, exit
		}
		_, err = c.CompareUpTo(t.Context(), conformance.Values, underEach, own.cache)
		lab.Check(t, err)
	}
}

// damage flips a bit in some of the bytes that are set, and cuts the file off anywhere.
func damage(t *testing.T, path string, random *rand.Rand) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	lab.Check(t, err)
	defer file.Close()
	table, err := os.ReadFile(path)
	lab.Check(t, err)
	if len(table) == 0 {
		t.Fatal("nothing has been kept, so the test proves nothing")
	}
	const stride = 61 // It meets about one entry in four, at any of its bytes.
	for at := random.IntN(stride); at < len(table); at += stride {
		if table[at] != 0 {
			_, err := file.WriteAt([]byte{table[at] ^ 1<<random.IntN(8)}, int64(at))
			lab.Check(t, err)
		}
	}
	lab.Check(t, file.Truncate(int64(len(table)/2+random.IntN(len(table)/2))))
}

func TestProcessesShareAStoreThatIsBeingDestroyed(t *testing.T) {
	t.Parallel()
	path := storeCasePaths(t, 1)[0]
	c, err := conformance.Load(path)
	lab.Check(t, err)
	own, dir, planls := store{t.TempDir(), t.TempDir()}, asApplied(t, path, c.Dialect()), lab.Planls(t)
	run := func(env []string) string {
		cmd := exec.CommandContext(t.Context(), planls, "plan", "-json", dir)
		cmd.Env = env
		output, err := cmd.CombinedOutput()
		return whole(string(output), fmt.Sprint(err), 0)
	}
	env := lab.Env(t, "XDG_CACHE_HOME="+own.cache)
	want := run(env)
	if !strings.Contains(want, `"no-op"`) {
		t.Fatalf("the plan has nothing to keep:\n%s", want)
	}
	var processes sync.WaitGroup
	for _, harm := range []func(){
		func() {},
		func() { _ = os.Truncate(own.table(), 1<<23+7) },
		func() { _ = os.Remove(own.table()) },
		func() { _ = os.RemoveAll(own.config) },
	} {
		processes.Go(func() {
			for range 3 {
				if got := run(own.in(env)); got != want {
					t.Errorf("the plan is\n%s\nand with no store\n%s", got, want)
				}
				harm()
			}
		})
	}
	processes.Wait()
}
