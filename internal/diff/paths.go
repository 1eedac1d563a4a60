package diff

import (
	"maps"

	"github.com/zclconf/go-cty/cty"
)

// paths is a set of attribute paths, relative to the value being compared. It is a tree, so that a step
// into one of many elements costs the same however many paths there are. Nil is the empty set.
type paths struct {
	ends bool
	// below is keyed by the sum of a name, an index or an element of a set.
	below map[digest]*paths
}

func pathsOf(list []cty.Path) *paths {
	if len(list) == 0 {
		return nil
	}
	root := &paths{}
	for _, path := range list {
		at := root
		for _, step := range path {
			at = at.add(sumOfStep(step))
		}
		at.ends = true
	}
	return root
}

func sumOfStep(step cty.PathStep) digest {
	switch step := step.(type) {
	case cty.GetAttrStep:
		return textValue(step.Name).sum
	case cty.IndexStep:
		return unpack(step.Key).sum
	}
	return digest{}
}

func (p *paths) add(step digest) *paths {
	if p.below == nil {
		p.below = map[digest]*paths{}
	}
	if p.below[step] == nil {
		p.below[step] = &paths{}
	}
	return p.below[step]
}

// here reports whether one of the paths ends at the value itself.
func (p *paths) here() bool { return p != nil && p.ends }

// key returns the paths that lead into an attribute or a map's element.
func (p *paths) key(name string) *paths {
	if p == nil {
		return nil
	}
	return p.member(textValue(name))
}

// index returns the paths that lead into an element of a sequence.
func (p *paths) index(i int) *paths {
	if p == nil {
		return nil
	}
	return p.member(unpack(cty.NumberIntVal(int64(i))))
}

// member returns the paths that lead into an element of a set, which is its own key.
func (p *paths) member(element *value) *paths {
	if p == nil || !element.present() {
		return nil
	}
	return p.below[element.sum]
}

func (p *paths) union(other *paths) *paths {
	if p == nil || p == other {
		return other
	}
	if other == nil {
		return p
	}
	both := &paths{ends: p.ends || other.ends, below: map[digest]*paths{}}
	maps.Copy(both.below, p.below)
	for step, rest := range other.below {
		both.below[step] = both.below[step].union(rest)
	}
	return both
}
