package diff

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
)

// document compares values that have no declared type. The CLIs see those as JSON, so a map is an
// object, a set is a list, and nothing in them is marked as forcing a replacement.
func (e exact) document(before, after *value) *Node {
	switch {
	case before.shape != absent && after.shape != absent && before.shape != after.shape:
		return wrap(Retyped, Update, e.document(before, missing), e.document(missing, after))
	case before.shape == mapping || after.shape == mapping:
		n := newNode(Object, presence(before, after))
		for _, key := range allKeys(before, after) {
			n.adopt(e.part(before.get(key), after.get(key)).named(key))
		}
		return n
	case before.shape == sequence || after.shape == sequence:
		n := newNode(List, presence(before, after))
		for _, m := range e.alignList(before.elements(), after.elements(), func(v *value) bool { return v.shape == mapping }) {
			n.adopt(e.part(before.at(m.from), after.at(m.to)).placed(m.from, m.to))
		}
		return n
	default:
		return e.primitive(before, after)
	}
}

// part compares values inside a document.
func (e exact) part(before, after *value) *Node {
	switch {
	case before.sensitive || after.sensitive:
		return hide(e.part(before.exposed(), after.exposed()), before, after)
	case after.shape != unknown:
		return e.document(before, after)
	case before.present():
		return wrap(Unknown, Update, e.part(before, missing))
	default:
		return newNode(Unknown, Add)
	}
}

func (e exact) primitive(before, after *value) *Node {
	if before.present() && after.present() && before.shape != after.shape {
		return e.document(before, after) // an inferred schema gives all primitives one type
	}
	n := scalar(before, after)
	if before.shape != text && after.shape != text {
		return n
	}
	oldDoc, newDoc := e.embeddedJSON(before), e.embeddedJSON(after)
	switch {
	case oldDoc == nil && newDoc == nil:
		return e.text(n, before, after)
	case n.Op == Update && (oldDoc == nil || newDoc == nil):
		return wrap(Retyped, Update, e.primitive(before, missing), e.primitive(missing, after))
	case oldDoc == nil:
		oldDoc = missing
	case newDoc == nil:
		newDoc = missing
	}
	return wrap(Encoded, n.Op, e.document(oldDoc, newDoc))
}

func (e exact) embeddedJSON(v *value) *value {
	if v.shape != text {
		return nil
	}
	switch s := v.leaf.AsString(); {
	case !strings.HasPrefix(s, "{") && !strings.HasPrefix(s, "["):
		return nil
	case e.dialect.IsTofu():
		doc, _ := leadingJSON(s) // it prints nothing of what follows
		return doc
	default:
		return parseJSON(s)
	}
}

// text turns the change of a string into a change of lines, if either side has several.
func (e exact) text(n *Node, before, after *value) *Node {
	if !isMultiline(before) && !isMultiline(after) {
		return n
	}
	split := func(v *value) []string {
		switch {
		case v.shape == absent:
			return nil
		case v.shape == null:
			return []string{"null"}
		case isMultiline(v):
			return strings.Split(strings.TrimSpace(v.leaf.AsString()), "\n")
		}
		return []string{v.leaf.AsString()}
	}
	olds, news := split(before), split(after)
	matches := weave(longestCommon(olds, news), len(olds), len(news), unpaired)
	if e.dialect.Has(dialect.PairedListElements) && len(olds) == len(news) && !allFoundIn(olds, news) {
		matches = nil
		for i := range olds {
			if olds[i] == news[i] {
				matches = append(matches, match{i, i})
			} else {
				matches = append(matches, match{i, -1}, match{-1, i})
			}
		}
	}
	return wrap(Text, n.Op, lines(olds, news, matches)...)
}

func isMultiline(v *value) bool {
	return v.shape == text && strings.Contains(v.leaf.AsString(), "\n")
}

// shareALine reports whether two strings, one of several lines, have a line in common.
func shareALine(a, b *value) bool {
	if !bothText(a, b) || !isMultiline(a) && !isMultiline(b) {
		return false
	}
	others := setOf(strings.Split(b.leaf.AsString(), "\n"))
	return slices.ContainsFunc(strings.Split(a.leaf.AsString(), "\n"), func(line string) bool { return others[line] })
}

// lines returns a Line for each match, which must not join lines that differ.
func lines(olds, news []string, matches []match) []*Node {
	all := make([]*Node, len(matches))
	for i, m := range matches {
		n := newNode(Line, Keep).placed(m.from, m.to)
		n.Old, n.New = nullLeaf, nullLeaf
		if m.from < 0 {
			n.Op = Add
		} else {
			n.Old = cty.StringVal(olds[m.from])
		}
		if m.to < 0 {
			n.Op = Remove
		} else {
			n.New = cty.StringVal(news[m.to])
		}
		all[i] = n
	}
	return all
}
