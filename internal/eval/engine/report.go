package engine

import (
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// A reporter collects the changes of a resource or an orphan.
type reporter struct {
	plan.Resource
	// failed says that some changes are absent because of an error.
	failed bool
	// hasDeferred says that something is deferred, in a stack.
	hasDeferred bool
}

// addUnplanned takes note of instances that could not be planned, for the reason that a result gives.
func (r *reporter) addUnplanned(why *result) {
	switch why.status {
	case failed:
		r.failed = true
	case deferred:
		r.Deferred = why.why
	case ready:
		r.Gaps = plan.JoinGaps(r.Gaps, why.gaps...)
		r.Incomplete = r.Incomplete || why.keysInDoubt
	}
}

// addUndecided takes note of an object in state of which it is not known whether it stays.
func (r *reporter) addUndecided(why *result) {
	r.addUnplanned(why)
	if why.status == ready {
		r.Counts.Assumed++
	}
}

func (r *reporter) add(c *cell) {
	if c.stored {
		r.Counts.StoredData++
	}
	if c.deferral != "" && c.result.status == ready {
		r.addDeferred(c)
		return
	}
	if c.change == nil {
		r.addUnplanned(c.result)
		return
	}
	r.Changes = append(r.Changes, c.change)
	r.Gaps = plan.JoinGaps(r.Gaps, c.change.Gaps...)
	r.Counts.Count(c.change)
	if c.change.Certainty == plan.Deferred && r.Deferred == "" {
		r.Deferred = "the configuration of its provider is not known until apply"
	}
}

// publish makes the collected changes the node's report. It keeps the last report if that is equal.
func (r *run) publish(collected *reporter) {
	n, report := r.node, &collected.Resource
	report.Block = n.block
	if r.Component != nil {
		r.explainDeferrals(collected)
	} else if report.Deferred != "" {
		report.Counts.Deferred = 1
	}
	report.Incomplete = report.Incomplete && n.isManaged()
	if report.Incomplete {
		report.Counts.Incomplete = 1
	}
	if !slices.IsSortedFunc(report.Changes, plan.CompareChanges) {
		slices.SortFunc(report.Changes, plan.CompareChanges)
	}
	if last := n.report; last != nil && last.Counts == report.Counts && last.Deferred == report.Deferred &&
		slices.Equal(last.Changes, report.Changes) && slices.Equal(last.Gaps, report.Gaps) &&
		slices.Equal(last.DeferredChanges, report.DeferredChanges) {
		report = last
	}
	r.outcome.report = report
	r.lacksChanges = collected.failed
	r.gaps = plan.JoinGaps(r.gaps, report.Gaps...)
	if !n.isManaged() {
		return
	}
	for _, change := range report.Changes {
		if change.Action == plan.NoOp {
			continue
		}
		if known := r.pending[change.Addr.Module]; known == nil || known.Maybe {
			if r.pending == nil {
				r.pending = map[addr.Module]*plan.Change{}
			}
			r.pending[change.Addr.Module] = change
		}
	}
}

// reportToShow returns what a plan has for a resource or an orphan, which may be nil. While an error keeps
// it from being planned, or stale says that it rests on text that does not parse, that is its last
// good report, marked.
func (n *node) reportToShow(stale bool) *plan.Resource {
	if !n.lacksChanges && n.lastGood != n.report {
		n.lastGood, n.stale = n.report, nil
	}
	if n.lastGood == nil || !n.lacksChanges && !stale {
		return n.report
	}
	if n.stale == nil {
		n.stale = staleResource(n.lastGood)
	}
	return n.stale
}

func staleResource(r *plan.Resource) *plan.Resource {
	marked := *r
	marked.Stale = true
	marked.Changes = make([]*plan.Change, len(r.Changes))
	for i, change := range r.Changes {
		marked.Changes[i] = new(*change)
		marked.Changes[i].Certainty = plan.Stale
	}
	return &marked
}

func staleOutput(o *plan.Output) *plan.Output {
	marked := *o
	marked.Certainty = plan.Stale
	return &marked
}
