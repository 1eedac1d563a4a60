package engine_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/addr"
	"planls/internal/model/planjson"
	"planls/internal/testing/lab"
)

// TestAHiddenVariableHidesNoChangeInGit is TestAHiddenInputHidesNoChange through the command line and a real
// repository. The edit is first uncommitted, and then committed on a branch.
func TestAHiddenVariableHidesNoChangeInGit(t *testing.T) {
	var total hidingTally
	t.Cleanup(func() { t.Logf("%+v", total.counts) })
	cache := t.TempDir()
	eachRecording(t, *seeds/3, func(t *testing.T, r *recording) {
		name := r.variableToHide(&total)
		if name == "" {
			return
		}
		base, _ := withoutVariable(r.before, name)
		edited, _ := withoutVariable(r.after, name)

		c := r.checkOut(t, cache)
		pending := c.flagged(nil)
		c.write(base)
		lab.Commit(t, c.dir)
		if got := c.flagged(nil); len(pending) == 0 && len(got) > 0 {
			t.Errorf("without %s and with no edit, these are flagged: %v", name, got)
		}

		c.write(edited)
		uncommitted := c.flagged(r.args)
		r.judge(t, name, uncommitted, &total)
		lab.Git(t, c.dir, "switch", "-q", "-c", "work")
		lab.Commit(t, c.dir)
		if d := cmp.Diff(uncommitted, c.flagged(r.args)); d != "" {
			t.Errorf("without %s, a commit changes what is flagged:\n%s", name, d)
		}
	})
}

// TestAHiddenVariableHidesNoChangeWithNoState takes both a variable and the state away. Each real change that
// planls finds with no state must still be flagged.
func TestAHiddenVariableHidesNoChangeWithNoState(t *testing.T) {
	var total hidingTally
	t.Cleanup(func() { t.Logf("%+v", total.counts) })
	cache := t.TempDir()
	eachRecording(t, *seeds/6, func(t *testing.T, r *recording) {
		name := r.variableToHide(&total)
		if name == "" {
			return
		}
		c := r.checkOut(t, cache)
		planWithNoState := func(h hiding) map[string]warning {
			c.write(h.base)
			lab.Commit(t, c.dir)
			c.write(h.files)
			return c.flagged(append([]string{"-assume-applied"}, r.args...))
		}
		whole := hiding{base: r.before, files: r.after}
		found, got := planWithNoState(whole), planWithNoState(whole.without(name))
		for address, change := range r.changed() {
			if said, isFound := found[address]; isFound {
				change.destroys = change.destroys && said.Destroys
				if own, hasOwn := got[address]; !hasOwn || change.destroys && !own.Destroys && !own.MayReplace {
					address = standInFor(address, got)
				}
				change.mustBeIn(t, got, address, name)
				total.count("changes")
			}
		}
	})
}

// standInFor returns the flagged instance that may stand for another one whose key is missing, or else that one.
func standInFor(address string, got map[string]warning) string {
	instance, _ := addr.ParseInstance(address)
	for _, flagged := range slices.Sorted(maps.Keys(got)) {
		other, _ := addr.ParseInstance(flagged)
		standsIn := strings.Contains(flagged, "(stand-in") || strings.Contains(flagged, "[0]")
		if standsIn && other.Block() == instance.Block() && (got[flagged].Destroys || !got[address].Destroys) {
			address = flagged
		}
	}
	return address
}

// variableToHide picks one by the case's seed. It returns nothing if the case is of no use.
func (r *recording) variableToHide(total *hidingTally) string {
	names := r.hideable()
	if r.actions == nil || len(names) == 0 {
		total.count("refused by the CLI, or nothing to hide")
		return ""
	}
	total.count("cases")
	return names[rand.New(rand.NewPCG(r.seed, 1)).IntN(len(names))]
}

// checkOut returns the case as it was applied, with its state.
func (r *recording) checkOut(t *testing.T, cache string) *checkout {
	all := maps.Clone(r.before) // so that the providers of both sides are installed
	maps.Copy(all, r.after)
	c := &checkout{t, r.dialect.Command(), lab.Folder(t, r.dialect, all), lab.Env(t, "XDG_CACHE_HOME="+cache), all}
	lab.Check(t, lab.WriteFiles(c.dir, map[string]string{"terraform.tfstate": r.stateText, ".gitignore": ".terraform*\n*.tfstate\n"}))
	c.write(r.before)
	return c
}

// A checkout is a root at the top of a repository.
type checkout struct {
	t   *testing.T
	cli string
	dir string
	env []string
	// files is the configuration that it holds.
	files map[string]string
}

// write puts another configuration in place of the last.
func (c *checkout) write(files map[string]string) {
	for name := range c.files {
		lab.Check(c.t, os.Remove(filepath.Join(c.dir, name)))
	}
	lab.Check(c.t, lab.WriteFiles(c.dir, files))
	c.files = files
}

// flagged is the package's flagged, for what `planls plan -json` prints.
func (c *checkout) flagged(args []string) map[string]warning {
	var stderr strings.Builder
	cmd := exec.CommandContext(c.t.Context(), lab.Planls(c.t), append([]string{"plan", "-json", "-cli=" + c.cli}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.dir, c.env, &stderr
	stdout, _ := cmd.Output() // a plan with errors is still printed
	var printed planjson.Plan
	if err := json.Unmarshal(stdout, &printed); err != nil {
		c.t.Fatalf("%v\n%s", err, &stderr)
	}
	found := map[string]warning{}
	for _, change := range printed.ResourceChanges {
		if actions := change.Change.Actions; change.Mode == "managed" && !slices.Equal(actions, []string{"no-op"}) {
			found[change.Address] = warning{Destroys: slices.Contains(actions, "delete") || found[change.Address].Destroys}
		}
	}
	for name, change := range printed.OutputChanges {
		if !slices.Equal(change.Actions, []string{"no-op"}) {
			found["output."+name] = warning{}
		}
	}
	for _, doubt := range printed.Planls.Changes {
		said, changes := found[doubt.Address]
		switch isOutput := strings.HasPrefix(doubt.Address, "output."); {
		case doubt.Incomplete:
			found[doubt.Address+"[*]"] = otherInstances
		case isOutput && changes && len(doubt.Gaps) > 0:
			found[doubt.Address] = warning{Maybe: true}
		case (doubt.Maybe || doubt.MayReplace) && !strings.Contains("."+doubt.Address, ".data."):
			found[doubt.Address] = warning{doubt.Maybe, said.Destroys, doubt.MayReplace}
		}
	}
	for _, deferred := range printed.Planls.Deferred {
		found[deferred.Address+"[*]"] = otherInstances
	}
	return found
}
