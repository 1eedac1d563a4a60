package symbolic_test

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/eval/funcs"
	"planls/internal/eval/symbolic"
	"planls/internal/model/dialect"
)

func parse(t testing.TB, text string) hcl.Expression {
	t.Helper()
	expr, diags := bounded.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return expr
}

func functions() *hcl.EvalContext { return &hcl.EvalContext{Functions: funcs.Pure(dialect.Terraform)} }

// evaluate takes each name for a symbol, apart from "later", which is known only after apply.
func evaluate(expr hcl.Expression) cty.Value {
	return symbolic.Scope{Functions: functions(), Lookup: func(name hcl.Traversal) cty.Value {
		if name.RootName() == "later" {
			return symbolic.Changing
		}
		return symbolic.Traverse(symbolic.Symbol(name.RootName()), name[1:])
	}}.Evaluate(expr)
}

var versions = []struct {
	a, b string
	same bool
}{
	{`"a-${x}"`, `format("%s-%s", "a", x)`, true},
	{`"a-${x}"`, `join("-", ["a", x])`, true},
	{`merge({ a = x }, { b = 1 }).a`, `merge({ a = x }, { b = 2 }).a`, true},
	{`[for v in list : upper(v)]`, `[for w in list : upper(w)]`, true},
	{`true ? x : "a"`, `x`, true},
	{`try({}.a, x)`, `x`, true},
	{`flatten([[x, y], ["a"]])[0]`, `flatten([[x, y], ["a"]])[0]`, true},
	{`x`, `y`, false},
	{`x`, `upper(x)`, false},
	{`length(x) + 1`, `length(x) - 1`, false},
	{`length("a${x}")`, `length("ab${x}")`, false},
	{`length(toset([x, y]))`, `2`, false},
	{`tolist(toset([y, x]))[0]`, `x`, false},
	{`{ (x) = 1, a = 2 }["b"]`, `{ (x) = 3, a = 2 }["b"]`, false},
	{`lookup({ a = 1 }, x, 2)`, `lookup({ a = 1 }, x, 3)`, false},
	{`replace("a${x}", "a", "b")`, `"b${x}"`, false},
	{`x == y ? 1 : 2`, `x == y ? 1 : 3`, false},
	{`[for v in list : v if v != "a"]`, `[for v in list : v if v != "b"]`, false},
	{`[for v in ["a", "b"] : v if v != x]`, `[for v in ["a"] : v if v != x]`, false},
	{`[for v in list : [for w in list : v]]`, `[for v in list : [for w in list : w]]`, false},
	{`{ for v in list : "k" => v... }`, `[for v in list : v]`, false},
	{`"%{for v in list}${v}, %{endfor}"`, `"%{for v in list}${v}; %{endfor}"`, false},
	{`try(x.a, 1)`, `try(x.a, 2)`, false},
	{`"${x}${later}"`, `"${x}${later}"`, false},
	{`md5("${x}${timestamp()}")`, `md5("${x}${timestamp()}")`, false},
}

func TestSame(t *testing.T) {
	for _, c := range versions {
		if got := symbolic.Same(evaluate(parse(t, c.a)), evaluate(parse(t, c.b))); got != c.same {
			t.Errorf("%s and %s are the same: %t", c.a, c.b, got)
		}
	}
}

func TestFit(t *testing.T) {
	const possible, confirmed, contradicted = symbolic.Possible, symbolic.Confirmed, symbolic.Contradicted
	for _, c := range []struct {
		expr, stored    string
		verbatim, loose symbolic.Fit
	}{
		{`x`, `["a"]`, possible, possible},
		{`"v1-${x}"`, `"v1-a"`, confirmed, confirmed},
		{`"v2-${x}"`, `"v1-a"`, contradicted, contradicted},
		{`"${x}.a+b"`, `"c.aab"`, contradicted, possible},
		{`"WWW.${x}.com."`, `"www.a.com"`, contradicted, possible},
		{`"#!/bin/sh ${x}"`, `sha1("a")`, contradicted, possible},
		{`"{ \"b\": 1, \"a\": ${x} }"`, `jsonencode({ a = 1, b = 1 })`, contradicted, possible},
		{`"vpc-${x}"`, `"https://www.googleapis.com/compute/v1/projects/p/global/networks/vpc-a"`, contradicted, possible},
		{`"net-${x}"`, `"https://www.googleapis.com/compute/v1/projects/p/global/networks/vpc-a"`, contradicted, contradicted},
		{`"debian-cloud/debian-${x}"`, `"projects/debian-cloud/global/images/debian-12-v1"`, contradicted, possible},
		{`"app-${x}"`, `"arn:aws:ecs:eu-west-1:1:task-definition/app-a:3"`, contradicted, possible},
		{`"arn:aws:s3:::b-${x}/*"`, `"arn:aws:s3:::a-a/*"`, contradicted, contradicted},
		{`"v1-${x}"`, `null`, contradicted, possible},
		{`jsonencode({ a = x, b = 1 })`, `jsonencode({ a = [1], b = 1 })`, confirmed, confirmed},
		{`x ? 1 : 2`, `3`, contradicted, contradicted},
		{`x ? 1 : y`, `3`, possible, possible},
		{`toset(["a${x}", "a${y}"])`, `["ab"]`, confirmed, confirmed},
		{`toset([x, ""])`, `["a"]`, contradicted, possible},
		{`toset([x])`, `["a", "b"]`, contradicted, contradicted},
		{`{ a = x, b = 1 }`, `{ a = "", b = 2 }`, contradicted, contradicted},
	} {
		v, stored := evaluate(parse(t, c.expr)), evaluate(parse(t, c.stored))
		verbatim, loose := symbolic.Matcher{Verbatim: true}.Fit(v, stored), symbolic.Matcher{}.Fit(v, stored)
		if verbatim != c.verbatim || loose != c.loose {
			t.Errorf("%s against %s: got %d and %d, want %d and %d", c.expr, c.stored, verbatim, loose, c.verbatim, c.loose)
		}
	}
}

// FuzzSymbolsAgreeWithValues holds the two promises: that a real value never contradicts the symbolic one,
// and that expressions with the same symbolic value have the same real one.
func FuzzSymbolsAgreeWithValues(f *testing.F) {
	for _, c := range versions {
		f.Add(c.a, c.b, "a", "b")
		f.Add(c.b, c.a, "", "")
	}
	f.Fuzz(func(t *testing.T, a, b, x, y string) {
		ctx := functions()
		ctx.Variables = map[string]cty.Value{"x": cty.StringVal(x), "y": cty.StringVal(y)}
		ctx.Variables["list"] = cty.TupleVal([]cty.Value{cty.StringVal(x), cty.StringVal(y)})
		var values, symbols []cty.Value
		for _, text := range []string{a, b} {
			expr, diags := bounded.ParseExpression([]byte(text), "", hcl.InitialPos)
			if diags.HasErrors() {
				return
			}
			symbol := evaluate(expr)
			value, diags := bounded.Evaluate(expr, ctx)
			value, _ = value.UnmarkDeep()
			if diags.HasErrors() || !value.IsWhollyKnown() || symbolic.HasSymbols(value) || symbolic.MayBeNew(symbol) {
				return
			}
			if (symbolic.Matcher{Verbatim: true}).Fit(symbol, value) == symbolic.Contradicted {
				t.Fatalf("%s gives %#v, which contradicts %#v", text, value, symbol)
			}
			values, symbols = append(values, value), append(symbols, symbol)
		}
		if symbolic.Same(symbols[0], symbols[1]) && !symbolic.Same(values[0], values[1]) {
			t.Fatalf("%s and %s are the same with symbols, but give %#v", a, b, values)
		}
	})
}
