package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/testing/lab"
)

const requireProviders = `terraform {
  required_providers {
    legacy    = { source = "planls/legacy" }
    framework = { source = "planls/framework" }
  }
}
`

// An editor edits main.tf and reports the work that each edit causes.
type editor struct {
	*planner
	text string
}

type work struct {
	Evaluated []string
	// Calls counts the calls that reached a provider's process.
	Calls     map[string]int
	Regraphed bool
}

func newEditor(t *testing.T, text string, more map[string]string) *editor {
	texts := map[string]string{"main.tf": text, "providers.tf": requireProviders}
	maps.Copy(texts, more)
	return &editor{newRoot(t, dialect.Terraform, texts).planner(), text}
}

func (e *editor) replace(old, replacement string) (*plan.Plan, work) {
	e.t.Helper()
	if !strings.Contains(e.text, old) {
		e.t.Fatalf("main.tf has no %q", old)
	}
	e.text = strings.Replace(e.text, old, replacement, 1)
	return e.change(map[string]string{"main.tf": e.text})
}

func (e *editor) change(texts map[string]string) (*plan.Plan, work) {
	e.t.Helper()
	before := e.pool.Calls()
	e.write(texts)
	p := e.plan()
	if p.Failed() {
		e.t.Fatalf("the plan failed:\n%s", e.describe(p, true))
	}
	done := work{slices.Sorted(slices.Values(e.engine.Work().Evaluated)), map[string]int{}, e.engine.Work().Regraphed}
	for method, count := range e.pool.Calls() {
		if count > before[method] {
			done.Calls[method] = count - before[method]
		}
	}
	return p, done
}

func (e *editor) expect(title string, got work, evaluated []string, calls map[string]int) {
	e.t.Helper()
	if calls == nil {
		calls = map[string]int{}
	}
	if diff := cmp.Diff(work{Evaluated: evaluated, Calls: calls}, got); diff != "" {
		e.t.Errorf("%s (-want +got):\n%s", title, diff)
	}
}

func planned(instances int) map[string]int {
	return map[string]int{"ValidateResourceConfig": instances, "PlanResourceChange": instances}
}

func TestEditOfOneResourceInTwoHundredPlansItAndItsDependentsOnly(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i := range 197 {
		fmt.Fprintf(&text, "# Thing %d.\nresource \"legacy_thing\" \"r%d\" {\n  name = \"r%[1]d\" # its name\n  text = \"text %[1]d\"\n}\n\n", i, i)
	}
	text.WriteString(`
resource "legacy_thing" "child" {
  name = "child"
  text = legacy_thing.r100.text
}
resource "legacy_thing" "grandchild" {
  name = "grandchild"
  tags = {
    # Two steps away.
    from = legacy_thing.child.text
  }
}
resource "legacy_thing" "sibling" {
  name = "sibling"
  text = legacy_thing.r100.name
}
data "legacy_echo" "live" {
  input = join("", [
    # Read by the provider.
    "a",
  ])
}
`)
	e := newEditor(t, text.String(), nil)
	lab.Run(t, e.dialect, e.dir, "apply", "-auto-approve")
	first := e.plan()
	if len(first.Resources) != 200 || first.Counts.Any() {
		t.Fatalf("want 200 unchanged resources, got %d with %+v", len(first.Resources), first.Counts)
	}

	p, done := e.replace(`"text 100"`, `"edited"`)
	e.expect("an edit", done, []string{"legacy_thing.child", "legacy_thing.grandchild", "legacy_thing.r100"}, planned(3))
	if p.Counts != (plan.Counts{Update: 3}) {
		t.Errorf("after the edit, counts are %+v, want 3 updates", p.Counts)
	}
	same := 0
	for i, r := range p.Resources {
		if r == first.Resources[i] {
			same++
		}
	}
	if same != 197 {
		t.Errorf("%d resources are shared with the previous plan, want 197", same)
	}

	_, done = e.replace(`"edited"`, `"text 100"`)
	e.expect("its undoing", done, []string{"legacy_thing.child", "legacy_thing.grandchild", "legacy_thing.r100"}, nil)
	_, done = e.replace("# Thing 7.", "# Thing seven,\n# on two lines.")
	e.expect("a comment between blocks", done, nil, nil)
	_, done = e.replace(`"r100" # its name`, `"r100"   # what it is called`)
	e.expect("a comment in a block", done, nil, nil)
	_, done = e.replace("# Two steps away.", "# Two away.")
	e.expect("a comment in an expression", done, []string{"legacy_thing.grandchild"}, nil)
	_, done = e.replace("# Read by the provider.", "# Read live.")
	e.expect("a comment in an expression of a data source", done, []string{"data.legacy_echo.live"}, nil)
	_, done = e.replace(`"text 100"`, `"text ${100}"`)
	e.expect("another way to write a value", done, []string{"legacy_thing.r100"}, nil)
}

func TestEditOfOneEntryOfAMapPlansOneInstanceOfEachBlock(t *testing.T) {
	t.Parallel()
	var entries strings.Builder
	for i := range 50 {
		fmt.Fprintf(&entries, "    k%d = { text = \"text %[1]d\", size = 1 }\n", i)
	}
	e := newEditor(t, "locals {\n  things = {\n"+entries.String()+`  }
}
resource "legacy_thing" "first" {
  for_each = local.things
  name     = each.key
  text     = each.value.text
}
resource "legacy_thing" "second" {
  for_each = local.things
  name     = "second ${each.key}"
  text     = legacy_thing.first[each.key].text
}
module "each" {
  source   = "./m"
  for_each = local.things
  text     = legacy_thing.second[each.key].text
}
output "one" { value = module.each["k3"].text }
`, map[string]string{"m/main.tf": "variable \"text\" {}\noutput \"text\" { value = var.text }\n"})
	e.plan()

	_, done := e.replace(`"text 7"`, `"edited"`)
	e.expect("an entry", done, []string{
		`legacy_thing.first["k7"]`, `legacy_thing.second["k7"]`, "local.things", `module.each["k7"].output.text`, `module.each["k7"].var.text`,
	}, planned(2))
	_, done = e.replace(`"text 8", size = 1`, `"text 8", size = 2`)
	e.expect("a part of an entry that nothing reads", done, []string{"local.things"}, nil)
	_, done = e.replace("    k0 =", "    added = { text = \"new\" }\n    k0 =")
	e.expect("a new entry", done, []string{
		`legacy_thing.first["added"]`, `legacy_thing.second["added"]`, "local.things", `module.each["added"].output.text`, `module.each["added"].var.text`,
	}, planned(2))
}

func TestChangeOfAFileOrOfStatePlansWhatReadsIt(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `
resource "legacy_thing" "reads" {
  name = "reads"
  text = file("text.txt")
}
resource "legacy_thing" "looks" {
  name = "looks"
  flag = fileexists("flag.txt")
}
resource "legacy_thing" "plain" { name = "plain" }
`, map[string]string{"text.txt": "one"})
	lab.Run(t, e.dialect, e.dir, "apply", "-auto-approve")
	e.plan()

	_, done := e.change(map[string]string{"text.txt": "two"})
	e.expect("a file's content", done, []string{"legacy_thing.reads"}, planned(1))
	_, done = e.change(map[string]string{"flag.txt": ""})
	e.expect("a file that was missing", done, []string{"legacy_thing.looks"}, planned(1))

	lab.Run(t, e.dialect, e.dir, "apply", "-auto-approve", "-refresh=false", "-target=legacy_thing.reads")
	p, done := e.change(nil)
	resources := slices.DeleteFunc(done.Evaluated, func(address string) bool { return strings.HasPrefix(address, "provider ") })
	if !slices.Equal(resources, []string{"legacy_thing.reads"}) || p.Counts != (plan.Counts{Update: 1}) {
		t.Errorf("after an apply of one resource, evaluated %v and counted %+v", resources, p.Counts)
	}
}

func TestEditOfACallReachesOnlyWhatReadsTheArgument(t *testing.T) {
	const variables = "variable \"a\" { default = \"none\" }\nvariable \"b\" { default = \"none\" }\n"
	e := newEditor(t, "module \"outer\" {\n  source = \"./outer\"\n  a = \"one\"\n}\n", map[string]string{
		"outer/main.tf": variables + "module \"inner\" {\n  source = \"../inner\"\n  a = var.a\n  b = var.b\n}\n",
		"inner/main.tf": variables + `resource "terraform_data" "a" { input = var.a }
resource "terraform_data" "b" { input = var.b }`,
	})
	e.plan()
	for _, edit := range []struct{ old, replacement, name, want string }{
		{`"one"`, `"two"`, "a", "two"},
		{"\n}", "\n  b = \"three\"\n}", "b", "three"},
		{`a = "two"`, "", "a", "none"},
	} {
		p, done := e.replace(edit.old, edit.replacement)
		const inner = "module.outer.module.inner."
		want := []string{inner + "terraform_data." + edit.name, inner + "var." + edit.name, "module.outer.var." + edit.name}
		if diff := cmp.Diff(want, done.Evaluated); diff != "" {
			t.Errorf("evaluated for %s (-want +got):\n%s", edit.want, diff)
		}
		isEdited := func(c *plan.Change) bool { return c.Addr.Resource.Name == edit.name }
		if got := p.Changes()[slices.IndexFunc(p.Changes(), isEdited)].After.GetAttr("input"); got.AsString() != edit.want {
			t.Errorf("the input of %s is %#v, not %s", edit.name, got, edit.want)
		}
	}
}
