package hint

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// A Member is one unit of a Group.
type Member struct {
	Unit *plan.Unit
	// View is that of Unit.Plan, and nil where that is.
	View *View
	// Path is the name that the file in question has in this unit's plan. It is empty if the unit
	// does not read the file.
	Path string
}

// A Group answers questions about several units at once, as a View does about one. Offsets are those
// of File. It keeps nothing that its members' views do not, so it is cheap to make one for each
// question. It is safe for concurrent use.
type Group struct {
	members []*member
	// byID is made on first use.
	byID func() map[string]*member
	// readers are the members that read the file, and holder is the first whose plan has its text.
	readers []*member
	holder  *member
	version *version
	// effects is by the output that has them. It is made on first use.
	effects func() map[outputID][]effect
}

type member struct {
	Member
	name string // printable
	// file is this member's version of the file in question, and remap leads from that to the group's.
	file  *source.File
	remap *remap
}

// planned reports whether totals count the member.
func (m *member) planned() bool { return m.View != nil && m.Unit.NotPlanned == "" }

// NewGroup returns the group of some units, the first of which is the one in view.
func NewGroup(members []Member) *Group {
	g := &Group{members: make([]*member, len(members)), readers: make([]*member, 0, len(members))}
	g.byID, g.effects = sync.OnceValue(g.indexIDs), sync.OnceValue(g.indexEffects)
	for i, given := range members {
		m := &member{Member: given, name: render.Printable(given.Unit.Name)}
		g.members[i] = m
		if m.Path == "" {
			continue
		}
		if m.View != nil && m.View.plan.Source != nil {
			m.file = m.View.plan.Source.File(m.Path)
		}
		g.readers = append(g.readers, m)
		if m.file == nil {
			continue
		}
		own := &version{file: m.file, source: m.View.plan.Source}
		if g.holder == nil {
			g.holder = m
			g.version = own
		}
		m.remap = remapBetween(own, g.version)
	}
	return g
}

func (g *Group) indexIDs() map[string]*member {
	byID := make(map[string]*member, len(g.members))
	for _, m := range g.members {
		byID[m.Unit.ID] = m
	}
	return byID
}

// File returns the file in question as the first member that has it read it, or nil if none has.
func (g *Group) File() *source.File {
	if g.holder == nil {
		return nil
	}
	return g.holder.file
}

// alone returns the member whose view gives every answer, or nil. A saved plan stands alone, since
// the user has asked for it in place of what planls plans.
func (g *Group) alone() *member {
	if len(g.members) == 0 || g.members[0].View == nil || len(g.members) > 1 && g.members[0].View.plan.Overlay == nil {
		return nil
	}
	return g.members[0]
}

// shared reports whether what is said of the file has to name its units.
func (g *Group) shared() bool { return len(g.readers) != 1 || g.readers[0] != g.members[0] }

// counted returns the units that a total covers, as render.Counted does.
func (g *Group) counted() []*plan.Unit {
	units := make([]*plan.Unit, len(g.members))
	for i, m := range g.members {
		units[i] = m.Unit
	}
	return render.Counted(units)
}

// maxWhere is the length up to which a hint names its units instead of counting them.
const maxWhere = 24

// where says in a few characters which of so many units some members are: "in prod", "in 4 of 12 units".
func where(members []*member, total int) string {
	if len(members) <= maxNamed {
		names := strings.Join(namesOf(members), ", ")
		if len(members) == 1 || length(names) <= maxWhere {
			return "in " + names
		}
	}
	if len(members) >= total {
		return fmt.Sprintf("in %d units", len(members))
	}
	return fmt.Sprintf("in %d of %d units", len(members), total)
}

func namesOf(members []*member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.name
	}
	return names
}

// maxUnits is how many units a hover or a finding names before it counts the rest.
const maxUnits = 8

// nameList names some members in a sentence.
func nameList(members []*member) string {
	return list(namesOf(members[:min(len(members), maxUnits)]), len(members))
}

func anyBehind(members []*member) bool {
	return slices.ContainsFunc(members, func(m *member) bool { return m.Unit.Behind && m.View != nil })
}

// lacking says how many of some members have no plan: "2 not planned · 1 being planned".
func lacking(members []*member) string {
	var notPlanned, pending int
	for _, m := range members {
		if m.Unit.NotPlanned != "" {
			notPlanned++
		} else if m.View == nil {
			pending++
		}
	}
	return join(more(notPlanned, "%d not planned"), more(pending, "%d being planned"))
}

// A bucket is the members of which the same text is true.
type bucket struct {
	text    string
	members []*member
}

// buckets are in order of first occurrence.
type buckets []*bucket

func (all *buckets) add(text string, m *member) {
	if text == "" {
		return
	}
	i := slices.IndexFunc(*all, func(b *bucket) bool { return b.text == text })
	if i < 0 {
		i = len(*all)
		*all = append(*all, &bucket{text: text})
	}
	(*all)[i].members = appendMember((*all)[i].members, m)
}

// appendMember adds a member unless it is the last already, which suffices where they come in order.
func appendMember(members []*member, m *member) []*member {
	if len(members) > 0 && members[len(members)-1] == m {
		return members
	}
	return append(members, m)
}
