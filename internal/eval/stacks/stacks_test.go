package stacks_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/stacks"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/testing/lab"
	"planls/internal/view/hint"
)

const two = preamble + `component "a" {
  source = "./thing"
  inputs = { text = "a" }
` + passed + `}
component "b" {
  source = "./thing"
  inputs = { text = component.a.text }
` + passed + `}
`

func applied(t *testing.T, main string) *stack {
	t.Helper()
	s := newStack(t, map[string]string{mainFile: main})
	s.apply()
	return s
}

func TestTypingNeverDestroysOrDisownsAComponent(t *testing.T) {
	main := two + component("c", "{ text = each.key }", `for_each = { x = 1 }`)
	s := applied(t, main)
	main += removal + "  from = component.c[\"x\"]\n}\n"
	for end := range len(main) {
		// The removed block conflicts with component c for as long as that is there, or may be.
		s.write(map[string]string{mainFile: main[:end] + "$" + main[end:]})
		fresh, err := s.try(t.Context(), new(config.Loader), stacks.New())
		lab.Check(t, err)
		for _, p := range []*plan.Plan{s.plan(), fresh} {
			if text := s.describe(p, false); p.Counts.Delete > 0 || strings.Contains(text, "Unclaimed") {
				t.Fatalf("with a slip after %q:\n%s", main[max(0, end-40):end], text)
			}
		}
	}
}

func TestABrokenBlockLeavesItsLastPlanMarkedStale(t *testing.T) {
	s := applied(t, two+component("c", `{ text = "c" }`))
	s.edit(mainFile, `"a" }`, `"A" }`)
	s.plan()
	const stale = "component.a.terraform_data.this: update, stale\ncomponent.b.terraform_data.this: update, stale\n"
	s.edit(mainFile, `"A" }`, `"A" + }`)
	s.expect(stale + "main.tfcomponent.hcl:4: Error: Invalid expression")
	s.edit(mainFile, `"A" + }`, `var.none }`)
	s.expect(stale + "main.tfcomponent.hcl:4: Error: Reference to undeclared input variable")

	s.edit(mainFile, `var.none }`, `"A" }`)
	s.plan()
	s.edit("thing/main.tf", `{ value = var.text }`, `{ value = var. }`)
	s.expect(`component.a.terraform_data.this: update, planned
component.b.terraform_data.this: update, stale
thing/main.tf:7: Error: Invalid attribute name`)
}

func TestAMissingInputIsAssumedAndNotDeferred(t *testing.T) {
	main := preamble + "variable \"x\" { type = string }\n" + component("a", `{ text = var.x, key = 1 }`) +
		component("b", `{ text = component.a.text }`) + component("c", `{ text = "c" }`, "for_each = toset([var.x])")
	s := newStack(t, map[string]string{mainFile: main})
	s.options.Vars = []config.VarArg{{Name: "x", Value: "x"}}
	s.apply()
	s.options.Vars = nil
	const rest = `component.b.terraform_data.this: no-op, assumed [var.x]
component.c["x"].terraform_data.this: no-op, assumed [var.x]
gap: var.x is not set`
	s.expect("component.a.terraform_data.this: no-op, assumed [var.x]\n" + rest)

	s.edit(mainFile, "key = 1", "key = 1 + 0") // another input
	s.expect("component.a.terraform_data.this: no-op, assumed [var.x]\n" + rest)

	s.edit(mainFile, "text = var.x", "text = upper(var.x)")
	s.expect(`component.a.terraform_data.this: update, assumed [var.x] maybe
component.b.terraform_data.this: update, assumed [var.x] maybe
component.c["x"].terraform_data.this: no-op, assumed [var.x]
gap: var.x is not set`)
}

func TestAnEditedInputPutsInDoubtWhatMixesItWithAMissingOne(t *testing.T) {
	s := newStack(t, map[string]string{
		mainFile:        preamble + "variable \"x\" { type = string }\n" + component("a", `{ text = var.x, key = "one" }`),
		"thing/main.tf": "variable \"text\" {}\nvariable \"key\" {}\nresource \"terraform_data\" \"this\" { input = \"${var.text}-${var.key}\" }\n",
	})
	s.options.Vars = []config.VarArg{{Name: "x", Value: "x"}}
	s.apply()
	s.options.Vars = nil
	s.expect("component.a.terraform_data.this: no-op, assumed [var.x]\ngap: var.x is not set")
	s.edit(mainFile, `"one"`, `"two"`) // the state has "x-one", so this is a change whatever var.x is
	s.expect("component.a.terraform_data.this: update, assumed [var.x]\ngap: var.x is not set")
}

func TestWithoutAStateEverythingIsAssumed(t *testing.T) {
	s := newStack(t, map[string]string{mainFile: two})
	s.in.NoState = true
	p := s.expect(`component.a.terraform_data.this: create, assumed [the stack's state]
component.b.terraform_data.this: create, assumed [the stack's state]
gap: the stack's state is not given, so everything is taken to be new`)
	if p.Counts != (plan.Counts{Create: 2, Assumed: 2}) {
		t.Errorf("got %+v", p.Counts)
	}
}

func TestASecretOfOneComponentIsMaskedInTheErrorsOfAnother(t *testing.T) {
	s := newStack(t, map[string]string{
		mainFile: preamble + component("a", `{ text = "a", key = sensitive("hush-hush") }`) +
			"component \"b\" {\n  source = \"./other\"\n" + passed + "}\n",
		"other/main.tf": `locals { n = tonumber("hush-hush") }`,
	})
	p := s.plan()
	if text := s.describe(&plan.Plan{Stack: &plan.Stack{}, Problems: p.Problems}, true); !strings.Contains(text, "(sensitive value)") || strings.Contains(text, "hush") {
		t.Error(text)
	}
}

func TestWhatAComponentPrintsIsNoSecretDownstream(t *testing.T) {
	s := newStack(t, map[string]string{
		mainFile: preamble + "component \"net\" {\n  source = \"./net\"\n" + passed + "}\n" +
			component("app", `{ text = "app", key = component.net.all }`),
		"net/main.tf": `resource "terraform_data" "vpc" { triggers_replace = "westeurope" }
			output "all" {
			  value     = { region = terraform_data.vpc.triggers_replace, password = "hush-hush" }
			  sensitive = true
			}`,
	})
	s.apply()
	if secrets := s.plan().Secrets; secrets.Has("westeurope") || !secrets.Has("hush-hush") {
		t.Errorf("the region is a secret: %t; the password: %t", secrets.Has("westeurope"), secrets.Has("hush-hush"))
	}
}

func TestRemoteSourcesComeFromTheBundle(t *testing.T) {
	s := applied(t, two)
	s.edit(mainFile, `"./thing"`, "\"acme/thing/any//sub\"\n  version = \"~> 1.0\"")
	s.edit(mainFile, `"./thing"`, `"git::https://example.com/things.git//modules/sub?ref=v2"`)
	p := s.expect("gap: component.a is not installed\ngap: component.b is not installed")
	if p.Counts != (plan.Counts{Assumed: 2}) || p.Gaps[0].Remedy != "Run `terraform stacks init`." {
		t.Errorf("got %+v and %v", p.Counts, p.Gaps)
	}

	s.write(map[string]string{
		".terraform/modules/one/modules/sub/main.tf": strings.Replace(thing, "var.text", `"one"`, 1),
		".terraform/modules/two/modules/sub/main.tf": strings.Replace(thing, "var.text", `"two"`, 1),
		".terraform/modules/terraform-sources.json": `{"terraform_source_bundle": 1,
"packages": [
  {"source": "git::https://example.com/things.git?ref=v1", "local": "one"},
  {"source": "git::https://example.com/things.git?ref=v2", "local": "two"}],
"registry": [{"source": "registry.terraform.io/acme/thing/any", "versions": {
  "1.2.0": {"source": "git::https://example.com/things.git//modules?ref=v1"},
  "2.0.0": {"source": "git::https://example.com/things.git//modules?ref=v2"}}}]}`,
	})
	changes := s.expect("component.a.terraform_data.this: update, planned\ncomponent.b.terraform_data.this: update, planned").Changes()
	for i, want := range []string{"one", "two"} {
		if got := changes[i].After.GetAttr("input"); !got.RawEquals(cty.StringVal(want)) {
			t.Errorf("%s has %#v", changes[i].Addr, got)
		}
	}
	s.edit(mainFile, "~> 1.0", "~> 3.0")
	s.expect("component.b.terraform_data.this: update, planned\ngap: component.a is installed at no version that its version argument allows")
}

func TestTheOldFileNameIsReadWithAWarning(t *testing.T) {
	newStack(t, map[string]string{"main.tfstack.hcl": preamble + component("a", `{ text = "a", txet = 1 }`)}).expect(`
component.a.terraform_data.this: create, planned
main.tfstack.hcl:1: Warning: Terraform ignores this file
main.tfstack.hcl:4: Note: Unused input`)
}

func TestFilesAreReadFromTheComponentsModule(t *testing.T) {
	s := newStack(t, map[string]string{
		mainFile:         preamble + component("a", "{}"),
		"thing/main.tf":  `resource "terraform_data" "this" { input = [file("${path.module}/data.txt"), path.root == path.module] }`,
		"thing/data.txt": "one",
	})
	s.apply()
	s.write(map[string]string{"thing/data.txt": "two"})
	got := s.expect("component.a.terraform_data.this: update, planned").Changes()[0].After.GetAttr("input")
	if !got.RawEquals(cty.TupleVal([]cty.Value{cty.StringVal("two"), cty.True})) {
		t.Errorf("got %#v", got)
	}
}

func TestWhyFollowsAValueFromComponentToComponent(t *testing.T) {
	s := applied(t, strings.Replace(two, "{ text = component.a.text }", "merge({ text = component.a.text }, { key = 1 })", 1))
	s.edit(mainFile, `"a" }`, `"A" }`)
	p := s.plan()
	var chain []string
	for c := p.Causes.Of(p.Changes()[1]); ; c = c.Because[0] {
		if chain = append(chain, c.Name); c.Edited || len(c.Because) != 1 {
			break
		}
	}
	want := []string{"component.b.var.text", "component.a.output.text", "component.a.var.text"}
	if d := cmp.Diff(want, chain[max(0, len(chain)-3):]); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
	if text := new(hint.Cache).View(p).Why("component.b.terraform_data.this").Text; !strings.Contains(text, mainFile+":4") {
		t.Errorf("the edited line is not named:\n%s", text)
	}
}

func TestAMigrationListsWhatItLeavesOut(t *testing.T) {
	s := applied(t, two)
	ordinary := *s.in.State
	ordinary.Objects = nil
	for _, address := range []string{"module.a.terraform_data.this", "module.old.terraform_data.this", "module.a.terraform_data.gone", "module.x.terraform_data.this", "terraform_data.top"} {
		o := *s.in.State.Objects[0]
		o.Addr, _ = addr.ParseInstance(address)
		ordinary.Objects = append(ordinary.Objects, &o)
	}
	s.in.State, s.in.Migration = &ordinary, &stacks.Mapping{Modules: map[string]string{"old": "b"}}
	unclaimed := func(p *plan.Plan) (lines []string) {
		for _, u := range p.Stack.Unclaimed {
			lines = append(lines, u.Addr.String()+": "+u.Why)
		}
		return lines
	}
	want := []string{
		"terraform_data.top: the mapping gives the resources of the root module no component by default",
		"module.a.terraform_data.gone: component.a has no terraform_data.gone",
		"module.x.terraform_data.this: the stack has no component.x",
	}
	p := s.plan()
	if d := cmp.Diff(want, unclaimed(p)); d != "" || p.Counts.Any() {
		t.Errorf("%+v (-want +got):\n%s", p.Counts, d)
	}
	s.write(map[string]string{mainFile: two + component("x", `{ text = "x" }`)})
	p = s.plan()
	if d := cmp.Diff(want[:2], unclaimed(p)); d != "" || p.Counts != (plan.Counts{Update: 1}) {
		t.Errorf("%+v (-want +got):\n%s", p.Counts, d)
	}

	s.in.Migration = nil
	if text := s.describe(s.plan(), false); !strings.Contains(text, "Error: This is not the state of a stack") {
		t.Error(text)
	}
}

// Terraform 1.15.5 stores such a path as "bundle2193311858/stack/thing/code.zip".
func TestAPathOfTheRunnerIsInDoubt(t *testing.T) {
	s := newStack(t, map[string]string{mainFile: preamble + component("a", `{ text = "a" }`)})
	s.edit("thing/main.tf", "= var.text\n", "= \"bundle/stack/thing/code.zip\"\n")
	s.apply()
	s.edit("thing/main.tf", "bundle/stack/thing", "${path.module}")
	s.expect("component.a.terraform_data.this: update, assumed [path.module]\n" +
		"gap: path.module is a path on Terraform's runner, which may still be the stored one")
	s.edit("thing/main.tf", "code.zip", "other.zip")
	s.expect("component.a.terraform_data.this: update, planned")
}
