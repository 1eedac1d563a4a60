//go:build unix

package workspace

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/unit/target"
)

// A remote is an http backend. With no state, it refuses as for an expired login.
type remote struct {
	state      atomic.Pointer[string]
	requests   atomic.Int32
	url, block string
}

func newRemote(t *testing.T) *remote {
	r := &remote{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if request.Method != http.MethodGet {
			t.Errorf("the backend got a %s", request.Method)
		}
		if state := r.state.Load(); state != nil {
			fmt.Fprint(w, *state)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	r.block = fmt.Sprintf("terraform {\n  backend \"http\" {\n    address = %q\n  }\n}\n", server.URL)
	return r
}

func TestRemoteStateIsFetchedOnOpenAndOnCommandOnly(t *testing.T) {
	server := newRemote(t)
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{"main.tf": server.block + resource(`"1"`)})
	r := e.open("main.tf")
	if s := e.settled(r, "no plan; Error: "+SummaryFetchFailed); !strings.Contains(s.Problems[0].Detail, "requires auth") {
		t.Errorf("the CLI's reason is missing: %s", s.Problems[0].Detail)
	}
	server.state.Store(new(applied("1")))
	r.RefreshState()
	e.settled(r, unchanged)

	before := server.requests.Load()
	for _, block := range []string{strings.Replace(server.block, "http://", "http://typing@", 1), "", server.block} {
		e.edit("main.tf", block+resource(`"2"`))
		e.settled(r, updated)
	}
	e.write("main.tf", server.block+resource(`"2"`))
	e.Save(e.path("main.tf"))
	e.Focus()
	if e.settled(r, updated); server.requests.Load() != before {
		t.Error("typing, saving or returning to a fresh state fetched it")
	}

	server.state.Store(nil)
	r.RefreshState()
	e.settled(r, updated+"; Warning: "+SummaryFetchFailed)
	server.state.Store(new(applied("2")))
	r.RefreshState()
	e.settled(r, unchanged)
}

func TestOldStateIsFetchedOnABranchSwitch(t *testing.T) {
	t.Parallel()
	server, dir := newRemote(t), t.TempDir()
	server.state.Store(new(applied("1")))
	lab.Check(t, lab.WriteFiles(dir, tree{"main.tf": server.block, ".git/HEAD": "ref: refs/heads/main"}))
	folder := OpenFolder(FolderOptions{Dir: dir, Env: lab.EnvWithCLIs(t), Trusted: true})
	defer folder.Close()
	_, err := folder.Plan(t.Context())
	lab.Check(t, err)
	s := folder.session
	for _, old := range []bool{false, true} {
		if old {
			s.state.tried = s.state.tried.Add(-staleAfter)
		}
		lab.Check(t, lab.WriteFiles(dir, tree{".git/HEAD": fmt.Sprint("ref: refs/heads/", old)}))
		s.setup.Recheck()
		if s.retarget(target.Choices{}); s.state.info().Fetching != old {
			t.Errorf("old = %v, fetching = %v", old, !old)
		}
	}
}

func TestStateIsFetchedSoonerIfThePlanHasChanges(t *testing.T) {
	t.Parallel()
	server := newRemote(t)
	server.state.Store(new(applied("1")))
	for value, want := range map[string]bool{`"1"`: false, `"2"`: true} {
		dir := t.TempDir()
		lab.Check(t, lab.WriteFiles(dir, tree{"main.tf": server.block + resource(value)}))
		folder := OpenFolder(FolderOptions{Dir: dir, Env: lab.EnvWithCLIs(t), Trusted: true})
		defer folder.Close()
		_, err := folder.Plan(t.Context())
		lab.Check(t, err)
		s := folder.session
		s.state.tried = s.state.tried.Add(-staleAfterWithChanges)
		if s.refetchOld(); s.state.info().Fetching != want {
			t.Errorf("with %s, fetching = %v", value, !want)
		}
	}
}

func TestWrapperRunsOnlyOnceTrusted(t *testing.T) {
	server := newRemote(t)
	server.state.Store(new(applied("1")))
	e := newEditor(t, Options{Env: lab.EnvWithCLIs(t)}, tree{
		"main.tf":     server.block + resource(`"2"`),
		"wrapper.sh":  `echo "$PROFILE" > ran; echo loading; exec "$@"`,
		".planls.hcl": "environment \"e\" {\n command = [\"sh\", \"wrapper.sh\"]\n env = { PROFILE = \"p\" }\n}",
	})
	r := e.open("main.tf")
	r.RefreshState()
	e.settled(r, "no plan; "+untrusted)
	if _, err := os.Stat(e.path("ran")); err == nil || server.requests.Load() > 0 {
		t.Error("a program ran in an untrusted folder")
	}
	lab.Check(t, e.Trust(e.dir))
	e.settled(r, updated)
	if ran, _ := os.ReadFile(e.path("ran")); string(ran) != "p\n" {
		t.Errorf("the wrapper saw %q", ran)
	}
}

func TestSettingsAboveTheTrustedFolderDoNotCount(t *testing.T) {
	e := newEditor(t, Options{}, tree{
		".planls.hcl": `environment "outer" {}`, "inner/main.tf": resource(`"2"`), "inner/terraform.tfstate": applied("1"),
	})
	lab.Check(t, e.Trust(e.path("inner")))
	r := e.open("inner/main.tf")
	for _, want := range []string{"", "outer"} {
		snapshot, err := r.Settle(t.Context())
		lab.Check(t, err)
		if got := strings.Join(snapshot.Target.Environments, " "); got != want {
			t.Errorf("the environments are %q, want %q", got, want)
		}
		lab.Check(t, e.Trust(e.dir))
	}
}

func TestEncryptedStateFollowsAnApply(t *testing.T) {
	const settings = `
		variable "passphrase" {}
		terraform {
			encryption {
				key_provider "pbkdf2" "k" {
					passphrase = var.passphrase
					iterations = 200000
				}
				method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
				state { method = method.aes_gcm.m }
			}
		}
	`
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t)}, tree{
		"main.tf": settings + resource(`"1"`), "key.auto.tfvars": `passphrase = "sixteen or more letters"`,
	})
	lab.Run(t, dialect.OpenTofu, e.dir, "apply", "-auto-approve")
	e.write("main.tf", settings+resource(`"2"`))
	r := e.open("main.tf")
	e.settled(r, updated)
	lab.Run(t, dialect.OpenTofu, e.dir, "apply", "-auto-approve")
	e.settled(r, unchanged)
}

func TestBaselineIsHeadElseFirstSeen(t *testing.T) {
	t.Parallel()
	dir, env := t.TempDir(), lab.Env(t)
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, env
		lab.Check(t, cmd.Run())
	}
	lab.Check(t, lab.WriteFiles(dir, tree{"tracked.tf": "# committed"}))
	git("init")
	git("add", ".")
	git("commit", "-m", "first")
	for _, isTrusted := range []bool{false, true} {
		lab.Check(t, lab.WriteFiles(dir, tree{"tracked.tf": "# opened", "new.tf": "# opened"}))
		folder := OpenFolder(FolderOptions{Dir: dir, Env: env, Trusted: isTrusted})
		defer folder.Close()
		s := folder.session
		want := func(name, want string) {
			t.Helper()
			s.inputs.Recheck()
			s.setup.Recheck()
			s.retarget(target.Choices{})
			_, err := folder.Plan(t.Context())
			if got, ok := s.baseline.text(filepath.Join(dir, name)); got != want || !ok || err != nil {
				t.Errorf("trusted = %v, %s: got %q, %v, %v; want %q", isTrusted, name, got, ok, err, want)
			}
		}
		want("new.tf", "# opened")
		lab.Check(t, lab.WriteFiles(dir, tree{"tracked.tf": "# saved", "new.tf": "# saved"}))
		want("new.tf", "# opened")
		if !isTrusted {
			want("tracked.tf", "# opened")
			continue
		}
		want("tracked.tf", "# committed")
		git("commit", "-am", "second")
		want("tracked.tf", "# saved")
	}
}
