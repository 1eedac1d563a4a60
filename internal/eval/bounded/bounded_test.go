package bounded

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func scope() *hcl.EvalContext {
	thousand := make([]cty.Value, 1000)
	for i := range thousand {
		thousand[i] = cty.NumberIntVal(int64(i))
	}
	return &hcl.EvalContext{Variables: map[string]cty.Value{
		"k": cty.ListVal(thousand), "set": cty.SetVal(thousand), "mib": cty.StringVal(strings.Repeat("a", 1<<20)),
		"secret": cty.ListVal(thousand[:2]).Mark("secret"), "unknown": cty.UnknownVal(cty.Number), "any": cty.DynamicVal,
	}}
}

// evaluate gives the diagnostics of an expression, written natively and in a JSON string.
func evaluate(expr string) (native, inJSON hcl.Diagnostics) {
	value := func(file *hcl.File, diags hcl.Diagnostics) hcl.Diagnostics {
		if attrs, _ := file.Body.JustAttributes(); !diags.HasErrors() {
			_, diags = attrs["a"].Expr.Value(scope())
		}
		return diags
	}
	return value(ParseConfig([]byte("a = "+expr), "", hcl.InitialPos)), value(ParseJSON([]byte(`{"a": [{"b": `+strconv.Quote("${"+expr+"}")+"}]}"), ""))
}

const billion = "[for a in k : [for b in k : [for c in k : 1]]]"

func TestWhatIsTooLargeIsRefused(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, maxChain+1) }
	cases := []string{
		many("["), many("("), many("{a="), many(`"${`), many("[)"), `"` + many("%{if true}") + `"`, `"` + many("%{/**/if true}") + `"`,
		many("-") + "1", many("!") + "true", many("1+") + "1", many("true?1:") + "1", "k" + many("[k]"), "k" + many("[*]"),
		"{for a in k : a => " + many("-\n") + "1}", strings.Repeat("("+strings.Repeat("-", 100), 101),
		"1e99999999", "k[1e-99999999]", "[for a in k : mib]", "[for a in k : [for b in k : set]]",
		`"%{for a in k}%{for b in k}%{for c in k}x%{endfor}%{endfor}%{endfor}"`,
		"{for a in k : a => 1 if [for b in k : 1 if [for c in k : 1] == 1] == 1}",
	}
	for _, around := range []string{
		"%s", "(%s)", "[%s]", "{a = %s}", "{(%s) = 1}", "%s[0]", "%s[k[0]]", "k[%s]", "%s[*]", "!%s", "1 == %s", "true ? %s : []",
		`"${%s}"`, `"a${%s}"`, "[for a in %s : 1]",
	} {
		cases = append(cases, fmt.Sprintf(around, billion))
	}
	for _, expr := range cases {
		if native, inJSON := evaluate(expr); Refused(native) == nil || Refused(inJSON) == nil || len(native) > 2 {
			t.Errorf("%.60s: got %.200v, and in JSON %.200v", expr, native, inJSON)
		}
	}
	for _, expr := range []string{"1e19000 * 1e19000", `-"1e99999999"`} {
		if native, _ := evaluate(expr); Refused(native) == nil {
			t.Errorf("%s: got %v", expr, native)
		}
	}
	for _, text := range []string{many("["), many(`{"a":`), `{"a": 1e20000}`, `{"a": "` + "\n" + many("[")} {
		if _, diags := ParseJSON([]byte(text), ""); Refused(diags) == nil || CheckJSON([]byte(text)) == nil {
			t.Errorf("%.60s: got %.200v", text, diags)
		}
	}
}

func TestAValueThatDoublesIsRefusedWhileItIsSmall(t *testing.T) {
	v, size := cty.True, 1
	for Check(v) == nil {
		v, size = cty.TupleVal([]cty.Value{v, v}), 2*size+1
	}
	if size > maxValues/8 {
		t.Errorf("refused only at %d elements", size)
	}
	wide := cty.ListVal(slices.Repeat([]cty.Value{scope().Variables["k"]}, 5000))
	for want, v := range map[error]cty.Value{
		nil:           wide,
		errManyValues: cty.TupleVal([]cty.Value{wide, wide}),
		errLongList:   cty.ListVal(slices.Repeat([]cty.Value{cty.True}, maxLength+1)),
		errLongString: cty.StringVal(strings.Repeat("a", maxString+1)),
	} {
		if got := Check(v); !errors.Is(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestWhatIsOnlyLongIsAccepted(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, maxChain+1) }
	for _, expr := range []string{
		"[" + many("-1,") + "]", "{\n" + many("a : [-1]\n") + "}", `"` + many("[-") + `"`, "1e300 * 1e300",
		`"` + strings.Repeat("%{if true}a%{else}b%{~ endif}", 2*MaxNesting) + `"`, strings.Repeat("[", 900) + strings.Repeat("]", 900),
	} {
		if native, inJSON := evaluate(expr); native != nil || inJSON != nil {
			t.Errorf("%.60s: got %.200v, and in JSON %.200v", expr, native, inJSON)
		}
	}
}

func TestStepsOfAllInnerLoopsAddUp(t *testing.T) {
	expr, _ := ParseExpression([]byte("[for a in secret : [for b in k : 1]]"), "", hcl.InitialPos)
	for left, refused := range map[int]bool{2002: false, 2001: true} {
		ctx := scope()
		ctx.Variables[budgetName] = cty.CapsuleVal(budgetType, &budget{steps: maxSteps - left, product: 1})
		if _, diags := expr.Value(ctx); (Refused(diags) != nil) != refused {
			t.Errorf("with %d steps left: %v", left, diags)
		}
	}
}

func TestALoopStopsWhenAsked(t *testing.T) {
	expr, _ := ParseExpression([]byte("[for a in k : [for b in k : 1]]"), "", hcl.InitialPos)
	ctx, asked := scope().NewChild(), 0
	ctx.Variables = StopWhen(func() bool { asked++; return asked == 5 })
	if _, diags := expr.Value(ctx); !diags.HasErrors() || asked != 5 {
		t.Errorf("asked %d times, and got %v", asked, diags)
	}
}

// FuzzExpression holds what is within the limits to HCL's own answer.
func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		"[for i, a in secret : a + i if a > 0]", "{for a in secret : 1 => a...}", "{for a in [1, 1] : a => a}", "[for a in null : a]",
		"[for a in any : a]", "[for a in 1 : a]", "[for a in nothing : a]", "[for a in secret : [for b in secret : a / b]][*][0]",
		`"%{for a in secret}${-a}%{endfor}"`, "unknown * 2 - any", "null + 1", `"a" % 2`, "[for a in [1] : a if unknown > 1]", "[for a in",
	} {
		f.Add(seed)
	}
	ctx := scope()
	f.Fuzz(func(t *testing.T, text string) {
		ours, diags := ParseExpression([]byte(text), "", hcl.InitialPos)
		if diags.HasErrors() {
			return
		}
		theirs, _ := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if ours.Range() != theirs.Range() || len(ours.Variables()) != len(theirs.Variables()) {
			t.Errorf("the syntax differs: %v and %v", ours.Range(), theirs.Range())
		}
		got, gotDiags := ours.Value(ctx)
		if Refused(gotDiags) != nil {
			return
		}
		// A diagnostic's detail may suggest any of several names, or hold a stack.
		if want, wantDiags := theirs.Value(ctx); !got.RawEquals(want) || len(gotDiags) != len(wantDiags) {
			t.Errorf("got %#v and %v, want %#v and %v", got, gotDiags, want, wantDiags)
		}
	})
}
