package source_test

import (
	"strings"
	"testing"

	"planls/internal/model/source"
)

func TestPlaces(t *testing.T) {
	for _, tt := range []struct {
		text                  string // | stands at the offset
		line, column, lineEnd int
	}{
		{"|", 1, 1, 0},
		{"ab|\ncd", 1, 3, 2},
		{"ab\n|cd", 2, 1, 5},
		{"ab\n|", 2, 1, 3},
		{"a|b\r\ncd", 1, 2, 2},
		{"\r\n\r\né😀|x\n", 3, 3, 11},
	} {
		offset := strings.Index(tt.text, "|")
		file := &source.File{Text: strings.Replace(tt.text, "|", "", 1)}
		line, column := source.Range{File: file, Start: offset}.Position()
		if end := file.LineEnd(offset); line != tt.line || column != tt.column || end != tt.lineEnd {
			t.Errorf("%q: got %d:%d, ending at %d", tt.text, line, column, end)
		}
	}
}

func TestMove(t *testing.T) {
	edit := source.Between("ab123cd", "abXcd")
	for offset, want := range []struct {
		moved int
		lost  bool
	}{{0, false}, {1, false}, {2, false}, {2, true}, {2, true}, {3, false}, {4, false}, {5, false}} {
		if moved, lost := edit.Move(offset); moved != want.moved || lost != want.lost {
			t.Errorf("%d: got %d, %v", offset, moved, lost)
		}
	}
}

// FuzzBetween checks that the edit is right, and can be cut down at neither end.
func FuzzBetween(f *testing.F) {
	f.Add("", "", uint16(0), uint16(0))
	f.Add("aa", "aaa", uint16(0), uint16(0))
	for _, padding := range []uint16{1, 255, 256, 257, 512} {
		f.Add("old", "new", padding, padding)
		f.Add("", "a", padding, padding)
		f.Add("x", "", padding, uint16(0))
	}
	f.Fuzz(func(t *testing.T, before, after string, head, tail uint16) {
		pad := func(s string) string { return strings.Repeat("a", int(head)) + s + strings.Repeat("a", int(tail)) }
		before, after = pad(before), pad(after)
		e := source.Between(before, after)
		removed, added := before[e.Start:e.OldEnd], after[e.Start:e.NewEnd]
		if before[:e.Start]+added+before[e.OldEnd:] != after {
			t.Fatalf("%+v is wrong", e)
		}
		if removed != "" && added != "" && (removed[0] == added[0] || removed[len(removed)-1] == added[len(added)-1]) {
			t.Fatalf("%+v is not the smallest", e)
		}
	})
}
