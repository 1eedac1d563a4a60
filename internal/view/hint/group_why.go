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

// A subject is what is to be explained in one member.
type subject struct {
	member  *member
	changes []*plan.Change
	impacts []*impact
	// outputs are changed ones that were asked about, or that follow from the sources of the rest.
	outputs []*plan.Output
}

// Why is View.Why in every unit. Chains and cascades cross from a unit's outputs to those that read them.
// Given the ID of an entry of Tree, it starts from that entry's unit alone. It also takes an Explanation's Subject.
func (g *Group) Why(address string) *Explanation {
	members, asked := g.askedBy(address)
	if m := g.alone(); m != nil {
		return m.View.Why(asked[m]...)
	}
	return g.explain(members, func(m *member) subject {
		var s subject
		addresses, whole := asked[m], address == ""
		if m.Unit.Downstream && whole {
			return s // it is reached through the outputs of another
		}
		s.changes, s.impacts = m.View.namedAll(addresses)
		if m.Unit.Downstream {
			s.changes = slices.DeleteFunc(s.changes, func(c *plan.Change) bool { return len(c.Awaits) == 0 })
			s.impacts = nil
		}
		for _, o := range m.View.plan.Outputs {
			isRead := whole && len(g.readersOf(outputID{m.Unit.ID, o.Name})) > 0
			if o.Action != plan.NoOp && (isRead || slices.Contains(addresses, "output."+o.Name)) {
				s.outputs = append(s.outputs, o)
			}
		}
		for _, f := range g.feeds(m) {
			if slices.Contains(addresses, f.name) {
				s.outputs = appendNew(s.outputs, f.output)
			}
		}
		return s
	})
}

// askedBy reads what Why takes, which is a line for each thing. One that names no unit is about them all.
func (g *Group) askedBy(text string) (members []*member, addresses map[*member][]string) {
	addresses = map[*member][]string{}
	for line := range strings.SplitSeq(text, "\n") {
		for _, m := range g.members {
			if rest, found := strings.CutPrefix(line, m.entryID()+idSeparator); found || !strings.HasPrefix(line, unitMark) {
				members, addresses[m] = appendNew(members, m), append(addresses[m], rest)
			}
		}
	}
	return members, addresses
}

// AddressIn returns what has Why explain an address in one unit alone.
func AddressIn(unitID, address string) string {
	return unitMark + render.Printable(unitID) + idSeparator + address
}

// names returns the lines for Why that lead to the subject again.
func (s subject) names() (lines []string) {
	add := func(name string) { lines = appendNew(lines, AddressIn(s.member.Unit.ID, s.member.View.mask(name))) }
	for _, m := range s.impacts {
		add(m.Name)
	}
	for _, c := range s.changes {
		add(blockMark + c.Addr.Block().String())
	}
	for _, o := range s.outputs {
		add("output." + o.Name)
	}
	return lines
}

// WhyAt is View.WhyAt in every unit that reads the file.
func (g *Group) WhyAt(offset int) *Explanation {
	if m := g.alone(); m != nil {
		found := m.View.WhyAt(m.Path, offset)
		if found != nil {
			s := subject{member: m}
			s.changes, s.impacts = m.View.around(m.Path, offset)
			found.Subject = strings.Join(s.names(), "\n")
		}
		return found
	}
	var names []string
	found := g.explain(g.readers, func(m *member) subject {
		s := subject{member: m}
		if m.file == nil {
			return s
		}
		own, kept := m.remap.back(offset)
		if !kept {
			return s
		}
		s.changes, s.impacts = m.View.around(m.Path, own)
		for _, d := range m.View.declarations(m.Path, own, own) {
			if o := m.View.output(d); o != nil && o.Action != plan.NoOp {
				s.outputs = append(s.outputs, o)
			}
		}
		for _, deleted := range m.View.deletedBlocks(m.Path) {
			if holds(deleted.at, own) {
				s.outputs = append(s.outputs, deleted.outputs...)
			}
		}
		for _, f := range g.feeds(m) {
			if f.at.File == m.file && holds(lineAround(m.file, f.at.Start), own) {
				s.outputs = appendNew(s.outputs, f.output)
			}
		}
		names = append(names, s.names()...)
		return s
	})
	if found != nil {
		found.Subject = strings.Join(names, "\n")
	}
	return found
}

// explain asks some members what there is to explain, and joins their answers.
func (g *Group) explain(members []*member, ask func(*member) subject) *Explanation {
	var subjects []subject
	for _, m := range members {
		if m.View == nil || m.View.plan.Causes == nil || !m.planned() && m != g.members[0] {
			continue
		}
		if s := ask(m); len(s.changes)+len(s.impacts)+len(s.outputs) > 0 {
			s.member = m
			subjects = append(subjects, s)
		}
	}
	if len(subjects) == 0 {
		return nil
	}
	slices.SortStableFunc(subjects, func(a, b subject) int { return cmp.Compare(weight(a.action()), weight(b.action())) })
	first := g.members[0]
	if first.View == nil {
		first = subjects[0].member
	}
	dir := first.View.plan.Dir

	var text buckets
	for i, s := range subjects {
		own := s.member.View.explanationText(dir, s.changes, s.impacts)
		if len(s.changes) > 0 {
			s.impacts = s.member.View.impactsBehind(s.changes)
		}
		s.outputs = g.withFedOutputs(s)
		subjects[i] = s
		upstream := g.upstreamText(dir, s)
		if upstream != "" { // the chain does not end in inputs, but goes on
			own = strings.Replace(own, "\n"+inputsNote+"\n", "", 1)
		}
		text.add(strings.TrimLeft(own+upstream+g.downstreamText(dir, s), "\n"), s.member)
	}
	e := &Explanation{Dir: dir, Chain: g.chainGraph(subjects), Cascade: g.cascadeGraph(subjects)}
	var sections []string
	for _, b := range text {
		if len(subjects) == 1 && b.members[0] == g.members[0] && len(members) == 1 {
			sections = append(sections, b.text)
		} else {
			sections = append(sections, "# "+strings.Join(namesOf(b.members), ", ")+"\n"+b.text)
		}
	}
	if missing := lacking(members); missing != "" {
		sections = append(sections, "Of the units, "+missing+".\n")
	}
	e.Text = strings.Join(sections, "\n")
	return e
}

// action returns the worst that the subject covers.
func (s subject) action() Action {
	worst := Keep
	consider := func(action Action) {
		if weight(action) < weight(worst) {
			worst = action
		}
	}
	for _, c := range s.changes {
		consider(actionOf(c))
	}
	for _, m := range s.impacts {
		_, action := m.verbs()
		consider(action)
	}
	return worst
}

// withFedOutputs adds to a subject's outputs those that are read, and share a source with the rest of it.
func (g *Group) withFedOutputs(s subject) []*plan.Output {
	v := s.member.View
	sources := map[source.Range]bool{}
	for _, m := range s.impacts {
		sources[m.at] = true
	}
	for _, c := range s.changes {
		for _, from := range v.plan.Causes.Of(c).Sources {
			sources[v.locate(from.At)] = true
		}
	}
	outputs := s.outputs
	for _, o := range v.plan.Outputs {
		if o.Action == plan.NoOp || len(g.readersOf(outputID{s.member.Unit.ID, o.Name})) == 0 {
			continue
		}
		cause := cmp.Or(v.plan.Causes.OfOutput(o), &plan.Cause{})
		if slices.ContainsFunc(cause.Sources, func(from *plan.Source) bool { return sources[v.locate(from.At)] }) {
			outputs = appendNew(outputs, o)
		}
	}
	return outputs
}

// downstreamText lists what each output of a subject does to other units.
func (g *Group) downstreamText(dir string, s subject) string {
	t := s.member.View.newChainWriter(textSteps)
	t.dir = dir
	for _, o := range s.outputs {
		r := g.reach(outputIDs(s.member, []*plan.Output{o}))
		text, _ := r.clause()
		if text == "" {
			text = "changes nothing that is planned in another unit"
		}
		title := join(fmt.Sprintf("Once applied, the change of output.%s %s", o.Name, text), r.lacking())
		t.steps = append(t.steps, Step{}, Step{At: s.member.View.anchor(addr.Root, "output."+o.Name), Text: render.Printable(title)})
		for _, step := range r.steps(textSteps) {
			t.steps = append(t.steps, Step{step.At, step.Text, "  "})
		}
	}
	return t.String()
}

// A unitOutput is an output of a member.
type unitOutput struct {
	member *member
	output *plan.Output
}

// upstream returns the changed outputs of other units that some changes of a member follow from,
// through any depth, the nearest first.
func (g *Group) upstream(m *member, changes []*plan.Change) []unitOutput {
	var found []unitOutput
	add := func(reader *member, follows func(plan.Effect) bool) {
		for _, e := range reader.Unit.Effects {
			owner := g.byID()[e.Upstream]
			if owner == nil || !owner.planned() || owner.View.plan.Causes == nil || !follows(e) {
				continue
			}
			for _, o := range owner.View.plan.Outputs {
				if o.Action != plan.NoOp && (o.Name == e.Output || e.Output == "") {
					found = appendNew(found, unitOutput{owner, o})
				}
			}
		}
	}
	asked := map[*plan.Change]bool{}
	for _, c := range changes {
		asked[m.View.plan.Causes.Of(c).Change] = true // an effect has the change as it was before it was marked
	}
	add(m, func(e plan.Effect) bool {
		return slices.ContainsFunc(e.Changes, func(c *plan.Change) bool { return asked[c] })
	})
	for i := 0; i < len(found); i++ { // the list grows
		name := found[i].output.Name
		add(found[i].member, func(e plan.Effect) bool { return slices.Contains(e.Outputs, name) })
	}
	return found
}

// upstreamText goes on with the chains of a subject's changes in the units that they await.
func (g *Group) upstreamText(dir string, s subject) string {
	var out strings.Builder
	for _, from := range g.upstream(s.member, s.changes) {
		v, name := from.member.View, "output."+from.output.Name
		t := v.newChainWriter(textSteps)
		t.dir = dir
		title := fmt.Sprintf("%s changes in %s", name, from.member.name)
		t.steps = []Step{{}, {At: v.anchor(addr.Root, name), Text: render.Printable(title)}}
		if cause := v.plan.Causes.OfOutput(from.output); cause != nil {
			t.write(similarCauses{Cause: cause}, nil, "", "", from.output.Sensitive)
			if !cause.Edited {
				t.steps = slices.Delete(t.steps, 2, 3) // the step of the output itself adds nothing to the title
			}
		}
		out.WriteString(t.String())
	}
	return out.String()
}
