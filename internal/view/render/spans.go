package render

import (
	"regexp"
	"strings"
)

// A Span is a painted stretch of one line, in bytes.
type Span struct {
	Start, End int
	// Style is "strong", "removed", "added", "changed", "note" or "muted".
	Style string
}

var escapeSequence = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Unpaint turns what this package wrote for a terminal into plain text and spans, so that an editor
// shows the same colours. No value can forge one, since Printable spells escape sequences out.
func Unpaint(painted string) (string, []Span) {
	p := Options{Color: true}.palette()
	styles := map[string]string{p.bold: "strong", p.red: "removed", p.green: "added", p.yellow: "changed", p.cyan: "note", p.grey: "muted"}
	var text strings.Builder
	var spans []Span
	style, copied := "", 0
	flush := func(upTo int) {
		for line := range strings.Lines(painted[copied:upTo]) {
			if width := len(strings.TrimSuffix(line, "\n")); style != "" && width > 0 {
				spans = append(spans, Span{text.Len(), text.Len() + width, style})
			}
			text.WriteString(line)
		}
	}
	for _, at := range escapeSequence.FindAllStringIndex(painted, -1) {
		flush(at[0])
		style, copied = styles[painted[at[0]:at[1]]], at[1]
	}
	flush(len(painted))
	return text.String(), spans
}
