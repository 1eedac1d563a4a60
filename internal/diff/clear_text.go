package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/secret"
)

// A secret in a string is replaced by a tag before the string is decoded, split or compared. Tags
// differ as the secrets do, so a change of secret is still a change. They are made of code points
// that Unicode keeps out of text, and no tag reaches the tree.
const (
	tagStart = '\ufdd0'
	tagEnd   = '\ufdd1'
	tagDigit = '\ufde0' // the first of sixteen
)

var tagPattern = regexp.MustCompile(`\x{fdd0}[\x{fde0}-\x{fdef}]*\x{fdd1}`)

func (c clearer) tagged(s string) string { return c.secrets.Replace(s, tagOf) }

func tagOf(found string) string {
	tag := []rune{tagStart}
	for _, b := range digestOf([]byte(found)) {
		tag = append(tag, tagDigit+rune(b>>4), tagDigit+rune(b&15))
	}
	return string(append(tag, tagEnd))
}

// shown returns tagged text as the tree holds it.
func shown(s string) string {
	if !strings.ContainsRune(s, tagStart) {
		return s
	}
	return tagPattern.ReplaceAllLiteralString(s, secret.Placeholder)
}

func shownLeaf(leaf cty.Value) cty.Value {
	if leaf.Type() != cty.String {
		return leaf
	}
	return cty.StringVal(shown(leaf.AsString()))
}

// screened returns a primitive with its secrets tagged, and whether it is nothing but a secret.
func (c clearer) screened(v *value) (safe *value, isSecret bool) {
	if v.shape == number {
		return v, c.secrets.HasNumber(string(appendNumber(nil, v.leaf.AsBigFloat())))
	}
	if v.shape != text {
		return v, false
	}
	s := c.tagged(v.leaf.AsString())
	if !strings.ContainsRune(s, tagStart) {
		return v, false
	}
	return textValue(s), tagPattern.FindString(s) == s
}

func (c clearer) primitive(before, after *value) *Node {
	n := scalar(before, after)
	before, wasSecret := c.screened(before)
	after, isSecret := c.screened(after)
	if wasSecret || isSecret {
		hidden := newNode(Hidden, n.Op)
		hidden.Inner, hidden.WasSensitive, hidden.IsSensitive = n.Op, wasSecret, isSecret
		return hidden
	}

	old := c.decode(before)
	now := old
	if n.Op != Keep {
		now = c.decode(after)
	}
	switch {
	case n.Op == Update && old.encoding != now.encoding && (old.isPacked() || now.isPacked() || !bothText(before, after)):
		// Lines of text can stand for JSON or YAML, but not for what is packed.
		return c.retyped(before, after)
	case n.Op != Update && (old.found() || now.found()), old.found() && old.encoding == now.encoding && old.comments == now.comments:
		if encoded := c.encoded(n.Op, before, after, old, now); encoded != nil {
			return encoded
		}
	}
	before, after = c.withBase64Tagged(before), c.withBase64Tagged(after)
	if isMultiline(before) || isMultiline(after) {
		if n.Op == Update && !bothText(before, after) {
			return c.retyped(before, after)
		}
		return textChange(n.Op, before, after)
	}
	n.Old, n.New = shownLeaf(before.leaf), shownLeaf(after.leaf)
	if n.Op == Update && bothText(before, after) {
		n.Note = spacingNote(before.leaf.AsString(), after.leaf.AsString())
	}
	return n
}

func bothText(before, after *value) bool { return before.shape == text && after.shape == text }

// encoded compares two strings by what they hold. It returns nil if their lines would say more.
func (c clearer) encoded(op Op, before, after *value, old, now payload) *Node {
	inner := clearer{secrets: c.secrets, decoded: c.decoded + 1}
	n := wrap(Encoded, op, inner.compare(old.content, now.content, form{}, flags{}))
	n.Encoding = now.encoding
	if op == Remove {
		n.Encoding = old.encoding
	}
	if op != Update || n.Children[0].Op != Keep {
		return n
	}
	a, b := before.leaf.AsString(), after.leaf.AsString()
	n.Note = spacingNote(a, b)
	switch {
	case n.Note != "":
	case old.isPacked():
		n.Note = "encoding only"
	case sameElements([]rune(withoutSpace(a)), []rune(withoutSpace(b))):
		n.Note = "key order only"
	case n.Encoding == YAML:
		return nil
	default:
		n.Note = "formatting only"
	}
	return n
}

// The notes of a string whose lines end differently, without and with other changes.
const (
	LineEndingsOnly = "line endings only"
	LineEndingsToo  = "line endings change too"
)

// spacingNote names the difference between two unequal strings, if it is only one of spacing.
func spacingNote(a, b string) string {
	switch {
	case withUnixEnds(a) == withUnixEnds(b):
		return LineEndingsOnly
	case withoutSpace(a) == withoutSpace(b):
		return "whitespace only"
	}
	return ""
}

func withUnixEnds(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func withoutSpace(s string) string { return strings.Join(strings.Fields(s), "") }

// textChange compares strings line by line. Joining either side's lines with "\n" gives it back. If
// the strings end their lines differently, that is noted and does not count against each line.
func textChange(op Op, before, after *value) *Node {
	split := func(v *value) []string {
		if v.shape != text {
			return nil
		}
		return strings.Split(v.leaf.AsString(), "\n")
	}
	olds, news := split(before), split(after)
	oldKeys, newKeys, note := olds, news, ""
	if op == Update {
		a, b := before.leaf.AsString(), after.leaf.AsString()
		if note = spacingNote(a, b); note == LineEndingsOnly || strings.Contains(a, "\r\n") != strings.Contains(b, "\r\n") {
			oldKeys, newKeys = strings.Split(withUnixEnds(a), "\n"), strings.Split(withUnixEnds(b), "\n")
			if note == "" {
				note = LineEndingsToo
			}
		}
	}
	matches := weave(quickCommon(oldKeys, newKeys), len(olds), len(news), unpaired)
	n := wrap(Text, op, lines(shownLines(olds), shownLines(news), matches)...)
	n.Note = note
	return n
}

func shownLines(tagged []string) []string {
	all := slices.Clone(tagged)
	for i, line := range all {
		all[i] = shown(line)
	}
	return all
}

// withBase64Tagged tags each run of base64 that hides a secret, in a string that is about to be shown as it is written.
func (c clearer) withBase64Tagged(v *value) *value {
	if v.shape != text {
		return v
	}
	if s := c.secrets.ReplaceSealed(v.leaf.AsString(), tagOf); s != v.leaf.AsString() {
		return textValue(s)
	}
	return v
}
