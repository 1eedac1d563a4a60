package program

import (
	"iter"
	"path/filepath"
	"strings"
	"unicode"

	"planls/internal/model/source"
)

// A token is a string with its quotes, a word, or any other one character. That is all that the
// languages have in common, and enough to find the end of a call and the literals in it.
type token struct {
	text string
	end  int
}

func (t token) isString() bool { return t.text != "" && isQuote(t.text[0]) }

func (t token) isWord() bool { return t.text != "" && !endsWord(rune(t.text[0])) }

func (t token) is(characters string) bool {
	return len(t.text) == 1 && strings.Contains(characters, t.text)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func endsWord(r rune) bool {
	return r <= unicode.MaxASCII && r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// tokens yields those of a file from an offset on, without comments or space but for line breaks. The last is one.
func tokens(file *source.File, at int) iter.Seq[token] {
	language := filepath.Ext(file.Path)
	return func(yield func(token) bool) {
		for at < len(file.Text) {
			rest := file.Text[at:]
			length, skipped := lex(rest, language)
			at += length
			if !skipped && !yield(token{rest[:length], at}) {
				return
			}
		}
		yield(token{"\n", at})
	}
}

// lex returns the length of what text starts with, which is at least 1.
func lex(text, language string) (length int, skipped bool) {
	until := func(found int) int {
		if found < 0 {
			return len(text)
		}
		return found
	}
	switch c, python := text[0], language == ".py"; {
	case c == ' ' || c == '\t' || c == '\r':
		return 1, true
	case python && c == '#', !python && strings.HasPrefix(text, "//"):
		return until(strings.IndexByte(text, '\n')), true
	case !python && strings.HasPrefix(text, "/*"):
		_, after, _ := strings.Cut(text[len("/*"):], "*/")
		return len(text) - len(after), true
	case isQuote(c):
		return stringLength(text, language), false
	default:
		return max(until(strings.IndexFunc(text, endsWord)), 1), false
	}
}

// quoteOf returns the quote with which a string starts.
func quoteOf(text string) string {
	if triple := strings.Repeat(text[:1], 3); text[0] != '`' && strings.HasPrefix(text, triple) {
		return triple
	}
	return text[:1]
}

func stringLength(text, language string) int {
	quote := quoteOf(text)
	for at := len(quote); at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], quote):
			return at + len(quote)
		case text[at] == '\\' && (quote != "`" || language != ".go"):
			at++
		case text[at] == '\n' && len(quote) == 1 && quote != "`":
			return at
		}
	}
	return len(text)
}
