package config

import (
	"regexp"
	"strings"

	"planls/internal/eval/bounded"
)

// maxNesting keeps the parser's recursion, and the evaluator's after it, far from the stack's end.
const maxNesting = bounded.MaxNesting

// A span is the text of one top-level item, without the comments and blank lines around it.
type span struct {
	start, end int
	tooDeep    bool
}

var (
	// blockStart finds where to go on after an item that never closes.
	blockStart = regexp.MustCompile(
		`\n(?:(?:resource|data|ephemeral|module|variable|output|provider|check|action|component|stack)[ \t]+["\w]|` +
			`(?:locals|terraform|moved|removed|import|required_providers)[ \t]*\{)`)
	heredocStart = regexp.MustCompile(`^<<-?([\pL_][\pL\pN\pM_-]*)\r?\n`)
)

// split finds the top-level items of native syntax. It knows only brackets, strings and comments,
// and leaves every judgement to the parser: each byte that is not white space or a comment lies in
// some span.
func split(text string) []span {
	spans, _ := splitFrom(text, afterMark(text), func(int) bool { return false })
	return spans
}

// afterMark returns the offset at which a file's text starts, after any byte order mark.
func afterMark(text string) int { return len(text) - len(strings.TrimPrefix(text, "\uFEFF")) }

// splitFrom is split from an offset between items, up to the first item at whose start known holds.
// It returns where it stopped.
func splitFrom(text string, at int, known func(start int) bool) ([]span, int) {
	var spans []span
	for {
		at = skipBlank(text, at)
		if at == len(text) || known(at) {
			return spans, at
		}
		s := scanner{text: text, at: at}
		if !s.item() {
			s.at = len(text)
			if next := blockStart.FindStringIndex(text[at:]); next != nil {
				s.at = at + next[0] + 1
			}
		}
		spans = append(spans, span{at, s.at, s.tooDeep})
		at = s.at
	}
}

// skipBlank returns the first offset from at that is neither white space nor in a comment.
func skipBlank(text string, at int) int {
	for at < len(text) {
		switch c := text[at]; {
		case c == ' ' || c == '\t' || c == '\n':
			at++
		case strings.HasPrefix(text[at:], "\r\n"):
			at += 2
		default:
			end := commentEnd(text, at)
			if end == at {
				return at
			}
			at = end
		}
	}
	return at
}

// commentEnd returns the end of the comment that starts at the offset, or the offset if none does.
// A line comment ends before its newline.
func commentEnd(text string, at int) int {
	rest := text[at:]
	switch {
	case rest[0] == '#' || strings.HasPrefix(rest, "//"):
		line, _, _ := strings.Cut(rest, "\n")
		return at + len(line)
	case strings.HasPrefix(rest, "/*"):
		if n := strings.Index(rest[2:], "*/"); n >= 0 {
			return at + n + 4
		}
	}
	return at
}

// A scanner steps over nested syntax. Each method reports whether what it was in was closed.
type scanner struct {
	text    string
	at      int
	depth   int
	tooDeep bool
}

func (s *scanner) item() bool { return s.code('\n') }

// code scans up to and including closer.
func (s *scanner) code(closer byte) bool {
	s.depth++
	if s.depth > maxNesting {
		s.tooDeep = true
		return false
	}
	for s.at < len(s.text) {
		c := s.text[s.at]
		s.at++
		closed := true
		switch c {
		case closer:
			s.depth--
			return true
		case '{':
			closed = s.code('}')
		case '[':
			closed = s.code(']')
		case '(':
			closed = s.code(')')
		case '}', ']', ')':
			closed = false
		case '"':
			closed = s.quoted()
		case '#', '/':
			s.at = max(s.at, commentEnd(s.text, s.at-1))
		case '<':
			if match := heredocStart.FindStringSubmatch(s.text[s.at-1:]); match != nil {
				s.at += len(match[0]) - 1
				closed = s.heredoc(match[1])
			}
		}
		if !closed {
			return false
		}
	}
	return closer == '\n'
}

func (s *scanner) quoted() bool {
	for s.at < len(s.text) {
		c := s.text[s.at]
		s.at++
		switch c {
		case '"':
			return true
		case '\n':
			return false
		case '\\':
			s.at = min(s.at+1, len(s.text))
		case '$', '%':
			if !s.interpolation(c) {
				return false
			}
		}
	}
	return false
}

// heredoc scans lines up to the one that holds only marker, and stops before that line's newline.
func (s *scanner) heredoc(marker string) bool {
	for s.at < len(s.text) {
		line, _, _ := strings.Cut(s.text[s.at:], "\n")
		if strings.TrimSpace(line) == marker {
			s.at += len(line)
			return true
		}
		for c := byte(0); c != '\n' && s.at < len(s.text); {
			c = s.text[s.at]
			s.at++
			if (c == '$' || c == '%') && !s.interpolation(c) {
				return false
			}
		}
	}
	return false
}

// interpolation scans what a template's $ or % opens, if it opens anything.
func (s *scanner) interpolation(sign byte) bool {
	switch rest := s.text[s.at:]; {
	case strings.HasPrefix(rest, "{"):
		s.at++
		return s.code('}')
	case len(rest) > 1 && rest[0] == sign && rest[1] == '{':
		s.at += 2
	}
	return true
}
