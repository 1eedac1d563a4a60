package verify

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/state"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
	"planls/internal/view/render"
)

// A world is a root that the real CLI has applied. The test providers keep nothing outside state,
// so a test makes drift by altering the state and telling of that in the CLI's plan.
type world struct {
	*testing.T
	dir       string
	providers *pool.Pool
}

func newWorld(t *testing.T, main string) world {
	t.Parallel()
	dir := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": main})
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
	providers := pool.New(pool.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), Trusted: true})
	t.Cleanup(providers.Close)
	return world{t, dir, providers}
}

func (w world) realPlan() (doc map[string]any) {
	lab.Run(w, dialect.Terraform, w.dir, "plan", "-out=plan")
	lab.Check(w, json.Unmarshal([]byte(lab.Run(w, dialect.Terraform, w.dir, "show", "-json", "plan")), &doc))
	return doc
}

// drifted returns the verdict on a world in which the stored texts have become others.
func (w world) drifted(replacements ...string) (*Verdict, *plan.Plan) {
	path := filepath.Join(w.dir, "terraform.tfstate")
	text, err := os.ReadFile(path)
	lab.Check(w, err)
	stored, err := state.Parse(text)
	lab.Check(w, err)
	before := w.realPlan()["resource_changes"].([]any)
	lab.Check(w, os.WriteFile(path, []byte(strings.NewReplacer(replacements...).Replace(string(text))), 0o600))
	doc := w.realPlan()
	var drift []any
	for i, entry := range doc["resource_changes"].([]any) {
		was, now := before[i].(map[string]any)["change"].(map[string]any), entry.(map[string]any)["change"].(map[string]any)
		was["actions"], was["after"], was["after_sensitive"], was["after_unknown"] = []string{"update"}, now["before"], now["before_sensitive"], nil
		drift = append(drift, before[i])
	}
	doc["resource_drift"] = drift
	shown, err := json.Marshal(doc)
	lab.Check(w, err)
	return w.judge(shown, stored)
}

func (w world) judge(shown []byte, stored *state.State) (*Verdict, *plan.Plan) {
	facts, err := Learn(w.Context(), shown, stored, &plan.Plan{Dialect: dialect.Terraform}, w.providers)
	lab.Check(w, err)
	disk, e := vfs.NewDisk(vfs.Options{}), engine.New()
	own, err := e.Plan(w.Context(), engine.Inputs{
		Config: new(config.Loader).Load(disk, config.Options{Dir: w.dir}), Files: disk, State: facts.State, Providers: w.providers, Outside: facts.Answer,
	})
	lab.Check(w, err)
	return Judge(facts.Pin(e.Asked()), own), own
}

func TestDriftIsPlacedAndMaskedAndBecomesTheBaseline(t *testing.T) {
	w := newWorld(t, `terraform {
  required_providers {
    legacy = { source = "planls/legacy" }
  }
}
resource "legacy_nest" "a" {
  count = 2
  name  = "n"
  one_block {
    key    = "one-before"
    secret = "secret-before"
  }
  list_block { key = "first" }
  list_block { key = "list-before" }
}
resource "legacy_nest" "ignored" {
  name = "n"
  set_block { key = "set-before" }
  lifecycle { ignore_changes = [set_block] }
}
resource "legacy_nest" "computed" { name = "n" }
resource "terraform_data" "typed" {
  input = tolist(["element-before"])
}
`)
	verdict, own := w.drifted("-before", "-after", `"ready"`, `"busy"`)
	var got strings.Builder
	lab.Check(t, render.Problems(&got, w.dir, verdict.Problems(own, filepath.Join(w.dir, ".terraform")), render.Options{}))
	const want = `main.tf:10:5: Warning: Changed outside Terraform: legacy_nest.a[0]: one_block.key was "one-before" and is now "one-after"
  legacy_nest.a[1]: one_block.key was "one-before" and is now "one-after"
main.tf:11:5: Warning: Changed outside Terraform: legacy_nest.a[0]: one_block.secret has another value
  legacy_nest.a[1]: one_block.secret has another value
main.tf:13:3: Warning: Changed outside Terraform: legacy_nest.a[0]: list_block.key was "list-before" and is now "list-after"
  legacy_nest.a[1]: list_block.key was "list-before" and is now "list-after"
main.tf:18:15: Note: Changed outside Terraform: legacy_nest.ignored: set_block.key was "set-before" and is now "set-after"
main.tf:23:3: Warning: Changed outside Terraform: terraform_data.typed: input was "element-before" and is now "element-after"
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
	if got := verdict.Summary(); got != "4 objects have changed outside Terraform. Terraform and planls agree." {
		t.Error(got)
	}
	// A JSON plan cannot tell a list from a tuple, and the difference would be an update by itself.
	if got := own.Changes()[4].Before.GetAttr("input"); !got.RawEquals(cty.ListVal([]cty.Value{cty.StringVal("element-after")})) {
		t.Errorf("the refreshed input is %#v", got)
	}
}

func TestAnUpdateOfMarksAloneIsNoDisagreement(t *testing.T) {
	w := newWorld(t, `resource "random_password" "a" { length = 8 }`)
	path := filepath.Join(w.dir, "terraform.tfstate")
	text, err := os.ReadFile(path)
	lab.Check(t, err)
	// As an older CLI wrote it, without what the schema calls sensitive.
	old := []byte(strings.Replace(string(text), `"sensitive_attributes"`, `"unread"`, 1))
	lab.Check(t, os.WriteFile(path, old, 0o600))
	stored, err := state.Parse(old)
	lab.Check(t, err)
	shown, err := json.Marshal(w.realPlan())
	lab.Check(t, err)
	verdict, own := w.judge(shown, stored)
	if final := (&Overlay{Verdict: verdict}).Apply(own); own.Counts.Update != 1 || final.Counts.Any() || !strings.HasSuffix(verdict.Summary(), " agree.") {
		t.Errorf("own %+v, shown %+v: %s", own.Counts, final.Counts, verdict.Summary())
	}
}

func TestSame(t *testing.T) {
	a, b, unknown := cty.StringVal("a"), cty.StringVal("b"), cty.UnknownVal(cty.String)
	tuple := func(elements ...cty.Value) cty.Value { return cty.TupleVal(elements) }
	for i, c := range []struct {
		own, other cty.Value
		want       bool
	}{
		{cty.SetVal([]cty.Value{a, b}), tuple(b, a), true},
		{cty.SetVal([]cty.Value{a}), tuple(a, a), false},
		{cty.ListVal([]cty.Value{a, b}), tuple(b, a), false},
		{cty.MapVal(map[string]cty.Value{"k": unknown}), cty.ObjectVal(map[string]cty.Value{"k": cty.DynamicVal}), true},
		{cty.EmptyObjectVal, cty.EmptyTupleVal, false},
		{cty.ListValEmpty(cty.String), cty.NullVal(cty.DynamicPseudoType), false},
		{unknown, a, false},
		{cty.StringVal("1"), cty.NumberIntVal(1), false},
		{cty.NumberFloatVal(1 << 64), cty.MustParseNumberVal("18446744073709550000"), true},
	} {
		if same(c.own, c.other) != c.want {
			t.Errorf("case %d: want %v", i, c.want)
		}
	}
}
