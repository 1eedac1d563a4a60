package diff

import (
	"slices"
	"sort"
)

// A match is a position in the old sequence and one in the new. An index is -1 where the element
// has no counterpart.
type match struct{ from, to int }

// A span is the indexes from start up to end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// weave returns a match for every element of two sequences, in order. The anchors are known to
// match, and fill decides about the stretches between them.
func weave(anchors []match, oldLen, newLen int, fill func(olds, news span) []match) []match {
	all := make([]match, 0, max(oldLen, newLen))
	var next match
	for _, anchor := range anchors {
		if anchor != next {
			all = append(all, fill(span{next.from, anchor.from}, span{next.to, anchor.to})...)
		}
		all = append(all, anchor)
		next = match{anchor.from + 1, anchor.to + 1}
	}
	return append(all, fill(span{next.from, oldLen}, span{next.to, newLen})...)
}

// unpaired removes all that is old and then adds all that is new.
func unpaired(olds, news span) []match {
	var all []match
	for i := olds.start; i < olds.end; i++ {
		all = append(all, match{i, -1})
	}
	for i := news.start; i < news.end; i++ {
		all = append(all, match{-1, i})
	}
	return all
}

// inStep matches elements by position.
func inStep(olds, news span) []match {
	both := min(olds.len(), news.len())
	all := make([]match, both)
	for i := range all {
		all[i] = match{olds.start + i, news.start + i}
	}
	return append(all, unpaired(span{olds.start + both, olds.end}, span{news.start + both, news.end})...)
}

// commonEnds returns how many elements a and b share at the start and, after those, at the end.
func commonEnds[T comparable](a, b []T) (head, tail int) {
	limit := min(len(a), len(b))
	for head < limit && a[head] == b[head] {
		head++
	}
	for head+tail < limit && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// longestCommon returns a longest common subsequence. Of several it picks the one that the real CLIs
// print, at the earliest positions that hold it. It takes time and bits in proportion to the product
// of the lengths that remain between the common ends.
func longestCommon[T comparable](a, b []T) []match {
	head, tail := commonEnds(a, b)
	common := slices.Concat(a[:head], middleCommon(a[head:len(a)-tail], b[head:len(b)-tail]), a[len(a)-tail:])
	anchors := make([]match, len(common))
	var next match
	for i, element := range common {
		anchors[i] = match{next.from + slices.Index(a[next.from:], element), next.to + slices.Index(b[next.to:], element)}
		next = match{anchors[i].from + 1, anchors[i].to + 1}
	}
	return anchors
}

func middleCommon[T comparable](a, b []T) []T {
	// dropOld has a bit for each pair of prefixes: whether the old one's last element is best left out.
	dropOld := make([]uint64, (len(a)*len(b)+63)/64)
	above, row := make([]int32, len(b)+1), make([]int32, len(b)+1)
	for i := range a {
		for j := range b {
			switch bit := i*len(b) + j; {
			case a[i] == b[j]:
				row[j+1] = above[j] + 1
			case above[j+1] > row[j]:
				row[j+1] = above[j+1]
				dropOld[bit/64] |= 1 << (bit % 64)
			default:
				row[j+1] = row[j]
			}
		}
		above, row = row, above
	}
	var common []T
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		switch bit := i*len(b) + j; {
		case a[i] == b[j]:
			common = append(common, a[i])
			i, j = i-1, j-1
		case dropOld[bit/64]&(1<<(bit%64)) != 0:
			i--
		default:
			j--
		}
	}
	slices.Reverse(common)
	return common
}

// quadraticLimit is the largest product of lengths that quickCommon hands to longestCommon.
const quadraticLimit = 1 << 16

// quickCommon returns a common subsequence in near-linear time. It is a longest one when the
// differences lie close together.
func quickCommon[T comparable](a, b []T) []match {
	head, tail := commonEnds(a, b)
	middleA, middleB := a[head:len(a)-tail], b[head:len(b)-tail]
	anchors := inStep(span{0, head}, span{0, head})
	if len(middleA)*len(middleB) <= quadraticLimit {
		anchors = append(anchors, shifted(longestCommon(middleA, middleB), head, head)...)
	} else {
		all := weave(rising(landmarks(middleA, middleB)), len(middleA), len(middleB), func(olds, news span) []match {
			if olds.len() == len(middleA) && news.len() == len(middleB) {
				return nil
			}
			return shifted(quickCommon(middleA[olds.start:olds.end], middleB[news.start:news.end]), olds.start, news.start)
		})
		anchors = append(anchors, shifted(all, head, head)...)
	}
	return append(anchors, inStep(span{len(a) - tail, len(a)}, span{len(b) - tail, len(b)})...)
}

// landmarks matches the elements that occur once on each side or, if there are none, the nth
// occurrence of each element with its nth on the other side. The result is in order of the new side.
func landmarks[T comparable](a, b []T) []match {
	places, counts := map[T][]int{}, map[T]int{}
	for i, element := range a {
		places[element] = append(places[element], i)
	}
	var all []match
	for j, element := range b {
		if n := counts[element]; n < len(places[element]) {
			all = append(all, match{places[element][n], j})
		}
		counts[element]++
	}
	unique := slices.DeleteFunc(slices.Clone(all), func(m match) bool { return len(places[b[m.to]]) > 1 || counts[b[m.to]] > 1 })
	if len(unique) > 0 {
		return unique
	}
	return all
}

// rising returns a longest run of matches, given in order of the new side, that do not cross.
func rising(matches []match) []match {
	var ends []int // ends[n] is the match that ends the best run of length n+1
	previous := make([]int, len(matches))
	for i, m := range matches {
		n := sort.Search(len(ends), func(n int) bool { return matches[ends[n]].from >= m.from })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	run := make([]match, len(ends))
	if len(ends) > 0 {
		for n, i := len(ends)-1, ends[len(ends)-1]; n >= 0; n, i = n-1, previous[i] {
			run[n] = matches[i]
		}
	}
	return run
}

// shifted moves matches within two stretches to where those stretches start.
func shifted(matches []match, from, to int) []match {
	for i, m := range matches {
		if m.from >= 0 {
			matches[i].from += from
		}
		if m.to >= 0 {
			matches[i].to += to
		}
	}
	return matches
}

func sums(values []*value) []digest {
	all := make([]digest, len(values))
	for i, v := range values {
		all[i] = v.sum
	}
	return all
}

// sameElements reports whether one sequence is the other in some order.
func sameElements[T comparable](a, b []T) bool {
	surplus := make(map[T]int, len(a))
	for _, element := range a {
		surplus[element]++
	}
	return len(a) == len(b) && !slices.ContainsFunc(b, func(element T) bool {
		surplus[element]--
		return surplus[element] < 0
	})
}
