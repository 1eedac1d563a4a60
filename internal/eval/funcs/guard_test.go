package funcs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

const foreignMark = "foreign"

func markUnknowns(v cty.Value) (cty.Value, error) {
	return cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.IsKnown() {
			return part, nil
		}
		return part.Mark(foreignMark), nil
	})
}

// withForeign returns a child of scope in which the unknown locals have a foreign mark, as those of
// the engine do when an input is missing, and in which foreign(v) marks any value.
func withForeign(t *testing.T, scope *hcl.EvalContext) *hcl.EvalContext {
	t.Helper()
	marked, err := markUnknowns(scope.Variables["local"])
	lab.Check(t, err)
	child := scope.NewChild()
	child.Variables = map[string]cty.Value{"local": marked}
	child.Functions = map[string]function.Function{
		"foreign": markFunc(typeOfFirst, func(v cty.Value) (cty.Value, error) { return v.Mark(foreignMark), nil }),
	}
	return child
}

// unaccounted reports whether some unknown part of v has no foreign mark on or above it.
func unaccounted(v cty.Value) bool {
	if v.HasMark(foreignMark) {
		return false
	}
	v, _ = v.Unmark()
	return !v.IsKnown() || !v.IsNull() && v.CanIterateElements() && slices.ContainsFunc(v.AsValueSlice(), unaccounted)
}

func TestForeignMarksChangeNoAnswerAndReachEveryUnknown(t *testing.T) {
	alwaysUnknown := []string{"timestamp", "uuid", "bcrypt", "t/stamp"}
	for _, d := range dialects {
		scope := newScope(t, newHost(t, d))
		marked := withForeign(t, scope)
		for _, call := range sweepCalls(t, d) {
			if !strings.Contains(call, "local.") {
				continue
			}
			expr := parse(t, call)
			want, wantDiags := expr.Value(scope)
			got, diags := expr.Value(marked)
			switch {
			case diags.HasErrors() != wantDiags.HasErrors():
				t.Errorf("%s: %s: got %v, want %v", d, call, diags, wantDiags)
			case diags.HasErrors():
			case describeValue(withoutForeignMarks(got)) != describeValue(want):
				t.Errorf("%s: %s: got %s, want %s", d, call, describeValue(got), describeValue(want))
			case unaccounted(got) && !slices.ContainsFunc(alwaysUnknown, func(s string) bool { return strings.Contains(call, s) }):
				t.Errorf("%s: %s: lost the mark: %s", d, call, describeValue(got))
			}
		}
	}
}

func TestForeignMarksOnKnownArgumentsReachTheResult(t *testing.T) {
	for _, d := range dialects {
		scope := withForeign(t, newScope(t, newHost(t, d)))
		for _, e := range readCorpus(t) {
			name, args := splitCall(t, e.text)
			if strings.HasPrefix(e.answers[d], "error") || strings.HasSuffix(name, "try") || name == "can" {
				continue
			}
			for i, arg := range args {
				if name == "lookup" && i == 2 || name == "convert" && i == 1 || name == "templatestring" && i == 0 {
					continue // a default that may go unused, and arguments that are syntax
				}
				call := joinCall(name, slices.Replace(slices.Clone(args), i, i+1, "foreign("+arg+")"))
				if got, diags := parse(t, call).Value(scope); diags.HasErrors() || !got.HasMark(foreignMark) {
					t.Errorf("%s: %s: got %s, %v", d, call, describeValue(got), diags)
				}
			}
		}
	}
}

func TestForeignMarksGoNoFurtherThanTheyMatter(t *testing.T) {
	scope := withForeign(t, newScope(t, newHost(t, dialect.Terraform)))
	for text, want := range map[string]string{
		`lookup({ a = 1 }, "a", local.any)`:                 `1`,
		`lookup({ a = uuid(), b = local.any }, "a")`:        `unknown string not null`,
		`lookup({ a = uuid() }, "a", local.any)`:            `unknown string not null`,
		`lookup({}, "a", foreign(1))`:                       `foreign(1)`,
		`element([local.any, uuid()], 1)`:                   `unknown string not null`,
		`length([local.any])`:                               `1`,
		`concat([local.any], [1])`:                          `[foreign(unknown any), 1]`,
		`flatten([[1], local.any])`:                         `foreign(unknown any)`,
		`try(1, local.any)`:                                 `1`,
		`try([local.any], 1)`:                               `foreign(unknown any)`,
		`try(foreign(1), 2)`:                                `foreign(1)`,
		`can(foreign(sensitive(1)))`:                        `foreign(true)`,
		`nonsensitive(foreign(sensitive(1)))`:               `foreign(1)`,
		`ephemeralasnull([foreign(var.ephemeral), "a"])`:    `[foreign(null string), "a"]`,
		`[for t in [foreign("a")] : templatestring(t, {})]`: `[foreign("a")]`,
	} {
		if got := answer(t, scope, text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNoErrorQuotesASecretOrAStack(t *testing.T) {
	secrets := []string{
		`sensitive("(hunter2")`, `"%%hunter2${var.ephemeral}"`, `[sensitive("hunter2")]`,
		`{ a = sensitive("hunter2") }`, `sensitive({ "hunter2!" = [] })`, `sensitive("/(hunter2/")`, `sensitive("$${hunter2}")`,
	}
	for _, d := range dialects {
		scope := newScope(t, newHost(t, d))
		for _, e := range readCorpus(t) {
			name, args := splitCall(t, e.text)
			if strings.Contains(e.text, "forever") {
				continue
			}
			for i := range args {
				for _, secret := range secrets {
					call := joinCall(name, slices.Replace(slices.Clone(args), i, i+1, secret))
					_, diags := parse(t, call).Value(scope)
					for _, diag := range diags {
						if strings.Contains(diag.Detail, "hunter") || strings.Contains(diag.Detail, "goroutine") {
							t.Errorf("%s: %s: %s", d, call, diag.Detail)
						}
					}
				}
			}
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	scope := newScope(t, newHost(t, dialect.Terraform))
	for text, want := range map[string]string{
		`file("none.txt")`:                                `no file exists at "none.txt"`,
		`lookup({ a = sensitive(1) }, "typo")`:            `"typo" is not among`,
		`upper(sensitive(null))`:                          `must not be null`,
		`tonumber(sensitive("a"))`:                        `could reveal a sensitive value`,
		`templatefile("t/hello", { b = sensitive(1) })`:   `no variable "a", which it uses at t/hello:1,10-11`,
		`templatefile("t/fails", { a = "x" })`:            `cannot convert "x" to number`,
		`templatefile("t/fails", { a = sensitive("x") })`: `t/fails:1,12-13: Invalid function argument; the reason is not shown`,
		`try(tonumber("a"), [][0])`:                       `Invalid index`,
		`list(1)`:                                         `write tolist(`,
	} {
		if _, diags := parse(t, text).Value(scope); !strings.Contains(diags.Error(), want) {
			t.Errorf("%s: got %q, want %q in it", text, diags.Error(), want)
		}
	}
}

func TestAbsurdCallsAreRefused(t *testing.T) {
	laughs := "l0: &l0 [a, a]"
	for i := 1; i < 60; i++ {
		laughs += fmt.Sprintf(`\nl%d: &l%[1]d [*l%d, *l%[2]d]`, i, i-1)
	}
	const long = `replace(format("%1000s", ""), " ", format("%100s", ""))`
	uncatchable := []string{
		`setproduct(range(1000), range(1000), range(1000))`,
		`setproduct([for i in range(70) : sensitive([1, 2])]...)`,
		`format("%9999999999s", "")`, `format("%.9999999999f", 1)`, `format("%09999999999999999999999[1]d", 1)`,
		`formatlist("%1000000s", range(1000))`, `indent(1e12, "a")`,
		`replace(` + long + `, "", ` + long + `)`, `replace(` + long + `, "/ /", ` + long + `)`,
		`join(` + long + `, range(1000))`,
		`tostring(1e99999999)`, `jsonencode([1e-99999999])`, `ceil(1e99999999)`, `cidrhost("::/0", 1e99999999)`,
		`yamldecode("` + laughs + `")`,
	}
	for _, d := range dialects {
		scope := newScope(t, newHost(t, d))
		calls := []string{`range(1e12)`, `templatefile("t/forever", {})`, `templatefile("t/twice", {})`}
		for _, call := range uncatchable {
			calls = append(calls, call, "try("+call+", 1)", "can("+call+")")
		}
		for _, call := range calls {
			if _, diags := parse(t, call).Value(scope); !strings.Contains(diags.Error(), "limit") || len(diags.Error()) > 1000 {
				t.Errorf("%s: %.100s: got %.300s", d, call, diags.Error())
			}
		}
	}
}

func TestFilesetEndsInAnEndlessTree(t *testing.T) {
	for _, d := range dialects {
		host := newHost(t, d)
		for _, name := range []string{"left", "right"} {
			lab.Check(t, os.Symlink(".", filepath.Join(host.Dir, "home", name)))
		}
		if _, diags := parse(t, `fileset("home", "**/x")`).Value(newScope(t, host)); failedCall(diags, ErrLimit) == nil {
			t.Errorf("%s: got %v", d, diags)
		}
	}
}
