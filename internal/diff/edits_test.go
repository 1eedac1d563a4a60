package diff

import (
	"strings"
	"testing"
)

func TestEditsFollowTextBetweenAndWithinChangedLines(t *testing.T) {
	const before = "one: 1\ntwo: 2\nthree: 3\nfour: 4\nfive: 5\n"
	const after = "zero: 0\none: 1\ntwo: 22\nextra: 0\nthree: 3\n  five: 5\n"
	edits := EditsBetween(before, after)
	for word, stays := range map[string]bool{"one": true, "two": true, "three": true, "four": false, "five": true} {
		at := strings.Index(before, word)
		start, end, kept := edits.Follow(at, at+len(word))
		if kept != stays || kept && after[start:end] != word {
			t.Errorf("%s is now %q, kept: %v", word, after[start:end], kept)
		}
	}
	if start, end, kept := edits.Follow(0, len(before)); kept || after[start:end] != strings.TrimPrefix(after, "zero: 0\n") {
		t.Errorf("the whole text is now %q, kept: %v", after[start:end], kept)
	}
}
