package program

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"planls/internal/source"
)

var (
	// callee matches the name in a call, with any "new" before it.
	callee = regexp.MustCompile(`(?:\bnew\s+)?[\pL_$][\pL\pN_$.]*(?:<[^()]*>)?\(`)
	// literalName matches the start of a call's arguments if they spell the resource's name out. In Go,
	// a context comes first.
	literalName = regexp.MustCompile(`^\s*(?:ctx,\s*)?(?:"([^"\\\n]*)"|'([^'\\\n]*)')\s*[,)]`)
)

// Call returns the call that makes a resource, given the position that the SDK recorded. The column is
// in UTF-16 units from 1, or else 0. It returns the zero Site if no such call is there, as happens
// when the preview was made from other source.
func (p *Program) Call(path string, line, column int, name string) Site {
	file := p.files[path]
	if file == nil || !slices.Contains(codeExtensions, filepath.Ext(path)) {
		return Site{}
	}
	at := lineAt(file, line)
	if at.File == nil {
		return Site{}
	}
	_, start := file.Line(at.Start)
	exact := column > 0
	for offset, r := range file.Text[start:at.End] {
		if column--; column <= 0 {
			at.Start = max(at.Start, start+offset)
			break
		}
		column -= utf16.RuneLen(r) - 1
	}
	// The call may be the argument of another, as in buckets.append(Bucket("b")), so one that spells
	// the name wins. Otherwise it is the first, unless that spells another name.
	var found []int
	for i, match := range callee.FindAllStringIndex(file.Text[at.Start:min(at.End, at.Start+maxLine)], -1) {
		open := at.Start + match[1]
		spelled := literalName.FindStringSubmatch(file.Text[open:min(open+maxName, len(file.Text))])
		if spelled == nil && i == 0 {
			found = match
		} else if spelled != nil && strings.Contains(name, spelled[1]+spelled[2]) {
			found = match
			break
		}
		if exact {
			break
		}
	}
	if found == nil {
		return Site{}
	}
	header := source.Range{File: file, Start: at.Start + found[0], End: at.Start + found[1] - len("(")}
	return Site{Header: header, Whole: source.Range{File: file, Start: header.Start, End: callEnd(file, header.End+len("("))}}
}

// How far a call is looked for in a line, which may be a whole bundle, and its name after its bracket.
const (
	maxLine = 1024
	maxName = 512
)

// callEnd returns the offset after the bracket that closes a call. It knows only strings and line
// comments, which is enough for an extent that no hint depends on.
func callEnd(file *source.File, open int) int {
	comment := "//"
	if filepath.Ext(file.Path) == ".py" {
		comment = "#"
	}
	text := file.Text
	for at, depth := open, 1; at < len(text); at++ {
		switch c := text[at]; {
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return at + 1
			}
		case c == '"' || c == '\'' || c == '`':
			for at++; at < len(text) && text[at] != c && (c == '`' || text[at] != '\n'); at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case strings.HasPrefix(text[at:], comment):
			at = file.LineEnd(at)
		}
	}
	return file.LineEnd(open)
}
