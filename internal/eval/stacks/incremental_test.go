package stacks_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/eval/config"
	"planls/internal/eval/stacks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
)

var seeds = flag.Int("seeds", 4, "how many series of edits are compared with fresh plans")

// workshop is a stack in which each «name» stands for one of that name's choices.
var workshop = map[string]string{
	mainFile: `variable "unset" { type = string }
variable "keys" {
  type    = set(string)
  default = «keys»
}
locals { text = «text» }
provider "terraform" "this" {}
provider "terraform" "each" { for_each = «providers» }
component "seed" {
  source = "./thing"
  inputs = { text = local.text, key = «key» }
` + passed + `}
component "many" {
  for_each  = «each»
  source    = "./thing"
  inputs    = «inputs»
  providers = { terraform = provider.terraform.«provider» }
  «after»
}
component "app" {
  source = "./app"
  inputs = { name = «name» }
` + passed + `}
«inner»
«removed»
output "all" {
  type  = map(object({ id = string }))
  value = component.many
}
`,
	"inner/main.tfcomponent.hcl": preamble + "variable \"text\" { type = string }\n" + strings.Replace(component("deep", "{ text = «deep» }"), "./", "../", 1),
	"thing/main.tf":              thing + "«extra»\n",
	"part/main.tf":               "variable \"text\" {}\nresource \"terraform_data\" \"part\" { input = var.text }\n",
	"app/main.tf": `variable "name" { type = string }
resource "terraform_data" "keyed" { for_each = «keyed» }
resource "terraform_data" "«label»" { input = «reads» }
module "part" {
  source = "../part"
  count  = «count»
  text   = var.name
}
«refactor»
`,
}

const removal = "removed {\n  source = \"./thing\"\n" + passed

// The first of each is what was applied.
var choices = map[string][]string{
	"keys":      {`["a", "b"]`, `["a"]`, `[]`, `["a", "b", "c"]`},
	"text":      {`"one"`, `"two"`, `var.unset`, `sensitive("hush-hush")`, `local.nothing`},
	"key":       {`1`, `2`},
	"providers": {`{ x = 1 }`, `{ x = 1, (component.seed.id) = 2 }`},
	"each":      {`var.keys`, `{ (component.seed.id) = 1 }`, `toset([var.unset])`},
	"inputs":    {`{ text = each.key }`, `{ text = component.seed.id }`, `merge({ text = "x" }, { key = component.seed.text })`},
	"provider":  {`this`, `each["x"]`},
	"after":     {``, `depends_on = [component.app]`},
	"name":      {`component.seed.id`, `component.seed.text`, `"fixed"`},
	"inner": {
		"stack \"inner\" {\n  source   = \"./inner\"\n  for_each = { a = 1 }\n  inputs   = { text = component.seed.text }\n}",
		"stack \"inner\" {\n  source   = \"./inner\"\n  for_each = { (component.seed.id) = 1 }\n  inputs   = merge({ text = each.key })\n}",
		"removed {\n  source = \"./inner\"\n  from   = stack.inner[\"a\"]\n  inputs = { text = \"x\" }\n}",
		"",
	},
	"removed": {
		"", removal + "  from = component.many[\"b\"]\n}", removal + "  from = component.many[\"b\"]\n  lifecycle { destroy = false }\n}",
		removal + "  from = component.many[each.key]\n  for_each = { (component.seed.id) = 1 }\n}",
	},
	"deep":     {`var.text`, `"other"`},
	"extra":    {``, `resource "terraform_data" "extra" { input = var.key }`},
	"keyed":    {`{ (var.name) = 1 }`, `{ fixed = 1 }`},
	"label":    {`plain`, `renamed`},
	"reads":    {`length(terraform_data.keyed)`, `var.name`, `module.part`},
	"count":    {`1`, `length(var.name) > 5 ? 2 : 0`},
	"refactor": {``, "moved {\n  from = terraform_data.plain\n  to   = terraform_data.renamed\n}"},
}

func version(picked map[string]int) map[string]string {
	texts := maps.Clone(workshop)
	for name := range texts {
		for slot, options := range choices {
			texts[name] = strings.ReplaceAll(texts[name], "«"+slot+"»", options[picked[slot]])
		}
	}
	return texts
}

// forgetPlaces unplaces the errors about deleted blocks: only a loader that saw one knows where it stood.
func forgetPlaces(p *plan.Plan) {
	for i, problem := range p.Problems {
		if problem.Summary == "Unclaimed component instance" {
			p.Problems[i].Range = source.Range{}
		}
	}
	p.Problems = source.Tidy(p.Problems)
}

func TestAfterAnyEditsThePlanEqualsAFreshOne(t *testing.T) {
	slots := slices.Sorted(maps.Keys(choices))
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, picked := rand.New(rand.NewPCG(seed, 0)), map[string]int{}
			s := newStack(t, version(picked))
			empty := s.in.State
			s.apply()
			applied, compared := s.in.State, 0
			for step := range 60 {
				for range 2 { // so that errors do not pile up
					delete(picked, slots[random.IntN(len(slots))])
				}
				for range 2 {
					slot := slots[random.IntN(len(slots))]
					picked[slot] = random.IntN(len(choices[slot]))
				}
				s.write(version(picked))
				switch s.in.State, s.in.Destroy = applied, false; random.IntN(12) {
				case 0:
					s.in.State = empty
				case 1:
					s.in.Destroy = true
				case 2, 3, 4:
					ctx, cancel := context.WithCancel(t.Context())
					s.in.Progress = func(stacks.Progress) { cancel() }
					_, _ = s.try(ctx, &s.loader, s.planner)
					cancel()
				}

				kept := s.plan()
				fresh, err := s.try(t.Context(), new(config.Loader), stacks.New())
				lab.Check(t, err)
				forgetPlaces(kept)
				forgetPlaces(fresh)
				if kept.Stale && fresh.Failed() { // it has last good results, which a fresh one cannot have
					kept, fresh = &plan.Plan{Stack: &plan.Stack{}, Problems: kept.Problems}, &plan.Plan{Stack: &plan.Stack{}, Problems: fresh.Problems}
				} else {
					compared++
				}
				if d := cmp.Diff(s.describe(fresh, true), s.describe(kept, true)); d != "" {
					t.Fatalf("step %d, with %v (-fresh +kept):\n%s", step, picked, d)
				}
			}
			if compared < 20 {
				t.Errorf("only %d plans were compared in full", compared)
			}
		})
	}
}

func TestAnEditPlansOnlyTheComponentsThatItReaches(t *testing.T) {
	s := newStack(t, map[string]string{
		mainFile: preamble + component("a", `{ text = "a", key = 1 }`) + component("b", `{ text = component.a.text }`) +
			component("c", `{ text = each.value }`, `for_each = { x = "x", y = "y" }`) +
			"component \"d\" {\n  source = \"./other\"\n" + passed + "}\n",
		"other/main.tf": `resource "terraform_data" "this" { input = 1 }`,
	})
	s.apply()
	before := s.plan()
	for _, step := range []struct{ file, old, text, replanned string }{
		{mainFile, `provider "terraform"`, "# A comment.\nprovider \"terraform\"", ""},
		{mainFile, `key = 1`, `key = 2`, "component.a"},
		{mainFile, `text = "a"`, `text = "A"`, "component.a component.b"},
		{mainFile, `y = "y"`, `y = "Y"`, `component.c["y"]`},
		{"other/main.tf", `1`, `2`, "component.d"},
	} {
		s.edit(step.file, step.old, step.text)
		after := s.plan()
		var want []string
		for name := range strings.FieldsSeq(step.replanned) {
			want = append(want, name+" planned", name+" planning")
		}
		if d := cmp.Diff(want, s.news); d != "" {
			t.Errorf("after %s (-want +got):\n%s", step.text, d)
		}
		for i, c := range after.Changes() {
			if shared := c == before.Changes()[i]; shared == strings.Contains(step.replanned, c.Addr.Module.String()) {
				t.Errorf("after %s, %s is shared with the last plan: %t", step.text, c.Addr, shared)
			}
		}
		before = after
	}
}

func BenchmarkEditOfOneComponent(b *testing.B) {
	text := preamble
	for i := range 100 {
		text += component(fmt.Sprint("c", i), fmt.Sprintf(`{ text = "%d" }`, i))
	}
	module := thing
	for i := range 49 {
		module += fmt.Sprintf("resource \"terraform_data\" \"r%d\" { input = var.text }\n", i)
	}
	s := newStack(b, map[string]string{mainFile: text, "thing/main.tf": module})
	s.apply()
	for i := 0; b.Loop(); i++ {
		s.write(map[string]string{mainFile: strings.Replace(text, `"50"`, fmt.Sprintf(`"edit %d"`, i), 1)})
		if p := s.plan(); p.Counts.Update != 50 {
			b.Fatal(p.Counts)
		}
	}
}

// Most such slips still parse, so they reach the decoder and the engines with something half declared.
func TestNoSlipMakesThePlannerFail(t *testing.T) {
	s := newStack(t, version(nil))
	s.apply()
	words := regexp.MustCompile(`(?m)[\w-]+|"[^"\n]*"|\[[^]\n]*\]|\.\w+|\{[^{}\n]*\}`)
	for _, picked := range []map[string]int{{"inner": 2, "removed": 3, "provider": 1}, {"inner": 1, "inputs": 2, "after": 1, "each": 1}} {
		text := version(picked)[mainFile]
		for i, at := range words.FindAllStringIndex(text, -1) {
			slips := []string{"", "null", "[]", "each.key", "provider.terraform.this", "component.many", "var.unset", "stack.inner"}
			for k := range min(*seeds/4, len(slips)) {
				s.write(map[string]string{mainFile: text[:at[0]] + slips[(i+k)%len(slips)] + text[at[1]:]})
				if p := s.plan(); p.Counts.Delete > 1 { // the one that a removed block names
					t.Errorf("%s\n%s", s.texts[mainFile], s.describe(p, false))
				}
			}
		}
	}
}
