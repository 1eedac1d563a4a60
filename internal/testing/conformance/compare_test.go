package conformance

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/testing/lab"
)

func parse(t *testing.T, text string) *Case {
	t.Helper()
	c, err := Parse([]byte(text))
	lab.Check(t, err)
	return c
}

const (
	printedPlan = `  # terraform_data.a must be replaced
-/+ resource "terraform_data" "a" {
      ~ input = 1 -> 2
    }

Plan: 1 to add, 0 to change, 1 to destroy.
`
	plannedCase = `-- after/main.tf --
-- want/changes.json --
{"terraform_data.a":{"actions":["delete","create"],"after":{"input":[0.3333333333333333,9007199254740993,{}]},"replace_paths":[["a"],["b"]]}}
-- want/plan.txt --
` + printedPlan
	jsonPlan = `{"resource_changes":[{"address":"terraform_data.a","change":{"actions":["delete","create"],
		"after":{"input":[0.333333333333333333333333,9007199254740993,{}]},"replace_paths":[["b"],["a"]]}}]}`
)

// The judge is worth only as much as the differences that it notices.
func TestEachKindOfWrongAnswerIsNoticed(t *testing.T) {
	for _, test := range []struct {
		name, old, replacement string
		want                   Level
	}{
		{"nothing wrong", "", "", ""},
		{"order of actions", `"delete","create"`, `"create","delete"`, Actions},
		{"another address", `"terraform_data.a"`, `"terraform_data.b"`, Actions},
		{"a replace path", `["b"],`, ``, Actions},
		{"an unwanted reason", `"change"`, `"action_reason":"replace_by_request","change"`, Actions},
		{"an unwanted output", `{"resource_changes"`, `{"output_changes":{"o":{"actions":["no-op"]}},"resource_changes"`, Actions},
		{"a large integer", `993`, `992`, Values},
		{"a string for a number", `9007199254740993`, `"9007199254740993"`, Values},
		{"null for empty", `{}]`, `null]`, Values},
		{"indentation", `      ~ input`, `    ~ input`, Text},
		{"the summary", `1 to add`, `2 to add`, Text},
		{"broken JSON", `}}]}`, ``, Outcome},
	} {
		t.Run(test.name, func(t *testing.T) {
			found, err := parse(t, plannedCase).judge(Text, func(format string) (string, string, int) {
				answer := map[string]string{"-json": jsonPlan, "-no-color": "Prose before.\n\n" + printedPlan + "\nProse after.\n"}[format]
				return strings.Replace(answer, test.old, test.replacement, 1), "", 0
			})
			lab.Check(t, err)
			if found == nil && test.want != "" || found != nil && found.Level != test.want {
				t.Errorf("got %v, want a difference in %q", found, test.want)
			}
		})
	}
}

func TestAnErrorMustBeReportedAtItsPlace(t *testing.T) {
	c := parse(t, `-- want/errors.json --
[{"at": "main.tf:3", "summary": "Invalid index"}, {"at": "", "summary": "Cycle: local.a"}]
`)
	for _, test := range []struct {
		stderr string
		exit   int
		agrees bool
	}{
		{"main.tf:3:1: Error: x\nError: cycle", 1, true},
		{"main.tf:3:1: Error: x\nError: cycle", 0, false},
		{"main.tf:31:1: Error: x\nError: cycle", 1, false},
		{"main.tf:3:1: Error: x", 1, false},
	} {
		found, err := c.judge(Text, func(string) (string, string, int) { return "", test.stderr, test.exit })
		if err != nil || (found == nil) != test.agrees {
			t.Errorf("%q with exit %d: got %v, %v", test.stderr, test.exit, found, err)
		}
	}
}

func TestACaseWithNoAnswerCannotPass(t *testing.T) {
	succeed := func(context.Context, string, []string, []string) (string, string, int) { return "{}", "", 0 }
	if _, err := parse(t, "-- after/main.tf --\n").Compare(t.Context(), succeed, t.TempDir()); err == nil {
		t.Error("got no error")
	}
}

func TestRecordingRepeatsTheStoredAnswers(t *testing.T) {
	paths, err := Find("../../../testdata/conformance/tofu")
	lab.Check(t, err)
	more, err := Find("../../../testdata/conformance/errors")
	lab.Check(t, err)
	for _, path := range slices.Concat(paths[:2], more[:2]) {
		c, err := Load(path)
		lab.Check(t, err)
		want := storedAnswer(t, c)
		// A new apply would give new ids, so the stored state stands in for it.
		for i, file := range c.archive.Files {
			c.archive.Files[i].Name = strings.NewReplacer("before/", "unused/", wantState, givenState).Replace(file.Name)
		}
		lab.Check(t, c.Record(t.Context(), RealInit))
		if diff := cmp.Diff(want, storedAnswer(t, c)); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
}

func storedAnswer(t *testing.T, c *Case) []any {
	t.Helper()
	var problems []problem
	var found changes
	if text, fails := c.file(wantErrors); fails {
		lab.Check(t, decode(text, &problems))
	} else {
		text, _ := c.file(wantChanges)
		lab.Check(t, decode(text, &found))
	}
	printed, _ := c.file(wantText)
	return []any{problems, found.leaves(), printed}
}

func TestShrinkKeepsOnlyWhatMatters(t *testing.T) {
	const config = `locals {
  needed = "VALUE"
  spare  = 2
}
resource "terraform_data" "kept" {
  input            = local.spare
  triggers_replace = local.needed
}
output "spare" {
  value = terraform_data.kept.id
}
`
	c := parse(t, "-- before/main.tf --\n"+strings.Replace(config, "VALUE", "a", 1)+"-- after/main.tf --\n"+strings.Replace(config, "VALUE", "b", 1))
	lab.Check(t, c.Record(t.Context(), QuickInit))
	replaces := func(c *Case) bool { return strings.HasPrefix(c.Summary(), "Plan: 1 to add, 0 to change, 1 to destroy") }
	lab.Check(t, c.Shrink(t.Context(), replaces, func(smaller *Case) error {
		c = smaller
		return nil
	}))
	const want = `locals {
  needed = "b"
}
resource "terraform_data" "kept" {
  triggers_replace = local.needed
}
`
	if diff := cmp.Diff(want, lab.FilesBelow(c.archive, "after")["main.tf"]); diff != "" {
		t.Error(diff)
	}
}
