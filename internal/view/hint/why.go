package hint

import (
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// How many steps of a chain each medium shows.
const (
	relatedSteps = 12
	hoverSteps   = 24
	textSteps    = 2000
)

// hoverChanges is how many of a block's changes a hover looks at.
const hoverChanges = 50

// blockMark begins the name of a block in all the instances of its module, which no address can say.
const blockMark = "block "

// An Explanation says why some changes happen, and what else their sources do.
type Explanation struct {
	// Text is lines that begin with file:line, with paths from Dir.
	Text, Dir string
	// Chain is what leads to the changes, and Cascade all that follows from their sources.
	Chain, Cascade Graph
	// Subject names what a Group found at a place. Group.Why takes it, however the text has moved since.
	Subject string
}

// Why explains the changes of the resources that an address covers or, if there are none, what
// follows from the input of that name. The empty address covers everything. It returns nil if there is
// nothing to say.
func (v *View) Why(addresses ...string) *Explanation {
	if v.plan.Causes == nil {
		return nil
	}
	return v.explanation(v.namedAll(addresses))
}

// namedAll returns what Why explains.
func (v *View) namedAll(addresses []string) (changes []*plan.Change, impacts []*impact) {
	for _, address := range addresses {
		moreChanges, moreImpacts := v.named(address)
		changes, impacts = append(changes, moreChanges...), append(impacts, moreImpacts...)
	}
	return changes, impacts
}

func (v *View) named(address string) ([]*plan.Change, []*impact) {
	if address == "" {
		return nil, v.impacts()
	}
	var changes []*plan.Change
	if i := slices.IndexFunc(v.plan.Resources, func(r *plan.Resource) bool { return blockMark+r.Block.String() == address }); i >= 0 {
		changes = changesOf(v.plan.Resources[i:i+1], -1)
	} else if target, err := ParseAddress(v.plan, address); err == nil {
		changes = slices.DeleteFunc(v.plan.Changes(), func(c *plan.Change) bool {
			return render.Verdict(c) == "" || !target.Contains(c.Addr) && (c.MovedFrom == nil || !target.Contains(*c.MovedFrom))
		})
	}
	return changes, slices.DeleteFunc(slices.Clone(v.impacts()), func(m *impact) bool { return len(changes) > 0 || m.Name != address })
}

// WhyAt is Why for the edited input on the line of an offset, or else for the block around it.
func (v *View) WhyAt(path string, offset int) *Explanation {
	if v.plan.Causes == nil {
		return nil
	}
	return v.explanation(v.around(path, offset))
}

// around returns what WhyAt explains.
func (v *View) around(path string, offset int) ([]*plan.Change, []*impact) {
	sources := slices.DeleteFunc(v.impactsAt(path, offset), func(m *impact) bool { return !m.Value })
	var resources []*plan.Resource
	for _, d := range v.declarations(path, offset, offset) {
		if len(sources) == 0 || holds(d.Header, offset) {
			resources = append(resources, v.resources(d)...)
		}
	}
	for _, g := range v.deletedBlocks(path) {
		if !g.atCall && holds(g.at, offset) {
			resources = append(resources, g.resources...)
		}
	}
	return changesOf(resources, -1), sources
}

// changesOf lists the changes that have a verdict, up to a limit for each block unless that is negative.
func changesOf(resources []*plan.Resource, limit int) []*plan.Change {
	var changes []*plan.Change
	for _, r := range resources {
		start := len(changes)
		for _, c := range r.Changes {
			if len(changes)-start == limit {
				break
			}
			if render.Verdict(c) != "" {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

func (v *View) explanation(changes []*plan.Change, impacts []*impact) *Explanation {
	if len(changes)+len(impacts) == 0 {
		return nil
	}
	text := v.explanationText(v.plan.Dir, changes, impacts)
	if len(changes) > 0 {
		impacts = v.impactsBehind(changes)
	}
	return &Explanation{Text: text, Dir: v.plan.Dir, Chain: v.chainGraph(changes), Cascade: v.cascadeGraph(impacts)}
}

// explanationText tells the chains of the changes or, if there are none, lists what the cascades reach.
func (v *View) explanationText(dir string, changes []*plan.Change, impacts []*impact) string {
	t := v.newChainWriter(textSteps)
	t.dir = dir
	t.explainChanges(changes)
	if len(changes) == 0 {
		for i, m := range impacts {
			if i > 0 {
				t.steps = append(t.steps, Step{})
			}
			steps, _ := v.reached(m, -1)
			t.steps = append(t.steps, Step{At: m.at, Text: render.Printable(v.mask(m.title()))})
			for _, step := range steps {
				t.steps = append(t.steps, Step{step.At, step.Text, "  "})
			}
		}
	}
	text := t.String()
	if t.listed {
		text += "\n" + inputsNote + "\n"
	}
	var gaps []plan.Gap
	for _, c := range changes {
		for _, gap := range c.Gaps {
			gaps = appendNew(gaps, gap)
		}
	}
	for _, gap := range gaps {
		text += "\n" + render.Printable("Assumed: "+v.explain(gap)) + "\n"
	}
	return text
}

// impactsBehind returns the cascades that reach any of some changes.
func (v *View) impactsBehind(changes []*plan.Change) []*impact {
	sources := map[source.Range]bool{}
	seen := map[*plan.Source]bool{}
	for _, c := range changes {
		for _, s := range v.plan.Causes.Of(c).Sources {
			if !seen[s] {
				seen[s], sources[v.locate(s.At)] = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(v.impacts()), func(m *impact) bool { return !sources[m.at] })
}

// whyHover tells the chains of a block's changes, unless its diff says all that they do.
func (v *View) whyHover(resources []*plan.Resource) string {
	if v.plan.Causes == nil {
		return ""
	}
	changes := slices.DeleteFunc(changesOf(resources, hoverChanges), func(c *plan.Change) bool { return !v.tellsMore(c) })
	if len(changes) == 0 {
		return ""
	}
	t := v.newChainWriter(hoverSteps)
	t.explainChanges(changes)
	text := "**Why**\n\n" + render.CodeBlock("text", t.String())
	if t.listed {
		text += "\n\n" + render.EscapeMarkdown(inputsNote)
	}
	return text
}

// tellsMore reports whether the chain of a change goes further than the arguments of its block.
func (v *View) tellsMore(change *plan.Change) bool {
	c := v.plan.Causes.Of(change)
	return c.Shifted != nil || c.Protected || slices.ContainsFunc(c.Because, func(next *plan.Cause) bool {
		return len(next.Because) > 0 || next.Kind != plan.ArgumentCause && next.Active
	})
}

// trace adds to the finding for some changes what only their causes show.
func (v *View) trace(f *Finding, changes []*plan.Change) {
	if v.plan.Causes == nil {
		return
	}
	first := v.plan.Causes.Of(changes[0])
	var notes []string
	if first.Protected {
		f.Severity = source.Error
		notes = append(notes, "The deleted block had prevent_destroy, which no longer protects it: the plan will not be refused.")
	}
	if shift := v.shiftNote(v.plan.Resource(changes[0].Addr.Block())); shift != "" {
		notes = append(notes, shift)
	}
	var sources []string
	for _, s := range first.Sources {
		if s.Name != changes[0].Addr.Block().String() {
			sources = appendNew(sources, v.mask(s.Name))
		}
	}
	if len(sources) > 0 {
		notes = append(notes, "It follows from "+listFirst(sources, maxNamed)+".")
	}
	if len(notes) > 0 {
		f.Message += "\n" + plainText(notes)
	}
	t := v.newChainWriter(relatedSteps)
	t.brief = true
	t.write(similarCauses{Cause: first}, nil, "", "", false)
	f.Related = t.steps[1:]
}

// shiftNote says that the instances of a counted block have shifted, if they have.
func (v *View) shiftNote(r *plan.Resource) string {
	if r == nil || r.Counts.Delete+r.Counts.Create == 0 || r.Counts.Update+r.Counts.Replace == 0 {
		return ""
	}
	for _, c := range r.Changes {
		if from := v.plan.Causes.Of(c).Shifted; from != nil {
			what := "An element was taken from"
			if from.Addr.Compare(c.Addr) < 0 {
				what = "An element was put into"
			}
			return what + " the counted list, which shifts all after it: " + v.shift(c, from) + "."
		}
	}
	return ""
}
