package conformance

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/testing/generate"
	"planls/internal/testing/lab"
	"planls/internal/view/render"
)

var histories = flag.Uint64("histories", 3, "how many seeds TestHistories takes")

// TestHistories applies one version of a generated configuration, commits a later one to main, and a third to a branch.
// The branch's own and pending changes together must be the real CLI's plan. The pending ones must be in its plan of
// main, and the others must not.
func TestHistories(t *testing.T) {
	var own, pending, compared atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d of %d histories were compared with a base, in %d own and %d pending changes",
			compared.Load(), *histories, own.Load(), pending.Load())
		if !t.Failed() && compared.Load() > 1 && (own.Load() == 0 || pending.Load() == 0) {
			t.Error("these seeds lack one kind of change")
		}
	})
	cache := t.TempDir()
	for seed := uint64(1); seed <= *histories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			versions := generate.Versions(seed, dialect.Terraform, 6)
			h := history{T: t, shell: lab.Shell{Dialect: dialect.Terraform, Dir: lab.Folder(t, dialect.Terraform, nil), Env: frugal}}
			h.checkOut(versions[0])
			if _, err := h.shell.Run(t.Context(), "apply", "-auto-approve"); !exited(err) { // what it did apply is state enough
				lab.Check(t, err)
			}
			h.checkOut(versions[3])
			ofBase := h.realPlan()
			lab.Git(t, h.shell.Dir, "switch", "-qc", "work")
			h.checkOut(versions[5])
			want, got := h.realPlan(), h.planls(cache)
			if got.Failed() != (want == nil) {
				t.Fatalf("the CLI fails: %t, but planls has the problems %v", want == nil, got.Problems)
			} else if want == nil {
				return
			}

			ownPart, pendingPart := got.Split()
			ours, theirs := h.changesIn(ownPart), h.changesIn(pendingPart)
			lines := unshared(want.leaves(), append(ours.leaves(), theirs.leaves()...))
			if lines != nil || len(ours)+len(theirs) != len(want) {
				t.Fatalf("%d own and %d pending against %d: %s", len(ours), len(theirs), len(want), &Difference{Values, lines})
			}
			if ofBase == nil { // a CLI that fails does not say what the base would do
				return
			}
			compared.Add(1)
			for _, address := range slices.Sorted(maps.Keys(want)) {
				_, isPending := theirs[address]
				lines := unshared(effectOf(ofBase, address), effectOf(want, address))
				switch {
				case isIdle(want[address]):
					if isPending {
						t.Errorf("%s is pending, and nothing happens to it", address)
					}
				case isPending != (lines == nil):
					t.Errorf("%s is pending: %t, but the plans of the base and the branch differ in %q", address, isPending, lines)
				case isPending:
					pending.Add(1)
				default:
					own.Add(1)
				}
			}
		})
	}
}

func isIdle(change map[string]any) bool {
	return lab.JSON(change["actions"]) == `["no-op"]` && change["previous_address"] == nil && change["importing"] == nil
}

// effectOf lists what a plan does at an address, without its reasons.
func effectOf(all changes, address string) []string {
	one := changes{address: all[address]}
	return one.only([]string{"actions", "after", "after_unknown", "after_sensitive", "importing", "previous_address"}).leaves()
}

// A history is a repository whose top is a root module.
type history struct {
	*testing.T
	shell lab.Shell
	files generate.Files
}

// checkOut commits a version in place of the last.
func (h *history) checkOut(files generate.Files) {
	for name := range h.files {
		lab.Check(h, os.Remove(filepath.Join(h.shell.Dir, name)))
	}
	h.files = maps.Clone(files)
	h.files[".gitignore"] = ".terraform*\n*.tfstate*\nsaved\n"
	lab.Check(h, lab.WriteFiles(h.shell.Dir, h.files))
	if err := initialise(h.Context(), h.shell, QuickInit); !exited(err) {
		lab.Check(h, err)
	}
	lab.Commit(h, h.shell.Dir)
}

// realPlan returns nil if the CLI fails.
func (h *history) realPlan() changes {
	if _, err := h.shell.Run(h.Context(), "plan", "-refresh=false", "-lock=false", "-out=saved"); exited(err) {
		return nil
	}
	text, err := h.shell.Run(h.Context(), "show", "-json", "saved")
	lab.Check(h, err)
	found, err := changesOf(text)
	lab.Check(h, err)
	return found
}

func (h *history) planls(cache string) *plan.Plan {
	p := project.New(project.Options{Env: lab.Env(h, "XDG_CACHE_HOME="+cache)})
	h.Cleanup(p.Close)
	found, err := query.PlanUnits(h.Context(), p, query.Scope{Dir: h.shell.Dir, Compared: true}, nil)
	lab.Check(h, err)
	if len(found.Units) != 1 || found.Units[0].Plan == nil {
		h.Fatalf("want one unit with a plan, got %+v", found.Units)
	}
	return found.Units[0].Plan
}

func (h *history) changesIn(p *plan.Plan) changes {
	var text strings.Builder
	lab.Check(h, render.JSON(&text, p))
	found, err := changesOf(text.String())
	lab.Check(h, err)
	return found
}
