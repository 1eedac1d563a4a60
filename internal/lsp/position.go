package lsp

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// An encoding is the unit in which a position counts characters.
type encoding = protocol.PositionEncodingKind

const byteOrderMark = "\uFEFF"

// A mapper converts between byte offsets and protocol positions in one immutable text. Nothing else
// in the server does. It is safe for concurrent use.
//
// Lines end with LF, CRLF or a lone CR, as the protocol says.
type mapper struct {
	text     string
	encoding encoding

	index sync.Once
	lines []int // the offset at which each line starts
}

// newMapper returns the mapper of a buffer, all of whose text the editor counts.
func newMapper(text string, enc encoding) *mapper {
	return &mapper{text: text, encoding: enc}
}

// newDiskMapper returns the mapper of a file that is not open. Editors take a byte order mark off
// when they open a file, so it counts for nothing.
func newDiskMapper(text string, enc encoding) *mapper {
	m := newMapper(text, enc)
	if strings.HasPrefix(text, byteOrderMark) {
		m.starts()[0] = len(byteOrderMark)
	}
	return m
}

func (m *mapper) starts() []int {
	m.index.Do(func() { m.lines = appendLineStarts([]int{0}, m.text, 0, len(m.text)) })
	return m.lines
}

// appendLineStarts adds the start of each line that follows a line ending in text[from:to].
func appendLineStarts(lines []int, text string, from, to int) []int {
	for at := from; at < to; at++ {
		if c := text[at]; c == '\n' || c == '\r' && !strings.HasPrefix(text[at+1:], "\n") {
			lines = append(lines, at+1)
		}
	}
	return lines
}

// replace returns the mapper of the text with the bytes from start to end replaced. It scans only
// the new bytes.
func (m *mapper) replace(start, end int, with string) *mapper {
	next := newMapper(m.text[:start]+with+m.text[end:], m.encoding)
	next.index.Do(func() {
		old := m.starts()
		from := max(start-1, 0) // the byte before may be the CR of a pair that is made or broken
		lines := append(make([]int, 0, len(old)+1), old[:sort.SearchInts(old, from+1)]...)
		lines = appendLineStarts(lines, next.text, from, start+len(with))
		for _, at := range old[sort.SearchInts(old, end+1):] {
			lines = append(lines, at+len(with)-(end-start))
		}
		next.lines = lines
	})
	return next
}

// position returns the position of an offset. One that is outside the text is taken to its edge.
func (m *mapper) position(offset int) protocol.Position {
	lines := m.starts()
	offset = min(max(offset, lines[0]), len(m.text))
	line := sort.SearchInts(lines, offset+1) - 1
	before := strings.TrimSuffix(m.text[lines[line]:offset], "\r")
	width := len(before)
	if m.encoding != protocol.PositionEncodingKindUTF8 {
		width = 0
		for _, r := range before {
			width += utf16.RuneLen(r)
		}
	}
	return protocol.Position{Line: uint32(line), Character: uint32(width)}
}

func (m *mapper) span(start, end int) protocol.Range {
	return protocol.Range{Start: m.position(start), End: m.position(end)}
}

// offset returns the offset of a position. One past the end of its line or of the text means that
// end, and one inside a character means the character's start.
func (m *mapper) offset(p protocol.Position) int {
	lines := m.starts()
	if int64(p.Line) >= int64(len(lines)) {
		return len(m.text)
	}
	at, left := lines[p.Line], int64(p.Character)
	for at < len(m.text) && m.text[at] != '\n' && m.text[at] != '\r' {
		r, size := utf8.DecodeRuneInString(m.text[at:])
		width := size
		if m.encoding != protocol.PositionEncodingKindUTF8 {
			width = utf16.RuneLen(r)
		}
		if left -= int64(width); left < 0 {
			break
		}
		at += size
	}
	return at
}

// lineEnd returns the offset at which the line that holds offset ends.
func (m *mapper) lineEnd(offset int) int {
	if n := strings.IndexAny(m.text[offset:], "\r\n"); n >= 0 {
		return offset + n
	}
	return len(m.text)
}
