package render

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
)

// Health is what, beside its counts, bears on whether a result can be relied on.
type Health struct {
	Stale, Failed bool
	// Verified says that stored data sources are as a real plan read them.
	Verified bool
}

// PlanSummary returns a plan's tally as one line, in which outputs and missing inputs count too. It says
// "No changes" only when nothing is in doubt.
func PlanSummary(p *plan.Plan) string {
	health, pending := Health{Stale: p.Stale, Failed: p.Failed(), Verified: p.Verified}, pendingOutputs(p)
	text := summarize(p.OwnCounts(), health, changedOutputs(p)-pending, len(plan.OtherGaps(p.Gaps)))
	if p.HasPending() {
		text = withPending(text, summarize(p.Pending, Health{}, pending, 0), hasOwnChanges(p))
	}
	if n := len(p.Caveats); n > 0 {
		text = Hedged(text) + " · " + count(n, "caveat")
	}
	if n := len(invocations(p)); n > 0 {
		text = strings.TrimPrefix(text+" · ", "No changes · ") + count(n, "action") + " to invoke"
	}
	if p.Preview != nil && p.Saved.Incomplete && !p.Failed() {
		text = Hedged(text) + " · incomplete"
	} else if p.Saved != nil && p.Saved.Incomplete && !p.Failed() && p.Counts.Deferred == 0 {
		text += " · incomplete, as with -target"
	}
	if premise := plan.IfApplied(p.Gaps); premise != "" {
		text = afterHead(Hedged(text), premise)
	}
	if p.Overlay == nil {
		return text
	}
	if n := len(p.Overlay.Edits); n > 0 {
		text += " · " + count(n, "declaration") + " edited since"
	}
	return "Saved plan " + Printable(p.Overlay.Name) + ": " + text
}

// afterHead makes some words the second part of a summary.
func afterHead(summary, words string) string {
	return strings.Join(slices.Insert(strings.Split(summary, " · "), 1, Printable(words)), " · ")
}

// withPending puts the head of the summary of what is pending after that of the work's own changes, or in its place.
func withPending(own, pending string, hasOwn bool) string {
	parts := strings.Split(own, " · ")
	pending, _, _ = strings.Cut(pending, " · ")
	if !hasOwn {
		parts[0] = "Pending: " + pending
		return strings.Join(parts, " · ")
	}
	return strings.Join(slices.Insert(parts, 1, "pending: "+pending), " · ")
}

// hasOwnChanges is HasChanges without those that are pending.
func hasOwnChanges(p *plan.Plan) bool {
	return p.OwnCounts().Any() || changedOutputs(p)+len(invocations(p)) > pendingOutputs(p)
}

func pendingOutputs(p *plan.Plan) int {
	n := 0
	for _, o := range p.Outputs {
		if o.Pending {
			n++
		}
	}
	return n
}

func changedOutputs(p *plan.Plan) int {
	n := 0
	for _, o := range p.Outputs {
		if o.Action != plan.NoOp {
			n++
		}
	}
	return n
}

// HasChanges reports whether applying the plan would change a resource or an output, or run an action.
func HasChanges(p *plan.Plan) bool {
	return p.Counts.Any() || changedOutputs(p)+len(invocations(p)) > 0
}

func summarize(c plan.Counts, health Health, outputs, gaps int) string {
	var actions, doubts []string
	for _, tally := range []struct {
		n    int
		verb string
	}{
		{c.Delete - c.Maybe.Delete, "to destroy"}, {c.Replace - c.Maybe.Replace, "to replace"}, {c.Update - c.Maybe.Update, "to change"},
		{c.Create - c.Maybe.Create, "to add"}, {c.Import, "to import"}, {c.Move, "to move"}, {c.Forget, "to forget"}, {c.Read, "to read"},
		{c.Maybe.Delete, "may be destroyed"}, {c.Maybe.Replace, "may be replaced"}, {c.Maybe.Update, "may change"},
		{c.Maybe.Create, "may be added"},
	} {
		if tally.n > 0 {
			actions = append(actions, fmt.Sprintf("%d %s", tally.n, tally.verb))
		}
	}
	if outputs > 0 {
		actions = append(actions, count(outputs, "output")+" to change")
	}
	switch {
	case c.Assumed > 0:
		doubts = append(doubts, fmt.Sprintf("%d assumed", c.Assumed))
	case gaps > 0:
		doubts = append(doubts, count(gaps, "input")+" missing")
	}
	if c.Incomplete > 0 {
		doubts = append(doubts, "incomplete: instances of "+count(c.Incomplete, "block")+" not known")
	}
	if c.Deferred > 0 {
		doubts = append(doubts, fmt.Sprintf("%d deferred", c.Deferred))
	}
	if health.Failed {
		doubts = append(doubts, "has errors")
	}
	if health.Stale {
		doubts = append(doubts, "stale")
	}

	head := strings.Join(actions, ", ")
	switch {
	case head != "":
	case len(doubts) > 0:
		head = "No known changes"
	default:
		head = "No changes"
	}
	parts := append([]string{head}, doubts...)
	if c.StoredData > 0 {
		parts = append(parts, storedData(c.StoredData, health.Verified))
	}
	return strings.Join(parts, " · ")
}

func storedData(n int, verified bool) string {
	if verified {
		return count(n, "data source") + " as of the last verify"
	}
	return count(n, "data source") + " as of the last apply"
}

// MayCreate is the verdict on an instance that may not exist, and on instances that are not known.
const MayCreate = "? may create"

// Verdict returns a change's action as a symbol and a word or two. It is empty when nothing happens.
func Verdict(c *plan.Change) string {
	switch {
	case c.MayReplace || c.Maybe && c.Action.IsReplace():
		return "? may replace"
	case c.Maybe && c.Action == plan.Delete:
		return "? may destroy"
	case c.Maybe && c.Action == plan.Create:
		return MayCreate
	case c.Maybe && (c.Action == plan.Update || c.Action == plan.NoOp):
		return "? may change"
	case c.Action == plan.NoOp && c.Importing != nil:
		return "← import"
	case c.Action == plan.NoOp && c.MovedFrom != nil:
		return "→ moved"
	}
	return [...]string{
		plan.NoOp: "", plan.Create: "+ create", plan.Read: "<= read", plan.Update: "~ update",
		plan.DeleteThenCreate: "-/+ replace", plan.CreateThenDelete: "+/- replace", plan.Delete: "- destroy",
		plan.Forget: ". forget", plan.ForgetThenCreate: "./+ replace", plan.CreateThenForget: "+/. replace",
	}[c.Action]
}
