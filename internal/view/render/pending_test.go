package render_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/testing/lab"
	"planls/internal/view/render"
)

func tagged(name, tag, size string) string {
	const before = `{ tags = { team = "old" }, size = 1 }`
	return fmt.Sprintf("update %q {\nbefore = "+before+"\nafter = { tags = { team = %s }, size = %s }\n}\n", name, tag, size)
}

func TestWhatIsPendingIsFolded(t *testing.T) {
	const dropped = "destroy \"aws_db_instance.main\" {\nbefore = { id = \"i\" }\n}\n"
	backlog := dropped + tagged("a.web[0]", `"new"`, "1") + tagged("a.web[1]", `"new"`, "1")
	base := parsePlan(t, []byte(backlog+tagged("a.api", `"new"`, "1")+tagged("a.key", `sensitive("SECRET-base")`, "1")))
	p := parsePlan(t, []byte(backlog+tagged("a.api", `"new"`, "2")+tagged("a.key", `"plain"`, "1")+replaced)).WithPending(base)

	for format, want := range map[string]string{
		"clear": `-/+ replace a.b
  ~ text = "old-text" -> "new-text" # forces replacement

~ update a.api · shown as it differs from a pending update
  ~ size = 1 -> 2

~ update a.key · shown as it differs from a pending update
  ~ tags["team"] = (sensitive value)

Pending, as the base would do the same: 1 to destroy, 2 to change
  - destroy aws_db_instance.main · HOLDS DATA
  ~ update a.web ×2

`,
		"markdown": "#### Pending, as the base would do the same: 1 to destroy, 2 to change\n\n" +
			"⚠ **- destroy** `aws_db_instance.main` · **holds data**\n\n" +
			"<details><summary>2 pending changes</summary>\n\n- `~ update a.web ×2`\n\n</details>\n",
	} {
		if got := view(t, format, p); !strings.Contains(got, want) || strings.Contains(got, "SECRET") || strings.Contains(got, `"old"`) {
			t.Errorf("%s:\n%s", format, cmp.Diff(want, got))
		}
	}
	dev, prod := &plan.Unit{ID: "dev", Name: "dev", Plan: p}, &plan.Unit{ID: "prod", Name: "prod", Plan: p}
	want := "2 to destroy, 4 to change\n  - destroy aws_db_instance.main in dev, prod · HOLDS DATA\n  ~ update a.web ×4 in dev, prod\n"
	if got := units(t, "clear", dev, prod); !strings.Contains(got, want) || strings.Contains(got, "SECRET") {
		t.Errorf("of two units:\n%s", got)
	}
}

func TestACommentKeepsEveryDestroyWhenItMustCut(t *testing.T) {
	var all []*plan.Unit
	var whole, backlog strings.Builder
	for i := range 40 {
		long := fmt.Sprintf("{ list = [for i in range(150) : \"😀 value ${i} of the unit %d\"] }", i)
		own := fmt.Sprintf("replace \"own.r%d\" {\nbefore = { size = 1 }\nafter = %s\n}\ncreate \"c.d%[1]d\" {\nafter = %s\n}\n", i, long)
		pending := fmt.Sprintf("destroy \"pending.r%d\" {\nbefore = { id = \"i\" }\n}\n", i) + tagged(fmt.Sprint("t.u", i), `"new"`, "1")
		u := unit(t, fmt.Sprint("u", i), own+pending)
		u.Plan = u.Plan.WithPending(parsePlan(t, []byte(pending)))
		all = append(all, u)
		whole.WriteString(own + pending)
		backlog.WriteString(pending)
	}
	alone := parsePlan(t, []byte(whole.String())).WithPending(parsePlan(t, []byte(backlog.String())))
	for name, got := range map[string]string{"many units": units(t, "markdown", all...), "one unit": view(t, "markdown", alone)} {
		if len(utf16.Encode([]rune(got))) > 65_536 || !strings.Contains(got, "Not shown: 80 more changes; the details of") {
			t.Errorf("%s: a comment of %d bytes ends in %q", name, len(got), got[len(got)-120:])
		}
		for i := range all {
			if !strings.Contains(got, fmt.Sprintf("replace** `own.r%d`", i)) ||
				!strings.Contains(got, fmt.Sprintf("⚠ **- destroy** `pending.r%d`", i)) {
				t.Errorf("%s: a destroy of number %d is left out", name, i)
			}
		}
	}
}

func TestACommentCountsTheDestroysThatCannotFit(t *testing.T) {
	var text strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&text, "destroy \"a.with_a_long_name_%d\" {\nbefore = { id = \"i\" }\n}\n", i)
	}
	got := units(t, "markdown", unit(t, "u", text.String()))
	want := fmt.Sprintf("**%d of which destroy an object**", 2500-strings.Count(got, "**- destroy**"))
	if len(got) > 65_536 || !strings.Contains(got, want) {
		t.Errorf("a comment of %d bytes ends in %q, want %q", len(got), got[len(got)-120:], want)
	}
}

func TestJSONSaysThatAnOutputIsPending(t *testing.T) {
	p := &plan.Plan{Outputs: []*plan.Output{{Name: "id", Action: plan.Create, After: cty.True}}}
	var out strings.Builder
	lab.Check(t, render.JSON(&out, p.WithPending(p)))
	if !strings.Contains(out.String(), `"changes":[{"address":"output.id","certainty":"planned","pending":true}]`) {
		t.Errorf("got %s", &out)
	}
}
