package cause

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
)

func (g *planTrace) isStack(in addr.Module) bool {
	if !g.Config.Options.Stack {
		return false
	}
	m := g.module(in)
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

// deploymentEdit reports whether the deployment gave the demanded part of a stack's variable another value
// in the baseline, and returns that.
func (g *planTrace) deploymentEdit(u *declTrace, d demand) (before cty.Value, edited bool) {
	decl, ok := u.decl.(*config.Variable)
	if !ok || !u.module.IsRoot() || g.Config.Options.Inputs == nil || decl.Diags.HasErrors() || d.onlyKeys() {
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
		if value, err := decl.Accept(value); err == nil && value.IsWhollyKnown() {
			return valueAt(value, d.path)
		}
		return cty.NilVal
	}
	before, after := partOf(was), partOf(now)
	return before, before != cty.NilVal && after != cty.NilVal && !before.RawEquals(after)
}
