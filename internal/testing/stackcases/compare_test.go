package stackcases

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/eval/config"
	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

func TestCases(t *testing.T) {
	cache := t.TempDir()
	forEachCase(t, func(t *testing.T, c *Case) {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		lab.Check(t, err)
		lab.Check(t, c.layOut(dir, "after"))
		lab.Check(t, lab.WriteFiles(dir, c.settings()))
		options := project.Options{Env: lab.Env(t, "XDG_CACHE_HOME="+cache)}
		options.Flags.Destroy = c.after.Destroy
		for name, value := range c.after.Vars {
			options.Flags.Choices.Vars = append(options.Flags.Choices.Vars, config.VarArg{Name: name, Value: value})
		}
		folder := project.New(options)
		defer folder.Close()
		snapshot, err := folder.Plan(t.Context(), unit.ID{Dir: dir})
		lab.Check(t, err)

		lines, err := c.differences(dir, snapshot.Plan, snapshot.Problems)
		lab.Check(t, err)
		if len(lines) > 0 {
			t.Fatalf("- Terraform, + planls:\n%s", strings.Join(lines, "\n"))
		}
		if !snapshot.Plan.Failed() {
			checkViews(t, c, snapshot.Plan)
		}
	})
}

// settings returns the files that give planls the case's state and mapping.
func (c *Case) settings() map[string]string {
	state, migrated := c.file(wantUnstacked)
	if !migrated {
		state, _ = c.file(wantState)
	}
	var mapping strings.Builder
	for from, to := range c.mapping.Modules {
		fmt.Fprintf(&mapping, "%q = %q\n", "module."+from, to)
	}
	for from, to := range c.mapping.Resources {
		fmt.Fprintf(&mapping, "%q = %q\n", from, to)
	}
	return map[string]string{
		"state.json":  state,
		".planls.hcl": "environment \"case\" {\nstate = \"state.json\"\nmigrate = {\n" + mapping.String() + "}\n}\n",
	}
}

// checkViews holds the JSON plan to the recorded actions and deferrals, and has each other view name
// every object that Terraform would change.
func checkViews(t *testing.T, c *Case, p *plan.Plan) {
	var printed, clearly, document strings.Builder
	lab.Check(t, render.Terraform(&printed, p, render.Options{}))
	lab.Check(t, render.Clear(&clearly, p, render.Options{}))
	lab.Check(t, render.JSON(&document, p))
	lab.Check(t, hint.Annotate(io.Discard, p, false))
	type change struct {
		Address string
		Change  struct{ Actions []string }
	}
	var doc struct {
		Changes  []change `json:"resource_changes"`
		Deferred []struct {
			Reason string
			Change change `json:"resource_change"`
		} `json:"deferred_changes"`
	}
	lab.Check(t, json.Unmarshal([]byte(document.String()), &doc))
	inJSON := map[string]string{}
	for _, c := range doc.Changes {
		inJSON[c.Address] = fmt.Sprint(c.Change.Actions, "")
	}
	for _, d := range doc.Deferred {
		inJSON[d.Change.Address] = fmt.Sprint(d.Change.Change.Actions, d.Reason)
	}

	var want answer
	recorded, _ := c.file(wantAnswer)
	lab.Check(t, json.Unmarshal([]byte(recorded), &want))
	for key, e := range want {
		component, object, isObject := strings.Cut(key, " ")
		if !isObject || e.Actions == nil {
			continue
		}
		address := component + "." + strings.Fields(object)[0]
		if got, want := inJSON[address], fmt.Sprint(e.Actions, e.Deferred); got != want {
			t.Errorf("-json gives %s as %s, want %s", address, got, want)
		}
		if e.Actions[0] == "no-op" {
			continue
		}
		if !strings.Contains(printed.String(), "# "+address+" ") || !strings.Contains(clearly.String(), address) {
			t.Errorf("%s is not in both of:\n%s\n%s", address, &printed, &clearly)
		}
		if e.Deferred == "" && new(hint.Cache).View(p).Why(address) == nil {
			t.Errorf("%s has no explanation", address)
		}
	}
}
