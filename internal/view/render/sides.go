package render

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// Sides returns an object before and after its change, for an editor to compare. The texts are laid
// out alike, so they differ only where the object does. A side on which there is no object is empty.
func Sides(c *plan.Change, secrets *secret.Set) (before, after string) {
	keyword := "resource"
	if mode := c.Addr.Resource.Mode; mode != addr.Managed && mode != addr.Pulumi {
		keyword = mode.String()
	}
	head := fmt.Sprintf("%s %q %q ", keyword, c.Addr.Resource.Type, c.Addr.Resource.Name)
	before, after = sides(diff.Clear(c, secrets), head)
	if leavesState(c) {
		after = ""
	}
	return before, after
}

// OutputSides is Sides for an output.
func OutputSides(o *plan.Output, secrets *secret.Set) (before, after string) {
	return sides(diff.ClearOutput(o, secrets), attributeName(o.Name)+" = ")
}

func sides(root *diff.Node, head string) (before, after string) {
	old, now := sideWriter{side: oldSide}, sideWriter{side: newSide}
	old.value(root, 0, head, "", nil)
	now.value(root, 0, head, "", nil)
	return old.String(), now.String()
}

// A sideWriter writes one side of a tree from diff.Clear in full.
type sideWriter struct {
	strings.Builder
	side
}

func (w *sideWriter) line(depth int, text string, notes []string) {
	w.WriteString(strings.Repeat("  ", depth) + Printable(text))
	if len(notes) > 0 {
		w.WriteString(" # " + strings.Join(notes, ", "))
	}
	w.WriteString("\n")
}

// value writes n between head and tail. Notes are those of the wrappers around it.
func (w *sideWriter) value(n *diff.Node, depth int, head, tail string, notes []string) {
	if !w.has(n) {
		return
	}
	if w.side == newSide || n.Op == diff.Remove {
		notes = append(notes, remarks(n)...)
	}
	switch {
	case n.Kind == diff.Hidden && n.Op == diff.Update && n.Inner != diff.Keep && w.side == newSide:
		w.line(depth, head+sensitiveText+tail, append(notes, "changes")) // or the sides would look equal
	case n.Kind == diff.Unknown && w.side == oldSide && n.Op != diff.Remove:
		w.value(n.Children[0], depth, head, tail, notes)
	case n.Kind == diff.Retyped:
		w.value(n.Children[0], depth, head, tail, notes)
		w.value(n.Children[1], depth, head, tail, notes)
	case n.Kind == diff.Encoded:
		w.value(n.Children[0], depth, head+encoder(n.Encoding)+"(", ")"+tail, notes)
	case n.Kind == diff.Text:
		w.line(depth, head+"<<-EOT", notes)
		for _, line := range n.Children {
			if w.has(line) {
				w.line(depth+1, w.leaf(line).AsString(), nil)
			}
		}
		w.line(depth, "EOT"+tail, nil)
	case n.Kind == diff.List || n.Kind == diff.Set:
		w.container(n, depth, head+"[", "]"+tail, notes)
	case n.Kind == diff.Block || n.Kind == diff.Object || n.Kind == diff.Map:
		w.container(n, depth, head+"{", "}"+tail, notes)
	default:
		w.line(depth, head+inline(n, w.side, unbounded)+tail, notes)
	}
}

func (w *sideWriter) container(n *diff.Node, depth int, open, end string, notes []string) {
	if len(n.Children) == 0 {
		w.line(depth, open+end, notes)
		return
	}
	var values, blocks []*diff.Node
	width := 0 // of the names on both sides, so that a new name moves no other line
	for _, child := range n.Children {
		switch {
		case child.Noise == diff.NullOrZero:
		case child.Kind == diff.Blocks:
			blocks = append(blocks, child)
		default:
			values, width = append(values, child), max(width, utf8.RuneCountInString(attributeName(child.Name)))
		}
	}
	w.line(depth, open, notes)
	for _, child := range values {
		if n.Kind == diff.List || n.Kind == diff.Set {
			w.value(child, depth+1, "", ",", nil)
		} else {
			w.value(child, depth+1, fmt.Sprintf("%-*s = ", width, attributeName(child.Name)), "", nil)
		}
	}
	for _, group := range blocks {
		for _, block := range group.Children {
			head := attributeName(group.Name) + " "
			if block.Name != "" {
				head += addr.Quote(block.Name) + " "
			}
			var inherited []string
			if w.side == newSide || group.Op == diff.Remove {
				inherited = remarks(group)
			}
			w.value(block, depth+1, head, "", inherited)
		}
	}
	w.line(depth, end, nil)
}
