package engine

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/base"
	"planls/internal/eval/config"
	"planls/internal/eval/standin"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/state"
	"planls/internal/model/values"
)

func (r *run) output() {
	decl, _ := r.node.decl.(*config.Output)
	inRoot := r.node.home.parent == nil
	if inRoot && decl.Ephemeral {
		r.report(errorAt(decl.Header, "Ephemeral output not allowed",
			"The outputs of the root module are stored, so they cannot be ephemeral."))
	}
	if inRoot && decl.Deprecated != "" && !r.isTofu() {
		r.report(errorAt(decl.DeprecatedRange, "Root module output deprecated", "Only the outputs of a called module can be deprecated."))
	}
	refs := r.node.uses().values
	r.forEach(r.simple(refs, func(v *eval) *result { return v.output(decl, refs) }))
	r.dryRun(r.node.home, func(v *eval) { v.output(decl, refs) })
	r.dryEphemeral(decl.Value, func(v *eval) { v.output(decl, refs) })
	if value := r.results[addr.Root]; inRoot && !r.Destroy && value != nil && value.status == ready {
		stored, exists := r.State.Outputs[decl.Label]
		sensitive := decl.Sensitive || r.isStack() && value.whole().HasMarkDeep(marks.Sensitive)
		if value.spelled != cty.NilVal {
			r.change = r.outputChangeAssuming(decl.Label, sensitive, value, stored, exists)
		} else {
			r.change = outputChange(decl.Label, sensitive, value, stored, exists)
		}
		if stored.Sensitive { // so that it is found public or secret as the new value is
			r.secrets = secret.Append(r.secrets, stored.Value.Mark(marks.Sensitive))
			r.rotations = secret.Rotations(stored.Value.Mark(marks.Sensitive), r.change.After)
		}
		if r.isStack() && !exists {
			r.change.Action = plan.Create // a stack stores a null too
		}
	}
}

func (v *eval) output(decl *config.Output, refs []*config.Ref) *result {
	ctx := v.scope(refs)
	if !v.Destroy && !v.conditions(decl.Preconditions, ctx, "Module output value precondition failed", nil) {
		return failure
	}
	value, ok := v.value(decl.Value, ctx)
	if !ok {
		return failure
	}
	value, err := config.Conform(value, decl.Type, decl.Defaults)
	switch {
	case err != nil:
		return v.fail(decl.Value.Range(), "Invalid output value", "The value does not suit the output's type: %s.", err)
	case v.isStack() && v.node.home.parent == nil && holdsProvider(value.Type()):
		return v.fail(decl.Value.Range(), "Invalid output value", "The root of a stack cannot return a provider.")
	case decl.Ephemeral:
		value = value.Mark(marks.Ephemeral)
	case value.HasMarkDeep(marks.Ephemeral):
		return v.fail(decl.Value.Range(), "Ephemeral value not allowed",
			"This output is not declared ephemeral, so it cannot hold an ephemeral value.")
	}
	if decl.Sensitive {
		value = value.Mark(marks.Sensitive)
	} else if v.node.home.parent == nil && !v.isStack() && value.HasMarkDeep(marks.Sensitive) {
		return v.fail(decl.Header, "This output would show a sensitive value",
			"An output of the root module that holds anything sensitive must set sensitive = true.")
	}
	r := v.withSymbols(v.result(value), func() cty.Value { return base.ConformOutput(decl, v.symbolicValue(decl.Value)) })
	switch {
	case v.node.home.parent != nil || v.Component != nil:
		return r
	case v.Assume != nil && v.id.part != dryPart:
		return v.spellOutput(decl, r)
	case r.hasSymbols:
		return v.judgeOutput(decl, r)
	default:
		return r
	}
}

// judgeOutput finds the missing parts of a root's output for which the stored value may stand in.
func (v *eval) judgeOutput(decl *config.Output, r *result) *result {
	unmarked, marked := r.value.UnmarkDeepWithPaths()
	if unmarked.IsWhollyKnown() {
		return r
	}
	was := v.candidates(v.inBase(nil), func(block *base.Block) cty.Value { return block.Value(v.ctx) })
	stored, exists := v.State.Outputs[decl.Label]
	if !exists { // a null is never stored
		stored.Value = cty.NullVal(cty.DynamicPseudoType)
	}
	if !exists && (len(was) == 0 || len(v.State.Objects)+len(v.State.Outputs) == 0) {
		return r
	}
	for _, path := range openGapPaths(unmarked, marked) {
		if v.judgeAt(path, r.symbolic(), was, stored.Value, symbolic.Matcher{Verbatim: true}) == unchanged {
			r.asStored = append(r.asStored, path)
		}
	}
	return r
}

// outputChange compares an output of the root with the stored one. A null is never stored.
func outputChange(name string, sensitive bool, value *result, stored state.Output, exists bool) *plan.Output {
	o := &plan.Output{
		Name: name, Action: plan.Update, Gaps: value.gaps,
		Before: cty.NullVal(cty.DynamicPseudoType), Sensitive: sensitive || stored.Sensitive,
	}
	after, _ := value.whole().UnmarkDeep()
	if exists {
		o.Before = stored.Value
	}
	if len(o.Gaps) > 0 {
		o.Certainty = plan.Assumed
		after = fillGaps(after, o.Before, value.asStored)
	}
	o.After = after
	switch {
	case after.IsNull() && o.Before.IsNull():
		o.Action = plan.NoOp
	case !exists:
		o.Action = plan.Create
	case equal(after, o.Before) && stored.Sensitive == sensitive:
		o.Action = plan.NoOp
	}
	return o
}

func (e *env) deletedOutput(name string, stored state.Output) *plan.Output {
	o := &plan.Output{Name: name, Action: plan.Delete, Before: stored.Value, Sensitive: stored.Sensitive}
	o.After = cty.NullVal(cty.DynamicPseudoType)
	if e.Assume != nil {
		o.Before, o.Certainty, o.Gaps = standin.Shown(o.Before), plan.Assumed, []plan.Gap{e.Assume.Gap}
	}
	return o
}

// equal reports whether two unmarked values are known to be equal.
func equal(a, b cty.Value) bool { return values.Equal(a, b) }
