package program

import (
	"regexp"
	"strconv"
	"strings"

	"planls/internal/model/source"
)

var (
	secretCall = regexp.MustCompile(`\b(?:secret|ToSecret)\(`)
	// passesOn matches the functions whose result holds their arguments. Those of any other, such as
	// config.require("region"), are more often the name of a value than the value.
	passesOn = regexp.MustCompile(`^(?:secret|ToSecret|String|StringPtr|Any|Sprintf|concat|format|output|from_input|from|btoa|b64encode)$`)
	// collects matches those that make a collection of them, or its text.
	collects = regexp.MustCompile(`^(?:\w+Args|dict|stringify|jsonStringify|dumps|json_dumps|JSONMarshal|To\w*(?:Map|Array))$`)
	// scheme matches the piece with which a URL starts, and every other URL too.
	scheme = regexp.MustCompile(`^.[a-z+]+://.$`)
	// A variable's name stands between these two where it is set.
	beforeVariable = regexp.MustCompile(`(?:^|\n)[ \t]*(?:export )?(?:const |let |var )?$`)
	afterVariable  = regexp.MustCompile(`^[ \t]*(?::[^=\n,(){}]+|\w+[ \t]*|:)?=[^=>]`)
)

// How far a value is read, which a missing bracket would take to the end of the file, and how much
// stands around a variable's name.
const (
	maxValue   = 1 << 16
	maxContext = 128
)

// A codeReader gathers the literals of some values in one file.
type codeReader struct {
	file *source.File
	Literals
	followed map[string]bool
}

func newCodeReader(file *source.File) *codeReader {
	return &codeReader{file: file, followed: map[string]bool{}}
}

// secretCalls reads what is given to secret() and ToSecret().
func (r *codeReader) secretCalls() {
	for _, match := range secretCall.FindAllStringIndex(r.file.Text, -1) {
		r.value(match[1], false, direct)
	}
}

// properties reads the values that a stretch of code gives to the properties that are wanted.
func (r *codeReader) properties(start, end int, wanted func(name string) bool) {
	var before, name token
	for t := range tokens(r.file, start) {
		if t.end > end {
			return
		}
		if t.is("\n") {
			continue
		}
		if wanted(strings.Trim(name.text, `"'`)) {
			if t.is(":=") {
				r.value(t.end, false, direct)
			} else if before.is("{,") && t.is(",}") { // JavaScript's { password }
				r.variable(name.text, direct)
			}
		}
		before, name = name, t
	}
}

// A reach says how a literal is related to the value in whose expression it stands.
type reach int

const (
	direct reach = iota
	member
	unrelated
)

// value reads the expression at an offset. A statement also ends with its line.
func (r *codeReader) value(start int, statement bool, outer reach) {
	type bracket struct {
		token
		reach reach
	}
	open := []bracket{{reach: outer}}
	var before, current token
	for next := range tokens(r.file, start) {
		top := open[len(open)-1]
		ends := len(open) == 1 && (next.is(",;)]}") || statement && next.is("\n") && current.text != "" && !current.is(`+?:|\`))
		if next.is("\n") && !ends {
			continue
		}
		isKey := next.is("=") || next.is(":") && top.is("{") && before.is("{,")
		isCompared := before.is("=") && strings.ContainsAny(r.file.Text[before.end-2:before.end-1], "=!") || next.is("!")
		switch {
		case top.reach == unrelated || isKey || isCompared || scheme.MatchString(current.text):
		case current.isString() && top.reach == direct:
			r.Whole = append(r.Whole, spellings(current.text)...)
		case current.isString():
			r.Members = append(r.Members, spellings(current.text)...)
		case current.isWord() && !before.is(".") && !next.is(".([{") && !next.isString():
			r.variable(current.text, top.reach)
		}
		switch {
		case ends || next.end > start+maxValue:
			return
		case next.is("([{"):
			open = append(open, bracket{next, max(top.reach, reachInside(current, next))})
		case next.is(")]}"):
			open = open[:len(open)-1]
		}
		before, current = current, next
	}
}

// reachInside returns that of what a bracket holds.
func reachInside(before, bracket token) reach {
	applied := before.isWord() || before.is(")]")
	switch {
	case bracket.is("{"), bracket.is("[") && !applied, bracket.is("(") && collects.MatchString(before.text):
		return member
	case bracket.is("(") && (!applied || passesOn.MatchString(before.text)):
		return direct
	}
	return unrelated
}

// variable reads each value that a statement of the file gives to a name.
func (r *codeReader) variable(name string, outer reach) {
	key := name + strconv.Itoa(int(outer))
	if r.followed[key] {
		return
	}
	r.followed[key] = true
	text := r.file.Text
	for end := 0; ; {
		found := strings.Index(text[end:], name)
		if found < 0 {
			return
		}
		start := end + found
		if end = start + len(name); end == len(text) || !endsWord(rune(text[end])) {
			continue
		}
		sets := afterVariable.FindString(text[end:min(end+maxContext, len(text))])
		if sets != "" && beforeVariable.MatchString(text[max(start-maxContext, 0):start]) {
			r.value(end+strings.LastIndexByte(sets, '=')+1, true, outer)
		}
	}
}

// spellings returns a string literal's content, line by line as it is written, and as it evaluates.
func spellings(literal string) []string {
	quote := quoteOf(literal)
	all := lines(strings.TrimSuffix(literal[len(quote):], quote))
	if value, err := strconv.Unquote(literal); err == nil {
		all = append(all, value)
	}
	return all
}
