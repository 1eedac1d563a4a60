package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/sys/sum"
)

// Before it plans, the real CLI evaluates every declaration once, knowing only the types of
// variables and resources. A declaration that has instances shows the same errors when they are
// evaluated, so the engine makes this dry run only for one that has none.

// sumDryRun fingerprints what a dry run of the node would read, and what those of its users would read of it.
func (r *run) sumDryRun(u uses) {
	n := r.node
	var read sum.Input
	for i, refs := range [][]*config.Ref{slices.Concat(u.values, u.ordering), u.passed} {
		for _, ref := range refs {
			for _, target := range [...]*module{n.home, n.home.parent}[i].targets(ref) {
				if target != n {
					read = read.Add(target.dryRunSum)
				}
			}
		}
	}
	r.dryInputs = read.Sum()
	switch n.kind {
	case localNode:
		r.dryRunSum = read.Add(n.text).Sum()
	case variableNode:
		r.dryRunSum = n.decl.Common().Sum
	case resourceNode:
		r.dryRunSum = sum.Input{}.Add(n.plugin.resultAt(addr.Root).sum).Add(n.decl.Common().Shape).Sum()
	case callNode, resultNode:
		if called := n.child.tree.Module; called != nil {
			r.dryRunSum = sum.Input{}.Add(called.Shape).Int(int(n.child.declaration().Repetition.Kind)).Sum()
		}
	case outputNode:
		decl, _ := n.decl.(*config.Output)
		r.dryRunSum = sum.Of(decl.Deprecated)
	default:
	}
}

// dryRun evaluates, in module m, a declaration that had no instance to evaluate, or that only a validation may refuse.
func (r *run) dryRun(m *module, evaluate func(*eval)) {
	isEvaluated := func(t *task) bool { return t.id.part == valuePart || t.id.part == rowPart }
	if len(r.kept) == 0 && !slices.ContainsFunc(r.used, isEvaluated) || r.validatesEncoding(r.node) {
		r.dry(addr.IndexKey(m.path.Depth()), m, evaluate)
	}
}

// dry evaluates in the dry cell of the given key.
func (r *run) dry(key addr.Key, m *module, evaluate func(*eval)) {
	if r.node.cyclic || r.node.decl.Common().Diags.HasErrors() {
		return
	}
	inputs := sum.Input{}.Add(r.dryInputs).Bool(r.faulty || r.blocked)
	r.need(cellID{key: key, part: dryPart}, site{in: &instance{module: m}}, reading{}, inputs, func(v *eval) *result {
		evaluate(v)
		return &result{}
	})
	r.settle()
}

// dryValue returns what a reference stands for in a dry run.
func (v *eval) dryValue(ref *config.Ref) cty.Value {
	m := v.in.module
	if value, ok := v.Config.Options.Builtin(ref, m.tree); ok && ref.Kind == config.ToPath {
		return value
	}
	switch n := m.named[ref.Name]; {
	case ref.Name == "count.index":
		return cty.UnknownVal(cty.Number)
	case ref.Name == "each.key":
		return cty.UnknownVal(cty.String)
	case n == nil || n.cyclic || n.decl.Common().Diags.HasErrors():
	case n.kind == variableNode:
		decl, _ := n.decl.(*config.Variable)
		return decl.Mark(cty.UnknownVal(decl.Type.WithoutOptionalAttributesDeep()))
	case n.kind == localNode:
		return v.dryLocal(n)
	case config.RepetitionOf(n.decl).Value != nil:
		if ref.Kind == config.ToResource && ref.Resource.Mode == addr.Ephemeral && v.isTofu() {
			return cty.DynamicVal.Mark(marks.Ephemeral)
		}
	case n.kind == resourceNode && n.schema() != nil:
		return cty.UnknownVal(n.schema().Block.Type())
	case n.kind == callNode && n.child.tree.Module != nil && !n.child.tree.Module.Broken:
		outputs := map[string]cty.Value{}
		for _, output := range n.child.outputs {
			outputs[output.label()] = cty.DynamicVal
		}
		return cty.ObjectVal(outputs)
	}
	return cty.DynamicVal
}

// dryLocal evaluates a local value. Its errors are its own node's to report.
func (v *eval) dryLocal(n *node) cty.Value {
	if value, ok := v.dryLocals[n.name]; ok {
		return value
	}
	if v.dryLocals == nil {
		v.dryLocals = map[string]cty.Value{}
	}
	v.dryLocals[n.name] = cty.DynamicVal
	if slices.ContainsFunc(n.diags, func(d diagnostic) bool { return bounded.Refused(hcl.Diagnostics{&d.Diagnostic}) != nil }) {
		v.overLimit = true
		return cty.DynamicVal
	}
	decl, _ := n.decl.(*config.Local)
	if value, diags := decl.Value.Value(v.scope(decl.Value.Refs)); !diags.HasErrors() && !v.overLimit {
		v.dryLocals[n.name] = value
	}
	return v.dryLocals[n.name]
}

func (v *eval) dryRepetition(repetition config.Repetition) {
	if repetition.Value != nil {
		v.expand(repetition, nil)
	}
}

func (v *eval) dryConditions(list []*config.Condition, ctx *hcl.EvalContext) {
	for _, c := range list {
		v.value(c.Test, ctx)
		v.value(c.Message, ctx)
	}
}

func (v *eval) dryResource(decl *config.Resource, validate bool) {
	if len(v.node.home.instances) == 0 || v.Destroy || v.node.excluded {
		v.dryRepetition(decl.Repetition)
	}
	s := &resourceEval{eval: v, request: request{decl: decl, addr: addr.Instance{Resource: decl.Addr}}, scope: v.scope(instanceRefs(decl))}
	v.dryConditions(slices.Concat(decl.Preconditions, decl.Postconditions), s.scope)
	if s.decode() && validate {
		s.validate()
	}
}
