// Package source describes text and places in it: files, ranges, problems, and the map from
// declarations to where they stand.
//
// Places are byte offsets. HCL's own columns count grapheme clusters, which no editor protocol does.
package source

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// A File is one immutable version of a file's text.
type File struct {
	Path string // absolute and clean
	Text string

	index sync.Once
	lines []int // the offset at which each line starts
}

// Line returns the zero-based line that holds offset, and the offset at which that line starts.
func (f *File) Line(offset int) (line, start int) {
	f.index.Do(func() {
		f.lines = []int{0}
		for at := 0; ; {
			next := strings.IndexByte(f.Text[at:], '\n')
			if next < 0 {
				return
			}
			at += next + 1
			f.lines = append(f.lines, at)
		}
	})
	line = sort.SearchInts(f.lines, offset+1) - 1
	return line, f.lines[line]
}

// LineEnd returns the offset at which the line that holds offset ends, before any CR or LF.
func (f *File) LineEnd(offset int) int {
	if n := strings.IndexAny(f.Text[offset:], "\r\n"); n >= 0 {
		return offset + n
	}
	return len(f.Text)
}

// A Range is the bytes of File from Start up to End. The zero Range is no place at all.
type Range struct {
	File       *File
	Start, End int
}

// Position returns the one-based line and column, in characters, at which the range starts.
func (r Range) Position() (line, column int) {
	line, start := r.File.Line(r.Start)
	return line + 1, utf8.RuneCountInString(r.File.Text[start:r.Start]) + 1
}

// An Edit is the one stretch of text that differs between two versions of a file.
type Edit struct {
	Start, OldEnd, NewEnd int
}

// Between returns the smallest single edit that turns before into after.
func Between(before, after string) Edit {
	const stride = 256 // comparing strings is far quicker than comparing bytes
	limit := min(len(before), len(after))
	start := 0
	for start+stride <= limit && before[start:start+stride] == after[start:start+stride] {
		start += stride
	}
	for start < limit && before[start] == after[start] {
		start++
	}
	oldEnd, newEnd := len(before), len(after)
	for min(oldEnd, newEnd)-stride >= start && before[oldEnd-stride:oldEnd] == after[newEnd-stride:newEnd] {
		oldEnd, newEnd = oldEnd-stride, newEnd-stride
	}
	for min(oldEnd, newEnd) > start && before[oldEnd-1] == after[newEnd-1] {
		oldEnd, newEnd = oldEnd-1, newEnd-1
	}
	return Edit{start, oldEnd, newEnd}
}

// Move returns where an offset of the old text stands in the new. An offset inside the replaced
// stretch goes to the stretch's start, and is reported as lost.
func (e Edit) Move(offset int) (moved int, lost bool) {
	switch {
	case offset >= e.OldEnd:
		return offset + e.NewEnd - e.OldEnd, false
	case offset <= e.Start:
		return offset, false
	default:
		return e.Start, true
	}
}
