package engine

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/config"
	"planls/internal/eval/standin"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
)

// readAssuming is readStored under an Assumption. What a data source finds is a symbol for what it asks, and whom.
func (s *resourceEval) readAssuming() *result {
	question := []cty.Value{cty.StringVal(fingerprint(s.provider.scope.settings))}
	arguments := standin.Configuration(s.config, s.writtenArgument, "")
	question = append(question, arguments.Symbols())
	for _, path := range s.programFiles() {
		question = append(question, cty.StringVal(s.recordFile(readContent, path)))
	}
	if s.readsOtherFiles {
		return missing(s.Assume.Gap).withSymbols(symbolic.Symbol("other files", question...))
	}

	asked := symbolic.Symbol("lookup", question...)
	document := s.readDocument(arguments)
	// That it has not been read is a part of having no state, and needs no gap of its own.
	value := s.withoutResult(neverRead, []plan.Gap{s.Assume.Gap}).whole()
	value, _ = cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) { // which never fails
		if plain, _ := part.Unmark(); !plain.IsKnown() && part.HasMark(marks.Sensitive) {
			return plain.Mark(s.Assume.Gap).Mark(marks.Sensitive), nil
		} else if !plain.IsKnown() {
			return plain.Mark(s.Assume.Gap), nil
		}
		return part, nil
	})
	return s.result(value).withSymbols(symbolic.Replace(value, func(at cty.Path, _ cty.Value) cty.Value {
		if text, ok := valueAt(document, at); ok && isText(text) && standin.In(text.AsString()) {
			return text
		}
		if argument, ok := valueAt(s.config, at[:1]); ok && !argument.IsWhollyKnown() {
			return symbolic.At(arguments.Symbols(), at)
		}
		name, _ := addr.KeyOf(at[0].(cty.IndexStep).Key) //nolint:forcetypeassert // Replace makes no other step
		return standin.Named("data."+s.addr.Resource.Type+"."+name.Name, asked, cty.StringVal(addr.PathString(at)))
	}))
}

// unreadLookup returns the symbol for a data source that has no evaluated body, as when its provider is not installed.
func (s *resourceEval) unreadLookup() cty.Value {
	arguments := map[string]cty.Value{"provider": cty.StringVal(s.decl.Provider.String())}
	for _, name := range s.versions().now.names(nil) {
		arguments[name] = s.writtenArgument(name)
	}
	return symbolic.Symbol("lookup "+s.addr.Resource.Type, cty.ObjectVal(arguments))
}

// readDocument returns the result of a data source that only puts its arguments into a document, with their stand-ins
// in it. The plan can then show what an edit does to a policy. For any other data source it returns an empty object.
func (s *resourceEval) readDocument(arguments *standin.Value) cty.Value {
	typeName, sent := s.addr.Resource.Type, arguments.Sent()
	if !strings.HasSuffix(typeName, "_policy_document") || s.provider.Configured == nil || !arguments.IsSpelledOut() {
		return cty.EmptyObjectVal
	}
	if local, paths := s.node.plugin.loaded().Local(addr.Data, typeName, sent); !local || len(paths) > 0 {
		return cty.EmptyObjectVal
	}
	value, verdict, err := s.provider.Read(s.ctx, addr.Data, typeName, sent, s.providerMeta())
	if err != nil {
		s.noteFailedCall(s.node.source, err)
	}
	if err != nil || verdict.HasErrors() {
		return cty.EmptyObjectVal
	}
	return value
}

// canReadFiles reports whether a provider would find at some paths what the configuration means it to. The base's
// files may not be those on disk, and another unit's state may be as absent as this one's.
func (s *resourceEval) canReadFiles(paths []string) bool {
	if s.Assume == nil {
		return true
	}
	for _, path := range paths {
		path = source.Resolve(s.Config.Options.Dir, path)
		if s.node.source == addr.Builtin { // a state is seldom committed, so the one on disk does for both sides
			s.recordFile(readFileKind, path)
			if _, err := s.Assume.Disk.Stat(path); err != nil {
				return false
			}
			if _, err := s.Files.Stat(path); err != nil {
				continue
			}
		}
		s.readsOtherFiles = s.readsOtherFiles || s.Assume.Applying && !sameFiles(s.Files, s.Assume.Disk, path)
	}
	return !s.readsOtherFiles
}

// sameFiles reports whether a file, or all in a folder, is the same in two file systems.
func sameFiles(a, b source.FS, path string) bool {
	kind, errA := a.Stat(path)
	other, errB := b.Stat(path)
	switch {
	case errA != nil || errB != nil || kind != other:
		return errA != nil && errB != nil
	case kind == source.Regular:
		first, _ := a.ReadFile(path)
		second, _ := b.ReadFile(path)
		return first == second
	}
	first, _ := a.ReadDir(path)
	second, _ := b.ReadDir(path)
	return len(first) == len(second) && !slices.ContainsFunc(first, func(e source.Entry) bool {
		return !sameFiles(a, b, filepath.Join(path, e.Name))
	})
}

// standInKeys gives an expansion whose keys are missing some that stand in for them. Those of a for_each are named after
// its symbols, so an edit that may change the real keys changes these too.
func (v *eval) standInKeys(x *expansion, repetition config.Repetition, stored []addr.Key) *result {
	whole := v.symbolicValue(repetition.Value)
	x.standsIn = true
	if repetition.Kind == addr.Named {
		text := v.node.decl.Common().SumOf(repetition.Member())
		names := standin.Keys(v.settled(symbolic.Keys(whole), text, repetition.Value.Refs))
		slices.Sort(names)
		names = slices.Compact(names)
		// One that has been renamed may stand for the same keys as before.
		x.maybe = slices.ContainsFunc(stored, func(key addr.Key) bool { return standin.In(key.Name) && !slices.Contains(names, key.Name) })
		for _, name := range names {
			x.add(repeat{addr.NameKey(name), missing(x.gaps...).withSymbols(symbolic.Each(whole, name))})
		}
		return x.result()
	}
	// With no key, the plan says that each object may be destroyed, and that others may be created.
	if block := v.inBase(v.anyObject()); len(stored) > 0 && block != nil {
		_, was := block.Repetition(v.ctx)
		x.maybe = symbolic.Sum(was) != symbolic.Sum(whole)
	}
	switch {
	case x.maybe:
	case repetition.Kind == addr.Counted:
		x.add(repeat{key: addr.IndexKey(0)})
	default:
		x.add(repeat{})
	}
	return x.result()
}

// sliceFunctions returns a slice, if that is called, whose result has its length even where the list is missing. The first
// three of a region's zones are then three, and so are the subnets in them.
func sliceFunctions(pure map[string]function.Function, called []string) map[string]function.Function {
	if !slices.Contains(called, "slice") {
		return nil
	}
	anything := function.Parameter{
		Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
	}
	return map[string]function.Function{"slice": function.New(&function.Spec{
		Params: slices.Repeat([]function.Parameter{anything}, 3),
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			part, err := pure["slice"].Call(args)
			from, to, fixed := symbolic.Bounds(args[1], args[2])
			if err != nil || part.IsKnown() || !fixed || !hasGap(args[0].Marks()) {
				return part, err
			}
			if ty := part.Type(); ty.IsListType() {
				return cty.ListVal(slices.Repeat([]cty.Value{cty.UnknownVal(ty.ElementType()).WithSameMarks(args[0])}, to-from)), nil
			}
			return cty.TupleVal(slices.Repeat([]cty.Value{cty.DynamicVal.WithSameMarks(args[0])}, to-from)), nil
		},
	})}
}

// keyOf returns count.index or each.key, which is missing if it only stands in for the real keys.
func (e *env) keyOf(r repeat) *result {
	if e.isStandIn(r.key) {
		return valueResult(cty.UnknownVal(cty.String).RefineNotNull().Mark(e.Assume.Gap)).withSymbols(r.index())
	}
	return valueResult(r.index())
}

func (e *env) isStandIn(key addr.Key) bool { return e.Assume != nil && standin.In(key.Name) }

// spellOutput gives an output of the root the value that an assumed state keeps, with text for each stand-in.
func (v *eval) spellOutput(decl *config.Output, r *result) *result {
	written := r.symbolic()
	if !r.unknown {
		written = v.settled(written, decl.SumOf("value"), decl.Value.Refs)
	} else if v.Assume.Applying {
		written = symbolic.Settle(written, standin.Named(decl.Name))
	}
	spelled := r.withSymbols(written)
	spelled.spelled = standin.Spelled(r.whole(), written)
	return spelled
}

// outputInDoubt is what an output rests on if it differs only where it has a stand-in.
var outputInDoubt = plan.Gap{Subject: "a value that only an apply gives", Reason: "may be another than before"}

// outputChangeAssuming is outputChange under an Assumption.
func (e *env) outputChangeAssuming(name string, sensitive bool, value *result, stored state.Output, exists bool) *plan.Output {
	o := outputChange(name, sensitive, valueResult(value.spelled), stored, exists)
	if e.Assume.Applying {
		if !value.unknown { // Applied takes one that lacks a gap to recur
			o.Gaps = []plan.Gap{e.Assume.Gap}
		}
		return o
	}
	before, after := standin.Shown(o.Before), standin.Shown(o.After)
	if o.Action != plan.NoOp {
		o.Certainty, o.Gaps = plan.Assumed, plan.JoinGaps(value.gaps, e.Assume.Gap)
	}
	if !o.After.RawEquals(o.Before) && after.RawEquals(before) {
		after, o.Gaps = unmarked(value.whole()), plan.JoinGaps(o.Gaps, outputInDoubt)
	}
	o.Before, o.After = before, after
	return o
}

// plannedResult is the result of a data source that reads another unit's outputs. They may have stand-ins, each of
// which is an unknown with a gap that names it.
func (s *resourceEval) plannedResult(r *result, planned cty.Value) *result {
	_, marked := planned.UnmarkDeepWithPaths()
	marked = slices.DeleteFunc(marked, func(m cty.PathValueMarks) bool { return !hasGap(m.Marks) })
	if len(marked) == 0 || r.status != ready {
		return r
	}
	for _, m := range marked {
		delete(m.Marks, marks.Sensitive)
	}
	whole, own := r.whole().UnmarkDeepWithPaths()
	remarked := s.result(remark(whole, slices.Concat(own, marked)))
	return remarked.withSymbols(symbolic.Replace(whole, func(at cty.Path, _ cty.Value) cty.Value {
		part, _ := valueAt(planned, at)
		if part == cty.NilVal || !hasGap(part.Marks()) {
			return symbolic.Changing
		}
		return standin.Named(digestOfMarks(part.Marks()).gaps[0].Subject, cty.StringVal(addr.PathString(at)))
	}))
}
