package tgcases_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"planls/internal/project"
	"planls/internal/project/index"
	"planls/internal/testing/lab"
	"planls/internal/testing/tgcases"
	"planls/internal/unit"
)

// A network is a unit whose state is on a server, and has one output.
type network struct {
	name    atomic.Value
	fetches atomic.Int64
	refuses atomic.Bool
}

// readers returns a repository in which some units read a network's output. Its files say "green", and its state "blue".
func (n *network) readers(t *testing.T, names ...string) tgcases.Repository {
	t.Helper()
	n.name.Store("blue")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		n.fetches.Add(1)
		if n.refuses.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"version": 4, "serial": 1, "lineage": "l", "outputs": {"name": {"value": %q, "type": "string"}}}`, n.name.Load())
	}))
	t.Cleanup(server.Close)
	var archive strings.Builder
	fmt.Fprintf(&archive, `
-- net/main.tf --
output "name" { value = "green" }
-- net/terragrunt.hcl --
remote_state {
  backend  = "http"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { address = %q }
}
`, server.URL)
	for _, name := range names {
		fmt.Fprintf(&archive, `
-- %[1]s/main.tf --
variable "net" {}
output "net" { value = var.net }
-- %[1]s/terragrunt.hcl --
dependency "net" {
  config_path = "../net"
}
inputs = { net = dependency.net.outputs.name }
`, name)
	}
	return committed(t, archive.String())
}

func TestAStateThatManyReadIsFetchedOnce(t *testing.T) {
	t.Parallel()
	var n network
	r := n.readers(t, "a", "b", "c")
	succeed(t, r, "plan", "net")
	once := n.fetches.Swap(0)
	shown := succeed(t, r, "plan", "-all", "-format=clear")
	if got := n.fetches.Load(); got != once || once == 0 || !strings.Contains(shown, "4 outputs to change") {
		t.Errorf("one fetch makes %d requests, and all units make %d, for the plan:\n%s", once, got, shown)
	}
}

func TestAReaderCatchesUpWithAnUpstreamThatWasApplied(t *testing.T) {
	t.Parallel()
	var n network
	r := n.readers(t, "app")
	env, err := r.Environment()
	lab.Check(t, err)
	var away atomic.Int64
	start := time.Now()
	p := project.New(project.Options{Env: env, Editor: true, Now: func() time.Time { return start.Add(time.Duration(away.Load())) }})
	t.Cleanup(p.Close)
	p.SetArea(index.Area{Tops: []string{r.Dir}})
	p.View(unit.ID{Dir: filepath.Join(r.Dir, "net")}, nil)
	app := p.View(unit.ID{Dir: filepath.Join(r.Dir, "app")}, nil)
	if s, err := app.Settle(t.Context()); err != nil || s.Onward == nil {
		t.Fatalf("the network's change does not reach the app: %v", err)
	}

	n.name.Store("green")
	away.Store(int64(2 * time.Minute))
	p.Recheck(unit.Returned)
	s, err := app.Settle(t.Context())
	lab.Check(t, err)
	if got := s.Plan.Outputs[0].After.AsString(); got != "green" {
		t.Errorf("once the network is applied, the app reads %q", got)
	}

	n.refuses.Store(true)
	away.Store(int64(time.Hour))
	p.Recheck(unit.Returned)
	s, err = app.Settle(t.Context())
	lab.Check(t, err)
	if gaps := s.Plan.Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, "could not be read again") {
		t.Errorf("outputs that could not be fetched again are not in doubt: %v", gaps)
	}
}
