package values

import (
	"math/rand/v2"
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
		for range sorted.known.Range {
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

// randomValue draws from so few values that two are often equal.
func randomValue(random *rand.Rand, ty cty.Type) cty.Value {
	some := func() (elements []cty.Value) {
		for range 1 + random.IntN(2) {
			elements = append(elements, randomValue(random, ty.ElementType()))
		}
		return elements
	}
	switch n := random.IntN(12); {
	case n == 0:
		return cty.NullVal(ty)
	case n == 1:
		return cty.UnknownVal(ty)
	case ty == cty.Number: // A set's order does not tell the last two apart.
		return []cty.Value{cty.NumberFloatVal(0.1), cty.MustParseNumberVal("0.1"), cty.NumberIntVal(1e12), cty.NumberIntVal(1e12 + 1)}[n%4]
	case ty.IsListType():
		return cty.ListVal(some())
	case ty.IsSetType():
		return cty.SetVal(some())
	case ty.IsMapType():
		return cty.MapVal(map[string]cty.Value{"ab"[n%2:]: some()[0]})
	case ty.IsTupleType():
		return cty.TupleVal([]cty.Value{randomValue(random, ty.TupleElementType(0))})
	}
	return cty.ObjectVal(map[string]cty.Value{"b": randomValue(random, ty.AttributeType("b"))})
}

func TestRandomValuesAreComparedAndMarkedAsCtyWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	object := func(ty cty.Type) cty.Type { return cty.Object(map[string]cty.Type{"b": ty}) }
	tuple := func(ty cty.Type) cty.Type { return cty.Tuple([]cty.Type{ty}) }
	for range 3000 {
		ty := cty.Number
		for range 1 + random.IntN(3) {
			ty = []func(cty.Type) cty.Type{cty.List, cty.Set, cty.Map, object, tuple}[random.IntN(5)](ty)
		}
		a, b := randomValue(random, ty), randomValue(random, ty)
		if want := a.RawEquals(b) && a.IsWhollyKnown() || a.Equals(b).RawEquals(cty.True); Equal(a, b) != want {
			t.Fatalf("Equal(%#v, %#v) is not %t", a, b, want)
		}
		marked := []cty.PathValueMarks{{Path: cty.GetAttrPath("b"), Marks: cty.NewValueMarks("attribute")}}
		for path := range cty.DeepValues(b) {
			if random.IntN(3) == 0 {
				marked = append(marked, cty.PathValueMarks{Path: path.Copy(), Marks: cty.NewValueMarks(len(path))})
			}
		}
		if got, want := MarkWithPaths(a, marked), a.MarkWithPaths(marked); !got.RawEquals(want) {
			t.Fatalf("%#v is marked as\n%#v, and by cty as\n%#v", a, got, want)
		}
		all := []cty.Value{a, b, a.MarkWithPaths(marked), b.MarkWithPaths(marked), cty.DynamicVal, cty.NilVal}
		for _, x := range all {
			if IsWhollyKnown(x) != x.IsWhollyKnown() {
				t.Fatalf("IsWhollyKnown(%#v) differs from cty's", x)
			}
			if y := all[random.IntN(len(all))]; RawEquals(x, y) != x.RawEquals(y) {
				t.Fatalf("RawEquals(%#v, %#v) differs from cty's", x, y)
			}
		}
	}
}
