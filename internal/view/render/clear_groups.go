package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// A group is the instances of one block that change in the same way, ready for any medium. Those that only
// get other default tags may be of many blocks.
type group struct {
	changes []*plan.Change
	verdict string
	// names are masked addresses.
	names []string
	// units has the name of each member's unit, if the plan has units. Those of one unit are adjacent.
	units []string
	// notes are phrases that qualify the verdict, and warning one that must not be missed.
	notes   []string
	warning string
	rows    []row
	// noise is the sum over the members.
	noise diff.NoiseCount
}

// severity orders changes by how much harm overlooking one can do.
func severity(c *plan.Change) int {
	order := [...]int{
		plan.Delete: 0, plan.DeleteThenCreate: 1, plan.CreateThenDelete: 1, plan.ForgetThenCreate: 2, plan.CreateThenForget: 2,
		plan.Forget: 2, plan.Update: 3, plan.Create: 4, plan.Read: 5, plan.NoOp: 6,
	}[c.Action]
	if losesData(c) {
		return order - 2
	}
	return order
}

func losesData(c *plan.Change) bool { return c.Action.Destroys() && HoldsData(c.Addr.Resource.Type) }

// worthShowing returns the changes that the clear views list, the most harmful first.
func worthShowing(changes []*plan.Change) []*plan.Change {
	all := slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return !listed(c) && !c.Maybe })
	slices.SortStableFunc(all, func(a, b *plan.Change) int { return cmp.Compare(severity(a), severity(b)) })
	return all
}

// A style is how a view words and bounds its groups.
type style struct {
	width   int
	verdict func(*plan.Change) string
	// past says that the changes have happened already, so there is nothing to warn of.
	past bool
	// altered says that a change which alters a pending one shows only what it alters.
	altered bool
}

func planStyle(width int) style   { return style{width: width, verdict: Verdict} }
func reviewStyle(width int) style { return style{width: width, verdict: Verdict, altered: true} }
func stateStyle(width int) style  { return style{width: width, verdict: pastVerdict, past: true} }

// groupChanges lays each change out, and gathers those of one block that read the same.
func groupChanges(changes []*plan.Change, secrets *secret.Set, s style) []*group {
	return groupUnitChanges(withSecrets(changes, secrets), s)
}

func withSecrets(changes []*plan.Change, secrets *secret.Set) []unitChange {
	all := make([]unitChange, len(changes))
	for i, c := range changes {
		all[i] = unitChange{Change: c, secrets: secrets}
	}
	return all
}

// A unitChange is a change with the secrets of its plan and, in a plan of several units, its unit's name.
type unitChange struct {
	*plan.Change
	secrets *secret.Set
	unit    string
}

func groupUnitChanges(changes []unitChange, s style) []*group {
	return groupAlike(changes, func(one unitChange) *laidChange { return layOut(one, s, len(changes) > 1) })
}

func groupAlike(changes []unitChange, lay func(unitChange) *laidChange) []*group {
	var groups []*group
	seen := map[likeness]*group{}
	for _, one := range changes {
		laid := lay(one)
		g := seen[laid.likeness]
		if g == nil {
			g = laid.newGroup()
			seen[laid.likeness] = g
			groups = append(groups, g)
		} else {
			g.notes = slices.Clone(laid.sharedNotes)
			g.keepCommonRows(laid.rows, leavesState(one.Change))
		}
		g.changes = append(g.changes, one.Change)
		g.names = append(g.names, laid.name)
		g.noise = g.noise.Plus(laid.noise)
		if one.unit != "" {
			g.units = append(g.units, one.unit)
		}
	}
	for _, g := range groups {
		g.rows = append(g.rows, noiseRows(g.noise)...)
	}
	return groups
}

// A likeness is all that the members of a group have in common.
type likeness struct {
	block         addr.Block
	reason        plan.Reason
	heading, rows string
}

func likenessOf(c *plan.Change, heading string, rows []row) likeness {
	var text strings.Builder
	for _, r := range rows {
		if !leavesState(c) {
			r.text = cmp.Or(r.withoutOld, r.text)
			text.WriteString(marker(r.op) + r.String() + "\n")
		}
	}
	return likeness{c.Addr.Block(), c.Reason, heading, text.String()}
}

// keepCommonRows drops from the group's rows what is not true of a new member, which has the given ones.
func (g *group) keepCommonRows(rows []row, leaving bool) {
	if leaving {
		g.rows = nil // they told the first object from the others
	}
	for i, r := range g.rows {
		if r.withoutOld != "" && i < len(rows) && r.text != rows[i].text {
			g.rows[i].text = r.withoutOld
		}
	}
}

// leavesState reports whether the object goes from state, so that all there is to show is which it is.
func leavesState(c *plan.Change) bool { return c.Action == plan.Delete || c.Action == plan.Forget }

// rowsOf returns the rows of a change's tree, and counts the noise that they leave out.
func rowsOf(c *plan.Change, root *diff.Node, width int) ([]row, diff.NoiseCount) {
	l := layout{width: width, noisy: root.Noise == diff.NullOrZero}
	if leavesState(c) {
		l.names(root)
		return l.rows, diff.NoiseCount{}
	}
	if root.Kind == diff.Hidden {
		l.value(root, slot{})
	}
	l.members(root, 0)
	if c.Action == plan.Update && c.Certainty == plan.Planned && root.Op == diff.Keep && c.Report == nil {
		l.add(diff.Keep, 0, "", "no value differs; only a type or a sensitivity does")
	}
	if l.noisy {
		l.add(diff.Keep, 0, "", "noise: the provider does not tell null from empty")
		return l.rows, diff.NoiseCount{}
	}
	return l.rows, root.CountNoise()
}

// names adds the rows that say which object root is, each value once.
func (l *layout) names(root *diff.Node) {
	seen := map[string]bool{"null": true, `""`: true}
	for _, name := range []struct {
		path string
		node *diff.Node
	}{{"id", root.Child("id")}, {"name", root.Child("name")}, {`tags["Name"]`, root.Child("tags").Child("Name")}} {
		if value := Was(name.node, l.width); !seen[value] {
			seen[value] = true
			l.add(root.Op, 0, name.path+" = "+value, "")
		}
	}
}

// isOneAddress reports whether the group is one instance, or the same one in each of its units.
func (g *group) isOneAddress() bool {
	return len(g.names) == 1 || len(g.unitNames()) == len(g.names) && len(slices.Compact(slices.Clone(g.names))) == 1
}

// unitNames lists the units that have a member, if the plan has units.
func (g *group) unitNames() []string { return slices.Compact(slices.Clone(g.units)) }

// title returns the group's address, or its block and size.
func (g *group) title() string {
	if g.isOneAddress() {
		return g.names[0]
	}
	if block := g.block(); block != "" {
		return fmt.Sprintf("%s ×%d", block, len(g.names))
	}
	return count(len(g.names), "resource")
}

// block returns the name of the block that all the members are of, or "" if they are of several.
func (g *group) block() string {
	first := g.changes[0].Addr.Block()
	if slices.ContainsFunc(g.changes, func(c *plan.Change) bool { return c.Addr.Block() != first }) {
		return ""
	}
	return first.String()
}

// instances lists up to limit members of a group of several, by key alone where that is enough.
func (g *group) instances(limit int) string {
	if g.isOneAddress() {
		return ""
	}
	block := g.block()
	short := make([]string, len(g.names))
	for i, name := range g.names {
		short[i] = cmp.Or(strings.TrimSpace(strings.TrimPrefix(name, block)), name)
	}
	units := g.unitNames()
	if len(units) < 2 {
		return some(short, limit)
	}
	keys := map[string][]string{}
	for i, unit := range g.units {
		keys[unit] = append(keys[unit], short[i])
	}
	if !slices.ContainsFunc(units, func(unit string) bool { return !slices.Equal(keys[unit], keys[units[0]]) }) {
		return some(keys[units[0]], limit) + " in each"
	}
	var lists []string
	for _, unit := range units[:min(len(units), limit)] {
		lists = append(lists, unit+": "+some(keys[unit], limit))
	}
	if len(units) > limit {
		lists = append(lists, "…")
	}
	return strings.Join(lists, " · ")
}
