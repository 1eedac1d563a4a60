package funcs

import (
	"flag"
	"os"
	"strings"
	"testing"

	"planls/internal/model/dialect"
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
	answers map[dialect.Dialect]string
}

func readCorpus(t testing.TB) (corpus []example) {
	t.Helper()
	data, err := os.ReadFile(corpusPath)
	lab.Check(t, err)
	above := ""
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if both, ok := strings.CutPrefix(line, bothLead); ok {
			corpus[len(corpus)-1].answers = map[dialect.Dialect]string{dialect.Terraform: both, dialect.OpenTofu: both}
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
var knownDifferences = map[dialect.Dialect]map[string]string{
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
