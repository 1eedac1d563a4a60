package cause

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
)

func (g *planTrace) isStack(in addr.Module) bool {
	if !g.Config.Options.Stack {
		return false
	}
	m := g.Config.ModuleAt(in)
	return m != nil && m.Stack
}

// passedBy returns what a call passes to a variable. A stack's call has that among its inputs, and
// unless those are spelled out as an object, all of them are returned.
func passedBy(m *config.Module, name, variable string) memberSyntax {
	call, _ := declared(m, name).(*config.Call)
	switch {
	case call == nil || call.Stack == nil:
		return syntaxOf(m, name, variable)
	case !call.Stack.Itemised:
		return syntaxOf(m, name, "inputs")
	case call.Arguments[variable] == nil:
		return memberSyntax{}
	default:
		return memberSyntax{termOf(call.Arguments[variable].Expression, nil), call.Arguments[variable].NameRange}
	}
}

// inputEdit reports whether the inputs of a deployment or a Terragrunt unit gave the demanded part of a root
// variable another value in the baseline, and returns that.
func (g *planTrace) inputEdit(u *declTrace, d demand) (before cty.Value, edited bool) {
	decl, ok := u.decl.(*config.Variable)
	if !ok || !u.module.IsRoot() || g.Config.Options.Inputs == nil || decl.Diags.HasErrors() {
		return cty.NilVal, false
	}
	was, now := g.Baseline.Config().Given[decl.Label], g.Config.Given[decl.Label]
	partOf := func(given *config.Given) cty.Value {
		value := cty.NilVal
		switch {
		case given == nil && decl.Required(), given != nil && (given.Failed || given.Expr != nil):
			return cty.NilVal
		case given != nil:
			value = given.Value
		}
		// What is missing cannot be compared. An unknown with no mark is another unit's output, and is new.
		if value, err := decl.Accept(value); err == nil && (value.IsWhollyKnown() || !value.ContainsMarked()) {
			return valueAt(value, d.path)
		}
		return cty.NilVal
	}
	before, after := partOf(was), partOf(now)
	switch {
	case before == cty.NilVal || after == cty.NilVal || !before.IsWhollyKnown():
		return cty.NilVal, false
	case d.onlyKeys():
		return cty.NilVal, !slices.Equal(instanceKeys(before, d.key), instanceKeys(after, d.key))
	default:
		return before, !before.RawEquals(after)
	}
}

// instanceKeys lists the keys of the instances that a collection would make, or only one of them if that is not anyKey.
func instanceKeys(v cty.Value, only addr.Key) (keys []addr.Key) {
	v, _ = v.UnmarkDeep()
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return nil
	}
	for name := range v.Elements() {
		key := addr.IndexKey(len(keys))
		if name.Type() == cty.String && name.IsKnown() && !name.IsNull() {
			key = addr.NameKey(name.AsString())
		}
		keys = append(keys, key)
	}
	return slices.DeleteFunc(keys, func(key addr.Key) bool { return only != anyKey && key != only })
}
