package engine

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// planRead finds the result of a data source or an ephemeral resource: after apply if it has to
// wait, from the provider if it is local, and otherwise from state.
func (s *resourceEval) planRead() *result {
	gaps := plan.JoinGaps(s.gaps, s.digest.gaps...)
	switch {
	case s.addr.Resource.Mode == addr.Ephemeral && (s.afterDeferred || s.cell.deferral != ""):
		return s.deferStackRead(plan.DeferredPrereq, cty.NilVal, gaps)
	case s.waiting || s.digest.unknown || s.cell.deferral != "":
		return s.deferRead(gaps)
	case s.provider.undecided:
		return s.deferStackRead(plan.ProviderConfigUnknown, s.plannedRead(), gaps)
	}
	if planned := s.readPlanned(gaps); planned != nil {
		return planned
	}
	if s.config.IsWhollyKnown() && s.provider.Configured != nil {
		local, paths := s.node.plugin.loaded().Local(s.addr.Resource.Mode, s.addr.Resource.Type, s.config)
		if local && s.canReadFiles(paths) {
			return s.readLive(paths, plan.JoinGaps(gaps, s.provider.gaps...))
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
		path = source.Resolve(s.Config.Options.Dir, path)
		from = from.Text(s.recordFile(readStamp, path))
		if file := s.node.writtenAt(path); file != nil {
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
			return s.readStored(plan.JoinGaps(gaps, s.noteFailedCall(s.node.source, err)))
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
	case len(s.provider.gaps) > 0 && s.addr.Resource.Mode == addr.Data && !read.value.IsWhollyKnown(): // it needs what the provider lacks
		return s.readStored(gaps)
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

// A liveRead is a provider's answer to a read.
type liveRead struct {
	// from covers the arguments, the provider and the files that it reads.
	from    sum.Sum
	value   cty.Value
	written *writtenFile
	verdict provider.Diagnostics
}
