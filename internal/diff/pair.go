package diff

import (
	"cmp"
	"slices"
	"strings"
)

// pairSet matches the elements of two sets: equal ones, then those that are alike. The old elements
// come first, in their order.
func pairSet(olds, news []*value) []match {
	all := equalMembers(olds, news)
	var gone, come []int
	for _, m := range all {
		if m.to < 0 {
			gone = append(gone, m.from)
		} else if m.from < 0 {
			come = append(come, m.to)
		}
	}
	pairs := alike(pick(olds, gone), pick(news, come))
	if len(gone) == 1 && len(come) == 1 {
		pairs = []match{{0, 0}}
	}
	taken := make([]bool, len(news))
	for _, m := range pairs {
		all[gone[m.from]].to, taken[come[m.to]] = come[m.to], true
	}
	return slices.DeleteFunc(all, func(m match) bool { return m.from < 0 && taken[m.to] })
}

func pick(values []*value, indexes []int) []*value {
	picked := make([]*value, len(indexes))
	for i, index := range indexes {
		picked[i] = values[index]
	}
	return picked
}

// pairList matches the elements of two lists without changing their order: equal ones, then those
// that are alike, then those that simply take each other's place.
func pairList(olds, news []*value) []match {
	return weave(quickCommon(sums(olds), sums(news)), len(olds), len(news), func(gone, come span) []match {
		pairs := alike(olds[gone.start:gone.end], news[come.start:come.end])
		slices.SortFunc(pairs, func(a, b match) int { return a.to - b.to })
		return shifted(weave(rising(pairs), gone.len(), come.len(), func(gone, come span) []match {
			if gone.len() == come.len() {
				return inStep(gone, come)
			}
			return unpaired(gone, come)
		}), gone.start, come.start)
	})
}

// A trait is one primitive inside an element, with the attribute names that lead to it.
type trait struct {
	path string
	sum  digest
}

const (
	// identityWeight is how many ordinary traits a name or an ID is worth.
	identityWeight = 8
	// maxHolders is the number of elements above which a trait is too common to suggest a partner. It
	// bounds the pairs that are scored, which keeps pairing near-linear.
	maxHolders = 16
)

// Identifies reports whether an attribute of that name usually tells an element from its siblings.
func Identifies(name string) bool {
	switch strings.ToLower(name) {
	case "id", "name", "key", "sid", "device_name", "origin_id", "path_pattern", "rule_no":
		return true
	}
	return false
}

// A profile is an element's traits with their weights.
type profile struct {
	traits map[trait]int
	total  int
}

// profileOf takes a string for the document or the lines that it holds. Any other primitive has no traits.
func profileOf(v *value) profile {
	p := profile{traits: map[trait]int{}}
	if v.isContainer() {
		p.gather(v, "")
	}
	if v.shape != text || v.sensitive {
		return p
	}
	if doc := parseJSON(v.leaf.AsString()); doc != nil {
		p.gather(doc, "")
	} else if isMultiline(v) {
		for line := range strings.Lines(v.leaf.AsString()) {
			p.gather(textValue(strings.TrimSpace(line)), "")
		}
	}
	return p
}

// gather leaves out zero values, which most elements share, and secrets, which pairing would hint at.
func (p *profile) gather(v *value, path string) {
	switch {
	case v.sensitive || v.shape == unknown || v.isZero():
	case v.shape == mapping:
		for i, item := range v.items {
			p.gather(item, path+"."+v.keys[i])
		}
	case v.shape == sequence:
		for _, item := range v.items {
			p.gather(item, path)
		}
	case p.traits[trait{path, v.sum}] == 0:
		weight := 1
		if Identifies(strings.TrimPrefix(path, ".")) {
			weight = identityWeight
		}
		p.traits[trait{path, v.sum}] = weight
		p.total += weight
	}
}

// likeness is 1 for equal profiles, and 0 unless they share an identity or half the smaller's traits.
func likeness(a, b profile) float64 {
	shared, weight := 0, 0
	for t, w := range a.traits {
		if b.traits[t] > 0 {
			shared, weight = shared+1, weight+w
		}
	}
	if weight == shared && 2*shared < min(len(a.traits), len(b.traits)) {
		return 0
	}
	return float64(2*weight) / float64(a.total+b.total)
}

// alike pairs elements, the most alike first.
func alike(olds, news []*value) []match {
	if len(olds) == 0 || len(news) == 0 {
		return nil
	}
	profiles := make([]profile, len(news))
	holders := map[trait][]int{}
	for j, v := range news {
		profiles[j] = profileOf(v)
		for t := range profiles[j].traits {
			holders[t] = append(holders[t], j)
		}
	}
	type candidate struct {
		match
		score float64
	}
	var candidates []candidate
	for i, v := range olds {
		p := profileOf(v)
		var partners []int
		for t := range p.traits {
			if len(holders[t]) <= maxHolders {
				partners = append(partners, holders[t]...)
			}
		}
		slices.Sort(partners)
		for _, j := range slices.Compact(partners) {
			if score := likeness(p, profiles[j]); score > 0 {
				candidates = append(candidates, candidate{match{i, j}, score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	oldTaken, newTaken := make([]bool, len(olds)), make([]bool, len(news))
	var pairs []match
	for _, c := range candidates {
		if !oldTaken[c.from] && !newTaken[c.to] {
			oldTaken[c.from], newTaken[c.to] = true, true
			pairs = append(pairs, c.match)
		}
	}
	return pairs
}
