// Package render turns plans, and the trees that package diff makes of them, into text, Markdown and
// JSON. It never compares values.
//
// Terraform and JSON reveal exactly what the real CLI's formats do. Every other view is made from
// diff.Clear, so it also masks copies of known secrets, and holds no control character from a value.
package render

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Options are the choices that the text formats share.
type Options struct {
	// Color turns on ANSI colours.
	Color bool
	// Unfold has the clear format show pending changes in full if there are no others, as with a clean tree.
	Unfold bool
}

const (
	unknownText   = "(known after apply)"
	sensitiveText = "(sensitive value)"
)

// A palette holds the escape sequences of a terminal. The zero palette is for plain text.
type palette struct {
	reset, bold, red, green, yellow, cyan, grey string
}

func (o Options) palette() palette {
	if !o.Color {
		return palette{}
	}
	return palette{"\x1b[0m", "\x1b[1m", "\x1b[31m", "\x1b[32m", "\x1b[33m", "\x1b[36m", "\x1b[90m"}
}

func (p palette) paint(color, text string) string {
	if color == "" {
		return text
	}
	return color + text + p.reset
}

// Printable returns text as one line that is safe for a terminal or an editor: line breaks, escape
// sequences, invalid bytes and the characters that reorder or hide text are spelled out.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var out strings.Builder
	for _, r := range strings.ToValidUTF8(text, string(utf8.RuneError)) {
		if unprintable(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func unprintable(r rune) bool { return r != '\t' && !unicode.IsGraphic(r) }

// EscapeMarkdown returns text as one line that Markdown shows as it is: no emphasis, link, table
// cell or HTML comes of it.
func EscapeMarkdown(text string) string {
	var out strings.Builder
	for _, r := range Printable(text) {
		if strings.ContainsRune("\\`*_[]<>|~&#!$@", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return bareLink.ReplaceAllString(out.String(), `$1$3\$2$4`)
}

// bareLink matches what makes a link of a URL that has no brackets.
var bareLink = regexp.MustCompile(`(\w)(://)|((?i:www))(\.)`)

// count returns "1 block" or "2 blocks".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// shorten cuts text to at most width characters, the last of which is then an ellipsis.
func shorten(text string, width int) string {
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	return string([]rune(text)[:max(width-1, 0)]) + "…"
}
