// Package secret recognises copies of sensitive strings that have lost their mark, such as the
// output of a terraform_data or the text of a provider's error.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Placeholder stands where a secret was.
const Placeholder = "(sensitive value)"

// minEmbedded is the length from which a secret is recognised inside longer text. Shorter ones
// occur everywhere by chance, so they count only as a whole string.
const minEmbedded = 4

// A Set is an immutable set of secrets. The nil Set is empty.
type Set struct {
	whole    map[string]bool
	embedded []string // longest first, so that a secret that holds another is masked whole
}

// NewSet returns the set of the given strings, apart from the empty one.
func NewSet(secrets []string) *Set {
	s := &Set{whole: make(map[string]bool, len(secrets))}
	for _, text := range secrets {
		if text == "" || s.whole[text] {
			continue
		}
		s.whole[text] = true
		if len(text) >= minEmbedded {
			s.embedded = append(s.embedded, text)
		}
	}
	slices.SortFunc(s.embedded, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return s
}

// RevealedBy reports whether text is a secret or holds one.
func (s *Set) RevealedBy(text string) bool {
	return s != nil && (s.whole[text] || slices.ContainsFunc(s.embedded, func(secret string) bool {
		return strings.Contains(text, secret)
	}))
}

// Mask replaces each secret in text with Placeholder.
func (s *Set) Mask(text string) string {
	if !s.RevealedBy(text) {
		return text
	}
	if s.whole[text] {
		return Placeholder
	}
	var pairs []string
	for _, secret := range s.embedded {
		pairs = append(pairs, secret, Placeholder)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
