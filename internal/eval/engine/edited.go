package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/base"
	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
)

// Whether state may stand in for what is missing is decided by two witnesses. The state shows whether
// any value of what is missing could give what it holds. The baseline shows whether the expression, with
// all that it is computed from, is the one that was applied. Where they disagree, the state decides.

// A finding says whether a value that rests on a gap is the one in state.
type finding int

const (
	unchanged finding = iota
	mayDiffer
	differs
)

// A comparison holds what is known of one value that rests on a gap.
type comparison struct {
	now cty.Value
	// was lists the symbolic values that the baseline may have been applied with. It is empty if that has no such block.
	was []cty.Value
	// fit compares a symbolic value with the stored one.
	fit func(cty.Value) symbolic.Fit
}

// candidates returns a value of a block of the baseline, which may be nil, for each way in which that may have been applied.
func (v *eval) candidates(block *base.Block, value func(*base.Block) cty.Value) (all []cty.Value) {
	switch {
	case block == nil:
	case v.Assume != nil: // the state is made up from the values of this run
		all = append(all, value(block))
	default:
		for _, candidate := range block.Candidates(v.ctx) {
			all = append(all, value(candidate))
		}
	}
	return all
}

// isEditOf reports whether the value may be new, had the baseline been applied with another.
func (c comparison) isEditOf(was cty.Value) bool {
	return !symbolic.Same(c.now, was) && c.fit(was) != symbolic.Contradicted
}

func (e *env) judge(c comparison) finding {
	fit := c.fit(c.now)
	switch {
	case fit == symbolic.Contradicted:
		return differs
	case symbolic.MayBeNew(c.now):
		return mayDiffer
	case e.Baseline == nil:
		return unchanged
	case len(c.was) == 0:
		// The block has been applied since the baseline, but perhaps not with this text.
		if fit == symbolic.Confirmed {
			return unchanged
		}
		return mayDiffer
	case slices.ContainsFunc(c.was, c.isEditOf):
		return mayDiffer
	default:
		return unchanged
	}
}

// judgeAt is judge for a path within a value, of which the stored form may lack the path.
func (e *env) judgeAt(path cty.Path, now cty.Value, was []cty.Value, stored cty.Value, m symbolic.Matcher) finding {
	old, exists := valueAt(stored, path)
	if !exists && m.Verbatim {
		return differs
	} else if !exists {
		return mayDiffer
	}
	c := comparison{now: symbolic.At(now, path), fit: func(v cty.Value) symbolic.Fit { return m.Fit(v, old) }}
	for _, candidate := range was {
		c.was = append(c.was, symbolic.At(candidate, path))
	}
	return e.judge(c)
}

// A blockVersions is the body of an instance with symbols, as it is now and in the baseline.
type blockVersions struct {
	now *symbolicBody
	// base is nil if the baseline has no such block. was holds its arguments and applied their candidates, as they are asked for.
	base    *base.Block
	was     map[string]cty.Value
	applied map[string][]cty.Value
}

func (s *resourceEval) versions() *blockVersions {
	if s.compared == nil {
		s.compared = &blockVersions{
			now: s.symbolicBody(s.decl.Body, s.refs), base: s.inBase(s.prior),
			was: map[string]cty.Value{}, applied: map[string][]cty.Value{},
		}
	}
	return s.compared
}

// baseArgument returns cty.NilVal if the baseline has no such block.
func (s *resourceEval) baseArgument(name string) cty.Value {
	b := s.versions()
	if _, known := b.was[name]; !known && b.base != nil {
		b.was[name] = b.base.Argument(s.ctx, name)
	}
	return b.was[name]
}

func (s *resourceEval) appliedArgument(name string) []cty.Value {
	b := s.versions()
	if b.applied[name] == nil {
		b.applied[name] = s.candidates(b.base, func(block *base.Block) cty.Value { return block.Argument(s.ctx, name) })
	}
	return b.applied[name]
}

// judgeArgument says whether the part of the body at a path is as a stored object has it.
func (s *resourceEval) judgeArgument(path cty.Path, stored cty.Value) finding {
	step, _ := path[0].(cty.GetAttrStep)
	matcher := symbolic.Matcher{Verbatim: s.node.source == addr.Builtin && s.addr.Resource.Mode == addr.Managed}
	found := s.judgeAt(path[1:], s.versions().now.argument(step.Name), s.appliedArgument(step.Name), stored.GetAttr(step.Name), matcher)
	// An unknown that no symbol accounts for may have come from a value that is known only after apply.
	mayBePending := s.reading.unknown && !symbolic.HasSymbols(symbolic.At(s.versions().now.argument(step.Name), path[1:]))
	if found == unchanged && (mayBePending || s.readsUnseenDependency(step.Name)) {
		return mayDiffer
	}
	return found
}

// readsUnseenDependency reports whether an argument refers to a resource on which, according to state,
// the object has never depended. The reference must then be newer than the last apply.
func (s *resourceEval) readsUnseenDependency(argument string) bool {
	if s.prior == nil || s.prior.MovedFrom() != nil || s.addr.Resource.Mode != addr.Managed || s.inStack() {
		return false
	}
	return slices.ContainsFunc(s.decl.RefsIn(argument), func(ref *config.Ref) bool {
		target := s.node.home.named[ref.Name]
		if ref.Kind != config.ToResource || target == nil || len(target.objects.All()) == 0 {
			return false
		}
		return !slices.Contains(s.prior.Dependencies, target.objects.Objects[0].Addr.Block().String())
	})
}

// isEdited reports whether an argument is set otherwise than in the baseline.
func (s *resourceEval) isEdited(argument string) bool {
	if s.Baseline == nil {
		return false
	}
	was := s.baseArgument(argument)
	return was == cty.NilVal || !symbolic.Same(s.versions().now.argument(argument), was)
}

// isAnyEdited reports whether any argument may have changed, for a block that cannot be compared with state.
func (s *resourceEval) isAnyEdited() bool {
	b := s.versions()
	if s.Baseline != nil && (b.base == nil || b.base.Provider() != s.decl.Provider.String()) {
		return true
	}
	return slices.ContainsFunc(b.now.names(b.base), func(name string) bool {
		return symbolic.MayBeNew(b.now.argument(name)) || s.isEdited(name)
	})
}

// judgeKeys says whether the instances of a block, which rest on a gap, are those in state.
func (v *eval) judgeKeys(kind addr.KeyKind, now cty.Value, stored []addr.Key) finding {
	old := valueOfKeys(kind, stored)
	c := comparison{now: now, fit: func(keys cty.Value) symbolic.Fit { return symbolic.Matcher{Verbatim: true}.Fit(keys, old) }}
	c.was = v.candidates(v.inBase(v.anyObject()), func(block *base.Block) cty.Value {
		wasKind, was := block.Repetition(v.ctx)
		if wasKind != kind {
			return symbolic.Failed
		}
		return symbolic.Keys(was)
	})
	if len(stored) > 0 {
		return v.judge(c)
	}
	// To have no instance is no sign of having been applied.
	neverApplied := len(v.State.Objects)+len(v.State.Components) == 0
	if neverApplied || v.Baseline != nil && (len(c.was) == 0 || !symbolic.Same(c.now, c.was[0])) {
		return mayDiffer
	}
	return v.judge(c)
}

// anyObject returns an object of the node in the cell's module instance, or nil.
func (v *eval) anyObject() *moves.Object {
	all := v.node.objects.All()
	i, found := slices.BinarySearchFunc(all, v.id.module, func(o *moves.Object, in addr.Module) int { return o.At.Module.Compare(in) })
	if !found {
		return nil
	}
	return all[i]
}

// valueOfKeys returns the count, for_each or enabled that gives some keys, which are in order.
func valueOfKeys(kind addr.KeyKind, keys []addr.Key) cty.Value {
	switch {
	case kind == addr.Single:
		return cty.BoolVal(len(keys) > 0)
	case kind == addr.Counted && len(keys) == 0:
		return cty.Zero
	case kind == addr.Counted:
		return cty.NumberIntVal(int64(keys[len(keys)-1].Index) + 1)
	}
	names := make([]cty.Value, len(keys))
	for i, key := range keys {
		names[i] = key.Value()
	}
	return cty.TupleVal(names)
}
