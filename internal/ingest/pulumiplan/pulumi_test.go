package pulumiplan

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/plan"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

var update = flag.Bool("update", false, "rewrite testdata/shown")

// samples gives the program of each document that real Pulumi wrote: releases 3.125 and 3.277, with test providers.
// Only Node.js has a recorded stack trace, and the other languages' traces are model-written. The TypeScript and Go
// samples come from the real engine and SDKs, with a launcher in place of the language host.
var samples = map[string]string{
	"output/1-create.preview.json":        "before",
	"output/1-noop.preview.json":          "before",
	"output/2-change.preview.json":        "after",
	"output/2-change.events.jsonl":        "after",
	"output/2-change.plan.json":           "after",
	"output/3-check-failure.preview.json": "after",
	"output/4-typo.preview.json":          "before",
	"output/node-change.events.jsonl":     "",
	"rare/all-steps.preview.json":         "rare",
	"rare/plain.preview.json":             "rare",
	"javascript/preview.json":             "javascript",
	"typescript/preview.json":             "typescript",
	"go/preview.json":                     "go",
	"python/all-steps.preview.json":       "python",
	"python/all-steps.plan.json":          "python",
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	lab.Check(t, err)
	return string(data)
}

func parse(t testing.TB, text string) *Preview {
	t.Helper()
	if !Detect([]byte(text)) {
		t.Fatal("not detected")
	}
	p, err := Parse([]byte(text))
	lab.Check(t, err)
	return p
}

func disk() *vfs.Disk { return vfs.NewDisk(vfs.Options{}) }

func sampleProgram(t testing.TB, name string) *program.Program {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join("testdata", name))
	lab.Check(t, err)
	return program.Read(disk(), dir)
}

func writtenProgram(t testing.TB, texts map[string]string) *program.Program {
	t.Helper()
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, texts))
	return program.Read(disk(), dir)
}

// shown returns the clear format, the problems and the annotated source.
func shown(t testing.TB, p *plan.Plan) string {
	t.Helper()
	var out strings.Builder
	lab.Check(t, render.Clear(&out, p, render.Options{}))
	lab.Check(t, render.Problems(&out, p.Dir, p.Problems, render.Options{}))
	out.WriteString("\n")
	lab.Check(t, hint.Annotate(&out, p, false))
	return out.String()
}

// everyView returns all that any view says of a plan.
func everyView(t testing.TB, p *plan.Plan) string {
	t.Helper()
	var out strings.Builder
	lab.Check(t, render.Markdown(&out, p))
	view := new(hint.Cache).View(p)
	for _, e := range hint.Leaves(view.Tree()) {
		fmt.Fprintln(&out, e.ID, e.Label, e.Detail)
		if e.Change != nil {
			before, after := render.Sides(e.Change, p.Secrets)
			fmt.Fprintln(&out, before, after, render.Hover(p, []*plan.Change{e.Change}))
		}
		if e.At.File != nil {
			hover, _ := view.Hover(e.At.File.Path, e.At.Start)
			fmt.Fprintln(&out, hover)
		}
	}
	for _, f := range view.Findings(p.Problems, "") {
		fmt.Fprintln(&out, f.Message)
	}
	return out.String() + render.Brief(p) + "\n" + shown(t, p)
}

func TestSamplesAreShown(t *testing.T) {
	for name, dir := range samples {
		golden := filepath.Join("shown", strings.ReplaceAll(strings.TrimPrefix(name, "output/"), "/", "-")+".txt")
		got := shown(t, parse(t, read(t, name)).Plan(sampleProgram(t, dir)))
		if *update {
			lab.Check(t, lab.WriteFiles("testdata", map[string]string{golden: got}))
		}
		if difference := cmp.Diff(read(t, golden), got); difference != "" {
			t.Errorf("%s:\n%s", name, difference)
		}
	}
}

var summaryPattern = regexp.MustCompile(`"(?:changeSummary|resourceChanges)":\s*(\{[^}]*\})`)

func TestCountsEqualEachSamplesOwnSummary(t *testing.T) {
	for name := range samples {
		// A saved plan has no summary. It was made by the same run as the preview.
		var own map[string]int
		lab.Check(t,
			json.Unmarshal([]byte(summaryPattern.FindStringSubmatch(read(t, strings.Replace(name, ".plan.", ".preview.", 1)))[1]), &own))
		want := plan.Counts{
			Create: own["create"], Update: own["update"], Replace: own["replace"], Delete: own["delete"], Forget: own["discard"],
			Import: own["import"], Read: own["read"],
		}
		if strings.HasPrefix(name, "rare/") {
			// Pulumi counts a delete and a replacement that retainOnDelete keeps from destroying anything.
			want.Delete, want.Replace, want.Create, want.Forget = want.Delete-1, want.Replace-1, want.Create+1, want.Forget+2
		}
		p := parse(t, read(t, name)).Plan(nil)
		p.Counts.Move = 0
		if p.Counts != want || p.Saved.Incomplete { // to Pulumi, an alias is "same"
			t.Errorf("%s: counts %+v, want %+v; incomplete: %v", name, p.Counts, want, p.Saved.Incomplete)
		}
		for _, c := range p.Changes() {
			if verdict := render.Verdict(c); verdict != "" && !strings.Contains(shown(t, p), verdict+" "+c.Addr.String()) {
				t.Errorf("%s: %s is counted but not listed", name, c.Addr)
			}
		}
	}
}

// digest returns a preview of steps, each given as an operation, a name and any other fields.
func digest(summary string, steps ...string) string {
	for i, s := range steps {
		fields := append(strings.SplitN(s, " ", 3), `"provider": ""`)
		if !strings.Contains(fields[1], "::") {
			fields[1] = "lab:index:Thing::" + fields[1]
		}
		steps[i] = fmt.Sprintf(`{"op": %q, "urn": "urn:pulumi:dev::demo::%s", %s}`, fields[0], fields[1], fields[2])
	}
	return `{"steps": [` + strings.Join(steps, ",") + `], "changeSummary": {` + summary + `}}`
}

func TestStepsAreFolded(t *testing.T) {
	const stale = `"oldState": {"id": "stale", "delete": true}`
	for want, doc := range map[string]string{
		"+/- replace x":           digest(`"replace": 1`, "create-replacement x", "replace x", "delete-replaced x"),
		"-/+ replace x":           digest(`"replace": 1`, "delete-replaced x", "replace x", "create-replacement x"),
		"./+ replace x":           digest(`"replace": 1`, "create-replacement x", "replace x", "discard-replaced x"),
		"+/- replace read":        digest(`"replace": 1`, "read-replacement read", "replace read", "delete-replaced read"),
		"+/- replace x, imported": digest(`"replace": 1`, "import-replacement x", "replace x"),
		"~ update x, imported":    digest(`"import": 1, "update": 1`, "import x", "update x"),
		"<= read x":               digest(`"read": 1`, "read x"),
		"~ update x":              digest(`"update": 1, "refresh": 1`, "refresh x", "diff x", "update x"),
		"? may change x":          digest(`"levitate": 1`, "levitate x"),
		"": digest(``, "read x", "remove-pending-replace y", "extend-parameterize z",
			"create pulumi:providers:lab::default_1_0", "update pulumi:providers:lab::default-east"),
		"- destroy x (deposed object stale)": digest(`"same": 1`, "same x", "delete-replaced x "+stale),
		"+/- replace x; - destroy x (deposed object stale)": digest(`"replace": 1`,
			`replace x "oldState": {"id": "new"}`, "delete-replaced x "+stale, `delete-replaced x "oldState": {"id": "new"}`),
		"+ create a:b:C$x; + create a:b:D$x": digest(`"create": 2`, "create a:b:C$lab:index:Thing::x", "create a:b:D$lab:index:Thing::x"),
	} {
		p := parse(t, doc).Plan(nil)
		var got []string
		for _, c := range p.Changes() {
			if verdict := render.Verdict(c); verdict != "" {
				if got = append(got, verdict+" "+strings.Replace(render.Name(c, nil), "lab:index:Thing::", "", 1)); c.Importing != nil {
					got[len(got)-1] += ", imported"
				}
			}
		}
		if strings.Join(got, "; ") != want || p.Saved.Incomplete {
			t.Errorf("got %q, want %q; incomplete: %v", got, want, p.Saved.Incomplete)
		}
		everyView(t, p)
	}
}

// The recorded program renames and replaces two resources, and deletes one of them first.
func TestARenamedReplacementIsOneChange(t *testing.T) {
	const saved = `{"resourcePlans": {
		"urn:pulumi:dev::demo::a:b:C::new": {"steps": ["create-replacement", "replace"]},
		"urn:pulumi:dev::demo::a:b:C::old": {"steps": ["delete-replaced"]}`
	const leftover = `, "urn:pulumi:dev::demo::a:b:C::older": {"steps": ["delete-replaced"]}`
	for name, c := range map[string]struct {
		doc  string
		want plan.Counts
	}{
		"a preview":    {read(t, "python/all-steps.preview.json"), plan.Counts{Create: 9, Update: 2, Replace: 3, Delete: 1, Move: 2}},
		"a saved plan": {read(t, "python/all-steps.plan.json"), plan.Counts{Create: 9, Update: 2, Replace: 3, Delete: 1}},
		"a pair alone": {saved + "}}", plan.Counts{Replace: 1}},
		// The plan does not tell which of the two belongs to the replacement, so neither is hidden.
		"one removal more": {saved + leftover + "}}", plan.Counts{Replace: 1, Delete: 2}},
	} {
		p := parse(t, c.doc).Plan(nil)
		if p.Counts != c.want {
			t.Errorf("%s: counts %+v, want %+v", name, p.Counts, c.want)
		}
		if got := shown(t, p); c.want.Replace == 3 && !regexp.MustCompile(`(?s)-/\+ replace \S+cache.*\+/- replace \S+db`).MatchString(got) {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestAChangeOfProviderNamesBoth(t *testing.T) {
	state := func(provider string) string {
		return `{"inputs": {"zone": "a"}, "provider": "urn:pulumi:dev::demo::pulumi:providers:lab::` + provider + `::5be0bc54"}`
	}
	doc := digest(`"replace": 1`, `replace x "replaceReasons": ["provider"], "oldState": `+state("default")+`, "newState": `+state("east"))
	if got := shown(t, parse(t, doc).Plan(nil)); !strings.Contains(got, `~ provider = "default" -> "east" # forces replacement`) || strings.Contains(got, "zone") {
		t.Error(got)
	}
}

func TestWhatIsNotWholeNeverLooksSo(t *testing.T) {
	events, quiet := read(t, "output/2-change.events.jsonl"), read(t, "output/1-noop.preview.json")
	for name, p := range map[string]*Preview{
		"a failed check":         parse(t, read(t, "output/3-check-failure.preview.json")),
		"an error in YAML":       parse(t, read(t, "output/4-typo.preview.json")),
		"a bad exit status":      parse(t, quiet).Exited(false, ""),
		"no summary":             parse(t, `{"steps": []}`),
		"a program that quit":    parse(t, `{"config": {}, "duration": 5}`),
		"a log that is cut off":  parse(t, events[:len(events)/2]),
		"a log that says failed": parse(t, strings.Replace(events, "succeeded", "failed", 1)),
		"a broken policy":        parse(t, events+`{"policyEvent": {"message": "no", "enforcementLevel": "mandatory"}}`),
		"steps left out":         parse(t, digest(`"delete": 1`, "refresh x")),
	} {
		result := p.Plan(nil)
		var markdown strings.Builder
		lab.Check(t, render.Markdown(&markdown, result))
		summary := render.PlanSummary(result)
		if !regexp.MustCompile(`has errors|incomplete`).MatchString(summary) || strings.Contains(summary, "No changes") ||
			render.Brief(result) == "no changes" ||
			!regexp.MustCompile(`The preview failed|Incomplete`).MatchString(markdown.String()) || len(result.Problems) == 0 {
			t.Errorf("%s:\n%s", name, everyView(t, result))
		}
	}
	if p := parse(t, read(t, "output/4-typo.preview.json")).Exited(true, "").Plan(nil); p.Failed() {
		t.Error("what a program printed outweighs its exit status")
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	preview := read(t, "output/2-change.preview.json")
	for text, want := range map[string]string{
		read(t, "output/1-export.json"):           "the export of a Pulumi stack",
		read(t, "output/node-export.json"):        "the export of a Pulumi stack",
		read(t, "output/2-change.diff.txt"):       "not the output of `pulumi preview --json`",
		preview[:len(preview)/2]:                  "cut short",
		`{"steps": [{"op": "create"}]}`:           "step 1 has no valid URN",
		`{"steps": "hunter2"}`:                    `unexpected kind of JSON value at ".steps"`,
		`{"manifest": {}}`:                        "no resourcePlans",
		"{\"sequence\": 0}\nhunter2\n":            "line 2 of the event log",
		`{"steps": ` + strings.Repeat("[", 20000): "limit",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, foreign := range []string{
		``, `[]`, `{"format_version": "1.2", "steps": []}`, `{"version": 4, "terraform_version": "1.15.5", "serial": 1}`,
	} {
		if Detect([]byte(foreign)) {
			t.Errorf("%s is taken for Pulumi's", foreign)
		}
	}
}

func TestWhatPowerShellWritesIsRead(t *testing.T) {
	for _, name := range []string{"output/2-change.preview.json", "output/2-change.events.jsonl"} {
		text := strings.ReplaceAll(read(t, name), "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		lab.Check(t, err)
		for _, written := range []string{wide, "\uFEFF" + text} {
			if difference := cmp.Diff(shown(t, parse(t, read(t, name)).Plan(nil)), shown(t, parse(t, written).Plan(nil))); difference != "" {
				t.Errorf("%s:\n%s", name, difference)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = `\u001b]0;x\u0007<b>[a](b)` + "```"
	doc := digest(`"create": 1`, `create x`+hostile+` "newState": {"inputs": {"`+hostile+`": "`+hostile+`"}}`)
	doc = strings.Replace(doc, `"changeSummary"`,
		`"diagnostics": [{"severity": "warning", "message": "\u001b[31m<{%fg 1%}>red `+hostile+`"}], "changeSummary"`, 1)
	got := everyView(t, parse(t, doc).Plan(sampleProgram(t, "after")))
	if strings.ContainsAny(got, "\x1b\a") || !strings.Contains(got, `Warning: red \x1b]0;x\a`) || !strings.Contains(got, "````diff") {
		t.Error(got)
	}
}

// FuzzPreview holds that whatever is read can be shown in every view, before and after an edit.
func FuzzPreview(f *testing.F) {
	for name := range samples {
		f.Add(read(f, name))
	}
	for _, c := range detailedCases {
		f.Add(strings.Replace(c.document(f), "p::a:b:C::x", "demo::lab:index:Thing::web", 1))
	}
	programs := []*program.Program{sampleProgram(f, "after"), sampleProgram(f, "javascript")}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse([]byte(text))
		if err != nil {
			return
		}
		for _, in := range programs {
			if got := everyView(t, p.Place(in).Over(disk())); strings.Contains(got, "\x1b") {
				t.Errorf("an escape is shown:\n%q", got)
			}
		}
	})
}
