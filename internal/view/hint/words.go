package hint

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/view/render"
)

const (
	// targetLength is the length that values are shortened to fit. VS Code cuts a hint off there.
	targetLength = 43
	// maxLength is the length at which a label is cut off, whatever it holds.
	maxLength = 64
	// minValue is the least room that a value gets, however long the name before it.
	minValue = 12
	// slack is how far a value may overrun its room, where cutting it would save next to nothing.
	slack = 4

	unknown = "known after apply"
)

// A valueChange is a change that is to be put into words.
type valueChange struct {
	name string // empty if the line says what changes
	node *diff.Node
	// spelledOut says that the new value is spelled out in the lines that follow.
	spelledOut bool
}

// label returns the text of an attribute's hint.
func (s valueChange) label(forces, doubt bool) string {
	n := s.node
	switch {
	case doubt && n.Assumed && n.Kind == diff.Unknown && forces:
		return join(forcing(doubt), s.name)
	case doubt && n.Assumed && n.Kind == diff.Unknown:
		return join("? may change", s.name)
	case !forces:
		return withDoubt(s.describe(targetLength), doubt)
	}
	verdict := forcing(doubt)
	room := targetLength - length(verdict+" · ")
	switch {
	case n.Op == diff.Add && n.Kind != diff.Block && n.Kind != diff.Unknown && s.name == "" && n.Name != "":
		return join(verdict, "was not set")
	case n.Op == diff.Add && s.spelledOut && s.name == "":
		return join(verdict, "added")
	case n.Op == diff.Update && n.Kind == diff.Scalar && n.Note == "":
		prefix := strings.TrimSpace(s.name+" was") + " "
		before, _ := sides(n, room-length(prefix))
		return join(verdict, prefix+before)
	default:
		return join(verdict, s.describe(room))
	}
}

func forcing(doubt bool) string {
	if doubt {
		return "? may replace"
	}
	return "forces replacement"
}

// afterVerdict returns the text that follows the verdict on a block's header.
func (s valueChange) afterVerdict(forces bool) string {
	const room = targetLength - len("-/+ replace")
	switch {
	case !forces:
		return s.describe(room)
	case s.node.Op == diff.Remove:
		return "forced by removing " + s.name
	default:
		return "forced by " + s.describe(room-len("forced by"))
	}
}

func (s valueChange) describe(room int) string {
	n := s.node
	switch {
	case n.Op == diff.Add && s.spelledOut && s.name == "" && n.Kind != diff.Unknown:
		return "+ added"
	case s.name == "":
		return describe(n, room)
	case n.Op == diff.Remove:
		return "removes " + s.name
	case n.Op == diff.Add && n.Kind != diff.Unknown:
		return "adds " + s.name
	default:
		return s.name + ": " + describe(n, room-length(s.name+": "))
	}
}

// describe says what happens to a value, in about so many characters.
func describe(n *diff.Node, room int) string {
	switch {
	case n.Kind == diff.Unknown:
		return unknown
	case n.Kind == diff.Hidden && n.Inner == diff.Keep && n.IsSensitive && !n.WasSensitive:
		return "becomes sensitive"
	case n.Kind == diff.Hidden && n.Inner == diff.Keep && n.WasSensitive && !n.IsSensitive:
		return "no longer sensitive"
	case n.Kind == diff.WriteOnly:
		return "write-only value"
	case n.Note != "":
		return n.Note
	case n.Op == diff.Add:
		return "+ " + now(n, room-2)
	case n.Op == diff.Remove && n.Kind == diff.Block:
		return "1 removed"
	case n.Op == diff.Remove && n.Name == "":
		return "removes " + render.Was(n, max(room-len("removes "), minValue))
	case n.Kind == diff.Hidden && n.Op == diff.Update:
		return "sensitive value changes"
	case n.Op == diff.Remove || len(n.Children) == 0 || n.Kind == diff.Retyped:
		before, after := sides(n, (room-length(" → "))/2)
		return before + " → " + after
	}

	changed := slices.DeleteFunc(slices.Clone(n.Children), func(child *diff.Node) bool { return !matters(child) })
	if len(changed) == 1 && n.Kind != diff.Text {
		return valueChange{name: changed[0].Name, node: changed[0], spelledOut: changed[0].Kind == diff.Block}.describe(room)
	}
	counts := map[diff.Op]int{}
	for _, child := range changed {
		counts[child.Op]++
	}
	if n.Kind == diff.Text {
		return fmt.Sprintf("lines +%d -%d", counts[diff.Add]+counts[diff.Update], counts[diff.Remove]+counts[diff.Update])
	}
	var parts []string
	for _, kind := range []struct {
		op   diff.Op
		word string
	}{{diff.Remove, "removed"}, {diff.Update, "changed"}, {diff.Add, "added"}} {
		if counts[kind.op] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind.op], kind.word))
		}
	}
	if len(parts) == 0 {
		return "changes"
	}
	return strings.Join(parts, ", ")
}

func now(n *diff.Node, room int) string {
	if n.Kind == diff.Unknown {
		return unknown
	}
	return render.Now(n, max(room, minValue))
}

// sides returns the old and the new value. Long strings lose the start that they share, or two
// ARNs would be cut off before they differ.
func sides(n *diff.Node, room int) (before, after string) {
	const context = 4
	room = max(room, minValue)
	if n.Kind == diff.Scalar && isString(n.Old) && isString(n.New) {
		a, b := []rune(n.Old.AsString()), []rune(n.New.AsString())
		shared, longest := 0, max(len(a), len(b))
		if whole := longest + length(`""`); whole <= room+slack {
			room = max(room, whole)
		}
		for shared < min(len(a), len(b)) && a[shared] == b[shared] {
			shared++
		}
		if cut := min(shared-context, longest-(room-length(`"…"`))); cut > 1 && longest+length(`""`) > room {
			short := *n
			short.Old = cty.StringVal("…" + string(a[cut:]))
			short.New = cty.StringVal("…" + string(b[cut:]))
			n = &short
		}
	}
	return render.Was(n, room), render.Now(n, room)
}

func isString(v cty.Value) bool { return !v.IsNull() && v.Type() == cty.String }

// explain says what is missing and how to supply it.
func (v *View) explain(gap plan.Gap) string {
	return v.plan.Secrets.Mask(strings.TrimSpace(strings.TrimSuffix(gap.String(), ".") + ". " + gap.Remedy))
}

// join separates the parts of a label that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func length(text string) int { return utf8.RuneCountInString(text) }

// fit makes a label printable and no longer than the limit.
func fit(label string) string { return shorten(render.Printable(label), maxLength) }

// shorten cuts a label to at most width characters, the last of which is then an ellipsis.
func shorten(label string, width int) string {
	if length(label) <= width {
		return label
	}
	return strings.TrimRight(string([]rune(label)[:width-1]), " ·,") + "…"
}

func more(n int, format string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(format, n)
}

// list joins the first few of so many names.
func list(names []string, total int) string {
	if total > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

func withDoubt(text string, doubt bool) string {
	if doubt && !strings.HasPrefix(text, "?") {
		return "? " + text
	}
	return text
}

// onceApplied is empty if nothing is awaited.
func onceApplied(awaits []string) string {
	if len(awaits) == 0 {
		return ""
	}
	return render.OnceApplied(awaits)
}

// listFirst names the first few of some names, and counts the rest.
func listFirst(names []string, most int) string {
	return list(names[:min(len(names), most)], len(names))
}
