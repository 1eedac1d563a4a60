package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/source"
	"planls/internal/schema"
)

// A row is one line of a clear diff. The medium decides how its operation is marked.
type row struct {
	op    diff.Op
	depth int
	text  string
	// remark follows the text as a comment, or is the whole line.
	remark string
	// withoutOld is set for a value that becomes unknown. It is text without the old value, which is no reason to tell instances apart.
	withoutOld string
}

// A layout turns a tree from diff.Clear into rows.
type layout struct {
	rows []row
	// width bounds each value, and is unbounded for a terminal.
	width int
	// noisy shows noise like any other change.
	noisy bool
}

const (
	unbounded = 1 << 30
	// shortWidth is the width up to which a container that comes or goes whole stays on one line.
	shortWidth = 60
	// contextLines is how many unchanged lines of a text stand on each side of a changed one.
	contextLines = 1
	// contextAttributes is how many unchanged attributes tell apart set elements that have no name.
	contextAttributes = 3
)

func (l *layout) add(op diff.Op, depth int, text, remark string) {
	l.rows = append(l.rows, row{op: op, depth: depth, text: Printable(text), remark: Printable(remark)})
}

func (l *layout) shows(n *diff.Node) bool {
	return n.Changed() || n.Assuming() || l.noisy && n.Op != diff.Keep
}

// shown returns the children of n that get rows. Those that force a replacement come first and bare
// unknowns last, except in a list, whose order means something.
func (l *layout) shown(n *diff.Node) []*diff.Node {
	var all []*diff.Node
	for _, child := range n.Children {
		if (n.Op == diff.Add || n.Op == diff.Remove) && child.Noise == diff.Real || l.shows(child) {
			all = append(all, child)
		}
	}
	if n.Kind == diff.Block || n.Kind == diff.Object {
		rank := func(child *diff.Node) int {
			switch {
			case child.Forcing():
				return 0
			case child.Kind == diff.Unknown:
				return 2
			}
			return 1
		}
		slices.SortStableFunc(all, func(a, b *diff.Node) int { return rank(a) - rank(b) })
	}
	return all
}

func remarks(n *diff.Node) []string {
	var all []string
	if n.Maybe {
		all = append(all, "may force replacement")
	} else if n.Forces {
		all = append(all, "forces replacement")
	}
	if n.Assumed {
		all = append(all, "? assumed")
	}
	if n.Note != "" {
		all = append(all, n.Note)
	}
	return all
}

// A slot is where a value stands: the path that names it, which is empty for an element, and the
// remarks of the containers that the path leads through.
type slot struct {
	path    string
	depth   int
	remarks []string
	// inSet says that no position identifies the value.
	inSet bool
}

func (s slot) assignment() string {
	if s.path == "" {
		return ""
	}
	return s.path + " = "
}

func (s slot) remark() string { return strings.Join(slices.Compact(s.remarks), ", ") }

// members adds the rows inside a container.
func (l *layout) members(n *diff.Node, depth int) {
	for _, child := range l.shown(n) {
		s := slot{depth: depth, inSet: n.Kind == diff.Set}
		switch {
		case n.Kind == diff.Map:
			s.path = strconv.Quote(child.Name)
		case n.Kind == diff.Block || n.Kind == diff.Object:
			s.path = attributeName(child.Name)
		case n.Kind == diff.List && n.Op != diff.Add && n.Op != diff.Remove:
			s.path = position(child)
		}
		l.value(child, s)
	}
}

func position(element *diff.Node) string {
	if element.Op == diff.Remove {
		return fmt.Sprintf("[%d]", element.From)
	}
	return fmt.Sprintf("[%d]", element.To)
}

func (l *layout) value(n *diff.Node, s slot) {
	s.remarks = slices.Concat(s.remarks, remarks(n))
	if n.Noise == diff.NullOrZero && n.Op != diff.Update {
		l.add(diff.Update, s.depth, s.assignment()+Was(n, l.width)+" -> "+Now(n, l.width), s.remark())
		return
	}
	switch n.Kind {
	case diff.Text:
		l.text(n, s, "", "")
	case diff.Encoded:
		l.encoded(n, s)
	case diff.Blocks:
		l.blocks(n, s)
	case diff.Object, diff.Map, diff.List, diff.Set, diff.Block:
		if !l.shortcut(n, s) {
			l.container(n, s, "", "")
		}
	case diff.Retyped:
		if old, now := Was(n, shortWidth+1), Now(n, shortWidth+1); strings.Contains(old+now, "…") {
			l.value(n.Children[0], s)
			l.value(n.Children[1], s)
			return
		}
		fallthrough
	default:
		l.add(n.Op, s.depth, s.assignment()+l.oneLine(n), s.remark())
		if n.Kind == diff.Unknown && n.Op == diff.Update {
			l.rows[len(l.rows)-1].withoutOld = Printable(s.assignment()) + "… -> " + unknownText
		}
	}
}

// excerpt returns enough of a value to recognise it by. A long string keeps its end, since that is
// what tells one ARN or resource ID from another.
func excerpt(n *diff.Node, s side) string {
	if n.Kind == diff.Unknown && s == oldSide {
		n = n.Children[0]
	}
	if n.Kind != diff.Scalar {
		return inline(n, s, shortWidth)
	}
	const head = shortWidth / 3
	text := []rune(s.literal(n))
	if len(text) <= shortWidth {
		return string(text)
	}
	return string(text[:head]) + "…" + string(text[len(text)-(shortWidth-head-1):])
}

func (l *layout) oneLine(n *diff.Node) string {
	switch {
	case n.Op == diff.Remove:
		return Was(n, l.width)
	case n.Op != diff.Update || n.Kind == diff.Hidden:
		return Now(n, l.width)
	case n.Kind == diff.Unknown:
		return excerpt(n, oldSide) + " -> " + unknownText
	case n.Kind == diff.Scalar && n.Old.Type() == cty.String && n.New.Type() == cty.String:
		old, now := aroundDifference(n.Old.AsString(), n.New.AsString(), l.width)
		return shortLiteral(strconv.Quote(old), l.width) + " -> " + shortLiteral(strconv.Quote(now), l.width)
	}
	return Was(n, l.width) + " -> " + Now(n, l.width)
}

// aroundDifference drops the shared start of two long strings, so that cutting them to width does
// not leave two that look the same.
func aroundDifference(old, now string, width int) (string, string) {
	start := source.Between(old, now).Start - width/4
	if max(len(old), len(now)) <= width-len(`""`) || start <= width/4 {
		return old, now
	}
	for !utf8.RuneStart(old[start]) {
		start--
	}
	return "…" + old[start:], "…" + now[start:]
}

// shortcut writes a container with one changed member as a path to that member, and reports
// whether it did.
func (l *layout) shortcut(n *diff.Node, s slot) bool {
	shown := l.shown(n)
	if n.Op != diff.Update || s.path == "" || s.inSet || n.Kind == diff.Set || len(shown) != 1 {
		return false
	}
	if strings.HasSuffix(s.path, "]") && len(l.identity(n, s)) > 0 {
		return false
	}
	switch child := shown[0]; {
	case n.Kind == diff.List:
		s.path += position(child)
	case n.Kind == diff.Map || attributeName(child.Name) != child.Name:
		s.path += "[" + strconv.Quote(child.Name) + "]"
	default:
		s.path += "." + child.Name
	}
	l.value(shown[0], s)
	return true
}

// identity returns the unchanged attributes that say which element n is.
func (l *layout) identity(n *diff.Node, s slot) []*diff.Node {
	if n.Op != diff.Update || n.From < 0 {
		return nil
	}
	var names, others []*diff.Node
	for _, child := range n.Children {
		switch {
		case child.Op != diff.Keep || child.Name == "" || child.Assuming() || isBlank(child):
		case diff.Identifies(child.Name):
			names = append(names, child)
		case child.Kind != diff.Hidden && child.Kind != diff.Blocks:
			others = append(others, child)
		}
	}
	if len(names) > 0 || !s.inSet {
		return names
	}
	return others[:min(len(others), contextAttributes)]
}

func isBlank(n *diff.Node) bool {
	return slices.Contains([]string{"null", `""`, "0", "false", "[]", "{}"}, Now(n, shortWidth))
}

// container writes n between its brackets, and those inside the given call.
func (l *layout) container(n *diff.Node, s slot, call, endCall string) {
	head, open, end := s.assignment(), "{", "}"
	if n.Kind == diff.List || n.Kind == diff.Set {
		open, end = "[", "]"
	}
	if n.Kind == diff.Block {
		head = s.path + " "
	}
	whole := n.Op == diff.Add || n.Op == diff.Remove
	short := (&layout{width: shortWidth}).oneLine(n)
	if whole && !strings.Contains(short, "…") && !n.Forcing() && (n.Kind != diff.Block || len(n.Children) == 0) {
		l.add(n.Op, s.depth, head+call+short+endCall, s.remark())
		return
	}
	if n.Op == diff.Keep && len(l.shown(n)) == 0 {
		l.add(n.Op, s.depth, head+call+Now(n, shortWidth)+endCall, s.remark())
		return
	}
	l.add(n.Op, s.depth, head+call+open, s.remark())
	for _, child := range l.identity(n, s) {
		l.add(diff.Keep, s.depth+1, attributeName(child.Name)+" = "+excerpt(child, newSide), "")
	}
	l.members(n, s.depth+1)
	l.add(closing(n), s.depth, end+endCall, "")
}

// closing returns how the last line of a container is marked.
func closing(n *diff.Node) diff.Op {
	if n.Op == diff.Update {
		return diff.Keep
	}
	return n.Op
}

func (l *layout) blocks(n *diff.Node, s slot) {
	shown := l.shown(n)
	if len(shown) == 0 {
		l.add(n.Op, s.depth, s.path+" {…}", s.remark())
	}
	for _, child := range shown {
		at := s
		at.inSet = n.Nesting == schema.Set && len(n.Children) > 1
		switch {
		case n.Nesting == schema.Map:
			at.path += "[" + strconv.Quote(child.Name) + "]"
		case n.Nesting == schema.List && len(n.Children) > 1 && n.Op != diff.Add && n.Op != diff.Remove:
			at.path += position(child)
		}
		l.value(child, at)
	}
}

// encoded writes what a string holds, inside the calls that would make it.
func (l *layout) encoded(n *diff.Node, s slot) {
	var call, endCall string
	op := n.Op
	for n.Kind == diff.Encoded {
		call, endCall, n = call+encoder(n.Encoding)+"(", endCall+")", n.Children[0]
		s.remarks = slices.Concat(s.remarks, remarks(n))
	}
	switch {
	case n.Op == diff.Keep:
		l.add(op, s.depth, s.assignment()+call+"…"+endCall, s.remark())
	case n.Kind == diff.Text:
		l.text(n, s, call, endCall)
	case n.Kind == diff.Object || n.Kind == diff.List:
		l.container(n, s, call, endCall)
	case n.Kind == diff.Retyped:
		l.add(op, s.depth, s.assignment()+call, s.remark())
		l.value(n, slot{depth: s.depth + 1})
		l.add(diff.Keep, s.depth, endCall, "")
	default:
		l.add(op, s.depth, s.assignment()+call+l.oneLine(n)+endCall, s.remark())
	}
}

func (l *layout) text(n *diff.Node, s slot, call, endCall string) {
	if n.Op == diff.Keep || n.Note == diff.LineEndingsOnly {
		l.add(n.Op, s.depth, s.assignment()+call+Now(n, shortWidth/2)+endCall, s.remark())
		return
	}
	all := n.Children
	if last := all[len(all)-1]; lineText(last) == "" && last.Op == closing(n) {
		all = all[:len(all)-1] // what follows the final newline
	}
	l.add(n.Op, s.depth, s.assignment()+call+"<<EOT", s.remark())
	skipped := 0
	fold := func() {
		if skipped > 0 {
			l.add(diff.Keep, s.depth+1, "", count(skipped, "unchanged line"))
		}
		skipped = 0
	}
	for i, line := range all {
		if !slices.ContainsFunc(all[max(i-contextLines, 0):min(i+contextLines+1, len(all))], (*diff.Node).Changed) {
			skipped++
			continue
		}
		fold()
		text := lineText(line)
		if other := counterpart(all, i); other != nil {
			text, _ = aroundDifference(text, lineText(other), 2*l.width)
		}
		if line.Op == diff.Keep || n.Op != diff.Update || n.Note == diff.LineEndingsToo {
			text = strings.TrimSuffix(text, "\r")
		}
		l.add(line.Op, s.depth+1, shorten(text, 2*l.width), "")
	}
	fold()
	l.add(closing(n), s.depth, "EOT"+endCall, "")
}

// counterpart returns the line that one line replaces or is replaced by, if it is the only one.
func counterpart(lines []*diff.Node, i int) *diff.Node {
	is := func(at int, op diff.Op) bool { return 0 <= at && at < len(lines) && lines[at].Op == op }
	old := i
	if is(i, diff.Add) {
		old--
	}
	if !is(old, diff.Remove) || !is(old+1, diff.Add) || is(old-1, diff.Remove) || is(old+2, diff.Add) {
		return nil
	}
	return lines[2*old+1-i]
}

// noiseRows returns a row that counts what was folded away, if anything was.
func noiseRows(noise diff.NoiseCount) []row {
	var parts []string
	for _, kind := range []struct {
		noise      diff.Noise
		noun, what string
	}{
		{diff.Recomputed, "computed attribute", " known after apply"},
		{diff.NullOrZero, "change", " between null and empty"},
		{diff.Blank, "empty attribute", ""},
		{diff.Echo, "repeat", " of the tags or labels"},
	} {
		if n := noise[kind.noise]; n > 0 {
			parts = append(parts, count(n, kind.noun)+kind.what)
		}
	}
	if parts == nil {
		return nil
	}
	return []row{{remark: "not shown: " + strings.Join(parts, ", ")}}
}

// String returns the row after its marker.
func (r row) String() string {
	text := strings.Repeat("  ", r.depth) + r.text
	switch {
	case r.remark == "":
		return strings.TrimRight(text, " ")
	case r.text == "":
		return text + "# " + r.remark
	}
	return text + " # " + r.remark
}
