package program

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"planls/internal/model/source"
)

var (
	// callee matches the name in a call, with any "new" before it.
	callee = regexp.MustCompile(`(?:\bnew\s+)?[\pL_$][\pL\pN_$.]*(?:<[^()]*>)?\(`)
	// literalName matches the start of a call's arguments if they spell the resource's name out. In Go,
	// a context comes first.
	literalName = regexp.MustCompile(`^\s*(?:ctx,\s*|resource_name\s*=\s*)?("[^"\\\n]*"|'[^'\\\n]*')\s*[,)]`)
	// baseClass matches the callee in super(name), super().__init__(name) and Base.__init__(self, name).
	baseClass = regexp.MustCompile(`^(?:super|(?:.*\.)?__init__)$`)
	// literalType matches the start of a call of the SDK's own, which takes a type before the name.
	literalType = regexp.MustCompile(`^\s*["'][\w-]+:[\w./-]*:[\w.-]+["']\s*,`)
)

// sdkFolder is where `pulumi package add` puts the libraries that it generates.
const sdkFolder = "sdks"

// code returns a file of the program's own code, or nil.
func (p *Program) code(path string) *source.File {
	if !isCode(path) || strings.HasPrefix(path, filepath.Join(p.Dir, sdkFolder)+string(filepath.Separator)) {
		return nil
	}
	return p.files[path]
}

func isCode(path string) bool { return slices.Contains(codeExtensions, filepath.Ext(path)) }

// nameOf returns the string literal, with its quotes, in which a call spells its resource's name, or
// else the zero Range. Typed says that the call starts with a type.
func nameOf(header source.Range) (name source.Range, typed bool) {
	text := header.File.Text
	at := min(header.End+len("("), len(text))
	arguments := text[at:min(at+maxName, len(text))]
	token := literalType.FindString(arguments)
	if match := literalName.FindStringSubmatchIndex(arguments[len(token):]); match != nil {
		name = source.Range{File: header.File, Start: at + len(token) + match[2], End: at + len(token) + match[3]}
	}
	return name, token != ""
}

// textOf is empty for the zero Range.
func textOf(r source.Range) string {
	if r.File == nil {
		return ""
	}
	return r.File.Text[r.Start:r.End]
}

// Call returns the call that makes a resource, given the position that the SDK recorded. The column is
// in UTF-16 units from 1, or else 0. Fits says whether a call that spells a name can be that resource's.
//
// Further says that the position's caller is a better place, since it is in a library or only passes a
// name on to a base class or the SDK. The Site is zero if no such call is there, as when the preview is
// of other source.
func (p *Program) Call(path string, line, column int, fits func(spelled string) bool) (site Site, further bool) {
	file := p.code(path)
	if file == nil {
		return Site{}, true
	}
	at := lineAt(file, line)
	if at.File == nil {
		return Site{}, false
	}
	_, start := file.Line(at.Start)
	exact := column > 0
	for offset, r := range file.Text[start:at.End] {
		column--
		if column <= 0 {
			at.Start = max(at.Start, start+offset)
			break
		}
		column -= utf16.RuneLen(r) - 1
	}
	// The call may be the argument of another, as in buckets.append(Bucket("b")), so one that spells
	// the name wins. Otherwise it is the first, unless that spells another name.
	var found source.Range
	for i, match := range callee.FindAllStringIndex(file.Text[at.Start:min(at.End, at.Start+maxLine)], -1) {
		header := source.Range{File: file, Start: at.Start + match[0], End: at.Start + match[1] - len("(")}
		switch name, typed := nameOf(header); {
		case name.File != nil && fits(file.Text[name.Start+1:name.End-1]):
			return Site{Header: header, Whole: wholeCall(header)}, false
		case name.File == nil && (typed || baseClass.MatchString(textOf(header))):
			return Site{Header: header, Whole: wholeCall(header)}, true
		case name.File == nil && i == 0:
			found = header
		}
		if exact {
			break
		}
	}
	if found.File == nil {
		return Site{}, false
	}
	return Site{Header: found, Whole: wholeCall(found)}, false
}

func wholeCall(header source.Range) source.Range {
	header.End = callEnd(header.File, min(header.End+len("("), len(header.File.Text)))
	return header
}

// How far a call is looked for in a line, which may be a whole bundle, and its name after its bracket.
const (
	maxLine = 1024
	maxName = 512
)

// callEnd returns the offset after the bracket that closes a call.
func callEnd(file *source.File, open int) int {
	depth := 1
	for t := range tokens(file, open) {
		if t.is("(") {
			depth++
		} else if t.is(")") {
			depth--
			if depth == 0 {
				return t.end
			}
		}
	}
	return file.LineEnd(open)
}
