package values

import (
	"runtime"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func setOf(numbers ...int64) cty.Value {
	var elements []cty.Value
	for _, n := range numbers {
		elements = append(elements, cty.ObjectVal(map[string]cty.Value{"n": cty.NumberIntVal(n)}))
	}
	return cty.SetVal(elements)
}

func TestASetIsSortedOnceAndForgottenWithIt(t *testing.T) {
	for n := range int64(200) {
		set := setOf(n, 3, 500)
		inside := cty.TupleVal([]cty.Value{set.Mark("marked")})
		again, _ := inside.Index(cty.Zero).Unmark()
		if got := Elements(set); !slices.EqualFunc(got, set.AsValueSlice(), cty.Value.RawEquals) || &got[0] != &Elements(again)[0] {
			t.Fatalf("the elements of %#v are %#v, or were sorted twice", set, got)
		}
		if n%20 == 0 {
			runtime.GC() // so that addresses are used again
		}
	}
	for left := true; left; runtime.GC() {
		left = false
		for range sorted.Range {
			left = true
		}
	}
}

func TestIdentical(t *testing.T) {
	mapOf := func(key string) cty.Value { return cty.MapVal(map[string]cty.Value{key: cty.True}) }
	distinct := func() []cty.Value {
		return []cty.Value{
			cty.NumberFloatVal(0.1), cty.MustParseNumberVal("0.1"), cty.NumberIntVal(1), cty.MustParseNumberVal("1"), cty.StringVal("1"),
			cty.NullVal(cty.String), cty.NullVal(cty.List(cty.String)), cty.ListValEmpty(cty.String), cty.SetValEmpty(cty.String),
			setOf(1, 2), setOf(1, 3), setOf(1), mapOf("a"), mapOf("b"),
		}
	}
	for i, a := range distinct() {
		for j, b := range distinct() {
			if Identical(a, b) != (i == j) {
				t.Errorf("Identical(%#v, %#v) = %t", a, b, i != j)
			}
		}
	}
	if Identical(cty.DynamicVal, cty.DynamicVal) {
		t.Error("two unknowns are identical")
	}
}

func TestMarksAreFoundAsCtyFindsThem(t *testing.T) {
	marked := cty.True.Mark("marked")
	for _, inner := range []cty.Value{
		cty.True, marked, cty.DynamicVal, cty.NullVal(cty.EmptyObject), setOf(1, 2), cty.SetVal([]cty.Value{marked}),
		cty.ListVal([]cty.Value{cty.False, marked}), cty.MapVal(map[string]cty.Value{"k": marked}),
	} {
		if v := cty.ObjectVal(map[string]cty.Value{"a": cty.Zero, "b": inner}); ContainsMarked(v) != v.ContainsMarked() {
			t.Errorf("ContainsMarked(%#v) differs from cty's", v)
		}
	}
}
