package lsp

import (
	"slices"
	"testing"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

const (
	inUTF8  = protocol.PositionEncodingKindUTF8
	inUTF16 = protocol.PositionEncodingKindUTF16
)

func at(line, character uint32) protocol.Position {
	return protocol.Position{Line: line, Character: character}
}

func TestPositionsConvertBothWays(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		utf8, utf16         protocol.Position
	}{
		{"empty", "", "", at(0, 0), at(0, 0)},
		{"LF", "a\nbc", "d", at(1, 2), at(1, 2)},
		{"CRLF", "a\r\nb", "\r\n", at(1, 1), at(1, 1)},
		{"lone CR", "a\rb", "c", at(1, 1), at(1, 1)},
		{"after the last line ending", "a\n", "", at(1, 0), at(1, 0)},
		{"accent", "é", "x", at(0, 2), at(0, 1)},
		{"combining mark", "e\u0301", "x", at(0, 3), at(0, 2)},
		{"emoji", "\n😀", "x", at(1, 4), at(1, 2)},
		{"invalid byte", "\xff", "x", at(0, 1), at(0, 1)},
		{"mark that the editor kept", byteOrderMark + "a", "b", at(0, 4), at(0, 2)},
	} {
		for enc, want := range map[encoding]protocol.Position{inUTF8: c.utf8, inUTF16: c.utf16} {
			m := newMapper(c.before+c.after, enc)
			if got := m.position(len(c.before)); got != want {
				t.Errorf("%s, %s: position = %v, want %v", c.name, enc, got, want)
			}
			if got := m.offset(want); got != len(c.before) {
				t.Errorf("%s, %s: offset = %d, want %d", c.name, enc, got, len(c.before))
			}
		}
	}
}

func TestPositionsOutsideTheTextAreClamped(t *testing.T) {
	m := newMapper("a😀\r\nb", inUTF16)
	for position, want := range map[protocol.Position]int{at(0, 2): 1, at(0, 99): 5, at(1, 1<<32-1): 8, at(1<<32-1, 0): 8} {
		if got := m.offset(position); got != want {
			t.Errorf("offset(%v) = %d, want %d", position, got, want)
		}
	}
	for offset, want := range map[int]protocol.Position{-1: at(0, 0), 6: at(0, 3), 99: at(1, 1)} {
		if got := m.position(offset); got != want {
			t.Errorf("position(%d) = %v, want %v", offset, got, want)
		}
	}
}

func TestByteOrderMarkOnDiskHasNoWidth(t *testing.T) {
	m := newDiskMapper(byteOrderMark+"ab", inUTF16)
	if got, want := m.span(0, len(byteOrderMark)+1), (protocol.Range{End: at(0, 1)}); got != want {
		t.Errorf("span = %v, want %v", got, want)
	}
}

func FuzzMapper(f *testing.F) {
	for _, text := range []string{"", "a\r\nb\rc\n😀é\n", "\r\r\n\n"} {
		for _, with := range []string{"", "\n", "\r", "x\r\ny"} {
			for start := range len(text) + 1 {
				f.Add(text, with, uint(start), uint(0))
				f.Add(text, with, uint(start), uint(1))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text, with string, from, length uint) {
		start := int(from % uint(len(text)+1))
		end := start + int(length%uint(len(text)-start+1))
		for _, enc := range []encoding{inUTF8, inUTF16} {
			m := newMapper(text, enc).replace(start, end, with)
			if want := newMapper(m.text, enc).starts(); !slices.Equal(m.starts(), want) {
				t.Fatalf("lines of %q after an edit = %v, want %v", m.text, m.starts(), want)
			}
			for offset := 0; offset < len(m.text); {
				splitsPair := offset > 0 && m.text[offset-1:offset+1] == "\r\n"
				if got := m.offset(m.position(offset)); got != offset && !splitsPair {
					t.Fatalf("offset %d of %q came back as %d", offset, m.text, got)
				}
				_, size := utf8.DecodeRuneInString(m.text[offset:])
				offset += size
			}
		}
	})
}
