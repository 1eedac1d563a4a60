package render

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
)

// Was returns the old value of a node from diff.Clear, on one line of at most width characters.
func Was(n *diff.Node, width int) string { return inline(n, oldSide, width) }

// Now is Was for the new value.
func Now(n *diff.Node, width int) string { return inline(n, newSide, width) }

// A side is the old or the new half of a tree, named by the operation that it lacks.
type side diff.Op

const (
	oldSide = side(diff.Add)
	newSide = side(diff.Remove)
)

func (s side) has(n *diff.Node) bool { return n != nil && n.Op != diff.Op(s) }

func (s side) leaf(n *diff.Node) cty.Value {
	if s == oldSide {
		return n.Old
	}
	return n.New
}

// literal returns one side of a Scalar or a Line as it would be written.
func (s side) literal(n *diff.Node) string {
	digits := n.NewDigits
	if s == oldSide {
		digits = n.OldDigits
	}
	if digits != "" {
		return digits
	}
	return primitive(s.leaf(n))
}

func inline(n *diff.Node, s side, width int) string {
	if !s.has(n) {
		return "null"
	}
	switch n.Kind {
	case diff.Scalar, diff.Line:
		return shortLiteral(s.literal(n), width)
	case diff.Text:
		var all []string
		for _, line := range n.Children {
			if s.has(line) && len(all) <= width {
				all = append(all, s.leaf(line).AsString())
			}
		}
		return shortLiteral(primitive(cty.StringVal(strings.Join(all, "\n"))), width)
	case diff.Encoded:
		call := encoder(n.Encoding) + "("
		return shorten(call+inline(n.Children[0], s, width-len(call)-1)+")", width)
	case diff.Hidden:
		return sensitiveText
	case diff.WriteOnly:
		return writeOnlyText
	case diff.Unknown:
		if s == newSide || n.Op == diff.Remove {
			return unknownText
		}
		return inline(n.Children[0], s, width)
	case diff.Retyped:
		if s == newSide {
			return inline(n.Children[1], s, width)
		}
		return inline(n.Children[0], s, width)
	default:
		return inlineContainer(n, s, width)
	}
}

// shortLiteral keeps the closing quote of a string that it cuts.
func shortLiteral(literal string, width int) string {
	if short := shorten(literal, width); short == literal || !strings.HasPrefix(literal, `"`) {
		return short
	}
	return shorten(literal, max(width-1, 2)) + `"`
}

func encoder(e diff.Encoding) string {
	return [...]string{diff.JSON: "jsonencode", diff.YAML: "yamlencode", diff.Base64: "base64encode", diff.Base64Gzip: "base64gzip"}[e]
}

func inlineContainer(n *diff.Node, s side, width int) string {
	open, end, keyed := "[", "]", n.Kind == diff.Object || n.Kind == diff.Map || n.Kind == diff.Block
	if keyed {
		open, end = "{", "}"
	}
	const ellipsis, least = ", …", 4
	var items []string
	room := width - len(open+end)
	for i, child := range n.Children {
		if !s.has(child) || n.Op != diff.Update && child.Noise != diff.Real {
			continue
		}
		label, reserved := "", 0
		if keyed {
			label = attributeName(child.Name) + " = "
		}
		if i < len(n.Children)-1 {
			reserved = len([]rune(ellipsis))
		}
		item := label + inline(child, s, max(room-reserved-len(label), least))
		if room -= len([]rune(item)); room < reserved {
			items = append(items, "…")
			break
		}
		items, room = append(items, item), room-len(", ")
	}
	return open + strings.Join(items, ", ") + end
}
