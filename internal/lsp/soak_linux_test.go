package lsp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
)

var soakFor = flag.Duration("soak", 0, "how long TestSoak goes on, beyond its first few rounds")

const (
	// soakSeeds is the number of different rounds. They recur, so that what they ask of providers
	// is soon cached, while edits of tally give the server text that it has never seen.
	soakSeeds = 8
	// mostCached is more questions than the cache of answers has room for.
	mostCached = 4000
	tally      = `resource "terraform_data" "tally" { input = "edit 0" }
resource "framework_thing" "kept" { name = "kept" }
`
)

// A soak is one long day of one server.
type soak struct {
	*testing.T
	*lsptest.Editor
	dir, main string
	versions  []generate.Files
	onDisk    generate.Files
	states    []string
	// shared is the module that the other units call.
	shared string

	edits, swaps, switches, kills, questions int
}

// TestSoak edits, switches branch, swaps the state and kills providers at random. After each round
// the plan must be that of a new server, and at the end the server must hold no more than it did.
func TestSoak(t *testing.T) {
	s := newSoak(t)
	want := s.freshPlan()
	var (
		start    = time.Now()
		early    footprint
		measured bool
		rounds   int
	)
	for ; rounds < 3 || time.Since(start) < *soakFor; rounds++ {
		random := rand.New(rand.NewPCG(uint64(rounds%soakSeeds), 0))
		for range 40 {
			s.step(random)
		}
		s.settle(want)
		if running := len(s.providers()); running > 2*s.mostProcesses() { // Those of half-typed provider blocks wait for a collection.
			t.Errorf("%d providers are running after round %d", running, rounds)
		}
		if !measured && rounds >= 1 && time.Since(start) >= *soakFor/4 {
			early, measured = s.footprint(), true
		}
	}
	late := s.footprint()
	t.Logf("%d units, %d rounds: %d edits, %d state swaps, %d branch switches, %d kills\nearly: %+v\nlate:  %+v",
		*soakUnits, rounds, s.edits, s.swaps, s.switches, s.kills, early, late)
	// A process that has been killed is started again only when it is needed, and brings goroutines.
	// Each new question leaves its answers in a cache, which has a cap of its own.
	more, cachedKiB := max(late.processes-early.processes, 0), 2*(min(late.questions, mostCached)-min(early.questions, mostCached))
	if late.processes > s.mostProcesses() || late.goroutines > early.goroutines+10+25*more || late.heapKiB > early.heapKiB+cachedKiB+1024*(2+more) {
		t.Errorf("the server has grown from %+v to %+v", early, late)
	}
}

func newSoak(t *testing.T) *soak {
	s := &soak{T: t, dir: folder(t, nil)}
	for seed := uint64(0); s.versions == nil || !strings.Contains(s.versions[0]["main.tf"], `resource "framework_thing"`); seed++ {
		s.versions = generate.Versions(seed, dialect.Terraform, 6)
	}
	s.main = filepath.Join(s.dir, "main.tf")
	for _, version := range s.versions {
		version["tally.tf"] = tally
	}
	for _, version := range s.versions[:2] {
		s.checkOut(version)
		lab.Run(t, dialect.Terraform, s.dir, "apply", "-auto-approve")
		s.states = append(s.states, read(t, filepath.Join(s.dir, "terraform.tfstate")))
	}
	s.checkOut(s.versions[0])
	s.addUnits()
	withStore := func(t testing.TB, extra ...string) []string { return lab.Env(t, append(extra, "PLANLS_STORE=")...) }
	s.Editor = lsptest.Initialize(serveIn(t, withStore).connect(t), lsptest.Settings{Folder: s.dir, Trusted: true, Status: true})
	s.Open(s.main, s.versions[0]["main.tf"])
	s.Open(s.shared, sharedModule)
	s.Open(filepath.Join(s.dir, "tally.tf"), tally)
	return s
}

func (s *soak) freshPlan() (text string) {
	s.Run("fresh", func(t *testing.T) {
		editor := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: s.dir, Trusted: true})
		editor.Open(s.main, read(t, s.main))
		editor.Open(s.shared, sharedModule)
		text = s.plans(editor)
	})
	if !strings.Contains(text, "Plan: ") {
		s.Fatalf("the plan to compare with has no changes:\n%s", text)
	}
	return text
}

func (s *soak) checkOut(version generate.Files) {
	for name := range s.onDisk {
		if _, kept := version[name]; !kept {
			lab.Check(s.T, os.Remove(filepath.Join(s.dir, name)))
		}
	}
	lab.Check(s.T, lab.WriteFiles(s.dir, version))
	lab.Check(s.T, lab.QuickInit(dialect.Terraform, s.dir))
	s.onDisk = version
}

func (s *soak) setText(path, text string) {
	old, _ := s.Text(path)
	s.Replace(path, old, text)
	s.edits++
}

// askProvider makes an edit for which no answer is cached.
func (s *soak) askProvider() {
	s.questions++
	s.setText(filepath.Join(s.dir, "tally.tf"), strings.Replace(tally, `name = "kept"`, fmt.Sprintf(`name = "%d"`, s.questions), 1))
}

func (s *soak) putState(text string) {
	path := filepath.Join(s.dir, "terraform.tfstate")
	lab.Check(s.T, os.WriteFile(path+".new", []byte(text), 0o644))
	lab.Check(s.T, os.Rename(path+".new", path))
	s.swaps++
}

func (s *soak) step(random *rand.Rand) {
	switch n := random.IntN(40); {
	case n < 2:
		s.checkOut(s.versions[random.IntN(len(s.versions))])
		s.setText(s.main, s.onDisk["main.tf"])
		s.switches++
	case n < 5:
		state := s.states[random.IntN(len(s.states))]
		s.putState([]string{state, state, state[:len(state)/2], ""}[random.IntN(4)])
	case n < 7:
		s.askProvider()
		if random.IntN(2) == 0 { // otherwise the kill races the call
			s.PlanText(s.main)
		}
		for _, pid := range s.providers() {
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				s.kills++
			}
		}
	case n < 9:
		s.editSharedModule(random)
	case n < 16:
		s.setText(filepath.Join(s.dir, "tally.tf"), strings.Replace(tally, "edit 0", fmt.Sprint("edit ", s.edits), 1))
	default:
		text := []rune(s.onDisk["main.tf"])
		at := random.IntN(len(text) + 1)
		typed := []string{"", `"`, "{", "x", "1", "\n}\n", "#", "😀"}[random.IntN(8)]
		s.setText(s.main, string(text[:at])+typed+string(text[min(at+random.IntN(3), len(text)):]))
	}
	switch random.IntN(6) {
	case 0:
		s.PlanText(s.main)
	case 1, 2:
		s.Hints(s.main)
	case 3:
		s.Hover(filepath.Join(s.dir, "tally.tf"), `"tally"`)
		s.Start("planls/changes", lsptest.Object{"uri": lsptest.URI(s.main)}).Response()
	}
}

// settle puts all back as it was, and waits for the plan that a new server gave.
func (s *soak) settle(want string) {
	s.checkOut(s.versions[0])
	s.putState(s.states[1])
	s.setText(s.main, s.onDisk["main.tf"])
	s.setText(filepath.Join(s.dir, "tally.tf"), tally)
	s.setText(s.shared, sharedModule)
	// A provider that was killed again and again is held back for a time, whose end is no event.
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		got := s.plans(s.Editor)
		if got == want {
			break
		}
		if time.Now().After(deadline) {
			s.Fatalf("after %d edits the plan is\n%s\nwhere a new server gave\n%s", s.edits, got, want)
		}
	}
	s.Forget()
}

// providers lists the children of this process that are the test providers.
func (s *soak) providers() (pids []int) {
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if target, _ := os.Readlink(link); !strings.HasPrefix(filepath.Base(target), "terraform-provider-") {
			continue
		}
		if status, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "status")); strings.Contains(string(status), fmt.Sprintf("PPid:\t%d\n", os.Getpid())) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// mostProcesses allows one for each provider block, and for each of the two providers one for its
// default configuration and one for none. The other units share one for each zone.
func (s *soak) mostProcesses() int {
	most := 4 + soakZones
	for _, text := range s.versions[0] {
		most += strings.Count(text, `provider "`)
	}
	return most
}

type footprint struct{ heapKiB, goroutines, processes, questions int }

func (s *soak) footprint() footprint {
	s.askProvider()
	s.PlanText(s.main)
	s.Forget()
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only sets pooled objects aside
	runtime.ReadMemStats(&stats)
	return footprint{int(stats.HeapAlloc >> 10), runtime.NumGoroutine(), len(s.providers()), s.questions}
}
