package render

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/dialect"
	"planls/internal/schema"
)

// A cliWriter prints trees in the layout of a real CLI, down to its escape sequences.
type cliWriter struct {
	strings.Builder
	palette
	dialect dialect.Dialect
}

// A view is where and how a value is printed. It is handed down the tree by value.
type view struct {
	depth int
	// whole prints what is unchanged instead of counting it.
	whole bool
	// bare leaves "-> null" off a removal, because the context has said it.
	bare bool
	// inherited marks the value as forcing a replacement on its parent's behalf.
	inherited bool
	// flush leaves out the column of markers.
	flush bool
}

// inside returns the view for a container's children.
func (v view) inside(bare bool) view {
	return view{depth: v.depth + 1, whole: v.whole, bare: bare, flush: v.flush}
}

func (w *cliWriter) put(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

// tinted is paint with the CLIs' second reset.
func (w *cliWriter) tinted(color, text string) string { return w.paint(color, text) + w.reset }

func (w *cliWriter) arrow() string { return " " + w.tinted(w.yellow, "->") + " " }

// lead returns the indentation and marker of a line.
func (w *cliWriter) lead(op diff.Op, v view) string {
	indent := strings.Repeat("    ", v.depth)
	switch {
	case v.flush:
		return indent
	case op == diff.Keep:
		return indent + "    "
	}
	color := [...]string{diff.Add: w.green, diff.Remove: w.red, diff.Update: w.yellow}[op]
	return indent + "  " + w.tinted(color, marker(op)) + " "
}

func marker(op diff.Op) string {
	return [...]string{diff.Keep: " ", diff.Add: "+", diff.Remove: "-", diff.Update: "~"}[op]
}

func (w *cliWriter) forces(n *diff.Node, v view) string {
	if n.Forces || v.inherited {
		return " " + w.tinted(w.red, "# forces replacement")
	}
	return ""
}

func (w *cliWriter) toNull(n *diff.Node, v view) string {
	if n.Op == diff.Remove && !v.bare {
		return " " + w.tinted(w.grey, "-> null")
	}
	return ""
}

func (w *cliWriter) skipped(n int, noun string, v view) {
	if n > 0 {
		w.put(w.lead(diff.Keep, v), w.tinted(w.grey, "# ("+count(n, "unchanged "+noun)+" hidden)"), "\n")
	}
}

// value prints n from the current column, without a final newline.
func (w *cliWriter) value(n *diff.Node, v view) {
	switch n.Kind {
	case diff.Scalar, diff.Line:
		w.scalar(n, v)
	case diff.Text:
		w.heredoc(n, v)
	case diff.Encoded:
		w.jsonencode(n, v)
	case diff.Hidden:
		w.put(sensitiveText, w.toNull(n, v), w.forces(n, v))
	case diff.WriteOnly:
		text := writeOnlyText
		if n.IsSensitive {
			text = "(sensitive, write-only attribute)"
		}
		w.put(text, w.toNull(n, v), w.forces(n, v))
	case diff.Unknown:
		if len(n.Children) > 0 {
			old := v
			old.bare, old.inherited = true, v.inherited && w.dialect.IsTofu()
			w.value(n.Children[0], old)
			w.put(" -> ")
		}
		w.put(unknownText, w.forces(n, v))
	case diff.Retyped:
		v.bare = true
		for i, side := range n.Children {
			if i > 0 {
				w.put(w.arrow())
			}
			w.value(side, v)
		}
	case diff.Block, diff.Blocks:
		w.block(n, v)
	case diff.Object, diff.Map, diff.List, diff.Set:
		w.container(n, v)
	}
}

const writeOnlyText = "(write-only attribute)"

func (w *cliWriter) scalar(n *diff.Node, v view) {
	literal := func(s side) string {
		if s.leaf(n).IsNull() {
			return w.tinted(w.grey, "null")
		}
		return s.literal(n)
	}
	switch n.Op {
	case diff.Update:
		w.put(literal(oldSide), w.arrow(), literal(newSide))
	case diff.Remove:
		v.bare = v.bare || n.Old.IsNull()
		w.put(literal(oldSide), w.toNull(n, v))
	case diff.Keep, diff.Add:
		w.put(literal(newSide))
	}
	w.put(w.forces(n, v))
}

func primitive(v cty.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case v.Type() == cty.String:
		return strconv.Quote(v.AsString())
	case v.Type() == cty.Number:
		return v.AsBigFloat().Text('f', -1)
	default:
		return strconv.FormatBool(v.True())
	}
}

func lineText(line *diff.Node) string {
	if line.Op == diff.Remove {
		return line.Old.AsString()
	}
	return line.New.AsString()
}

func (w *cliWriter) heredoc(n *diff.Node, v view) {
	w.put("<<-EOT", w.forces(n, v), "\n")
	for _, line := range n.Children {
		op := diff.Keep
		if n.Op == diff.Update {
			op = line.Op
		}
		w.put(w.lead(op, v.inside(false)), lineText(line), "\n")
	}
	w.put(w.lead(diff.Keep, v), "EOT", w.toNull(n, v))
}

func (w *cliWriter) jsonencode(n *diff.Node, v view) {
	doc, inner := n.Children[0], v.inside(true)
	op, remark := doc.Op, ""
	switch {
	case n.Op == diff.Update && doc.Op == diff.Keep:
		inner.whole, remark = true, " # whitespace changes"
		if n.Forces {
			remark += " force replacement"
		}
	case n.Op != diff.Update:
		op = diff.Keep
	}
	sub := cliWriter{palette: w.palette, dialect: w.dialect}
	sub.value(doc, inner)
	mark := w.forces(n, v)
	if remark != "" && n.Forces {
		mark = ""
	}
	if !strings.Contains(sub.String(), "\n") {
		w.put("jsonencode(", sub.String(), ")", remark, mark)
		return
	}
	w.put("jsonencode(", remark, "\n", w.lead(op, inner), sub.String(), mark, "\n", w.lead(diff.Keep, v), ")", w.toNull(n, v))
}

func (w *cliWriter) container(n *diff.Node, v view) {
	open, end := "[", "]"
	if n.Kind == diff.Object || n.Kind == diff.Map {
		open, end = "{", "}"
	}
	if len(n.Children) == 0 {
		w.put(open, end, w.toNull(n, v), w.forces(n, v))
		return
	}
	inner, mark := v.inside(true), w.forces(n, v)
	if n.Nested && (n.Kind == diff.Set || n.Kind == diff.Map) {
		inner.inherited, mark = mark != "", ""
	}
	w.put(open, mark, "\n")
	switch {
	case n.Kind == diff.Object:
		inner.bare = !n.Nested
		w.entries(n.Children, inner, attributeStyle)
	case n.Kind == diff.Map:
		inner.bare = n.Nested || n.Op == diff.Remove
		style := entryStyle{noun: "element", key: strconv.Quote, aligned: true}
		if n.Nested {
			style.aligned, style.end = false, ","
		}
		w.entries(n.Children, inner, style)
	case n.Kind == diff.List && !n.Nested:
		w.elementsInContext(n.Children, inner)
	default:
		w.elements(n.Children, inner)
	}
	w.put(w.lead(diff.Keep, v), end, w.toNull(n, v))
}

func attributeName(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return name
	}
	return strconv.Quote(name)
}

// An entryStyle is how the "key = value" lines of one kind of container look.
type entryStyle struct {
	noun    string
	key     func(string) string
	aligned bool
	// identified prints the attributes that identify an object even if they are unchanged.
	identified bool
	end        string
}

var attributeStyle = entryStyle{noun: "attribute", key: attributeName, aligned: true, identified: true}

func identifies(name string) bool { return name == "id" || name == "name" || name == "tags" }

func (w *cliWriter) entries(children []*diff.Node, v view, style entryStyle) {
	width, hidden := 0, 0
	if style.aligned {
		for _, child := range children {
			width = max(width, len(style.key(child.Name)))
		}
	}
	for _, child := range children {
		childView := v
		childView.whole = v.whole || style.identified && identifies(child.Name)
		if child.Op == diff.Keep && !childView.whole {
			hidden++
			continue
		}
		w.warn(child, "attribute value", v)
		fmt.Fprintf(w, "%s%-*s = ", w.lead(child.Op, v), width, style.key(child.Name))
		w.value(child, childView)
		if child.Kind != diff.Hidden {
			w.put(style.end)
		}
		w.put("\n")
	}
	w.skipped(hidden, style.noun, v)
}

func (w *cliWriter) element(n *diff.Node, v view) {
	w.warn(n, "attribute value", v)
	w.put(w.lead(n.Op, v))
	w.value(n, v)
	w.put(",\n")
}

// elements prints the changed elements, then counts the rest.
func (w *cliWriter) elements(children []*diff.Node, v view) {
	hidden := 0
	for _, child := range children {
		if child.Op == diff.Keep && !v.whole {
			hidden++
		} else {
			w.element(child, v)
		}
	}
	w.skipped(hidden, "element", v)
}

// elementsInContext also prints the neighbours of each changed element, and counts the rest in place.
func (w *cliWriter) elementsInContext(children []*diff.Node, v view) {
	changed := func(i int) bool { return i >= 0 && i < len(children) && children[i].Op != diff.Keep }
	hidden := 0
	for i, child := range children {
		if !v.whole && !changed(i-1) && !changed(i) && !changed(i+1) {
			hidden++
			continue
		}
		w.skipped(hidden, "element", v)
		hidden = 0
		childView := v
		childView.whole = v.whole || !changed(i)
		w.element(child, childView)
	}
	w.skipped(hidden, "element", v)
}

// warn says so when a value that stays gains or loses its sensitivity.
func (w *cliWriter) warn(n *diff.Node, what string, v view) {
	if n.Kind != diff.Hidden || n.WasSensitive == n.IsSensitive || n.Inner == diff.Add || n.Inner == diff.Remove {
		return
	}
	first, second := "will be marked as sensitive and will not", "display in UI output after applying this change."
	if n.WasSensitive {
		first, second = "will no longer be marked as sensitive", "after applying this change."
	}
	indent := strings.Repeat("    ", v.depth) + "  # "
	w.put(indent, w.paint(w.yellow, "Warning"), ": this ", what, " ", first, "\n", indent, second, w.reset)
	if n.Inner == diff.Keep && what != "block" {
		w.put(" The value is unchanged.")
	}
	w.put("\n")
}

func (w *cliWriter) block(n *diff.Node, v view) {
	if len(n.Children) == 0 {
		w.put("{}", w.forces(n, v))
		return
	}
	split := len(n.Children)
	for split > 0 && n.Children[split-1].Kind == diff.Blocks {
		split--
	}
	attributes, groups, inner := n.Children[:split], n.Children[split:], v.inside(v.bare && v.flush)
	w.put("{", w.forces(n, v), "\n")
	w.entries(attributes, inner, attributeStyle)
	hidden := 0
	for _, group := range groups {
		gap := len(attributes) > 0
		for _, child := range group.Children {
			if child.Op == diff.Keep && !v.whole {
				hidden++
				continue
			}
			if gap {
				w.put("\n")
				gap = false
			}
			w.nestedBlock(group, child, inner)
		}
	}
	if hidden > 0 {
		w.put("\n")
		w.skipped(hidden, "block", inner)
	}
	w.put(w.lead(diff.Keep, v), "}")
}

func (w *cliWriter) nestedBlock(group, n *diff.Node, v view) {
	v.inherited = group.Forces
	w.warn(n, "block", v)
	w.put(w.lead(n.Op, v), attributeName(group.Name), " ")
	if group.Nesting == schema.Map && (n.From >= 0 || n.Name != "" || n.Kind != diff.Unknown) {
		w.put(strconv.Quote(n.Name), " ")
	}
	if n.Kind == diff.Hidden {
		comment := w.lead(diff.Keep, v) + "  # "
		w.put("{", w.forces(n, v), "\n", comment, "At least one attribute in this block is (or was) sensitive,\n",
			comment, "so its contents will not be displayed.\n", w.lead(diff.Keep, v), "}")
	} else {
		w.value(n, v)
	}
	w.put("\n")
}
