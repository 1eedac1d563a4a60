package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/schema"
)

// A note is what one instance has to say on one line of its block. Its place is relative to the
// block, so it stays true when the block moves.
type note struct {
	line, start, end int
	// text is a whole label, but on the header's line it is what follows the verdict.
	text            string
	forces, assumed bool
	// derived says that this is a result of other changes, and worth showing only if they are not.
	derived bool
	// pending says that the base's plan has it too.
	pending bool
}

func (n note) weight() int {
	switch {
	case n.forces && !n.assumed:
		return 3
	case n.forces:
		return 2
	case !n.derived:
		return 1
	default:
		return 0
	}
}

// A matcher walks the diff of one instance and the outline of its block together.
type matcher struct {
	block source.Declaration
	notes []note
}

// A scope is what a node inherits from those around it.
type scope struct {
	at              source.Range // the innermost part that is known to hold the node
	forces, assumed bool
	schema          *schema.Block // of the object whose members are being matched, if it has one
}

func (s scope) inside(n *diff.Node) scope {
	s.forces = s.forces || n.Forces
	s.assumed = s.assumed || n.Assumed || n.Maybe
	return s
}

// member returns the scope of one member's content.
func (s scope) member(name string) scope {
	outer := s.schema
	s.schema = nil
	switch {
	case outer == nil:
	case outer.Blocks[name] != nil:
		s.schema = outer.Blocks[name].Block
	case outer.Attributes[name] != nil && outer.Attributes[name].Nested != nil:
		s.schema = &schema.Block{Attributes: outer.Attributes[name].Nested.Attributes}
	}
	return s
}

// derives reports whether the provider works a member out from others. An optional scalar is more
// likely a deleted argument that has gone back to its default.
func (s scope) derives(member *diff.Node) bool {
	if member.Kind == diff.Unknown {
		return true
	}
	if s.schema == nil {
		return false
	}
	a := s.schema.Attributes[member.Name]
	return a != nil && a.Computed && (!a.Optional || member.Kind != diff.Scalar)
}

func (s scope) on(part source.Part) scope {
	s.at = part.Header
	return s
}

// match returns at most one note for each line.
func match(d source.Declaration, outline []source.Part, change *plan.Change, tree *diff.Node) []note {
	m := &matcher{block: d}
	m.members(scope{at: d.Header, assumed: change.Maybe, schema: change.Schema}, outline, tree)
	if slices.ContainsFunc(m.notes, func(n note) bool { return !n.derived }) {
		m.notes = slices.DeleteFunc(m.notes, func(n note) bool { return n.derived })
	}
	slices.SortStableFunc(m.notes, func(a, b note) int { return cmp.Or(a.line-b.line, b.weight()-a.weight()) })

	var notes []note
	for rest := m.notes; len(rest) > 0; {
		first, count := rest[0], 1
		for count < len(rest) && rest[count].line == first.line {
			count++
		}
		if count > 1 {
			first.text = join(first.text, fmt.Sprintf("%d more", count-1))
		}
		notes = append(notes, first)
		rest = rest[count:]
	}
	// One edit of a provider's defaults does the same to every block, so the values are left to the hover.
	if len(notes) == 1 && notes[0].line == 0 && change.Action == plan.Update && tree.ChangesOnlyDefaults() {
		notes[0].text = "default " + tree.DefaultsName()
	}
	return notes
}

func matters(n *diff.Node) bool { return n.Changed() || n.Forcing() }

// members matches the attributes, items and nested blocks of n with parts, by name.
func (m *matcher) members(s scope, parts []source.Part, n *diff.Node) {
	byName := map[string][]source.Part{}
	for _, part := range parts {
		byName[part.Name] = append(byName[part.Name], part)
	}
	for _, child := range n.Children {
		switch named := byName[child.Name]; {
		case child.Noise == diff.Recomputed && child.Kind == diff.Unknown && len(named) == 1 && named[0].Kind == source.Argument:
			m.part(s, named[0], child) // it is no noise on a line that the user wrote
		case !matters(child):
		case len(named) == 0 || child.Name == "":
			m.add(s, valueChange{name: child.Name, node: child}, s.derives(child))
		case len(named) == 1 && (named[0].Kind == source.Argument || !isCollection(child)):
			m.part(s.member(child.Name), named[0], child)
		case named[0].Kind != source.Argument && isCollection(child):
			m.elements(s.member(child.Name).inside(child), child.Name, named, child)
		default:
			m.add(s, valueChange{name: child.Name, node: child}, false)
		}
	}
}

func isCollection(n *diff.Node) bool {
	return n.Kind == diff.Blocks || n.Kind == diff.List || n.Kind == diff.Set
}

// part places the change of a node that certainly comes from part.
func (m *matcher) part(s scope, part source.Part, n *diff.Node) {
	s = s.on(part)
	inner := n
	if n.Kind == diff.Encoded && n.Note == "" {
		inner = n.Children[0]
	}
	before := len(m.notes)
	isBlock := part.Kind == source.Nested || part.Kind == source.Dynamic
	switch {
	case n.Op != diff.Update || len(part.Parts) == 0 && !isBlock:
	case inner.Kind == diff.Object || inner.Kind == diff.Map || inner.Kind == diff.Block:
		m.members(s.inside(n).inside(inner), part.Parts, inner)
	case isCollection(inner) && !isBlock && part.Parts[0].Kind == source.Element:
		m.elements(s.inside(n).inside(inner), "", part.Parts, inner)
	}
	if len(m.notes) > before {
		return
	}

	name := ""
	if !startsLine(part.Header) {
		name = part.Name
	}
	m.add(s, valueChange{name: name, node: n, spelledOut: isBlock || len(part.Parts) > 0}, false)
}

// elements matches the elements of a collection with the blocks or tuple elements that make them.
func (m *matcher) elements(s scope, name string, parts []source.Part, n *diff.Node) {
	owner := owners(parts, n)
	rest := &diff.Node{Kind: n.Kind, Op: diff.Update}
	for _, child := range n.Children {
		switch i, certain := owner[child]; {
		case !matters(child):
		case certain:
			m.part(s, parts[i], child)
		default:
			rest.Children = append(rest.Children, child)
		}
	}
	if len(rest.Children) == 0 {
		return
	}
	if len(parts) == 1 && parts[0].Kind == source.Dynamic {
		s = s.on(parts[0])
		name = ""
	}
	m.add(s, valueChange{name: name, node: rest}, false)
}

// add notes a change on the innermost part that holds it.
func (m *matcher) add(s scope, what valueChange, derived bool) {
	s = s.inside(what.node)
	first, _ := m.block.Header.File.Line(m.block.Header.Start)
	own, _ := s.at.File.Line(s.at.Start)
	n := note{
		line: own - first, start: s.at.Start - m.block.Whole.Start, end: s.at.End - m.block.Whole.Start,
		forces:  s.forces || what.node.Forcing(),
		assumed: s.assumed || what.node.Assuming(),
	}
	n.derived = derived && !n.forces
	if n.line == 0 {
		n.text = what.afterVerdict(n.forces)
	} else {
		n.text = what.label(n.forces, n.assumed)
	}
	m.notes = append(m.notes, n)
}

func startsLine(r source.Range) bool {
	_, start := r.File.Line(r.Start)
	return strings.TrimSpace(r.File.Text[start:r.Start]) == ""
}
