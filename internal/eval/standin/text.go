package standin

import (
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/symbolic"
)

// A stand-in is spelled "(stand-in 3f2a9c01 for aws_vpc.main.id)". The digits tell one from another. They are
// left out wherever a value is shown, since they may be computed from a secret.
const (
	opening  = "(stand-in"
	idLength = 8
)

var (
	spelled = regexp.MustCompile(`\(stand-in(?: [0-9a-f]{8})?(?: for ([^()]*))?\)`)
	withID  = regexp.MustCompile(`\(stand-in [0-9a-f]{8}`)
	// instanceKeys matches those in an address.
	instanceKeys = regexp.MustCompile(`\[[^]]*\]`)
	// awkward matches what would end a stand-in, or the JSON string that it is in.
	awkward = regexp.MustCompile(`[()"\\[:cntrl:]]`)
)

// In reports whether some text holds a stand-in.
func In(text string) bool { return strings.Contains(text, opening) && spelled.MatchString(text) }

// Named returns the symbol of a stand-in that is shown with a name, such as an attribute's address.
func Named(name string, operands ...cty.Value) cty.Value {
	if plain := awkward.ReplaceAllString(name, ""); plain != name {
		return symbolic.Named(plain, append(operands, cty.StringVal(name))...)
	}
	return symbolic.Named(name, operands...)
}

// spell returns symbolic text with a stand-in for each symbol.
func spell(text string) string {
	return symbolic.Spell(text, func(id, name string) string {
		if name == "" {
			return opening + " " + id[:idLength] + ")"
		}
		return opening + " " + id[:idLength] + " for " + name + ")"
	})
}

func withoutIDs(text string) string { return withID.ReplaceAllString(text, opening) }

// nameOf returns the name of the stand-in that is all of some text, and whether one is.
func nameOf(text string) (name string, alone bool) {
	match := spelled.FindStringSubmatch(text)
	if match == nil || match[0] != text {
		return "", false
	}
	return match[1], true
}

// Keys returns the keys that stand in for those of a for_each, given the symbolic set of them. Where
// not even their number is known, one stands for all.
func Keys(keys cty.Value) (names []string) {
	elements := []cty.Value{keys}
	if !keys.IsNull() && keys.CanIterateElements() {
		elements = keys.AsValueSlice()
	}
	for _, key := range elements {
		if !isText(key) {
			key = symbolic.Symbol("key", key)
		}
		text := spell(key.AsString())
		if name, _ := nameOf(text); strings.HasPrefix(name, "var.") { // it has the same keys whatever its type is
			text = withoutIDs(text)
		}
		names = append(names, text)
	}
	return names
}

// Spelled returns a value that no schema constrains, such as an output's, with text in place of each missing part.
func Spelled(value, written cty.Value) cty.Value {
	return symbolic.Replace(value, func(at cty.Path, unknown cty.Value) cty.Value {
		if part := symbolic.At(written, at); !symbolic.IsUnsettled(part) {
			return cty.StringVal(spell(symbolFor(part, cty.String).AsString()))
		}
		return unknown
	})
}

// Shown returns what Spelled has made as it may be shown.
func Shown(value cty.Value) cty.Value {
	shown, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) { // which never fails
		if isText(part) {
			return cty.StringVal(withoutIDs(part.AsString())), nil
		}
		return part, nil
	})
	return shown
}

// Reopen undoes Spelled. It puts an unknown, with the mark that is given for its place, where some text holds a stand-in.
func Reopen(value cty.Value, markAt func(at cty.Path, text string) any) cty.Value {
	reopened, _ := cty.Transform(value, func(at cty.Path, part cty.Value) (cty.Value, error) { // which never fails
		if !isText(part) || !In(part.AsString()) {
			return part, nil
		}
		unknown := cty.UnknownVal(cty.String)
		// One that is alone may be of any type, unless it is among strings.
		if _, alone := nameOf(part.AsString()); alone && !isInCollection(value, at) {
			unknown = cty.DynamicVal
		}
		return unknown.Mark(markAt(at, part.AsString())), nil
	})
	return reopened
}

func isInCollection(value cty.Value, at cty.Path) bool {
	for _, step := range at {
		if value.Type().IsCollectionType() {
			return true
		}
		value, _ = step.Apply(value) // the path is one of this value
	}
	return false
}

func isText(v cty.Value) bool { return v.Type() == cty.String && v.IsKnown() && !v.IsNull() }
