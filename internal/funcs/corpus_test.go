package funcs

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/dialect"
	"planls/internal/testing/lab"
)

var (
	record = flag.Bool("record", false, "ask the real CLIs for the answers in "+corpusPath)
	sweep  = flag.Bool("sweep", false, "compare calls with every kind of argument with the real CLIs")
)

const (
	corpusPath = "testdata/corpus.txt"
	bothLead   = "\t= "
	tofuLead   = "\ttofu = "
)

// An example is an expression of the corpus, with its recorded answers by dialect.
type example struct {
	above   string // the comments and blank lines before it
	text    string
	answers [2]string
}

func readCorpus(t testing.TB) (corpus []example) {
	t.Helper()
	data, err := os.ReadFile(corpusPath)
	lab.Check(t, err)
	above := ""
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if both, ok := strings.CutPrefix(line, bothLead); ok {
			corpus[len(corpus)-1].answers = [2]string{both, both}
		} else if tofu, ok := strings.CutPrefix(line, tofuLead); ok {
			corpus[len(corpus)-1].answers[dialect.OpenTofu] = tofu
		} else if line == "" || line[0] == '#' {
			above += line + "\n"
		} else {
			corpus, above = append(corpus, example{above: above, text: line}), ""
		}
	}
	return corpus
}

func recordCorpus(t *testing.T) {
	t.Helper()
	corpus := readCorpus(t)
	var expressions []string
	for _, e := range corpus {
		expressions = append(expressions, e.text)
	}
	terraform, tofu := askCLI(t, dialect.Terraform, expressions), askCLI(t, dialect.OpenTofu, expressions)
	var out strings.Builder
	for i, e := range corpus {
		out.WriteString(e.above + e.text + "\n" + bothLead + terraform[i] + "\n")
		if tofu[i] != terraform[i] {
			out.WriteString(tofuLead + tofu[i] + "\n")
		}
	}
	lab.Check(t, os.WriteFile(corpusPath, []byte(out.String()), 0o600))
}

// knownDifferences holds the answers given here that are not the CLI's.
var knownDifferences = [2]map[string]string{
	// OpenTofu's fork of HCL forgets the attribute's type.
	dialect.OpenTofu: {`local.object["a"]`: "unknown string"},
}

// agree compares answers. Where a CLI objects to a name before it evaluates anything, any error will do.
func agree(got, want string) bool {
	if strings.HasPrefix(want, "error: Invalid reference") || strings.HasPrefix(want, "error: Unknown provider function") {
		return strings.HasPrefix(got, "error: ")
	}
	return got == want
}

func TestAnswersAreThoseRecordedFromTheCLIs(t *testing.T) {
	if *record {
		recordCorpus(t)
	}
	for _, d := range dialects {
		scope := newScope(t, newHost(t, d))
		for _, e := range readCorpus(t) {
			got := answer(t, scope, e.text)
			if known, ok := knownDifferences[d][e.text]; ok {
				e.answers[d] = known
			}
			if !agree(got, e.answers[d]) {
				t.Errorf("%s: %s\n\tgot  %s\n\twant %s", d, e.text, got, e.answers[d])
			}
		}
	}
	if *sweep {
		for _, d := range dialects {
			t.Run(d.Command(), func(t *testing.T) { compareSweep(t, d) })
		}
	}
}

func compareSweep(t *testing.T, d dialect.Dialect) {
	t.Helper()
	scope := newScope(t, newHost(t, d))
	calls := slices.DeleteFunc(sweepCalls(t, d), func(call string) bool {
		return call == `fileset("", "*")` // it lists the CLI's own configuration
	})
	for i, call := range calls {
		if strings.HasSuffix(answer(t, scope, call), "Inf") {
			calls[i] = "tostring(" + call + ")" // no resource can hold infinity
		}
	}
	for i, want := range askCLI(t, d, calls) {
		if got := answer(t, scope, calls[i]); !agree(got, want) {
			t.Errorf("%s: %s\n\tgot  %s\n\twant %s", d, calls[i], got, want)
		}
	}
	t.Logf("compared %d calls", len(calls))
}

// argumentKinds stand in for each argument in turn.
var argumentKinds = []string{
	`null`, `tostring(null)`, `(true ? null : tolist(["a"]))`, `(true ? null : { a = 1 })`, `sensitive(null)`,
	`""`, `"a"`, `"1"`, `0`, `-1`, `1.5`, `true`,
	`[]`, `{}`, `["a", 1]`, `[null]`, `[["a"], {}]`, `{ a = null }`, `{ a = ["x"], b = 1 }`,
	`tolist(["a", null])`, `toset([2, 1])`, `tomap({ a = "b" })`, `tolist([])`,
	`local.any`, `local.string`, `local.number`, `local.list`, `local.set`, `local.map`, `local.object`, `local.tuple`,
	`local.prefixed`, `local.bounded`, `sensitive(local.any)`,
	`[local.any]`, `["a", local.string]`, `toset(["a", local.string])`, `{ a = "b", c = local.any }`, `[local.list]`,
	`["a", sensitive("b")]`, `{ a = sensitive("b") }`, `[sensitive(local.string)]`, `{ a = 1, b = sensitive(local.any) }`,
}

// disguises are applied to all the arguments of a call, in every combination.
var disguises = []string{`%s`, `sensitive(%s)`, `(local.any ? %s : null)`, `sensitive(local.any ? %s : null)`}

// firstCalls returns the arguments of the corpus's first call of each of a dialect's functions.
func firstCalls(t testing.TB, d dialect.Dialect) map[string][]string {
	t.Helper()
	calls := map[string][]string{}
	for _, e := range readCorpus(t) {
		call, ok := parse(t, e.text).(*hclsyntax.FunctionCallExpr)
		if !ok || calls[call.Name] != nil || strings.HasPrefix(e.answers[d], "error") {
			continue
		}
		calls[call.Name] = []string{}
		for _, arg := range call.Args {
			calls[call.Name] = append(calls[call.Name], string(arg.Range().SliceBytes([]byte(e.text))))
		}
	}
	return calls
}

// sweepCalls varies one good call of each function.
func sweepCalls(t testing.TB, d dialect.Dialect) (calls []string) {
	t.Helper()
	for name, args := range firstCalls(t, d) {
		variants := [][]string{nil}
		for _, arg := range args {
			var longer [][]string
			for _, variant := range variants {
				for _, disguise := range disguises {
					longer = append(longer, append(slices.Clone(variant), fmt.Sprintf(disguise, arg)))
				}
			}
			variants = longer
		}
		for i := range args {
			variants = append(variants, args[:i])
			for _, kind := range argumentKinds {
				variants = append(variants, slices.Replace(slices.Clone(args), i, i+1, kind))
			}
		}
		for _, variant := range variants {
			call := name + "(" + strings.Join(variant, ", ") + ")"
			if name == "abspath" {
				call = "trimprefix(" + call + ", path.cwd)"
			}
			calls = append(calls, call)
		}
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}
