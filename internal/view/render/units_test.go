package render_test

// How units read with plans from the real engine is tested in package hint.

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/view/render"
)

const (
	replaced = "replace \"a.b\" {\nbefore = { text = \"old-text\" }\nafter = { text = \"new-text\" }\nforces = \"text\"\n}\n"
	removed  = "destroy \"z.z\" {\nbefore = { id = \"i\" }\n}\n"
)

func unit(t *testing.T, id, changes string) *plan.Unit {
	t.Helper()
	return &plan.Unit{ID: id, Name: id, Dir: id, Kind: "module", Plan: parsePlan(t, []byte(changes))}
}

func units(t *testing.T, format string, all ...*plan.Unit) string {
	t.Helper()
	var out strings.Builder
	lab.Check(t, render.Units(&out, all, format, render.Options{}))
	return out.String()
}

func TestUnitsAreNeverFalselyCalm(t *testing.T) {
	calm, changing := unit(t, "calm", ""), unit(t, "prod", replaced)
	failed, pending := &plan.Unit{ID: "x", NotPlanned: "no login"}, &plan.Unit{ID: "y", Behind: true}
	sketch := &plan.Unit{ID: "new", NotPlanned: "no state", Plan: changing.Plan}
	behind := &plan.Unit{ID: "old", Behind: true, Plan: calm.Plan}
	net := unit(t, "net", "")
	net.Plan.Outputs = []*plan.Output{{Name: "changed", Action: plan.Update}, {Name: "same"}}
	reader := func(u plan.Unit, output string) *plan.Unit {
		u.Downstream, u.Reads, u.Uses = true, []string{"net"}, []plan.Use{{Upstream: "net", Output: output}}
		return &u
	}
	broken := unit(t, "broken", "")
	broken.Plan.Problems = []source.Problem{{Summary: "Bad"}}
	doubted := unit(t, "doubted", "")
	doubted.Plan.Caveats = []string{"The workspace does not exist."}
	for _, c := range []struct {
		want  string
		units []*plan.Unit
	}{
		{"No units", nil},
		{"No changes", []*plan.Unit{calm}},
		{"No changes in 2 units", []*plan.Unit{calm, unit(t, "other", "")}},
		{"Not planned: no login", []*plan.Unit{failed}},
		{"No plan of 2 units · 1 not planned · 1 being planned", []*plan.Unit{failed, pending}},
		{"No known changes in 1 of 2 units · 1 not planned", []*plan.Unit{calm, sketch}},
		{"No known changes in 1 of 2 units · 1 being planned", []*plan.Unit{calm, pending}},
		{"No known changes in 2 units · stale", []*plan.Unit{calm, behind}},
		{"No known changes in 2 units · has errors", []*plan.Unit{calm, broken}},
		{"No known changes in 2 units · 1 caveat", []*plan.Unit{calm, doubted}},
		{"1 to destroy, 1 to replace in 2 of 3 units (prod, eu)", []*plan.Unit{calm, changing, unit(t, "eu", removed)}},
		{"1 output to change", []*plan.Unit{net, reader(*changing, "changed"), reader(*failed, "same")}},
		{"1 output to change in 1 of 2 units (net) · 1 not planned", []*plan.Unit{net, reader(*failed, "changed")}},
		{"1 output to change in 1 of 2 units (net) · 1 not planned", []*plan.Unit{net, reader(*failed, "")}},
		{"1 output to change in 1 of 2 units (net) · stale", []*plan.Unit{net, reader(*behind, "changed")}},
		{"1 output to change in 1 of 2 units (net) · has errors", []*plan.Unit{net, reader(*broken, "changed")}},
	} {
		if got := render.UnitsSummary(c.units); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if brief := render.UnitsBrief(c.units); strings.HasPrefix(brief, "no changes") != strings.HasPrefix(c.want, "No changes") {
			t.Errorf("%q is in brief %q", c.want, brief)
		}
	}
}

func TestUnitsWithEqualTextArePrintedOnce(t *testing.T) {
	got := units(t, "terraform", unit(t, "dev", replaced), unit(t, "calm", ""), unit(t, "prod", replaced), unit(t, "eu", removed))
	if strings.Count(got, "must be replaced") != 1 || !strings.Contains(got, "── dev, prod ──") || strings.Contains(got, "── calm") {
		t.Errorf("got:\n%s", got)
	}
	if strings.Index(got, "── eu ──") > strings.Index(got, "── dev") {
		t.Errorf("the destroy does not lead:\n%s", got)
	}
}

func TestEachUnitIsMaskedWithItsOwnSecrets(t *testing.T) {
	hidden := unit(t, "prod", replaced)
	hidden.Plan.Secrets = secret.NewSet([]string{"new-text"})
	for _, format := range []string{"clear", "markdown"} {
		got := strings.ReplaceAll(units(t, format, unit(t, "dev", replaced), hidden), "`", "")
		_, prod, found := strings.Cut(got, "a.b in prod")
		if !found || strings.Contains(prod, "new-text") || !strings.Contains(got, "new-text") {
			t.Errorf("as %s:\n%s", format, got)
		}
	}
}

func TestMarkdownOfUnitsKeepsTheDestroys(t *testing.T) {
	var all []*plan.Unit
	for i := range 60 {
		long := fmt.Sprintf("{ list = [for i in range(150) : \"value ${i} of the unit %d\"] }", i)
		all = append(all, unit(t, fmt.Sprint("u", i), fmt.Sprintf(
			"replace \"a.b\" {\nbefore = { size = 1 }\nafter = %s\n}\ncreate \"c.d\" {\nafter = %[1]s\n}\n", long)))
	}
	got := units(t, "markdown", all...)
	if len(got) > 65_536 || !strings.Contains(got, "Not shown: 60 more changes; the details of") {
		t.Errorf("a comment of %d bytes ends in %q", len(got), got[len(got)-120:])
	}
	for _, u := range all {
		if !strings.Contains(got, "replace** `a.b` in `"+u.Name+"`") {
			t.Errorf("the replacement in %s is left out", u.Name)
		}
	}
}

func TestNamesOfUnitsStayText(t *testing.T) {
	odd := unit(t, "a|`b\x1b[2J\n", replaced)
	failed := &plan.Unit{ID: "x", Name: "x", NotPlanned: "<img> \x1b[2J", Remedy: "[a](b)"}
	for _, format := range []string{"terraform", "clear", "markdown"} {
		if got := units(t, format, odd, failed); strings.Contains(got, "\x1b") {
			t.Errorf("as %s: %q", format, got)
		}
	}
	got := units(t, "markdown", odd, failed)
	if !strings.Contains(got, "| `` a\\|`b\\x1b[2J\\n `` | 1 to replace |") ||
		strings.Contains(got, "<img>") || strings.Contains(got, "[a](b)") {
		t.Errorf("got:\n%s", got)
	}
	var one strings.Builder
	lab.Check(t, render.MarkdownOf(&one, "live/app@prod", odd.Plan))
	if !strings.HasPrefix(one.String(), "### 1 to replace · `live/app@prod`\n") {
		t.Errorf("got:\n%s", one.String())
	}
}

func TestUnitsAsData(t *testing.T) {
	app := unit(t, "app@prod", replaced)
	app.Dir, app.Environment, app.Reads = "app", "prod", []string{"net"}
	app.Plan.Changes()[0].Awaits = []string{"net"}
	all := []*plan.Unit{{ID: "net", Dir: "net", Kind: "stack", NotPlanned: "no state", Plan: app.Plan}, app}

	var out strings.Builder
	lab.Check(t, render.UnitsJSON(&out, "/", all))
	var doc struct{ Units []map[string]json.RawMessage }
	lab.Check(t, json.Unmarshal([]byte(out.String()), &doc))
	if net := doc.Units[0]; net["plan"] != nil || string(net["not_planned"]) != `"no state"` {
		t.Errorf("a sketch is given as %s", net)
	}
	if got := string(doc.Units[1]["plan"]); !strings.Contains(got, `"changes":[{"address":"a.b","certainty":"planned","after":["net"]}]`) {
		t.Errorf("got %s", got)
	}

	out.Reset()
	lab.Check(t, render.UnitList(&out, all, true))
	lab.Check(t, render.UnitList(&out, all, false))
	const want = `{"units":[{"id":"net","dir":"net","environment":"","kind":"stack","reads":[]},` +
		`{"id":"app@prod","dir":"app","environment":"prod","kind":"module","reads":["net"]}]}
UNIT      KIND    READS
net       stack
app@prod  module  net
`
	if d := cmp.Diff(want, out.String()); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
}

func TestProblemsOfUnitsAreSaidOnce(t *testing.T) {
	shared := source.Problem{Summary: "Bad", Range: source.Range{File: &source.File{Path: "/mod/main.tf"}}}
	login := func(id string) *plan.Unit {
		at := source.Range{File: &source.File{Path: "/" + id + "/main.tf"}}
		return &plan.Unit{ID: id, Name: id, NotPlanned: "no login", Problems: []source.Problem{{Summary: "Denied", Range: at}}}
	}
	dev, prod := unit(t, "dev", ""), unit(t, "prod", "")
	dev.Problems, prod.Problems = []source.Problem{shared}, []source.Problem{shared}
	var out strings.Builder
	lab.Check(t, render.UnitProblems(&out, "/", []*plan.Unit{dev, prod, login("a"), login("b")}, render.Options{}))
	if want := "mod/main.tf:1:1: Error: Bad (in dev, prod)\na/main.tf:1:1: Error: Denied (in a, b)\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestADownstreamUnitKeepsAllItsDoubts(t *testing.T) {
	app := unit(t, "app", replaced)
	app.Downstream, app.Plan.Caveats = true, []string{"The workspace does not exist."}
	change := app.Plan.Changes()[0]
	change.Awaits, change.Certainty = []string{"net"}, plan.Assumed
	for i := range 30 {
		change.Gaps = append(change.Gaps, plan.Gap{Subject: fmt.Sprint("var.v", i), Reason: "is not set"})
	}
	got := units(t, "clear", app)
	if strings.Count(got, "is not set") != 30 || !strings.Contains(got, app.Plan.Caveats[0]) {
		t.Errorf("got:\n%s", got)
	}
}

func TestARemarkOnAnOutputStaysText(t *testing.T) {
	net := unit(t, "net", "")
	gaps := []plan.Gap{{Subject: "a\x1b[2J.txt", Reason: "is not there"}}
	net.Plan.Outputs = []*plan.Output{{Name: "id", Action: plan.Create, After: cty.DynamicVal, Certainty: plan.Assumed, Gaps: gaps}}
	if got := units(t, "clear", net); strings.Contains(got, "\x1b") || !strings.Contains(got, `for want of a\x1b[2J.txt`) {
		t.Errorf("got %q", got)
	}
}

func TestTheHoverOfADeploymentSaysThatItIsCut(t *testing.T) {
	p := &plan.Plan{Stack: &plan.Stack{}}
	for i := range 12 {
		p.Gaps = append(p.Gaps, plan.Gap{Subject: fmt.Sprint("var.v", i), Reason: "is not set"})
	}
	if got := render.DeploymentHover(p); !strings.HasSuffix(got, "… and 2 more") {
		t.Errorf("got:\n%s", got)
	}
}
