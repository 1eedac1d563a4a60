package query

import (
	"slices"

	"planls/internal/unit"
)

// Offers lists the commands that apply to the unit in view. Their titles are not escaped.
func (q *Query) Offers() []unit.Offer {
	if s := q.Snapshot(); s != nil {
		return s.Details.Offers()
	}
	return nil
}

// IsOffered reports whether Offers has a command.
func (q *Query) IsOffered(command unit.Command) bool {
	return slices.ContainsFunc(q.Offers(), func(o unit.Offer) bool { return o.Command == command })
}

// OtherBase returns the base to offer where the user cannot be asked for one, as ChooseBase takes it.
func (q *Query) OtherBase() (title, revision string, offered bool) {
	switch base := q.Snapshot().Base; {
	case base.Chosen:
		return "compare with the default branch, not " + base.Name, "", true
	case base.Name != "" && base.Name != "HEAD" || base.Problem != "":
		return "compare with the last commit", "HEAD", true
	}
	return "", "", false
}

// Unplanned counts the other units that lack their state, and that asking again might give it.
func (q *Query) Unplanned() (n int) {
	for _, part := range q.group.Parts[1:] {
		if (part.Unit.NotPlanned != "" && part.Unit.Plan == nil || part.Snapshot.IsAssumed()) && part.Snapshot.State.Failed {
			n++
		}
	}
	return n
}
