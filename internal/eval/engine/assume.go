package engine

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/funcs"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/schema"
)

// These send an instance down to a comparison of attributes when its gaps already say why.
var (
	errUnconfigured = errors.New("the provider is not configured")
	errRefusedGuess = errors.New("the provider refused a configuration that rests on a gap")
)

var compressorGap = plan.Gap{
	Subject: "base64gzip", Reason: "may give other bytes for the same text in your CLI", Remedy: "Run a real plan to be sure.",
}

var runnerGap = plan.Gap{
	Subject: "path.module", Reason: "is a path on Terraform's runner, which may still be the stored one",
	Remedy: "Run a real plan to be sure.",
}

// noSchema describes an object of which nothing can be shown.
var noSchema = &schema.Block{}

// configGaps returns what the body rests on. A write-only argument makes no difference to a plan.
func (s *resourceEval) configGaps() []plan.Gap {
	if len(s.digest.gaps) == 0 {
		return nil
	}
	irrelevant := s.node.schema().Block.WriteOnlyPaths(s.config)
	var gaps []plan.Gap
	for _, m := range s.marked {
		if !slices.ContainsFunc(irrelevant, m.Path.HasPrefix) {
			gaps = plan.JoinGaps(gaps, digestOfMarks(m.Marks).gaps...)
		}
	}
	return gaps
}

// keepStored lets the prior object stand in for what is missing from the configuration, except where
// that may have changed. Those parts stay unknown, and put the action in doubt.
func (s *resourceEval) keepStored(c *plan.Change, prior cty.Value) {
	c.AssumedPaths = slices.DeleteFunc(gapPaths(s.marked), func(path cty.Path) bool { return len(path) == 0 })
	if prior.IsNull() {
		return
	}
	if len(s.reading.gaps) > 0 && s.node.source == addr.Builtin { // for which a type alone is a change
		s.config = keepStoredTypes(s.config, prior, s.decl)
	}
	if len(c.AssumedPaths) > 0 {
		s.fillUnchanged(prior)
		c.Maybe = c.Maybe || len(s.doubted) > 0
	}
	s.keepCompression(c, prior)
	s.doubtRunnersPaths(c, prior)
}

// fillUnchanged fills in each missing part of the body that is as stored, and notes those that are left.
func (s *resourceEval) fillUnchanged(stored cty.Value) {
	s.forgetShapes()
	kept, writeOnly := s.ignoreChanges(stored, s.config, true), s.node.schema().Block.WriteOnlyPaths(s.config)
	var asStored []cty.Path
	for _, path := range openGapPaths(s.config, s.marked) {
		found := unchanged
		if part, ok := valueAt(kept, path); ok && isOpen(part) && len(path) > 0 && !slices.ContainsFunc(writeOnly, path.HasPrefix) {
			found = s.judgeArgument(path, stored)
		}
		switch found {
		case unchanged:
			asStored = append(asStored, path)
		case differs:
			s.contradicted = append(s.contradicted, path)
			s.doubted = append(s.doubted, path)
		case mayDiffer:
			s.doubted = append(s.doubted, path)
		}
	}
	s.fillBesideDynamic(stored, asStored)
	s.config = fillGaps(s.config, stored, asStored)
}

// forgetShapes makes an argument unknown as a whole if HCL has given it elements although their number
// is missing, as it does for dynamic blocks that stand for an attribute.
func (s *resourceEval) forgetShapes() {
	for i, m := range s.marked {
		if len(m.Path) < 2 || !hasGap(m.Marks) {
			continue
		}
		step, _ := m.Path[0].(cty.GetAttrStep)
		whole, attr := s.config.GetAttr(step.Name), s.node.schema().Block.Attributes[step.Name]
		if attr == nil || !whole.Type().IsCollectionType() || !whole.Type().ElementType().IsObjectType() {
			continue
		}
		if !whole.IsWhollyKnown() && symbolic.IsShapeless(s.versions().now.argument(step.Name)) {
			attrs := s.config.AsValueMap()
			attrs[step.Name] = cty.UnknownVal(whole.Type())
			s.config = cty.ObjectVal(attrs)
			s.marked[i].Path = m.Path[:1]
		}
	}
}

// keepCompression keeps each stored gzip stream that has the content of the configured one. The
// bytes depend on the compressor that the CLI was built with.
func (s *resourceEval) keepCompression(c *plan.Change, prior cty.Value) {
	if !s.digest.gzip {
		return
	}
	s.config, _ = cty.Transform(s.config, func(path cty.Path, v cty.Value) (cty.Value, error) {
		old, ok := valueAt(prior, path)
		if !ok || !isText(v) || !isText(old) || v.RawEquals(old) || !funcs.SameGzip(v.AsString(), old.AsString()) {
			return v, nil
		}
		c.Gaps = plan.JoinGaps(c.Gaps, compressorGap)
		c.AssumedPaths = append(c.AssumedPaths, path.Copy())
		return old, nil
	})
}

// doubtRunnersPaths finds each path within a component's module that is stored with more before it. Terraform's path.module
// starts in a folder of its runner, which may or may not be the same the next time.
func (s *resourceEval) doubtRunnersPaths(c *plan.Change, prior cty.Value) {
	if s.Component == nil {
		return
	}
	for at, v := range cty.DeepValues(s.config) {
		if !isText(v) || !strings.HasPrefix(v.AsString()+"/", s.node.home.tree.Dir+"/") {
			continue
		}
		tail := filepath.ToSlash(filepath.Join("/", v.AsString())) // without the steps out of the stack's folder
		if old, ok := valueAt(prior, at); ok && isText(old) && strings.HasSuffix(old.AsString(), tail) {
			c.Gaps = plan.JoinGaps(c.Gaps, runnerGap)
			c.AssumedPaths = append(c.AssumedPaths, at.Copy())
		}
	}
}

func isText(v cty.Value) bool { return v.Type() == cty.String && v.IsKnown() && !v.IsNull() }

// assumeFromAttributes plans without a provider, by comparing the configured attributes with state.
// It reports false if even that cannot be done.
func (s *resourceEval) assumeFromAttributes(c *plan.Change, cause error) bool {
	if !errors.Is(cause, errUnconfigured) && !errors.Is(cause, errRefusedGuess) {
		gap := s.noteFailedCall(s.node.source, cause)
		if s.prior == nil && s.importing != nil {
			gap = plan.Gap{Subject: s.addr.String(), Reason: "cannot be read offline for its import", Remedy: gap.Remedy}
		}
		c.Gaps = plan.JoinGaps(c.Gaps, gap)
	}
	if s.provider.unknown && s.inStack() {
		s.deferChange(plan.ProviderConfigUnknown)
	} else if s.provider.unknown {
		c.Certainty = plan.Deferred
	}
	c.ReplacePaths, c.Reason = nil, plan.NoReason
	sensitive := marks.Paths(s.marked, marks.Sensitive)
	fresh := s.withSensitive(s.withoutWriteOnly(s.plannedRead()), sensitive)
	if s.prior == nil {
		c.Action, c.After = plan.Create, fresh
		if s.importing != nil {
			s.assumeImport(c)
		}
		return true
	}
	before, ok := s.decodeStored(s.prior)
	if !ok {
		return false
	}
	c.Before = s.withSensitive(before, s.prior.Sensitive)
	s.keepStored(c, before)
	differing := s.differing(before)
	switch {
	case s.prior.Tainted:
		c.Action, c.Reason, c.After = plan.DeleteThenCreate, plan.ReplaceBecauseTainted, fresh
	case s.forced != plan.NoReason:
		c.Action, c.Reason, c.After = plan.DeleteThenCreate, s.forced, fresh
	case len(differing) == 0:
		c.Action, c.After = plan.NoOp, c.Before
	default:
		proposed := s.proposed(before, s.ignoreChanges(before, s.config, true))
		attrs := before.AsValueMap()
		for _, name := range differing {
			attrs[name] = proposed.GetAttr(name)
		}
		c.Action, c.Maybe, c.MayReplace = plan.Update, true, true
		c.After = s.withSensitive(s.withoutWriteOnly(cty.ObjectVal(attrs)), slices.Concat(sensitive, s.prior.Sensitive))
	}
	return true
}

func (s *resourceEval) withoutWriteOnly(object cty.Value) cty.Value {
	paths := s.node.schema().Block.WriteOnlyPaths(object)
	block := s.node.schema().Block
	if len(paths) == 0 {
		return object
	}
	object, _ = cty.Transform(object, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if attr := block.AttributeAt(path); attr != nil && attr.WriteOnly {
			return cty.NullVal(v.Type()), nil
		}
		return v, nil
	})
	return object
}

// differing lists the arguments and blocks that the configuration sets otherwise than before has
// them. One that it does not set may have a default, so it counts only if the user has removed it.
func (s *resourceEval) differing(before cty.Value) []string {
	block := s.node.schema().Block
	config := s.withoutWriteOnly(s.ignoreChanges(before, s.config, true))
	var names []string
	for it := config.ElementIterator(); it.Next(); {
		key, value := it.Element()
		name := key.AsString()
		old := before.GetAttr(name)
		if isBlank(value) && !isBlank(old) {
			if attr := block.Attributes[name]; (attr == nil || !attr.Computed || !value.IsNull()) &&
				(attr != nil && !value.IsNull() || s.isEdited(name)) {
				names = append(names, name)
			}
		} else if !agrees(value, old) {
			names = append(names, name)
		}
	}
	return names
}

// agrees reports whether all that is set in a configured value is the same in a stored one.
func agrees(configured, stored cty.Value) bool {
	ty := configured.Type()
	switch {
	case !configured.IsKnown():
		return false
	case configured.IsNull() || isBlank(configured) && isBlank(stored):
		return true
	case stored.IsNull() || ty.IsPrimitiveType() || stored.Type().IsPrimitiveType():
		return equal(configured, stored)
	case ty.IsMapType() && configured.LengthInt() > stored.LengthInt():
		set := configured.AsValueMap() // the legacy SDK stores no null
		maps.DeleteFunc(set, func(_ string, element cty.Value) bool { return element.IsNull() })
		return len(set) == stored.LengthInt() && agrees(cty.ObjectVal(set), stored)
	case configured.LengthInt() != stored.LengthInt():
		return isEmpty(configured) // the provider may fill in blocks of its own
	}
	for it := configured.ElementIterator(); it.Next(); {
		key, element := it.Element()
		if ty.IsSetType() {
			if !slices.ContainsFunc(stored.AsValueSlice(), func(other cty.Value) bool { return agrees(element, other) }) {
				return false
			}
		} else if other, ok := valueAt(stored, cty.IndexPath(key)); !ok || !agrees(element, other) {
			return false
		}
	}
	return true
}

func isEmpty(v cty.Value) bool { return v.CanIterateElements() && v.LengthInt() == 0 }

// isBlank reports whether a value is null, empty or zero, which the legacy SDK does not tell apart.
func isBlank(v cty.Value) bool {
	if !v.IsKnown() {
		return false
	}
	return v.IsNull() || isEmpty(v) || v.RawEquals(cty.False) || v.RawEquals(cty.Zero) || v.RawEquals(cty.StringVal(""))
}

// assumeUnchanged gives up on an instance whose attributes cannot be compared. An object that
// exists is taken to stay as it is, unless its block was edited.
func (s *resourceEval) assumeUnchanged(gaps ...plan.Gap) *result {
	c := s.newChange()
	c.Gaps = plan.JoinGaps(c.Gaps, gaps...)
	c.Schema = noSchema
	c.Before = cty.EmptyObjectVal
	c.After = cty.EmptyObjectVal
	edited := s.prior != nil && s.isAnyEdited()
	switch {
	case s.addr.Resource.Mode != addr.Managed:
		return s.unreadable(c.Gaps, edited)
	case s.prior == nil && s.importing != nil:
		c.Importing = &plan.Import{ID: s.importing.id}
	case s.prior == nil:
		c.Action = plan.Create
		c.Before = cty.NullVal(cty.EmptyObject)
	case s.prior.Tainted:
		c.Action, c.Reason = plan.DeleteThenCreate, plan.ReplaceBecauseTainted
	case s.forced != plan.NoReason:
		c.Action, c.Reason = plan.DeleteThenCreate, s.forced
	case edited:
		c.Action, c.Maybe, c.MayReplace = plan.Update, true, true
	}
	s.commit(c)
	return s.unreadable(c.Gaps, c.Action != plan.NoOp)
}

// unreadable returns the value of an instance of which nothing is known but whether it changes.
func (s *resourceEval) unreadable(gaps []plan.Gap, changes bool) *result {
	if s.Assume != nil && s.addr.Resource.Mode == addr.Data {
		return missing(gaps...).withSymbols(s.unreadLookup())
	}
	if changes || s.prior == nil {
		return missing(gaps...)
	}
	return missing(gaps...).withSymbols(s.useBase().Object(s.ctx, s.prior.Object))
}
