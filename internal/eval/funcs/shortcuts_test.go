package funcs

import (
	"fmt"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/bounded"
	"planls/internal/model/dialect"
)

func TestShortcutsAnswerAsTheOrdinaryFunctionsDo(t *testing.T) {
	var collections []string
	for _, odd := range []string{`1`, `"a"`, `null`, `sensitive(1)`, `foreign(1)`, `local.number`, `var.ephemeral`} {
		object := fmt.Sprintf(`merge(local.large, { odd = %s })`, odd)
		for _, shape := range []string{`%s`, `tomap(%s)`, `values(%s)`, `tolist(values(%s))`, `toset(values(%s))`} {
			for _, form := range []string{`%s`, `sensitive(%s)`, `foreign(%s)`} {
				collections = append(collections, fmt.Sprintf(form, fmt.Sprintf(shape, object)))
			}
		}
	}
	calls := []string{`length(c)`, `keys(c)`, `distinct(c)`}
	for _, key := range []string{`"k1"`, `"odd"`, `"none"`, `sensitive("k1")`, `foreign("none")`, `local.string`, `null`} {
		for _, rest := range []string{``, `, 0`, `, []`, `, null`, `, sensitive(0)`, `, foreign(0)`, `, 1, 2`} {
			calls = append(calls, "lookup(c, "+key+rest+")")
		}
	}
	for _, i := range []string{`0`, `40`, `-1`, `-83`, `0.5`, `1e30`, `sensitive(40)`, `foreign(1)`, `local.number`, `null`} {
		calls = append(calls, "element(c, "+i+")")
	}

	for _, d := range dialects {
		fast := withForeign(t, newScope(t, newHost(t, d))).NewChild()
		slow := fast.NewChild()
		slow.Functions = map[string]function.Function{}
		for name, b := range pureBuiltins(d) {
			b.shortcut, b.sealed = nil, false
			slow.Functions[name] = b.guarded()
		}
		for _, collection := range collections {
			c, diags := parse(t, collection).Value(fast)
			if diags.HasErrors() {
				t.Fatal(diags)
			}
			fast.Variables = map[string]cty.Value{"c": c}
			for _, call := range calls {
				got, gotDiags := parse(t, call).Value(fast)
				want, wantDiags := parse(t, call).Value(slow)
				if !got.RawEquals(want) || gotDiags.Error() != wantDiags.Error() {
					t.Errorf("%s: %s with c = %s:\ngot  %#v, %v\nwant %#v, %v", d, call, collection, got, gotDiags, want, wantDiags)
				}
			}
		}
	}
}

// instances returns an object like that of a resource with for_each.
func instances(n int, last cty.Value) cty.Value {
	all := map[string]cty.Value{"last": last}
	for i := range n {
		attributes := map[string]cty.Value{}
		for a := range 20 {
			attributes[fmt.Sprint("a", a)] = cty.StringVal("text")
		}
		all[fmt.Sprint("k", i)] = cty.ObjectVal(attributes)
	}
	return cty.ObjectVal(all)
}

func TestSurveyTellsLargeValuesApart(t *testing.T) {
	known, unknown := instances(largeCollection, cty.True), instances(largeCollection, cty.DynamicVal)
	if bounded.StorageOf(known).Length != largeCollection+1 {
		t.Fatal("cty stores objects in a new way, so no survey is remembered")
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 2 * len(surveyed.entries) {
				if survey(known).unknown || !survey(unknown).unknown || survey(instances(largeCollection, cty.True)).unknown {
					t.Error("one value was taken for another")
				}
				if survey(known.Mark(foreignMark)).foreign == nil || survey(known).foreign != nil {
					t.Error("an outer mark was lost or remembered")
				}
			}
		})
	}
	group.Wait()
}

func BenchmarkCallOn10000Instances(b *testing.B) {
	all := instances(10_000, cty.True)
	scope := &hcl.EvalContext{
		Functions: Pure(dialect.Terraform),
		Variables: map[string]cty.Value{"r": all, "l": cty.TupleVal(all.AsValueSlice())},
	}
	for _, text := range []string{`lookup(r, "k1", null)`, `element(l, 1)`, `length(r)`, `try(r, {})`, `can(r)`, `keys(r)`} {
		b.Run(text, func(b *testing.B) {
			expr := parse(b, text)
			_, _ = expr.Value(scope) // only the first call on a value may walk it
			for b.Loop() {
				if _, diags := expr.Value(scope); diags.HasErrors() {
					b.Fatal(diags)
				}
			}
		})
	}
}
