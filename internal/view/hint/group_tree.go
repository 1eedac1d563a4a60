package hint

import (
	"slices"

	"planls/internal/model/plan"
	"planls/internal/view/render"
)

// Tree is View.Tree under a level for units, the worst first. A unit that is certain not to change is
// left out, and one that has no plan is a leaf that says why. There is no such level if the unit in
// view is the only one that counts, and has a plan.
func (g *Group) Tree() []*Entry {
	if m := g.alone(); m != nil {
		return m.View.Tree()
	}
	counted := g.counted()
	if len(counted) == 1 && g.byID()[counted[0].ID] == g.members[0] && g.members[0].View != nil {
		return g.members[0].View.Tree()
	}
	var top []*Entry
	for _, u := range render.WorstFirst(counted) {
		if u.Plan == nil || !render.SurelyDoesNothing(u.Plan) {
			top = append(top, g.byID()[u.ID].entry(u.Plan))
		}
	}
	return top
}

// idSeparator stands between the ID of a unit's entry and that which an entry below it has in the unit's own tree.
const idSeparator = ": "

// unitMark begins the ID of a unit's entry, and no address.
const unitMark = "unit "

func (m *member) entryID() string { return unitMark + render.Printable(m.Unit.ID) }

// entry returns the branch of a member, of whose plan the given part counts.
func (m *member) entry(counted *plan.Plan) *Entry {
	e := &Entry{ID: m.entryID(), Label: m.name, Unit: m.Unit}
	if counted == nil {
		e.Certainty = plan.Assumed
		e.Detail = "being planned"
		if m.Unit.NotPlanned != "" {
			e.Detail = render.Printable(join("not planned", m.Unit.NotPlanned))
		}
		return e
	}
	e.Detail = render.Brief(counted)
	if m.Unit.Downstream && !render.HasChanges(counted) && len(m.Unit.Effects) > 0 && counted.Failed() {
		e.Detail = "has errors " + onceApplied([]string{m.Unit.Effects[0].Upstream})
	} else if m.Unit.Downstream {
		e.Detail = join(e.Detail, onceApplied(render.AwaitedBy(counted)))
	}
	e.Certainty = certainty(false, counted.Stale)
	e.Children = (&View{plan: counted}).Tree()
	if i := slices.IndexFunc(e.Children, func(heading *Entry) bool { return heading.Action != Keep }); i >= 0 {
		e.Action = e.Children[i].Action
	} else if render.HasChanges(counted) {
		e.Action = Update
	}
	e.Pending = len(e.Children) == 1 && e.Children[0].Pending && !counted.Failed()
	m.adopt(e.Children, e.ID+idSeparator)
	return e
}

// adopt makes the entries of a member's own tree part of the group's.
func (m *member) adopt(entries []*Entry, prefix string) {
	for _, e := range entries {
		e.ID = prefix + e.ID
		e.Unit = m.Unit
		if m.Unit.Behind && len(e.Children) == 0 && e.Certainty != plan.Stale {
			e.Certainty = plan.Stale
			e.Detail = join("stale", e.Detail)
		}
		m.adopt(e.Children, prefix)
	}
}
