package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/state"
	"planls/internal/schema"
)

const callerIdentity = "aws_caller_identity"

// The reasons why the state has no result for a data source. Each follows its address.
const (
	neverRead       = "has not been read yet"
	changedSince    = "has changed since it was last read"
	programEdited   = "runs a file that has been edited since it was last read"
	programTooLarge = "names more files than planls compares"
	readElsewhere   = "was last read with other settings of its provider"
	readWithMore    = "was last read with an argument that it does not set"
)

// readStored takes the result from state if that was read with the arguments that the block has now,
// in the place where its provider looks now.
func (s *resourceEval) readStored(gaps []plan.Gap) *result {
	if s.Assume != nil {
		return s.readAssuming()
	}
	reason := neverRead
	if stored, ok := s.decodeStored(s.prior); ok {
		reason = s.whyOutdated(stored)
		if reason == "" {
			return s.useStored(s.prior.Object, stored, gaps)
		}
	}
	if same, stored := s.findSameLookup(); same != nil {
		return s.useStored(same, stored, gaps)
	}
	r := s.withoutResult(reason, gaps)
	if reason == readWithMore || reason == programTooLarge || reason == neverRead && s.prior != nil && !s.isAnyEdited() {
		return r.withSymbols(s.useBase().Object(s.ctx, s.prior.Object)) // nothing shows that it differs
	}
	return r
}

func (s *resourceEval) useStored(o *state.Object, stored cty.Value, gaps []plan.Gap) *result {
	s.cell.stored = true
	s.marked = append(s.marked, marks.At(marks.Sensitive, o.Sensitive)...)
	return s.haveRead(stored, gaps)
}

// whyOutdated returns the reason for which the instance's own stored result does not hold, or nothing.
func (s *resourceEval) whyOutdated(stored cty.Value) string {
	same, other := s.lastRead()
	if same {
		return ""
	}
	predatesBase := s.versions().base != nil
	differs, extra := s.compare(stored)
	ofProgram := ""
	if predatesBase {
		ofProgram = s.whyProgramOutdated()
	}
	switch {
	case other, differs, s.mayDifferWhereMissing(stored), s.hasLostArgument(stored):
		return changedSince
	case ofProgram == programEdited:
		return programEdited
	case s.wasReadElsewhere(s.prior.Object, stored, predatesBase):
		return readElsewhere
	case extra:
		return readWithMore
	default:
		return ofProgram
	}
}

func (s *resourceEval) mayDifferWhereMissing(stored cty.Value) bool {
	return slices.ContainsFunc(openGapPaths(s.config, s.marked), func(path cty.Path) bool {
		return s.judgeArgument(path, stored) != unchanged
	})
}

// hasLostArgument reports whether the stored result was read with an argument that only the baseline sets.
func (s *resourceEval) hasLostArgument(stored cty.Value) bool {
	block := s.versions().base
	return block != nil && slices.ContainsFunc(block.Names(), func(name string) bool {
		if !stored.Type().HasAttribute(name) || !s.isEdited(name) {
			return false
		}
		was := s.baseArgument(name)
		return hasLostPart(s.config.GetAttr(name), was, stored.GetAttr(name))
	})
}

// hasLostPart reports whether a configured value leaves something unset that a stored one has from the baseline.
func hasLostPart(configured, was, stored cty.Value) bool {
	switch {
	case was.IsNull() || stored.IsNull() || !configured.IsKnown():
		return false
	case configured.IsNull() || isEmpty(configured):
		return !isEmpty(stored) && symbolic.Matcher{}.Fit(was, stored) != symbolic.Contradicted
	case !configured.CanIterateElements() || configured.Type().IsSetType():
		return false
	}
	for key, part := range configured.Elements() {
		path := cty.IndexPath(key)
		if old, ok := valueAt(stored, path); ok && !symbolic.MayBeNew(symbolic.Index(was, key)) &&
			hasLostPart(part, symbolic.Index(was, key), old) {
			return true
		}
	}
	return false
}

// compare reports whether a configured argument differs from the stored one, and whether the stored
// result has a collection that only a configuration could have set. A single value that only the result
// has is the provider's default. An argument that is missing is taken to be as it was.
func (s *resourceEval) compare(stored cty.Value) (differs, extra bool) {
	block := s.node.schema().Block
	for name, value := range fillGaps(s.config, stored, gapPaths(s.marked)).AsValueMap() {
		old := stored.GetAttr(name)
		switch attr := block.Attributes[name]; {
		case !isBlank(value) || isBlank(old):
			differs = differs || !agrees(value, old)
		case attr == nil:
			extra = extra || !onlyResults(block.Blocks[name].Block)
		case value.IsNull():
			extra = extra || !attr.Computed && !old.Type().IsPrimitiveType()
		default:
			differs = true
		}
	}
	return differs, extra
}

// onlyResults reports whether a nested block has nothing that a configuration could set.
func onlyResults(block *schema.Block) bool {
	for _, attr := range block.Attributes {
		if attr.Required || attr.Optional && !attr.Computed {
			return false
		}
	}
	return true
}

// findSameLookup looks for the result of another data source that, in the baseline, asks the same
// provider block for the same thing.
func (s *resourceEval) findSameLookup() (*state.Object, cty.Value) {
	if s.Baseline == nil {
		return nil, cty.NilVal
	}
	side := s.useBase()
	for _, o := range s.State.Objects {
		if o.Addr.Resource.Type != s.addr.Resource.Type || o.Addr.Resource.Mode != addr.Data || !s.isOwnProvider(o.Provider) {
			continue
		}
		if s.prior != nil && o == s.prior.Object {
			continue
		}
		other, now := side.Find(o.Addr.Module, o.Addr.Resource.String(), o.Addr.Key), s.versions().now
		if other == nil || slices.ContainsFunc(now.names(other), func(name string) bool {
			return !symbolic.Same(now.argument(name), other.Argument(s.ctx, name))
		}) {
			continue
		}
		if stored, ok := o.Decode(s.node.schema().Block.Type()); ok {
			if differs, _ := s.compare(stored); !differs && s.whyProgramOutdated() == "" && !s.wasReadElsewhere(o, stored, true) {
				return o, stored
			}
		}
	}
	return nil, cty.NilVal
}

// ownProvider returns the instance's provider block as state would name it. It reports false if that cannot be told.
func (s *resourceEval) ownProvider() (addr.ProviderConfig, bool) {
	own := addr.ProviderConfig{Module: s.provider.block.module, Provider: s.node.source, Alias: s.provider.alias}
	return own, !s.inStack() && s.decl.Provider.Key == nil && s.node.providerKey == nil
}

func (s *resourceEval) isOwnProvider(stored addr.ProviderConfig) bool {
	own, known := s.ownProvider()
	stored.Provider = stored.Provider.In(s.Config.Options.Dialect)
	return known && stored == own
}

// callerAccount returns the account that an aws_caller_identity would give, if the provider block or the state settles it.
func (s *resourceEval) callerAccount() string {
	scope := s.provider.scope
	if s.addr.Resource.Type != callerIdentity {
		return ""
	}
	if scope.account != "" {
		return scope.account
	}
	own, known := s.ownProvider()
	if !known || slices.ContainsFunc(scope.edited, func(name string) bool { return name != "region" }) {
		return ""
	}
	if accounts := s.storedAccounts(own); len(accounts) == 1 {
		return accounts[0]
	}
	return ""
}

// withoutResult returns the value of a data source that cannot be read: its arguments and its stand-in.
func (s *resourceEval) withoutResult(reason string, gaps []plan.Gap) *result {
	attrs := s.config.AsValueMap()
	for name, value := range attrs {
		if _, isBlock := s.node.schema().Block.Blocks[name]; value.IsNull() || isBlock && isBlank(value) {
			attrs[name] = cty.UnknownVal(value.Type())
		}
	}
	if account := s.callerAccount(); account != "" {
		attrs["account_id"], attrs["id"] = cty.StringVal(account), cty.StringVal(account)
	}
	remedy, withStandIn := "It needs the network. Verify to read it, or give it a stand_in in .planls.hcl.", "Verify to read it."
	if s.inStack() { // which cannot be verified
		remedy, withStandIn = "It needs the network. Give it a stand_in in .planls.hcl.", "Only HCP Terraform can read it."
	}
	gap := plan.Gap{Subject: s.qualified(s.addr.Block().String()), Reason: reason, Remedy: remedy}
	var given []cty.PathValueMarks
	for _, path := range s.standIn(attrs) { // marked, so that all that follows from a stand-in is assumed
		gap.Reason = reason + ", so its stand-in is used"
		gap.Remedy = withStandIn
		given = append(given, cty.PathValueMarks{Path: path, Marks: cty.NewValueMarks(gap)})
	}
	if len(gaps) == 0 || s.config.IsWhollyKnown() {
		gaps = plan.JoinGaps(gaps, gap)
	}
	if s.afterDeferred {
		s.commit(s.readChange(s.plannedRead(), plan.ReadBecauseDependencyPending, gaps))
	}
	value := s.withSensitive(cty.ObjectVal(attrs), marks.Paths(s.marked, marks.Sensitive))
	return s.result(markUnknowns(value.MarkWithPaths(given), gaps))
}
