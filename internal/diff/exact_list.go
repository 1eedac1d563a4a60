package diff

import (
	"slices"

	"planls/internal/model/dialect"
)

// alignList matches the elements of two lists. Between equal ones, objects pair up in order.
func (e exact) alignList(olds, news []*value, isObject func(*value) bool) []match {
	a, b := sums(olds), sums(news)
	tofu := e.dialect.Has(dialect.PairedListTexts)
	if e.dialect.Has(dialect.PairedListElements) && len(a) == len(b) && !allFoundIn(a, b) {
		return inStep(span{0, len(a)}, span{0, len(b)})
	}
	pairs := func(from, to int) bool {
		return from < len(olds) && (isObject(olds[from]) && isObject(news[to]) || tofu && shareALine(olds[from], news[to]))
	}
	var all []match
	var next match
	// take matches the next element of either side, or of both.
	take := func(old, now bool) {
		m := match{-1, -1}
		if old {
			m.from, next.from = next.from, next.from+1
		}
		if now {
			m.to, next.to = next.to, next.to+1
		}
		all = append(all, m)
	}
	for _, anchor := range append(longestCommon(a, b), match{len(a), len(b)}) {
		last := anchor.to == len(b)
		for next.from < len(a) && (last || a[next.from] != b[anchor.to]) {
			take(true, next.to < anchor.to && pairs(next.from, next.to))
		}
		// OpenTofu gives an inserted element the old one that follows, although that has its equal.
		for next.to < anchor.to {
			take(tofu && pairs(next.from, next.to), true)
		}
		if !last {
			take(next.from < len(a), true)
		}
	}
	return all
}

// allFoundIn reports whether each element of a occurs in b, which Terraform takes for a reordering.
func allFoundIn[T comparable](a, b []T) bool {
	found := setOf(b)
	return !slices.ContainsFunc(a, func(element T) bool { return !found[element] })
}

func setOf[T comparable](elements []T) map[T]bool {
	set := make(map[T]bool, len(elements))
	for _, element := range elements {
		set[element] = true
	}
	return set
}
