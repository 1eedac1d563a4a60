package hint

// The wording and placing of hints is tested as an editor sees it, by the scenarios in testdata/lsp.

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/schema"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

var thing = &schema.Block{Attributes: map[string]*schema.Attribute{"text": {Type: cty.String, Optional: true}}}

func update(name string, index int, before, after string) *plan.Change {
	value := func(text string) cty.Value { return cty.ObjectVal(map[string]cty.Value{"text": cty.StringVal(text)}) }
	return &plan.Change{
		Addr:   addr.Instance{Resource: addr.Resource{Type: "thing", Name: name}, Key: addr.IndexKey(index)},
		Action: plan.Update, Schema: thing, Before: value(before), After: value(after),
	}
}

func resource(changes ...*plan.Change) *plan.Resource {
	r := &plan.Resource{Block: changes[0].Addr.Block(), Changes: changes}
	for _, c := range changes {
		r.Counts.Count(c)
	}
	return r
}

// planned returns a plan of the resources, which are in address order, over a main.tf.
func planned(t *testing.T, text string, resources ...*plan.Resource) (p *plan.Plan, path string) {
	t.Helper()
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": text}))
	loaded := new(config.Loader).Load(vfs.NewDisk(vfs.Options{}), config.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform")})
	p = &plan.Plan{Dir: dir, Source: loaded.Source, Resources: resources}
	for _, r := range resources {
		p.Counts.Add(r.Counts)
	}
	return p, filepath.Join(dir, "main.tf")
}

func block(name string) string {
	return fmt.Sprintf("resource \"thing\" %q {\n  text = local.text\n}\n", name)
}

func labels(hints []Hint) (all []string) {
	for _, h := range hints {
		line, _ := h.At.Position()
		all = append(all, fmt.Sprint(line, " ", h.Label()))
	}
	return all
}

func TestOnlyChangedInstancesInRangeAreCompared(t *testing.T) {
	var cache Cache
	kept := update("a", 0, "x", "y")
	p, path := planned(t, block("a")+block("b"), resource(kept, update("a", 1, "x", "y")), resource(update("b", 0, "x", "y")))
	cache.View(p).Hints(path, 0, len(block("a"))-2)
	if len(cache.blocks) != 1 {
		t.Fatalf("%d blocks were compared for a range that holds one", len(cache.blocks))
	}
	first := cache.blocks[kept.Addr.Block()].changes[kept]

	p, path = planned(t, "\n"+block("a"), resource(kept, update("a", 1, "x", "z")))
	if d := cmp.Diff([]string{"2 ~ update 2", "3 changes in all 2"}, labels(cache.View(p).Hints(path, 0, 99))); d != "" {
		t.Errorf("after the block moved and one instance changed (-want +got):\n%s", d)
	}
	if again := cache.blocks[kept.Addr.Block()].changes[kept]; &again[0] != &first[0] {
		t.Error("an instance that did not change was compared again")
	}

	p, _ = planned(t, block("a"))
	if cache.View(p); len(cache.blocks) > 0 {
		t.Error("a block that no longer changes is still cached")
	}
}

func TestValueThatBecomesSecretLeavesTheCache(t *testing.T) {
	var cache Cache
	p, path := planned(t, block("a"), resource(update("a", 0, "x", "hunter2")))
	if got := labels(cache.View(p).Hints(path, 0, 99)); !strings.Contains(got[1], "hunter2") {
		t.Fatalf("hints = %q", got)
	}
	next := *p
	next.Secrets = secret.NewSet([]string{"hunter2"})
	if got := labels(cache.View(&next).Hints(path, 0, 99)); strings.Contains(got[1], "hunter2") {
		t.Errorf("hints = %q", got)
	}
}

func TestLabelsAreShortAndPrintable(t *testing.T) {
	long := strings.Repeat("😀", 200)
	for _, c := range [][2]string{{long + "a", long + "b"}, {"a" + long, "b" + long}, {long, ""}, {"a", "\x1b[2J\u202e"}, {long, long + long}} {
		p, path := planned(t, block("a"), resource(update("a", 0, c[0], c[1])))
		label := new(Cache).View(p).Hints(path, 0, 99)[1].Label()
		if before, after, _ := strings.Cut(label, " → "); length(label) > targetLength || before == after || strings.ContainsAny(label, "\x1b\u202e") {
			t.Errorf("label = %q", label)
		}
	}
}

func TestAnnotate(t *testing.T) {
	p, _ := planned(t, "\uFEFF"+strings.ReplaceAll(block("a"), "\n", "\r\n")+`
locals {
	text = "say \"hunter2\"" # was hunter2
  pin  = "123"
  url  = "db://hunter2@${local.pin}"
  key  = <<-EOT
    BEGIN
    END
  EOT
  bell = "`+"\a"+`"
}
`, resource(update("a", 0, "x", "y")))
	p.Secrets = secret.NewSet([]string{"hunter2", "123", "BEGIN\nEND\n"})
	const want = `# main.tf

resource "thing" "a" {  ~ update
  text = local.text     "x" → "y"
}

locals {
  text = "(sensitive value)" (sensitive value)
  pin  = "(sensitive value)"
  url  = "(sensitive value)${local.pin}"
  key  = <<-EOT
(sensitive value)

  EOT
  bell = "\a"
}

1 to change
`
	var plain, colored strings.Builder
	lab.Check(t, Annotate(&plain, p, false))
	if d := cmp.Diff(want, plain.String()); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
	lab.Check(t, Annotate(&colored, p, true))
	if !strings.Contains(colored.String(), "{  \x1b[33m~ update\x1b[0m\n") {
		t.Errorf("in colour:\n%q", colored.String())
	}
}

func TestAHintSaysThatAReaderWithALongNameIsNotPlanned(t *testing.T) {
	p, path := planned(t, "output \"id\" { value = 2 }\n")
	p.Outputs = []*plan.Output{{Name: "id", Action: plan.Update, Before: cty.NumberIntVal(1), After: cty.NumberIntVal(2)}}
	for _, name := range []string{"app", strings.Repeat("long/", 8) + "app", strings.Repeat("long/", 20) + "app"} {
		reader := &plan.Unit{ID: name, Name: name, Reads: []string{"net"}, Downstream: true, NotPlanned: "no login"}
		own := Member{Unit: &plan.Unit{ID: "net", Name: "net", Plan: p}, View: new(Cache).View(p), Path: path}
		label := NewGroup([]Member{own, {Unit: reader}}).Hints(0, 99)[0].Label()
		if !strings.HasPrefix(label, "~ update · ") || !strings.HasSuffix(label, " not planned") {
			t.Errorf("label = %q", label)
		}
	}
}

func TestAKeyWithAColonSuggestsASecretToo(t *testing.T) {
	if got := maskSource(`login = { password : "hunter2" }`, nil); strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
}

func TestACascadeListsAnObjectThatIsReplacedAndKept(t *testing.T) {
	change := update("a", 0, "x", "y")
	change.Action = plan.ForgetThenCreate
	r := resource(change)
	p, _ := planned(t, block("a"), r)
	cascade := &plan.Cascade{Reached: []*plan.Reach{{Resource: r, Changes: r.Changes, Certain: r.Counts}}}
	if steps, _ := new(Cache).View(p).reached(&impact{Cascade: cascade}, -1); len(steps) != 1 || steps[0].Text != "./+ replace thing.a[0]" {
		t.Errorf("steps = %v", steps)
	}
}
