package engine

import (
	"errors"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/schema"
	"planls/internal/sys/sum"
)

// planRead finds the result of a data source or an ephemeral resource: after apply if it has to
// wait, from the provider if it is local, and otherwise from state.
func (s *resourceEval) planRead() *result {
	gaps := joinGaps(s.gaps, s.digest.gaps...)
	switch {
	case s.addr.Resource.Mode == addr.Ephemeral && (s.afterDeferred || s.cell.deferral != ""):
		return s.deferStackRead(plan.DeferredPrereq, cty.NilVal, gaps)
	case s.waiting || s.digest.unknown || s.cell.deferral != "":
		return s.deferRead(gaps)
	case s.provider.undecided:
		return s.deferStackRead(plan.ProviderConfigUnknown, s.plannedRead(), gaps)
	}
	if s.config.IsWhollyKnown() && s.provider.Configured != nil {
		if local, paths := s.node.plugin.loaded().Local(s.addr.Resource.Mode, s.addr.Resource.Type, s.config); local {
			return s.readLive(paths, joinGaps(gaps, s.provider.gaps...))
		}
	}
	if s.addr.Resource.Mode == addr.Ephemeral { // nothing that is stored can depend on it
		return s.readResult(s.plannedRead(), nil)
	}
	if fetched := s.readRemoteState(gaps); fetched != nil {
		return fetched
	}
	return s.readStored(gaps)
}

// readResult marks what was read.
func (s *resourceEval) readResult(value cty.Value, gaps []plan.Gap) *result {
	configured := marks.Paths(s.marked, marks.Sensitive)
	marked := s.withSensitive(value, configured)
	if s.addr.Resource.Mode != addr.Ephemeral {
		return s.result(withGaps(marked, gaps))
	}
	if !s.isTofu() { // Terraform leaves the schema's marks off it
		s.noteSecrets(marked)
		marked = marks.Apply(value, marks.Sensitive, configured)
	}
	return s.result(withGaps(marked, gaps).Mark(marks.Ephemeral))
}

func (s *resourceEval) plannedRead() cty.Value {
	return s.node.schema().Block.PlannedReadBy(s.Config.Options.Dialect, s.config)
}

// proposed returns the new state that a provider plans from.
func (s *resourceEval) proposed(prior, config cty.Value) cty.Value {
	return s.node.schema().Block.ProposedBy(s.Config.Options.Dialect, prior, config)
}

func (s *resourceEval) deferRead(gaps []plan.Gap) *result {
	if s.addr.Resource.Mode == addr.Ephemeral && s.isTofu() {
		return s.readResult(s.plannedRead(), nil)
	} else if s.addr.Resource.Mode == addr.Ephemeral {
		return s.readResult(cty.UnknownVal(s.config.Type()), nil)
	}
	reason := plan.ReadBecauseDependencyPending
	if !s.config.IsWhollyKnown() || s.cell.deferral != "" {
		reason = plan.ReadBecauseConfigUnknown
	}
	c := s.readChange(s.plannedRead(), reason, gaps)
	c.Maybe = c.Maybe && !s.digest.unknown
	c.AssumedPaths = gapPaths(s.marked)
	return s.finish(c)
}

func (s *resourceEval) readChange(value cty.Value, reason plan.Reason, gaps []plan.Gap) *plan.Change {
	c := s.newChange()
	c.Action, c.Reason, c.Gaps = plan.Read, reason, gaps
	c.After = s.withSensitive(value, marks.Paths(s.marked, marks.Sensitive))
	return c
}

func (s *resourceEval) readLive(paths []string, gaps []plan.Gap) *result {
	from := appendGaps(sum.Input{}.Add(s.digest.sum).Int(s.provider.serial), gaps)
	var upstream *writtenFile
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Config.Options.Dir, path)
		}
		from = from.Text(s.recordFile(readStamp, filepath.Clean(path)))
		if file := s.node.writtenAt(filepath.Clean(path)); file != nil {
			upstream = file
			from = from.Add(file.sum)
		}
	}
	// A provider's answer to a read is not cached, so an edit that leaves the arguments as they were
	// would cost a call, and would give a random ephemeral value anew.
	if last := s.previous; last != nil && last.read != nil && last.read.from == from.Sum() {
		s.cell.read = last.read
	} else {
		value, written, verdict, err := s.read(upstream)
		if reason, ok := errors.AsType[provider.Deferral](err); ok {
			return s.deferStackRead(string(reason), cty.UnknownVal(s.config.Type()), gaps)
		} else if err != nil {
			return s.readStored(joinGaps(gaps, s.noteFailedCall(s.node.source, err)))
		}
		s.cell.read = &liveRead{from.Sum(), value, written, verdict}
	}
	switch read := s.cell.read; {
	case !s.reportProvider(read.verdict, s.decl.Body) && s.decl.Check != "":
		for i := range s.cell.diags { // a check never stops a plan
			s.cell.diags[i].Severity = hcl.DiagWarning
		}
		return s.haveRead(s.plannedRead(), gaps)
	case read.verdict.HasErrors():
		return failure
	default:
		return s.haveRead(read.value, gaps)
	}
}

// haveRead returns a result that is known now. A check's data source is read again during apply.
func (s *resourceEval) haveRead(value cty.Value, gaps []plan.Gap) *result {
	if s.afterDeferred { // so is one that follows something deferred
		s.commit(s.readChange(value, plan.ReadBecauseDependencyPending, gaps))
	} else if s.decl.Check != "" {
		s.commit(s.readChange(value, plan.ReadBecauseCheckNested, gaps))
	}
	return s.readResult(value, gaps)
}

// readStored takes the result from state if that was read with the arguments that the block has now.
func (s *resourceEval) readStored(gaps []plan.Gap) *result {
	edited := s.isEdited("") || s.digest.edited
	stored, ok := s.decodeStored(s.prior)
	reason := "has not been read yet"
	if ok {
		differs, hasMore := s.compare(stored)
		elsewhere := s.provider.scope.excludes(s.config, stored, s.node.schema().Block)
		if same, other := s.lastRead(); same || other {
			edited, differs, hasMore, elsewhere = other, false, false, false
		}
		edited = edited || differs
		switch {
		case edited:
			reason = "has changed since it was last read"
		case elsewhere:
			edited, reason = true, "was last read with other settings of its provider"
		case hasMore: // it may only be a default of the provider's
			reason = "was last read with an argument that it does not set"
		default:
			s.cell.stored = true
			s.marked = append(s.marked, marks.At(marks.Sensitive, s.prior.Sensitive)...)
			return s.haveRead(stored, gaps)
		}
	}
	attrs := s.config.AsValueMap()
	for name, value := range attrs {
		if _, isBlock := s.node.schema().Block.Blocks[name]; value.IsNull() || isBlock && isBlank(value) {
			attrs[name] = cty.UnknownVal(value.Type())
		}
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
		gaps = joinGaps(gaps, gap)
	}
	if s.afterDeferred {
		s.commit(s.readChange(s.plannedRead(), plan.ReadBecauseDependencyPending, gaps))
	}
	value := s.withSensitive(cty.ObjectVal(attrs), marks.Paths(s.marked, marks.Sensitive))
	return s.result(markUnknowns(value.MarkWithPaths(given), gaps, edited))
}

// compare reports whether a configured argument differs from the stored one, and whether a plain
// optional argument is set only in state. An argument that is missing is taken to be as it was.
func (s *resourceEval) compare(stored cty.Value) (differs, hasMore bool) {
	block := s.node.schema().Block
	for name, value := range fillGaps(s.config, stored, gapPaths(s.marked)).AsValueMap() {
		old := stored.GetAttr(name)
		switch attr := block.Attributes[name]; {
		case !isBlank(value) || isBlank(old):
			differs = differs || !agrees(value, old)
		case attr == nil:
			hasMore = hasMore || !onlyResults(block.Blocks[name].Block)
		case value.IsNull():
			hasMore = hasMore || !attr.Computed
		default:
			differs = true
		}
	}
	return differs, hasMore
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

// A liveRead is a provider's answer to a read.
type liveRead struct {
	// from covers the arguments, the provider and the files that it reads.
	from    sum.Sum
	value   cty.Value
	written *writtenFile
	verdict provider.Diagnostics
}
