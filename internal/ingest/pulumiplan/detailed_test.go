package pulumiplan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"planls/internal/diff"
	"planls/internal/view/render"
)

// A detailedCase is one update. Its JSON is written with ' for ", and ~ for a quote within a path.
type detailedCase struct {
	name                     string
	outputs, oldInputs, news string
	// report gives the kind of each path; " of inputs" sets inputDiff. More holds other fields of the step.
	report, more string
	// want has a line for each changed leaf of the tree.
	want string
}

const (
	unknownJSON = "'" + unknownText + "'"
	fruit       = `{'l': ['fig', 'plum']}`
	box         = `{'box': {'w': 1, 'h': 2}}`
)

var detailedCases = []detailedCase{
	{name: "update", outputs: `{'n': 1}`, news: `{'n': 2}`, report: `{'n': 'update'}`, want: `~ n: 1 -> 2`},
	{
		name: "update of equal values", outputs: `{'n': 1}`, news: `{'n': 1}`, report: `{'n': 'update'}`,
		want: `~ n: 1 -> 1 (reported as changed)`,
	},
	{
		name: "update of equal objects", outputs: box, news: box, report: `{'box': 'update'}`,
		want: `~ box: {h = 2, w = 1} -> {h = 2, w = 1} (reported as changed)`,
	},
	{name: "an equal neighbour", outputs: `{'n': 1, 's': 'a'}`, news: `{'n': 2, 's': 'a'}`, report: `{'n': 'update'}`, want: `~ n: 1 -> 2`},
	{
		name: "a difference that is not reported", outputs: `{'n': 1, 's': 'a', 'gone': 1}`,
		news: `{'n': 2, 's': 'b', 'come': ` + unknownJSON + `}`, report: `{'n': 'update'}`, want: `~ n: 1 -> 2`,
	},
	{name: "add", outputs: `{}`, news: `{'n': 2}`, report: `{'n': 'add'}`, want: `+ n: 2`},
	{name: "delete", outputs: `{'n': 1}`, news: `{}`, report: `{'n': 'delete'}`, want: `- n: 1`},
	{name: "old value from state", outputs: `{'n': 1}`, oldInputs: `{'n': 7}`, news: `{}`, report: `{'n': 'delete'}`, want: `- n: 1`},
	{
		name: "old value from inputs", outputs: `{'n': 1}`, oldInputs: `{'n': 7}`, news: `{}`, report: `{'n': 'delete of inputs'}`,
		want: `- n: 7`,
	},
	{
		name: "old values from both", outputs: box, oldInputs: `{'box': {'w': 7, 'h': 8}}`, news: `{'box': {'w': 3, 'h': 4}}`,
		report: `{'box.w': 'update of inputs', 'box.h': 'update'}`, want: "~ box.h: 2 -> 4\n~ box.w: 7 -> 3",
	},
	{
		name: "each kind with replacement", outputs: `{'d': 1, 'u': 1, 'v': 1}`, news: `{'a': 2, 'u': 2, 'v': 2}`, more: `'op': 'replace'`,
		report: `{'a': 'add-replace', 'd': 'delete-replace', 'u': 'update-replace', 'v': 'update'}`, want: "+ a: 2 forces\n- d: 1 forces\n~ u: 1 -> 2 forces\n~ v: 1 -> 2",
	},
	{name: "a kind that is new", outputs: `{'n': 1}`, news: `{'n': 2}`, report: `{'n': 'transmute'}`, want: `~ n: 1 -> 2`},

	{
		name: "update of an element", outputs: fruit, news: `{'l': ['fig', 'pear']}`, report: `{'l[1]': 'update'}`,
		want: `~ l[1]: "plum" -> "pear"`,
	},
	{
		name: "update of a whole list", outputs: fruit, news: `{'l': ['fig', 'pear']}`, report: `{'l': 'update'}`,
		want: `~ l[1]: "plum" -> "pear"`,
	},
	{name: "add of an element", outputs: `{'l': ['fig']}`, news: fruit, report: `{'l[1]': 'add'}`, want: `+ l[1]: "plum"`},
	{name: "delete of an element", outputs: fruit, news: `{'l': ['fig']}`, report: `{'l[1]': 'delete'}`, want: `- l[1]: "plum"`},
	{
		name: "index out of range", outputs: fruit, news: `{'l': ['fig', 'pear']}`, report: `{'l[50]': 'update'}`,
		want: `~ l[50]: null -> null (reported, with no value)`,
	},
	{
		name: "two indexes out of range", outputs: fruit, news: fruit, report: `{'l[50][2000000000]': 'update'}`,
		want: `~ l[50][2000000000]: null -> null (reported, with no value)`,
	},
	{
		name: "delete within an element that goes", outputs: `{'l': [{'k': 5}]}`, news: `{'l': []}`, report: `{'l[0].k': 'delete'}`,
		want: `- l[0]: {k = 5}`,
	},
	{name: "add within an object that comes", outputs: `{}`, news: box, report: `{'box.w': 'add'}`, want: `+ box: {h = 2, w = 1}`},

	{name: "update of a member", outputs: box, news: `{'box': {'w': 1, 'h': 3}}`, report: `{'box.h': 'update'}`, want: `~ box.h: 2 -> 3`},
	{
		name: "update of a whole object", outputs: box, news: `{'box': {'h': 3, 'd': 4}}`, report: `{'box': 'update'}`,
		want: "+ box.d: 4\n~ box.h: 2 -> 3\n- box.w: 1",
	},
	{name: "add of a member", outputs: `{'box': {'w': 1}}`, news: box, report: `{'box.h': 'add'}`, want: `+ box.h: 2`},
	{name: "delete of a member", outputs: box, news: `{'box': {'w': 1}}`, report: `{'box.h': 'delete'}`, want: `- box.h: 2`},
	{
		name: "a missing member", outputs: box, news: `{'box': {'w': 1, 'h': 3}}`, report: `{'box.x': 'update'}`,
		want: `~ box.x: null -> null (reported, with no value)`,
	},
	{
		name: "a missing parent", outputs: box, news: box, report: `{'box.x.y': 'update'}`,
		want: `~ box.x.y: null -> null (reported, with no value)`,
	},
	{name: "add of nothing", outputs: `{}`, news: `{}`, report: `{'n': 'add'}`, want: `+ n: (known after apply)`},
	{name: "delete of nothing", outputs: `{}`, news: `{}`, report: `{'n': 'delete'}`, want: `- n: null (reported, with no value)`},
	{
		name: "a malformed path", outputs: `{}`, news: `{}`, report: `{'a[b.c]d/e': 'update'}`,
		want: `~ a[b.c]d/e: null -> null (reported, with no value)`,
	},
	{
		name: "a quoted key", outputs: `{'t': {'a.b': 1}}`, news: `{'t': {'a.b': 2}}`, report: `{'t[~a.b~]': 'update'}`,
		want: `~ t.a.b: 1 -> 2`,
	},
	{
		name: "an index into an object", outputs: box, news: `{'box': {'w': 1, 'h': 3}}`, report: `{'box[0].h': 'update'}`,
		want: `~ box.h: 2 -> 3`,
	},
	{
		name: "a path into a string", outputs: `{'s': 'a'}`, news: `{'s': 'b'}`, report: `{'s.x': 'update-replace'}`,
		more: `'op': 'replace'`, want: `~ s: "a" -> "b" forces`,
	},

	{
		name: "a secret", outputs: `{'p': '[secret]'}`, news: `{'p': '[secret]'}`, report: `{'p': 'update'}`,
		want: `~ p: (sensitive value) -> (sensitive value)`,
	},
	{
		name: "a path into a secret", outputs: `{'p': '[secret]'}`, news: `{'p': {'k': 'plain'}}`, report: `{'p.k': 'update'}`,
		want: `~ p: (sensitive value) -> (sensitive value)`,
	},
	{
		name: "a secret that state lacks the mark of", outputs: `{'p': 'plain'}`, oldInputs: `{'p': '[secret]'}`, news: `{}`,
		report: `{'p': 'delete'}`, want: `- p: (sensitive value)`,
	},
	{
		name: "a secret within what is reported whole", outputs: `{'o': {'p': '[secret]', 'n': 1}}`, news: `{'o': {'p': '[secret]', 'n': 2}}`,
		report: `{'o': 'update', 'o.p': 'update'}`, want: "~ o.n: 1 -> 2\n~ o.p: (sensitive value) -> (sensitive value)",
	},
	{
		name: "a path into an unknown", outputs: box, news: `{'box': ` + unknownJSON + `}`, report: `{'box.w': 'update'}`,
		want: `~ box: {h = 2, w = 1} -> (known after apply)`,
	},

	{
		name: "reasons alone", oldInputs: `{'n': 1, 's': 'a', 'p': '[secret]'}`, news: `{'n': 2, 's': 'b', 'p': '[secret]'}`,
		more: `'diffReasons': ['n', 'p']`, want: "~ n: 1 -> 2\n~ p: (sensitive value) -> (sensitive value)",
	},
	{
		name: "no reasons", oldInputs: `{'n': 1, 's': 'a', 'd': 1, '__defaults': []}`, news: `{'n': 2, 's': 'a', 'a': 1}`,
		want: "+ a: 1\n- d: 1\n~ n: 1 -> 2",
	},
	{
		name: "a reason to replace alone", oldInputs: `{'n': 1, 's': 'a'}`, news: `{'n': 2, 's': 'b'}`,
		more: `'op': 'replace', 'replaceReasons': ['s']`, want: "~ n: 1 -> 2\n~ s: \"a\" -> \"b\" forces",
	},
	{
		name: "a reason to replace that the details lack", outputs: box, news: `{'box': {'w': 1, 'h': 3}}`, report: `{'box.h': 'update'}`,
		more: `'op': 'replace', 'replaceReasons': ['box']`, want: "box forces\n~ box.h: 2 -> 3",
	},
}

// document returns the case as a preview.
func (c detailedCase) document(t testing.TB) string {
	t.Helper()
	quotes := strings.NewReplacer("'", `"`, "~", `\"`)
	var kinds map[string]string
	if err := json.Unmarshal([]byte(quotes.Replace(cmp.Or(c.report, "null"))), &kinds); err != nil {
		t.Fatal(err)
	}
	entries := map[string]propertyDiff{}
	for path, kind := range kinds {
		kind, ofInputs := strings.CutSuffix(kind, " of inputs")
		entries[path] = propertyDiff{Kind: kind, InputDiff: ofInputs}
	}
	detailed, _ := json.Marshal(entries)
	return quotes.Replace(fmt.Sprintf(`{'steps': [{'op': 'update', 'urn': 'urn:pulumi:dev::p::a:b:C::x', %s,
		'oldState': {'outputs': %s, 'inputs': %s}, 'newState': {'inputs': %s}, 'detailedDiff': %s}], 'changeSummary': {}}`,
		cmp.Or(c.more, "'provider': ''"), cmp.Or(c.outputs, "{}"), cmp.Or(c.oldInputs, "{}"), c.news, detailed))
}

func changedLeaves(path string, n *diff.Node) []string {
	var lines []string
	if n.Op == diff.Update && (n.Kind == diff.Block || n.Kind == diff.Object || n.Kind == diff.List) {
		for _, child := range n.Children {
			if n.Kind == diff.List {
				lines = append(lines, changedLeaves(fmt.Sprintf("%s[%d]", path, max(child.From, child.To)), child)...)
			} else {
				lines = append(lines, changedLeaves(strings.TrimPrefix(path+"."+child.Name, "."), child)...)
			}
		}
	}
	if lines != nil && n.Forces {
		return append([]string{path + " forces"}, lines...)
	}
	if lines != nil || n.Op == diff.Keep {
		return lines
	}
	was, now := render.Was(n, 80), render.Now(n, 80)
	line := map[diff.Op]string{
		diff.Add: "+ " + path + ": " + now, diff.Remove: "- " + path + ": " + was, diff.Update: "~ " + path + ": " + was + " -> " + now,
	}[n.Op]
	if n.Note != "" {
		line += " (" + n.Note + ")"
	}
	if n.Forces {
		line += " forces"
	}
	return []string{line}
}

func TestDetailedDiffsBecomeTheTree(t *testing.T) {
	for _, c := range detailedCases {
		t.Run(c.name, func(t *testing.T) {
			p := parse(t, c.document(t)).Plan(nil)
			if got := strings.Join(changedLeaves("", diff.Clear(p.Changes()[0], p.Secrets)), "\n"); got != c.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
			everyView(t, p)
		})
	}
}

// Mutating bytes seldom gives a report that is valid and does not suit its values. This does.
func TestAnyReportOverAnyValuesIsShownAsAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var value func(depth int) string
	value = func(depth int) string {
		switch kind := random.IntN(4); {
		case depth > 0 && kind == 0:
			return "[" + value(depth-1) + pick("", ","+value(depth-1)) + "]"
		case depth > 0 && kind == 1:
			return "{'a': " + value(depth-1) + pick("", ", 'b': "+value(depth-1)) + "}"
		}
		return pick("null", "1", "''", `'x\ny'`, `'[1]'`, "[]", "{}", "'[secret]'", unknownJSON)
	}
	object := func() string { return pick("{}", "{'spec': "+value(3)+"}", "{'spec': "+value(3)+"}") }
	entry := func() string {
		return "'spec" + pick("", ".a", ".b", "[0]", "[1]") + pick("", "", ".a", "[0]", "[7].b") + "': '" +
			pick("add", "delete", "update") + pick("", "-replace") + pick("", " of inputs") + "'"
	}
	in := sampleProgram(t, "after")
	for range 300 {
		c := detailedCase{
			outputs: object(), oldInputs: object(), news: object(), report: "{" + entry() + pick("", ","+entry()) + "}",
			more: "'op': 'replace'",
		}
		p := parse(t, strings.Replace(c.document(t), "p::a:b:C::x", "demo::lab:index:Thing::web", 1)).Plan(in)
		tree := diff.Clear(p.Changes()[0], p.Secrets)
		if !tree.Child("spec").Changed() || tree.Forcing() != (len(p.Changes()[0].ReplacePaths) > 0) ||
			strings.Contains(everyView(t, p), "[secret]") {
			t.Fatalf("%+v:\n%s", c, shown(t, p))
		}
	}
}
