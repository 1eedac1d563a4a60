package funcs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/dialect"
)

func compareSweep(t *testing.T, d dialect.Dialect) {
	t.Helper()
	scope := newScope(t, newHost(t, d))
	calls := slices.DeleteFunc(sweepCalls(t, d), func(call string) bool {
		return call == `fileset("", "*")` // it lists the CLI's own configuration
	})
	for i, call := range calls {
		if strings.HasSuffix(strings.TrimSuffix(answer(t, scope, call), ")"), "Inf") {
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

// sweepCalls disguises the arguments of every short call in the corpus, and puts every kind of
// argument into the first good call of each function.
func sweepCalls(t testing.TB, d dialect.Dialect) (calls []string) {
	t.Helper()
	varied := map[string]bool{}
	for _, e := range readCorpus(t) {
		name, args := splitCall(t, e.text)
		if _, pure := Pure(d)[name]; !pure && !NeedsHost(name) || len(args) > 3 || strings.Contains(e.text, "forever") {
			continue
		}
		variants := disguised(args, disguises)
		if !varied[name] && !strings.HasPrefix(e.answers[d], "error") {
			varied[name] = true
			for i := range args {
				variants = append(variants, args[:i])
				for _, kind := range argumentKinds {
					variants = append(variants, slices.Replace(slices.Clone(args), i, i+1, kind))
				}
			}
		}
		for _, variant := range variants {
			call := joinCall(name, variant)
			if name == "abspath" {
				call = "trimprefix(" + call + ", path.cwd)"
			}
			calls = append(calls, call)
		}
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}

// disguised returns every way of putting each argument into one of the forms.
func disguised(args, forms []string) (variants [][]string) {
	if len(args) == 0 {
		return [][]string{nil}
	}
	for _, rest := range disguised(args[1:], forms) {
		for _, form := range forms {
			variants = append(variants, append([]string{fmt.Sprintf(form, args[0])}, rest...))
		}
	}
	return variants
}

// splitCall returns no name if text is not a plain call.
func splitCall(t testing.TB, text string) (name string, args []string) {
	t.Helper()
	call, ok := parse(t, text).(*hclsyntax.FunctionCallExpr)
	if !ok || call.ExpandFinal {
		return "", nil
	}
	for _, arg := range call.Args {
		args = append(args, string(arg.Range().SliceBytes([]byte(text))))
	}
	return call.Name, args
}

func joinCall(name string, args []string) string { return name + "(" + strings.Join(args, ", ") + ")" }
