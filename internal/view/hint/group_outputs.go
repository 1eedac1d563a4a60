package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// An outputID names an output of a unit. The name is empty for all of them as one value.
type outputID struct{ unit, name string }

// An effect is what an output does to one member.
type effect struct {
	*plan.Effect
	reader *member
}

func (g *Group) indexEffects() map[outputID][]effect {
	index := map[outputID][]effect{}
	for _, m := range g.members {
		if !m.planned() {
			continue
		}
		for i := range m.Unit.Effects {
			e := &m.Unit.Effects[i]
			id := outputID{e.Upstream, e.Output}
			index[id] = append(index[id], effect{e, m})
		}
	}
	return index
}

// A reach is all that some changed outputs do to other units, through any depth.
type reach struct {
	effects []effect
	// readers are the members that read a changed output on the way, whether or not that changes them.
	readers []*member
	// changed are those in which an object changes, and broken those that get an error.
	changed, broken []*member
	changes         map[*member][]*plan.Change
	certain         plan.Counts
}

// reach follows outputs downstream.
func (g *Group) reach(outputs []outputID) *reach {
	r := &reach{changes: map[*member][]*plan.Change{}}
	seen, counted := map[outputID]bool{}, map[*plan.Change]bool{}
	for queue := slices.Clone(outputs); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		for _, m := range g.readersOf(id) {
			r.readers = appendNew(r.readers, m)
		}
		for _, e := range slices.Concat(g.effects()[id], g.effects()[outputID{unit: id.unit}]) {
			r.add(e, counted)
			for _, name := range e.Outputs {
				queue = append(queue, outputID{e.reader.Unit.ID, name})
			}
		}
	}
	return r
}

func (r *reach) add(e effect, counted map[*plan.Change]bool) {
	r.effects = appendNew(r.effects, e)
	r.readers = appendNew(r.readers, e.reader)
	if len(e.Errors) > 0 {
		r.broken = appendNew(r.broken, e.reader)
	}
	for _, c := range e.Changes {
		if counted[c] || render.Verdict(c) == "" {
			continue
		}
		counted[c] = true
		if len(r.changes[e.reader]) == 0 {
			r.changed = append(r.changed, e.reader)
		}
		r.changes[e.reader] = append(r.changes[e.reader], c)
		if !assumed(c) {
			r.certain.Count(c)
		}
	}
}

// readersOf returns the members that read an output, which is known without their plans.
func (g *Group) readersOf(id outputID) []*member {
	var readers []*member
	for _, m := range g.members {
		if render.MayRead(m.Unit, id.unit, id.name) {
			readers = append(readers, m)
		}
	}
	return readers
}

// reachOf follows the outputs that the hints of a spot are about.
func (g *Group) reachOf(s *spot) *reach {
	var ids []outputID
	for _, p := range s.parts {
		if p.basis != nil && p.member.planned() {
			ids = append(ids, outputIDs(p.member, p.basis.outputs)...)
		}
	}
	return g.reach(ids)
}

// outputIDs names those of a member's outputs that change.
func outputIDs(m *member, outputs []*plan.Output) []outputID {
	var ids []outputID
	for _, o := range outputs {
		if o.Action != plan.NoOp {
			ids = append(ids, outputID{m.Unit.ID, o.Name})
		}
	}
	return ids
}

// clause says what happens downstream, if anything: "replaces 3 in live/app@prod".
func (r *reach) clause() (text string, action Action) {
	type sum struct {
		n       int
		members []*member
	}
	var parts []string
	for _, doubt := range []bool{false, true} {
		sums := map[Action]sum{}
		for _, m := range r.changed {
			for _, c := range r.changes[m] {
				if s := sums[actionOf(c)]; assumed(c) == doubt {
					sums[actionOf(c)] = sum{s.n + 1, appendMember(s.members, m)}
				}
			}
		}
		for _, one := range byWeight {
			if s := sums[one]; s.n > 0 {
				parts = append(parts, verb(one, s.n, doubt)+" "+where(s.members, 0))
				action = cmp.Or(action, one)
			}
		}
	}
	if len(r.broken) > 0 {
		parts = append(parts, "breaks the plan "+where(r.broken, len(r.broken)))
	}
	return join(parts...), cmp.Or(action, Update)
}

// lacking says which readers have no plan.
func (r *reach) lacking() string {
	var failed, pending []*member
	for _, m := range r.readers {
		if m.Unit.NotPlanned != "" {
			failed = append(failed, m)
		} else if m.View == nil {
			pending = append(pending, m)
		}
	}
	say := func(members []*member, state string) string {
		switch {
		case len(members) != 1:
			return more(len(members), "%d readers"+state)
		case length(members[0].name) > maxWhere: // It would push the state off the end of a hint.
			return "1 reader" + state
		}
		return members[0].name + state
	}
	return join(say(failed, " not planned"), say(pending, " being planned"))
}

// onHint returns the hint of an output, or of an input that feeds one, with what it does downstream.
func (r *reach) onHint(h Hint) Hint {
	if anyBehind(r.readers) {
		h.Certainty = plan.Stale
	}
	text, action := r.clause()
	switch {
	case text == "" && h.kind() == deletedHint:
		h.label = join(h.label, "still read "+where(r.readers, len(r.readers)))
		return h
	case text == "":
		if length(join(h.label, r.lacking())) > maxLength {
			h.label, _, _ = strings.Cut(h.label, " · ")
		}
		return h
	case h.kind() == impactHint && h.label != "" && weight(action) < weight(h.Action):
		if !strings.Contains(h.label, " in ") {
			h.label += " here"
		}
		h.label = join(text, h.label)
	case h.kind() == deletedHint || h.kind() == impactHint && h.label != "":
		h.label = join(h.label, text)
	default:
		h.label = text
		if whole := text + ", once this is applied"; length(join(whole, r.lacking())) <= maxLength {
			h.label = whole
		}
		h.Action = Keep
	}
	if weight(action) < weight(h.Action) {
		h.Action = action
		if h.Certainty == plan.Planned && !r.certain.Any() && len(r.broken) == 0 {
			h.Certainty = plan.Assumed
		}
	}
	h.Impact = h.kind() != deletedHint
	return h
}

// A feed is an edited input that changes an output of the root.
type feed struct {
	name   string
	at     source.Range
	output *plan.Output
}

// feeds returns the edited inputs of those outputs of a member that have an effect on another.
func (g *Group) feeds(m *member) []feed {
	causes := m.View.plan.Causes
	if causes == nil || !m.planned() || len(g.effects()) == 0 {
		return nil
	}
	var feeds []feed
	for _, o := range m.View.plan.Outputs {
		effects := len(g.effects()[outputID{m.Unit.ID, o.Name}]) + len(g.effects()[outputID{unit: m.Unit.ID}])
		if o.Action == plan.NoOp || effects == 0 {
			continue
		}
		for _, s := range cmp.Or(causes.OfOutput(o), &plan.Cause{}).Sources {
			if isOwnText := s.At.Module == addr.Root && s.At.Name == "output."+o.Name; s.Value && !isOwnText {
				feeds = append(feeds, feed{s.Name, m.View.locate(s.At), o})
			}
		}
	}
	return feeds
}

// feedingHints returns a hint without a label for each of those inputs in a stretch of the file, if
// it does anything downstream. Its spot gets the label from there.
func (g *Group) feedingHints(m *member, from, to int) []Hint {
	var hints []Hint
	for _, f := range g.feeds(m) {
		if f.at.File == nil || f.at.File.Path != m.Path || f.at.File.LineEnd(f.at.Start) < from || to < f.at.Start {
			continue
		}
		outputs := []*plan.Output{f.output}
		if text, _ := g.reach(outputIDs(m, outputs)).clause(); text != "" {
			hints = append(hints, Hint{At: firstLine(f.at), Action: Keep, Impact: true, basis: &basis{kind: impactHint, outputs: outputs}})
		}
	}
	return hints
}

// uses returns the places at which the members read an output by its name, or take all as one value.
func (g *Group) uses(id outputID) []Step {
	var steps []Step
	for _, m := range g.readersOf(id) {
		for _, use := range m.Unit.Uses {
			if use.Upstream == id.unit && (use.Output == id.name || use.Output == "") {
				steps = append(steps, Step{At: use.At, Text: "read in " + m.name})
			}
		}
	}
	return steps
}

// readersHover says who reads some outputs and where, and lists what their change does there.
func (g *Group) readersHover(owner *member, outputs []*plan.Output) string {
	var readers []*member
	var places []string
	for _, o := range outputs {
		id := outputID{owner.Unit.ID, o.Name}
		for _, m := range g.readersOf(id) {
			readers = appendNew(readers, m)
		}
		for _, use := range g.uses(id) {
			if use.At.File != nil {
				line, _ := use.At.Position()
				places = appendNew(places, fmt.Sprintf("%s:%d", source.Relative(owner.View.plan.Dir, use.At.File.Path), line))
			}
		}
	}
	if len(readers) == 0 {
		return ""
	}
	text := "**Read by " + render.EscapeMarkdown(nameList(readers)) + "**"
	if len(places) > 0 {
		text += render.EscapeMarkdown(" at " + listFirst(places, maxUnits))
	}
	return paragraphs(text, g.reach(outputIDs(owner, outputs)).hover())
}

func (r *reach) hover() string {
	var sections []string
	var units []render.UnitChanges
	for _, m := range r.changed {
		units = append(units, render.UnitChanges{Unit: m.Unit, Changes: r.changes[m]})
	}
	if len(units) > 0 {
		sections = append(sections, render.UnitsHover(units))
	}
	var errors buckets
	for _, e := range r.effects {
		for _, problem := range e.Errors {
			errors.add(problem.Summary, e.reader)
		}
	}
	for _, b := range errors[:min(len(errors), maxNamed)] {
		sections = append(sections, render.EscapeMarkdown("Error in "+nameList(b.members)+", once this is applied: "+b.text))
	}
	sections = append(sections, more(max(len(errors)-maxNamed, 0), "… and %d more"))
	return paragraphs(append(sections, lackingHover(r.readers))...)
}

// outputFindings warns where a member removes an output that is read, and where one destroys or
// replaces something in another unit.
func (g *Group) outputFindings(m *member) []Finding {
	var findings []Finding
	for _, o := range m.View.plan.Outputs {
		id := outputID{m.Unit.ID, o.Name}
		if o.Action == plan.NoOp || len(g.readersOf(id)) == 0 {
			continue
		}
		r := g.reach([]outputID{id})
		text, action := r.clause()
		f := Finding{At: m.View.anchor(addr.Root, "output."+o.Name), Severity: source.Warning, Related: g.uses(id)}
		switch {
		case o.Action == plan.Delete:
			f.Message = fmt.Sprintf("output.%s is removed, but it is read by %s", o.Name, nameList(g.readersOf(id)))
			if text != "" {
				f.Message += "\nOnce this is applied, that " + text + "."
			}
		case r.certain.Delete+r.certain.Replace > 0 || len(r.broken) > 0:
			f.Message = fmt.Sprintf("The change of output.%s %s, once it is applied", o.Name, text)
			if action == Destroy || action == Replace {
				f.Action = action
			}
			if anyBehind(r.readers) {
				f.Message += " (stale)"
			}
		default:
			continue
		}
		f.Message = plainText(strings.Split(f.Message, "\n"))
		f.Related = append(f.Related, r.steps(maxReached)...)
		findings = append(findings, f)
	}
	return findings
}

// steps lists the first changes downstream, the most severe first. A negative limit is none.
func (r *reach) steps(limit int) []Step {
	var steps []Step
	for _, action := range byWeight {
		for _, m := range r.changed {
			for _, c := range r.changes[m] {
				if actionOf(c) != action || len(steps) == limit {
					continue
				}
				text := withDoubt(render.Verdict(c), assumed(c)) + " " + m.View.address(c.Addr) + " in " + m.name
				at := m.View.anchor(c.Addr.Module.Static(), c.Addr.Resource.String())
				steps = append(steps, Step{At: at, Text: render.Printable(text)})
			}
		}
	}
	return steps
}
