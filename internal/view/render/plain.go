package render

import "strings"

// PlainText returns the Markdown of a hover as text, for an editor that would show the markup. It
// knows only what hovers are made of: fences, code spans, emphasis with asterisks, and escapes.
func PlainText(markdown string) string {
	var out strings.Builder
	var fence string
	for line := range strings.Lines(markdown) {
		switch ticks := leadingTicks(line); {
		case fence != "" && strings.TrimSuffix(line, "\n") == fence:
			fence = ""
		case fence != "":
			out.WriteString(line)
		case len(ticks) >= 3 && !strings.Contains(line[len(ticks):], "`"):
			fence = ticks
		default:
			writePlainLine(&out, line)
		}
	}
	return strings.TrimRight(out.String(), "\n")
}

func writePlainLine(out *strings.Builder, line string) {
	for line != "" {
		ticks := leadingTicks(line)
		switch {
		case ticks != "":
			span, rest, _ := strings.Cut(line[len(ticks):], ticks)
			if line = rest; len(ticks) > 1 {
				span = strings.TrimPrefix(strings.TrimSuffix(span, " "), " ")
			}
			out.WriteString(span)
			continue
		case line[0] == '\\' && len(line) > 1:
			line = line[1:]
			out.WriteByte(line[0])
		case line[0] != '*':
			out.WriteByte(line[0])
		}
		line = line[1:]
	}
}

func leadingTicks(text string) string { return text[:len(text)-len(strings.TrimLeft(text, "`"))] }
