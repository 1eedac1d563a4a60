package secret

import "slices"

// Join returns the set of the secrets that are in any of the given sets.
func Join(sets ...*Set) *Set {
	joined := union(sets)
	if slices.ContainsFunc(sets, func(s *Set) bool { return s.InSource() != s }) {
		wider := make([]*Set, len(sets))
		for i, s := range sets {
			wider[i] = s.InSource()
		}
		joined.inSource = union(wider)
	}
	return joined
}

func union(sets []*Set) *Set {
	joined := NewSet(nil)
	for _, s := range sets {
		if s == nil {
			continue
		}
		for text := range s.whole {
			joined.add(text)
		}
	}
	return joined
}

// WithInputs returns the same secrets, with the unmarked values that reach only sensitive arguments.
// Where a change has the same text as one of those, that is by chance, so only InSource hides them.
func (s *Set) WithInputs(inputs []string) *Set {
	if len(inputs) == 0 {
		return s
	}
	with := *s
	with.inSource = union([]*Set{s, NewSet(inputs)})
	return &with
}

// InSource returns what to hide where source text, or the value of an expression, is shown.
func (s *Set) InSource() *Set {
	if s == nil || s.inSource == nil {
		return s
	}
	return s.inSource
}
