package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// control matches a colour, a Windows line ending, or any control character but a tab or a newline.
var control = regexp.MustCompile(`\x1b\[\d+m|\r\n|[\x00-\x08\x0b-\x1f\x7f-\x9f]`)

// inert spells out what would command a terminal, apart from the palette's own colours. The CLIs
// print the lines of a multi-line string as they are.
func (p palette) inert(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return text // a plan may be megabytes long
	}
	own := []string{"\r\n", p.reset, p.bold, p.red, p.green, p.yellow, p.cyan, p.grey}
	return control.ReplaceAllStringFunc(text, func(found string) string {
		if slices.Contains(own, found) {
			return found
		}
		return strings.Trim(strconv.QuoteToASCII(found), `"`)
	})
}
