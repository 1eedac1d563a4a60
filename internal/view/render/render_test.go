package render_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/view/render"
)

func TestSummaryIsNeverFalselyCalm(t *testing.T) {
	for want, got := range map[string]string{
		"No changes": render.Summary(plan.Counts{}, render.Health{}),
		"No changes · 4 data sources as of the last apply": render.Summary(plan.Counts{StoredData: 4}, render.Health{}),
		"No known changes · 2 assumed":                     render.Summary(plan.Counts{Assumed: 2}, render.Health{}),
		"No known changes · 1 deferred":                    render.Summary(plan.Counts{Deferred: 1}, render.Health{}),
		"No known changes · has errors · stale":            render.Summary(plan.Counts{}, render.Health{Stale: true, Failed: true}),
		"No known changes · 1 input missing":               render.PlanSummary(&plan.Plan{Gaps: []plan.Gap{{}}}),
		"1 output to change":                               render.PlanSummary(&plan.Plan{Outputs: []*plan.Output{{Action: plan.Create}, {}}}),
		"No changes · incomplete, as with -target":         render.PlanSummary(&plan.Plan{Saved: &plan.Saved{Incomplete: true}}),
		"1 to replace, 1 may be replaced · 1 assumed": render.Summary(countsOf(
			plan.Change{Action: plan.DeleteThenCreate}, plan.Change{Action: plan.DeleteThenCreate, Maybe: true, Gaps: []plan.Gap{{}}},
		), render.Health{}),
		"2 to replace, 1 to add": render.Summary(plan.Counts{Create: 1, Replace: 2}, render.Health{}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestProblemsNeitherQuoteSourceNorPassEscapes(t *testing.T) {
	dir := t.TempDir()
	file := &source.File{Path: filepath.Join(dir, "m", "main.tf"), Text: "a\né = \"SECRET\"\n"}
	var out strings.Builder
	lab.Check(t, render.Problems(&out, dir, []source.Problem{
		{Summary: "Bad\x1b[2J", Detail: "one\r\n\ntwo\u202e", Address: "a.b", Range: source.Range{File: file, Start: 7}},
		{Severity: source.Note, Summary: "Nowhere"},
	}, render.Options{}))
	if want := "m/main.tf:2:5: Error: Bad\\x1b[2J\n  with a.b\n  one\n\n  two\\u202e\nNote: Nowhere\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestOneLineValuesFitTheirWidth(t *testing.T) {
	p := parsePlan(t, []byte(`update "a.b" {
		before = { text = "0123456789abcdefghij", list = ["aa", "bb", "cc", "dd"], any = sensitive(1), tags = { k = "v" } }
		after  = { text = unknown, size = 6 }
	}`))
	root := diff.Clear(p.Changes()[0], p.Secrets)
	for want, got := range map[string]string{
		`"0123456789abc…"`:    render.Was(root.Child("text"), 16),
		`["aa", "bb", …]`:     render.Was(root.Child("list"), 16),
		`{k = "v"}`:           render.Was(root.Child("tags"), 16),
		"(sensitive value)":   render.Was(root.Child("any"), 16),
		"null":                render.Was(root.Child("size"), 16),
		"(known after apply)": render.Now(root.Child("text"), 16),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMarkdownIsBounded(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "create \"a.b[%d]\" { after = { size = %[1]d, list = range(100) } }\n", i)
	}
	p := parsePlan(t, []byte(text.String()+"destroy \"z.z\" {\nbefore = { id = \"i\" }\n}\n"))
	if got := view(t, "hover", p); len(got) > 10_000 || !strings.Contains(got, "… and 296 more instances") {
		t.Errorf("hover of %d bytes:\n%s", len(got), got)
	}
	if got := view(t, "markdown", p); len(got) > 65_536 || !strings.Contains(got, "`z.z`") || !strings.HasSuffix(got, "Not shown: 238 more changes.\n") {
		t.Errorf("a comment of %d bytes ends in %q", len(got), got[len(got)-80:])
	}
}

func TestJSONKeepsCertaintyUnderItsOwnKey(t *testing.T) {
	var out strings.Builder
	lab.Check(t, render.JSON(&out, parsePlan(t, []byte("keep \"a.b\" {\nbefore = { size = 1 }\nafter = { size = 1 }\nassumed = \"size\"\n}"))))
	var doc map[string]json.RawMessage
	lab.Check(t, json.Unmarshal([]byte(out.String()), &doc))
	want := `{"certain":false,"stale":false,"stored_data_sources":0,"gaps":[{"subject":"var.size","reason":"is not set","remedy":"Set it with -var."}],` +
		`"changes":[{"address":"a.b","certainty":"assumed","gaps":["var.size"],"assumed_paths":[["size"]]}]}`
	if string(doc["planls"]) != want {
		t.Errorf("got %s", doc["planls"])
	}
}

func countsOf(changes ...plan.Change) (counts plan.Counts) {
	for _, c := range changes {
		var one plan.Counts
		one.Count(&c)
		counts.Add(one)
	}
	return counts
}
