package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"planls/internal/cli"
	"planls/internal/lsp"
	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/sys/environ"
	"planls/internal/testing/lab"
)

var (
	cliLimit  = flag.Duration("cli-limit", 10*time.Minute, "stop a CLI after this long, and report a lower bound; 0 leaves the CLIs out")
	only      = flag.String("only", "", "measure only these, of: one, entry, all, plan, again")
	reruns    = flag.Int("reruns", 5, "how many times a slow measure is repeated")
	inProcess = flag.Bool("in-process", false, "run planls inside the benchmark, so that -cpuprofile and -memprofile see it")
)

// keystrokes is how many edits a median is taken over.
const keystrokes = 200

func wanted(measure string) bool {
	return *only == "" || slices.Contains(strings.Split(*only, ","), measure)
}

// BenchmarkWorkloads times each workload at each size.
func BenchmarkWorkloads(b *testing.B) {
	lab.Provider(b, "hashicorp/aws")
	env := newEnv(b)
	for _, w := range workloads {
		for _, size := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", w.name, size), func(b *testing.B) {
				files, common := w.files(size)
				dir := lab.Folder(b, dialect.Terraform, files)
				took := timePlans(b, env, dir)
				if wanted("one") || wanted("entry") || wanted("all") {
					maps.Copy(took, measureServer(b, dir, env, files["main.tf"], size, common))
				}
				timeCLIs(b, files, took)
				reportAll(b, took)
			})
		}
	}
}

func report(b *testing.B, name string, took time.Duration) {
	b.ReportMetric(took.Seconds()*1000, name+"-ms")
}

// withCPU has run also report the mean processor time of its command, which a busy machine distorts far less.
func withCPU(b *testing.B, name string, run func() time.Duration) func() time.Duration {
	var used, runs int
	return func() time.Duration {
		before := reapedTicks()
		took := run()
		used, runs = used+reapedTicks()-before, runs+1
		b.ReportMetric(float64(used)*10/float64(runs), name+"-cpu-ms")
		return took
	}
}

// reportAll adds to the times their ratios to the faster CLI and to the floors.
func reportAll(b *testing.B, took map[string]time.Duration) {
	b.ReportMetric(0, "ns/op")
	faster := min(took["terraform"], took["tofu"])
	for name, own := range took {
		report(b, name, own)
		if floor, ok := took[name+"-floor"]; ok {
			b.ReportMetric(float64(own)/float64(floor), name+"/floor")
		}
		if faster > 0 && slices.Contains([]string{"one", "entry", "tag", "plan", "again"}, name) {
			b.ReportMetric(float64(faster)/float64(own), "cli/"+name)
		}
	}
}

func measureServer(b *testing.B, dir string, env []string, text string, size int, common tags) map[string]time.Duration {
	s := start(b, dir, env, "main.tf", text)
	report(b, "initialize", s.initialized)
	defer s.Quit()
	calls, took := newFloor(b, dir, env), map[string]time.Duration{}
	if wanted("one") {
		took["one"] = s.typeOver(b, "one", oneValue, keystrokes)
		took["one-floor"] = median(keystrokes, func() time.Duration { return calls.time(1, tags{"Note": oneValue}) })
	}
	if wanted("entry") && strings.Contains(text, entryValue) {
		took["entry"] = median(keystrokes, func() time.Duration { return s.keystroke(entryValue, mainHeader) })
	}
	if wanted("all") {
		took["all"] = median(max(1, 500/size), func() time.Duration {
			begin := time.Now()
			s.retype(allValue)
			s.settle()
			return time.Since(begin)
		})
		took["all-floor"] = median(max(1, 500/size), func() time.Duration { return calls.time(size, common) })
	}
	b.ReportMetric(megabytes(s.Process, "VmRSS"), "server-MB")
	for _, child := range providersOf(s.Process) { // there is one provider
		b.ReportMetric(megabytes(child, "VmRSS"), "provider-MB")
		b.ReportMetric(megabytes(child, "RssAnon"), "provider-heap-MB")
	}
	return took
}

// BenchmarkManyEdits reports the server's memory as edits go on, and its CPU time once they stop.
func BenchmarkManyEdits(b *testing.B) {
	const edits, idle = 10_000, 10 * time.Second
	lab.Provider(b, "hashicorp/aws")
	files, _ := workloads[0].files(100)
	s := start(b, lab.Folder(b, dialect.Terraform, files), newEnv(b), "main.tf", files["main.tf"])
	b.ReportMetric(0, "ns/op")
	for i := 1; i <= edits; i++ {
		if s.keystroke(entryValue, mainHeader); i%(edits/4) == 0 {
			b.ReportMetric(megabytes(s.Process, "VmRSS"), fmt.Sprintf("MB-after-%d", i))
		}
	}
	before := ticks(s.Process)
	time.Sleep(idle)
	b.ReportMetric(float64(ticks(s.Process)-before)*10, "idle-cpu-ms")
}

// A session is an editor with a workload open.
type session struct {
	*lsptest.Editor
	t    testing.TB
	path string
	// typed holds what stands now in place of each of the workload's strings.
	typed map[string]string
	edits int
	// initialized is how long the server took to answer its first request.
	initialized time.Duration
}

// start opens a file of a workload, and waits for its first plan, which must have no changes.
func start(t testing.TB, dir string, env []string, name, text string) *session {
	t.Helper()
	executable := lab.Planls(t)
	begin := time.Now()
	var conn *lsptest.Conn
	if *inProcess {
		toServer, fromEditor := io.Pipe()
		toEditor, fromServer := io.Pipe()
		go func() { _ = lsp.Serve(t.Context(), toServer, fromServer, lsp.Options{Env: env}) }()
		conn = lsptest.Connect(t, fromEditor, toEditor)
	} else {
		conn = lsptest.Launch(t, executable, env)
	}
	editor := lsptest.Initialize(conn, lsptest.Settings{Folder: dir, Trusted: true})
	s := &session{Editor: editor, t: t, path: filepath.Join(dir, name), typed: map[string]string{}, initialized: time.Since(begin)}
	s.Open(s.path, text)
	if plan := s.PlanText(s.path); !strings.Contains(plan, "No changes") {
		t.Fatalf("the state does not match:\n%.4000s", plan)
	}
	return s
}

// retype puts a value that was never seen in place of one of the workload's, so that no cache helps.
func (s *session) retype(original string) string {
	old, ok := s.typed[original]
	if !ok {
		old = original
	}
	s.edits++
	s.typed[original] = fmt.Sprintf("%s%06d", strings.TrimRight(original, "0"), s.edits)
	s.Replace(s.path, old, s.typed[original])
	return s.typed[original]
}

// keystroke times an edit until a hover shows it.
func (s *session) keystroke(original, header string) time.Duration {
	begin := time.Now()
	value := s.retype(original)
	hover := s.Hover(s.path, header)
	for !strings.Contains(hover, value) && time.Since(begin) < time.Minute {
		hover = s.Hover(s.path, header)
	}
	took := time.Since(begin)
	if !strings.Contains(hover, value) {
		s.t.Fatalf("the hover lacks %s:\n%s", value, hover)
	}
	return took
}

// typeOver returns the median of some keystrokes that the probe shows, and reports the server's processor time for one.
func (s *session) typeOver(b *testing.B, name, original string, times int) time.Duration {
	s.keystroke(original, probeHeader) // It may start the provider.
	before := ticks(s.Process)
	took := median(times, func() time.Duration { return s.keystroke(original, probeHeader) })
	b.ReportMetric(float64(ticks(s.Process)-before)*10/float64(times), name+"-server-cpu-ms")
	return took
}

// settle waits until the whole plan is current.
func (s *session) settle() {
	for {
		if lenses := s.Lenses(s.path); len(lenses) > 0 && !strings.Contains(strings.ToLower(lenses[0].Command.Title), "stale") {
			return
		}
	}
}

// newEnv returns an environment with a cache and a store of its own.
func newEnv(t testing.TB) []string {
	return lab.Env(t, "XDG_CACHE_HOME="+t.TempDir(), "XDG_CONFIG_HOME="+t.TempDir(), "PLANLS_STORE=")
}

// timePlans times `planls plan` when only the provider's schema is cached, and then again.
func timePlans(b *testing.B, env []string, args ...string) map[string]time.Duration {
	args = append([]string{"plan"}, args...)
	lab.Planls(b) // so that building it is not counted
	run := func() time.Duration {
		var output strings.Builder
		cmd := exec.Command(lab.Planls(b), args...)
		cmd.Env, cmd.Stdout, cmd.Stderr = env, &output, &output
		begin := time.Now()
		var err error
		if !*inProcess {
			err = cmd.Run()
		} else if cli.Run(b.Context(), args, cli.Process{Dir: b.TempDir(), Env: env, Stdout: &output, Stderr: &output}) != 0 {
			err = errors.New("it failed")
		}
		if err != nil || !strings.Contains(output.String(), "No changes") {
			b.Fatalf("%v:\n%.2000s", err, output.String())
		}
		return time.Since(begin)
	}
	took := map[string]time.Duration{}
	if wanted("plan") {
		if _, err := os.Stat(environ.Env(env).CacheDir()); err != nil {
			run()
		}
		took["plan"] = repeated(withCPU(b, "plan", func() time.Duration {
			lab.Check(b, os.RemoveAll(environ.Env(env).ConfigDir())) // Without its key, the store is empty.
			return run()
		}))
	}
	if wanted("again") {
		run()
		took["again"] = median(*reruns, withCPU(b, "again", run))
	}
	return took
}

func comparedCLIs() []dialect.Dialect {
	if *cliLimit == 0 {
		return nil
	}
	return []dialect.Dialect{dialect.Terraform, dialect.OpenTofu}
}

func timeCLIs(b *testing.B, files map[string]string, took map[string]time.Duration) {
	for _, d := range comparedCLIs() {
		dir := lab.Folder(b, d, files)
		state := strings.ReplaceAll(files["terraform.tfstate"], dialect.Terraform.Registry(), d.Registry())
		lab.Check(b, lab.WriteFiles(dir, map[string]string{"terraform.tfstate": state}))
		took[d.Command()] = repeated(withCPU(b, d.Command(), func() time.Duration { return runCLI(b, d, dir) }))
	}
}

// runCLI returns the limit for a CLI that is stopped there.
func runCLI(b *testing.B, d dialect.Dialect, dir string) time.Duration {
	ctx, cancel := context.WithTimeout(b.Context(), *cliLimit)
	defer cancel()
	begin := time.Now()
	output, err := lab.Shell{Dialect: d, Dir: dir}.Run(ctx, "plan", "-refresh=false", "-lock=false", "-no-color")
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		b.Logf("%s was stopped after %s, so its time is a lower bound", d.Command(), *cliLimit)
		return *cliLimit
	}
	if err != nil || !strings.Contains(output, "No changes.") {
		b.Fatalf("%v:\n%.2000s", err, output)
	}
	return time.Since(begin)
}

// repeated takes the median of three runs after one that warms the file cache, unless that one is long.
func repeated(run func() time.Duration) time.Duration {
	if first := run(); first > 8*time.Second {
		return first
	}
	return median(3, run)
}

func median(runs int, run func() time.Duration) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		times[i] = run()
	}
	slices.Sort(times)
	return times[runs/2]
}
