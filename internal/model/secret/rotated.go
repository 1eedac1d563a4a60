package secret

import "strings"

// contextLength is how much text on each side of a secret is looked for, if the rest has changed too.
const contextLength = 3

// A Rotation is a sensitive text as state has it and as it is planned.
type Rotation struct{ Old, New string }

// Replaced returns the parts of the old text that stand where the new one holds a shorter secret.
// They are the old values of those secrets, which state records only within the whole text.
func (s *Set) Replaced(r Rotation) []string {
	var found []string
	for at := 0; at+minEmbedded <= len(r.New); at++ {
		for _, length := range s.lengths[r.New[at:at+minEmbedded]] {
			if end := at + length; end <= len(r.New) && length < len(r.New) && s.whole[r.New[at:end]] {
				found = append(found, between(r.Old, r.New[:at], r.New[end:]))
			}
		}
	}
	return found
}

// between returns the part of some text that lies between two others, or between their nearest ends.
func between(text, before, after string) string {
	rest, ok := strings.CutPrefix(text, before)
	if !ok {
		_, rest, _ = strings.Cut(text, before[max(len(before)-contextLength, 0):])
	}
	if part, ok := strings.CutSuffix(rest, after); ok {
		return part
	}
	for length := min(contextLength, len(after)); length > 0; length-- {
		if part, _, ok := strings.Cut(rest, after[:length]); ok {
			return part
		}
	}
	return ""
}
