package query

import (
	"fmt"

	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// Tree returns the changes by unit, if there are several, then by action and by module.
func (q *Query) Tree() []*hint.Entry {
	if q.first().Plan == nil && q.isAlone() {
		return nil
	}
	return q.hints().Tree()
}

// partOf returns the unit that an entry of the tree belongs to.
func (q *Query) partOf(e *hint.Entry) project.Part {
	for _, part := range q.group.Parts {
		if e.Unit != nil && part.Unit.ID == e.Unit.ID {
			return part
		}
	}
	return q.group.Parts[0]
}

// A Comparison is one object before and after its change.
type Comparison struct {
	Before, After string
	// Hover is Markdown.
	Hover string
}

// Change returns the change at a leaf of Tree, or nil if that no longer changes.
func (q *Query) Change(id string) *Comparison {
	for _, e := range hint.Leaves(q.Tree()) {
		if e.ID != id || e.Change == nil && e.Output == nil {
			continue
		}
		part, c := q.partOf(e), &Comparison{}
		if p := part.Unit.Plan; e.Change != nil {
			c.Before, c.After = render.Sides(e.Change, p.Secrets)
			c.Hover = render.Hover(p, []*plan.Change{e.Change})
		} else {
			c.Before, c.After = render.OutputSides(e.Output, p.Secrets)
			c.Hover = render.OutputHover(p, e.Output)
		}
		const doubt = "# Not certain: %s\n%s"
		switch {
		case part.Unit.Behind:
			c.After = fmt.Sprintf(doubt, "a newer plan is under way", c.After)
		case part.Snapshot.IsOutdated():
			c.After = fmt.Sprintf(doubt, "the state could not be read again", c.After)
		case e.Certainty != plan.Planned:
			c.After = fmt.Sprintf(doubt, e.Detail, c.After)
		}
		return c
	}
	return nil
}
