package standin_test

import (
	"context"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/standin"
	"planls/internal/eval/symbolic"
	"planls/internal/provider"
)

type attrs = map[string]cty.Value

// body returns a configuration with one argument, which is written as given if it has an unknown.
func body(value, written cty.Value) *standin.Value {
	return standin.Configuration(cty.ObjectVal(attrs{"a": value}), func(string) cty.Value { return written }, "")
}

func TestCompareNeverTakesAStandInForEqual(t *testing.T) {
	text, flag, list := cty.UnknownVal(cty.String), cty.UnknownVal(cty.Bool), cty.UnknownVal(cty.List(cty.Number))
	x, y := standin.Named("var.x"), standin.Named("var.y")
	around := func(prefix string) cty.Value { return cty.StringVal(prefix + x.AsString()) }
	rule := func(port int64, from cty.Value) cty.Value {
		return cty.ObjectVal(attrs{"port": cty.NumberIntVal(port), "open": from})
	}
	rules := func(port int64, from cty.Value) *standin.Value {
		return body(cty.SetVal([]cty.Value{rule(22, flag), rule(port, flag)}), cty.TupleVal([]cty.Value{rule(port, from), rule(22, x)}))
	}
	for name, c := range map[string]struct {
		was, now *standin.Value
		want     string
	}{
		"the same symbol":                 {body(flag, x), body(flag, x), "same"},
		"another bool":                    {body(flag, x), body(flag, y), "doubt"},
		"a constant like the stand-in":    {body(flag, x), body(cty.False, cty.NilVal), "doubt"},
		"an empty list for a missing one": {body(list, x), body(cty.ListValEmpty(cty.Number), cty.NilVal), "doubt"},
		"another string":                  {body(text, x), body(text, y), "doubt"},
		"other text around it":            {body(text, around("a-")), body(text, around("b-")), "sure"},
		"another object":                  {body(text, standin.Named("t.a.id")), body(text, standin.Named("t.b.id")), "sure"},
		"an object that may share its id": {body(text, standin.Named("t.a.id")), body(text, standin.Named("u.a.id")), "doubt"},
		"what only this apply gives":      {body(text, x), body(text, symbolic.Changing), "sure"},
		"the same set":                    {rules(80, x), rules(80, x), "same"},
		"a known part of an element":      {rules(80, x), rules(81, x), "sure"},
		"a missing part of an element":    {rules(80, x), rules(80, y), "doubt"},
	} {
		sent, difference := standin.Compare(c.now, c.was, c.was)
		got := "same"
		if difference.Sure {
			got = "sure"
		} else if len(difference.Doubts) > 0 {
			got = "doubt"
		}
		if seen := !sent.Sent().RawEquals(c.was.Sent()); got != c.want || seen != (c.want != "same") {
			t.Errorf("%s: got %s, want %s; the provider sees a change: %t", name, got, c.want, seen)
		}
	}
}

func TestWhatAProviderWouldComputeIsNeverShown(t *testing.T) {
	unknowns := attrs{"name": cty.StringVal("n")}
	for _, ty := range []cty.Type{cty.String, cty.Number, cty.Bool, cty.List(cty.String), cty.Map(cty.Bool), cty.DynamicPseudoType} {
		unknowns[ty.FriendlyName()] = cty.UnknownVal(ty)
	}
	planned := cty.ObjectVal(unknowns)
	object := standin.Planned(planned, nil, nil, "t.a")
	if !object.Sent().IsWhollyKnown() || !object.Open().RawEquals(planned) {
		t.Errorf("sent %#v, open %#v", object.Sent(), object.Open())
	}
	if shown := object.Shown(false); !shown.RawEquals(cty.UnknownAsNull(planned)) {
		t.Errorf("shown %#v", shown)
	}
	if again := standin.Planned(object.Sent(), object, nil, ""); !standin.Same(again, object) {
		t.Errorf("after a plan that changes nothing: %#v", again.Open())
	}
}

func TestAZeroForAStandInIsNoRealValue(t *testing.T) {
	options := func(record cty.Value) cty.Value {
		return cty.ObjectVal(attrs{"options": cty.SetVal([]cty.Value{cty.ObjectVal(attrs{"domain": cty.StringVal("d"), "record": record})})})
	}
	object := standin.Planned(options(cty.UnknownVal(cty.String)), nil, nil, "t.a")
	if updated := standin.Planned(options(cty.StringVal("")), object, nil, ""); !standin.Same(updated, object) {
		t.Errorf("after an update: %#v", updated.Open())
	}
}

// strict refuses an object unless its arn is one, and it has no status and no scope. Of the last it does not say where.
type strict struct{ provider.Configured }

func (strict) Plan(_ context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	refusal := func(at cty.Path) provider.PlanResponse {
		return provider.PlanResponse{Diagnostics: provider.Diagnostics{{Summary: "Invalid", Path: at}}}
	}
	switch prior := request.Prior.Value; {
	case !strings.HasPrefix(prior.GetAttr("arn").AsString(), "arn:"):
		return refusal(cty.GetAttrPath("arn")), nil
	case !prior.GetAttr("status").IsNull() && prior.GetAttr("status").AsString() != "":
		return refusal(cty.GetAttrPath("status")), nil
	case prior.GetAttr("scope").AsString() != "":
		return refusal(nil), nil
	}
	return provider.PlanResponse{Planned: request.Proposed}, nil
}

func TestAProviderThatRefusesStandInsGetsOthers(t *testing.T) {
	text := cty.UnknownVal(cty.String)
	object := standin.Planned(cty.ObjectVal(attrs{"arn": text, "status": text, "scope": text}), nil, nil, "t.a")
	prior := object.Sent()
	request := provider.PlanRequest{Prior: provider.Object{Value: prior}, Config: cty.UnknownAsNull(object.Open()), Proposed: prior}
	answer, err := standin.Plan(t.Context(), strict{}, request, object)
	if err != nil || answer.Diagnostics.HasErrors() || !answer.Planned.RawEquals(prior) {
		t.Errorf("got %#v, %v, %v", answer.Planned, answer.Diagnostics, err)
	}
}
