// Package secret recognises copies of sensitive strings that have lost their mark, such as the
// output of a terraform_data or the text of a provider's error. It goes by value alone, so it misses
// what is computed from a copy; docs/security.md lists how.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
)

// Placeholder stands where a secret was.
const Placeholder = "(sensitive value)"

const (
	// minEmbedded is the length from which a secret is recognised inside longer text. Shorter ones
	// occur everywhere by chance, so they count only as a whole string.
	minEmbedded = 4
	// minLine is the length from which one line of a secret is a secret by itself.
	minLine = 16
)

// A Set is an immutable set of secrets. The nil Set is empty. Searching text takes time in
// proportion to the text, whatever the number of secrets.
type Set struct {
	whole map[string]bool
	// lengths lists, by their first minEmbedded bytes, the distinct lengths of the secrets.
	lengths map[string][]int
	// maps says that whole holds some Print.
	maps bool
	// inSource, if set, has the inputs of WithInputs as well.
	inSource *Set
}

// NewSet returns the set of the given strings, apart from the empty one. It also knows each as it
// reads when quoted, in base64, in a URL, and line by line, since an indented copy is broken up.
func NewSet(secrets []string) *Set {
	s := &Set{whole: make(map[string]bool, len(secrets)), lengths: map[string][]int{}}
	for _, text := range secrets {
		s.add(text)
		if len(text) < minEmbedded || strings.HasPrefix(text, printPrefix) {
			continue
		}
		s.add(unquoted(strconv.Quote(text)))
		if encoded, err := json.Marshal(text); err == nil {
			s.add(unquoted(string(encoded)))
		}
		s.add(base64.StdEncoding.EncodeToString([]byte(text)))
		s.add(url.QueryEscape(text))
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= minLine || line == strings.TrimSpace(text) {
				s.add(line)
			}
		}
	}
	return s
}

func unquoted(literal string) string { return literal[1 : len(literal)-1] }

func (s *Set) add(text string) {
	if text == "" || s.whole[text] {
		return
	}
	s.whole[text] = true
	if strings.HasPrefix(text, printPrefix) {
		s.maps = true
	} else if len(text) >= minEmbedded {
		if start := text[:minEmbedded]; !slices.Contains(s.lengths[start], len(text)) {
			s.lengths[start] = append(s.lengths[start], len(text))
		}
	}
}

// Append adds to secrets each string in v that is marked sensitive or lies inside such a value, and
// each such number that is long enough to be told from chance, and the Print of each such map.
func Append(secrets []string, v cty.Value) []string {
	return appendFrom(secrets, v, false)
}

func appendFrom(secrets []string, v cty.Value, sensitive bool) []string {
	sensitive = sensitive || v.HasMark(marks.Sensitive)
	v, _ = v.Unmark()
	switch {
	case v.IsNull() || !v.IsKnown():
	case v.CanIterateElements():
		if sensitive {
			secrets = AppendMap(secrets, v)
		}
		// A set's marks are all on the set itself, and iterating one is costly.
		if sensitive || !v.Type().IsSetType() {
			for _, element := range v.Elements() {
				secrets = appendFrom(secrets, element, sensitive)
			}
		}
	case sensitive && v.Type() == cty.String:
		secrets = append(secrets, v.AsString())
	case sensitive && v.Type() == cty.Number:
		if digits := v.AsBigFloat().Text('f', -1); len(digits) >= minEmbedded {
			secrets = append(secrets, digits)
		}
	}
	return secrets
}

// Empty reports whether there is no secret at all.
func (s *Set) Empty() bool { return s == nil || len(s.whole) == 0 && s.inSource == nil }

// Has reports whether text is exactly a secret.
func (s *Set) Has(text string) bool { return s != nil && s.whole[text] }

// HasNumber is Has for the digits of a number. A short secret such as "1" does not hide every number 1.
func (s *Set) HasNumber(digits string) bool { return len(digits) >= minEmbedded && s.Has(digits) }

// RevealedBy reports whether text is a secret or holds one, plainly or in base64.
func (s *Set) RevealedBy(text string) bool {
	return s.spelledIn(text) || s.ReplaceSealed(text, placeholder) != text
}

func (s *Set) spelledIn(text string) bool {
	start, end := s.find(text)
	return s.Has(text) || start < end
}

// Mask replaces each secret in text, and each run of base64 that hides one, with Placeholder.
func (s *Set) Mask(text string) string {
	return s.ReplaceSealed(s.Replace(text, placeholder), placeholder)
}

func placeholder(string) string { return Placeholder }

// Replace replaces each secret in text with what substitute makes of it. Secrets that overlap are
// replaced as one.
func (s *Set) Replace(text string, substitute func(found string) string) string {
	if s.Has(text) {
		return substitute(text)
	}
	var out strings.Builder
	for start, end := s.find(text); start < end; start, end = s.find(text) {
		out.WriteString(text[:start] + substitute(text[start:end]))
		text = text[end:]
	}
	return out.String() + text
}

// find returns the first stretch of text that secrets cover. It is empty if there is none.
func (s *Set) find(text string) (start, end int) {
	if s == nil || len(s.lengths) == 0 {
		return 0, 0
	}
	for at := 0; at+minEmbedded <= len(text) && (end == 0 || at < end); at++ {
		for _, length := range s.lengths[text[at:at+minEmbedded]] {
			if at+length > end && at+length <= len(text) && s.whole[text[at:at+length]] {
				if end == 0 {
					start = at
				}
				end = at + length
			}
		}
	}
	return start, end
}
