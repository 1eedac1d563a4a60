package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// A tally counts the changes of some blocks by verdict.
type tally struct {
	groups    []verdictCount // the most severe first
	instances int            // unchanged ones included
	deferred  string
	gap       string // the first thing that a counted change rests on and planls lacks
	stale     bool
	// awaits lists the units that any counted change awaits.
	awaits []string
	// destroyed is the identity of the one instance that is destroyed, if its hint is to give that.
	destroyed string
}

// A verdictCount is the changes of a tally that have one verdict.
type verdictCount struct {
	verdict string
	action  Action
	assumed bool
	pending bool
	count   int
}

// isLike reports whether two groups differ only in their counts.
func (g verdictCount) isLike(other verdictCount) bool {
	return g.verdict == other.verdict && g.assumed == other.assumed && g.pending == other.pending
}

func (v *View) tally(resources []*plan.Resource) tally {
	var t tally
	for _, r := range resources {
		t.instances += len(r.Changes)
		t.deferred = cmp.Or(t.deferred, deferral(r))
		t.stale = t.stale || r.Stale
		for _, c := range r.Changes {
			t.count(c)
		}
		if hasUnknownInstances(r) {
			t.addUnknownInstances(r)
		}
	}
	t.gap = v.plan.Secrets.Mask(t.gap)
	t.deferred = v.plan.Secrets.Mask(t.deferred)
	slices.SortStableFunc(t.groups, func(a, b verdictCount) int { return cmp.Compare(weight(a.action), weight(b.action)) })
	return t
}

// hasUnknownInstances reports whether a block may have instances for which none of its changes stands.
func hasUnknownInstances(r *plan.Resource) bool {
	return r.Incomplete && !slices.ContainsFunc(r.Changes, func(c *plan.Change) bool { return c.Maybe && c.Action != plan.Delete })
}

func (t *tally) addUnknownInstances(r *plan.Resource) {
	if t.gap == "" && len(r.Gaps) > 0 {
		t.gap = firstGap(r.Gaps)
	}
	if !slices.ContainsFunc(t.groups, func(g verdictCount) bool { return g.verdict == render.MayCreate }) {
		t.groups = append(t.groups, verdictCount{verdict: render.MayCreate, action: Create, assumed: true})
	}
}

func (t *tally) count(c *plan.Change) {
	verdict := render.Verdict(c)
	if verdict == "" {
		return
	}
	if t.gap == "" && len(c.Gaps) > 0 {
		t.gap = firstGap(c.Gaps)
	}
	if c.Certainty == plan.Deferred {
		t.deferred = cmp.Or(t.deferred, "not planned until a later apply")
	}
	for _, id := range c.Awaits {
		t.awaits = appendNew(t.awaits, id)
	}
	one := verdictCount{verdict: verdict, action: actionOf(c), assumed: assumed(c), pending: c.Pending, count: 1}
	if i := slices.IndexFunc(t.groups, one.isLike); i >= 0 {
		t.groups[i].count++
	} else {
		t.groups = append(t.groups, one)
	}
}

// firstGap says in a few words what something rests on. An assumed state comes before all else.
func firstGap(gaps []plan.Gap) string { return cmp.Or(plan.IfApplied(gaps), gaps[0].String()) }

// assumed also holds for a stale change that was assumed when it was fresh.
func assumed(c *plan.Change) bool { return c.Certainty == plan.Assumed || c.Maybe || len(c.Gaps) > 0 }

func actionOf(c *plan.Change) Action {
	switch {
	case c.Action.IsReplace():
		return Replace
	case c.Action == plan.Delete:
		return Destroy
	case c.Action == plan.Forget:
		return Forget
	case c.Action == plan.Create:
		return Create
	case c.Action == plan.Read:
		return Read
	case c.Action == plan.Update || c.Maybe:
		return Update
	case c.Importing != nil:
		return Import
	default:
		return Move
	}
}

// hints returns the hint of a declaration's header, if it has one. Without a detail to explain the
// verdict, it says what is missing or deferred.
func (t tally) hints(d source.Declaration, detail string) []Hint {
	if len(t.groups) == 0 && t.deferred == "" {
		return nil
	}
	t.stale = t.stale || d.Stale
	counted := t.instances > 1 || strings.HasPrefix(d.Name, "module.")
	var parts []string
	for _, g := range t.groups {
		text := withDoubt(g.verdict, g.assumed)
		if counted && g.count > 0 {
			text += fmt.Sprintf(" %d", g.count)
		}
		parts = append(parts, text+g.qualifier(t.isPending()))
	}
	if len(t.groups) == 1 && t.groups[0].count > 0 && t.groups[0].count < t.instances && !strings.HasPrefix(d.Name, "module.") {
		parts[0] += fmt.Sprintf(" of %d", t.instances)
	}
	if t.destroyed != "" {
		parts[0] += " (" + t.destroyed + ")"
	}
	if t.deferred != "" {
		parts = append(parts, "deferred")
	}
	detail = cmp.Or(t.deferred, onceApplied(t.awaits), detail, t.gap)
	if len(parts) == 1 {
		parts = append(parts, detail)
	} else {
		parts = append(parts, onceApplied(t.awaits))
	}
	h := t.hint(d.Header, join(parts...))
	h.basis = &basis{kind: blockHint, declaration: d.Name, tally: t, detail: detail}
	return []Hint{h}
}

// hint takes its action and certainty from the most severe change.
func (t tally) hint(at source.Range, label string) Hint {
	h := Hint{At: at, Action: Defer, Certainty: plan.Deferred, Pending: t.isPending(), label: fit(label)}
	if len(t.groups) > 0 {
		h.Action = t.groups[0].action
		h.Certainty = certainty(t.groups[0].assumed, false)
	}
	if t.stale {
		h.Certainty = plan.Stale
	}
	return h
}

func certainty(doubt, stale bool) plan.Certainty {
	switch {
	case stale:
		return plan.Stale
	case doubt:
		return plan.Assumed
	default:
		return plan.Planned
	}
}

func (v *View) outputHints(d source.Declaration, o *plan.Output) []Hint {
	if o.Action == plan.NoOp {
		return nil
	}
	tree, doubt := diff.ClearOutput(o, v.plan.Secrets), o.Certainty == plan.Assumed || len(o.Gaps) > 0
	h := Hint{At: d.Header, Certainty: certainty(doubt, d.Stale || o.Certainty == plan.Stale), Pending: o.Pending}
	var verdict, detail string
	switch o.Action {
	case plan.Create:
		h.Action = Create
		verdict = "+ create"
		detail = now(tree, targetLength-len("+ create · "))
	case plan.Delete:
		h.Action, verdict = Update, "- remove"
	default:
		h.Action = Update
		verdict = "~ update"
		detail = describe(tree, targetLength-len("~ update · "))
	}
	if len(o.Gaps) > 0 {
		detail = v.plan.Secrets.Mask(firstGap(o.Gaps))
		if o.Action == plan.Update && tree.Kind == diff.Unknown {
			verdict = "? may change"
		}
	}
	h.label = fit(join(withDoubt(verdict, doubt), cmp.Or(onceApplied(o.Awaits), detail)))
	h.basis = &basis{kind: outputHint, declaration: d.Name, outputs: []*plan.Output{o}}
	return []Hint{h}
}
