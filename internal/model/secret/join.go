package secret

// Join returns the set of the secrets that are in any of the given sets.
func Join(sets ...*Set) *Set {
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
