package diff

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// paths is a set of attribute paths, relative to the value being compared.
type paths []cty.Path

// here reports whether one of the paths ends at the value itself.
func (p paths) here() bool {
	return slices.ContainsFunc(p, func(path cty.Path) bool { return len(path) == 0 })
}

// key returns the paths that lead into an attribute or a map's element.
func (p paths) key(name string) paths {
	return p.below(func(step cty.PathStep) bool {
		switch step := step.(type) {
		case cty.GetAttrStep:
			return step.Name == name
		case cty.IndexStep:
			return step.Key.RawEquals(cty.StringVal(name))
		}
		return false
	})
}

// index returns the paths that lead into an element of a sequence.
func (p paths) index(i int) paths {
	return p.below(func(step cty.PathStep) bool {
		index, ok := step.(cty.IndexStep)
		return ok && index.Key.RawEquals(cty.NumberIntVal(int64(i)))
	})
}

// member returns the paths that lead into an element of a set, which is its own key.
func (p paths) member(element *value) paths {
	return p.below(func(step cty.PathStep) bool {
		index, ok := step.(cty.IndexStep)
		return ok && element.present() && unpack(index.Key).sum == element.sum
	})
}

func (p paths) below(match func(cty.PathStep) bool) paths {
	var rest paths
	for _, path := range p {
		if len(path) > 0 && match(path[0]) {
			rest = append(rest, path[1:])
		}
	}
	return rest
}
