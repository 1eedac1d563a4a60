//go:build unix

package workspace

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/unit/states"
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
	if s := e.settled(r, "no plan; Error: "+unit.SummaryFetchFailed); !strings.Contains(s.Problems[0].Detail, "requires auth") {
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
	e.Save()
	e.Focus()
	if e.settled(r, updated); server.requests.Load() != before {
		t.Error("typing, saving or returning to a fresh state fetched it")
	}

	server.state.Store(nil)
	r.RefreshState()
	e.settled(r, updated+"; Warning: "+unit.SummaryFetchFailed)
	server.state.Store(new(applied("2")))
	r.RefreshState()
	e.settled(r, unchanged)
}

// A clock is the time, moved on by as much as a test says.
type clock struct{ ahead atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func TestOldStateIsFetchedOnABranchSwitch(t *testing.T) {
	var c clock
	server := newRemote(t)
	server.state.Store(new(applied("1")))
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t), Now: c.now}, tree{"main.tf": server.block + resource(`"1"`)})
	lab.Commit(t, e.dir)
	r := e.open("main.tf")
	e.settled(r, unchanged)
	for _, old := range []bool{false, true} {
		if old {
			c.ahead.Add(int64(states.StaleAfter))
		}
		before := server.requests.Load()
		lab.Git(t, e.dir, "switch", "-c", fmt.Sprint(old))
		if e.settled(r, unchanged); (server.requests.Load() > before) != old {
			t.Errorf("old = %v, fetched = %v", old, !old)
		}
	}
}

func TestStateIsFetchedSoonerIfThePlanHasChanges(t *testing.T) {
	for value, want := range map[string]string{`"1"`: unchanged, `"2"`: updated} {
		t.Run(value, func(t *testing.T) {
			var c clock
			server := newRemote(t)
			server.state.Store(new(applied("1")))
			e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t), Now: c.now}, tree{"main.tf": server.block + resource(value)})
			r := e.open("main.tf")
			e.settled(r, want)
			before := server.requests.Load()
			c.ahead.Add(int64(states.StaleAfterWithChanges))
			e.Focus()
			if e.settled(r, want); (server.requests.Load() > before) != (want == updated) {
				t.Errorf("fetched = %v", want != updated)
			}
		})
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
		if got := strings.Join(snapshot.Environments, " "); got != want {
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

func TestAUnitOutOfViewIsNotFetchedSoonerForItsChanges(t *testing.T) {
	var c clock
	server := newRemote(t)
	server.state.Store(new(applied("1")))
	const call = `module "m" { source = "../m" }` + "\n"
	e := newEditor(t, Options{Trusted: true, Env: lab.EnvWithCLIs(t), Now: c.now}, tree{
		"m/main.tf": "locals {}", "near/main.tf": call + resource(`"1"`), "near/terraform.tfstate": applied("1"),
		"remote/main.tf": server.block + call + resource(`"2"`),
	})
	r := e.open("near/main.tf")
	e.open("m/main.tf")
	e.settled(r, unchanged)
	for _, age := range []time.Duration{states.StaleAfterWithChanges, states.StaleAfter} {
		before := server.requests.Load()
		c.ahead.Store(int64(age))
		e.Focus()
		e.settled(r, unchanged)
		if fetched := server.requests.Load() > before; fetched != (age == states.StaleAfter) {
			t.Errorf("after %v, fetched = %v", age, fetched)
		}
	}
}
